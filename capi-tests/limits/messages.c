/* The counts and lengths that a DNS query or a tagged item declares. */
#include "support.h"

#include <event2/buffer.h>
#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <event2/tag.h>

TEST(a_tagged_length_takes_no_memory_until_its_bytes_are_there)
{
    count_allocations();
    struct evbuffer *item = evbuffer_new();
    evbuffer_add(item, "\1", 1);
    evtag_encode_int(item, INT32_MAX);
    long before = total_allocations();
    char *text = NULL;
    CHECK_EQ(evtag_unmarshal_string(item, 1, &text), -1);
    CHECK_EQ(total_allocations(), before);
    evbuffer_free(item);
}

#ifdef EVENTIDE_VERSION
enum { HEADER = 12, DROPPED = 0 };

static void note_questions(struct evdns_server_request *request, void *questions)
{
    *(int *)questions = request->nquestions;
    evdns_server_request_drop(request);
}

/*
 * Writes a query that asks `count` times for "a", and returns its length. Each name after the
 * first is a pointer: to the first, or if `chained` to the one before.
 */
static size_t write_query(unsigned char *query, int count, bool chained)
{
    const unsigned char start[] = {[4] = count >> 8, count & 0xff, [HEADER] = 1, 'a', 0, 0, 1, 0, 1};
    size_t length = sizeof start, target = HEADER;
    memcpy(query, start, length);
    for (int i = 1; i < count; i++, length += 6) {
        memcpy(query + length, (unsigned char[]){0xc0 | target >> 8, target & 0xff, 0, 1, 0, 1}, 6);
        target = chained ? length : HEADER;
    }
    return length;
}

/* How many questions a server's callback is given. */
static int questions_over_udp(int count, bool chained)
{
    unsigned char query[2048];
    size_t length = write_query(query, count, chained);
    int questions = DROPPED, fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = loopback_address(0);
    CHECK_EQ(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    address = loopback_address(local_port(fd));
    struct event_base *base = event_base_new();
    struct evdns_server_port *port =
        evdns_add_server_port_with_base(base, fd, 0, note_questions, &questions);
    CHECK_EQ(sendto(fd, query, length, 0, (struct sockaddr *)&address, sizeof address), length);
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    evdns_close_server_port(port);
    event_base_free(base);
    return questions;
}

static int questions_over_tcp(int count)
{
    unsigned char stream[2048];
    size_t length = write_query(stream + 2, count, false);
    memcpy(stream, &(uint16_t){htons(length)}, 2);
    int questions = DROPPED, number, fd = loopback_listener(&number), client = loopback_connect(number);
    evutil_make_socket_nonblocking(fd);
    struct event_base *base = event_base_new();
    struct evconnlistener *listener = evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, 0, fd);
    struct evdns_server_port *port =
        evdns_add_server_port_with_listener(base, listener, 0, note_questions, &questions);
    CHECK_EQ(write(client, stream, 2 + length), 2 + length);
    /* The server has seen the whole query once it closes in its turn. */
    shutdown(client, SHUT_WR);
    while (recv(client, stream, 1, MSG_DONTWAIT) == -1 && errno == EAGAIN)
        event_base_loop(base, EVLOOP_NONBLOCK);
    close(client);
    evdns_close_server_port(port);
    event_base_free(base);
    return questions;
}

EXTENSION(a_name_may_lead_through_127_pointers)
{
    CHECK_EQ(questions_over_udp(128, true), 128);
    CHECK_EQ(questions_over_udp(129, true), DROPPED);
}

EXTENSION(a_query_over_udp_must_fit_in_1500_bytes)
{
    CHECK_EQ(questions_over_udp(247, false), 247);
    CHECK_EQ(questions_over_udp(248, false), DROPPED);
}

EXTENSION(a_query_may_have_300_questions)
{
    CHECK_EQ(questions_over_tcp(300), 300);
    CHECK_EQ(questions_over_tcp(301), DROPPED);
}
#endif
