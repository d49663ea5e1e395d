/*
 * Replaces libc's clocks, waits and `connect`, so that a seed takes no real time and always goes
 * the same way.
 *
 * The order between descriptors is free, so it is fixed here instead of being hidden in the trace:
 * epoll reports them in ascending order, and poll and select, whose results libevent reads from a
 * random start, report one of the driver's at a time.
 */
#include "driver.h"

#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

enum { SECOND = 1000000, MINUTE = 60 * SECOND, MOST_READY = 64, LONGEST_SPIN = 200 };

static const int64_t MONOTONIC_START = INT64_C(86400) * SECOND;
static const int64_t WALL_START = INT64_C(1700000000) * SECOND;
static const struct timespec NO_WAIT;

struct wait_hooks wait_hooks;

static int64_t elapsed;
static unsigned long progress_at_last_poll;
static unsigned silent_polls;
static int epoll_fd;

void reset_waiting(void)
{
    wait_hooks = (struct wait_hooks){0};
    elapsed = progress_at_last_poll = silent_polls = 0;
    epoll_fd = -1;
}

int64_t now_us(void)
{
    return elapsed;
}

int64_t time_of(const struct timeval *wall_clock)
{
    return wall_clock->tv_sec * (int64_t)SECOND + wall_clock->tv_usec - WALL_START;
}

void pass_time(int64_t microseconds)
{
    elapsed += microseconds;
}

struct timeval duration(int64_t microseconds)
{
    return (struct timeval){microseconds / SECOND, microseconds % SECOND};
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    bool is_wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
    struct timeval now = duration((is_wall ? WALL_START : MONOTONIC_START) + elapsed);
    TIMEVAL_TO_TIMESPEC(&now, time);
    return 0;
}

int gettimeofday(struct timeval *restrict time, UNUSED void *restrict zone)
{
    *time = duration(WALL_START + elapsed);
    return 0;
}

time_t time(time_t *result)
{
    time_t now = (WALL_START + elapsed) / SECOND;
    return result ? *result = now : now;
}

static void begin_wait(void)
{
    if (wait_hooks.before_poll)
        wait_hooks.before_poll();
}

static bool woken_before_sleep(int ready, int64_t timeout)
{
    if (ready > 0 || timeout == 0 || !wait_hooks.before_sleep)
        return false;
    void (*hook)(void) = wait_hooks.before_sleep;
    wait_hooks.before_sleep = NULL;
    hook();
    return true;
}

/* A wait that would never end, or a loop that spins unseen, fails: that returns to the driver. */
static int finish_wait(int ready, int64_t timeout)
{
    silent_polls = progress() == progress_at_last_poll ? silent_polls + 1 : 0;
    progress_at_last_poll = progress();
    if (silent_polls > LONGEST_SPIN && wait_hooks.at_spin)
        wait_hooks.at_spin();
    if ((ready == 0 && timeout < 0) || silent_polls > LONGEST_SPIN) {
        /* A round time forgets any wake-ups that a library made for itself. */
        elapsed += MINUTE - elapsed % MINUTE;
        silent_polls = 0;
        errno = EDEADLK;
        return -1;
    }
    if (ready == 0)
        elapsed += timeout;
    if (wait_hooks.after_poll)
        wait_hooks.after_poll();
    return ready;
}

static int by_descriptor(const void *left, const void *right)
{
    return ((const struct epoll_event *)left)->data.fd -
           ((const struct epoll_event *)right)->data.fd;
}

int epoll_ctl(int fd, int operation, int target, struct epoll_event *event)
{
    epoll_fd = fd;
    return (int)syscall(SYS_epoll_ctl, fd, operation, target, event);
}

int epoll_wait(int fd, struct epoll_event *events, int capacity, int timeout_ms)
{
    begin_wait();
    int ready = epoll_pwait(fd, events, capacity, 0, NULL);
    if (woken_before_sleep(ready, timeout_ms))
        ready = epoll_pwait(fd, events, capacity, 0, NULL);
    qsort(events, ready, sizeof *events, by_descriptor);
    return finish_wait(ready, timeout_ms * INT64_C(1000));
}

static int by_number(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* Leaves only one of the driver's descriptors ready. kqueue's model has an entry for each direction. */
static void choose_one(struct pollfd *fds, nfds_t count)
{
    int rivals[MOST_READY];
    size_t rival_count = 0;
    for (nfds_t i = 0; i < count; i++)
        if (fds[i].revents && fds[i].fd >= FIRST_DRIVER_FD && !(rival_count && rivals[rival_count - 1] == fds[i].fd))
            rivals[rival_count++] = fds[i].fd;
    qsort(rivals, rival_count, sizeof *rivals, by_number);
    for (nfds_t i = 0; i < count && rival_count; i++)
        if (fds[i].fd >= FIRST_DRIVER_FD && fds[i].fd != rivals[progress() % rival_count])
            fds[i].revents = 0;
}

static int poll_and_choose(struct pollfd *fds, nfds_t count, int64_t timeout)
{
    begin_wait();
    int ready = ppoll(fds, count, &NO_WAIT, NULL);
    if (woken_before_sleep(ready, timeout))
        ready = ppoll(fds, count, &NO_WAIT, NULL);
    if (!wait_hooks.takes_any_order)
        choose_one(fds, count);
    return finish_wait(ready, timeout);
}

/*
 * Eventide's epoll back end asks about sockets with new output by a `poll` that ends with the epoll
 * descriptor. If only sockets are ready, that is the turn's whole wait; else `epoll_wait` follows.
 */
static int probe(struct pollfd *fds, nfds_t count)
{
    begin_wait();
    int ready = ppoll(fds, count, &NO_WAIT, NULL);
    return ready > 0 && !fds[count - 1].revents ? finish_wait(ready, 0) : ready;
}

/* glibc 2.36 declares that `poll` only writes to `fds`, and GCC believes it. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    if (count > 0 && fds[count - 1].fd == epoll_fd)
        return probe(fds, count);
    return poll_and_choose(fds, count, timeout_ms * INT64_C(1000));
}

/* The libraries' sets may be smaller than an `fd_set`, so only the bits below `limit` are touched.
 */
static bool take_bit(fd_set *set, int fd)
{
    bool was_set = set && FD_ISSET(fd, set);
    if (was_set)
        FD_CLR(fd, set);
    return was_set;
}

int select(int limit, fd_set *restrict reads, fd_set *restrict writes,
           UNUSED fd_set *restrict errors, struct timeval *restrict timeout)
{
    struct pollfd fds[MOST_READY];
    nfds_t count = 0;
    for (int fd = 0; fd < limit; fd++) {
        short wanted = (take_bit(reads, fd) ? POLLIN : 0) | (take_bit(writes, fd) ? POLLOUT : 0);
        if (wanted)
            fds[count++] = (struct pollfd){fd, wanted, 0};
    }
    int64_t microseconds = timeout ? timeout->tv_sec * (int64_t)SECOND + timeout->tv_usec : -1;
    int ready = poll_and_choose(fds, count, microseconds);
    for (nfds_t i = 0; i < count; i++) {
        if (fds[i].events & POLLIN && fds[i].revents & (POLLIN | POLLHUP | POLLERR))
            FD_SET(fds[i].fd, reads);
        if (fds[i].events & POLLOUT && fds[i].revents & (POLLOUT | POLLERR))
            FD_SET(fds[i].fd, writes);
    }
    return ready;
}

/* The libraries make no connection over IP, whose timing is real. */
int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
    if (address.__sockaddr__->sa_family == AF_UNIX)
        return (int)syscall(SYS_connect, fd, address.__sockaddr__, length);
    int type = 0;
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    errno = type == SOCK_STREAM && wait_hooks.connects && wait_hooks.connects(fd) ? EINPROGRESS
                                                                                  : ECONNREFUSED;
    return -1;
}
