/*
 * The event loop: bases, and events for descriptors, signals and timeouts.
 *
 * An event is *idle* once assigned, *pending* once added, and *active* while its callback is
 * queued. A base runs the callbacks of its active events, most urgent first.
 *
 * Generated from src/capi/event/ by `make headers`.
 */

#ifndef EVENT2_EVENT_H_INCLUDED_
#define EVENT2_EVENT_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#include <stdio.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct event;
struct event_base;
struct event_config;
struct timeval;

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

/** A timeout has expired. Assigning it has no effect: any event can be added with a timeout. */
#define EV_TIMEOUT 0x01

/** The descriptor can be read. */
#define EV_READ 0x02

/** The descriptor can be written. */
#define EV_WRITE 0x04

/** A signal has arrived. The event's descriptor is the signal's number. */
#define EV_SIGNAL 0x08

/** Stay pending after each callback, and start the timeout again. */
#define EV_PERSIST 0x10

/** Report only changes in readiness, on a base that has `EV_FEATURE_ET`. */
#define EV_ET 0x20

/** `event_del` does not wait for a callback on another thread. Free with `event_free_finalize`. */
#define EV_FINALIZE 0x40

/** The peer has closed, on a base that has `EV_FEATURE_EARLY_CLOSE`. */
#define EV_CLOSED 0x80

/** A base has fewer priorities than this. */
#define EVENT_MAX_PRIORITIES 256

/** The severity of messages that appear only after `event_enable_debug_logging`. */
#define EVENT_LOG_DEBUG 0

/** The severity of information. */
#define EVENT_LOG_MSG 1

/** The severity of a failure that the program survives. */
#define EVENT_LOG_WARN 2

/** The severity of a fatal error. */
#define EVENT_LOG_ERR 3

/** Wait until something is active, and return when everything active has run. */
#define EVLOOP_ONCE 0x01

/** Never wait, and return when a poll finds nothing to run. */
#define EVLOOP_NONBLOCK 0x02

/** Go on waiting when no event is pending. */
#define EVLOOP_NO_EXIT_ON_EMPTY 0x04

/** The flags of `event_config_set_flag`. */
enum event_base_config_flag {
    /** Make no lock, even if thread callbacks are installed. Only one thread may use the base. */
    EVENT_BASE_FLAG_NOLOCK = 0x01,
    /** Ignore the `EVENT_*` and `EVENTIDE_*` environment variables. */
    EVENT_BASE_FLAG_IGNORE_ENV = 0x02,
    /** It has no effect: on Windows too, the library starts no thread and uses no overlapped I/O. */
    EVENT_BASE_FLAG_STARTUP_IOCP = 0x04,
    /** Read the clock whenever the time is needed, not once for each turn of the loop. */
    EVENT_BASE_FLAG_NO_CACHE_TIME = 0x08,
    /** Tell epoll of changes only before each wait. Not for descriptors that have duplicates. */
    EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST = 0x10,
    /** Under epoll, do not round waits up to whole milliseconds. */
    EVENT_BASE_FLAG_PRECISE_TIMER = 0x20,
    /** Open no timerfd for `EVENT_BASE_FLAG_PRECISE_TIMER`, and so round waits after all. */
    EVENT_BASE_FLAG_EPOLL_DISALLOW_TIMERFD = 0x40,
    /** Block signals and read them from a signalfd. Other threads must block them too. */
    EVENT_BASE_FLAG_USE_SIGNALFD = 0x80
};

/** What a back end can do. */
enum event_method_feature {
    /** Events with `EV_ET` are edge-triggered. */
    EV_FEATURE_ET = 0x01,
    /** Idle descriptors cost nothing in each turn of the loop. */
    EV_FEATURE_O1 = 0x02,
    /** Regular files can be watched too. */
    EV_FEATURE_FDS = 0x04,
    /** `EV_CLOSED` is reported. */
    EV_FEATURE_EARLY_CLOSE = 0x08
};

/** Called with an event's descriptor or signal, the `EV_*` bits that happened, and its argument. */
typedef void (*event_callback_fn)(evutil_socket_t, short, void*);

/** Called with an event that the library has finished with, and its argument. */
typedef void (*event_finalize_callback_fn)(struct event*, void*);

/** Called with an `EVENT_LOG_*` severity and one line of text, which lasts only for the call. */
typedef void (*event_log_cb)(int severity, const char *message);

/** Called with the exit status after a fatal error. If it returns, the process exits. */
typedef void (*event_fatal_cb)(int status);

/** Called for each event by `event_base_foreach_event`. A result other than 0 ends the walk. */
typedef int (*event_base_foreach_event_cb)(const struct event_base*, const struct event*, void*);

/** Returns a base with the default configuration, to be freed with `event_base_free`, or NULL. */
struct event_base *event_base_new(void);

/**
 * Returns a base on the best back end that `config` allows, or NULL if there is none.
 *
 * Requires: `config` is NULL, for the defaults, or live. It stays the caller's.
 */
struct event_base *event_base_new_with_config(const struct event_config *config);

/**
 * Runs the finalizers that are queued, leaves every event idle, and frees the base.
 *
 * The program's events and descriptors stay its own to free. NULL means the current base.
 *
 * Requires: `base` is NULL or live, and is not used again.
 */
void event_base_free(struct event_base *base);

/**
 * Like `event_base_free`, but queued finalizers are not run.
 *
 * Requires: `base` is NULL or live, and is not used again.
 */
void event_base_free_nofinalize(struct event_base *base);

/**
 * Gives a base kernel objects of its own, as a child process must after `fork`.
 *
 * Events stay pending or active. Returns 0, or -1 if one can no longer be watched.
 *
 * Requires: `base` is live.
 */
int event_reinit(struct event_base *base);

/**
 * Gives a base priorities from 0, the most urgent, to `count - 1`. New events get `count / 2`.
 *
 * Returns 0, or -1 if any event is active or `count` is not between 1 and 255.
 *
 * Requires: `base` is live.
 */
int event_base_priority_init(struct event_base *base, int count);

/**
 * Returns how many priorities a base has. NULL means the current base; with none, -1.
 *
 * Requires: `base` is NULL or live.
 */
int event_base_get_npriorities(struct event_base *base);

/**
 * Returns a token to use on this base in place of `duration`, or NULL after 256 different ones.
 *
 * Events that share a token time out in the order in which they were added. The base owns the
 * token, and copies of it work too. Plain timeouts are just as fast.
 *
 * Requires: `base` is live, and `duration` is readable.
 */
const struct timeval *event_base_init_common_timeout(struct event_base *base,
                                                     const struct timeval *duration);

/**
 * Stores the time of day as of the last poll, or the present time outside a callback. Returns 0.
 *
 * Requires: `base` is live, or NULL for the current base. `time` is writable.
 */
int event_base_gettimeofday_cached(struct event_base *base, struct timeval *time);

/**
 * In a callback, reads the clock again, so that timeouts added next count from now.
 *
 * Returns 0, or -1 if there is no base.
 *
 * Requires: `base` is live, or NULL for the current base.
 */
int event_base_update_cache_time(struct event_base *base);

/**
 * Stores the present time on the clock that a base's timeouts use. Returns 0, or -1 for NULL.
 *
 * Requires: `base` is NULL or live, and `time` is NULL or writable.
 */
int event_gettime_monotonic(struct event_base *base, struct timeval *time);

/** Returns the names of the back ends, best first, then NULL. The array is static. */
const char **event_get_supported_methods(void);

/** Returns a configuration with the defaults, to be freed with `event_config_free`, or NULL. */
struct event_config *event_config_new(void);

/**
 * Frees a configuration. Bases that were made from it are not affected.
 *
 * Requires: `config` is NULL or live, and is not used again.
 */
void event_config_free(struct event_config *config);

/**
 * Rules out the back end named `method`; an unknown name is ignored. Returns 0, or -1 for NULL.
 *
 * Requires: `config` is NULL or live, and `method` is NULL or a string.
 */
int event_config_avoid_method(struct event_config *config, const char *method);

/**
 * Sets the `EV_FEATURE_*` bits that a back end must have. Returns 0, or -1 for NULL.
 *
 * Requires: `config` is NULL or live.
 */
int event_config_require_features(struct event_config *config, int features);

/**
 * Adds `EVENT_BASE_FLAG_*` bits to those already set. Returns 0, or -1 for NULL.
 *
 * Requires: `config` is NULL or live.
 */
int event_config_set_flag(struct event_config *config, int flag);

/** Accepts a hint that matters only on Windows. Returns 0, or -1 for a NULL configuration. */
int event_config_set_num_cpus_hint(struct event_config *config, int cpus);

/**
 * Makes the loop poll again after `max_interval` or `max_callbacks`, so that urgent events are
 * not kept waiting by those whose priority number is `min_priority` or more.
 *
 * NULL and a negative count mean no limit. Returns 0, or -1 for a NULL configuration.
 *
 * Requires: `config` is NULL or live, and `max_interval` is NULL or readable.
 */
int event_config_set_max_dispatch_interval(struct event_config *config,
                                           const struct timeval *max_interval,
                                           int max_callbacks,
                                           int min_priority);

/** Returns a stand-in that makes an event its own callback's argument. It is not to be freed. */
void *event_self_cbarg(void);

/**
 * Returns an idle event that will wait for the `EV_*` bits in `events` on `fd`, which is a
 * descriptor, a signal's number, or -1. Free it with `event_free`.
 *
 * Returns NULL without memory, or if `events` mixes `EV_SIGNAL` with I/O.
 *
 * Requires: `base` is live, or NULL for the current base. `callback` can be called with `arg`.
 */
struct event *event_new(struct event_base *base,
                        evutil_socket_t fd,
                        short events,
                        event_callback_fn callback,
                        void *arg);

/**
 * Like `event_new`, in memory that the caller owns. Returns 0 or -1.
 *
 * Requires: As for `event_new`. `event` is not pending or active, and is not moved or freed while it is.
 */
int event_assign(struct event *event,
                 struct event_base *base,
                 evutil_socket_t fd,
                 short events,
                 event_callback_fn callback,
                 void *arg);

/**
 * Deletes an event as `event_del` does, and frees it. Its own callback may do this.
 *
 * Requires: `event` is NULL or came from `event_new`, and is not used again.
 */
void event_free(struct event *event);

/**
 * Makes an event pending. A `timeout` replaces any that is running; NULL leaves that alone.
 *
 * Returns 0, or -1 with the event unchanged.
 *
 * Requires: `event` is assigned, and `timeout` is NULL or readable.
 */
int event_add(struct event *event, const struct timeval *timeout);

/**
 * Makes an event idle, cancelling a queued callback. Returns 0, or -1 if it has no base.
 *
 * If its callback is running on another thread this waits for it, unless it has `EV_FINALIZE`.
 *
 * Requires: `event` is assigned or zeroed.
 */
int event_del(struct event *event);

/**
 * Like `event_del`, but it waits even for an event with `EV_FINALIZE`.
 *
 * Requires: `event` is assigned or zeroed.
 */
int event_del_block(struct event *event);

/**
 * Like `event_del`, but it never waits.
 *
 * Requires: `event` is assigned or zeroed.
 */
int event_del_noblock(struct event *event);

/**
 * Cancels an event's timeout and leaves the rest pending. Returns 0, or -1 if it has no base.
 *
 * Requires: `event` is assigned or zeroed.
 */
int event_remove_timer(struct event *event);

/**
 * Queues an event's callback with the bits in `result`, whether or not the event is pending.
 *
 * A signal event is called `calls` times; for others that is ignored.
 *
 * Requires: `event` is assigned or zeroed.
 */
void event_active(struct event *event, int result, short calls);

/**
 * Returns those of the bits in `events` that an event is pending or active for.
 *
 * If that includes `EV_TIMEOUT`, the time of day at which it expires is stored in `deadline`.
 *
 * Requires: `event` is assigned or zeroed, and `deadline` is NULL or writable.
 */
int event_pending(const struct event *event, short events, struct timeval *deadline);

/**
 * Sets an event's priority. Returns 0, or -1 if it is active or its base has no such priority.
 *
 * Requires: `event` is assigned.
 */
int event_priority_set(struct event *event, int priority);

/**
 * Moves an event to `base`, with that base's default priority. Returns 0, or -1 unless it is idle.
 *
 * Requires: `base` is live, and `event` is assigned.
 */
int event_base_set(struct event_base *base, struct event *event);

/**
 * Deletes an event without waiting, and has the loop call `finalizer` once no callback of it is
 * running. The library does not touch the event after that. `flags` is 0. Returns 0 or -1.
 *
 * Requires: `event` is assigned, and `finalizer` can be called with it and its argument.
 */
int event_finalize(unsigned int flags, struct event *event, event_finalize_callback_fn finalizer);

/**
 * Like `event_finalize`, and the event is freed when `finalizer` returns.
 *
 * Requires: As for `event_finalize`, and `event` came from `event_new`.
 */
int event_free_finalize(unsigned int flags,
                        struct event *event,
                        event_finalize_callback_fn finalizer);

/**
 * Has `callback` called once: when `fd` is ready for the I/O in `events`, or after `timeout`.
 *
 * With `EV_TIMEOUT` alone, a NULL timeout means at once. The request cannot be cancelled, and the
 * base owns it. Returns 0, or -1 on failure and for `EV_SIGNAL` or `EV_PERSIST`.
 *
 * Requires: `base` is NULL, which gives -1, or live. `timeout` is NULL or readable.
 */
int event_base_once(struct event_base *base,
                    evutil_socket_t fd,
                    short events,
                    event_callback_fn callback,
                    void *arg,
                    const struct timeval *timeout);

/**
 * Activates each event that is pending on `fd` with those of `events` that it waits for.
 *
 * With `EV_TIMEOUT`, it instead times out each event on `fd` that has a timeout running.
 *
 * Requires: `base` is live.
 */
void event_base_active_by_fd(struct event_base *base, evutil_socket_t fd, short events);

/**
 * Activates each event that is pending on the signal `number`.
 *
 * Requires: `base` is live.
 */
void event_base_active_by_signal(struct event_base *base, int number);

/**
 * Marks an idle event as no longer assigned, so that debug mode can forget its memory.
 *
 * Requires: `event` is assigned and idle.
 */
void event_debug_unassign(struct event *event);

/** Returns the libevent version that this library stands for, as a static string. */
const char *event_get_version(void);

/** Returns that version as a number, with a byte each for major, minor and patch from the top. */
uint32_t event_get_version_number(void);

/**
 * Sends log messages to `callback`, or for NULL to stderr.
 *
 * Requires: `callback` can be called at any time, on any thread.
 */
void event_set_log_callback(event_log_cb callback);

/**
 * Has `callback` called when a fatal error is about to end the process; NULL removes it.
 *
 * Requires: `callback` does not use the library.
 */
void event_set_fatal_callback(event_fatal_cb callback);

/** Turns debug messages on with `EVENT_DBG_ALL`, or off with `EVENT_DBG_NONE`. */
void event_enable_debug_logging(uint32_t which);

/**
 * Makes the library abort when an added event is assigned again, or an unassigned one is used.
 *
 * Calling it twice, or after any base or event has been made, is fatal.
 */
void event_enable_debug_mode(void);

/**
 * Makes the library get its memory from these functions; NULL stands for libc's.
 *
 * Requires: They behave as libc's do, and can resize and free any block that is still in use.
 */
void event_set_mem_functions(void *(*malloc_fn)(size_t size),
                             void *(*realloc_fn)(void *block, size_t size),
                             void (*free_fn)(void *block));

/**
 * Frees what the library holds for the whole process, so that leak checkers find nothing.
 *
 * It also ends debug mode and forgets the thread callbacks. Objects made earlier must not be used.
 */
void libevent_global_shutdown(void);

/** Returns the size of `struct event`, for programs that allocate one without its definition. */
size_t event_get_struct_event_size(void);

/**
 * Returns 1 for an event that has been assigned, and 0 for zeroed memory.
 *
 * Requires: `event` is assigned or zeroed.
 */
int event_initialized(const struct event *event);

/**
 * Returns an event's descriptor, or its signal's number.
 *
 * Requires: `event` is assigned.
 */
evutil_socket_t event_get_fd(const struct event *event);

/**
 * Returns an event's base.
 *
 * Requires: `event` is assigned.
 */
struct event_base *event_get_base(const struct event *event);

/**
 * Returns the `EV_*` bits that an event was assigned.
 *
 * Requires: `event` is assigned.
 */
short event_get_events(const struct event *event);

/**
 * Returns an event's callback.
 *
 * Requires: `event` is assigned.
 */
event_callback_fn event_get_callback(const struct event *event);

/**
 * Returns the argument of an event's callback.
 *
 * Requires: `event` is assigned.
 */
void *event_get_callback_arg(const struct event *event);

/**
 * Returns an event's priority.
 *
 * Requires: `event` is assigned.
 */
int event_get_priority(const struct event *event);

/**
 * Stores what an event was assigned, in those of the places that are not NULL.
 *
 * Requires: `event` is assigned, and each other pointer is NULL or writable.
 */
void event_get_assignment(const struct event *event,
                          struct event_base **base,
                          evutil_socket_t *fd,
                          short *events,
                          event_callback_fn *callback,
                          void **arg);

/**
 * Returns the name of a base's back end, as a static string.
 *
 * Requires: `base` is live.
 */
const char *event_base_get_method(const struct event_base *base);

/**
 * Returns how a base catches signals, as a static string: "signal" or "signalfd_signal".
 *
 * Requires: `base` is live.
 */
const char *event_base_get_signal_method(const struct event_base *base);

/**
 * Returns the `EV_FEATURE_*` bits of a base's back end.
 *
 * Requires: `base` is live.
 */
int event_base_get_features(const struct event_base *base);

/**
 * Returns the event whose callback the calling thread is in, or NULL.
 *
 * Requires: `base` is live.
 */
struct event *event_base_get_running_event(struct event_base *base);

/**
 * Returns the sum of the `EVENT_BASE_COUNT_*` tallies in `kinds`.
 *
 * An event counts as added once for its descriptor or signal, once for its timeout, and once
 * while it is active.
 *
 * Requires: `base` is live.
 */
int event_base_get_num_events(struct event_base *base, unsigned int kinds);

/**
 * Returns the sum of the highest values of the tallies in `kinds`, and zeroes those if `clear`.
 *
 * Requires: `base` is live.
 */
int event_base_get_max_events(struct event_base *base, unsigned int kinds, int clear);

/**
 * Calls `visit` for each pending or active event, with the base locked.
 *
 * Returns the first of its results that is not 0, or 0; and -1 for NULL or without memory.
 *
 * Requires: `base` is NULL or live. `visit` does not change the base or any of its events.
 */
int event_base_foreach_event(struct event_base *base, event_base_foreach_event_cb visit, void *arg);

/**
 * Writes a line to `output` for each pending or active event, for a person to read.
 *
 * Requires: `base` is live, and `output` is open for writing.
 */
void event_base_dump_events(struct event_base *base, FILE *output);

/**
 * Waits for events and runs their callbacks, as the `EVLOOP_*` bits in `flags` say.
 *
 * Returns 1 when no event is pending or active, 0 when stopped or ended by a flag, and -1 if
 * polling fails or the base is running already.
 *
 * Requires: `base` is NULL, which gives -1, or live.
 */
int event_base_loop(struct event_base *base, int flags);

/**
 * The same as `event_base_loop` with no flags.
 *
 * Requires: `base` is NULL, which gives -1, or live.
 */
int event_base_dispatch(struct event_base *base);

/**
 * Stops the loop at the end of the turn in which `delay` has passed; NULL means no delay.
 *
 * Until then the request counts as a pending event. Returns 0, or -1 on failure.
 *
 * Requires: `base` is NULL, which gives -1, or live. `delay` is NULL or readable.
 */
int event_base_loopexit(struct event_base *base, const struct timeval *delay);

/**
 * Stops a running loop when the current callback returns. Returns 0, or -1 for NULL.
 *
 * Requires: `base` is NULL or live.
 */
int event_base_loopbreak(struct event_base *base);

/**
 * Makes the loop poll again when the current callback returns. Returns 0, or -1 for NULL.
 *
 * Requires: `base` is NULL or live.
 */
int event_base_loopcontinue(struct event_base *base);

/**
 * Returns whether `event_base_loopexit` has taken effect since the loop last started.
 *
 * Requires: `base` is live.
 */
int event_base_got_exit(struct event_base *base);

/**
 * Returns whether `event_base_loopbreak` has been called since the loop last started.
 *
 * Requires: `base` is live.
 */
int event_base_got_break(struct event_base *base);

#ifdef __cplusplus
}
#endif

#endif
