/* Senders that refill their output from the write callback, under event_base_dispatch. */
#include "harness.h"

#include "support.h"

#include <event2/thread.h>

enum { PIECE = 65536, PIECES = 40 };

static int pieces_written;
static int looks;

/* The peer keeps up, so that each piece leaves in one write. */
static void refill(struct bufferevent *to, UNUSED void *label)
{
    peer_has_received();
    if (pieces_written == PIECES) {
        event_base_loopexit(base, NULL);
        return;
    }
    CHECK_EQ(bufferevent_write(to, pattern() + pieces_written * PIECE, PIECE), 0);
    pieces_written++;
}

static void expect_output(void)
{
    if (pieces_written > 0 && pieces_written < PIECES) {
        CHECK(output_length(bev) > 0);
        looks++;
    }
}

static void look_on_event(UNUSED struct bufferevent *on, short what, UNUSED void *label)
{
    CHECK_EQ(what, BEV_EVENT_READING | BEV_EVENT_EOF);
    expect_output();
}

static void look(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    expect_output();
}

static void stream(bufferevent_data_cb on_write)
{
    bufferevent_setcb(bev, NULL, on_write, look_on_event, NULL);
    bufferevent_enable(bev, EV_READ | EV_WRITE);
    CHECK_EQ(event_base_dispatch(base), 0);
    CHECK_EQ(peer_has_received(), PIECES * PIECE);
    CHECK(looks > 0);
}

static void refill_and_half_close(struct bufferevent *to, void *label)
{
    refill(to, label);
    if (pieces_written == 5)
        CHECK_EQ(shutdown(peer_fd, SHUT_WR), 0);
}

TEST(the_end_of_input_does_not_find_a_stream_with_no_output)
{
    open_socket(0);
    stream(refill_and_half_close);
    close_all();
}

static void refill_and_set_a_timer(struct bufferevent *to, void *label)
{
    refill(to, label);
    if (pieces_written % 5 == 0)
        CHECK_EQ(event_base_once(base, -1, EV_TIMEOUT, look, NULL, &(struct timeval){0, 1}), 0);
}

TEST(a_timer_does_not_find_a_stream_with_no_output)
{
    open_socket(0);
    stream(refill_and_set_a_timer);
    close_all();
}

TEST(another_descriptor_does_not_find_a_stream_with_no_output)
{
    int fds[2];
    open_socket(0);
    socket_pair(fds);
    close(fds[1]);
    struct event *other = event_new(base, fds[0], EV_READ | EV_PERSIST, look, NULL);
    event_add(other, NULL);
    stream(refill);
    event_free(other);
    close_all();
}

static struct bufferevent *twin;
static int twin_fds[2];
static bool saw_twin_empty;

static void refill_twin(struct bufferevent *to, UNUSED void *label)
{
    static char discarded[PIECE];
    while (read(twin_fds[1], discarded, PIECE) > 0)
        continue;
    write_pattern(to, PIECE);
}

static void refill_and_look_at_twin(struct bufferevent *to, void *label)
{
    saw_twin_empty |= output_length(twin) == 0;
    refill(to, label);
}

static void stream_beside_a_twin(int options)
{
    open_socket(options);
    socket_pair(twin_fds);
    twin = bufferevent_socket_new(base, twin_fds[0], options);
    bufferevent_setcb(twin, NULL, refill_twin, NULL, NULL);
    write_pattern(twin, PIECE);
    bufferevent_setcb(bev, NULL, refill_and_look_at_twin, NULL, NULL);
    refill(bev, NULL);
    CHECK_EQ(event_base_dispatch(base), 0);
    CHECK_EQ(peer_has_received(), PIECES * PIECE);
    bufferevent_free(twin);
    close_all();
}

TEST(another_stream_does_not_find_a_stream_with_no_output)
{
    send_singly();
    stream_beside_a_twin(0);
    CHECK(!saw_twin_empty);
}

/* Whatever a callback can see between two holds of the lock, so can another thread. */
TEST(a_stream_with_a_lock_is_never_found_with_no_output)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    stream_beside_a_twin(BEV_OPT_THREADSAFE);
    CHECK(!saw_twin_empty);
}

static void break_the_loop(UNUSED struct bufferevent *on, UNUSED void *label)
{
    event_base_loopbreak(base);
}

static void note_signal(UNUSED evutil_socket_t signal, UNUSED short what, UNUSED void *arg)
{
    note("signal");
}

TEST(a_loop_that_is_run_for_one_write_at_a_time_still_polls)
{
    open_socket(0);
    struct event *interrupt = evsignal_new(base, SIGUSR1, note_signal, NULL);
    event_add(interrupt, NULL);
    bufferevent_setcb(bev, NULL, break_the_loop, NULL, NULL);
    raise(SIGUSR1);
    for (int i = 0; i < 10; i++) {
        write_pattern(bev, 1);
        CHECK_EQ(event_base_dispatch(base), 0);
    }
    CHECK_RECORD("signal");
    event_free(interrupt);
    close_all();
}

static void refill_a_little(struct bufferevent *to, UNUSED void *label)
{
    if (++pieces_written < PIECES)
        write_pattern(to, 100);
}

static void take_a_page_and_look(struct bufferevent *from, UNUSED void *label)
{
    if (taken == 0)
        refill_a_little(from, NULL);
    take_input(from, 16384);
    expect_output();
}

TEST(a_reader_does_not_find_its_own_stream_with_no_output)
{
    open_socket(0);
    bufferevent_setcb(bev, take_a_page_and_look, refill_a_little, NULL, NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(150000);
    CHECK_EQ(shutdown(peer_fd, SHUT_WR), 0);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(taken, 150000);
    CHECK_EQ(pieces_written, PIECES);
    close_all();
}
