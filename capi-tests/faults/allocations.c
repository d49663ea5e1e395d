/* Each allocation of each scenario fails in turn. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "scenarios.h"

#include <event2/thread.h>

static void sweep(void (*fail_after)(long))
{
    count_allocations();
    prepare_scenarios();
    int descriptors = open_descriptors();
    FOR_EACH_SCENARIO(scenario) {
        long before = total_allocations(), failures = 0;
        CHECK(play(scenario, PATIENT));
        long points = total_allocations() - before;
        for (long allowed = 0; allowed < points; allowed++) {
            fail_after(allowed);
            failures += !play(scenario, IMPATIENT);
            allow_allocations();
            check_nothing_is_left(descriptors, "no memory", allowed);
        }
        CHECK(failures > 0);
        printf("%s: %ld allocations\n", scenario->name, points);
    }
}

EXTENSION(any_one_allocation_may_fail)
{
    sweep(fail_one_allocation_after);
}

EXTENSION(any_one_allocation_may_fail_with_locks_and_poll)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    CHECK_EQ(setenv("EVENT_NOEPOLL", "1", 1), 0);
    stream_options |= BEV_OPT_THREADSAFE;
    sweep(fail_one_allocation_after);
}

EXTENSION(memory_may_run_out_for_good_at_any_point)
{
    sweep(fail_allocations_after);
}
#endif
