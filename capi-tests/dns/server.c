/* The server interface. */
#include "support.h"

#include <event2/dns_compat.h>
#include <event2/event_compat.h>
#include <event2/listener.h>

static struct evdns_server_port *port;
static struct evdns_server_request *request;
static int server_fd, client, requests;

static void keep_request(struct evdns_server_request *new_request, void *arg)
{
    CHECK_PTR(arg, &port);
    request = new_request;
    requests++;
}

static void serve(void)
{
    base = event_init();
    server_fd = bound_socket(SOCK_DGRAM, 0);
    CHECK((port = evdns_add_server_port(server_fd, 0, keep_request, &port)));
    client = bound_socket(SOCK_DGRAM, 0);
}

static struct packet query(const char *name)
{
    struct packet p = {.sender = loopback_address(local_port(server_fd))};
    PUT(&p, 0x12, 0x34, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0);
    put_name(&p, name);
    PUT(&p, 0, A, 0, 1);
    return p;
}

static void deliver(struct packet p)
{
    int before = requests;
    send_reply(client, &p);
    RUN_UNTIL(requests > before);
}

static struct packet next_response(void)
{
    struct packet p = {0};
    ssize_t length;
    RUN_UNTIL((length = recv(client, p.bytes, sizeof p.bytes, 0)) > 0);
    p.length = length;
    return p;
}

static struct packet respond(int code)
{
    CHECK_EQ(evdns_server_request_respond(request, code), 0);
    return next_response();
}

#define CHECK_PACKET(message, expected)                                                            \
    do {                                                                                           \
        struct packet actual = message;                                                            \
        CHECK_EQ(actual.length, sizeof(expected) - 1);                                             \
        CHECK_MEM(actual.bytes, expected, actual.length);                                          \
    } while (0)

TEST(the_callback_gets_every_question_and_the_sender)
{
    serve();
    CHECK_PTR(evdns_add_server_port_with_base(base, client, 1, keep_request, NULL), NULL);
    struct packet p = query("Mixed.Case");
    memcpy(p.bytes + 2, "\x07\xff\0\2", 4);
    PUT(&p, 1, 'x', 0xc0, HEADER, 0, TXT, 0, 3);
    deliver(p);
    CHECK(request->flags == 0x0110 && request->nquestions == 2);
    CHECK_STR(request->questions[0]->name, "Mixed.Case");
    CHECK_STR(request->questions[1]->name, "x.Mixed.Case");
    CHECK(request->questions[1]->type == TXT && request->questions[1]->dns_question_class == 3);
    struct sockaddr_in sender;
    CHECK_EQ(evdns_server_request_get_requesting_addr(request, (void *)&sender, 15), -1);
    CHECK_EQ(evdns_server_request_get_requesting_addr(request, (void *)&sender, 16), 16);
    CHECK_EQ(ntohs(sender.sin_port), local_port(client));
    CHECK_EQ(evdns_server_request_drop(request), 0);
}

DIFFERENCE(damaged_queries_are_dropped)
{
    serve();
    struct packet whole = query("host.test"), p = whole;
    for (p.length = 1; p.length < whole.length; p.length++)
        send_reply(client, &p);
    p.bytes[2] |= 0x80;
    send_reply(client, &p);
    p = whole;
    p.bytes[QUESTIONS] = 0;
    send_reply(client, &p);
    p = query(NULL);
    send_reply(client, &p);
    p = query("good");
    p.bytes[ADDITIONAL] = 5;
    deliver(p);
    CHECK_EQ(requests, 1);
    CHECK_STR(request->questions[0]->name, "good");
}

DIFFERENCE(other_operations_than_a_query_are_not_implemented)
{
    serve();
    struct packet p = query("h");
    p.bytes[2] = 5 << 3;
    send_reply(client, &p);
    CHECK_PACKET(next_response(), "\x12\x34\xa8\4\0\1\0\0\0\0\0\0\1h\0\0\1\0\1");
    CHECK_EQ(requests, 0);
}

DIFFERENCE(the_root_is_never_compressed)
{
    serve();
    deliver(query(""));
    CHECK_EQ(evdns_server_request_add_cname_reply(request, "", "a.", 3), 0);
    CHECK_PACKET(respond(0), "\x12\x34\x81\0\0\1\0\1\0\0\0\0"
                             "\0\0\1\0\1"
                             "\0\0\5\0\1\0\0\0\3\0\3\1a\0");
}

TEST(a_response_has_its_sections_in_order_and_compressed)
{
    serve();
    deliver(query("a.b"));
    CHECK_EQ(evdns_server_request_add_reply(request, 3, "a.b", TXT, 1, 1, 0, 0, NULL), -1);
    CHECK_EQ(evdns_server_request_add_reply(request, EVDNS_ADDITIONAL_SECTION, "B", TXT, 3, 1, 9, 0, NULL), 0);
    CHECK_EQ(evdns_server_request_add_reply(request, EVDNS_AUTHORITY_SECTION, "b", 2, 1, 2, -1, 1, "n.b"), 0);
    CHECK_EQ(evdns_server_request_add_cname_reply(request, "a.b", "c.a.b", 3), 0);
    CHECK_EQ(evdns_server_request_add_a_reply(request, "c.a.b", 1, "wxyz", 4), 0);
    CHECK_EQ(evdns_server_request_add_aaaa_reply(request, "b.", 1, "ghijklmnopqrstuv", 5), 0);
    CHECK_PACKET(respond(0), "\x12\x34\x81\0\0\1\0\3\0\1\0\1"
                             "\1a\1b\0\0\1\0\1"
                             "\xc0\x0c\0\5\0\1\0\0\0\3\0\4\1c\xc0\x0c"
                             "\xc0\x21\0\1\0\1\0\0\0\4\0\4wxyz"
                             "\1b\0\0\x1c\0\1\0\0\0\5\0\x10ghijklmnopqrstuv"
                             "\xc0\x0e\0\2\0\1\0\0\0\2\0\4\1n\xc0\x0e"
                             "\1B\0\0\x10\0\3\0\0\0\1\0\0");
}

TEST(a_response_shows_the_programs_edits_and_its_code)
{
    serve();
    deliver(query("h"));
    request->questions[0]->name[0] = 'J';
    request->questions[0]->type = TXT;
    request->flags |= 0x20;
    evdns_server_request_set_flags(request, EVDNS_FLAGS_RD);
    evdns_server_request_set_flags(request, EVDNS_FLAGS_AA);
    CHECK_EQ(evdns_server_request_respond(request, 16), -1);
    CHECK_EQ(evdns_server_request_respond(request, -1), -1);
    CHECK_PACKET(respond(NXDOMAIN), "\x12\x34\x85\x23\0\1\0\0\0\0\0\0\1J\0\0\x10\0\1");
}

TEST(a_ptr_answer_takes_an_address_or_its_name)
{
    struct in_addr address = {.s_addr = inet_addr("1.2.3.4")};
    serve();
    deliver(query("4.3.2.1.in-addr.arpa"));
    CHECK_EQ(evdns_server_request_add_ptr_reply(request, NULL, NULL, "h", 1), -1);
    CHECK_EQ(evdns_server_request_add_ptr_reply(request, &address, "x", "h", 1), -1);
    CHECK_EQ(evdns_server_request_add_ptr_reply(request, &address, NULL, "h", 1), 0);
    CHECK_EQ(evdns_server_request_add_ptr_reply(request, NULL, "x", "h", 1), 0);
    struct packet p = respond(0);
    CHECK_MEM(p.bytes + 38, "\xc0\x0c\0\x0c\0\1\0\0\0\1\0\3\1h\0\1x\0\0\x0c", 20);
}

static struct packet respond_with_addresses(struct packet asking, int count)
{
    deliver(asking);
    CHECK_EQ(evdns_server_request_add_a_reply(request, "h", count, (char[800]){0}, 1), 0);
    return respond(0);
}

TEST(addresses_share_a_record_if_only_that_fits)
{
    serve();
    struct packet p = respond_with_addresses(query("h"), 64);
    CHECK(p.bytes[2] == 0x81 && p.bytes[ANSWER] == 1 && p.length == 19 + 12 + 256);
}

DIFFERENCE(each_address_gets_its_own_record)
{
    serve();
    struct packet p = respond_with_addresses(query("h"), 3);
    CHECK(p.bytes[ANSWER] == 3 && p.length == 19 + 3 * 16);
}

DIFFERENCE(a_truncated_response_ends_with_a_whole_record)
{
    serve();
    struct packet p = respond_with_addresses(query("h"), 200);
    CHECK(p.bytes[2] == 0x83 && p.bytes[ANSWER] == 30 && p.length == 19 + 30 * 16);

    char long_label[80] = "";
    APPEND(long_label, "%064d", 0);
    deliver(query("h"));
    evdns_server_request_add_a_reply(request, "h", 1, "wxyz", 1);
    evdns_server_request_add_cname_reply(request, "h", long_label, 1);
    p = respond(0);
    CHECK(p.bytes[2] == 0x83 && p.bytes[ANSWER] == 1 && p.length == 19 + 16);
}

TEST(edns_lengthens_a_response_only_in_the_newer_interface)
{
    serve();
    struct packet p = query("h");
    p.bytes[ADDITIONAL] = 1;
    PUT(&p, 0, 0, 41, 16, 0, 0, 0, 0, 0, 0, 0);
    p = respond_with_addresses(p, 200);
    if (IS_2_2)
        CHECK(p.bytes[2] == 0x81 && p.bytes[ADDITIONAL] == 1 && p.length == 19 + 200 * 16 + 11);
    else
        CHECK(p.bytes[2] == 0x83 && p.length <= 512);
}

#if IS_2_2
static struct packet edns_query(int version, int records)
{
    struct packet p = query("h");
    while (records--)
        put_record(&p, ADDITIONAL, "", OPT, version << 16, "", 0);
    return p;
}

EXTENSION(a_query_with_bad_edns_is_answered_by_the_library)
{
    serve();
    struct packet p = edns_query(1, 1);
    send_reply(client, &p);
    p = next_response();
    CHECK(p.bytes[3] == 0 && p.bytes[ADDITIONAL] == 1);
    CHECK_MEM(p.bytes + p.length - 6, "\1\0\0\0\0\0", 6); /* BADVERS, and version 0. */
    p = edns_query(0, 2);
    send_reply(client, &p);
    CHECK_EQ(next_response().bytes[3], FORMERR);
    CHECK_EQ(requests, 0);
}

EXTENSION(a_programs_opt_record_replaces_the_librarys)
{
    serve();
    deliver(edns_query(0, 1));
    evdns_server_request_add_reply(request, EVDNS_ADDITIONAL_SECTION, "", OPT, 900, 0, 0, 0, NULL);
    CHECK_EQ(respond(0).bytes[ADDITIONAL], 1);
}
#endif

TEST(a_port_needs_no_callback)
{
    base = event_base_new();
    server_fd = bound_socket(SOCK_DGRAM, 0);
    CHECK((port = evdns_add_server_port_with_base(base, server_fd, 0, NULL, NULL)));
    evdns_close_server_port(port);
    CHECK(!is_open(server_fd));
}

TEST(closing_a_port_closes_its_socket_once_all_is_answered)
{
    serve();
    evdns_close_server_port(port);
    CHECK(!is_open(server_fd));
    server_fd = bound_socket(SOCK_DGRAM, 0);
    port = evdns_add_server_port_with_base(base, server_fd, 0, keep_request, &port);
    deliver(query("h"));
    evdns_close_server_port(port);
    CHECK(is_open(server_fd));
    respond(0);
    CHECK(!is_open(server_fd));
}

DIFFERENCE(a_closed_port_takes_no_more_queries)
{
    serve();
    struct packet p = query("h");
    deliver(p);
    evdns_close_server_port(port);
    send_reply(client, &p);
    run_for(10);
    CHECK_EQ(requests, 1);
    evdns_server_request_drop(request);
    CHECK(!is_open(server_fd));
}

DIFFERENCE(a_response_waits_for_room_in_the_socket)
{
    SKIP_ON_WINDOWS("it has no Unix datagram sockets");
    int fds[2], queued = 0, sent = 0;
    CHECK_EQ(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, fds), 0);
    client = fds[1];
    CHECK_EQ(bind(client, (struct sockaddr *)&(struct sockaddr_un){AF_UNIX, "client"}, sizeof(struct sockaddr_un)), 0);
    base = event_base_new();
    port = evdns_add_server_port_with_base(base, fds[0], 0, keep_request, &port);
    server_fd = bound_socket(SOCK_DGRAM, 0);
    struct packet p = query("h");
    while (queued < 3) {
        CHECK_EQ(write(client, p.bytes, p.length), p.length);
        RUN_UNTIL(requests > sent);
        int status = evdns_server_request_respond(request, 0);
        CHECK(status >= 0);
        queued += status;
        sent++;
    }
    evdns_close_server_port(port);
    while (sent--)
        next_response();
    RUN_UNTIL(!is_open(fds[0]));
}

static void answer_or_drop(struct evdns_server_request *new_request, UNUSED void *arg)
{
    if (evdns_server_request_add_a_reply(new_request, "h", 1, "wxyz", 1) < 0 ||
        evdns_server_request_respond(new_request, 0) < 0)
        evdns_server_request_drop(new_request);
}

DIFFERENCE(the_server_survives_the_failure_of_any_allocation)
{
    count_allocations();
    capture_log();
    base = event_base_new();
    client = bound_socket(SOCK_DGRAM, 0);
    for (long budget = 0, refused = 1; refused; budget++) {
        server_fd = bound_socket(SOCK_DGRAM, 0);
        struct packet p = query("h");
        send_reply(client, &p);
        fail_allocations_after(budget);
        if ((port = evdns_add_server_port_with_base(base, server_fd, 0, answer_or_drop, NULL))) {
            event_base_loop(base, EVLOOP_ONCE);
            evdns_close_server_port(port);
        }
        refused = allow_allocations();
        CHECK_EQ(close(server_fd), port ? -1 : 0);
    }
    CHECK_EQ(next_response().bytes[ANSWER], 1);
    free_loop();
    CHECK_EQ(live_allocations(), 0);
}

#ifdef EVENTIDE_VERSION
static void serve_over_tcp(void)
{
    struct sockaddr_in address = loopback_address(0);
    base = event_base_new();
    struct evconnlistener *listener = evconnlistener_new_bind(
        base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, -1, (struct sockaddr *)&address, sizeof address);
    server_fd = evconnlistener_get_fd(listener);
    CHECK_PTR(evdns_add_server_port_with_listener(base, NULL, 0, keep_request, &port), NULL);
    CHECK_PTR(evdns_add_server_port_with_listener(base, listener, 1, keep_request, &port), NULL);
    CHECK((port = evdns_add_server_port_with_listener(base, listener, 0, keep_request, &port)));
    client = loopback_connect(local_port(server_fd));
}

static void deliver_over_tcp(void)
{
    int before = requests;
    struct packet p = query("h");
    send_framed(client, &p);
    RUN_UNTIL(requests > before);
}

static bool was_closed(int fd) { return recv(fd, &(char){0}, 1, MSG_DONTWAIT | MSG_PEEK) == 0; }

EXTENSION(a_tcp_client_gets_long_responses_in_any_order)
{
    struct packet p;
    serve_over_tcp();
    deliver_over_tcp();
    struct evdns_server_request *earlier = request;
    deliver_over_tcp();
    shutdown(client, SHUT_WR);
    run_for(5);
    evdns_server_request_add_a_reply(request, "h", 200, (char[800]){0}, 1);
    CHECK_EQ(evdns_server_request_respond(request, 0), 0);
    CHECK_EQ(evdns_server_request_respond(earlier, NXDOMAIN), 0);
    CHECK(receive_framed(client, &p) && p.bytes[ANSWER] == 200);
    CHECK(receive_framed(client, &p) && p.bytes[3] == NXDOMAIN);
    RUN_UNTIL(was_closed(client));
}

EXTENSION(a_tcp_port_limits_its_clients_and_their_idle_time)
{
    serve_over_tcp();
    CHECK_EQ(evdns_server_port_set_option(port, 7, 1), -1);
    CHECK_EQ(evdns_server_port_set_option(port, EVDNS_SOPT_TCP_MAX_CLIENTS, 1), 0);
    int extra = loopback_connect(local_port(server_fd));
    RUN_UNTIL(was_closed(extra));
    CHECK_EQ(evdns_server_port_set_option(port, EVDNS_SOPT_TCP_IDLE_TIMEOUT, 1), 0);
    deliver_over_tcp();
    RUN_UNTIL(was_closed(client));
    CHECK_EQ(evdns_server_request_respond(request, 0), 1);
    client = loopback_connect(local_port(server_fd));
    deliver_over_tcp();
}

EXTENSION(a_tcp_port_with_no_callback_drops_queries)
{
    base = event_base_new();
    server_fd = bound_socket(SOCK_STREAM, 0);
    struct evconnlistener *listener =
        evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, -1, server_fd);
    CHECK((port = evdns_add_server_port_with_listener(base, listener, 0, NULL, NULL)));
    client = loopback_connect(local_port(server_fd));
    struct packet p = query("h");
    send_framed(client, &p);
    shutdown(client, SHUT_WR);
    RUN_UNTIL(was_closed(client));
    evdns_close_server_port(port);
    CHECK(!is_open(server_fd));
}

EXTENSION(a_udp_port_has_no_options)
{
    serve();
    CHECK_EQ(evdns_server_port_set_option(port, EVDNS_SOPT_TCP_MAX_CLIENTS, 1), -1);
}

EXTENSION(closing_a_tcp_port_frees_the_listener_and_finishes_the_clients)
{
    struct packet p;
    count_allocations();
    serve_over_tcp();
    int idle = loopback_connect(local_port(server_fd));
    deliver_over_tcp();
    evdns_close_server_port(port);
    CHECK(!is_open(server_fd));
    RUN_UNTIL(was_closed(idle));
    CHECK_EQ(evdns_server_request_respond(request, 0), 0);
    CHECK(receive_framed(client, &p) && !receive_framed(client, &p));
    free_loop();
    CHECK_EQ(live_allocations(), 0);
}
#endif
