/* Running a base one turn at a time, and collecting its ready events in a list. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include <event2/event.h>
#include <event2/eventide.h>

static int calls;

static void count(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    calls++;
}

EXTENSION(a_turn_waits_no_longer_than_its_limit_or_the_next_timer)
{
    struct event_base *base = event_base_new();
    double start = now_ms();
    CHECK_EQ(eventide_base_run_turn(base, MS(20)), 0);
    CHECK(now_ms() - start >= 19);

    CHECK_EQ(event_base_once(base, -1, EV_TIMEOUT, count, NULL, MS(1)), 0);
    while (calls == 0)
        CHECK_EQ(eventide_base_run_turn(base, MS(3600000)), 0);
    CHECK_EQ(event_base_once(base, -1, EV_TIMEOUT, count, NULL, MS(3600000)), 0);
    CHECK_EQ(eventide_base_run_turn(base, MS(0)), 0);
    CHECK_EQ(calls, 1);
    event_base_free(base);
}

static void run_again(evutil_socket_t fd, short what, void *base)
{
    count(fd, what, NULL);
    CHECK_EQ(eventide_base_run_turn(base, NULL), -1);
}

EXTENSION(a_turn_runs_one_priority_and_cannot_be_nested)
{
    struct event_base *base = event_base_new();
    CHECK_EQ(event_base_priority_init(base, 2), 0);
    struct event *events[2];
    for (int priority = 0; priority < 2; priority++) {
        events[priority] = evtimer_new(base, run_again, base);
        event_priority_set(events[priority], priority);
        event_active(events[priority], EV_TIMEOUT, 1);
    }
    capture_log();
    for (int turn = 0; turn < 2; turn++) {
        CHECK_EQ(eventide_base_run_turn(base, NULL), 0);
        CHECK_EQ(calls, turn + 1);
        event_free(events[turn]);
    }
    event_base_free(base);
}

EXTENSION(ready_events_are_recorded_as_far_as_there_is_room)
{
    int fds[2];
    struct eventide_ready entries[2] = {{-1, 0}, {-1, 0}};
    struct eventide_ready_list list = {entries, 1, 0};
    struct event_base *base = event_base_new();
    socket_pair(fds);
    for (int i = 0; i < 2; i++)
        CHECK_EQ(event_base_once(base, fds[i], EV_WRITE, eventide_record_ready, &list, NULL), 0);
    CHECK_EQ(eventide_base_run_turn(base, NULL), 0);
    CHECK_EQ(list.count, 1);
    CHECK(entries[0].fd == fds[0] || entries[0].fd == fds[1]);
    CHECK_EQ(entries[0].what, EV_WRITE);
    CHECK_EQ(entries[1].fd, -1);
    event_base_free(base);
}
#endif
