/* event_reinit(), with and without a fork. */
/* Not on Windows: it has no fork. */
#include "support.h"

#include <pthread.h>

#include <event2/thread.h>

static struct probe *reader, *distant;
static int fds[2];

static void set_up_events(void)
{
    socket_pair(fds);
    reader = watch('r', fds[0], EV_READ | EV_PERSIST);
    watch('s', SIGUSR1, EV_SIGNAL | EV_PERSIST);
    distant = timer('x', AN_HOUR);
    turn();
}

static void check_events_work(void)
{
    trace[0] = '\0';
    send_byte(fds[1]);
    raise(SIGUSR1);
    run_once();
    CHECK_STR(trace, "rs");
    receive_byte(fds[0]);
    CHECK(ms_left(distant) > 3500000 && ms_left(distant) < 3600100);
}

static void use_events_in_child(void)
{
    CHECK_EQ(event_reinit(base), 0);
    turn();
    CHECK_STR(trace, "a");
    check_events_work();
    /* Neither may reach the parent. */
    raise(SIGUSR1);
    delete(reader);
}

TEST(a_child_gets_working_copies_and_leaves_the_parent_alone)
{
    ON_EACH(ANY_BACKEND) {
        set_up_events();
        activate(idle('a'));
        CHECK_EXITS(use_events_in_child, 0);
        turn();
        CHECK_STR(trace, "a");
        check_events_work();
    }
}

static void check_child_has_nothing_to_run(void)
{
    CHECK_EQ(event_reinit(base), 0);
    turn();
    CHECK_STR(trace, "");
}

TEST(a_signal_caught_before_the_fork_stays_with_the_parent)
{
    start();
    set_up_events();
    raise(SIGUSR1);
    CHECK_EXITS(check_child_has_nothing_to_run, 0);
    turn();
    CHECK_STR(trace, "s");
}

static void *activate_soon(void *probe)
{
    sleep_ms(10);
    return activate(probe);
}

static void wake_child_from_a_thread(void)
{
    CHECK_EQ(event_reinit(base), 0);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, activate_soon, idle('w')), 0);
    run_once();
    pthread_join(thread, NULL);
    CHECK_STR(trace, "w");
}

TEST(a_thread_can_wake_the_loop_of_a_child)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    start();
    set_up_events();
    CHECK_EXITS(wake_child_from_a_thread, 0);
    check_events_work();
}

static void reinit_twice(UNUSED struct probe *probe)
{
    CHECK_EQ(event_reinit(base), 0);
    CHECK_EQ(event_reinit(base), 0);
}

TEST(reinit_works_from_a_callback_and_without_a_fork)
{
    ON_EACH(ANY_BACKEND) {
        set_up_events();
        then(watch('a', ready_socket(), EV_READ), reinit_twice, NULL);
        run_once();
        CHECK_STR(trace, "a");
        check_events_work();
    }
}

TEST(reinit_fails_if_a_pending_descriptor_is_gone)
{
    start_backend(EPOLL);
    CHECK_EQ(dup2(quiet_socket(), 100), 100);
    watch('a', 100, EV_READ);
    close(100);
    CHECK_WARNS(CHECK_EQ(event_reinit(base), -1));
}

static void raise_in_child(void)
{
    raise(SIGUSR1);
    _exit(0);
}

TEST(without_reinit_the_signals_of_a_child_reach_the_parent)
{
    start();
    set_up_events();
    CHECK_EXITS(raise_in_child, 0);
    turn();
    CHECK_STR(trace, "s");
}
