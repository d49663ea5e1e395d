/* /dev/poll, as on illumos and Solaris. Other files pass through to libc. */
#include "model.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

struct dvpoll {
    struct pollfd *dp_fds;
    nfds_t dp_nfds;
    int dp_timeout;
};

enum { DP_POLL = 0xd001, REMOVE = 0x0800 /* POLLREMOVE, which Linux gives another value */ };

static bool report(struct watch *watch, void *reports, int index)
{
    ((struct pollfd *)reports)[index] = (struct pollfd){watch->fd, watch->events, watch->revents};
    return true;
}

/* A closed descriptor stays in the set: it gives POLLNVAL, or the next file's events. */
static const struct interface DEVICE = {"/dev/poll", .is_inherited = true, .report = report};

EXPORT int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (strcmp(path, "/dev/poll") != 0)
        return REAL(open)(path, flags, mode);
    if ((flags & O_ACCMODE) != O_RDWR)
        misuse("/dev/poll has to be opened for reading and writing");
    int fd = queue_open(&DEVICE);
    if (fd >= 0 && flags & O_CLOEXEC)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

static void apply(struct queue *queue, const struct pollfd *change)
{
    if (change->events == REMOVE) {
        struct watch *watch = watch_find(queue, change->fd, 0);
        if (watch)
            watch_close(queue, watch);
    } else if (change->fd < 0 || !change->events || change->events & ~(POLLIN | POLLOUT)) {
        misuse("/dev/poll: events %#x for descriptor %d", change->events, change->fd);
    } else {
        watch_open(queue, change->fd, 0)->events |= change->events;
    }
}

EXPORT ssize_t pwrite(int fd, const void *bytes, size_t length, off_t offset)
{
    struct queue *queue = queue_lock(&DEVICE, fd);
    if (!queue)
        return REAL(pwrite)(fd, bytes, length, offset);
    if (offset != 0 || length % sizeof(struct pollfd) != 0)
        misuse("/dev/poll: a write of %zu bytes at offset %ld", length, (long)offset);
    if (queue->owner != getpid())
        return queue_unlock(fail_with(EACCES));
    for (size_t i = 0; i < length / sizeof(struct pollfd); i++)
        apply(queue, (const struct pollfd *)bytes + i);
    return queue_unlock((int)length);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    struct dvpoll *wait = va_arg(rest, void *);
    va_end(rest);
    struct queue *queue = queue_lock(&DEVICE, fd);
    if (!queue)
        return REAL(ioctl)(fd, request, wait);
    if (request != DP_POLL || wait->dp_nfds == 0 || wait->dp_timeout < -1)
        misuse("/dev/poll: a malformed request %#lx", request);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    if (queue->owner != getpid())
        return queue_unlock(fail_with(EACCES));
    if (wait->dp_nfds >= limit.rlim_cur)
        return queue_unlock(fail_with(EINVAL));
    return queue_wait(queue, wait->dp_fds, (int)wait->dp_nfds, wait->dp_timeout);
}
