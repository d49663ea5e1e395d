/* Very many timers: their order, their memory, and how the work of keeping them is spread. */
#include "simulated_time.h"

#include <malloc.h>

enum { CROWD = 60000, SECOND = 1000000 };

static struct event *crowd;
static int64_t deadlines[CROWD], last_deadline;
static int fired;

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *arg)
{
    int64_t deadline = *(int64_t *)arg;
    CHECK(deadline >= last_deadline && deadline <= elapsed && elapsed - deadline < 1000);
    last_deadline = deadline;
    fired++;
}

static void arm(int i, int64_t timeout)
{
    CHECK_EQ(event_add(&crowd[i], &(struct timeval){timeout / SECOND, timeout % SECOND}), 0);
    deadlines[i] = elapsed + timeout;
}

static void start_crowd(void)
{
    start();
    CHECK(crowd = calloc(CROWD, sizeof *crowd));
    for (int i = 0; i < CROWD; i++)
        CHECK_EQ(evtimer_assign(&crowd[i], base, on_timer, &deadlines[i]), 0);
}

TEST(a_crowd_that_is_moved_about_fires_in_order_and_on_time)
{
    start_crowd();
    for (int i = 0; i < CROWD; i++)
        arm(i, 20 * SECOND + random_below(SECOND / 2));
    int cancelled = 0;
    for (int step = 0; step < 400; step++) {
        CHECK_EQ(event_base_loopexit(base, MS(50)), 0);
        CHECK_EQ(run(), 0);
        for (int change = 0; change < 50; change++) {
            int i = (int)random_below(CROWD);
            if (deadlines[i] <= elapsed)
                continue;
            if (change > 0) {
                arm(i, deadlines[i] - elapsed + random_below(SECOND / 8));
                continue;
            }
            CHECK_EQ(event_del(&crowd[i]), 0);
            deadlines[i] = 0;
            cancelled++;
        }
    }
    CHECK_EQ(run(), 1);
    CHECK_EQ(fired, CROWD - cancelled);
}

TEST(a_dense_crowd_fires_in_order)
{
    start_crowd();
    /* Half are due soon, and half after a wait that takes them through the wheel's upper levels. */
    for (int i = 0; i < CROWD; i++)
        arm(i, i % 2 * 5 * SECOND + 1000 + random_below(SECOND / 50));
    CHECK_EQ(run(), 1);
    CHECK_EQ(fired, CROWD);
}

#ifdef EVENTIDE_VERSION
#include <event2/eventide.h>

/* How many of the crowd have been written to since the last call. */
static int count_touched(void)
{
    static struct event before[CROWD];
    int touched = 0;
    for (int i = 0; i < CROWD; i++)
        touched += memcmp(&before[i], &crowd[i], sizeof *crowd) != 0;
    memcpy(before, crowd, sizeof before);
    return touched;
}

EXTENSION(no_turn_moves_more_than_a_slice_of_a_crowd)
{
    start_crowd();
    for (int i = 0; i < CROWD; i++)
        arm(i, 60 * SECOND);
    /* It is pushed back once while it is unsorted, and once just before it would have been due. */
    const int64_t pauses[] = {SECOND, 59 * SECOND, 50 * SECOND};
    for (size_t round = 0; round < COUNT_OF(pauses); round++) {
        count_touched();
        for (int64_t end = elapsed + pauses[round]; elapsed < end;) {
            int64_t left = end - elapsed;
            CHECK_EQ(eventide_base_run_turn(base, &(struct timeval){left / SECOND, left % SECOND}), 0);
            CHECK(count_touched() < CROWD / 3);
        }
        for (int i = 0; i < CROWD; i++)
            arm(i, 60 * SECOND);
    }
    CHECK_EQ(fired, 0);
}
#endif

static size_t bytes_held, most_bytes_held;

static void *weighing_realloc(void *block, size_t size)
{
    bytes_held -= malloc_usable_size(block);
    block = realloc(block, size);
    bytes_held += malloc_usable_size(block);
    most_bytes_held = bytes_held > most_bytes_held ? bytes_held : most_bytes_held;
    return block;
}

static void *weighing_malloc(size_t size)
{
    return weighing_realloc(NULL, size);
}

static void weighing_free(void *block)
{
    bytes_held -= malloc_usable_size(block);
    free(block);
}

TEST(a_timer_never_takes_more_than_two_words_beside_its_event)
{
    event_set_mem_functions(weighing_malloc, weighing_realloc, weighing_free);
    start_crowd();
    for (int i = 0; i < CROWD; i++)
        arm(i, 60 * SECOND + random_below(SECOND));
    CHECK_EQ(run(), 1);
    CHECK_EQ(fired, CROWD);
    CHECK(most_bytes_held < CROWD * 2 * sizeof(void *));
}
