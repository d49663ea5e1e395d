/* What a host program does around the library: it starts threads, and gives each some work. */
#ifndef HOST_SUPPORT_H
#define HOST_SUPPORT_H

#include "harness.h"

#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>

enum { THREADS = 3 };

static inline int rounds(int usual)
{
    return under_valgrind() ? usual / 10 + 1 : usual;
}

static inline pthread_t start_thread(void *(*work)(void *), void *arg)
{
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, work, arg), 0);
    return thread;
}

static inline void *finish_thread(pthread_t thread)
{
    void *result;
    CHECK_EQ(pthread_join(thread, &result), 0);
    return result;
}

/* Runs `work` on several threads at once. Each gets its element of `args`, unless that is NULL. */
static inline void on_threads(void *(*work)(void *), void *const args[THREADS])
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(work, args ? args[i] : NULL);
    for (int i = 0; i < THREADS; i++)
        finish_thread(threads[i]);
}

static inline int open_descriptors(void)
{
#ifdef _WIN32
    return open_handles();
#else
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
#endif
}

/* What libc's malloc has handed out; musl does not say. The sanitizers and valgrind have leak checks of their own. */
static inline long heap_in_use(void)
{
    if (under_sanitizer() || under_valgrind())
        return 0;
#ifdef _WIN32
    long total = 0;
    for (_HEAPINFO block = {0}; _heapwalk(&block) == _HEAPOK;)
        total += block._useflag == _USEDENTRY ? (long)block._size : 0;
    return total;
#elif ON_MUSL
    return 0;
#elif __GLIBC_MINOR__ >= 33
    struct mallinfo2 info = mallinfo2();
    return (long)(info.uordblks + info.hblkhd);
#else
    struct mallinfo info = mallinfo();
    return (long)info.uordblks + info.hblkhd;
#endif
}

/* glibc would give each thread an arena, which counts as in use. */
static inline void use_one_arena(void)
{
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
#endif
}

enum { MESSAGE_SIZE = 20000 };

static inline void stop_once_all_has_come(struct bufferevent *bev, UNUSED void *arg)
{
    if (evbuffer_get_length(bufferevent_get_input(bev)) == MESSAGE_SIZE)
        bufferevent_disable(bev, EV_READ);
}

/* Sends a message over a socket pair, and runs the loop until it has arrived. */
static inline void exchange_on(struct event_base *base)
{
    static const char message[MESSAGE_SIZE] = "hello";
    int fds[2];
    socket_pair(fds);
    struct bufferevent *from = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
    struct bufferevent *to = bufferevent_socket_new(base, fds[1], BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(to, stop_once_all_has_come, NULL, NULL, NULL);
    CHECK_EQ(bufferevent_enable(to, EV_READ), 0);
    CHECK_EQ(bufferevent_write(from, message, sizeof message), 0);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_MEM(evbuffer_pullup(bufferevent_get_input(to), MESSAGE_SIZE), message, MESSAGE_SIZE);
    bufferevent_free(from);
    bufferevent_free(to);
}

static inline void *use_a_base(UNUSED void *arg)
{
    struct event_base *base = event_base_new();
    CHECK(base);
    exchange_on(base);
    event_base_free(base);
    return NULL;
}

static inline void count_call(UNUSED evutil_socket_t fd, UNUSED short what, void *count)
{
    ++*(int *)count;
}

#endif
