/* A write is made when the kernel says that the socket is writable, however the loop finds that out. */
#include "harness.h"

#include "support.h"

#include <event2/thread.h>

#include <pthread.h>

static bool is_writable(int fd)
{
    return poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0) == 1;
}

/* One that is reading is known to the back end, which then has the choice of how to ask. */
static void open_reading(void (*make_pair)(int[2]))
{
    open_with(make_pair, 0);
    CHECK_EQ(bufferevent_enable(bev, EV_READ), 0);
    run_one_turn();
}

static void write_until_not_writable(struct bufferevent *to, UNUSED void *label)
{
    static bool was_writable = true;
    CHECK(was_writable);
    was_writable = is_writable(own_fd);
    write_pattern(to, 100);
}

TEST(writing_stops_where_the_socket_stops_being_writable)
{
    open_reading(socket_pair);
    bufferevent_setcb(bev, NULL, write_until_not_writable, NULL, NULL);
    write_pattern(bev, 100);
    CHECK_EQ(settle(), 0);
    CHECK(!is_writable(own_fd));
    CHECK_EQ(output_length(bev), 100);
    /* The socket would have taken more. */
    CHECK_EQ(write(own_fd, "x", 1), 1);
    close_all();
}

TEST(a_full_socket_leaves_the_timer_running_and_the_turn_unfinished)
{
    open_reading(socket_pair);
    fill_up(own_fd);
    bufferevent_set_timeouts(bev, NULL, MS(20));
    write_pattern(bev, 5);
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    CHECK_RECORD("writing|timeout");
    close_all();
}

TEST(a_full_socket_is_written_to_once_it_has_room)
{
    char bytes[65536];
    open_reading(socket_pair);
    fill_up(own_fd);
    write_pattern(bev, 5);
    CHECK_EQ(settle(), 0);
    CHECK_RECORD("");
    while (read(peer_fd, bytes, sizeof bytes) > 0)
        continue;
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    CHECK_RECORD("w0");
    close_all();
}

TEST(the_event_added_last_runs_first)
{
    send_singly();
    open_reading(socket_pair);
    peer_sends(1);
    write_pattern(bev, 5);
    run_for(0);
    CHECK_RECORD("w0 r1");

    bufferevent_disable(bev, EV_READ);
    write_pattern(bev, 5);
    bufferevent_enable(bev, EV_READ);
    peer_sends(1);
    run_for(0);
    CHECK_RECORD("r2 w0");
    close_all();
}

static void note_name(UNUSED evutil_socket_t fd, UNUSED short what, void *name)
{
    note("%s", (char *)name);
}

TEST(a_write_shares_its_turn_with_other_descriptors_and_comes_before_timers)
{
    int other[2];
    send_singly();
    open_reading(socket_pair);
    socket_pair(other);
    CHECK_EQ(event_base_once(base, other[0], EV_READ, note_name, "other", NULL), 0);
    CHECK_EQ(event_base_once(base, -1, EV_TIMEOUT, note_name, "timer", &(struct timeval){0, 1}), 0);
    write_pattern(bev, 5);
    CHECK_EQ(write(other[1], "x", 1), 1);
    sleep_ms(15);
    run_one_turn();
    CHECK(!strcmp(record, "w0 other timer") || !strcmp(record, "other w0 timer"));
    close_all();
}

TEST(a_waiting_write_is_counted_and_survives_reinit)
{
    open_reading(socket_pair);
    int before = event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED);
    write_pattern(bev, 5);
    CHECK_EQ(event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED), before + 1);
    CHECK_EQ(event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE), 0);
    CHECK_EQ(event_reinit(base), 0);
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    CHECK_RECORD("w0");
    close_all();
}

TEST(a_write_that_is_called_off_and_on_again_is_made_once)
{
    open_reading(socket_pair);
    write_pattern(bev, 5);
    bufferevent_disable(bev, EV_WRITE);
    CHECK_EQ(settle(), 0);
    CHECK_EQ(peer_has_received(), 0);
    for (int i = 0; i < 3; i++) {
        bufferevent_disable(bev, EV_WRITE);
        bufferevent_enable(bev, EV_WRITE);
    }
    CHECK_EQ(settle(), 0);
    CHECK_RECORD("w0");
    CHECK_EQ(peer_has_received(), 5);
    close_all();
}

TEST(output_that_is_left_goes_on_in_each_turn)
{
    open_reading(socket_pair);
    write_pattern(bev, 40000);
    for (size_t sent = 16384; sent < 40000; sent += 16384) {
        run_one_turn();
        CHECK_EQ(peer_has_received(), sent);
    }
    run_one_turn();
    CHECK_RECORD("w0");
    close_all();
}

static void *write_later(UNUSED void *arg)
{
    sleep_ms(30);
    write_pattern(bev, 5);
    return NULL;
}

TEST(another_threads_write_ends_the_loops_sleep)
{
    pthread_t writer;
    CHECK_EQ(evthread_use_pthreads(), 0);
    open_socket(BEV_OPT_THREADSAFE);
    bufferevent_enable(bev, EV_READ);
    CHECK_EQ(pthread_create(&writer, NULL, write_later, NULL), 0);
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    CHECK_EQ(pthread_join(writer, NULL), 0);
    CHECK_RECORD("w0");
    close_all();
}

DIFFERENCE(output_follows_the_number_of_a_descriptor_that_is_replaced_under_it)
{
    int other[2];
    open_reading(socket_pair);
    socket_pair(other);
    write_pattern(bev, 5);
    CHECK_EQ(dup2(other[0], own_fd), own_fd);
    peer_fd = other[1];
    run_one_turn();
    CHECK_EQ(peer_has_received(), 5);
    close_all();
}
