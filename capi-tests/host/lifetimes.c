/* Threads that come and go, and forks at any moment. */
#include "support.h"

#include <event2/thread.h>

static pthread_key_t key;

static void use_a_base_at_exit(void *arg)
{
    use_a_base(arg);
}

static void *work_now_and_at_exit(UNUSED void *arg)
{
    CHECK_EQ(pthread_setspecific(key, &key), 0);
    return use_a_base(NULL);
}

TEST(threads_that_come_and_go_leave_nothing_behind)
{
    use_one_arena();
    CHECK_EQ(pthread_key_create(&key, use_a_base_at_exit), 0);
    on_threads(work_now_and_at_exit, NULL);
    long heap = heap_in_use();
    int descriptors = open_descriptors();
    for (int i = 0; i < rounds(70); i++)
        on_threads(work_now_and_at_exit, NULL);
    CHECK(heap_in_use() - heap < 4096);
    CHECK_EQ(open_descriptors(), descriptors);
}

TEST(a_thread_that_has_freed_its_buffers_keeps_none_of_their_memory)
{
    static const char piece[60000];
    long heap = heap_in_use();
    struct evbuffer *buffer = evbuffer_new();
    for (int i = 0; i < 70; i++)
        CHECK_EQ(evbuffer_add(buffer, piece, sizeof piece), 0);
    evbuffer_free(buffer);
    CHECK(heap_in_use() - heap < 16384);
}

static void free_a_burst(UNUSED evutil_socket_t fd, UNUSED short what, void *heap)
{
    static char piece[1 << 20];
    for (int round = 0; round < 3; round++) {
        struct evbuffer *buffers[40];
        for (size_t i = 0; i < COUNT_OF(buffers); i++) {
            memset(piece, (int)i, sizeof piece);
            CHECK_EQ(evbuffer_add(buffers[i] = evbuffer_new(), piece, sizeof piece >> i % 5), 0);
        }
        for (size_t i = 0; i < COUNT_OF(buffers); i++) {
            CHECK_EQ(evbuffer_pullup(buffers[i], -1)[(sizeof piece >> i % 5) - 1], i);
            evbuffer_free(buffers[i]);
        }
        CHECK(heap_in_use() - *(long *)heap < 7 << 20);
    }
}

TEST(little_of_a_burst_is_kept_while_a_loop_runs_and_none_afterwards)
{
    struct event_base *base = event_base_new();
    long heap = heap_in_use();
    event_base_once(base, -1, EV_TIMEOUT, free_a_burst, &heap, NULL);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK(heap_in_use() - heap < 16384);
    event_base_free(base);
}

#ifdef EVENTIDE_VERSION
#ifndef _WIN32 /* it has no fork */
#include <sys/wait.h>

/* An allocator that holds its lock across fork, as real ones do. */
static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_heap(void)
{
    pthread_mutex_lock(&heap_lock);
}

static void unlock_heap(void)
{
    pthread_mutex_unlock(&heap_lock);
}

static void *locked_realloc(void *block, size_t size)
{
    lock_heap();
    block = realloc(block, size);
    unlock_heap();
    return block;
}

static void *locked_malloc(size_t size)
{
    return locked_realloc(NULL, size);
}

static void locked_free(void *block)
{
    lock_heap();
    free(block);
    unlock_heap();
}

static atomic_bool is_finished;

static void use_process_wide_state(void)
{
    struct event_base *base = event_base_new();
    struct event *signal = evsignal_new(base, SIGUSR1, count_call, NULL);
    event_set_log_callback(NULL);
    CHECK_EQ(evsignal_add(signal, NULL), 0);
    event_free(signal);
    event_base_free(base);
}

static void *keep_busy(UNUSED void *arg)
{
    while (!is_finished)
        use_process_wide_state();
    return NULL;
}

static void fork_under_load(void)
{
    pthread_t threads[THREADS];
    event_set_mem_functions(locked_malloc, locked_realloc, locked_free);
    CHECK_EQ(pthread_atfork(lock_heap, unlock_heap, unlock_heap), 0);
    CHECK_EQ(evthread_use_pthreads(), 0);
    struct event_base *inherited = event_base_new();
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(keep_busy, NULL);
    for (int i = 0; i < rounds(40); i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            use_process_wide_state();
            CHECK_EQ(event_reinit(inherited), 0);
            exchange_on(inherited);
            /* What the other threads held is no leak to report. */
            raise(SIGKILL);
        }
        CHECK_EQ(waitpid(child, &status, 0), child);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    }
    is_finished = true;
    for (int i = 0; i < THREADS; i++)
        finish_thread(threads[i]);
    event_base_free(inherited);
}

EXTENSION(any_thread_may_fork_while_others_use_the_library)
{
    fork_under_load();
}

EXTENSION(any_thread_may_fork_while_others_use_the_library_in_debug_mode)
{
    event_enable_debug_mode();
    fork_under_load();
}
#endif
#endif
