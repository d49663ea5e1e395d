/*
 * Bufferevents that speak TLS, through the OpenSSL 3 that the program itself has loaded.
 *
 * The program reads and writes plain text. The event callback gets `BEV_EVENT_CONNECTED` when the
 * handshake is over, and `BEV_EVENT_EOF` for the peer's close_notify, after all data. Certificates
 * are checked only if the `SSL` says so: see `SSL_set_verify` and `SSL_set1_host`.
 *
 * Generated from src/capi/bufferevent_ssl/ by `make headers`.
 */

#ifndef EVENT2_BUFFEREVENT_SSL_H_INCLUDED_
#define EVENT2_BUFFEREVENT_SSL_H_INCLUDED_

#include <event2/bufferevent.h>
#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bufferevent;
struct event_base;
struct ssl_st;

/**
 * The connection's closing without close_notify is `BEV_EVENT_EOF`, not `BEV_EVENT_ERROR`. Safe only
 * for a protocol that marks the end of its own messages, as anyone on the path can close it.
 */
#define BUFFEREVENT_SSL_DIRTY_SHUTDOWN 1

/** Pieces of the output are joined before they are encrypted, giving fewer and fuller records. */
#define BUFFEREVENT_SSL_BATCH_WRITE 2

/** How far an `SSL` has got when a bufferevent is made from it. */
enum bufferevent_ssl_state {
    /** Its handshake is over. */
    BUFFEREVENT_SSL_OPEN = 0,
    /** It is to shake hands as the client. */
    BUFFEREVENT_SSL_CONNECTING = 1,
    /** It is to shake hands as the server. */
    BUFFEREVENT_SSL_ACCEPTING = 2
};

/**
 * Makes a bufferevent that speaks TLS on the socket `fd`. With -1 it uses the descriptor that
 * `ssl` has, or else waits for `bufferevent_setfd` or a connect.
 *
 * The handshake starts from the loop. `BEV_OPT_CLOSE_ON_FREE` hands over `ssl` and the socket;
 * `ssl` is then freed even if this call fails. Freeing the bufferevent sends no close_notify.
 *
 * Returns NULL on failure, or if `ssl` has a descriptor other than `fd`.
 *
 * Requires: `base` and `ssl` are live.
 */
struct bufferevent *bufferevent_openssl_socket_new(struct event_base *base,
                                                   evutil_socket_t fd,
                                                   struct ssl_st *ssl,
                                                   enum bufferevent_ssl_state state,
                                                   int options);

/**
 * Makes a bufferevent that speaks TLS through `underlying`, whose callbacks it takes over.
 *
 * `BEV_OPT_CLOSE_ON_FREE` hands over `ssl` and `underlying`; `ssl` is then freed even if this call
 * fails. Returns NULL on failure.
 *
 * Requires: `base` and `ssl` are live, and `underlying` is a live bufferevent of that base.
 */
struct bufferevent *bufferevent_openssl_filter_new(struct event_base *base,
                                                   struct bufferevent *underlying,
                                                   struct ssl_st *ssl,
                                                   enum bufferevent_ssl_state state,
                                                   int options);

/**
 * Returns the bufferevent's `SSL`, or NULL if it is not of a TLS kind.
 *
 * Requires: `bev` is a live bufferevent.
 */
struct ssl_st *bufferevent_openssl_get_ssl(struct bufferevent *bev);

/**
 * Starts a new handshake, whose end is reported as `BEV_EVENT_CONNECTED` again. TLS 1.3 has no
 * renegotiation, so there it ends with nothing changed. A client should renegotiate only while
 * the server is silent: OpenSSL refuses data that crosses the handshake.
 *
 * Returns 0 if it is under way, 1 if it is over already, and -1 on failure or for another kind.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_ssl_renegotiate(struct bufferevent *bev);

/**
 * Takes the newest of the codes that a TLS failure left, or returns 0 if there are no more.
 *
 * The first three codes are kept. The oldest is `SSL_get_error`'s value; the others are from
 * OpenSSL's error queue, and suit `ERR_error_string`.
 *
 * Requires: `bev` is a live bufferevent.
 */
unsigned long bufferevent_get_openssl_error(struct bufferevent *bev);

/**
 * Returns 1 if `BUFFEREVENT_SSL_DIRTY_SHUTDOWN` is set, 0 if not, and -1 for another kind.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_openssl_get_allow_dirty_shutdown(struct bufferevent *bev);

/**
 * Sets `BUFFEREVENT_SSL_DIRTY_SHUTDOWN`, or clears it if `allow` is 0. Other kinds ignore this.
 *
 * Requires: `bev` is a live bufferevent.
 */
void bufferevent_openssl_set_allow_dirty_shutdown(struct bufferevent *bev, int allow);

/**
 * Returns the `BUFFEREVENT_SSL_*` flags, none at first, or `EV_UINT64_MAX` for another kind.
 *
 * Requires: `bev` is a live bufferevent.
 */
uint64_t bufferevent_ssl_get_flags(struct bufferevent *bev);

/**
 * Sets `flags`, and returns all the flags as they were. Returns `EV_UINT64_MAX` for another kind,
 * or if none of `flags` is known.
 *
 * Requires: `bev` is a live bufferevent.
 */
uint64_t bufferevent_ssl_set_flags(struct bufferevent *bev, uint64_t flags);

/**
 * Clears `flags`, with the results of `bufferevent_ssl_set_flags`.
 *
 * Requires: `bev` is a live bufferevent.
 */
uint64_t bufferevent_ssl_clear_flags(struct bufferevent *bev, uint64_t flags);

#ifdef __cplusplus
}
#endif

#endif
