/*
 * Calls that Eventide has and libevent lacks. Test for them with `#ifdef EVENTIDE_VERSION`.
 *
 * Generated from src/capi/eventide/ by `make headers`.
 */

#ifndef EVENT2_EVENTIDE_H_INCLUDED_
#define EVENT2_EVENTIDE_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bufferevent;
struct timeval;

/**
 * Tells how a graceful close ended. `error` is 0 if everything was sent, and otherwise an `errno`
 * value: ETIMEDOUT, the connection's own error, or EIO if TLS or a filter failed.
 */
typedef void (*eventide_close_cb)(int error, void *arg);

/** Returns Eventide's own version, as a static string. `event_get_version` gives libevent's. */
const char *eventide_version(void);

/**
 * Sends what remains of a bufferevent's output, ends the stream, and then frees the bufferevent.
 * Call it in place of bufferevent_free(); it is safe in the bufferevent's callbacks, none of which
 * runs again.
 *
 * Filters are flushed with BEV_FINISHED, TLS sends close_notify, and the socket is shut down for
 * writing. Once the peer's system has taken every byte, or something fails, or `timeout` has
 * passed (NULL for no limit), the bufferevent is freed and `cb`, unless NULL, is called from the
 * loop. Input that arrives meanwhile is discarded.
 *
 * Returns 0, or -1 if memory runs out; the bufferevent is then still the caller's.
 *
 * Requires: `bev` is a live bufferevent that the caller owns, `timeout` is NULL or readable, and `cb` may be
 * called with `arg`.
 */
int eventide_bufferevent_close(struct bufferevent *bev,
                               const struct timeval *timeout,
                               eventide_close_cb cb,
                               void *arg);

#ifdef __cplusplus
}
#endif

#endif
