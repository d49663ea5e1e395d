/* Signal events, on one base and on several. */
#include "support.h"

static volatile sig_atomic_t own_handler_calls;

static void own_handler(UNUSED int number)
{
    own_handler_calls++;
}

#ifdef _WIN32
/* The C runtime numbers its signals from 2 to 22, with gaps. */
enum { SIGKILL = 9, SIGSTOP = 19, UNCOMMON_SIGNAL = SIGILL };

static void install_own_handler(int number)
{
    CHECK(signal(number, own_handler) != SIG_ERR);
}

static void check_own_handler(int number)
{
    CHECK_PTR(signal(number, own_handler), own_handler);
}
#else
#define UNCOMMON_SIGNAL (SIGRTMIN + 3)

static struct sigaction action_of(int number)
{
    struct sigaction action;
    CHECK_EQ(sigaction(number, NULL, &action), 0);
    return action;
}

static void install_own_handler(int number)
{
    struct sigaction action = {.sa_handler = own_handler, .sa_flags = SA_NODEFER};
    sigaddset(&action.sa_mask, SIGHUP);
    CHECK_EQ(sigaction(number, &action, NULL), 0);
}

static void check_own_handler(int number)
{
    struct sigaction action = action_of(number);
    CHECK_PTR(action.sa_handler, own_handler);
    CHECK_EQ(action.sa_flags & (SA_NODEFER | SA_RESTART), SA_NODEFER);
    CHECK(sigismember(&action.sa_mask, SIGHUP) && !sigismember(&action.sa_mask, SIGINT));
}

static bool is_blocked(int number)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}
#endif

static void raise_times(int number, int times)
{
    while (times-- > 0)
        raise(number);
}

TEST(the_handler_restarts_calls_masks_signals_and_keeps_errno)
{
    start();
    struct probe *probe = watch('a', SIGUSR1, EV_SIGNAL);
#ifndef _WIN32
    struct sigaction action = action_of(SIGUSR1);
    CHECK(action.sa_flags & SA_RESTART && sigismember(&action.sa_mask, SIGINT));
    CHECK(!is_blocked(SIGUSR1));
#endif
    errno = EDOM;
    raise(SIGUSR1);
    CHECK_EQ(errno, EDOM);
    CHECK_EQ(run(), 1);
    CHECK(probe->fd == SIGUSR1 && probe->what == EV_SIGNAL);
}

TEST(the_earlier_action_returns_with_the_last_event_or_the_base)
{
    install_own_handler(SIGUSR1);
    start();
    struct probe *first = watch('a', SIGUSR1, EV_SIGNAL), *second = watch('b', SIGUSR1, EV_SIGNAL);
    delete(first);
    raise(SIGUSR1);
    CHECK_EQ(own_handler_calls, 0);
    delete(second);
    check_own_handler(SIGUSR1);
    add(first, NULL);
    free_base();
    check_own_handler(SIGUSR1);
}

TEST(signals_that_cannot_be_caught_are_refused_when_added)
{
    start();
    capture_log();
    const int numbers[] = {-1, NSIG, 100000, SIGKILL, SIGSTOP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct probe *probe = new_probe('x', numbers[i], EV_SIGNAL);
        CHECK_EQ(event_add(&probe->event, AN_HOUR), -1);
        CHECK_EQ(pending(probe), 0);
    }
    CHECK_EQ(run(), 1);
}

TEST(every_delivery_is_a_call_on_every_event_in_order_of_signal)
{
    start();
    watch('c', SIGUSR2, EV_SIGNAL | EV_PERSIST);
    watch('b', SIGUSR1, EV_SIGNAL);
    watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST);
    raise_times(SIGUSR2, 2);
    raise_times(SIGUSR1, 3);
    run_once();
    CHECK_STR(trace, "aaabbbcc");
}

TEST(a_burst_of_signals_is_counted)
{
    start();
    struct probe *probe = watch('a', UNCOMMON_SIGNAL, EV_SIGNAL | EV_PERSIST);
    raise_times(UNCOMMON_SIGNAL, 3000);
    event_base_loop(base, EVLOOP_NONBLOCK);
    CHECK_EQ(probe->calls, 3000);
}

DIFFERENCE(a_storm_of_one_signal_hides_no_other)
{
    start();
    struct probe *storm = watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST);
    struct probe *other = watch('b', SIGUSR2, EV_SIGNAL | EV_PERSIST);
    /* More than a pipe holds. */
    raise_times(SIGUSR1, 70000);
    raise(SIGUSR2);
    event_base_loop(base, EVLOOP_NONBLOCK);
    CHECK(storm->calls > 0 && other->calls == 1);
    raise(SIGUSR1);
    event_base_loop(base, EVLOOP_NONBLOCK);
    CHECK_EQ(other->calls, 1);
}

TEST(a_signal_follows_what_earlier_callbacks_of_its_turn_activate)
{
    start();
    struct probe *signal = watch('s', SIGUSR1, EV_SIGNAL);
    then(activate(idle('a')), activate_other, idle('b'));
    raise(SIGUSR1);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "abs");
    CHECK_EQ(signal->what, EV_SIGNAL);
}

static void raise_again(struct probe *probe)
{
    raise(probe->fd);
}

TEST(a_signal_raised_by_its_callback_waits_for_the_next_poll)
{
    start();
    then(watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST), raise_again, NULL);
    raise(SIGUSR1);
    run_once();
    CHECK_STR(trace, "a");
    run_once();
    CHECK_STR(trace, "aa");
}

TEST(deleting_or_breaking_drops_the_remaining_calls)
{
    start();
    then(watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST), delete_after_three_calls, NULL);
    then(watch('b', SIGUSR2, EV_SIGNAL | EV_PERSIST), break_loop, NULL);
    raise_times(SIGUSR1, 5);
    raise_times(SIGUSR2, 5);
    CHECK_EQ(run(), 0);
    turn();
    CHECK_STR(trace, "aaab");
}

static void free_self(UNUSED evutil_socket_t number, UNUSED short what, void *self)
{
    note('f');
    event_free(self);
}

TEST(a_signal_event_may_free_itself_with_calls_remaining)
{
    start();
    CHECK_EQ(evsignal_add(evsignal_new(base, SIGUSR1, free_self, event_self_cbarg()), NULL), 0);
    raise_times(SIGUSR1, 3);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "f");
}

TEST(activating_a_signal_event_calls_it_ncalls_times)
{
    start();
    event_active(&new_probe('a', SIGUSR1, EV_SIGNAL)->event, EV_SIGNAL, 3);
    event_active(&new_probe('x', SIGUSR1, EV_SIGNAL)->event, EV_SIGNAL, 0);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "aaa");
}

TEST(deliveries_to_an_event_that_is_still_active_are_dropped)
{
    start();
    event_base_priority_init(base, 3);
    event_active(&watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST)->event, EV_SIGNAL, 1);
    raise_times(SIGUSR1, 2);
    event_base_loop(base, EVLOOP_NONBLOCK);
    CHECK_STR(trace, "a");
}

TEST(a_signal_event_times_out_once_even_if_persistent)
{
    start();
    struct probe *probe = add(new_probe('a', SIGUSR1, EV_SIGNAL | EV_PERSIST), AN_HOUR);
    struct timeval deadline, later;
    event_pending(&probe->event, EV_TIMEOUT, &deadline);
    sleep_ms(60);
    raise(SIGUSR1);
    run_once();
    CHECK_EQ(event_pending(&probe->event, EV_TIMEOUT, &later), EV_TIMEOUT);
    CHECK(microseconds(&later) - microseconds(&deadline) < 40000);
    add(probe, MS(1));
    CHECK_EQ(run(), 1);
    CHECK_EQ(probe->what, EV_TIMEOUT);
}

#ifndef _WIN32 /* it has no SIGALRM; windows/signals.c raises a signal from a thread */
TEST(a_signal_wakes_a_waiting_loop)
{
    ON_EACH(ANY_BACKEND) {
        watch('a', SIGALRM, EV_SIGNAL);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 5000}}, NULL);
        CHECK_EQ(run(), 1);
        CHECK_STR(trace, "a");
    }
}
#endif

/* A pending persistent probe on a second base, which the caller frees. */
static struct probe *watch_elsewhere(char name, int number)
{
    struct probe *probe = new_probe(name, number, EV_SIGNAL | EV_PERSIST);
    CHECK_EQ(event_base_set(event_base_new(), &probe->event), 0);
    return add(probe, NULL);
}

static void turn_both(struct probe *elsewhere)
{
    turn();
    event_base_loop(elsewhere->event.ev_base, EVLOOP_NONBLOCK);
}

TEST(a_delivery_goes_to_the_base_that_last_added_or_ran)
{
    start();
    capture_log();
    watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST);
    struct probe *elsewhere = watch_elsewhere('b', SIGUSR1);
    raise(SIGUSR1);
    turn_both(elsewhere);
    turn();
    raise(SIGUSR1);
    turn_both(elsewhere);
    CHECK_STR(trace, "ba");
    event_base_free(elsewhere->event.ev_base);
}

DIFFERENCE(bases_that_watch_different_signals_each_get_theirs)
{
    start();
    capture_log();
    watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST);
    struct probe *elsewhere = watch_elsewhere('b', SIGUSR2);
    raise(SIGUSR1);
    raise(SIGUSR2);
    turn_both(elsewhere);
    CHECK_STR(trace, "ab");
    CHECK_STR(captured_log(), "");
    event_base_free(elsewhere->event.ev_base);
}

DIFFERENCE(another_base_takes_over_a_signal_and_the_last_restores_it)
{
    install_own_handler(SIGUSR1);
    start();
    struct probe *here = watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST);
    event_base_free(watch_elsewhere('x', SIGUSR1)->event.ev_base);
    raise(SIGUSR1);
    turn();
    struct probe *elsewhere = watch_elsewhere('b', SIGUSR1);
    turn();
    delete(here);
    raise(SIGUSR1);
    turn_both(elsewhere);
    CHECK_STR(trace, "ab");
    event_base_free(elsewhere->event.ev_base);
    check_own_handler(SIGUSR1);
}

#ifdef EVENTIDE_VERSION
#ifndef _WIN32 /* it has no signalfd */
EXTENSION(the_signal_method_is_chosen_by_flag_or_environment)
{
    start();
    CHECK_STR(event_base_get_signal_method(base), "signal");
    start_with_flags(EVENT_BASE_FLAG_USE_SIGNALFD);
    CHECK_STR(event_base_get_signal_method(base), "signalfd_signal");
    setenv("EVENT_USE_SIGNALFD", "", 1);
    start();
    CHECK_STR(event_base_get_signal_method(base), "signalfd_signal");
    start_with_flags(EVENT_BASE_FLAG_IGNORE_ENV);
    CHECK_STR(event_base_get_signal_method(base), "signal");
}

EXTENSION(signalfd_blocks_a_signal_in_place_of_handling_it)
{
    install_own_handler(SIGUSR1);
    start_with_flags(EVENT_BASE_FLAG_USE_SIGNALFD);
    struct probe *first = watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST);
    watch('b', SIGUSR2, EV_SIGNAL | EV_PERSIST);
    CHECK(is_blocked(SIGUSR1));
    check_own_handler(SIGUSR1);
    raise_times(SIGUSR1, 3);
    raise(SIGUSR2);
    run_once();
    CHECK_STR(trace, "ab");
    CHECK_EQ(event_reinit(base), 0);
    raise(SIGUSR1);
    run_once();
    CHECK_STR(trace, "aba");
    delete(first);
    CHECK(!is_blocked(SIGUSR1) && is_blocked(SIGUSR2));
    free_base();
    CHECK(!is_blocked(SIGUSR2));
    CHECK_EQ(own_handler_calls, 0);
}
#endif
#endif

static void activate_again_once(struct probe *probe)
{
    if (probe->calls == 1)
        event_active(&probe->event, EV_SIGNAL, 1);
}

DIFFERENCE(the_count_of_a_signals_deliveries_is_never_overwritten)
{
    start();
    struct probe *probe = then(new_probe('s', SIGUSR1, EV_SIGNAL), activate_again_once, NULL);
    event_active(&probe->event, EV_SIGNAL, 2);
    turn();
    CHECK_EQ(probe->calls, 3);
    event_active(&add(probe, MS(1000))->event, EV_SIGNAL, 2);
    event_remove_timer(&probe->event);
    turn();
    CHECK_EQ(probe->calls, 5);
}
