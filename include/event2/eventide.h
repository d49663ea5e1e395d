/*
 * Calls that Eventide has and libevent lacks. Test for them with `#ifdef EVENTIDE_VERSION`.
 *
 * Generated from src/capi/eventide/ by `make headers`.
 */

#ifndef EVENT2_EVENTIDE_H_INCLUDED_
#define EVENT2_EVENTIDE_H_INCLUDED_

#include <event2/dns.h>
#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>
#include <event2/ws.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bufferevent;
struct evdns_base;
struct evdns_request;
struct event_base;
struct evhttp;
struct evhttp_connection;
struct evhttp_request;
struct evkeyvalq;
struct evws_connection;
struct timeval;

/** A server of a service (RFC 2782). */
struct eventide_dns_srv {
    /** Its name, with no dot at the end. "" means that the domain does not offer the service. */
    const char *target;
    /** In host byte order, like the other numbers. */
    ev_uint16_t port;
    ev_uint16_t priority;
    ev_uint16_t weight;
};

/** A mail server. */
struct eventide_dns_mx {
    /** Its name, with no dot at the end. "" means that the domain takes no mail (RFC 7505). */
    const char *exchange;
    ev_uint16_t preference;
};

/** A TXT record, with its strings joined. */
struct eventide_dns_txt {
    /** Any bytes, NULs included, and then a NUL that `length` does not count. */
    const char *text;
    size_t length;
};

/** How an HTTP exchange has ended. Later versions may add members at the end. */
struct eventide_http_summary {
    /** The status of the reply, or 0 if none was begun. */
    int status;
    /** 1 if the whole reply was written, or 0 if the connection ended first. */
    int complete;
    /** Bytes of the request's body that were read, after de-chunking. */
    ev_uint64_t body_received;
    /** Bytes of the reply that were written, its head and framing included. */
    ev_uint64_t bytes_sent;
    /** The time since the first byte of the request was read. */
    ev_uint64_t microseconds;
};

/** To a resolve callback: `addresses` is an array of `struct eventide_dns_mx`. */
#define EVENTIDE_DNS_MX 15

/** To a resolve callback: `addresses` is an array of `struct eventide_dns_txt`. */
#define EVENTIDE_DNS_TXT 16

/** To a resolve callback: `addresses` is an array of `struct eventide_dns_srv`. */
#define EVENTIDE_DNS_SRV 33

/**
 * To a body callback: the request's input buffer holds the next bytes. What the callback leaves
 * there is dropped.
 */
#define EVENTIDE_HTTP_BODY_PIECE 0

/** To a body callback: the body is complete, and the request must now be answered as by a handler. */
#define EVENTIDE_HTTP_BODY_END 1

/**
 * To a body callback: the body never will be complete. The library answers the request, if the
 * client is still there, and frees it.
 */
#define EVENTIDE_HTTP_BODY_ABORTED 2

/**
 * Tells how a graceful close ended. `error` is 0 if everything was sent, and otherwise an `errno`
 * value: ETIMEDOUT, the connection's own error, or EIO if TLS or a filter failed.
 */
typedef void (*eventide_close_cb)(int error, void *arg);

/** Takes a request's body; `what` is one of `EVENTIDE_HTTP_BODY_*`. */
typedef void (*eventide_http_body_cb)(struct evhttp_request *req, unsigned int what, void *arg);

/**
 * Hears how an exchange has ended. It may read `req`, but not answer or free it. The request's
 * target is NULL if its first line was malformed or never came.
 */
typedef void (*eventide_http_finished_cb)(struct evhttp_request *req,
                                          const struct eventide_http_summary *summary,
                                          void *arg);

/**
 * Hears that a server has drained. `remaining` is 0, or the number of connections that were still
 * open at the deadline. It may call evhttp_free(), which closes those.
 */
typedef void (*eventide_http_drained_cb)(struct evhttp *http, int remaining, void *arg);

/**
 * Hears how a client's handshake has ended. `socket` is NULL if it failed. `response` is the
 * server's, or NULL if none came, and lasts only for the call.
 */
typedef void (*eventide_ws_open_cb)(struct evws_connection *socket,
                                    struct evhttp_request *response,
                                    void *arg);

/** One event that was ready. */
struct eventide_ready {
    evutil_socket_t fd;
    /** The `EV_*` bits that its callback was given. */
    int what;
};

/** Where `eventide_record_ready` writes. The program owns it, and resets `count` between turns. */
struct eventide_ready_list {
    struct eventide_ready *entries;
    size_t capacity;
    size_t count;
};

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
 * Freeing the base abandons the close, with no callback.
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

/**
 * Like evdns_base_resolve_ipv4(), for the servers of a service such as `_imaps._tcp.example.org`.
 * They come in the order in which to try them: by priority, and then at random by weight.
 *
 * Requires: `base` is a live resolver, `name` is a C string, and `callback` may be called with `arg`.
 */
struct evdns_request *eventide_dns_resolve_srv(struct evdns_base *base,
                                               const char *name,
                                               int flags,
                                               evdns_callback_type callback,
                                               void *arg);

/**
 * Like evdns_base_resolve_ipv4(), for the mail servers of a domain. They come in the order in which
 * to try them: by preference, and then at random.
 *
 * Requires: `base` is a live resolver, `name` is a C string, and `callback` may be called with `arg`.
 */
struct evdns_request *eventide_dns_resolve_mx(struct evdns_base *base,
                                              const char *name,
                                              int flags,
                                              evdns_callback_type callback,
                                              void *arg);

/**
 * Like evdns_base_resolve_ipv4(), for the TXT records of a name, in the order of the reply.
 *
 * Requires: `base` is a live resolver, `name` is a C string, and `callback` may be called with `arg`.
 */
struct evdns_request *eventide_dns_resolve_txt(struct evdns_base *base,
                                               const char *name,
                                               int flags,
                                               evdns_callback_type callback,
                                               void *arg);

/**
 * Calls `cb` for each request whose headers have arrived and passed the server's own checks,
 * before its body is read and before any "100 Continue". NULL removes the callback.
 *
 * `cb` may refuse the request by answering it, after which the connection closes if a body was
 * due. It may call eventide_http_stream_body(). If it does neither, the request goes on to its
 * handler as usual, and may be freed without notice before that.
 *
 * Requires: `http` is a live server.
 */
void eventide_http_set_headers_cb(struct evhttp *http,
                                  void (*cb)(struct evhttp_request*, void*),
                                  void *arg);

/**
 * From the headers callback: gives the request's body to `cb` as it arrives, in place of calling
 * a handler.
 *
 * `cb` gets any number of pieces, and then exactly one of `EVENTIDE_HTTP_BODY_END` and
 * `EVENTIDE_HTTP_BODY_ABORTED`, unless the program answers first: a send call ends the upload,
 * with no further call of `cb`. Timeouts, and a body limit that the program has set, still apply.
 *
 * Returns 0, or -1 if `cb` is NULL or the request is not waiting for its body.
 *
 * Requires: `req` is a live request.
 */
int eventide_http_stream_body(struct evhttp_request *req, eventide_http_body_cb cb, void *arg);

/**
 * Stops reading a streamed body, which holds the client back. Meanwhile no piece or end is
 * delivered, no read timeout runs, and a client that leaves goes unnoticed.
 *
 * Returns 0, or -1 if the body is not being streamed.
 *
 * Requires: `req` is a live request.
 */
int eventide_http_pause_body(struct evhttp_request *req);

/**
 * Goes on with a paused body. The callback runs from the loop, never inside this call.
 *
 * Returns 0, or -1 if the body is not being streamed.
 *
 * Requires: `req` is a live request.
 */
int eventide_http_resume_body(struct evhttp_request *req);

/**
 * From a handler or later: calls `cb` if the client leaves before the request's finishing call.
 * A client that shuts down its sending side has left. NULL removes the callback.
 *
 * When `cb` runs the request has lost its connection, but is still the program's: a finishing
 * call or evhttp_request_free(), in `cb` or later, frees it. `cb` does not run when the program
 * itself frees the connection or the server.
 *
 * Returns 0, or -1 if the request is not waiting for its finishing call or has lost its connection.
 *
 * Requires: `req` is a live request.
 */
int eventide_http_set_client_left_cb(struct evhttp_request *req, void (*cb)(struct evhttp_request*,
                                                                            void*), void *arg);

/**
 * Limits the time in which the whole head of a request must arrive, counted from the accept or
 * from the end of the previous reply. NULL or zero, the default, is no limit.
 *
 * A client that has sent part of a head then gets 408. One that has sent nothing is closed
 * silently, so this also limits TLS handshakes and idle connections.
 *
 * Requires: `http` is a live server, and `timeout` is NULL or readable.
 */
void eventide_http_set_head_deadline(struct evhttp *http, const struct timeval *timeout);

/**
 * From a handler or later, on the loop's thread: lets another thread use the request and answer it.
 *
 * The request loses its connection, and the library leaves it alone, even in evhttp_free(). Any one
 * thread may read it, set its output headers, and end it with evhttp_send_reply() or
 * evhttp_send_error(). The loop then sends the reply, if the client is still there, and frees the
 * request. evhttp_request_free() closes the connection with no reply. One of the three must be
 * called before the base is freed. A reply cannot be streamed.
 *
 * Returns 0, or -1 if the base was made before evthread_use_pthreads(), the request is not waiting
 * for its reply, or memory runs out.
 *
 * Requires: `req` is a live request.
 */
int eventide_http_hand_off(struct evhttp_request *req);

/**
 * Calls `cb` once for each request, when its reply has been written or its connection has ended.
 * That includes the requests that the server refuses itself. NULL removes the callback.
 *
 * Requires: `http` is a live server, and `cb` may be called with `arg` until evhttp_free() has returned.
 */
void eventide_http_set_finished_cb(struct evhttp *http,
                                   eventide_http_finished_cb cb,
                                   void *arg);

/**
 * Stops a server without losing a request.
 *
 * Connections that wait in the backlog are accepted, and the listening sockets are then freed, as by
 * evhttp_del_accept_socket(). Each connection closes after its next reply, or once it has been idle
 * for half a second. WebSockets are closed with status 1001. `cb`, unless NULL, is called from the
 * loop when no connection is left, or when `timeout` has passed (NULL for no limit). Freeing the
 * server first abandons the drain, with no callback.
 *
 * Returns 0, or -1 if a drain has begun already or memory runs out.
 *
 * Requires: `http` is a live server, `timeout` is NULL or readable, and `cb` may be called with `arg`.
 */
int eventide_http_drain(struct evhttp *http,
                        const struct timeval *timeout,
                        eventide_http_drained_cb cb,
                        void *arg);

/**
 * Runs exactly one turn of the loop: one poll, then the callbacks of the most urgent priority.
 *
 * The poll waits for no longer than `limit`, or without limit if that is NULL, even if no event is
 * pending. Returns 0, or -1 if polling fails or the base is running already.
 *
 * Requires: `base` is live, and `limit` is NULL or readable.
 */
int eventide_base_run_turn(struct event_base *base, const struct timeval *limit);

/**
 * A callback for events that only appends to a `struct eventide_ready_list`, so that the program
 * can handle all of a turn's events after it. An event that finds the list full is left out.
 *
 * Requires: `list` points to such a list, whose `entries` have room for `capacity`.
 */
void eventide_record_ready(evutil_socket_t fd, short what, void *list);

/**
 * Opens a WebSocket to `uri`, a path and query, over a client's HTTP connection, whose lookup,
 * timeouts, retries and TLS apply to the handshake.
 *
 * `headers`, unless NULL, are copied into the request. `Host` is added if they lack it. `options` is
 * as for evws_new_session().
 *
 * `open_cb` is called once, possibly inside this call, and before any message. Whatever the outcome,
 * `evcon` is then freed. Calling evhttp_connection_free() before that cancels, with no callback.
 *
 * Returns 0, or -1 if `open_cb` is NULL, `evcon` has a request queued, a header or `uri` holds a line
 * break, or the request cannot be made. `evcon` is then still the caller's.
 *
 * Requires: `evcon` is a live connection, `uri` is a C string, `headers` is NULL or a list, and both callbacks
 * may be called with `arg`.
 */
int eventide_ws_connect(struct evhttp_connection *evcon,
                        const char *uri,
                        const struct evkeyvalq *headers,
                        eventide_ws_open_cb open_cb,
                        ws_on_msg_cb message_cb,
                        void *arg,
                        int options);

/**
 * Sends `len` bytes of text, which may hold NULs, as one message.
 *
 * Returns 0, or -1 if they are not UTF-8, the WebSocket is closing, or memory runs out, which
 * closes it.
 *
 * Requires: `socket` is a live WebSocket, and `text` points to `len` bytes.
 */
int eventide_ws_send_text(struct evws_connection *socket, const char *text, size_t len);

/**
 * Pings the peer after each `interval`, and ends the WebSocket if nothing arrives within `timeout`
 * of a ping. A ping waits behind unsent messages, so a peer that stops reading is dropped too. If
 * either time is NULL, pinging stops.
 *
 * Returns 0, or -1 if the WebSocket has ended or memory runs out.
 *
 * Requires: `socket` is a live WebSocket, each time is NULL or readable, and this is the thread of its loop.
 */
int eventide_ws_set_keepalive(struct evws_connection *socket,
                              const struct timeval *interval,
                              const struct timeval *timeout);

/**
 * Returns the status with which the peer has closed, or 1005 if its close frame had none. Returns 0
 * if it has not: the WebSocket is open, was closed from this end, or has lost its connection.
 *
 * Requires: `socket` is a live WebSocket, as it is in its close callback.
 */
int eventide_ws_get_close_status(struct evws_connection *socket);

/**
 * Returns how many bytes have been sent but not yet written to the socket, which shows how far the
 * peer has fallen behind. It counts frame headers, and what waits in any filter.
 *
 * Requires: `socket` is a live WebSocket.
 */
size_t eventide_ws_get_unsent(struct evws_connection *socket);

#ifdef __cplusplus
}
#endif

#endif
