/*
 * Listeners: accept connections on a stream socket, and hand each one to a callback.
 *
 * Generated from src/capi/listener/ by `make headers`.
 */

#ifndef EVENT2_LISTENER_H_INCLUDED_
#define EVENT2_LISTENER_H_INCLUDED_

#include <event2/event.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evconnlistener;
struct event_base;
struct sockaddr;

/** Accepted sockets block. By default they do not. */
#define LEV_OPT_LEAVE_SOCKETS_BLOCKING (1u << 0)

/** `evconnlistener_free` closes the listening socket. */
#define LEV_OPT_CLOSE_ON_FREE (1u << 1)

/** Every socket that the listener makes or accepts is closed on `exec`. */
#define LEV_OPT_CLOSE_ON_EXEC (1u << 2)

/** `evconnlistener_new_bind` sets `SO_REUSEADDR`, so a restarted server gets its port at once. */
#define LEV_OPT_REUSEABLE (1u << 3)

/** The listener may be used from several threads. Its lock is held during callbacks. */
#define LEV_OPT_THREADSAFE (1u << 4)

/** Nothing is accepted until `evconnlistener_enable`. */
#define LEV_OPT_DISABLED (1u << 5)

/**
 * `evconnlistener_new_bind` has the kernel hold each connection back until the client sends
 * something. Not for protocols in which the server speaks first.
 */
#define LEV_OPT_DEFERRED_ACCEPT (1u << 6)

/** `evconnlistener_new_bind` sets `SO_REUSEPORT`: listeners on one port share its connections. */
#define LEV_OPT_REUSEABLE_PORT (1u << 7)

/** `evconnlistener_new_bind` keeps IPv4 clients off an IPv6 socket. */
#define LEV_OPT_BIND_IPV6ONLY (1u << 8)

/** `evconnlistener_new_bind` lets IPv4 clients reach an IPv6 socket, whatever the system's default. */
#define LEV_OPT_BIND_IPV4_AND_IPV6 (1u << 9)

/** Receives a new connection, and owns `fd` from then on. `peer` lasts only for the call. */
typedef void (*evconnlistener_cb)(struct evconnlistener *listener,
                                  evutil_socket_t fd,
                                  struct sockaddr *peer,
                                  int socklen,
                                  void *arg);

/** Hears that accepting failed; `errno` says why. `arg` is that of the accept callback. */
typedef void (*evconnlistener_errorcb)(struct evconnlistener *listener, void *arg);

/**
 * Accepts connections on `fd`, a bound, non-blocking socket. `flags` are `LEV_OPT_*`.
 *
 * `backlog` goes to `listen`; -1 picks a default, and 0 says that the socket listens already.
 * If `cb` is NULL, nothing is accepted until `evconnlistener_set_cb`.
 *
 * Returns a listener for `evconnlistener_free`, or NULL with `errno` set and `fd` still open.
 *
 * Requires: `base` is a live base.
 */
struct evconnlistener *evconnlistener_new(struct event_base *base,
                                          evconnlistener_cb cb,
                                          void *arg,
                                          unsigned int flags,
                                          int backlog,
                                          evutil_socket_t fd);

/**
 * Like `evconnlistener_new`, on a new socket that is bound to `address` and has `SO_KEEPALIVE`.
 * `backlog` must not be 0.
 *
 * Returns NULL with `errno` set on failure, and leaves no socket behind.
 *
 * Requires: `base` is a live base, and `address` points to `socklen` bytes.
 */
struct evconnlistener *evconnlistener_new_bind(struct event_base *base,
                                               evconnlistener_cb cb,
                                               void *arg,
                                               unsigned int flags,
                                               int backlog,
                                               const struct sockaddr *address,
                                               int socklen);

/**
 * Stops accepting and frees the listener. Its own callbacks may do this; with
 * `LEV_OPT_CLOSE_ON_FREE` the socket is then closed when the callback returns.
 *
 * Requires: `listener` is a live listener, and is not used again.
 */
void evconnlistener_free(struct evconnlistener *listener);

/**
 * Starts accepting again. Returns 0, or -1 if the socket cannot be watched.
 *
 * Requires: `listener` is a live listener.
 */
int evconnlistener_enable(struct evconnlistener *listener);

/**
 * Stops accepting; new connections wait in the kernel's backlog. Returns 0.
 *
 * Requires: `listener` is a live listener.
 */
int evconnlistener_disable(struct evconnlistener *listener);

/**
 * Returns the base whose loop runs the listener.
 *
 * Requires: `listener` is a live listener.
 */
struct event_base *evconnlistener_get_base(struct evconnlistener *listener);

/**
 * Returns the listening socket.
 *
 * Requires: `listener` is a live listener.
 */
evutil_socket_t evconnlistener_get_fd(struct evconnlistener *listener);

/**
 * Replaces the accept callback and its argument. An enabled listener that had none starts to
 * accept; one whose callback becomes NULL closes the connections that come.
 *
 * Requires: `listener` is a live listener.
 */
void evconnlistener_set_cb(struct evconnlistener *listener, evconnlistener_cb cb, void *arg);

/**
 * Sets the callback for failures of `accept`, or removes it with NULL.
 *
 * The listener stays enabled, so a lasting failure such as `EMFILE` calls back on every turn of
 * the loop until the callback disables it. With no callback, a listener that is out of
 * descriptors or memory warns once and tries again ten times a second.
 *
 * Requires: `listener` is a live listener.
 */
void evconnlistener_set_error_cb(struct evconnlistener *listener, evconnlistener_errorcb errorcb);

#ifdef __cplusplus
}
#endif

#endif
