/* eventide_bufferevent_close, with peers that read, stall, talk back and reset. */
#include "harness.h"

#include "support.h"

#ifdef EVENTIDE_VERSION
#include <event2/eventide.h>

enum { LARGE = 1 << 20 };

static const char *name_of(int error)
{
#define NAMED(name) error == name ? #name:
    return NAMED(ECONNREFUSED) NAMED(ECONNRESET) NAMED(EIO) NAMED(ENOTCONN) NAMED(EPIPE) NAMED(ETIMEDOUT) strerror(error);
}

static void note_closed(int error, void *arg)
{
    CHECK_PTR(arg, record);
    set_socket_errno(error);
    note("closed:%s", error ? name_of(socket_errno()) : "sent");
}

static void close_within(int milliseconds)
{
    CHECK_EQ(eventide_bufferevent_close(bev, MS(milliseconds), note_closed, record), 0);
    bev = NULL;
}

static void open_tcp(void)
{
    open_with(tcp_pair, BEV_OPT_CLOSE_ON_FREE);
}

static bool peer_sees_the_end(void)
{
    char byte;
    return recv(peer_fd, &byte, 1, MSG_PEEK) == 0;
}

static void check_peer_gets(size_t length)
{
    RUN_UNTIL(peer_has_received() == length && peer_sees_the_end());
    AWAIT_RECORD("closed:sent");
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK(!is_open(own_fd));
    close_all();
}

static void check_ends_with(const char *outcome)
{
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD(outcome);
    CHECK(!is_open(own_fd));
    close_all();
}

EXTENSION(all_output_arrives_whatever_the_settings_were)
{
    open_tcp();
    bufferevent_disable(bev, EV_WRITE);
    bufferevent_set_timeouts(bev, MS(1), MS(1));
    bufferevent_setwatermark(bev, EV_WRITE, 1000, 0);
    write_pattern(bev, PATTERN_SIZE);
    close_within(8000);
    run_for(20);
    check_peer_gets(PATTERN_SIZE);
}

EXTENSION(the_callback_comes_from_the_loop_even_with_nothing_to_send)
{
    open_tcp();
    close_within(8000);
    CHECK_RECORD("");
    check_peer_gets(0);
}

static void reply_and_close(struct bufferevent *on, UNUSED void *label)
{
    write_pattern(on, LARGE);
    close_within(8000);
}

EXTENSION(a_callback_may_close_and_the_peer_may_have_finished_sending)
{
    open_tcp();
    bufferevent_setcb(bev, reply_and_close, note_write, note_event, NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(5);
    shutdown(peer_fd, SHUT_WR);
    check_peer_gets(LARGE);
}

EXTENSION(a_peer_that_writes_before_it_reads_still_gets_everything)
{
    SKIP_ON_WINDOWS("Wine is too slow to move 16 MB within the time given to the close");
    open_tcp();
    write_pattern(bev, LARGE);
    close_within(8000);
    for (size_t sent = 0; sent < 4 * PATTERN_SIZE; run_one_turn()) {
        ssize_t count = write(peer_fd, pattern(), LARGE);
        CHECK(count > 0 || errno == EAGAIN);
        sent += count > 0 ? count : 0;
    }
    check_peer_gets(LARGE);
}

EXTENSION(a_peer_that_stalls_runs_into_the_timeout)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    write_pattern(bev, PATTERN_SIZE);
    close_within(30);
    check_ends_with("closed:ETIMEDOUT");
}

/* Leaves the output empty, but bytes in the kernel for which the peer has no room. */
static void stall_in_the_kernel(void)
{
    open_tcp();
    fill_up(own_fd);
}

EXTENSION(bytes_that_only_reached_the_kernel_are_not_sent)
{
    SKIP_ON_WINDOWS("Wine does not tell whether the peer has taken everything");
    stall_in_the_kernel();
    close_within(30);
    check_ends_with("closed:ETIMEDOUT");
}

EXTENSION(a_reset_while_the_kernel_holds_bytes_is_reported)
{
    SKIP_ON_WINDOWS("Wine reports a reset as the end of the stream");
    stall_in_the_kernel();
    close_within(8000);
    run_for(5);
    reset_connection(peer_fd);
    check_ends_with("closed:ECONNRESET");
}

EXTENSION(a_reset_while_output_remains_is_reported)
{
    stall_in_the_kernel();
    write_pattern(bev, PATTERN_SIZE);
    close_within(8000);
    run_for(5);
    reset_connection(peer_fd);
    check_ends_with("closed:ECONNRESET");
}

EXTENSION(a_peer_that_had_already_gone_is_reported)
{
    SKIP_ON_WINDOWS("over TCP a first write to a closed peer succeeds");
    open_tcp();
    close(peer_fd);
    await_readable(own_fd);
    write_pattern(bev, 5);
    close_within(8000);
    check_ends_with("closed:EPIPE");
}

EXTENSION(a_connect_in_progress_is_waited_for)
{
    int port, listener = loopback_listener(&port);
    struct sockaddr_in address = loopback_address(port);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_socket_connect(bev, (struct sockaddr *)&address, sizeof address);
    own_fd = bufferevent_getfd(bev);
    write_pattern(bev, 5);
    close_within(8000);
    peer_fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
    check_peer_gets(5);
}

EXTENSION(output_with_no_descriptor_cannot_be_sent)
{
    open_on(-1, 0);
    write_pattern(bev, 5);
    close_within(8000);
    check_ends_with("closed:ENOTCONN");
}

EXTENSION(the_timeout_and_the_callback_are_optional_and_the_options_decide_who_closes)
{
    open_with(tcp_pair, 0);
    write_pattern(bev, 5);
    CHECK_EQ(eventide_bufferevent_close(bev, NULL, NULL, NULL), 0);
    bev = NULL;
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK(peer_has_received() == 5 && peer_sees_the_end() && is_open(own_fd));
    close_all();
}

EXTENSION(a_pipe_is_closed_once_written)
{
    int fds[2];
    CHECK_EQ(pipe2(fds, O_NONBLOCK), 0);
    peer_fd = fds[0];
    open_on(own_fd = fds[1], BEV_OPT_CLOSE_ON_FREE);
    write_pattern(bev, LARGE);
    close_within(8000);
    RUN_UNTIL(peer_has_received() == LARGE);
    check_ends_with("closed:sent");
}

static enum bufferevent_filter_result hold_until(struct evbuffer *from, struct evbuffer *to,
                                                 UNUSED ev_ssize_t limit,
                                                 enum bufferevent_flush_mode mode, void *wanted)
{
    if (mode != (uintptr_t)wanted)
        return BEV_NEED_MORE;
    evbuffer_add_buffer(to, from);
    return BEV_OK;
}

static void stack_holding_filter(uintptr_t until)
{
    bev = bufferevent_filter_new(bev, NULL, hold_until, BEV_OPT_CLOSE_ON_FREE, NULL, (void *)until);
}

EXTENSION(each_filter_of_a_stack_is_finished)
{
    open_tcp();
    stack_holding_filter(BEV_FINISHED);
    stack_holding_filter(BEV_FINISHED);
    write_pattern(bev, LARGE);
    close_within(8000);
    check_peer_gets(LARGE);
}

EXTENSION(a_filter_that_keeps_output_back_is_a_failure)
{
    open_tcp();
    stack_holding_filter(BEV_FLUSH);
    write_pattern(bev, 5);
    close_within(8000);
    check_ends_with("closed:EIO");
}

EXTENSION(the_partner_in_a_pair_gets_everything_and_then_the_end)
{
    struct bufferevent *ends[2];
    open_base();
    bufferevent_pair_new(base, 0, ends);
    bufferevent_setcb(ends[1], note_and_take, NULL, note_event, NULL);
    bufferevent_setwatermark(ends[1], EV_READ, 0, 6);
    write_pattern(bev = ends[0], 10);
    close_within(8000);
    settle();
    CHECK_RECORD("");
    bufferevent_enable(ends[1], EV_READ);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK(taken == 10 && strstr(record, "closed:sent") && strstr(record, "reading|eof"));
    bufferevent_free(ends[1]);
    close_all();
}

EXTENSION(running_out_of_memory_leaves_the_bufferevent_to_the_caller)
{
    count_allocations();
    open_tcp();
    write_pattern(bev, 5);
    fail_allocations_after(0);
    CHECK_EQ(eventide_bufferevent_close(bev, MS(8000), note_closed, record), -1);
    allow_allocations();
    AWAIT_RECORD("w0");
    close_all();
}

EXTENSION(freeing_the_base_ends_a_close_with_no_callback)
{
    SKIP_ON_WINDOWS("Wine does not tell whether the peer has taken everything");
    stall_in_the_kernel();
    close_within(8000);
    settle();
    event_base_free(base);
    CHECK_RECORD("");
    CHECK(!is_open(own_fd));
}
#else
TEST(freeing_instead_loses_the_output)
{
    open_with(tcp_pair, BEV_OPT_CLOSE_ON_FREE);
    write_pattern(bev, 5);
    close_all();
    CHECK_EQ(peer_has_received(), 0);
}
#endif
