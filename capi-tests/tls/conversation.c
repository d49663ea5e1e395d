/* TLS bufferevents at both ends, in every combination of kind and options. */
#include "support.h"

#include <event2/thread.h>

static const int option_sets[] = {
    0,
    BEV_OPT_DEFER_CALLBACKS,
    BEV_OPT_THREADSAFE,
    BEV_OPT_THREADSAFE | BEV_OPT_DEFER_CALLBACKS | BEV_OPT_UNLOCK_CALLBACKS,
};

static void for_each_combination(void (*converse)(struct link *client, struct link *server))
{
    evthread_enable_lock_debugging();
    CHECK_EQ(evthread_use_pthreads(), 0);
    FOR_EACH_KIND(kind) {
        for (size_t i = 0; i < COUNT_OF(option_sets); i++) {
            int fds[2];
            socket_pair(fds);
            struct event_base *base = event_base_new();
            struct link client = {kind, false, TLS1_2_VERSION, option_sets[i], base, .fd = fds[0]};
            struct link server = {kind, true, TLS1_2_VERSION, option_sets[i], base, .fd = fds[1]};
            make_our_end(&client);
            make_our_end(&server);
            bufferevent_enable(client.bev, EV_READ);
            bufferevent_enable(server.bev, EV_READ);
            converse(&client, &server);
            free_bev(&server);
            close_link(&client);
        }
    }
}

enum { LAST_NUMBER = 60 };

static int last_heard;

/* Answers a number with the next one. Now and then the client renegotiates first. */
static void count_on(struct link *link)
{
    int number;
    CHECK_EQ(bufferevent_read(link->bev, &number, sizeof number), sizeof number);
    CHECK_EQ(number, ++last_heard);
    if (number == LAST_NUMBER) {
        tls_close_notify(link->ssl);
        return;
    }
    if (number % 20 == 0)
        CHECK_EQ(tls_renegotiate(link->bev), 0);
    bufferevent_write(link->bev, &(int){number + 1}, sizeof number);
}

static void count_together(struct link *client, struct link *server)
{
    last_heard = 0;
    client->after_read = server->after_read = count_on;
    bufferevent_write(client->bev, &(int){1}, sizeof(int));
    RUN_UNTIL(client, client->events || server->events);
    CHECK_EQ(last_heard, LAST_NUMBER);
    CHECK_EQ(server->event, BEV_EVENT_READING | BEV_EVENT_EOF);
    CHECK_EQ(client->connects, 3);
    CHECK_EQ(server->connects, 1);
}

DIFFERENCE(a_read_callback_may_renegotiate_write_and_send_close_notify)
{
    for_each_combination(count_together);
}

enum { MARK = 5000, TOTAL = 200000 };

static size_t heard[2];

static void take_in_pieces(struct link *link)
{
    char piece[MARK / 2];
    while (input_length(link) >= sizeof piece) {
        CHECK(input_length(link) <= MARK);
        bufferevent_read(link->bev, piece, sizeof piece);
        CHECK_MEM(piece, pattern() + heard[link->serving], sizeof piece);
        heard[link->serving] += sizeof piece;
    }
}

static void stream_both_ways(struct link *client, struct link *server)
{
    struct link *ends[] = {client, server};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        heard[i] = 0;
        ends[i]->after_read = take_in_pieces;
        bufferevent_setwatermark(ends[i]->bev, EV_READ, MARK / 2, MARK);
        bufferevent_write(ends[i]->bev, pattern(), TOTAL);
    }
    RUN_UNTIL(client, heard[0] + heard[1] == 2 * TOTAL || client->events || server->events);
    CHECK_EQ(client->event | server->event, 0);
}

DIFFERENCE(tls_streams_keep_their_order_between_watermarks)
{
    for_each_combination(stream_both_ways);
}
