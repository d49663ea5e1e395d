/*
 * The bufferevent calls of libevent 1.4. New code uses <event2/bufferevent.h>.
 *
 * Generated from src/capi/bufferevent_compat/ by `make headers`.
 */

#ifndef EVENT2_BUFFEREVENT_COMPAT_H_INCLUDED_
#define EVENT2_BUFFEREVENT_COMPAT_H_INCLUDED_

#include <event2/visibility.h>
#include <event2/bufferevent.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bufferevent;

/* The old names of the callback types. */
#define evbuffercb bufferevent_data_cb
#define everrorcb bufferevent_event_cb

/* The old names of the event callback's bits. */
#define EVBUFFER_READ BEV_EVENT_READING
#define EVBUFFER_WRITE BEV_EVENT_WRITING
#define EVBUFFER_EOF BEV_EVENT_EOF
#define EVBUFFER_ERROR BEV_EVENT_ERROR
#define EVBUFFER_TIMEOUT BEV_EVENT_TIMEOUT

/* The two buffers of the bufferevent `x`. */
#define EVBUFFER_INPUT(x) bufferevent_get_input(x)
#define EVBUFFER_OUTPUT(x) bufferevent_get_output(x)

/**
 * Makes a socket bufferevent with these callbacks and no options, on the current base or the one
 * later given to bufferevent_base_set(). Freeing it leaves `fd` open.
 *
 * Returns NULL if memory runs out.
 *
 * Requires: The callbacks may be called with `cbarg`.
 */
struct bufferevent *bufferevent_new(evutil_socket_t fd,
                                    bufferevent_data_cb readcb,
                                    bufferevent_data_cb writecb,
                                    bufferevent_event_cb errorcb,
                                    void *cbarg);

/**
 * Like bufferevent_set_timeouts(), in seconds. 0 means for ever.
 *
 * Requires: `bev` is a live bufferevent.
 */
void bufferevent_settimeout(struct bufferevent *bev, int timeout_read, int timeout_write);

#ifdef __cplusplus
}
#endif

#endif
