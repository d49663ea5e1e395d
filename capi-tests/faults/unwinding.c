/* Leaves each callback of each scenario in turn by unwinding, then carries on and frees it all. */
/* Not on Windows: its threads neither exit nor are cancelled by unwinding. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "scenarios.h"

#include <pthread.h>

#include <event2/thread.h>

/* The two halves of a way to unwind. */
static void (*unwind)(void);
typedef void catcher(void (*work)(void));

static long callbacks_seen, victim;

static void unwind_from_victim(void)
{
    if (callbacks_seen++ == victim)
        unwind();
}

static void work(void)
{
    begin(playing);
    run_for_at_most(PATIENT);
}

static void sweep_callbacks(void (*thrower)(void), catcher *catch)
{
    count_allocations();
    CHECK_EQ(evthread_use_pthreads(), 0);
    stream_options |= BEV_OPT_THREADSAFE;
    unwind = thrower;
    prepare_scenarios();
    int descriptors = open_descriptors();
    FOR_EACH_SCENARIO(scenario) {
        playing = scenario;
        for (victim = 0;; victim++) {
            callbacks_seen = 0;
            at_callback = unwind_from_victim;
            catch(work);
            at_callback = NULL;
            run_for_at_most(IMPATIENT);
            bool succeeded = end();
            check_nothing_is_left(descriptors, "unwinding", victim);
            if (callbacks_seen <= victim) {
                CHECK(succeeded && victim > 0);
                break;
            }
        }
        printf("%s: %ld callbacks\n", scenario->name, callbacks_seen);
    }
}

/* test_exceptions.py builds this file together with exceptions.cc. */
#ifdef WITH_EXCEPTIONS
void throw_exception(void);
catcher catch_exception;

EXTENSION(an_exception_may_leave_any_callback)
{
    sweep_callbacks(throw_exception, catch_exception);
}
#endif

static void *call(void *function)
{
    ((void (*)(void))function)();
    return NULL;
}

static void *result_of(void (*function)(void))
{
    pthread_t thread;
    void *result;
    CHECK_EQ(pthread_create(&thread, NULL, call, function), 0);
    CHECK_EQ(pthread_join(thread, &result), 0);
    return result;
}

static void run_on_a_thread(void (*function)(void))
{
    result_of(function);
}

static void exit_thread(void)
{
    pthread_exit(NULL);
}

EXTENSION(a_thread_may_exit_from_any_callback)
{
    sweep_callbacks(exit_thread, run_on_a_thread);
}

static void be_cancelled_while_logging(void)
{
    pthread_cancel(pthread_self());
    event_new(base, SIGUSR1, EV_SIGNAL | EV_READ, on_any_event, NULL);
}

static void be_cancelled_while_opening(void)
{
    pthread_cancel(pthread_self());
    evdns_base_load_hosts(resolver, "hosts");
}

static bool survived_signal;

static void be_cancelled_after_a_signal(void)
{
    pthread_cancel(pthread_self());
    raise(SIGUSR1);
    survived_signal = true;
    pthread_testcancel();
}

EXTENSION(cancellation_passes_through_the_log_and_files_but_not_the_signal_handler)
{
    write_file("hosts", "", 0);
    base = event_base_new();
    resolver = evdns_base_new(base, 0);
    struct event *signal = evsignal_new(base, SIGUSR1, on_any_event, NULL);
    CHECK_EQ(evsignal_add(signal, NULL), 0);
    CHECK_PTR(result_of(be_cancelled_while_logging), PTHREAD_CANCELED);
    CHECK_PTR(result_of(be_cancelled_while_opening), PTHREAD_CANCELED);
    CHECK_PTR(result_of(be_cancelled_after_a_signal), PTHREAD_CANCELED);
    CHECK(survived_signal);
    event_free(signal);
    stop_dns();
    event_base_free(base);
}
#endif
