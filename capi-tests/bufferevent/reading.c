/* Reading from a descriptor: callbacks, watermarks, the end of the stream and errors. */
#include "harness.h"

#include "support.h"

TEST(reading_starts_when_enabled)
{
    open_socket(0);
    CHECK_EQ(bufferevent_get_enabled(bev), EV_WRITE);
    peer_sends(5);
    CHECK_EQ(settle(), 1);
    CHECK_RECORD("");
    CHECK_EQ(bufferevent_enable(bev, EV_READ), 0);
    settle();
    CHECK_RECORD("r5");

    char bytes[8];
    CHECK_EQ(bufferevent_read(bev, bytes, 2), 2);
    CHECK_MEM(bytes, pattern(), 2);
    struct evbuffer *rest = evbuffer_new();
    CHECK_EQ(bufferevent_read_buffer(bev, rest), 0);
    CHECK_MEM(evbuffer_pullup(rest, 3), pattern() + 2, 3);
    CHECK_EQ(bufferevent_read(bev, bytes, sizeof bytes), 0);
    evbuffer_free(rest);
    close_all();
}

DIFFERENCE(reading_a_frozen_input_gives_zero)
{
    char byte;
    open_socket(0);
    bufferevent_enable(bev, EV_READ);
    peer_sends(5);
    settle();
    evbuffer_freeze(bufferevent_get_input(bev), 1);
    CHECK_EQ(bufferevent_read(bev, &byte, 1), 0);
    close_all();
}

TEST(only_new_bytes_at_the_low_watermark_call_back)
{
    open_socket(0);
    bufferevent_setwatermark(bev, EV_READ, 10, 0);
    bufferevent_enable(bev, EV_READ);
    peer_sends(9);
    settle();
    bufferevent_setwatermark(bev, EV_READ, 5, 0);
    bufferevent_enable(bev, EV_READ);
    settle();
    CHECK_RECORD("");
    peer_sends(1);
    settle();
    CHECK_RECORD("r10");
    close_all();
}

TEST(the_high_watermark_pauses_reading_until_there_is_room)
{
    open_socket(0);
    bufferevent_setcb(bev, NULL, NULL, note_event, NULL);
    bufferevent_setwatermark(bev, EV_READ, 0, 10);
    bufferevent_enable(bev, EV_READ);
    peer_sends(100);
    close(peer_fd);
    CHECK_EQ(settle(), 1);
    CHECK_EQ(input_length(bev), 10);
    CHECK_EQ(bufferevent_get_enabled(bev), EV_READ | EV_WRITE);

    take_input(bev, 4);
    settle();
    CHECK_EQ(input_length(bev), 10);
    bufferevent_setwatermark(bev, EV_READ, 0, 30);
    settle();
    CHECK_EQ(input_length(bev), 30);
    CHECK_RECORD("");
    bufferevent_setwatermark(bev, EV_READ, 0, 0);
    settle();
    take_everything(bev, NULL);
    CHECK_EQ(taken, 100);
    CHECK_RECORD("reading|eof");
    close_all();
}

static void lower_the_mark_and_take_two(struct bufferevent *from, void *label)
{
    note_read(from, label);
    bufferevent_setwatermark(from, EV_READ, 0, 4);
    take_input(from, 2);
}

TEST(the_read_callback_repeats_while_the_input_stays_full)
{
    open_socket(0);
    bufferevent_setcb(bev, lower_the_mark_and_take_two, NULL, NULL, NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(9);
    settle();
    CHECK_RECORD("r9 r7 r5");
    close_all();
}

static int calls_while_full;

static void leave_alone(UNUSED struct bufferevent *from, UNUSED void *label)
{
    calls_while_full++;
}

static void fill_the_input(void)
{
    open_socket(0);
    bufferevent_setcb(bev, leave_alone, NULL, NULL, NULL);
    bufferevent_setwatermark(bev, EV_READ, 0, 4);
    bufferevent_enable(bev, EV_READ);
    peer_sends(4);
}

DIFFERENCE(a_full_input_that_is_left_alone_is_offered_at_growing_intervals)
{
    double start = now_ms();
    fill_the_input();
    RUN_UNTIL(calls_while_full >= 10);
    CHECK(now_ms() - start >= 1 + 2 + 4 + 8 + 16 + 32 + 50);
    close_all();
}

TEST(draining_some_of_a_full_input_that_was_left_alone_brings_one_more_callback)
{
    fill_the_input();
    RUN_UNTIL(calls_while_full >= 4);
    note_all(bev, NULL);
    take_input(bev, 1);
    settle();
    run_for(60);
    CHECK_RECORD("r3");
    close_all();
}

TEST(disabling_ends_the_repeats_for_a_full_input)
{
    fill_the_input();
    RUN_UNTIL(calls_while_full >= 4);
    note_all(bev, NULL);
    bufferevent_disable(bev, EV_READ);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("r4");
    close_all();
}

static void take_at_every_second_call(struct bufferevent *from, void *label)
{
    static int calls;
    if (++calls % 2 == 0)
        take_everything(from, label);
}

TEST(a_reader_may_spend_one_call_on_deciding_about_a_full_input)
{
    open_socket(0);
    bufferevent_setcb(bev, take_at_every_second_call, NULL, NULL, NULL);
    bufferevent_setwatermark(bev, EV_READ, 0, 4);
    bufferevent_enable(bev, EV_READ);
    peer_sends(12);
    RUN_UNTIL(taken == 12);
    close_all();
}

TEST(watermarks_are_read_one_direction_at_a_time)
{
    size_t low, high;
    open_socket(0);
    bufferevent_setwatermark(bev, EV_READ | EV_WRITE, 1, 2);
    bufferevent_setwatermark(bev, EV_WRITE, 3, 4);
    CHECK_EQ(bufferevent_getwatermark(bev, EV_READ, &low, &high), 0);
    CHECK(low == 1 && high == 2);
    CHECK_EQ(bufferevent_getwatermark(bev, EV_WRITE, NULL, &high), 0);
    CHECK_EQ(high, 4);
    CHECK_EQ(bufferevent_getwatermark(bev, EV_READ | EV_WRITE, &low, &high), -1);
    CHECK_EQ(bufferevent_getwatermark(bev, 0, &low, &high), -1);
    close_all();
}

TEST(the_end_of_the_stream_comes_in_a_later_turn_and_leaves_writing_alone)
{
    open_socket(0);
    bufferevent_enable(bev, EV_READ);
    peer_sends(5);
    shutdown(peer_fd, SHUT_WR);
    run_one_turn();
    CHECK_RECORD("r5");
    run_one_turn();
    CHECK_RECORD("reading|eof");
    CHECK_EQ(bufferevent_get_enabled(bev), EV_WRITE);
    CHECK_EQ(input_length(bev), 5);
    write_pattern(bev, 3);
    settle();
    CHECK_EQ(peer_has_received(), 3);
    close_all();
}

TEST(bytes_below_the_low_watermark_get_no_callback_at_the_end)
{
    open_socket(0);
    bufferevent_setwatermark(bev, EV_READ, 10, 0);
    bufferevent_enable(bev, EV_READ);
    peer_sends(5);
    close(peer_fd);
    settle();
    CHECK_RECORD("reading|eof");
    CHECK_EQ(input_length(bev), 5);
    close_all();
}

TEST(a_reset_is_a_read_error_once_reading_is_enabled)
{
    SKIP_ON_WINDOWS("Wine reports a reset as the end of the stream");
    open_with(tcp_pair, 0);
    reset_connection(peer_fd);
    await_readable(own_fd);
    settle();
    CHECK_RECORD("");
    bufferevent_enable(bev, EV_READ);
    AWAIT_RECORD("reading|error");
    CHECK_EQ(recorded_errno, ECONNRESET);
    CHECK_EQ(bufferevent_get_enabled(bev), EV_WRITE);
    close_all();
}

TEST(a_refused_datagram_is_not_reported)
{
    SKIP_ON_WINDOWS("Wine does not report a refused datagram");
    struct sockaddr_in address = loopback_address(0);
    int gone = socket(AF_INET, SOCK_DGRAM, 0), fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    CHECK_EQ(bind(gone, (struct sockaddr *)&address, sizeof address), 0);
    address = loopback_address(local_port(gone));
    CHECK_EQ(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    close(gone);
    CHECK_EQ(write(fd, "x", 1), 1);
    await_readable(fd);
    open_on(fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_enable(bev, EV_READ);
    CHECK_EQ(settle(), 0);
    CHECK_RECORD("");
    close_all();
}

TEST(a_spurious_wake_up_is_not_an_error)
{
    open_socket(0);
    bufferevent_enable(bev, EV_READ);
    event_active(&bev->ev_read, EV_READ, 1);
    CHECK_EQ(settle(), 0);
    CHECK_RECORD("");
    close_all();
}

TEST(datagrams_are_read_one_at_a_time)
{
    int fds[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds), 0);
    open_on(fds[0], 0);
    peer_fd = fds[1];
    peer_sends(3);
    peer_sends(4);
    bufferevent_enable(bev, EV_READ);
    settle();
    CHECK_RECORD("r3 r7");
    close_all();
}

TEST(a_blocking_pipe_can_be_read)
{
    int fds[2];
    CHECK_EQ(pipe(fds), 0);
    open_on(fds[0], 0);
    peer_fd = fds[1];
    bufferevent_enable(bev, EV_READ);
    peer_sends(4096);
    settle();
    CHECK_RECORD("r4096");
    CHECK_EQ(fcntl(fds[0], F_GETFL) & O_NONBLOCK, 0);
    close(peer_fd);
    settle();
    CHECK_RECORD("reading|eof");
    close_all();
}

#ifndef _WIN32 /* its terminals are not sockets */
TEST(a_terminal_can_be_read_and_written)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0)
        skip_test("no pseudo-terminals");
    CHECK_EQ(unlockpt(master), 0);
    open_on(open(ptsname(master), O_RDWR | O_NOCTTY), BEV_OPT_CLOSE_ON_FREE);
    bufferevent_write(bev, "out", 3);
    AWAIT_RECORD("w0");
    char bytes[3];
    CHECK_EQ(read(master, bytes, 3), 3);
    CHECK_MEM(bytes, "out", 3);
    bufferevent_enable(bev, EV_READ);
    CHECK_EQ(write(master, "in\n", 3), 3);
    AWAIT_RECORD("r3");
    close_all();
}
#endif

TEST(the_transport_owns_the_far_ends_of_the_buffers)
{
    int other[2];
    open_socket(0);
    struct evbuffer *input = bufferevent_get_input(bev), *output = bufferevent_get_output(bev);
    write_pattern(bev, 5);
    CHECK_EQ(evbuffer_add(input, "x", 1), -1);
    CHECK_EQ(evbuffer_drain(output, 1), -1);
    CHECK_EQ(evbuffer_prepend(output, "x", 1), -1);

    socket_pair(other);
    bufferevent_setfd(bev, other[0]);
    CHECK_EQ(evbuffer_add(input, "x", 1), 0);
    CHECK_EQ(evbuffer_drain(output, 1), 0);
    CHECK_EQ(write(other[1], "y", 1), 1);
    bufferevent_enable(bev, EV_READ);
    settle();
    write_pattern(bev, 5);
    CHECK_EQ(evbuffer_add(input, "x", 1), -1);
    CHECK_EQ(evbuffer_drain(output, 1), -1);
    close_all();
}
