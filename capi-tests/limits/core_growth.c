/* Timers, active events and extents cost time in proportion to their number. */
#include "support.h"

#include <event2/buffer.h>
#include <event2/event.h>

static int fired;

static void count_firing(evutil_socket_t fd UNUSED, short what UNUSED, void *unused UNUSED)
{
    fired++;
}

/* Starts each event, starts it again, deletes every other one, and lets the rest fire. */
static void run_events(int count, void (*start)(struct event *, int index))
{
    struct event_base *base = event_base_new();
    struct event **events = calloc(count, sizeof *events);
    for (int i = 0; i < count; i++) {
        CHECK(events[i] = evtimer_new(base, count_firing, NULL));
        start(events[i], i);
    }
    for (int i = 0; i < count; i++)
        start(events[i], count - i);
    for (int i = 0; i < count; i += 2)
        CHECK_EQ(event_del(events[i]), 0);
    fired = 0;
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(fired, count / 2);
    for (int i = 0; i < count; i++)
        event_free(events[i]);
    free(events);
    event_base_free(base);
}

static void add_scattered(struct event *event, int index)
{
    CHECK_EQ(event_add(event, &(struct timeval){0, index * 7919L % 20000}), 0);
}

static void run_scattered_timers(int count)
{
    run_events(count, add_scattered);
}

TEST(the_cost_of_timers_is_nearly_linear)
{
    check_linear(run_scattered_timers, 5000);
}

static void add_common(struct event *event, int index UNUSED)
{
    CHECK_EQ(event_add(event, event_base_init_common_timeout(event_get_base(event), MS(1))), 0);
}

static void run_common_timers(int count)
{
    run_events(count, add_common);
}

TEST(the_cost_of_common_timeouts_is_linear)
{
    check_linear(run_common_timers, 5000);
}

static void activate(struct event *event, int index UNUSED)
{
    event_active(event, EV_TIMEOUT, 1);
}

static void run_active_events(int count)
{
    run_events(count, activate);
}

TEST(the_cost_of_active_events_is_linear)
{
    check_linear(run_active_events, 5000);
}

/* Searching, moving and pulling up extents are measured in buffer/memory.c. */
static void add_and_drain_extents(int count)
{
    struct evbuffer *buffer = evbuffer_new(), *front = evbuffer_new();
    for (int i = 0; i < count; i++) {
        CHECK_EQ(evbuffer_add_reference(buffer, "back\n", 5, NULL, NULL), 0);
        CHECK_EQ(evbuffer_add_reference(front, "front\n", 6, NULL, NULL), 0);
        CHECK_EQ(evbuffer_prepend_buffer(buffer, front), 0);
    }
    for (int i = 0; i < 2 * count; i++) {
        char *line = evbuffer_readln(buffer, NULL, EVBUFFER_EOL_LF);
        CHECK_STR(line, i < count ? "front" : "back");
        free(line);
    }
    evbuffer_free(buffer);
    evbuffer_free(front);
}

TEST(the_cost_of_extents_added_at_both_ends_is_linear)
{
    check_linear(add_and_drain_extents, 3000);
}
