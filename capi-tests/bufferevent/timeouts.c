/* Read and write timeouts on a descriptor. */
#include "harness.h"

#include "support.h"

/* A deadline that is a minute off can be seen to move without racing the clock. */
#define MINUTE (&(struct timeval){60, 0})

static double deadline_of(struct event *event)
{
    struct timeval at;
    CHECK(event_pending(event, EV_TIMEOUT, &at));
    return at.tv_sec * 1e3 + at.tv_usec / 1e3;
}

#define CHECK_RESTARTS(event, action, expected)                                                    \
    do {                                                                                           \
        double before = deadline_of(event);                                                        \
        sleep_ms(30);                                                                              \
        action;                                                                                    \
        CHECK_EQ(deadline_of(event) - before > 15, expected);                                      \
    } while (0)

TEST(a_read_timeout_disables_reading)
{
    open_socket(0);
    CHECK_EQ(bufferevent_set_timeouts(bev, MS(30), MS(1)), 0);
    CHECK_EQ(event_base_dispatch(base), 1);
    double start = now_ms();
    bufferevent_enable(bev, EV_READ);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK(now_ms() - start >= 20);
    CHECK_RECORD("reading|timeout");
    CHECK_EQ(bufferevent_get_enabled(bev), EV_WRITE);
    close_all();
}

TEST(a_write_timeout_disables_writing)
{
    open_socket(0);
    bufferevent_set_timeouts(bev, NULL, MS(30));
    write_pattern(bev, PATTERN_SIZE);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("writing|timeout");
    CHECK_EQ(bufferevent_get_enabled(bev), 0);
    close_all();
}

static void peer_sips(UNUSED evutil_socket_t fd, UNUSED short what, void *size)
{
    static char bytes[32768];
    CHECK(read(peer_fd, bytes, *(size_t *)size) > 0);
}

/* Within one timeout the peer takes far less than the socket holds. */
static void check_only_a_stalled_peer_times_out(size_t sip)
{
    bufferevent_set_timeouts(bev, NULL, MS(500));
    for (int i = 0; i < 4; i++)
        evbuffer_add_reference(bufferevent_get_output(bev), pattern(), PATTERN_SIZE, NULL, NULL);
    struct event *sipping = event_new(base, -1, EV_PERSIST, peer_sips, &sip);
    event_add(sipping, MS(20));
    run_for(1200);
    CHECK_RECORD("");
    event_free(sipping);
    AWAIT_RECORD("writing|timeout");
    close_all();
}

TEST(a_slow_tcp_peer_causes_no_write_timeout)
{
    open_with(tcp_pair, 0);
    check_only_a_stalled_peer_times_out(32768);
}

TEST(a_slow_local_peer_causes_no_write_timeout)
{
    SKIP_ON_WINDOWS("over TCP a sip of one page makes no room");
    open_socket(0);
    check_only_a_stalled_peer_times_out(4096);
}

TEST(a_slow_peer_causes_no_write_timeout_in_a_filter)
{
    SKIP_ON_WINDOWS("over TCP a sip of one page makes no room");
    open_socket(0);
    bufferevent_setwatermark(bev, EV_WRITE, 0, 16384);
    bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
    bufferevent_setcb(bev, NULL, NULL, note_event, NULL);
    check_only_a_stalled_peer_times_out(4096);
}

TEST(null_and_zero_stop_a_running_timer)
{
    open_socket(0);
    bufferevent_set_timeouts(bev, MINUTE, MINUTE);
    bufferevent_enable(bev, EV_READ);
    write_pattern(bev, 1);
    bufferevent_set_timeouts(bev, NULL, MS(0));
    CHECK_EQ(event_pending(&bev->ev_read, EV_READ | EV_TIMEOUT, NULL), EV_READ);
    CHECK_EQ(event_pending(&bev->ev_write, EV_WRITE | EV_TIMEOUT, NULL), EV_WRITE);
    peer_sends(1);
    settle();
    CHECK_EQ(event_pending(&bev->ev_read, EV_READ | EV_TIMEOUT, NULL), EV_READ);
    close_all();
}

DIFFERENCE(a_timeout_cleared_while_disabled_does_not_come_back)
{
    open_socket(0);
    bufferevent_set_timeouts(bev, MINUTE, NULL);
    bufferevent_enable(bev, EV_READ);
    bufferevent_disable(bev, EV_READ);
    bufferevent_set_timeouts(bev, NULL, NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(1);
    settle();
    CHECK(!event_pending(&bev->ev_read, EV_TIMEOUT, NULL));
    close_all();
}

TEST(what_restarts_the_read_timer)
{
    open_socket(0);
    bufferevent_set_timeouts(bev, MINUTE, NULL);
    bufferevent_enable(bev, EV_READ);
    CHECK_RESTARTS(&bev->ev_read, bufferevent_enable(bev, EV_READ), true);
    CHECK_RESTARTS(&bev->ev_read, bufferevent_set_timeouts(bev, MINUTE, NULL), true);
    CHECK_RESTARTS(&bev->ev_read, (peer_sends(9), settle()), true);
    CHECK_RESTARTS(&bev->ev_read, take_input(bev, 1), false);
    bufferevent_setwatermark(bev, EV_READ, 0, 100);
    CHECK_RESTARTS(&bev->ev_read, take_input(bev, 1), true);
    bufferevent_setwatermark(bev, EV_READ, 0, 5);
    CHECK(!is_pending(&bev->ev_read));
    close_all();
}

TEST(what_restarts_the_write_timer)
{
    open_socket(0);
    bufferevent_set_timeouts(bev, NULL, MINUTE);
    bufferevent_set_max_single_write(bev, 10);
    CHECK(!is_pending(&bev->ev_write));
    write_pattern(bev, 100);
    CHECK_RESTARTS(&bev->ev_write, write_pattern(bev, 1), false);
    CHECK_RESTARTS(&bev->ev_write, bufferevent_enable(bev, EV_WRITE), true);
    CHECK_RESTARTS(&bev->ev_write, run_one_turn(), true);
    settle();
    CHECK(!is_pending(&bev->ev_write));
    close_all();
}

TEST(a_common_timeout_can_be_used)
{
    open_socket(0);
    bufferevent_set_timeouts(bev, event_base_init_common_timeout(base, MS(10)), NULL);
    bufferevent_enable(bev, EV_READ);
    AWAIT_RECORD("reading|timeout");
    close_all();
}

DIFFERENCE(readiness_wins_over_a_timeout_in_the_same_turn)
{
    open_socket(0);
    bufferevent_set_timeouts(bev, MS(10), MS(10));
    bufferevent_enable(bev, EV_READ);
    write_pattern(bev, 3);
    peer_sends(5);
    sleep_ms(30);
    run_one_turn();
    CHECK(strcmp(record, "w0 r5") == 0 || strcmp(record, "r5 w0") == 0);
    close_all();
}

static void enable_reading(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *argument)
{
    bufferevent_enable(bev, EV_READ);
    bufferevent_set_timeouts(bev, MS(60000), NULL);
    peer_sends(5);
}

DIFFERENCE(a_timeout_restarted_as_it_expires_leaves_the_direction_running)
{
    open_socket(0);
    event_base_once(base, -1, EV_TIMEOUT, enable_reading, NULL, MS(1));
    bufferevent_set_timeouts(bev, MS(10), NULL);
    bufferevent_enable(bev, EV_READ);
    sleep_ms(30);
    AWAIT_RECORD("r5");
    close_all();
}

DIFFERENCE(the_priority_may_change_while_a_deferred_callback_is_queued)
{
    open_socket(0);
    event_base_priority_init(base, 2);
    bufferevent_priority_set(bev, 0);
    bufferevent_trigger(bev, EV_WRITE, BEV_TRIG_DEFER_CALLBACKS);
    CHECK_EQ(bufferevent_priority_set(bev, 1), 0);
    CHECK_EQ(event_base_dispatch(base), 1);
    AWAIT_RECORD("w0");
    close_all();
}

TEST(with_no_descriptor_the_enabled_directions_wait_and_time_out)
{
    open_on(-1, 0);
    CHECK_EQ(bufferevent_getfd(bev), -1);
    CHECK_EQ(bufferevent_enable(bev, EV_READ), 0);
    write_pattern(bev, 5);
    CHECK_EQ(settle(), 0);
    bufferevent_set_timeouts(bev, MS(10), NULL);
    AWAIT_RECORD("reading|timeout");
    bufferevent_set_timeouts(bev, NULL, MS(10));
    AWAIT_RECORD("writing|timeout");
    close_all();
}
