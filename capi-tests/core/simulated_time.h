/*
 * Replaces the system's clocks and waits, so that timers can be checked exactly and at no cost.
 *
 * Time stands still until a test moves it or the loop waits. A wait that finds nothing ready
 * returns at once, with the clocks moved on by its timeout.
 */
#ifndef CORE_SIMULATED_TIME_H
#define CORE_SIMULATED_TIME_H

#include "support.h"

static const int64_t MONOTONIC_START = INT64_C(86400123456);

/* Microseconds since the test began. */
static int64_t elapsed;
static int64_t wall_start = INT64_C(1700000000000000);
static bool lacks_monotonic_clock;

/* The number of polls so far, and the timeout of the last in microseconds (negative for none). */
static int polls;
static int64_t last_wait;
/* If not 0, the next poll fails with this error. */
static int poll_error;

static inline void advance_ms(int64_t milliseconds)
{
    elapsed += milliseconds * 1000;
}

static inline int64_t elapsed_ms(void)
{
    return elapsed / 1000;
}

int gettimeofday(struct timeval *restrict time, UNUSED time_zone *restrict zone)
{
    int64_t now = wall_start + elapsed;
    *time = (struct timeval){now / 1000000, now % 1000000};
    return 0;
}

static int finish_wait(long ready, int64_t timeout)
{
    polls++;
    last_wait = timeout;
    if (poll_error) {
        set_socket_errno(poll_error);
        poll_error = 0;
        return -1;
    }
    if (ready == 0 && timeout < 0)
        FAIL("the loop would wait for ever");
    if (ready == 0)
        elapsed += timeout;
    return (int)ready;
}

#ifdef _WIN32
#include "../windows/simulated_time.h"
#else
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
    bool is_wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
    if (!is_wall && lacks_monotonic_clock) {
        errno = EINVAL;
        return -1;
    }
    int64_t now = (is_wall ? wall_start : MONOTONIC_START) + elapsed;
    *time = (struct timespec){now / 1000000, now % 1000000 * 1000};
    return 0;
}

int epoll_wait(int fd, struct epoll_event *events, int capacity, int timeout_ms)
{
    long ready = syscall(SYS_epoll_pwait, fd, events, capacity, 0, NULL, 0);
    return finish_wait(ready, timeout_ms * INT64_C(1000));
}

#if ON_MUSL
/* Its archive has these in one object with `epoll_wait`. */
int epoll_create1(int flags)
{
    return (int)syscall(SYS_epoll_create1, flags);
}

int epoll_ctl(int fd, int operation, int target, struct epoll_event *event)
{
    return (int)syscall(SYS_epoll_ctl, fd, operation, target, event);
}
#endif

int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    long ready = syscall(SYS_ppoll, fds, count, &(struct timespec){0, 0}, NULL, 0);
    return finish_wait(ready, timeout_ms * INT64_C(1000));
}

int select(int count, fd_set *restrict reads, fd_set *restrict writes, fd_set *restrict errors,
           struct timeval *restrict timeout)
{
    int ready = pselect(count, reads, writes, errors, &(struct timespec){0, 0}, NULL);
    return finish_wait(ready, timeout ? microseconds(timeout) : -1);
}
#endif

/* An action that notes how many polls came before it, as a digit. */
static inline void note_polls(UNUSED struct probe *probe)
{
    note((char)('0' + polls));
}

#endif
