#include "model.h"

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct queue *queues;

void misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("model: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

int fail_with(int error)
{
    errno = error;
    return -1;
}

int to_milliseconds(const struct timespec *timeout)
{
    if (!timeout)
        return -1;
    if (timeout->tv_sec < 0 || timeout->tv_nsec < 0 || timeout->tv_nsec >= 1000000000)
        misuse("a timeout of %ld s and %ld ns", (long)timeout->tv_sec, timeout->tv_nsec);
    if (timeout->tv_sec >= INT_MAX / 1000)
        return INT_MAX;
    return timeout->tv_sec * 1000 + (timeout->tv_nsec + 999999) / 1000000;
}

/* Here and below, `syscall` avoids libc's cancellation points while the lock is held. */
short current_events(int fd, short events)
{
    struct pollfd entry = {fd, events, 0};
    while (syscall(SYS_ppoll, &entry, 1, &(struct timespec){0, 0}, NULL, 0) < 0 && errno == EINTR)
        continue;
    return entry.revents;
}

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* ---- Watches ---- */

struct watch *watch_find(struct queue *queue, int fd, int filter)
{
    for (size_t i = 0; i < queue->count; i++)
        if (queue->watches[i].fd == fd && queue->watches[i].filter == filter)
            return &queue->watches[i];
    return NULL;
}

static void tell_waiter(struct queue *queue)
{
    if (queue->has_waiter && queue->owner == getpid())
        syscall(SYS_write, queue->fd, &(uint64_t){1}, sizeof(uint64_t));
}

struct watch *watch_open(struct queue *queue, int fd, int filter)
{
    struct watch *watch = watch_find(queue, fd, filter);
    if (!watch) {
        queue->watches = realloc(queue->watches, (queue->count + 1) * sizeof *watch);
        if (!queue->watches)
            abort();
        for (watch = queue->watches + queue->count++; watch > queue->watches; watch--) {
            if (watch[-1].fd <= fd)
                break;
            *watch = watch[-1];
        }
        *watch = (struct watch){.fd = fd, .filter = filter, .polled = fd};
    }
    watch->slot = 0;
    tell_waiter(queue);
    return watch;
}

void watch_close(struct queue *queue, struct watch *watch)
{
    if (watch->polled != watch->fd && watch->polled >= 0)
        syscall(SYS_close, watch->polled);
    memmove(watch, watch + 1, (queue->watches + --queue->count - watch) * sizeof *watch);
    tell_waiter(queue);
}

/* ---- Queues ---- */

int queue_open(const struct interface *interface)
{
    int fd = eventfd(0, EFD_NONBLOCK);
    if (fd < 0)
        return -1;
    struct queue *queue = malloc(sizeof *queue);
    if (!queue)
        abort();
    lock();
    *queue = (struct queue){.interface = interface, .fd = fd, .owner = getpid(), .next = queues};
    queues = queue;
    return queue_unlock(fd);
}

struct queue *queue_lock(const struct interface *interface, int fd)
{
    lock();
    for (struct queue *queue = queues; queue; queue = queue->next)
        if (queue->fd == fd && queue->interface == interface)
            return queue;
    unlock();
    return NULL;
}

int queue_unlock(int result)
{
    unlock();
    return result;
}

static void queue_remove(struct queue **link)
{
    struct queue *queue = *link;
    *link = queue->next;
    queue->has_waiter = false;
    while (queue->count > 0)
        watch_close(queue, &queue->watches[queue->count - 1]);
    free(queue->watches);
    free(queue);
}

/* ---- Waiting ---- */

/* Returns how many entries it filled. The watches of one descriptor share one. */
static size_t fill_entries(struct queue *queue, struct pollfd *entries, int *timeout_ms)
{
    size_t count = 0;
    entries[count++] = (struct pollfd){queue->fd, POLLIN, 0};
    for (struct watch *watch = queue->watches; watch < queue->watches + queue->count; watch++) {
        if (queue->interface->refresh)
            queue->interface->refresh(watch);
        if (watch->queued)
            *timeout_ms = 0;
        watch->slot = 0;
        if (watch->polled < 0 || !watch->events)
            continue;
        if (entries[count - 1].fd != watch->polled)
            entries[count++] = (struct pollfd){watch->polled, 0, 0};
        entries[count - 1].events |= watch->events;
        watch->slot = count - 1;
    }
    return count;
}

static int store_reports(struct queue *queue, const struct pollfd *entries, void *reports, int room)
{
    int stored = 0;
    size_t seen = 0;
    for (; seen < queue->count && stored < room; seen++) {
        struct watch *watch = &queue->watches[(queue->cursor + seen) % queue->count];
        short heeded = watch->events | POLLERR | POLLHUP | POLLNVAL;
        watch->revents = watch->queued | (watch->slot ? entries[watch->slot].revents & heeded : 0);
        if (watch->revents)
            stored += queue->interface->report(watch, reports, stored);
    }
    queue->cursor = seen < queue->count ? (queue->cursor + seen) % queue->count : 0;
    return stored;
}

static int64_t monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

int queue_wait(struct queue *queue, void *reports, int room, int timeout_ms)
{
    const struct interface *interface = queue->interface;
    int fd = queue->fd;
    for (int64_t deadline = monotonic_ms() + timeout_ms;;) {
        struct pollfd entries[1 + queue->count];
        int limit = timeout_ms;
        size_t count = fill_entries(queue, entries, &limit);
        queue->has_waiter = true;
        unlock();

        int ready = poll(entries, count, limit), error = errno;

        if (!(queue = queue_lock(interface, fd)))
            misuse("%s %d was closed during a wait", interface->name, fd);
        queue->has_waiter = false;
        bool has_changed = syscall(SYS_read, fd, &(uint64_t){0}, sizeof(uint64_t)) > 0;
        if (ready < 0)
            return queue_unlock(fail_with(error));
        int stored = store_reports(queue, entries, reports, room);
        if (stored > 0 || !has_changed)
            return queue_unlock(stored);
        if (timeout_ms > 0)
            timeout_ms = deadline > monotonic_ms() + 1 ? deadline - monotonic_ms() : 1;
    }
}

/* ---- What a kernel would notice by itself ---- */

static void forget(int fd)
{
    lock();
    for (struct queue **link = &queues; *link;) {
        struct queue *queue = *link;
        if (queue->fd == fd) {
            queue_remove(link);
            continue;
        }
        for (size_t i = queue->count; queue->interface->sees_close && fd >= 0 && i-- > 0;)
            if (queue->watches[i].fd == fd)
                watch_close(queue, &queue->watches[i]);
        link = &queue->next;
    }
    unlock();
}

EXPORT int close(int fd)
{
    forget(fd);
    return REAL(close)(fd);
}

EXPORT int dup2(int from, int to)
{
    if (from != to)
        forget(to);
    return REAL(dup2)(from, to);
}

static void enter_child(void)
{
    for (struct queue **link = &queues; *link;) {
        if ((*link)->interface->is_inherited) {
            link = &(*link)->next;
        } else {
            syscall(SYS_close, (*link)->fd);
            queue_remove(link);
        }
    }
    unlock();
}

__attribute__((constructor)) static void watch_for_fork(void)
{
    pthread_atfork(lock, unlock, enter_child);
}
