#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#include <sys/types.h>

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
