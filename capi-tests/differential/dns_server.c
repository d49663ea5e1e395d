/* The DNS server, given whole and damaged queries. Its responses must agree byte for byte. */
#include "dns_messages.h"

static void add_record(struct evdns_server_request *request)
{
    static const unsigned char ADDRESS[16] = {10, 1, 2, 3, [15] = 9};
    const char *name = one_in(2) ? request->questions[0]->name : any_name(), *other = any_name();
    int ttl = ONE_OF(0, 60, 0x7fffffff), kind = below(6), section = below(4), result;
    if (kind < 2)
        result = (kind ? evdns_server_request_add_aaaa_reply
                       : evdns_server_request_add_a_reply)(request, name, 1, ADDRESS, ttl);
    else if (kind == 2)
        result = evdns_server_request_add_cname_reply(request, name, other, ttl);
    else if (kind == 3)
        result = evdns_server_request_add_ptr_reply(request,
                                                    one_in(2) ? (struct in_addr *)ADDRESS : NULL,
                                                    one_in(2) ? name : NULL, other, ttl);
    else
        result = evdns_server_request_add_reply(request, section, name, TYPE_TXT, CLASS_IN, ttl,
                                                strlen(other), kind == 4, other);
    trace("  add a record of kind %d for %s: %d", kind, shown_text(name), result);
}

static void on_query(struct evdns_server_request *request, UNUSED void *argument)
{
    trace("  a request has flags %x", request->flags);
    for (int i = 0; i < request->nquestions; i++) {
        struct evdns_server_question *question = request->questions[i];
        trace("  it asks for %s, type %d, class %d", shown_text(question->name), question->type,
              question->dns_question_class);
    }
    for (unsigned i = below(6); i > 0; i--)
        add_record(request);
    if (one_in(4))
        evdns_server_request_set_flags(request, ONE_OF(EVDNS_FLAGS_AA, EVDNS_FLAGS_RD, 0));
    int code = ONE_OF(0, 0, 0, 3, 15, 16), result = evdns_server_request_respond(request, code);
    trace("  respond with %d: %d", code, result);
    if (result < 0)
        trace("  drop: %d", evdns_server_request_drop(request));
}

static void build_query(struct datagram *query)
{
    int questions = ONE_OF(1, 1, 1, 1, 2, 3, 0);
    put_number(query, below(0x10000), 2);
    put_number(query, ONE_OF(0x0100, 0x0100, 0, 0x0130, 0x0705, 0x8100), 2);
    put_number(query, questions + one_in(20), 2);
    put_number(query, one_in(10), 2);
    put_number(query, one_in(10), 4);
    for (int i = 0; i < questions; i++) {
        if (one_in(i > 0 ? 2 : 30))
            put_number(query, POINTER_TO_QUESTION, 2);
        else
            put_name(query, any_name());
        put_number(query, ONE_OF(TYPE_A, TYPE_AAAA, TYPE_PTR, 255), 2);
        put_number(query, ONE_OF(CLASS_IN, CLASS_IN, 3), 2);
    }
}

void play_dns_server(void)
{
    struct event_base *base = new_base(NULL);
    struct sockaddr_in address, client_address;
    struct evdns_server_port *port =
        evdns_add_server_port_with_base(base, open_udp(0, &address), 0, on_query, NULL);
    int client = open_udp(1, &client_address);
    for (int step = 0; step < 10; step++) {
        struct datagram message = {.peer = address};
        build_query(&message);
        send_datagram(client, &message, HEADER_SIZE);
        trace("the client sends %s", shown(message.bytes, message.length));
        settle(base);
        while (receive_datagram(client, &message))
            trace("the client receives %s", shown(message.bytes, message.length));
    }
    evdns_close_server_port(port);
    event_base_free(base);
    close(client);
}
