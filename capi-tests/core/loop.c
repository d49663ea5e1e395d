/* The order of callbacks, and the ways in which the loop ends. */
#include "simulated_time.h"

#include <event2/thread.h>

TEST(the_order_is_active_then_io_then_timers_then_signals)
{
    start();
    watch('s', SIGUSR1, EV_SIGNAL);
    raise(SIGUSR1);
    timer('u', MS(2));
    timer('t', MS(1));
    watch('i', ready_socket(), EV_READ);
    activate(idle('a'));
    activate(idle('b'));
    advance_ms(2);
    CHECK_EQ(run_once(), 0);
    CHECK_STR(trace, "abitus");
    CHECK_EQ(polls, 1);
}

TEST(common_timeouts_run_after_ordinary_timers)
{
    start();
    timer('c', event_base_init_common_timeout(base, MS(1)));
    timer('t', MS(2));
    advance_ms(2);
    run();
    CHECK_STR(trace, "tc");
}

TEST(events_on_one_descriptor_run_newest_first)
{
    start();
    int fd = ready_socket();
    watch('a', fd, EV_READ);
    watch('b', fd, EV_READ);
    watch('c', fd, EV_READ);
    run();
    CHECK_STR(trace, "cba");
}

TEST(the_loop_polls_without_blocking_before_it_runs_what_is_active)
{
    start();
    timer('x', AN_HOUR);
    then(activate(idle('a')), note_polls, NULL);
    run_once();
    CHECK_STR(trace, "a1");
    CHECK_EQ(last_wait, 0);
}

TEST(a_batch_of_ready_descriptors_grows_until_it_holds_them_all)
{
    enum { SOCKETS = 300 };
    static struct event events[SOCKETS];
    start();
    struct probe *counter = idle('a');
    int fd = ready_socket();
    for (int i = 0; i < SOCKETS; i++) {
        event_assign(&events[i], base, dup(fd), EV_READ | EV_PERSIST, record, counter);
        CHECK_EQ(event_add(&events[i], NULL), 0);
    }
    for (int i = 0; i < 8; i++) {
        counter->calls = 0;
        turn();
    }
    CHECK_EQ(counter->calls, SOCKETS);
}

TEST(an_event_activated_by_a_callback_runs_before_the_next_poll)
{
    start();
    then(activate(idle('a')), activate_other, then(idle('c'), note_polls, NULL));
    activate(idle('b'));
    run();
    CHECK_STR(trace, "abc1");
}

static void add_other_at_once(struct probe *probe)
{
    add(probe->other, MS(0));
}

TEST(a_timer_added_by_a_callback_waits_for_the_next_poll)
{
    start();
    then(timer('a', MS(0)), add_other_at_once, then(idle('b'), note_polls, NULL));
    run();
    CHECK_STR(trace, "ab2");
}

TEST(an_empty_loop_returns_one_without_polling)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    start();
    delete(watch('s', SIGUSR1, EV_SIGNAL));
    delete(timer('c', event_base_init_common_timeout(base, AN_HOUR)));
    CHECK_EQ(run(), 1);
    CHECK_EQ(run_once(), 1);
    CHECK_EQ(event_base_loop(base, EVLOOP_NONBLOCK), 1);
    CHECK_EQ(polls, 0);
    watch('s', SIGUSR1, EV_SIGNAL);
    CHECK_EQ(turn(), 0);
}

TEST(a_failed_poll_ends_the_loop_but_an_interrupted_one_does_not)
{
    start();
    timer('a', MS(10));
    /* With no socket to watch, win32 sleeps and does not poll. */
    if (ON_WINDOWS)
        watch('x', quiet_socket(), EV_READ);
    poll_error = EINVAL;
    CHECK_WARNS(CHECK_EQ(run(), -1));
    poll_error = EINTR;
    CHECK_EQ(run_once(), 0);
    CHECK_STR(trace, "a");
}

static void run_both_bases(struct probe *probe)
{
    CHECK_WARNS(CHECK_EQ(run(), -1));
    struct event_base *inner = event_base_new();
    CHECK_EQ(event_base_once(inner, -1, EV_TIMEOUT, record, probe->other, MS(1)), 0);
    CHECK_EQ(event_base_dispatch(inner), 1);
    event_base_free(inner);
}

TEST(a_callback_may_run_another_base_but_not_its_own)
{
    start();
    then(activate(idle('a')), run_both_bases, idle('b'));
    activate(idle('c'));
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "abc");
}

TEST(once_returns_zero_after_the_first_callbacks_even_if_the_base_is_empty)
{
    start();
    timer('a', MS(10));
    timer('b', MS(20));
    CHECK_EQ(run_once(), 0);
    CHECK_STR(trace, "a");
    CHECK_EQ(run_once(), 0);
    CHECK_STR(trace, "ab");
}

TEST(once_drains_every_priority)
{
    start();
    event_base_priority_init(base, 3);
    activate(at_priority(2, idle('b')));
    activate(at_priority(0, idle('a')));
    CHECK_EQ(turn(), 0);
    CHECK_STR(trace, "ab");
}

TEST(once_outlasts_a_wake_up_that_runs_no_callback)
{
    start();
    const struct timeval *common = event_base_init_common_timeout(base, MS(10));
    struct probe *cancelled = timer('x', common), *postponed = timer('a', MS(5));
    delete(cancelled);
    add(postponed, MS(5000));
    CHECK_EQ(run_once(), 0);
    CHECK_STR(trace, "a");
    CHECK_EQ(elapsed_ms(), 5000);
}

TEST(nonblock_repeats_until_nothing_is_ready)
{
    start();
    struct probe *distant = timer('x', AN_HOUR);
    then(watch('a', ready_socket(), EV_READ | EV_PERSIST), delete_after_three_calls, NULL);
    CHECK_EQ(turn(), 0);
    CHECK_STR(trace, "a");
    CHECK_EQ(event_base_loop(base, EVLOOP_NONBLOCK), 0);
    CHECK_STR(trace, "aaa");
    CHECK_EQ(elapsed, 0);
    activate(distant);
    CHECK_EQ(event_base_loop(base, EVLOOP_NONBLOCK), 1);
}

TEST(no_exit_on_empty_polls_an_empty_base)
{
    start();
    CHECK_EQ(event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY | EVLOOP_NONBLOCK), 0);
    CHECK_EQ(polls, 1);
}

TEST(break_leaves_the_other_active_events_for_the_next_run)
{
    start();
    then(activate(idle('a')), break_loop, NULL);
    then(activate(idle('b')), break_loop, NULL);
    CHECK_EQ(run(), 0);
    CHECK_STR(trace, "a");
    CHECK(event_base_got_break(base) && !event_base_got_exit(base));
    CHECK_EQ(run(), 0);
    CHECK_STR(trace, "ab");
    CHECK_EQ(run(), 1);
    CHECK(!event_base_got_break(base));
}

TEST(a_break_before_the_loop_is_lost)
{
    start();
    timer('a', MS(1));
    CHECK_EQ(event_base_loopbreak(base), 0);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "a");
}

TEST(loop_controls_refuse_a_null_base)
{
    CHECK_EQ(event_base_loopbreak(NULL), -1);
    CHECK_EQ(event_base_loopcontinue(NULL), -1);
    CHECK_EQ(event_base_loopexit(NULL, NULL), -1);
}

TEST(exit_finishes_its_own_priority_and_no_other)
{
    start();
    event_base_priority_init(base, 3);
    CHECK_EQ(event_base_loopexit(base, NULL), 0);
    activate(idle('a'));
    activate(at_priority(2, idle('x')));
    CHECK_EQ(run(), 0);
    CHECK_STR(trace, "a");
    CHECK_EQ(polls, 1);
    CHECK(event_base_got_exit(base) && !event_base_got_break(base));
    CHECK_EQ(run(), 1);
    CHECK(!event_base_got_exit(base));
}

TEST(each_exit_is_a_timer_of_its_own)
{
    start();
    CHECK_EQ(event_base_loopexit(base, MS(30)), 0);
    CHECK_EQ(event_base_loopexit(base, MS(10)), 0);
    CHECK_EQ(count_added(), 2);
    CHECK_EQ(run(), 0);
    CHECK_EQ(elapsed_ms(), 10);
    CHECK_EQ(run(), 0);
    CHECK_EQ(elapsed_ms(), 30);
    CHECK_EQ(run(), 1);
}

static void continue_loop(UNUSED struct probe *probe)
{
    CHECK_EQ(event_base_loopcontinue(base), 0);
}

TEST(continue_polls_before_the_next_callback)
{
    start();
    then(activate(idle('a')), continue_loop, NULL);
    then(activate(idle('b')), note_polls, NULL);
    then(activate(idle('c')), note_polls, NULL);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "ab2c2");
}
