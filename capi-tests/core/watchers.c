/* Callbacks just before and just after each poll, new in libevent 2.2. */
#include "simulated_time.h"

#ifdef EVENTIDE_VERSION
#include <event2/watch.h>

/* The wait that the last prepare watcher was told of, in microseconds, or -1 for no limit. */
static int64_t announced_wait;

/* A watcher's argument is a probe, which it runs. */
static void on_prepare(struct evwatch *watcher, const struct evwatch_prepare_cb_info *info,
                       void *probe)
{
    struct timeval wait;
    CHECK_PTR(evwatch_base(watcher), base);
    announced_wait = evwatch_prepare_get_timeout(info, &wait) ? microseconds(&wait) : -1;
    record(-1, 0, probe);
}

static void on_check(struct evwatch *watcher, UNUSED const struct evwatch_check_cb_info *info,
                     void *probe)
{
    CHECK_PTR(evwatch_base(watcher), base);
    record(-1, 0, probe);
}

static struct evwatch *before_poll(char name, void (*action)(struct probe *), struct probe *other)
{
    return evwatch_prepare_new(base, on_prepare, then(idle(name), action, other));
}

static struct evwatch *after_poll(char name, void (*action)(struct probe *), struct probe *other)
{
    return evwatch_check_new(base, on_check, then(idle(name), action, other));
}

EXTENSION(watchers_surround_each_poll_in_the_order_made)
{
    start();
    after_poll('c', note_polls, NULL);
    struct evwatch *first = before_poll('p', note_polls, NULL);
    before_poll('q', NULL, NULL);
    struct evwatch *last = after_poll('d', NULL, NULL);
    activate(idle('a'));
    run();
    evwatch_free(first);
    evwatch_free(last);
    activate(idle('b'));
    run();
    CHECK_STR(trace, "p0qc1daqc2b");
}

EXTENSION(watchers_do_not_keep_the_loop_alive_and_go_with_the_base)
{
    count_allocations();
    start();
    CHECK(before_poll('p', NULL, NULL) && after_poll('c', NULL, NULL));
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "");
    fail_allocations_after(0);
    CHECK(!before_poll('p', NULL, NULL) && !after_poll('c', NULL, NULL));
    free_base();
    CHECK_EQ(live_allocations(), 0);
}

EXTENSION(a_prepare_watcher_is_told_the_coming_wait)
{
    start();
    before_poll('p', NULL, NULL);
    watch('r', ready_socket(), EV_READ);
    run_once();
    CHECK_EQ(announced_wait, -1);
    timer('t', MS(1500));
    activate(idle('a'));
    run_once();
    CHECK_EQ(announced_wait, 0);
    run_once();
    CHECK_EQ(announced_wait, 1500000);
    CHECK_STR(trace, "prpapt");
}

static void check_other_is_not_yet_active(struct probe *probe)
{
    CHECK_EQ(flags_of(probe->other), EVLIST_INIT | EVLIST_TIMEOUT);
    delete_other(probe);
}

EXTENSION(a_check_watcher_runs_before_timers_expire)
{
    start();
    after_poll('c', check_other_is_not_yet_active, timer('x', MS(5)));
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "c");
}

static struct evwatch *doomed[2];

static void free_doomed(UNUSED struct probe *probe)
{
    evwatch_free(doomed[0]);
    evwatch_free(doomed[1]);
}

EXTENSION(a_watcher_may_free_itself_and_the_next)
{
    start();
    doomed[0] = before_poll('p', free_doomed, NULL);
    doomed[1] = before_poll('x', NULL, NULL);
    before_poll('q', NULL, NULL);
    timer('a', MS(1));
    timer('b', MS(2));
    run();
    CHECK_STR(trace, "pqaqb");
}
#endif
