/*
 * The libevent 1.4 calls, which work on one *current base* for the whole process.
 *
 * New code should name its base, with the calls in `event2/event.h`.
 *
 * Generated from src/capi/event_compat/ by `make headers`.
 */

#ifndef EVENT2_EVENT_COMPAT_H_INCLUDED_
#define EVENT2_EVENT_COMPAT_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct event;
struct event_base;
struct timeval;

/* Shorthand for timers and signals on the current base. */
#define evtimer_set(event, callback, arg) event_set((event), -1, 0, (callback), (arg))
#define evsignal_set(event, number, callback, arg) \
	event_set((event), (number), EV_SIGNAL | EV_PERSIST, (callback), (arg))

/* Older names of the evtimer_ and evsignal_ macros. */
#define timeout_set(event, callback, arg) evtimer_set(event, callback, arg)
#define timeout_add(event, timeout) event_add((event), (timeout))
#define timeout_del(event) event_del(event)
#define timeout_pending(event, deadline) event_pending((event), EV_TIMEOUT, (deadline))
#define timeout_initialized(event) event_initialized(event)
#define signal_set(event, number, callback, arg) evsignal_set(event, number, callback, arg)
#define signal_add(event, timeout) event_add((event), (timeout))
#define signal_del(event) event_del(event)
#define signal_pending(event, deadline) event_pending((event), EV_SIGNAL, (deadline))
#define signal_initialized(event) event_initialized(event)

/* Older names of event_get_fd() and event_get_signal(). */
#ifndef EVENT_FD
#define EVENT_FD(event) ((int)event_get_fd(event))
#define EVENT_SIGNAL(event) event_get_signal(event)
#endif

/** Returns a new base, which becomes the current one. Failure is fatal. */
struct event_base *event_init(void);

/**
 * `event_assign` on the current base. Without one, call `event_base_set` before using the event.
 *
 * Mixing `EV_SIGNAL` with I/O aborts.
 *
 * Requires: As for `event_assign`.
 */
void event_set(struct event *event,
               evutil_socket_t fd,
               short events,
               void (*callback)(evutil_socket_t, short, void*),
               void *arg);

/** `event_base_dispatch` on the current base; -1 if there is none. */
int event_dispatch(void);

/** `event_base_loop` on the current base; -1 if there is none. */
int event_loop(int flags);

/** `event_base_loopbreak` on the current base; -1 if there is none. */
int event_loopbreak(void);

/**
 * `event_base_loopexit` on the current base; -1 if there is none.
 *
 * Requires: `delay` is NULL or readable.
 */
int event_loopexit(const struct timeval *delay);

/**
 * `event_base_once` on the current base; -1 if there is none.
 *
 * Requires: `callback` can be called with `arg`, and `timeout` is NULL or readable.
 */
int event_once(evutil_socket_t fd,
               short events,
               void (*callback)(evutil_socket_t, short, void*),
               void *arg,
               const struct timeval *timeout);

/** `event_base_priority_init` on the current base; -1 if there is none. */
int event_priority_init(int count);

/** `event_base_get_method` on the current base; NULL if there is none. */
const char *event_get_method(void);

#ifdef __cplusplus
}
#endif

#endif
