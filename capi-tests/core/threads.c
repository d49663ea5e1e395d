/* Calls from one thread while another runs the loop. */
#include "support.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include <event2/thread.h>

static pthread_t loop_thread;
static sem_t in_callback;

static void *run_loop(void *flags)
{
    return (void *)(intptr_t)event_base_loop(base, (int)(intptr_t)flags);
}

static void start_locked(void)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    sem_init(&in_callback, 0, 0);
    start();
}

static void announce(UNUSED struct probe *probe)
{
    sem_post(&in_callback);
}

static void launch_loop(int flags)
{
    CHECK_EQ(pthread_create(&loop_thread, NULL, run_loop, (void *)(intptr_t)flags), 0);
    sem_wait(&in_callback);
}

/* Starts the loop in a thread, and gives it time to fall asleep. */
static void launch_sleeping_loop(int flags)
{
    then(activate(idle('-')), announce, NULL);
    launch_loop(flags);
    sleep_ms(10);
}

static int loop_result(void)
{
    void *result;
    CHECK_EQ(pthread_join(loop_thread, &result), 0);
    return (int)(intptr_t)result;
}

TEST(new_work_wakes_the_loop)
{
    start_locked();
    ON_EACH(ANY_BACKEND) {
        struct probe *postponed = then(timer('t', AN_HOUR), announce, NULL);
        launch_sleeping_loop(EVLOOP_NO_EXIT_ON_EMPTY);
        activate(then(idle('a'), announce, NULL));
        sem_wait(&in_callback);
        sleep_ms(5);
        add(then(new_probe('r', ready_socket(), EV_READ), announce, NULL), NULL);
        sem_wait(&in_callback);
        sleep_ms(5);
        add(postponed, MS(1));
        sem_wait(&in_callback);
        sleep_ms(5);
        event_base_once(base, -1, EV_TIMEOUT, record, then(idle('o'), break_loop, NULL), NULL);
        CHECK_EQ(loop_result(), 0);
        CHECK_STR(trace, "-arto");
    }
}

TEST(break_and_exit_wake_the_loop)
{
    start_locked();
    launch_sleeping_loop(EVLOOP_NO_EXIT_ON_EMPTY);
    CHECK_WARNS(CHECK_EQ(run(), -1));
    CHECK_EQ(event_base_loopcontinue(base), 0);
    CHECK_EQ(event_base_loopbreak(base), 0);
    CHECK_EQ(loop_result(), 0);
    launch_sleeping_loop(EVLOOP_NO_EXIT_ON_EMPTY);
    CHECK_EQ(event_base_loopexit(base, NULL), 0);
    CHECK_EQ(loop_result(), 0);
}

static void check_deleting_ends_loop(struct probe *last)
{
    launch_sleeping_loop(0);
    delete(last);
    CHECK_EQ(loop_result(), 1);
}

TEST(deleting_the_last_io_or_signal_event_ends_the_loop)
{
    start_locked();
    check_deleting_ends_loop(watch('a', quiet_socket(), EV_READ));
    check_deleting_ends_loop(watch('b', -1, EV_READ));
    check_deleting_ends_loop(watch('c', SIGUSR1, EV_SIGNAL));
}

DIFFERENCE(deleting_the_last_timer_from_another_thread_ends_the_loop)
{
    start_locked();
    check_deleting_ends_loop(timer('a', AN_HOUR));
    check_deleting_ends_loop(timer('b', event_base_init_common_timeout(base, AN_HOUR)));
}

TEST(a_timeout_from_another_thread_counts_from_the_live_time)
{
    start_locked();
    launch_sleeping_loop(EVLOOP_NO_EXIT_ON_EMPTY);
    sleep_ms(100);
    double began = now_ms();
    add(then(idle('a'), break_loop, NULL), MS(50));
    CHECK_EQ(loop_result(), 0);
    CHECK(now_ms() - began >= 40);
}

TEST(any_thread_may_take_a_signal)
{
    start_locked();
    watch('s', SIGUSR1, EV_SIGNAL);
    launch_sleeping_loop(0);
    raise(SIGUSR1);
    CHECK_EQ(loop_result(), 1);
    CHECK_STR(trace, "-s");
}

/* ---- Waiting for a callback that is running ---- */

static atomic_bool callback_finished;
static sem_t may_finish;

static void linger(struct probe *probe)
{
    announce(probe);
    sleep_ms(30);
    callback_finished = true;
}

static void hold_until_released(struct probe *probe)
{
    announce(probe);
    sem_wait(&may_finish);
}

static struct probe *launch_callback(short what, void (*action)(struct probe *))
{
    start_locked();
    callback_finished = false;
    sem_init(&may_finish, 0, 0);
    struct probe *probe = new_probe('a', what & EV_SIGNAL ? SIGUSR1 : -1, what);
    activate(then(probe, action, NULL));
    launch_loop(EVLOOP_ONCE);
    return probe;
}

static void check_waits(short what, int (*call)(struct event *))
{
    CHECK_EQ(call(&launch_callback(what, linger)->event), 0);
    CHECK(callback_finished);
    loop_result();
}

static void check_does_not_wait(short what, int (*call)(struct event *))
{
    CHECK_EQ(call(&launch_callback(what, hold_until_released)->event), 0);
    sem_post(&may_finish);
    loop_result();
}

static int add_for_an_hour(struct event *event)
{
    return event_add(event, AN_HOUR);
}

static int activate_for_no_calls(struct event *event)
{
    event_active(event, EV_SIGNAL, 0);
    return 0;
}

static int check_none_running(UNUSED struct event *event)
{
    return event_base_get_running_event(base) != NULL;
}

static void note_finalizer(UNUSED struct event *event, UNUSED void *arg)
{
    note('F');
}

static int finalize(struct event *event)
{
    return event_finalize(0, event, note_finalizer);
}

TEST(deleting_waits_for_the_callback_unless_told_not_to)
{
    check_waits(0, event_del);
    check_waits(EV_FINALIZE, event_del_block);
    check_does_not_wait(EV_FINALIZE, event_del);
    check_does_not_wait(0, event_del_noblock);
}

TEST(adding_and_activating_wait_only_for_a_signal_callback)
{
    check_waits(EV_SIGNAL, add_for_an_hour);
    check_waits(EV_SIGNAL, activate_for_no_calls);
    check_does_not_wait(0, add_for_an_hour);
}

TEST(no_event_is_running_for_another_thread)
{
    check_does_not_wait(0, check_none_running);
}

TEST(a_finalizer_does_not_wait_but_runs_after_the_callback)
{
    check_does_not_wait(0, finalize);
    CHECK_STR(trace, "aF");
}

static void add_self_once_deleted(struct probe *probe)
{
    announce(add(probe, AN_HOUR));
    while (pending(probe))
        sleep_ms(1);
    add(probe, AN_HOUR);
}

TEST(a_callback_that_adds_itself_during_a_delete_stays_pending)
{
    struct probe *probe = launch_callback(0, add_self_once_deleted);
    delete(probe);
    CHECK_EQ(pending(probe), EV_TIMEOUT);
    loop_result();
}

static void delete_self_blocking(struct probe *probe)
{
    CHECK_EQ(event_del_block(&probe->event), 0);
}

TEST(the_loop_thread_never_waits_for_itself)
{
    start_locked();
    then(add(new_probe('a', -1, EV_PERSIST), MS(1)), delete_self_blocking, NULL);
    CHECK_EQ(run(), 1);
}

/* ---- Many threads, and threads that end early ---- */

static void post(UNUSED evutil_socket_t fd, UNUSED short what, void *semaphore)
{
    sem_post(semaphore);
}

static void *churn(UNUSED void *arg)
{
    int fd = ready_socket();
    sem_t called;
    for (int i = 0; i < 300; i++) {
        sem_init(&called, 0, 0);
        struct event *event = event_new(base, fd, i % 2 ? EV_READ | EV_PERSIST : 0, post, &called);
        CHECK_EQ(event_add(event, MS(0)), 0);
        if (i % 3)
            sem_wait(&called);
        event_free(event);
        sem_destroy(&called);
    }
    return NULL;
}

TEST(threads_add_and_free_events_at_once)
{
    start_locked();
    launch_sleeping_loop(EVLOOP_NO_EXIT_ON_EMPTY);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, churn, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    CHECK_EQ(count_added(), 0);
    event_base_loopbreak(base);
    CHECK_EQ(loop_result(), 0);
}

static void exit_thread(struct probe *probe)
{
    announce(probe);
    pthread_exit((void *)7);
}

TEST(a_callback_may_end_its_thread)
{
    launch_callback(0, exit_thread);
    CHECK_EQ(loop_result(), 7);
}

TEST(a_waiting_loop_may_be_cancelled)
{
    SKIP_ON_WINDOWS("its threads are not cancelled in a system call");
    start_locked();
    ON_EACH(ANY_BACKEND) {
        launch_sleeping_loop(EVLOOP_NO_EXIT_ON_EMPTY);
        CHECK_EQ(pthread_cancel(loop_thread), 0);
        CHECK_EQ(loop_result(), (intptr_t)PTHREAD_CANCELED);
    }
}

TEST(making_a_base_notifiable_can_be_repeated)
{
    start_locked();
    CHECK_EQ(evthread_make_base_notifiable(base), 0);
    CHECK_EQ(evthread_make_base_notifiable(base), 0);
    CHECK_EQ(evthread_make_base_notifiable(NULL), -1);
}

#ifdef EVENTIDE_VERSION
#ifndef _WIN32 /* it has no priority-inheriting locks */
EXTENSION(priority_inheriting_locks_work)
{
    if (under_qemu() && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        skip_test("the host's kernel reads such a lock in its own byte order");
    CHECK_EQ(evthread_use_pthreads_with_flags(EVTHREAD_PTHREAD_PRIO_INHERIT), 0);
    CHECK_EQ(evthread_use_pthreads_with_flags(0), 0);
    check_waits(0, event_del);
}
#endif
#endif
