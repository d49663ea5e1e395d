/* Buffers that several threads use. */
#include "support.h"

#include <pthread.h>

#include <event2/thread.h>

enum { ROUNDS = 2000 };

static struct evbuffer *locked_buffer(void)
{
    struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_enable_locking(buffer, NULL), 0);
    return buffer;
}

static void run_in_threads(void *(*work)(void *), void *one, void *other)
{
    pthread_t threads[2];
    CHECK_EQ(pthread_create(&threads[0], NULL, work, one), 0);
    CHECK_EQ(pthread_create(&threads[1], NULL, work, other), 0);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

TEST(locking_needs_lock_callbacks_and_is_enabled_once)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    evbuffer_lock(buffer);
    evbuffer_unlock(buffer);
    CHECK_EQ(evbuffer_enable_locking(buffer, NULL), -1);
    evthread_use_pthreads();
    CHECK_EQ(evbuffer_enable_locking(buffer, NULL), 0);
    CHECK_EQ(evbuffer_enable_locking(buffer, NULL), -1);
}

/* These locks only count how often they are held. */
static void *new_counter(unsigned kind UNUSED)
{
    return calloc(1, sizeof(int));
}

static void free_counter(void *counter, unsigned kind UNUSED)
{
    free(counter);
}

static int count_up(unsigned mode UNUSED, void *counter)
{
    ++*(int *)counter;
    return 0;
}

static int count_down(unsigned mode UNUSED, void *counter)
{
    --*(int *)counter;
    return 0;
}

static void check_held(struct evbuffer *buffer UNUSED, const struct evbuffer_cb_info *info UNUSED,
                       void *counter)
{
    TRACE("%s", *(int *)counter > 0 ? "held" : "free");
}

TEST(the_programs_lock_is_held_during_callbacks_and_stays_the_programs)
{
    struct evthread_lock_callbacks counters = {
        EVTHREAD_LOCK_API_VERSION, EVTHREAD_LOCKTYPE_RECURSIVE, new_counter, free_counter,
        count_up, count_down,
    };
    int depth = 0;
    CHECK_EQ(evthread_set_lock_callbacks(&counters), 0);
    struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_enable_locking(buffer, &depth), 0);
    evbuffer_add_cb(buffer, check_held, &depth);
    add_text(buffer, "a");
    CHECK_TRACE("held");
    evbuffer_lock(buffer);
    CHECK_EQ(depth, 1);
    evbuffer_unlock(buffer);
    evbuffer_free(buffer);
    CHECK_EQ(depth, 0);
}

static void *add_and_take_pairs(void *buffer)
{
    for (int i = 0; i < ROUNDS; i++) {
        char pair[2];
        evbuffer_lock(buffer);
        add_text(buffer, "<");
        add_text(buffer, ">");
        evbuffer_unlock(buffer);
        CHECK_EQ(evbuffer_remove(buffer, pair, 2), 2);
        CHECK_MEM(pair, "<>", 2);
    }
    return NULL;
}

TEST(calls_under_the_lock_act_as_one)
{
    evthread_use_pthreads();
    SCOPED struct evbuffer *buffer = locked_buffer();
    run_in_threads(add_and_take_pairs, buffer, buffer);
    CHECK_HOLDS(buffer, "");
}

static void *move_across(void *from_and_to)
{
    struct evbuffer **buffers = from_and_to;
    for (int i = 0; i < 20 * ROUNDS; i++)
        CHECK(evbuffer_remove_buffer(buffers[0], buffers[1], 3) >= 0);
    return NULL;
}

TEST(moves_in_opposite_directions_do_not_deadlock)
{
    evthread_use_pthreads();
    SCOPED struct evbuffer *a = locked_buffer(), *b = locked_buffer();
    evbuffer_add(a, pattern(), 1000);
    run_in_threads(move_across, (struct evbuffer *[]){a, b}, (struct evbuffer *[]){b, a});
    CHECK_EQ(evbuffer_get_length(a) + evbuffer_get_length(b), 1000);
}

static void *share_and_release(void *source)
{
    for (int i = 0; i < ROUNDS; i++) {
        SCOPED struct evbuffer *copy = evbuffer_new();
        CHECK_EQ(evbuffer_add_buffer_reference(copy, source), 0);
        CHECK_MEM(evbuffer_pullup(copy, -1), "news", 4);
    }
    return NULL;
}

TEST(threads_can_share_one_buffers_bytes)
{
    evthread_use_pthreads();
    struct evbuffer *source = locked_buffer();
    lend(source, "news");
    run_in_threads(share_and_release, source, source);
    CHECK_TRACE("");
    evbuffer_free(source);
    CHECK_TRACE("cleanup(news)");
}
