/*
 * kqueue, after FreeBSD 12's kqueue(2): the filters for reading, writing and user events.
 *
 * With MODEL_OLD_KQUEUE set it has no user events, like NetBSD 9.
 */
#include "model.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct kevent {
    uintptr_t ident;
    short filter;
    unsigned short flags;
    unsigned fflags;
    int64_t data;
    void *udata;
    uint64_t ext[4];
};

enum { EVFILT_READ = -1, EVFILT_WRITE = -2, EVFILT_USER = -11 };
enum { EV_ADD = 0x1, EV_DELETE = 0x2, EV_CLEAR = 0x20, EV_ERROR = 0x4000, EV_EOF = 0x8000 };
enum { NOTE_FILE_POLL = 0x2, NOTE_TRIGGER = 0x01000000 };
enum { LONGEST_WAIT_SECONDS = 24 * 60 * 60 };

/* User events are watches of descriptors that cannot exist. */
static int key_of(const struct kevent *change)
{
    return change->filter == EVFILT_USER ? -1 - (int)change->ident : (int)change->ident;
}

static bool has_type(int fd, mode_t type, struct stat *status)
{
    return fstat(fd, status) == 0 && (status->st_mode & S_IFMT) == type;
}

/* Unlike `poll`, kqueue does not find a file readable at its end. */
static void refresh(struct watch *watch)
{
    struct stat file;
    if (watch->filter == EVFILT_READ && !(watch->fflags & NOTE_FILE_POLL) &&
        has_type(watch->fd, S_IFREG, &file))
        watch->events = lseek(watch->fd, 0, SEEK_CUR) == file.st_size ? 0 : POLLIN;
}

static bool report(struct watch *watch, void *reports, int index)
{
    short events = watch->revents;
    if (watch->polled >= 0 && watch->polled != watch->fd) {
        struct epoll_event edge;
        if (syscall(SYS_epoll_pwait, watch->polled, &edge, 1, 0, NULL, 0) != 1)
            return false;
        events = (short)edge.events;
    }
    if (watch->flags & EV_CLEAR)
        watch->queued = 0;
    ((struct kevent *)reports)[index] = (struct kevent){
        .ident = watch->fd < 0 ? -1 - watch->fd : watch->fd,
        .filter = watch->filter,
        .flags = watch->flags | (events & (POLLHUP | POLLRDHUP | POLLERR) ? EV_EOF : 0),
        .udata = watch->user,
    };
    return true;
}

static const struct interface KQUEUE = {"kqueue", .sees_close = true, .refresh = refresh,
                                        .report = report};

/* Only epoll can tell of edges, so such a watch polls an epoll descriptor of its own. */
static void watch_edges(struct watch *watch)
{
    if (watch->polled == watch->fd)
        watch->polled = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event edge = {.events = watch->events | EPOLLET};
    epoll_ctl(watch->polled, EPOLL_CTL_DEL, watch->fd, NULL);
    if (epoll_ctl(watch->polled, EPOLL_CTL_ADD, watch->fd, &edge) < 0)
        watch->queued = watch->events;
    watch->events = POLLIN;
}

static int add(struct queue *queue, const struct kevent *change)
{
    int fd = key_of(change);
    struct stat file;
    if (change->filter == EVFILT_WRITE && has_type(fd, S_IFIFO, &file) &&
        current_events(fd, 0) & (POLLERR | POLLHUP))
        return EPIPE;
    bool is_new = !watch_find(queue, fd, change->filter);
    struct watch *watch = watch_open(queue, fd, change->filter);
    /* Adding again changes the parameters, but not the flags. */
    if (is_new)
        watch->flags = change->flags & EV_CLEAR;
    watch->fflags = change->fflags;
    watch->user = change->udata;
    if (change->filter != EVFILT_USER) {
        watch->events = change->filter == EVFILT_READ ? POLLIN | POLLRDHUP : POLLOUT;
        if (watch->flags & EV_CLEAR)
            watch_edges(watch);
    }
    return 0;
}

static void check(const struct kevent *change)
{
    unsigned notes = change->filter == EVFILT_USER   ? NOTE_TRIGGER
                     : change->filter == EVFILT_READ ? NOTE_FILE_POLL
                                                     : 0;
    if (!notes && change->filter != EVFILT_WRITE)
        misuse("kevent: filter %d is not modelled", change->filter);
    if (change->flags & ~(EV_ADD | EV_DELETE | EV_CLEAR) || change->fflags & ~notes)
        misuse("kevent: flags %#x and %#x are not modelled", change->flags, change->fflags);
    if (change->flags & EV_ADD && change->flags & EV_DELETE)
        misuse("kevent: one change both adds and deletes");
    if (change->data || change->ext[0] || change->ext[1] || change->ext[2] || change->ext[3])
        misuse("kevent: a change was not zeroed");
}

/* Returns 0 or an error number. */
static int apply(struct queue *queue, const struct kevent *change)
{
    check(change);
    int fd = key_of(change);
    if (change->filter == EVFILT_USER && getenv("MODEL_OLD_KQUEUE"))
        return EINVAL;
    if (change->filter != EVFILT_USER && fcntl(fd, F_GETFD) < 0)
        return EBADF;
    int error = change->flags & EV_ADD ? add(queue, change) : 0;
    struct watch *watch = watch_find(queue, fd, change->filter);
    if (error || !watch)
        return error ? error : ENOENT;
    if (change->flags & EV_DELETE)
        watch_close(queue, watch);
    else if (change->fflags & NOTE_TRIGGER)
        watch_open(queue, fd, change->filter)->queued = POLLIN;
    return 0;
}

EXPORT int kqueue(void)
{
    return queue_open(&KQUEUE);
}

EXPORT int kevent(int kq, const struct kevent *changes, int change_count, struct kevent *reports,
                  int room, const struct timespec *timeout)
{
    if (timeout && timeout->tv_sec > LONGEST_WAIT_SECONDS)
        misuse("kevent: a timeout of more than a day");
    if (room > 0 && room < change_count)
        misuse("kevent: %d changes, but room for only %d errors", change_count, room);
    int timeout_ms = to_milliseconds(timeout), errors = 0;
    struct queue *queue = queue_lock(&KQUEUE, kq);
    if (!queue)
        misuse("kevent: %d is no kqueue; a child of fork has none", kq);

    for (int i = 0; i < change_count; i++) {
        struct kevent change = changes[i];
        int error = apply(queue, &change);
        if (error && room == 0)
            return queue_unlock(fail_with(error));
        if (error) {
            /* As on FreeBSD, the flags no longer say whether it was an add. */
            change.flags = EV_ERROR;
            change.data = error;
            reports[errors++] = change;
        }
    }
    /* After an error it neither waits nor reports what is ready. */
    if (errors > 0 || room == 0)
        return queue_unlock(errors);
    return queue_wait(queue, reports, room, timeout_ms);
}
