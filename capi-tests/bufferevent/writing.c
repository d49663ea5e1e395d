/* Writing to a descriptor: when bytes leave, the write callback, and errors. */
#include "harness.h"

#include "support.h"

TEST(output_waits_for_the_loop_and_leaves_together)
{
    open_socket(0);
    CHECK_EQ(bufferevent_write(bev, pattern(), 2), 0);
    CHECK_EQ(evbuffer_add(bufferevent_get_output(bev), pattern() + 2, 3), 0);
    struct evbuffer *more = evbuffer_new();
    evbuffer_add(more, pattern() + 5, 4);
    CHECK_EQ(bufferevent_write_buffer(bev, more), 0);
    evbuffer_free(more);

    CHECK_EQ(bufferevent_flush(bev, EV_WRITE, BEV_FINISHED), 0);
    CHECK_EQ(output_length(bev), 9);
    CHECK_EQ(peer_has_received(), 0);
    CHECK(event_pending(&bev->ev_write, EV_WRITE, NULL));
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("w0");
    CHECK_EQ(peer_has_received(), 9);
    CHECK(!is_pending(&bev->ev_write));
    close_all();
}

TEST(disabling_holds_output_back)
{
    open_socket(0);
    write_pattern(bev, 5);
    CHECK_EQ(bufferevent_disable(bev, EV_WRITE), 0);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(peer_has_received(), 0);
    bufferevent_enable(bev, EV_WRITE);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("w0");
    CHECK_EQ(peer_has_received(), 5);
    close_all();
}

TEST(enabling_with_an_empty_output_calls_back_once_when_writable)
{
    char bytes[65536];
    open_socket(0);
    bufferevent_enable(bev, EV_WRITE);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("w0");

    fill_up(own_fd);
    bufferevent_enable(bev, EV_WRITE);
    CHECK_EQ(settle(), 0);
    CHECK_RECORD("");
    while (read(peer_fd, bytes, sizeof bytes) > 0)
        continue;
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("w0");
    close_all();
}

static void reply(struct bufferevent *to, UNUSED void *label)
{
    write_pattern(to, 5);
}

static void reply_and_exit(struct bufferevent *to, void *label)
{
    reply(to, label);
    event_base_loopexit(base, NULL);
}

static void reply_and_break(struct bufferevent *to, void *label)
{
    reply(to, label);
    event_base_loopbreak(base);
}

static void check_reply_waits_for_next_run(bufferevent_data_cb on_read, int flags)
{
    open_socket(0);
    bufferevent_setcb(bev, on_read, note_write, NULL, NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(1);
    CHECK_EQ(event_base_loop(base, flags), 0);
    CHECK_EQ(peer_has_received(), 0);
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    CHECK_EQ(peer_has_received(), 5);
    CHECK_RECORD("w0");
    close_all();
}

TEST(nothing_is_sent_after_loopexit)
{
    check_reply_waits_for_next_run(reply_and_exit, 0);
}

TEST(nothing_is_sent_after_loopbreak)
{
    check_reply_waits_for_next_run(reply_and_break, 0);
}

TEST(nothing_is_sent_at_the_end_of_a_single_turn)
{
    check_reply_waits_for_next_run(reply, EVLOOP_ONCE);
}

TEST(a_write_counts_as_a_turn_even_with_no_callback)
{
    open_socket(0);
    bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
    bufferevent_enable(bev, EV_READ);
    write_pattern(bev, 5);
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    CHECK_EQ(peer_has_received(), 5);
    close_all();
}

TEST(a_write_that_cannot_go_on_does_not_count_as_a_turn)
{
    open_socket(0);
    fill_up(own_fd);
    bufferevent_set_timeouts(bev, NULL, MS(20));
    write_pattern(bev, 5);
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    CHECK_RECORD("writing|timeout");
    close_all();
}

static void write_more(struct bufferevent *to, UNUSED void *label)
{
    size_t sent = peer_has_received();
    if (sent < 1000)
        bufferevent_write(to, pattern() + sent, 10);
}

TEST(output_from_the_write_callback_waits_for_the_next_turn)
{
    open_socket(0);
    bufferevent_setcb(bev, NULL, write_more, NULL, NULL);
    write_pattern(bev, 10);
    run_one_turn();
    CHECK_EQ(peer_has_received(), 10);
    run_one_turn();
    CHECK_EQ(peer_has_received(), 20);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(peer_has_received(), 1000);
    close_all();
}

static void stream_more(struct bufferevent *to, UNUSED void *label)
{
    enum { PIECE = 65536 };
    size_t sent = peer_has_received();
    if (sent < 20 * PIECE)
        bufferevent_write(to, pattern() + sent, PIECE);
}

TEST(a_stream_that_never_waits_keeps_the_loop_running)
{
    open_socket(0);
    bufferevent_setcb(bev, NULL, stream_more, NULL, NULL);
    stream_more(bev, NULL);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(peer_has_received(), 20 * 65536);
    close_all();
}

TEST(the_write_callback_follows_each_write_at_or_below_the_low_watermark)
{
    open_socket(0);
    CHECK_EQ(bufferevent_get_max_single_write(bev), 16384);
    CHECK_EQ(bufferevent_set_max_single_write(bev, 10), 0);
    CHECK_EQ(bufferevent_get_max_single_write(bev), 10);
    bufferevent_setwatermark(bev, EV_WRITE, 25, 30);
    write_pattern(bev, 55);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("w25 w15 w5 w0");
    bufferevent_set_max_single_write(bev, 0);
    CHECK_EQ(bufferevent_get_max_single_write(bev), 16384);
    close_all();
}

TEST(a_write_keeps_to_the_limit)
{
    open_socket(0);
    write_pattern(bev, 100000);
    run_one_turn();
    CHECK_EQ(peer_has_received(), 16384);
    CHECK_EQ(bufferevent_set_max_single_write(bev, 30000), 0);
    run_one_turn();
    CHECK_EQ(peer_has_received(), 16384 + 30000);
    close_all();
}

static void check_slow_peer_gets(size_t length)
{
    CHECK_EQ(fcntl(peer_fd, F_SETFL, O_NONBLOCK), 0);
    for (double limit = now_ms() + 8000; peer_has_received() < length; run_one_turn())
        CHECK(now_ms() < limit);
    CHECK_RECORD("w0");
    close_all();
}

TEST(short_writes_lose_nothing)
{
    open_with(tcp_pair, 0);
    for (size_t at = 0; at < PATTERN_SIZE; at += 4096)
        evbuffer_add_reference(bufferevent_get_output(bev), pattern() + at, 4096, NULL, NULL);
    check_slow_peer_gets(PATTERN_SIZE);
}

TEST(a_blocking_socket_does_not_stop_the_loop)
{
    open_socket(0);
    CHECK_EQ(fcntl(own_fd, F_SETFL, 0), 0);
    write_pattern(bev, 1 << 20);
    check_slow_peer_gets(1 << 20);
}

TEST(a_blocking_pipe_does_not_stop_the_loop)
{
    int fds[2];
    CHECK_EQ(pipe(fds), 0);
    open_on(fds[1], 0);
    peer_fd = fds[0];
    write_pattern(bev, 1 << 20);
    check_slow_peer_gets(1 << 20);
}

TEST(files_and_memory_leave_in_order)
{
    write_file("body", pattern(), 500000);
    open_with(tcp_pair, 0);
    write_pattern(bev, 100);
    int body = open("body", O_RDONLY);
    CHECK_EQ(evbuffer_add_file(bufferevent_get_output(bev), body, 100, 499900), 0);
    bufferevent_write(bev, pattern() + 500000, 100);
    check_slow_peer_gets(500100);
}

TEST(output_too_large_for_one_datagram_is_split)
{
    int fds[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, fds), 0);
    open_on(fds[0], 0);
    peer_fd = fds[1];
    write_pattern(bev, PATTERN_SIZE);
    check_slow_peer_gets(PATTERN_SIZE);
}

TEST(a_datagram_is_no_larger_than_the_default_limit)
{
    static char bytes[65536];
    int fds[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, fds), 0);
    open_on(fds[0], 0);
    write_pattern(bev, 40000);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(read(fds[1], bytes, sizeof bytes), 16384);
    CHECK_EQ(read(fds[1], bytes, sizeof bytes), 16384);
    CHECK_EQ(read(fds[1], bytes, sizeof bytes), 7232);
    close_all();
}

TEST(a_write_error_disables_writing_and_keeps_the_output)
{
    SKIP_ON_WINDOWS("over TCP a first write to a closed peer succeeds");
    open_socket(0);
    close(peer_fd);
    write_pattern(bev, 5);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("writing|error");
    CHECK_EQ(recorded_errno, EPIPE);
    CHECK_EQ(bufferevent_get_enabled(bev), 0);
    CHECK_EQ(output_length(bev), 5);
    close_all();
}

#ifndef _WIN32 /* it has no SIGPIPE */
static void write_to_a_closed_socket(void)
{
    signal(SIGPIPE, SIG_DFL);
    open_socket(0);
    close(peer_fd);
    write_pattern(bev, 5);
    settle();
}

DIFFERENCE(a_bufferevent_on_a_closed_socket_raises_no_sigpipe)
{
    CHECK_EQ(outcome_of(write_to_a_closed_socket), 0);
}
#endif

static void note_timer(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    note("timer:%zu", peer_has_received());
}

TEST(a_more_urgent_event_runs_before_the_write)
{
    open_base();
    event_base_priority_init(base, 3);
    open_socket(0);
    struct event *urgent = evtimer_new(base, note_timer, NULL);
    event_priority_set(urgent, 0);
    evtimer_add(urgent, MS(0));
    write_pattern(bev, 5);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("timer:0 w0");
    event_free(urgent);
    close_all();
}
