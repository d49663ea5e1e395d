/* Two bufferevents joined back to back. */
#include "harness.h"

#include "support.h"

/* `bev` writes, and this one reads. */
static struct bufferevent *reader;

static void open_pair(void)
{
    struct bufferevent *ends[2];
    open_base();
    CHECK_EQ(bufferevent_pair_new(base, 0, ends), 0);
    note_all(bev = ends[0], "a:");
    note_all(reader = ends[1], "b:");
}

static void close_pair(void)
{
    bufferevent_free(reader);
    close_all();
}

TEST(a_pair_has_no_descriptor_priority_or_other_base)
{
    open_pair();
    CHECK_EQ(bufferevent_getfd(bev), -1);
    CHECK_EQ(bufferevent_setfd(bev, 0), -1);
    CHECK_EQ(bufferevent_priority_set(bev, 0), -1);
    CHECK_EQ(bufferevent_base_set(base, bev), -1);
    CHECK_PTR(bufferevent_get_underlying(bev), NULL);
    CHECK_EQ(evbuffer_add(bufferevent_get_input(bev), "x", 1), -1);
    write_pattern(bev, 1);
    CHECK_EQ(evbuffer_drain(bufferevent_get_output(bev), 1), -1);
    close_pair();
}

TEST(bytes_move_at_once_and_callbacks_follow_from_the_loop)
{
    open_pair();
    bufferevent_enable(reader, EV_READ | EV_WRITE);
    CHECK_EQ(event_base_dispatch(base), 1);
    write_pattern(bev, 100000);
    CHECK_EQ(input_length(reader), 100000);
    CHECK_RECORD("");
    settle();
    CHECK_RECORD("b:r100000 a:w0");
    close_pair();
}

TEST(bytes_move_when_the_second_side_is_enabled)
{
    open_pair();
    write_pattern(bev, 5);
    CHECK_EQ(input_length(reader), 0);
    bufferevent_enable(reader, EV_READ);
    CHECK_EQ(input_length(reader), 5);
    bufferevent_disable(bev, EV_WRITE);
    write_pattern(bev, 5);
    CHECK_EQ(input_length(reader), 5);
    bufferevent_enable(bev, EV_WRITE);
    CHECK_EQ(input_length(reader), 10);
    close_pair();
}

TEST(draining_below_the_high_watermark_lets_more_through)
{
    open_pair();
    bufferevent_setcb(reader, NULL, NULL, NULL, NULL);
    bufferevent_setwatermark(reader, EV_READ, 0, 10);
    bufferevent_enable(reader, EV_READ);
    write_pattern(bev, 100);
    CHECK_EQ(input_length(reader), 10);
    take_input(reader, 4);
    CHECK(input_length(reader) == 10 && output_length(bev) == 86);
    bufferevent_setcb(reader, take_everything, NULL, NULL, NULL);
    take_input(reader, 1);
    RUN_UNTIL(taken == 100);
    close_pair();
}

TEST(freeing_one_end_tells_the_other_nothing)
{
    open_pair();
    CHECK_PTR(bufferevent_pair_get_partner(bev), reader);
    CHECK_PTR(bufferevent_pair_get_partner(reader), bev);
    bufferevent_enable(reader, EV_READ);
    bufferevent_free(reader);
    CHECK_PTR(bufferevent_pair_get_partner(bev), NULL);
    write_pattern(bev, 5);
    CHECK_EQ(bufferevent_flush(bev, EV_WRITE, BEV_FLUSH), -1);
    settle();
    CHECK_EQ(output_length(bev), 5);
    CHECK_RECORD("");
    free_bev();
    open_socket(0);
    CHECK_PTR(bufferevent_pair_get_partner(bev), NULL);
    close_all();
}

TEST(a_flush_moves_bytes_even_if_disabled)
{
    open_pair();
    write_pattern(bev, 5);
    CHECK_EQ(bufferevent_flush(bev, EV_WRITE, BEV_NORMAL), 0);
    CHECK_EQ(input_length(reader), 0);
    CHECK_EQ(bufferevent_flush(reader, EV_READ, BEV_FLUSH), 0);
    AWAIT_RECORD("b:r5 a:w0");
    CHECK_EQ(bufferevent_flush(bev, EV_WRITE, BEV_FLUSH), 0);
    AWAIT_RECORD("b:r5 a:w0");
    close_pair();
}

TEST(a_flush_passes_the_high_watermark_only_from_a_full_input)
{
    open_pair();
    bufferevent_setwatermark(reader, EV_READ, 0, 10);
    write_pattern(bev, 100);
    bufferevent_flush(bev, EV_WRITE, BEV_FLUSH);
    CHECK_EQ(input_length(reader), 10);
    bufferevent_flush(bev, EV_WRITE, BEV_FLUSH);
    CHECK_EQ(input_length(reader), 100);
    close_pair();
}

TEST(finishing_gives_the_partner_the_end_of_the_stream)
{
    open_pair();
    bufferevent_setcb(bev, NULL, NULL, note_event, "a:");
    bufferevent_setcb(reader, NULL, NULL, note_event, "b:");
    bufferevent_enable(reader, EV_READ);
    bufferevent_flush(bev, EV_WRITE, BEV_FINISHED);
    AWAIT_RECORD("b:reading|eof");
    bufferevent_flush(bev, EV_READ, BEV_FINISHED);
    AWAIT_RECORD("b:writing|eof");
    bufferevent_flush(bev, EV_READ | EV_WRITE, BEV_FINISHED);
    AWAIT_RECORD("b:reading|writing|eof");
    CHECK_EQ(bufferevent_get_enabled(reader), EV_READ | EV_WRITE);
    close_pair();
}

TEST(a_pair_times_out_reading)
{
    open_pair();
    bufferevent_set_timeouts(reader, MS(10), NULL);
    bufferevent_enable(reader, EV_READ);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("b:reading|timeout");
    CHECK_EQ(bufferevent_get_enabled(reader), EV_WRITE);
    close_pair();
}

TEST(the_write_timer_is_started_by_enabling_and_not_by_writing)
{
    open_pair();
    bufferevent_set_timeouts(bev, NULL, MS(10));
    write_pattern(bev, 5);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("");
    bufferevent_set_timeouts(bev, NULL, MS(10));
    AWAIT_RECORD("a:writing|timeout");
    bufferevent_enable(bev, EV_WRITE);
    AWAIT_RECORD("a:writing|timeout");
    close_pair();
}

DIFFERENCE(the_write_timer_of_a_pair_stops_once_the_output_has_gone)
{
    open_pair();
    write_pattern(bev, 5);
    bufferevent_set_timeouts(bev, NULL, MS(10));
    bufferevent_enable(reader, EV_READ);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("b:r5 a:w0");
    close_pair();
}

TEST(stacking_a_filter_lets_the_partner_hand_over_its_output)
{
    open_pair();
    bufferevent_disable(reader, EV_READ);
    write_pattern(bev, 5);
    reader = bufferevent_filter_new(reader, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
    CHECK_EQ(output_length(bev), 0);
    settle();
    close_pair();
}

DIFFERENCE(a_freed_bufferevent_stops_at_once_whatever_is_queued_for_it)
{
    open_pair();
    bufferevent_disable(reader, EV_READ);
    write_pattern(bev, 5);
    bufferevent_trigger(bev, EV_WRITE, BEV_TRIG_IGNORE_WATERMARKS);
    free_bev();
    bufferevent_enable(reader, EV_READ);
    CHECK_EQ(input_length(reader), 0);
    bev = reader;
    close_all();
}

DIFFERENCE(a_flush_starts_no_timer_for_a_disabled_direction)
{
    open_pair();
    bufferevent_disable(reader, EV_READ);
    bufferevent_set_timeouts(reader, MS(1000), NULL);
    write_pattern(bev, 5);
    bufferevent_flush(bev, EV_WRITE, BEV_FLUSH);
    CHECK_EQ(input_length(reader), 5);
    CHECK(!is_pending(&reader->ev_read));
    settle();
    close_pair();
}

TEST(a_write_of_an_impossible_size_fails)
{
    struct event_base *own = event_base_new();
    struct bufferevent *ends[2];
    CHECK_EQ(bufferevent_pair_new(own, 0, ends), 0);
    CHECK_EQ(bufferevent_write(ends[0], "", (size_t)-1), -1);
    CHECK_EQ(evbuffer_get_length(bufferevent_get_output(ends[0])), 0);
    bufferevent_free(ends[0]);
    bufferevent_free(ends[1]);
    event_base_free(own);
}
