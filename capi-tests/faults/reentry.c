/* Each callback of each scenario in turn frees all that the scenario made, its own object too. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "scenarios.h"

#include <event2/thread.h>

static long callbacks_seen, victim;

static void free_everything_in_victim(void)
{
    if (callbacks_seen++ == victim) {
        playing->stop();
        event_base_loopexit(base, MS(1));
    }
}

static void sweep(void)
{
    prepare_scenarios();
    int descriptors = open_descriptors();
    FOR_EACH_SCENARIO(scenario) {
        victim = 0;
        do {
            begin(scenario);
            callbacks_seen = 0;
            at_callback = free_everything_in_victim;
            run_for_at_most(PATIENT);
            at_callback = NULL;
            end();
            check_nothing_is_left(descriptors, "freeing", victim);
        } while (victim++ < callbacks_seen);
    }
}

EXTENSION(any_callback_may_free_everything)
{
    count_allocations();
    sweep();
}

EXTENSION(any_callback_may_free_everything_under_checked_locks)
{
    count_allocations();
    CHECK_EQ(evthread_use_pthreads(), 0);
    evthread_enable_lock_debugging();
    stream_options |= BEV_OPT_THREADSAFE;
    sweep();
}
#endif
