/* A bufferevent stacked on another. */
#include "harness.h"

#include "support.h"

static struct bufferevent *below;

/* What the next calls of `step` move at most, and what they return if they move anything. */
static size_t step_size = SIZE_MAX;
static enum bufferevent_filter_result step_result = BEV_OK;

/* Notes each call as f(bytes waiting, limit, mode). */
static enum bufferevent_filter_result step(struct evbuffer *from, struct evbuffer *to,
                                           ev_ssize_t limit, enum bufferevent_flush_mode mode,
                                           void *context)
{
    CHECK_PTR(context, &below);
    note("f(%zu,%zd,%d)", evbuffer_get_length(from), limit, mode);
    size_t most = (size_t)limit < step_size ? (size_t)limit : step_size;
    return evbuffer_remove_buffer(from, to, most) > 0 ? step_result : BEV_NEED_MORE;
}

static void stack(bufferevent_filter_cb function, int options)
{
    below = bev;
    bev = bufferevent_filter_new(below, function, function, options, NULL, &below);
    CHECK(bev);
    note_all(bev, NULL);
}

static void open_filter(bufferevent_filter_cb function, int options)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    stack(function, options | BEV_OPT_CLOSE_ON_FREE);
    settle();
}

TEST(the_underlying_one_reads_only_while_the_filter_does)
{
    open_filter(NULL, 0);
    CHECK_PTR(bufferevent_get_underlying(bev), below);
    CHECK_EQ(bufferevent_get_enabled(below), EV_READ | EV_WRITE);
    peer_sends(5);
    CHECK_EQ(event_base_dispatch(base), 1);
    bufferevent_enable(bev, EV_READ);
    AWAIT_RECORD("r5");
    bufferevent_disable(bev, EV_READ);
    CHECK_EQ(event_base_dispatch(base), 1);
    close_all();
}

TEST(a_filter_has_thawed_buffers_and_the_underlying_descriptor)
{
    open_filter(NULL, 0);
    CHECK_EQ(evbuffer_add(bufferevent_get_input(bev), "x", 1), 0);
    CHECK_EQ(bufferevent_getfd(bev), own_fd);
    CHECK_EQ(bufferevent_setfd(bev, peer_fd), 0);
    CHECK_EQ(bufferevent_getfd(below), peer_fd);
    CHECK_EQ(bufferevent_priority_set(bev, 0), -1);
    CHECK_EQ(bufferevent_base_set(base, bev), -1);
    CHECK_PTR(bufferevent_filter_new(NULL, NULL, NULL, 0, NULL, NULL), NULL);
    close_all();
}

TEST(output_is_filtered_inside_the_write)
{
    open_filter(step, 0);
    step_size = 4;
    write_pattern(bev, 10);
    CHECK_RECORD("f(10,-1,0) f(6,-1,0) f(2,-1,0) w0");
    bufferevent_enable(bev, EV_WRITE);
    settle();
    CHECK_RECORD("");
    CHECK_EQ(peer_has_received(), 10);
    close_all();
}

TEST(a_deferred_filter_still_filters_inside_the_write)
{
    open_filter(step, BEV_OPT_DEFER_CALLBACKS);
    write_pattern(bev, 10);
    CHECK_RECORD("f(10,-1,0)");
    AWAIT_RECORD("w0");
    close_all();
}

TEST(output_waits_for_room_under_the_underlying_high_watermark)
{
    open_filter(step, 0);
    bufferevent_setwatermark(below, EV_WRITE, 0, 6);
    write_pattern(bev, 10);
    CHECK_RECORD("f(10,6,0)");
    settle();
    CHECK_RECORD("f(4,6,0) w0");
    CHECK_EQ(peer_has_received(), 10);
    close_all();
}

static void write_once_more(struct bufferevent *to, void *label)
{
    static int calls;
    note_write(to, label);
    if (calls++ == 0)
        write_pattern(to, 3);
    note("return");
}

TEST(output_from_the_write_callback_is_filtered_after_it)
{
    open_filter(step, 0);
    bufferevent_setcb(bev, NULL, write_once_more, NULL, NULL);
    write_pattern(bev, 5);
    CHECK_RECORD("f(5,-1,0) w0 return f(3,-1,0) w0 return");
    close_all();
}

DIFFERENCE(enabling_filters_what_waits_from_the_loop)
{
    open_filter(step, 0);
    bufferevent_disable(bev, EV_WRITE);
    write_pattern(bev, 5);
    bufferevent_enable(bev, EV_WRITE);
    CHECK_RECORD("");
    settle();
    CHECK_RECORD("f(5,-1,0) w0");

    evbuffer_unfreeze(bufferevent_get_input(below), 0);
    CHECK_EQ(evbuffer_add(bufferevent_get_input(below), "abc", 3), 0);
    bufferevent_enable(bev, EV_READ);
    CHECK_RECORD("");
    settle();
    CHECK_RECORD("f(3,-1,0) r3");
    close_all();
}

TEST(input_is_filtered_up_to_the_high_watermark_and_again_when_drained)
{
    open_filter(step, 0);
    bufferevent_setcb(bev, NULL, NULL, note_event, NULL);
    bufferevent_setwatermark(bev, EV_READ, 0, 6);
    bufferevent_enable(bev, EV_READ);
    peer_sends(10);
    close(peer_fd);
    settle();
    CHECK_RECORD("f(10,6,0)");
    take_input(bev, 2);
    CHECK_RECORD("f(4,2,0)");
    take_input(bev, 6);
    CHECK_RECORD("f(2,6,0)");
    settle();
    CHECK_RECORD("reading|eof");
    CHECK_EQ(bufferevent_get_enabled(bev), EV_READ | EV_WRITE);
    close_all();
}

static void open_behind_a_watermark(int options)
{
    open_filter(NULL, options);
    bufferevent_setcb(bev, take_everything, NULL, NULL, NULL);
    bufferevent_setwatermark(bev, EV_READ, 0, 100);
    bufferevent_enable(bev, EV_READ);
    peer_sends(20000);
}

TEST(a_deferred_callback_that_empties_the_input_gets_the_rest)
{
    open_behind_a_watermark(BEV_OPT_DEFER_CALLBACKS);
    RUN_UNTIL(taken == 20000);
    close_all();
}

DIFFERENCE(no_input_is_stranded_below_a_filter)
{
    open_behind_a_watermark(0);
    RUN_UNTIL(taken == 20000);
    close_all();
}

DIFFERENCE(draining_a_filter_does_not_call_back_inside_the_drain)
{
    open_filter(NULL, 0);
    bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
    bufferevent_setwatermark(bev, EV_READ, 0, 6);
    bufferevent_enable(bev, EV_READ);
    peer_sends(8);
    settle();
    note_all(bev, NULL);
    take_input(bev, 6);
    CHECK_RECORD("");
    AWAIT_RECORD("r2");
    close_all();
}

TEST(need_more_and_error_stop_the_filtering_and_call_nothing)
{
    open_filter(step, 0);
    bufferevent_enable(bev, EV_READ);
    step_size = 1;
    step_result = BEV_NEED_MORE;
    peer_sends(3);
    settle();
    step_result = BEV_ERROR;
    write_pattern(bev, 4);
    CHECK_RECORD("f(3,-1,0) f(4,-1,0)");
    close_all();
}

TEST(a_flush_calls_the_filter_whatever_the_state)
{
    open_filter(step, 0);
    CHECK_EQ(bufferevent_flush(bev, EV_READ | EV_WRITE, BEV_NORMAL), 0);
    CHECK_EQ(bufferevent_flush(bev, EV_READ | EV_WRITE, BEV_FINISHED), 0);
    CHECK_RECORD("f(0,-1,2) f(0,-1,2)");

    bufferevent_setwatermark(below, EV_WRITE, 0, 1);
    bufferevent_disable(bev, EV_WRITE);
    write_pattern(bev, 5);
    CHECK_EQ(bufferevent_flush(bev, EV_WRITE, BEV_FLUSH), 1);
    CHECK_RECORD("f(5,-1,1) w0");

    evbuffer_unfreeze(bufferevent_get_input(below), 0);
    evbuffer_add(bufferevent_get_input(below), "abc", 3);
    CHECK_EQ(bufferevent_flush(bev, EV_READ, BEV_FLUSH), 1);
    CHECK_RECORD("f(3,-1,1)");

    bufferevent_enable(bev, EV_READ | EV_WRITE);
    CHECK_EQ(bufferevent_flush(bev, EV_READ | EV_WRITE, BEV_NORMAL), 0);
    CHECK_RECORD("f(0,-1,0)");
    close_all();
}

TEST(a_flush_goes_down_the_stack)
{
    struct bufferevent *ends[2];
    open_base();
    bufferevent_pair_new(base, 0, ends);
    bufferevent_setcb(ends[1], NULL, NULL, note_event, "far:");
    bev = ends[0];
    stack(step, BEV_OPT_CLOSE_ON_FREE);
    stack(NULL, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
    CHECK_EQ(bufferevent_flush(bev, EV_WRITE, BEV_FINISHED), 1);
    AWAIT_RECORD("f(0,-1,2) far:reading|eof");
    bufferevent_free(ends[1]);
    close_all();
}

TEST(a_filter_has_timers_of_its_own)
{
    open_filter(NULL, 0);
    bufferevent_set_timeouts(bev, MS(10), MS(10));
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("");
    bufferevent_enable(bev, EV_READ);
    AWAIT_RECORD("reading|timeout");
    write_pattern(bev, 1);
    AWAIT_RECORD("w0 writing|timeout");
    CHECK_EQ(bufferevent_get_enabled(bev), 0);
    bufferevent_enable(bev, EV_WRITE);
    AWAIT_RECORD("writing|timeout");
    close_all();
}

TEST(connecting_goes_through_a_filter)
{
    int port;
    loopback_listener(&port);
    struct sockaddr_in address = loopback_address(port);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    stack(NULL, BEV_OPT_CLOSE_ON_FREE);
    CHECK_EQ(bufferevent_socket_connect(below, (struct sockaddr *)&address, sizeof address), 0);
    AWAIT_RECORD("connected");
    close_all();
}

static void note_context_freed(void *context)
{
    note("%s", (char *)context);
}

TEST(the_context_and_the_underlying_one_go_at_teardown)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, note_context_freed,
                                 "freed");
    free_bev();
    CHECK_RECORD("");
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("freed");
    CHECK(!is_open(own_fd));
    close_all();
}

TEST(an_underlying_one_that_is_not_owned_can_be_used_again_at_once)
{
    open_socket(0);
    stack(NULL, 0);
    bufferevent_free(bev);
    CHECK(!below->readcb && !below->writecb && !below->errorcb);
    CHECK(is_pending(&below->ev_read));

    bev = below;
    stack(step, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_enable(bev, EV_READ);
    peer_sends(5);
    AWAIT_RECORD("f(5,-1,0) r5");
    close_all();
}

TEST(the_underlying_one_may_be_freed_first)
{
    capture_log();
    open_filter(NULL, 0);
    bufferevent_free(below);
    write_pattern(bev, 5);
    RUN_UNTIL(peer_has_received() == 5);
    close_all();
    CHECK(!is_open(own_fd));
}

TEST(a_filter_reads_after_connecting_by_name)
{
    int port, listener = loopback_listener(&port);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    stack(NULL, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(bev, take_everything, NULL, NULL, NULL);
    bufferevent_enable(bev, EV_READ);
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, NULL, AF_INET, "127.0.0.1", port), 0);
    peer_fd = accept(listener, NULL, NULL);
    peer_sends(5);
    RUN_UNTIL(taken == 5);
    close_all();
}

static void free_the_filter(UNUSED struct bufferevent *on, UNUSED void *label)
{
    free_bev();
}

TEST(a_filter_may_be_freed_in_its_callbacks)
{
    open_filter(NULL, 0);
    bufferevent_setcb(bev, free_the_filter, NULL, NULL, NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(5);
    CHECK_EQ(event_base_dispatch(base), 1);

    open_filter(NULL, 0);
    bufferevent_setcb(bev, NULL, free_the_filter, NULL, NULL);
    write_pattern(bev, 5);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK(!is_open(own_fd));
    close_all();
}

static void note_name(void *name)
{
    note("%s", (char *)name);
}

TEST(a_stack_of_filters_is_torn_down_from_the_top)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, note_name, "inner");
    bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, note_name, "outer");
    close_all();
    CHECK_RECORD("outer inner");
}

TEST(enabling_a_filter_takes_in_what_has_filled_the_input_below)
{
    open_filter(NULL, 0);
    bufferevent_setwatermark(below, EV_READ, 0, 10);
    peer_sends(10);
    bufferevent_enable(bev, EV_READ);
    bufferevent_disable(bev, EV_READ);
    evbuffer_unfreeze(bufferevent_get_input(below), 0);
    CHECK_EQ(evbuffer_read(bufferevent_get_input(below), own_fd, 10), 10);
    bufferevent_trigger(below, EV_READ, 0);
    bufferevent_enable(bev, EV_READ);
    AWAIT_RECORD("r10");
    close_all();
}

static void set_write_timeout(struct bufferevent *on, UNUSED void *label)
{
    bufferevent_set_timeouts(on, NULL, MS(1));
}

TEST(a_write_timeout_set_in_a_filters_write_callback_runs)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    stack(NULL, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(bev, NULL, set_write_timeout, note_event, NULL);
    write_pattern(bev, 1);
    AWAIT_RECORD("writing|timeout");
    close_all();
}

DIFFERENCE(a_filter_may_write_in_pieces_through_an_undeferred_filter)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    stack(NULL, BEV_OPT_CLOSE_ON_FREE);
    stack(step, BEV_OPT_CLOSE_ON_FREE);
    step_size = 3;
    write_pattern(bev, 7);
    CHECK_RECORD("f(7,-1,0) f(4,-1,0) f(1,-1,0) w0");
    RUN_UNTIL(peer_has_received() == 7);
    close_all();
}
