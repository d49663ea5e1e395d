#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#include <stdio.h>
#include <sys/types.h>

/** The libevent version that these headers stand for, as text and as a number. */
#define LIBEVENT_VERSION EVENT__VERSION
#define LIBEVENT_VERSION_NUMBER EVENT__NUMERIC_VERSION

/** Defined because event_set_mem_functions() exists. */
#define EVENT_SET_MEM_FUNCTIONS_IMPLEMENTED

/* What event_base_get_num_events() counts. Nothing is ever virtual. */
#define EVENT_BASE_COUNT_ACTIVE 1U
#define EVENT_BASE_COUNT_VIRTUAL 2U
#define EVENT_BASE_COUNT_ADDED 4U

/* The arguments of event_enable_debug_logging(). */
#define EVENT_DBG_NONE 0
#define EVENT_DBG_ALL 0xffffffffu

/* Older names of the log severities. */
#define _EVENT_LOG_DEBUG EVENT_LOG_DEBUG
#define _EVENT_LOG_MSG EVENT_LOG_MSG
#define _EVENT_LOG_WARN EVENT_LOG_WARN
#define _EVENT_LOG_ERR EVENT_LOG_ERR

/* Shorthand for events that wait only for a timeout. */
#define evtimer_new(base, callback, arg) event_new((base), -1, 0, (callback), (arg))
#define evtimer_assign(event, base, callback, arg) \
	event_assign((event), (base), -1, 0, (callback), (arg))
#define evtimer_add(event, timeout) event_add((event), (timeout))
#define evtimer_del(event) event_del(event)
#define evtimer_pending(event, deadline) event_pending((event), EV_TIMEOUT, (deadline))
#define evtimer_initialized(event) event_initialized(event)

/* Shorthand for persistent signal events. */
#define evsignal_new(base, number, callback, arg) \
	event_new((base), (number), EV_SIGNAL | EV_PERSIST, (callback), (arg))
#define evsignal_assign(event, base, number, callback, arg) \
	event_assign((event), (base), (number), EV_SIGNAL | EV_PERSIST, (callback), (arg))
#define evsignal_add(event, timeout) event_add((event), (timeout))
#define evsignal_del(event) event_del(event)
#define evsignal_pending(event, deadline) event_pending((event), EV_SIGNAL, (deadline))
#define evsignal_initialized(event) event_initialized(event)
#define event_get_signal(event) ((int)event_get_fd(event))

/* Shorthand for events that only the program activates. */
#define evuser_new(base, callback, arg) event_new((base), -1, 0, (callback), (arg))
#define evuser_trigger(event) event_active((event), 0, 0)
#define evuser_del(event) event_del(event)
#define evuser_pending(event, deadline) event_pending((event), 0, (deadline))
#define evuser_initialized(event) event_initialized(event)
