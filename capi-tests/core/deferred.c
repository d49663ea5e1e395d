/* What buffers and bufferevents leave for the loop to do. */
#include "simulated_time.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event_compat.h>

static void on_change(UNUSED struct evbuffer *buffer, UNUSED const struct evbuffer_cb_info *change,
                      void *probe)
{
    record(-1, 0, probe);
}

/* A buffer whose changes run `probe`, from the loop. */
static struct evbuffer *deferring_buffer(struct probe *probe)
{
    struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_defer_callbacks(buffer, base), 0);
    CHECK(evbuffer_add_cb(buffer, on_change, probe));
    return buffer;
}

static void change(struct evbuffer *buffer)
{
    CHECK_EQ(evbuffer_add(buffer, "x", 1), 0);
}

static void check_no_event_is_running(UNUSED struct probe *probe)
{
    CHECK_PTR(event_base_get_running_event(base), NULL);
}

TEST(a_deferred_callback_queues_once_among_the_events)
{
    start();
    struct evbuffer *buffer = deferring_buffer(then(idle('d'), check_no_event_is_running, NULL));
    activate(idle('a'));
    change(buffer);
    activate(idle('b'));
    change(buffer);
    CHECK_EQ(count_added(), 3);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "adb");
    evbuffer_free(buffer);
}

TEST(a_deferred_callback_keeps_the_loop_alive_and_ends_once)
{
    start();
    struct evbuffer *buffer = deferring_buffer(idle('d'));
    change(buffer);
    CHECK_EQ(run(), 1);
    timer('x', AN_HOUR);
    change(buffer);
    CHECK_EQ(run_once(), 0);
    CHECK_STR(trace, "dd");
    evbuffer_free(buffer);
}

static struct evbuffer *endless;

static void change_endless(UNUSED struct probe *probe)
{
    change(endless);
}

TEST(a_chain_of_deferred_callbacks_does_not_starve_the_loop)
{
    start();
    struct probe *link = then(idle('d'), change_endless, NULL);
    endless = deferring_buffer(link);
    change(endless);
    event_base_loopexit(base, MS(0));
    CHECK_EQ(run(), 0);
    CHECK(link->calls > 1 && link->calls < 100);
    evbuffer_free(endless);
}

TEST(deferred_callbacks_beyond_the_share_of_one_iteration_keep_their_order)
{
    start();
    struct evbuffer *buffers[50];
    char expected[COUNT_OF(buffers) + 1] = "";
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        expected[i] = (char)('A' + i);
        buffers[i] = deferring_buffer(idle(expected[i]));
        change(buffers[i]);
    }
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, expected);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        evbuffer_free(buffers[i]);
}

TEST(freeing_a_base_drops_deferred_callbacks_but_finishes_freeing_bufferevents)
{
    start();
    int fd = quiet_socket();
    bufferevent_free(bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE));
    CHECK_EQ(fcntl(fd, F_GETFD), 0);
    endless = deferring_buffer(idle('x'));
    change(endless);
    free_base();
    CHECK_STR(trace, "");
    CHECK_EQ(fcntl(fd, F_GETFD), -1);
    evbuffer_free(endless);
}

TEST(the_work_of_a_bufferevent_ends_once_though_it_calls_nothing)
{
    start();
    int fds[2];
    socket_pair(fds);
    timer('x', AN_HOUR);
    struct bufferevent *writer = bufferevent_socket_new(base, fds[0], 0);
    CHECK_EQ(bufferevent_write(writer, "x", 1), 0);
    CHECK_EQ(run_once(), 0);
    receive_byte(fds[1]);
    bufferevent_free(writer);
    CHECK_EQ(run_once(), 0);
    CHECK_STR(trace, "");
}

static void on_event(UNUSED struct bufferevent *stream, short what, void *probe)
{
    record(-1, what, probe);
}

TEST(a_bufferevent_on_the_current_base_takes_a_common_timeout)
{
    start_on(event_init());
    struct probe *probe = idle('t');
    struct bufferevent *stream = bufferevent_socket_new(NULL, quiet_socket(), 0);
    bufferevent_setcb(stream, NULL, NULL, on_event, probe);
    bufferevent_set_timeouts(stream, event_base_init_common_timeout(base, MS(250)), NULL);
    bufferevent_enable(stream, EV_READ);
    CHECK_EQ(run(), 1);
    CHECK_EQ(probe->what, BEV_EVENT_READING | BEV_EVENT_TIMEOUT);
    CHECK_EQ(elapsed_ms(), 250);
    bufferevent_free(stream);
}

static void on_read(UNUSED struct bufferevent *stream, void *probe)
{
    record(-1, EV_READ, probe);
}

TEST(a_pair_with_a_null_base_runs_on_the_current_one)
{
    start_on(event_init());
    struct bufferevent *pair[2];
    CHECK_EQ(bufferevent_pair_new(NULL, 0, pair), 0);
    bufferevent_setcb(pair[1], on_read, NULL, NULL, idle('r'));
    bufferevent_enable(pair[1], EV_READ);
    bufferevent_write(pair[0], "x", 1);
    CHECK_EQ(event_dispatch(), 1);
    CHECK_STR(trace, "r");
    bufferevent_free(pair[0]);
    bufferevent_free(pair[1]);
}
