/* Finalizers, once-events, and freeing a base. */
#include "simulated_time.h"

/* The event's argument is its probe, whose name this notes in upper case. */
static void note_finalizer(struct event *event, void *arg)
{
    struct probe *probe = arg;
    CHECK_EQ(event->ev_evcallback.evcb_flags, 0xc0);
    note((char)(probe->name - 'a' + 'A'));
    if (probe->other)
        CHECK_EQ(event_finalize(0, &probe->other->event, note_finalizer), 0);
}

static struct probe *finalize(struct probe *probe)
{
    CHECK_EQ(event_finalize(0, &probe->event, note_finalizer), 0);
    return probe;
}

TEST(a_finalizer_replaces_the_callback_and_runs_at_its_priority)
{
    start();
    event_base_priority_init(base, 3);
    struct probe *probe = at_priority(2, add(new_probe('a', ready_socket(), EV_READ), MS(0)));
    CHECK_EQ(flags_of(finalize(activate(probe))), 0xc8);
    activate(idle('b'));
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "bA");
}

TEST(a_finalized_event_is_inert_until_it_is_assigned_again)
{
    start();
    struct probe *probe = finalize(idle('a'));
    for (int round = 0; round < 2; round++) {
        CHECK_EQ(event_add(&probe->event, MS(0)), -1);
        delete(activate(probe));
        CHECK_EQ(run(), 1);
        CHECK_STR(trace, "A");
    }
    event_assign(&probe->event, base, -1, 0, record, probe);
    add(probe, MS(0));
    run();
    CHECK_STR(trace, "Aa");
}

static void finalize_self(struct probe *probe)
{
    finalize(probe);
}

TEST(a_callback_may_finalize_its_own_event)
{
    start();
    then(add(new_probe('a', -1, EV_PERSIST | EV_FINALIZE), MS(1)), finalize_self, NULL);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "aA");
}

static void free_event(struct event *event, UNUSED void *arg)
{
    note('f');
    free(event);
}

TEST(finalized_events_are_freed_by_the_library_the_finalizer_or_the_program)
{
    count_allocations();
    event_enable_debug_mode();
    start();
    CHECK_EQ(event_free_finalize(0, event_new(base, -1, 0, record, idle('a')), note_finalizer), 0);
    struct event *own = malloc(sizeof *own), *kept = event_new(base, -1, 0, record, idle('b'));
    event_assign(own, base, -1, 0, record, NULL);
    CHECK_EQ(event_finalize(0, own, free_event), 0);
    CHECK_EQ(event_finalize(0, kept, note_finalizer), 0);
    run();
    CHECK_STR(trace, "AfB");
    event_free(kept);
    free_base();
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}

static int once(struct probe *probe, evutil_socket_t fd, short what, const struct timeval *timeout)
{
    return event_base_once(base, fd, what, record, probe, timeout);
}

static void call_other_once(struct probe *probe)
{
    CHECK_EQ(once(probe->other, -1, EV_TIMEOUT, NULL), 0);
}

TEST(once_with_no_delay_is_active_at_once)
{
    start();
    struct probe *first = then(idle('a'), call_other_once, then(idle('d'), note_polls, NULL));
    CHECK_EQ(once(first, 5, EV_TIMEOUT, NULL), 0);
    CHECK_EQ(once(idle('b'), -1, EV_TIMEOUT, MS(0)), 0);
    CHECK_EQ(once(idle('c'), -1, EV_TIMEOUT, NULL), 0);
    CHECK_EQ(event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE), 3);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "abcd1");
    CHECK(first->fd == -1 && first->what == EV_TIMEOUT);
}

TEST(once_with_io_fires_on_readiness_or_its_timeout)
{
    start();
    struct probe *ready = idle('a'), *quiet = idle('b');
    int fd = quiet_socket();
    CHECK_EQ(once(ready, ready_socket(), EV_READ | EV_ET, NULL), 0);
    CHECK_EQ(once(quiet, fd, EV_READ, MS(20)), 0);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "ab");
    CHECK_EQ(ready->what, EV_READ);
    CHECK(quiet->fd == fd && quiet->what == EV_TIMEOUT);
}

TEST(once_refuses_what_cannot_fire_exactly_once)
{
    start_backend(ON_WINDOWS ? WIN32_SELECT : EPOLL);
    CHECK_EQ(event_base_once(NULL, -1, EV_TIMEOUT, record, NULL, NULL), -1);
    CHECK_EQ(once(NULL, SIGUSR1, EV_SIGNAL, NULL), -1);
    CHECK_EQ(once(NULL, -1, EV_TIMEOUT | EV_PERSIST, MS(1)), -1);
    CHECK_EQ(once(NULL, -1, 0, MS(1)), -1);
    /* win32 looks at a socket only when it waits. */
    if (!ON_WINDOWS)
        CHECK_WARNS(CHECK_EQ(once(NULL, next_socket(), EV_READ, MS(1)), -1));
    CHECK_EQ(run(), 1);
}

TEST(freeing_a_base_makes_its_events_idle_and_calls_none)
{
    count_allocations();
    start();
    int fd = ready_socket();
    activate(add(new_probe('r', fd, EV_READ), AN_HOUR));
    watch('s', SIGUSR1, EV_SIGNAL);
    timer('t', MS(0));
    timer('c', event_base_init_common_timeout(base, AN_HOUR));
    activate(idle('a'));
    once(idle('o'), -1, EV_TIMEOUT, NULL);
    once(idle('p'), fd, EV_READ, AN_HOUR);
    free_base();
    CHECK_STR(trace, "");
    for (size_t i = 0; i < probes_used; i++)
        CHECK_EQ(flags_of(&probes[i]), EVLIST_INIT);
    receive_byte(fd);
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}

TEST(freeing_a_base_runs_finalizers_and_those_that_they_queue)
{
    start();
    event_base_priority_init(base, 3);
    finalize(then(idle('a'), NULL, then(at_priority(0, idle('b')), NULL, idle('c'))));
    free_base();
    CHECK_STR(trace, "ABC");
}

TEST(finalizers_can_be_dropped_with_the_base)
{
    start();
    finalize(idle('a'));
    event_base_free_nofinalize(base);
    base = NULL;
    CHECK_STR(trace, "");
}

DIFFERENCE(an_event_may_be_deleted_and_freed_after_its_base)
{
    start();
    struct event *event = evtimer_new(base, record, NULL);
    CHECK_EQ(event_add(event, AN_HOUR), 0);
    free_base();
    CHECK_EQ(event_del(event), 0);
    event_free(event);
}
