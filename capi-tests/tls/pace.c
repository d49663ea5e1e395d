/* Programs that take one piece in each read callback. */
#include "support.h"

enum { EIGHT_RECORDS = 8 * RECORD };

static size_t piece, taken;

static void take_a_piece(struct link *link)
{
    static unsigned char bytes[RECORD];
    size_t count = bufferevent_read(link->bev, bytes, piece);
    CHECK_MEM(bytes, pattern() + taken, count);
    taken += count;
}

static void check_everything_is_taken(struct link link, size_t count, size_t record,
                                      size_t per_callback)
{
    size_t total = record * count;
    piece = per_callback;
    taken = 0;
    open_link(&link);
    for (size_t sent = 0; sent < total; sent += record)
        peer_sends(&link, sent, record);
    SSL_shutdown(link.peer);
    RUN_UNTIL(&link, link.events);
    settle(&link);
    CHECK_EQ(link.event, BEV_EVENT_READING | BEV_EVENT_EOF);
    CHECK_EQ(taken, total);
    close_link(&link);
}

TEST(a_record_per_deferred_callback_gets_everything)
{
    FOR_EACH_KIND(kind) {
        struct link link = {kind, .options = BEV_OPT_DEFER_CALLBACKS, .after_read = take_a_piece};
        check_everything_is_taken(link, 8, RECORD, RECORD);
    }
}

TEST(a_page_per_callback_gets_everything_from_small_records)
{
    FOR_EACH_KIND(kind) {
        struct link link = {kind, .after_read = take_a_piece};
        check_everything_is_taken(link, 60, 1002, PAGE);
    }
}

static void enable_reading(UNUSED evutil_socket_t fd, UNUSED short what, void *bev)
{
    bufferevent_enable(bev, EV_READ);
}

static void take_a_piece_and_rest(struct link *link)
{
    take_a_piece(link);
    bufferevent_disable(link->bev, EV_READ);
    event_base_once(link->base, -1, EV_TIMEOUT, enable_reading, link->bev, NULL);
}

TEST(a_record_per_callback_gets_everything_if_reading_is_switched_off_between)
{
    FOR_EACH_KIND(kind) {
        struct link link = {kind, .after_read = take_a_piece_and_rest};
        check_everything_is_taken(link, 8, RECORD, RECORD);
    }
}

static void take_a_piece_and_break(struct link *link)
{
    take_a_piece(link);
    event_base_loopbreak(link->base);
}

TEST(breaking_the_loop_stops_the_callbacks_after_each_record)
{
    FOR_EACH_KIND(kind) {
        struct link link = {kind, .after_read = take_a_piece_and_break};
        piece = RECORD;
        taken = 0;
        open_link(&link);
        peer_sends(&link, 0, EIGHT_RECORDS);
        for (size_t expected = RECORD; expected <= EIGHT_RECORDS; expected += RECORD) {
            CHECK_EQ(event_base_dispatch(link.base), 0);
            CHECK_EQ(taken, expected);
        }
        close_link(&link);
    }
}
