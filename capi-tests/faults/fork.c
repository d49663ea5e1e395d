/* A process forks while it is busy. */
/* Not on Windows: it has no fork. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "scenarios.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

/* What a child inherited and cannot free is no leak to report. */
static void leave_without_leak_check(void)
{
    raise(SIGKILL);
}

static void renew_and_free_base(void)
{
    CHECK_EQ(event_reinit(base), 0);
    event_base_free(base);
    leave_without_leak_check();
}

EXTENSION(a_child_that_renews_and_frees_the_base_leaves_its_parent_working)
{
    prepare_scenarios();
    FOR_EACH_SCENARIO(scenario) {
        begin(scenario);
        while (!gave_up && results < scenario->results) {
            CHECK_EXITS(renew_and_free_base, -SIGKILL);
            CHECK(event_base_loop(base, EVLOOP_ONCE) >= 0);
        }
        if (!end())
            FAIL("%s: %s", scenario->name, captured_log());
    }
}

/* The library allocates while it updates its process-wide tables, so a slow allocator can hold a
 * thread there while another forks. */
static sem_t allocating, forked;
static _Thread_local bool is_slow;
static atomic_bool finished;

static void dawdle(void)
{
    if (!is_slow)
        return;
    struct timespec soon;
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_nsec += 50000000;
    soon.tv_sec += soon.tv_nsec / 1000000000;
    soon.tv_nsec %= 1000000000;
    sem_post(&allocating);
    sem_timedwait(&forked, &soon);
}

static void *slow_malloc(size_t size)
{
    dawdle();
    return malloc(size);
}

static void use_process_wide_tables(void)
{
    struct event_base *own = event_base_new();
    struct event *signal = evsignal_new(own, SIGUSR1, on_any_event, NULL);
    CHECK_EQ(evsignal_add(signal, NULL), 0);
    event_free(signal);
    event_base_free(own);
}

static void *use_tables_slowly(UNUSED void *arg)
{
    is_slow = true;
    use_process_wide_tables();
    is_slow = false;
    finished = true;
    sem_post(&allocating);
    return NULL;
}

static void use_tables_in_child(void)
{
    use_process_wide_tables();
    leave_without_leak_check();
}

EXTENSION(a_child_can_use_the_library_whatever_other_threads_were_doing)
{
    pthread_t thread;
    event_set_mem_functions(slow_malloc, realloc, free);
    event_enable_debug_mode();
    CHECK(sem_init(&allocating, 0, 0) == 0 && sem_init(&forked, 0, 0) == 0);
    CHECK_EQ(pthread_create(&thread, NULL, use_tables_slowly, NULL), 0);
    while (sem_wait(&allocating) == 0 && !finished) {
        CHECK_EXITS(use_tables_in_child, -SIGKILL);
        int waiting;
        /* A pause that ran out by itself needs no ending. */
        if (sem_getvalue(&allocating, &waiting) == 0 && waiting == 0)
            sem_post(&forked);
    }
    CHECK_EQ(pthread_join(thread, NULL), 0);
}
#endif
