/*
 * Bufferevents that speak TLS, through the OpenSSL or Mbed TLS that the program itself has loaded.
 *
 * The program reads and writes plain text. The event callback gets `BEV_EVENT_CONNECTED` when the
 * handshake is over, and `BEV_EVENT_EOF` for the peer's close_notify, after all data. Certificates
 * are checked only if the TLS library is told to: see `SSL_set_verify` and `SSL_set1_host`, or
 * `mbedtls_ssl_conf_authmode` and `mbedtls_ssl_set_hostname`.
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
struct mbedtls_ssl_config;
struct mbedtls_ssl_context;
struct ssl_st;

/** A context from `bufferevent_mbedtls_dyncontext_new`. */
typedef struct mbedtls_ssl_context mbedtls_dyncontext;

/**
 * The connection's closing without close_notify is `BEV_EVENT_EOF`, not `BEV_EVENT_ERROR`. Safe only
 * for a protocol that marks the end of its own messages, as anyone on the path can close it.
 */
#define BUFFEREVENT_SSL_DIRTY_SHUTDOWN 1

/** Pieces of the output are joined before they are encrypted, giving fewer and fuller records. */
#define BUFFEREVENT_SSL_BATCH_WRITE 2

/** How far a TLS connection has got when a bufferevent is made from it. */
enum bufferevent_ssl_state {
    /** Its handshake is over. */
    BUFFEREVENT_SSL_OPEN = 0,
    /** It is to shake hands as the client. */
    BUFFEREVENT_SSL_CONNECTING = 1,
    /** It is to shake hands as the server. */
    BUFFEREVENT_SSL_ACCEPTING = 2
};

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

/**
 * Allocates an Mbed TLS context and sets it up with `config`. Only such a context can be handed
 * over with `BEV_OPT_CLOSE_ON_FREE`.
 *
 * Returns NULL if there is no memory, if `mbedtls_ssl_setup` fails, or with a warning if the
 * program's Mbed TLS hides its functions.
 *
 * Requires: `config` outlives the context.
 */
struct mbedtls_ssl_context *bufferevent_mbedtls_dyncontext_new(struct mbedtls_ssl_config *config);

/**
 * Frees a context that no bufferevent owns. NULL is ignored.
 *
 * Requires: `ssl` came from `bufferevent_mbedtls_dyncontext_new`, and is not used again.
 */
void bufferevent_mbedtls_dyncontext_free(struct mbedtls_ssl_context *ssl);

/**
 * Like `bufferevent_openssl_socket_new`, with an Mbed TLS context whose config gives its role.
 *
 * It calls `mbedtls_ssl_set_bio` as soon as it has a descriptor, and what it sets lasts until the
 * loop has run after `bufferevent_free`. A second connection resets the context.
 *
 * Requires: `base` is live, and so is `ssl` until the bufferevent is freed.
 */
struct bufferevent *bufferevent_mbedtls_socket_new(struct event_base *base,
                                                   evutil_socket_t fd,
                                                   struct mbedtls_ssl_context *ssl,
                                                   enum bufferevent_ssl_state state,
                                                   int options);

/**
 * Like `bufferevent_mbedtls_socket_new`, through `underlying`, whose callbacks it takes over.
 *
 * Requires: `base` is live, `underlying` is a live bufferevent of that base, and `ssl` is live until the
 * new one is freed.
 */
struct bufferevent *bufferevent_mbedtls_filter_new(struct event_base *base,
                                                   struct bufferevent *underlying,
                                                   struct mbedtls_ssl_context *ssl,
                                                   enum bufferevent_ssl_state state,
                                                   int options);

/**
 * Returns the bufferevent's Mbed TLS context, or NULL if it has none.
 *
 * Requires: `bev` is a live bufferevent.
 */
struct mbedtls_ssl_context *bufferevent_mbedtls_get_ssl(struct bufferevent *bev);

/**
 * The same as `bufferevent_ssl_renegotiate`. It fails if Mbed TLS was built without renegotiation.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_mbedtls_renegotiate(struct bufferevent *bev);

/**
 * Takes the newest of the codes that failures left, or returns 0 if there are no more. Cast to
 * `int`, it is a negative `MBEDTLS_ERR_*` value, and suits `mbedtls_strerror`.
 *
 * Requires: `bev` is a live bufferevent.
 */
unsigned long bufferevent_get_mbedtls_error(struct bufferevent *bev);

/**
 * The same as `bufferevent_openssl_get_allow_dirty_shutdown`.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_mbedtls_get_allow_dirty_shutdown(struct bufferevent *bev);

/**
 * The same as `bufferevent_openssl_set_allow_dirty_shutdown`.
 *
 * Requires: `bev` is a live bufferevent.
 */
void bufferevent_mbedtls_set_allow_dirty_shutdown(struct bufferevent *bev, int allow);

/**
 * Makes a bufferevent that speaks TLS on the socket `fd`. With -1 it uses the descriptor that
 * `ssl` has, or else waits for `bufferevent_setfd` or a connect.
 *
 * The handshake starts from the loop. `BEV_OPT_CLOSE_ON_FREE` hands over `ssl` and the socket;
 * `ssl` is then freed even if this call fails. Freeing the bufferevent sends no close_notify.
 *
 * Returns NULL on failure, if `ssl` has a descriptor other than `fd`, or with a warning if the
 * OpenSSL that made `ssl` hides its functions. In that last case `ssl` cannot be freed.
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
 * Returns the bufferevent's `SSL`, or NULL if it has none.
 *
 * Requires: `bev` is a live bufferevent.
 */
struct ssl_st *bufferevent_openssl_get_ssl(struct bufferevent *bev);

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

#ifdef __cplusplus
}
#endif

#endif
