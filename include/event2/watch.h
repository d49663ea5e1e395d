/*
 * Watchers: callbacks just before and just after each poll, for measuring a loop or joining it to
 * another. They run in the order in which they were made, and do not keep the loop alive.
 *
 * Generated from src/capi/watch/ by `make headers`.
 */

#ifndef EVENT2_WATCH_H_INCLUDED_
#define EVENT2_WATCH_H_INCLUDED_

#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct event_base;
struct evwatch;
struct evwatch_check_cb_info;
struct evwatch_prepare_cb_info;
struct timeval;

/** Called before the loop polls. `info` lasts only for the call. */
typedef void (*evwatch_prepare_cb)(struct evwatch *watcher,
                                   const struct evwatch_prepare_cb_info *info,
                                   void *arg);

/** Called after the loop has polled, before any event's callback. */
typedef void (*evwatch_check_cb)(struct evwatch *watcher,
                                 const struct evwatch_check_cb_info *info,
                                 void *arg);

/**
 * Returns a watcher that runs before each poll, or NULL. Freeing the base frees it too.
 *
 * Requires: `base` is live, and `callback` can be called with `arg`.
 */
struct evwatch *evwatch_prepare_new(struct event_base *base,
                                    evwatch_prepare_cb callback,
                                    void *arg);

/**
 * Returns a watcher that runs after each poll, or NULL. Freeing the base frees it too.
 *
 * Requires: `base` is live, and `callback` can be called with `arg`.
 */
struct evwatch *evwatch_check_new(struct event_base *base, evwatch_check_cb callback, void *arg);

/**
 * Returns a watcher's base.
 *
 * Requires: `watcher` is live.
 */
struct event_base *evwatch_base(struct evwatch *watcher);

/**
 * Frees a watcher. Its own callback may do this.
 *
 * Requires: `watcher` is live, and is not used again.
 */
void evwatch_free(struct evwatch *watcher);

/**
 * Stores the longest that the coming poll will wait and returns 1, or returns 0 if it has no limit.
 *
 * Requires: `info` is the one that the running callback was given, and `timeout` is writable.
 */
int evwatch_prepare_get_timeout(const struct evwatch_prepare_cb_info *info,
                                struct timeval *timeout);

#ifdef __cplusplus
}
#endif

#endif
