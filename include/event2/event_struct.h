/*
 * The layout of `struct event`, for programs that embed one.
 *
 * Programs may read the descriptor, base, events, result, flags, priority, callback, argument and
 * deadline. The other fields keep libevent's names and sizes, but what they hold is private.
 *
 * Generated from src/capi/event_struct/ by `make headers`.
 */

#ifndef EVENT2_EVENT_STRUCT_H_INCLUDED_
#define EVENT2_EVENT_STRUCT_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/keyvalq_struct.h>
#include <event2/util.h>

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The bits of evcb_flags. SIGNAL, INTERNAL and ACTIVE_LATER are never set on an event. */
#define EVLIST_TIMEOUT 0x01 /* its timeout is running */
#define EVLIST_INSERTED 0x02 /* it waits for its descriptor or signal */
#define EVLIST_SIGNAL 0x04
#define EVLIST_ACTIVE 0x08 /* its callback is queued */
#define EVLIST_INTERNAL 0x10
#define EVLIST_ACTIVE_LATER 0x20
#define EVLIST_FINALIZING 0x40 /* it has been given a finalizer */
#define EVLIST_INIT 0x80 /* it has been assigned */
#define EVLIST_ALL 0xff

struct event;
struct event_base;

/** The part of an event that waits in an active queue. */
struct event_callback {
	struct {
		struct event_callback *tqe_next, **tqe_prev;
	} evcb_active_next;
	short evcb_flags;
	ev_uint8_t evcb_pri;
	ev_uint8_t evcb_closure;
	union {
		void (*evcb_callback)(evutil_socket_t, short, void *);
		void (*evcb_selfcb)(struct event_callback *, void *);
		void (*evcb_evfinalize)(struct event *, void *);
		void (*evcb_cbfinalize)(struct event_callback *, void *);
	} evcb_cb_union;
	void *evcb_arg;
};

/** Something to wait for, and the callback for it. Set it up with event_assign(). */
struct event {
	struct event_callback ev_evcallback;
	union {
		struct {
			struct event *tqe_next, **tqe_prev;
		} ev_next_with_common_timeout;
#ifdef EVENTIDE_ABI_2_2
		size_t min_heap_idx;
#else
		int min_heap_idx;
#endif
	} ev_timeout_pos;
	evutil_socket_t ev_fd;
#ifdef EVENTIDE_ABI_2_2
	short ev_events;
	short ev_res;
#endif
	struct event_base *ev_base;
	union {
		struct {
			struct {
				struct event *le_next, **le_prev;
			} ev_io_next;
			struct timeval ev_timeout;
		} ev_io;
		struct {
			struct {
				struct event *le_next, **le_prev;
			} ev_signal_next;
			short ev_ncalls;
			short *ev_pncalls;
		} ev_signal;
	} ev_;
#ifndef EVENTIDE_ABI_2_2
	short ev_events;
	short ev_res;
#endif
	struct timeval ev_timeout;
};

/* Heads for lists of events in the style of <sys/queue.h>. The library does not use them. */
struct event_list {
	struct event *tqh_first, **tqh_last;
};
struct event_dlist {
	struct event *lh_first;
};

#ifdef __cplusplus
}
#endif

#endif
