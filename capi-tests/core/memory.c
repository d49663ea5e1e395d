/* The allocation hooks, and running out of memory. */
#include "support.h"

#include <event2/thread.h>

static void *blocks[256];

/* The place in `blocks` that holds `block`, or NULL. */
static void **place_of(const void *block)
{
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (blocks[i] == block)
            return &blocks[i];
    return NULL;
}

static void *listing_realloc(void *old, size_t size)
{
    void **place = place_of(old);
    CHECK(place && size > 0);
    return *place = realloc(old, size);
}

static void *listing_malloc(size_t size)
{
    return listing_realloc(NULL, size);
}

static void listing_free(void *block)
{
    void **place = place_of(block);
    CHECK(place);
    free(*place);
    *place = NULL;
}

TEST(objects_start_at_their_blocks_and_all_return_to_the_hooks)
{
    event_set_mem_functions(listing_malloc, listing_realloc, listing_free);
    CHECK_EQ(evthread_use_pthreads(), 0);
    start();
    struct event_config *config = event_config_new();
    struct event *event = event_new(base, ready_socket(), EV_READ, record, idle('a'));
    CHECK(place_of(base) && place_of(config) && place_of(event));
    CHECK_EQ(event_add(event, AN_HOUR), 0);
    run();
    event_free(event);
    event_config_free(config);
    free_base();
    libevent_global_shutdown();
    libevent_global_shutdown();
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        CHECK_PTR(blocks[i], NULL);
}

TEST(the_hooks_may_be_replaced_at_any_time)
{
    start();
    event_free(evtimer_new(base, record, NULL));
    count_allocations();
    event_free(evtimer_new(base, record, NULL));
    CHECK(total_allocations() == 1 && live_allocations() == 0);
    event_set_mem_functions(NULL, NULL, NULL);
    event_free(evtimer_new(base, record, NULL));
    CHECK_EQ(total_allocations(), 1);
}

TEST(each_constructor_reports_a_lack_of_memory)
{
    count_allocations();
    start();
    capture_log();
    struct event_config *config = event_config_new();
    fail_allocations_after(0);
    CHECK_PTR(event_base_new(), NULL);
    CHECK_PTR(event_config_new(), NULL);
    CHECK_PTR(evtimer_new(base, record, NULL), NULL);
    CHECK_PTR(event_base_init_common_timeout(base, MS(5)), NULL);
    CHECK_EQ(event_base_once(base, -1, EV_TIMEOUT, record, NULL, NULL), -1);
    CHECK_EQ(event_base_loopexit(base, NULL), -1);
    allow_allocations();
    event_config_free(config);
    CHECK_EQ(run(), 1);
}

static long refusals;

/* Tries every kind of event, and checks that those which were accepted all run. */
static void use_base_as_far_as_memory_allows(int ready_fd)
{
    event_base_priority_init(base, 3);
    const struct timeval *common = event_base_init_common_timeout(base, &(struct timeval){0, 1});
    int expected = 0;
    expected += event_add(&new_probe('r', ready_fd, EV_READ)->event, AN_HOUR) == 0;
    expected += event_add(&idle('t')->event, MS(0)) == 0;
    expected += common && event_add(&idle('c')->event, common) == 0;
    expected += event_base_once(base, -1, EV_TIMEOUT, record, idle('o'), NULL) == 0;
    if (event_add(&new_probe('s', SIGUSR1, EV_SIGNAL)->event, NULL) == 0)
        expected += raise(SIGUSR1) == 0;
    for (int i = 0; i < 40; i++, expected++)
        activate(idle('a'));
    if (run() < 0) {
        /* poll and select need memory to wait, but lose nothing by failing. */
        CHECK_EQ(errno, ENOMEM);
        refusals += allow_allocations();
        CHECK_EQ(run(), 1);
    }
    CHECK_EQ(strlen(trace), expected);
}

DIFFERENCE(without_memory_for_more_priorities_a_base_keeps_those_it_has)
{
    count_allocations();
    start();
    fail_allocations_after(0);
    CHECK_EQ(event_base_priority_init(base, 200), -1);
    allow_allocations();
    CHECK_EQ(event_base_get_npriorities(base), 1);
    activate(idle('a'));
    run();
    CHECK_STR(trace, "a");
}

DIFFERENCE(the_core_survives_the_failure_of_any_allocation)
{
    count_allocations();
    int ready_fd = ready_socket();
    long allowed = 0;
    do {
        capture_log();
        refusals = 0;
        fail_allocations_after(allowed++);
        struct event_base *made = event_base_new();
        if (made) {
            start_on(made);
            use_base_as_far_as_memory_allows(ready_fd);
            free_base();
        }
        libevent_global_shutdown();
        CHECK_EQ(live_allocations(), 0);
    } while (refusals + allow_allocations() > 0);
    CHECK(allowed > 3);
}
