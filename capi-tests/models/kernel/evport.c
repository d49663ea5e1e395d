/* Event ports, as on illumos and Solaris: the sources for descriptors and for user events. */
#include "model.h"

#include <fcntl.h>

typedef struct {
    int portev_events;
    unsigned short portev_source, portev_pad;
    uintptr_t portev_object;
    void *portev_user;
} port_event_t;

enum { PORT_SOURCE_USER = 3, PORT_SOURCE_FD = 4 };
/* The watch that stands for a user event. Several are delivered as one. */
enum { USER_EVENT = -1, MOST_USER_EVENTS = 16 };

/*
 * An event is queued when its descriptor is ready at the association, and `fflags` remembers that.
 * It stays queued, stale, if the program then reads or writes before it fetches.
 */
static void refresh(struct watch *watch)
{
    if (!watch->fflags || !watch->events)
        return;
    if (!current_events(watch->fd, watch->events))
        watch->queued = (short)watch->fflags;
    watch->fflags = 0;
}

/* Fetching an event ends the association. */
static bool report(struct watch *watch, void *reports, int index)
{
    bool is_user = watch->fd == USER_EVENT;
    ((port_event_t *)reports)[index] = (port_event_t){
        .portev_events = is_user ? (int)watch->flags : watch->revents,
        .portev_source = is_user ? PORT_SOURCE_USER : PORT_SOURCE_FD,
        .portev_object = is_user ? 0 : watch->fd,
        .portev_user = watch->user,
    };
    watch->events = watch->queued = 0;
    return true;
}

static const struct interface PORT = {"port", .sees_close = true, .is_inherited = true,
                                      .refresh = refresh, .report = report};

static struct queue *lock_port(const char *call, int port, int source)
{
    struct queue *queue = queue_lock(&PORT, port);
    if (!queue)
        misuse("%s: %d is no port", call, port);
    if (queue->owner != getpid())
        misuse("%s: port %d is shared with the parent", call, port);
    if (source != PORT_SOURCE_FD)
        misuse("%s: source %d is not modelled", call, source);
    return queue;
}

EXPORT int port_create(void)
{
    return queue_open(&PORT);
}

EXPORT int port_associate(int port, int source, uintptr_t object, int events, void *user)
{
    struct queue *queue = lock_port(__func__, port, source);
    if (!events || events & ~(POLLIN | POLLOUT))
        misuse("port_associate: events %#x", events);
    if (fcntl((int)object, F_GETFD) < 0)
        return queue_unlock(fail_with(EBADFD));
    struct watch *watch = watch_open(queue, (int)object, 0);
    watch->events = (short)events;
    watch->queued = 0;
    watch->fflags = current_events(watch->fd, watch->events);
    watch->user = user;
    return queue_unlock(0);
}

EXPORT int port_dissociate(int port, int source, uintptr_t object)
{
    struct queue *queue = lock_port(__func__, port, source);
    if (fcntl((int)object, F_GETFD) < 0)
        return queue_unlock(fail_with(EBADFD));
    struct watch *watch = watch_find(queue, (int)object, 0);
    bool was_associated = watch && watch->events;
    if (watch)
        watch_close(queue, watch);
    return queue_unlock(was_associated ? 0 : fail_with(ENOENT));
}

EXPORT int port_send(int port, int events, void *user)
{
    struct watch *watch = watch_open(lock_port(__func__, port, PORT_SOURCE_FD), USER_EVENT, 0);
    watch->fflags = watch->queued ? watch->fflags + 1 : 1;
    if (watch->fflags > MOST_USER_EVENTS)
        misuse("port_send: user events pile up in port %d", port);
    watch->queued = POLLIN;
    watch->flags = events;
    watch->user = user;
    return queue_unlock(0);
}

EXPORT int port_getn(int port, port_event_t *list, unsigned room, unsigned *count,
                     struct timespec *timeout)
{
    static _Atomic unsigned fetches;
    if (room == 0 || *count != 1)
        misuse("port_getn: waiting for %u events with room for %u", *count, room);
    int timeout_ms = to_milliseconds(timeout);
    int fetched = queue_wait(lock_port(__func__, port, PORT_SOURCE_FD), list, room, timeout_ms);
    /* An interrupted call may leave the count as it came in. */
    if (fetched < 0)
        return -1;
    *count = fetched;
    if (fetched == 0)
        return fail_with(ETIME);
    /* A call can fail and deliver events all the same. That is rare on illumos, and common here. */
    switch (fetches++ % 3) {
    case 0:
        return fail_with(timeout ? ETIME : EINTR);
    case 1:
        return fail_with(EINTR);
    default:
        return 0;
    }
}
