/* The interface of libevent 1.4, which works on the current base. */
#include "simulated_time.h"

#include <event2/event_compat.h>

static struct probe *set(struct probe *probe, evutil_socket_t fd, short what)
{
    event_set(&probe->event, fd, what, record, probe);
    return probe;
}

TEST(the_old_calls_act_on_the_current_base)
{
    start_on(event_init());
    CHECK_STR(event_get_method(), event_base_get_method(base));
    CHECK_EQ(event_priority_init(4), 0);
    struct probe *probe = add(set(idle('a'), -1, EV_PERSIST), MS(10));
    CHECK_EQ(event_get_priority(&probe->event), 2);
    CHECK_EQ(event_loop(EVLOOP_ONCE), 0);
    CHECK_EQ(event_once(-1, EV_TIMEOUT, record, idle('b'), MS(15)), 0);
    CHECK_EQ(event_loopexit(MS(25)), 0);
    CHECK_EQ(event_dispatch(), 0);
    CHECK_STR(trace, "aaba");
    CHECK_EQ(event_loopbreak(), 0);
    CHECK(event_base_got_break(base));
}

TEST(only_event_init_changes_the_current_base)
{
    struct event_base *older = event_init();
    start_on(event_init());
    struct event_base *unrelated = event_base_new();
    event_base_free(older);
    CHECK_PTR(event_get_base(&set(idle('a'), -1, 0)->event), base);
    event_base_free(unrelated);
}

TEST(a_null_base_means_the_current_one)
{
    start_on(event_init());
    event_base_priority_init(base, 7);
    struct event assigned, *made = evtimer_new(NULL, record, NULL);
    CHECK_EQ(evtimer_assign(&assigned, NULL, record, NULL), 0);
    CHECK(event_get_base(made) == base && event_get_base(&assigned) == base);
    CHECK_EQ(event_base_get_npriorities(NULL), 7);
    CHECK_EQ(event_base_update_cache_time(NULL), 0);
    event_free(made);
    event_base_free(NULL);
    base = NULL;
    CHECK_WARNS(event_base_free(NULL));
}

TEST(with_no_current_base_an_event_needs_one_set)
{
    start();
    struct probe *probe = set(idle('a'), ready_socket(), EV_READ);
    CHECK(event_initialized(&probe->event) && !event_get_base(&probe->event));
    CHECK_WARNS(CHECK_EQ(event_add(&probe->event, NULL), -1));
    CHECK_EQ(event_base_set(base, &probe->event), 0);
    add(probe, NULL);
    run();
    CHECK_STR(trace, "a");
}

TEST(with_no_current_base_once_exit_and_break_fail)
{
    event_base_free(event_init());
    CHECK_EQ(event_once(-1, EV_TIMEOUT, record, NULL, NULL), -1);
    CHECK_EQ(event_loopexit(NULL), -1);
    CHECK_EQ(event_loopbreak(), -1);
}

DIFFERENCE(with_no_current_base_the_other_old_calls_fail_too)
{
    capture_log();
    CHECK_EQ(event_dispatch(), -1);
    CHECK_EQ(event_loop(EVLOOP_ONCE), -1);
    CHECK_EQ(event_priority_init(2), -1);
    CHECK_STR(event_get_method(), NULL);
}

static void init_without_a_back_end(void)
{
    const char *const vetoes[] = {"EVENT_NOEVPORT",  "EVENT_NOKQUEUE", "EVENT_NOEPOLL",
                                  "EVENT_NODEVPOLL", "EVENT_NOPOLL",   "EVENT_NOSELECT",
                                  "EVENT_NOWIN32",   "EVENT_NOWEPOLL"};
    for (size_t i = 0; i < COUNT_OF(vetoes); i++)
        setenv(vetoes[i], ON_WINDOWS ? "1" : "", 1);
    event_init();
}

static void set_signal_with_io(void)
{
    struct event event;
    event_set(&event, SIGUSR1, EV_SIGNAL | EV_READ, record, NULL);
}

TEST(the_old_calls_that_cannot_report_failure_end_the_program)
{
    capture_log();
    CHECK_EXITS(init_without_a_back_end, 1);
    CHECK_ABORTS(set_signal_with_io);
}

/* No header declares it. */
extern struct event_base *event_global_current_base_;

TEST(the_current_base_is_a_variable_that_a_program_may_set)
{
    CHECK_PTR(event_global_current_base_, NULL);
    struct event_base *first = event_init();
    CHECK_PTR(event_global_current_base_, first);
    start();
    event_global_current_base_ = base;
    struct event event;
    event_set(&event, -1, 0, record, NULL);
    CHECK_PTR(event_get_base(&event), base);
    event_base_free(first);
    CHECK_PTR(event_global_current_base_, base);
    free_base();
    CHECK_PTR(event_global_current_base_, NULL);
}
