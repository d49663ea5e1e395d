/* Priorities, and the limits on callbacks between polls. */
#include "simulated_time.h"

TEST(a_base_has_from_1_to_255_priorities)
{
    start();
    CHECK_EQ(event_base_get_npriorities(base), 1);
    CHECK_EQ(event_base_priority_init(base, 0), -1);
    CHECK_EQ(event_base_priority_init(base, -1), -1);
    CHECK_EQ(event_base_priority_init(base, EVENT_MAX_PRIORITIES), -1);
    CHECK_EQ(event_base_priority_init(base, 255), 0);
    activate(at_priority(254, idle('a')));
    CHECK_EQ(event_base_priority_init(base, 2), -1);
    CHECK_EQ(event_base_get_npriorities(base), 255);
    run();
    CHECK_STR(trace, "a");
    CHECK_EQ(event_base_priority_init(base, 2), 0);
}

TEST(an_event_keeps_the_middle_priority_of_when_it_was_assigned)
{
    start();
    struct probe *early = idle('a');
    event_base_priority_init(base, 5);
    CHECK_EQ(event_get_priority(&early->event), 0);
    CHECK_EQ(event_get_priority(&idle('b')->event), 2);
}

DIFFERENCE(an_event_whose_priority_was_removed_runs_last)
{
    start();
    event_base_priority_init(base, 10);
    at_priority(9, timer('b', MS(0)));
    CHECK_EQ(event_base_priority_init(base, 2), 0);
    at_priority(0, timer('a', MS(0)));
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "ab");
}

TEST(a_priority_can_be_set_in_range_unless_the_event_is_active)
{
    start();
    event_base_priority_init(base, 3);
    struct probe *probe = timer('a', AN_HOUR);
    CHECK_EQ(event_priority_set(&probe->event, 3), -1);
    CHECK_EQ(event_priority_set(&probe->event, -1), -1);
    activate(at_priority(2, probe));
    CHECK_EQ(event_priority_set(&probe->event, 0), -1);
    CHECK_EQ(event_get_priority(&probe->event), 2);
}

TEST(urgent_events_starve_the_rest)
{
    start();
    event_base_priority_init(base, 2);
    then(activate(idle('b')), note_polls, NULL);
    struct probe *busy = at_priority(0, watch('a', ready_socket(), EV_READ | EV_PERSIST));
    then(busy, delete_after_three_calls, NULL);
    run();
    CHECK_STR(trace, "aaab4");
}

TEST(activating_a_more_urgent_event_ends_the_iteration)
{
    start();
    event_base_priority_init(base, 2);
    then(activate(idle('a')), activate_other, then(at_priority(0, idle('u')), note_polls, NULL));
    then(activate(idle('b')), note_polls, NULL);
    run();
    CHECK_STR(trace, "au2b3");
}

static void take_10_ms(struct probe *probe)
{
    note_polls(probe);
    advance_ms(10);
}

/* Runs five slow callbacks at priority 1, each of which notes the polls before it. */
static const char *run_limited(const struct timeval *interval, int callbacks, int min_priority)
{
    struct event_config *config = event_config_new();
    CHECK_EQ(event_config_set_max_dispatch_interval(config, interval, callbacks, min_priority), 0);
    start_with_config(config);
    event_base_priority_init(base, 3);
    for (char name = 'a'; name <= 'e'; name++)
        then(activate(idle(name)), take_10_ms, NULL);
    polls = 0;
    run();
    return trace;
}

TEST(a_limit_on_callbacks_makes_the_loop_poll)
{
    CHECK_STR(run_limited(NULL, 2, 1), "a1b1c2d2e3");
    CHECK_STR(run_limited(NULL, 0, -5), "a1b2c3d4e5");
    CHECK_STR(run_limited(NULL, 2, 2), "a1b1c1d1e1");
    CHECK_STR(run_limited(NULL, -1, 0), "a1b1c1d1e1");
}

TEST(a_limit_on_time_makes_the_loop_poll)
{
    CHECK_STR(run_limited(MS(25), -1, 0), "a1b1c1d2e2");
    CHECK_STR(run_limited(MS(0), -1, 0), "a1b2c3d4e5");
    CHECK_STR(run_limited(MS(25), -1, 2), "a1b1c1d1e1");
}
