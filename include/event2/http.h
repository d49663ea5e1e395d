/*
 * HTTP/1.1 servers and clients, with header lists, URIs and escaping.
 *
 * A server's handler gets each request once all of it has arrived, and answers at once or at any
 * later time with exactly one finishing call: evhttp_send_reply(), evhttp_send_error() or
 * evhttp_send_reply_end(). A client's connection sends its requests one at a time, and opens its
 * socket whenever it needs one. A server or connection belongs to the thread that runs its base.
 *
 * Generated from src/capi/http/ by `make headers`.
 */

#ifndef EVENT2_HTTP_H_INCLUDED_
#define EVENT2_HTTP_H_INCLUDED_

#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bufferevent;
struct evbuffer;
struct evconnlistener;
struct evdns_base;
struct event_base;
struct evhttp;
struct evhttp_connection;
struct evhttp_request;
struct evhttp_uri;
struct evkeyvalq;
struct sockaddr;
struct timeval;

/* Status codes. */
#define HTTP_CONTINUE 100
#define HTTP_SWITCH_PROTOCOLS 101
#define HTTP_PROCESSING 102
#define HTTP_EARLYHINTS 103
#define HTTP_OK 200
#define HTTP_CREATED 201
#define HTTP_ACCEPTED 202
#define HTTP_NONAUTHORITATIVE 203
#define HTTP_NOCONTENT 204
#define HTTP_MOVEPERM 301
#define HTTP_MOVETEMP 302
#define HTTP_NOTMODIFIED 304
#define HTTP_BADREQUEST 400
#define HTTP_UNAUTHORIZED 401
#define HTTP_PAYMENTREQUIRED 402
#define HTTP_FORBIDDEN 403
#define HTTP_NOTFOUND 404
#define HTTP_BADMETHOD 405
#define HTTP_ENTITYTOOLARGE 413
#define HTTP_EXPECTATIONFAILED 417
#define HTTP_INTERNAL 500
#define HTTP_NOTIMPLEMENTED 501
#define HTTP_BADGATEWAY 502
#define HTTP_SERVUNAVAIL 503

/** Request methods, one bit each. evhttp_set_allowed_methods() takes their union. */
enum evhttp_cmd_type {
    EVHTTP_REQ_GET = 1 << 0,
    EVHTTP_REQ_POST = 1 << 1,
    EVHTTP_REQ_HEAD = 1 << 2,
    EVHTTP_REQ_PUT = 1 << 3,
    EVHTTP_REQ_DELETE = 1 << 4,
    EVHTTP_REQ_OPTIONS = 1 << 5,
    EVHTTP_REQ_TRACE = 1 << 6,
    EVHTTP_REQ_CONNECT = 1 << 7,
#ifdef EVENTIDE_ABI_2_2
    EVHTTP_REQ_PATCH = 1 << 8,
    EVHTTP_REQ_PROPFIND = 1 << 9,
    EVHTTP_REQ_PROPPATCH = 1 << 10,
    EVHTTP_REQ_MKCOL = 1 << 11,
    EVHTTP_REQ_LOCK = 1 << 12,
    EVHTTP_REQ_UNLOCK = 1 << 13,
    EVHTTP_REQ_COPY = 1 << 14,
    EVHTTP_REQ_MOVE = 1 << 15
#else
    EVHTTP_REQ_PATCH = 1 << 8
#endif
};

#ifndef EVENTIDE_ABI_2_2
/* WebDAV's methods stay out of the enum, so that a switch over 2.1's still covers it. */
#define EVHTTP_REQ_PROPFIND ((enum evhttp_cmd_type)(1 << 9))
#define EVHTTP_REQ_PROPPATCH ((enum evhttp_cmd_type)(1 << 10))
#define EVHTTP_REQ_MKCOL ((enum evhttp_cmd_type)(1 << 11))
#define EVHTTP_REQ_LOCK ((enum evhttp_cmd_type)(1 << 12))
#define EVHTTP_REQ_UNLOCK ((enum evhttp_cmd_type)(1 << 13))
#define EVHTTP_REQ_COPY ((enum evhttp_cmd_type)(1 << 14))
#define EVHTTP_REQ_MOVE ((enum evhttp_cmd_type)(1 << 15))
#endif

/** The last built-in method. A program numbers its own with the bits above. */
#define EVHTTP_REQ_MAX EVHTTP_REQ_MOVE

/** A method of the program's own; see evhttp_ext_method_cb. */
struct evhttp_ext_method {
    const char *method;
    ev_uint32_t type;
    ev_uint16_t flags;
};

/** In `flags`: requests with this method may have a body. */
#define EVHTTP_METHOD_HAS_BODY 0x0001

/** Which half of its exchange a struct evhttp_request is dealing with. */
enum evhttp_request_kind { EVHTTP_REQUEST, EVHTTP_RESPONSE };

/** Why a client's request failed. */
enum evhttp_request_error {
    /** The connection was silent or stalled for too long. */
    EVREQ_HTTP_TIMEOUT,
    /** The lookup or the connection failed, or the header callback refused the response. */
    EVREQ_HTTP_EOF,
    /** The response's head is malformed, or over its limit. */
    EVREQ_HTTP_INVALID_HEADER,
    /** There was no memory for the response. */
    EVREQ_HTTP_BUFFER_ERROR,
    /** The program called evhttp_cancel_request(). */
    EVREQ_HTTP_REQUEST_CANCEL,
    /** The response's body is malformed, or over its limit. */
    EVREQ_HTTP_DATA_TOO_LONG
};

/** What evhttp_foreach_bound_socket() calls. */
struct evhttp_bound_socket;
typedef void evhttp_bound_socket_foreach_fn(struct evhttp_bound_socket *, void *);

/** Connect to the last address again, instead of looking the host up each time. */
#define EVHTTP_CON_REUSE_CONNECTED_ADDR 0x0008

/** Deliver the response of a server that closes before it has read the whole request. */
#define EVHTTP_CON_READ_ON_WRITE_ERROR 0x0010

/** Cannot be set on a connection; see `EVHTTP_SERVER_LINGERING_CLOSE`. */
#define EVHTTP_CON_LINGERING_CLOSE 0x0020

/** All `EVHTTP_CON_*` flags are below this. */
#define EVHTTP_CON_PUBLIC_FLAGS_END 0x100000

/** Query flag: a key without `=` gets the value "", and an empty key is skipped. */
#define EVHTTP_URI_QUERY_NONCONFORMANT 0x01

/** Query flag: of a key that repeats, in any case, only the last is kept. */
#define EVHTTP_URI_QUERY_LAST_VAL 0x02

/**
 * Read a body whose Content-Length is over the limit to its end before answering 413, so that
 * the client is sure to see the answer.
 */
#define EVHTTP_SERVER_LINGERING_CLOSE 0x0001

/**
 * URI flag: the path, query and fragment may hold bytes that RFC 3986 forbids there, such as
 * spaces and stray percent signs. The other components are checked as usual.
 */
#define EVHTTP_URI_NONCONFORMANT 0x01

/** URI flag: the host `[::1]` is stored as `::1`. Joining restores the brackets. */
#define EVHTTP_URI_HOST_STRIP_BRACKETS 0x04

/** URI flag: `http://unix:/run/a.sock:/x` has the socket `/run/a.sock`, no host and the path `/x`. */
#define EVHTTP_URI_UNIX_SOCKET 0x08

/**
 * Knows the methods that are not built in; returns 0 if it knows this one, and otherwise -1.
 *
 * Given a `method`, it sets `type` and nothing else. Given NULL there, it sets `method`, to a
 * string that lasts, and `flags` for the `type`.
 */
typedef int (*evhttp_ext_method_cb)(struct evhttp_ext_method*);

/**
 * Like evhttp_connection_base_bufferevent_new() with a plain socket.
 *
 * Requires: `base` and `dnsbase` are NULL or outlast the connection, and `address` is a string.
 */
struct evhttp_connection *evhttp_connection_base_new(struct event_base *base,
                                                     struct evdns_base *dnsbase,
                                                     const char *address,
                                                     uint16_t port);

/**
 * Makes a connection to the host `address`, or returns NULL. Nothing happens until a request is made.
 *
 * The host is looked up at each connect, which blocks if `dnsbase` is NULL. `bev` is NULL for a
 * plain socket, or a bufferevent with no descriptor, such as a TLS one; the connection frees it.
 *
 * Requires: `base` and `dnsbase` are NULL or outlast the connection, and `address` is a string.
 */
struct evhttp_connection *evhttp_connection_base_bufferevent_new(struct event_base *base,
                                                                 struct evdns_base *dnsbase,
                                                                 struct bufferevent *bev,
                                                                 const char *address,
                                                                 uint16_t port);

/**
 * Like evhttp_connection_base_bufferevent_new(), to the Unix socket at `path`. Returns NULL if
 * the path is too long for a socket address.
 *
 * Requires: `base` is NULL or outlasts the connection, and `path` is a string.
 */
struct evhttp_connection *evhttp_connection_base_bufferevent_unix_new(struct event_base *base,
                                                                      struct bufferevent *bev,
                                                                      const char *path);

/**
 * Makes a connection over `bev`, which is connected already, and which the connection frees.
 *
 * It has nowhere to reconnect to, so `dnsbase` is not used, and requests fail once `bev` has
 * closed. Returns NULL if `bev` is NULL.
 *
 * Requires: `base` is NULL or outlasts the connection, and `bev` is NULL or a live bufferevent.
 */
struct evhttp_connection *evhttp_connection_base_bufferevent_reuse_new(struct event_base *base,
                                                                       struct evdns_base *dnsbase,
                                                                       struct bufferevent *bev);

/**
 * Queues a request for the target `uri`, and takes charge of it unless it is owned.
 *
 * Only Content-Length is added to its headers, so the caller must add Host. If connecting fails
 * at once, its callbacks run before this returns 0. Returns -1, with no callback, if `uri` holds
 * a CR or an LF or memory runs out, which frees the request unless it is owned; or if the local
 * address cannot be bound, which leaves it to the caller.
 *
 * Requires: `evcon` is a client's live connection, `req` is a request that is not queued, and `uri` is a string.
 */
int evhttp_make_request(struct evhttp_connection *evcon,
                        struct evhttp_request *req,
                        enum evhttp_cmd_type type,
                        const char *uri);

/**
 * Gives up on a request, and frees it unless it is owned. Its completion callback does not run.
 *
 * If it is the first in its queue, the socket is closed and its error callback gets
 * `EVREQ_HTTP_REQUEST_CANCEL`. Its own header and chunk callbacks may call this.
 *
 * Requires: `req` is a request whose completion callback has not run.
 */
void evhttp_cancel_request(struct evhttp_request *req);

/**
 * Replaces the `EVHTTP_CON_REUSE_CONNECTED_ADDR` and `EVHTTP_CON_READ_ON_WRITE_ERROR` flags.
 *
 * Returns 0, or 1 for any other flag.
 *
 * Requires: `evcon` is a live connection.
 */
int evhttp_connection_set_flags(struct evhttp_connection *evcon, int flags);

/**
 * Makes the connection free itself once it has no request queued and its socket has closed.
 *
 * Requires: `evcon` is a live connection.
 */
void evhttp_connection_free_on_completion(struct evhttp_connection *evcon);

/**
 * Sets the family of the addresses to look up. The default is `AF_UNSPEC`.
 *
 * Requires: `evcon` is a live connection.
 */
void evhttp_connection_set_family(struct evhttp_connection *evcon, int family);

/**
 * Sets the local address to connect from. Aborts if the connection has a socket.
 *
 * Requires: `evcon` is a live connection, and `address` is a string.
 */
void evhttp_connection_set_local_address(struct evhttp_connection *evcon, const char *address);

/**
 * Sets the local port to connect from. Aborts if the connection has a socket.
 *
 * Requires: `evcon` is a live connection.
 */
void evhttp_connection_set_local_port(struct evhttp_connection *evcon, uint16_t port);

/**
 * Sets how often a connect that was refused or timed out is tried again. The default is 0;
 * negative is without end.
 *
 * Requires: `evcon` is a live connection.
 */
void evhttp_connection_set_retries(struct evhttp_connection *evcon, int retry_max);

/**
 * Sets the delay before the first retry. It doubles with each further one, up to an hour. NULL
 * restores the default of 2 s.
 *
 * Requires: `evcon` is a live connection, and `tv` is NULL or readable.
 */
void evhttp_connection_set_initial_retry_tv(struct evhttp_connection *evcon,
                                            const struct timeval *tv);

/**
 * Closes and frees a connection, and discards what it has not written. Any callback may call it.
 *
 * The close callback runs if it was connected. Its requests are freed, unless they are owned,
 * with no other callback.
 *
 * Requires: `evcon` is a live connection, and is not used again.
 */
void evhttp_connection_free(struct evhttp_connection *evcon);

/**
 * Calls `cb` just before each time that the connection's socket is closed, if it was connected.
 *
 * Requires: `evcon` is a live connection.
 */
void evhttp_connection_set_closecb(struct evhttp_connection *evcon,
                                   void (*cb)(struct evhttp_connection*, void*),
                                   void *arg);

/**
 * Returns the connection's bufferevent, which is freed with it.
 *
 * A handler may take it over, as for a tunnel, by setting its callbacks and enabling it; it then
 * ends with evhttp_connection_free(), or with a send call, which takes the callbacks back.
 *
 * Requires: `evcon` is a live connection.
 */
struct bufferevent *evhttp_connection_get_bufferevent(struct evhttp_connection *evcon);

/**
 * Returns the server that accepted the connection, or NULL for a client's.
 *
 * Requires: `evcon` is a live connection.
 */
struct evhttp *evhttp_connection_get_server(struct evhttp_connection *evcon);

/**
 * Returns the connection's base, or NULL for a client's that was not given one.
 *
 * Requires: `evcon` is a live connection.
 */
struct event_base *evhttp_connection_get_base(struct evhttp_connection *evcon);

#if !defined(EVENTIDE_ABI_2_2)
/**
 * Stores the peer's host and port: as a client was given them, or in numbers on a server. The
 * string lasts as long as the connection.
 *
 * Requires: `evcon` is a live connection, and the others are writable.
 */
void evhttp_connection_get_peer(struct evhttp_connection *evcon, char **address, uint16_t *port);
#endif

#if defined(EVENTIDE_ABI_2_2)
/**
 * Stores the peer's host and port: as a client was given them, or in numbers on a server. The
 * string lasts as long as the connection.
 *
 * Requires: `evcon` is a live connection, and the others are writable.
 */
void evhttp_connection_get_peer(struct evhttp_connection *evcon,
                                const char **address,
                                uint16_t *port);
#endif

/**
 * Returns the peer's socket address, whose family is 0 until a client has looked one up.
 *
 * Requires: `evcon` is a live connection.
 */
const struct sockaddr *evhttp_connection_get_addr(struct evhttp_connection *evcon);

/**
 * Limits the first line, headers and trailers of each message received. The default is 1 MiB, or
 * the server's; negative is no limit.
 *
 * Requires: `evcon` is a live connection.
 */
void evhttp_connection_set_max_headers_size(struct evhttp_connection *evcon,
                                            ev_ssize_t new_max_headers_size);

/**
 * Limits the body of each message received. Negative, a client's default, is no limit.
 *
 * Requires: `evcon` is a live connection.
 */
void evhttp_connection_set_max_body_size(struct evhttp_connection *evcon,
                                         ev_ssize_t new_max_body_size);

/**
 * Sets the callback for methods that are not built in.
 *
 * Requires: `evcon` is a live connection.
 */
void evhttp_connection_set_ext_method_cmp(struct evhttp_connection *evcon,
                                          evhttp_ext_method_cb cmp);

/**
 * Like evhttp_connection_set_timeout_tv(), in seconds; -1 restores the defaults.
 *
 * Requires: `evcon` is a live connection.
 */
void evhttp_connection_set_timeout(struct evhttp_connection *evcon, int timeout_in_secs);

/**
 * Sets how long the connection may be inactive when reading or writing, and with 2.1's interface
 * when connecting too.
 *
 * NULL restores the defaults: 45 s to connect, and 50 s each way. Zero is no timeout on the open
 * socket, and the defaults from the next connect.
 *
 * Requires: `evcon` is a live connection, and `tv` is NULL or readable.
 */
void evhttp_connection_set_timeout_tv(struct evhttp_connection *evcon, const struct timeval *tv);

/**
 * Sets the timeout for connecting, with any TLS handshake, at once. NULL is none.
 *
 * Requires: `evcon` is a live connection, and `tv` is NULL or readable.
 */
void evhttp_connection_set_connect_timeout_tv(struct evhttp_connection *evcon,
                                              const struct timeval *tv);

/**
 * Sets the timeout for reading, at once. NULL is none.
 *
 * Requires: `evcon` is a live connection, and `tv` is NULL or readable.
 */
void evhttp_connection_set_read_timeout_tv(struct evhttp_connection *evcon,
                                           const struct timeval *tv);

/**
 * Sets the timeout for writing, at once. NULL is none.
 *
 * Requires: `evcon` is a live connection, and `tv` is NULL or readable.
 */
void evhttp_connection_set_write_timeout_tv(struct evhttp_connection *evcon,
                                            const struct timeval *tv);

/**
 * Calls evhttp_uriencode() on a C string, with spaces written as `%20`.
 *
 * Requires: `str` is a C string.
 */
char *evhttp_encode_uri(const char *str);

/**
 * Writes every byte of `str` as `%XX`, except letters, digits and `-._~`. With `space_to_plus`, a
 * space becomes `+`. A negative `size` means that `str` ends at its NUL.
 *
 * Returns a string for the caller to free, or NULL if memory runs out.
 *
 * Requires: `str` has `size` bytes, or is a C string if `size` is negative.
 */
char *evhttp_uriencode(const char *str, ev_ssize_t size, int space_to_plus);

/**
 * Decodes a whole URI, reading `+` as a space only after the first `?`. Decoding before splitting
 * is ambiguous, so prefer evhttp_uri_parse() followed by evhttp_uridecode().
 *
 * Returns a string for the caller to free, or NULL if memory runs out.
 *
 * Requires: `uri` is a C string.
 */
char *evhttp_decode_uri(const char *uri);

/**
 * Replaces each `%XX` in `uri` by its byte and, with `decode_plus`, each `+` by a space. A `%` that
 * starts no escape is kept. `%00` gives a NUL, so the length is stored in `size_out`.
 *
 * Returns a string for the caller to free, or NULL if memory runs out.
 *
 * Requires: `uri` is a C string, and `size_out` is NULL or writable.
 */
char *evhttp_uridecode(const char *uri, int decode_plus, size_t *size_out);

/**
 * Replaces `<`, `>`, `&`, `"` and `'` in `html` by entities, so that it shows as text in a page.
 *
 * Returns a string for the caller to free, or NULL if `html` is NULL or memory runs out.
 *
 * Requires: `html` is NULL or a C string.
 */
char *evhttp_htmlescape(const char *html);

/**
 * Returns the value of the first header called `key`, in any case, or NULL. The list owns it.
 *
 * Requires: `headers` is an initialised list, and `key` is a string.
 */
const char *evhttp_find_header(const struct evkeyvalq *headers, const char *key);

/**
 * Removes and frees the first header called `key`, in any case.
 *
 * Returns 0, or -1 if there is none.
 *
 * Requires: `headers` is an initialised list, and `key` is a string.
 */
int evhttp_remove_header(struct evkeyvalq *headers, const char *key);

/**
 * Appends a copy of a header, even if one of that name is there already.
 *
 * Returns 0, or -1 if `key` or `value` holds a CR or an LF, or memory runs out.
 *
 * Requires: `headers` is an initialised list, and `key` and `value` are strings.
 */
int evhttp_add_header(struct evkeyvalq *headers, const char *key, const char *value);

/**
 * Removes and frees all headers. The list can be used again.
 *
 * Requires: `headers` is an initialised list.
 */
void evhttp_clear_headers(struct evkeyvalq *headers);

/**
 * Calls evhttp_parse_query_str() on the query of a whole `uri`, which must follow RFC 3986. A URI
 * without a query gives an empty list.
 *
 * Requires: `uri` is a C string, and `headers` is writable.
 */
int evhttp_parse_query(const char *uri, struct evkeyvalq *headers);

/**
 * Calls evhttp_parse_query_str_flags() with no flags.
 *
 * Requires: `query` is NULL or a C string, and `headers` is writable.
 */
int evhttp_parse_query_str(const char *query, struct evkeyvalq *headers);

/**
 * Initialises `headers` and fills it from `key=value&key=value`, under the EVHTTP_URI_QUERY_*
 * `flags`. Values are decoded, `+` included; keys are not. Release the entries with
 * evhttp_clear_headers().
 *
 * Returns 0, or -1 with an empty list if a key or an `=` is missing or memory runs out.
 *
 * Requires: `query` is NULL or a C string, and `headers` is writable.
 */
int evhttp_parse_query_str_flags(const char *query, struct evkeyvalq *headers, unsigned int flags);

/**
 * Finishes a request with a whole reply: its output headers, its output buffer, and `databuf`.
 *
 * A NULL `reason` gives the usual one. `databuf` may be NULL; it is emptied, and stays the
 * caller's. Date, Content-Length and Content-Type are added if they are missing, and the body is
 * left out where HTTP forbids one. The request is freed once the reply has been written, or now
 * if it has lost its connection.
 *
 * Requires: `req` is a request that a handler was given, and is not used again.
 */
void evhttp_send_reply(struct evhttp_request *req,
                       int code,
                       const char *reason,
                       struct evbuffer *databuf);

/**
 * Finishes a request with an HTML page that shows `error` and `reason`, or the usual reason if
 * that is NULL. Output headers set so far are dropped, and the connection closes afterwards.
 *
 * Requires: `req` is a request that a handler was given, and is not used again.
 */
void evhttp_send_error(struct evhttp_request *req, int error, const char *reason);

/**
 * Sends the head of a reply whose body follows through evhttp_send_reply_chunk().
 *
 * The body is chunked unless there is a Content-Length or the client speaks HTTP/1.0. If the
 * connection is lost from here on, its close callback runs and the request is left without one;
 * evhttp_send_reply_end() is needed all the same.
 *
 * Requires: `req` is a request that a handler was given.
 */
void evhttp_send_reply_start(struct evhttp_request *req, int code, const char *reason);

/**
 * Sends `databuf` as one chunk and empties it.
 *
 * Does nothing if it is empty, the reply may have no body, or the connection is lost.
 *
 * Requires: `req` is a request whose reply has been started, and `databuf` is a live buffer.
 */
void evhttp_send_reply_chunk(struct evhttp_request *req, struct evbuffer *databuf);

/**
 * Like evhttp_send_reply_chunk(), and calls `cb` when all that was sent so far has been written,
 * unless a later chunk or the end comes first. `cb` may send more, which paces a long reply.
 *
 * Requires: `req` is a request whose reply has been started, and `databuf` is a live buffer.
 */
void evhttp_send_reply_chunk_with_cb(struct evhttp_request *req,
                                     struct evbuffer *databuf,
                                     void (*cb)(struct evhttp_connection*, void*),
                                     void *arg);

/**
 * Finishes a request whose reply was started. It is freed once the rest has been written, which
 * may be before this returns.
 *
 * Requires: `req` is a request whose reply has been started, and is not used again.
 */
void evhttp_send_reply_end(struct evhttp_request *req);

/**
 * Makes a request for evhttp_make_request(), or returns NULL.
 *
 * `cb` is its completion callback. It gets the request with its response; or NULL after a
 * failure; or the request with response code 0 if the connect was refused or timed out. The
 * request is freed when `cb` returns, unless it is owned. All its callbacks get `arg`.
 *
 * Requires: `cb` is NULL, or may be called with `arg`.
 */
struct evhttp_request *evhttp_request_new(void (*cb)(struct evhttp_request*, void*), void *arg);

/**
 * Frees a request that was never made, is owned, or has lost its connection.
 *
 * Requires: `req` is a live request, and is not used again.
 */
void evhttp_request_free(struct evhttp_request *req);

/**
 * Makes the request the caller's to free, so that it outlasts its completion callback or its
 * connection. A server's request is still freed with its reply.
 *
 * Requires: `req` is a live request.
 */
void evhttp_request_own(struct evhttp_request *req);

/**
 * Returns 1 after evhttp_request_own(), and otherwise 0.
 *
 * Requires: `req` is a live request.
 */
int evhttp_request_is_owned(struct evhttp_request *req);

/**
 * Calls `cb` when the headers of each response are in, interim ones included. A negative result
 * fails the request with `EVREQ_HTTP_EOF`.
 *
 * Requires: `req` is a live request.
 */
void evhttp_request_set_header_cb(struct evhttp_request *req, int (*cb)(struct evhttp_request*,
                                                                        void*));

/**
 * Calls `cb` with the body as it arrives: for each whole chunk if it is chunked, and otherwise
 * for each read. The input buffer is emptied after each call, except that a call which takes 4096
 * bytes or more of a read is followed by another for the rest.
 *
 * Requires: `req` is a live request.
 */
void evhttp_request_set_chunked_cb(struct evhttp_request *req, void (*cb)(struct evhttp_request*,
                                                                          void*));

/**
 * Calls `cb` with the cause of a failure, just before the completion callback gets NULL. It does
 * not run for a connect that was refused or timed out.
 *
 * Requires: `req` is a live request.
 */
void evhttp_request_set_error_cb(struct evhttp_request *req, void (*cb)(enum evhttp_request_error,
                                                                        void*));

/**
 * Calls `cb` when all of a server's reply has been written, just before the request is freed. It
 * does not run if the connection is lost first.
 *
 * Requires: `req` is a live request.
 */
void evhttp_request_set_on_complete_cb(struct evhttp_request *req,
                                       void (*cb)(struct evhttp_request*, void*),
                                       void *cb_arg);

/**
 * Returns the request's connection. It is NULL in a client's completion callback, and on a server
 * once the connection is lost.
 *
 * Requires: `req` is a live request.
 */
struct evhttp_connection *evhttp_request_get_connection(struct evhttp_request *req);

/**
 * Returns the request's method.
 *
 * Requires: `req` is a live request.
 */
enum evhttp_cmd_type evhttp_request_get_command(const struct evhttp_request *req);

/**
 * Returns the request's target, as it was received or given.
 *
 * Requires: `req` is a live request.
 */
const char *evhttp_request_get_uri(const struct evhttp_request *req);

/**
 * Returns the parsed target of a server's request, or NULL for a client's. The request owns it.
 *
 * Requires: `req` is a live request.
 */
const struct evhttp_uri *evhttp_request_get_evhttp_uri(const struct evhttp_request *req);

/**
 * Returns the host in the request's target, or else its Host header without the port, or NULL.
 *
 * Requires: `req` is a live request.
 */
const char *evhttp_request_get_host(struct evhttp_request *req);

/**
 * Returns the status code that was received or sent, or 0.
 *
 * Requires: `req` is a live request.
 */
int evhttp_request_get_response_code(const struct evhttp_request *req);

/**
 * Returns the reason phrase that was received or sent, or NULL.
 *
 * Requires: `req` is a live request.
 */
const char *evhttp_request_get_response_code_line(const struct evhttp_request *req);

/**
 * Returns the headers that were received. The request owns the list.
 *
 * Requires: `req` is a live request.
 */
struct evkeyvalq *evhttp_request_get_input_headers(struct evhttp_request *req);

/**
 * Returns the headers to send. The request owns the list.
 *
 * Requires: `req` is a live request.
 */
struct evkeyvalq *evhttp_request_get_output_headers(struct evhttp_request *req);

/**
 * Returns the body that was received. The request owns the buffer.
 *
 * Requires: `req` is a live request.
 */
struct evbuffer *evhttp_request_get_input_buffer(struct evhttp_request *req);

/**
 * Returns the body to send. The request owns the buffer.
 *
 * Requires: `req` is a live request.
 */
struct evbuffer *evhttp_request_get_output_buffer(struct evhttp_request *req);

/**
 * Sets the handler of one path. A request's path is percent-decoded, and must then match exactly.
 *
 * Returns 0, -1 if the path has a handler already, or -2 on any other failure.
 *
 * Requires: `http` is a live server, and `path` is a string.
 */
int evhttp_set_cb(struct evhttp *http,
                  const char *path,
                  void (*cb)(struct evhttp_request*, void*),
                  void *cb_arg);

/**
 * Removes the handler of a path. Returns 0, or -1 if it has none.
 *
 * Requires: `http` is a live server, and `path` is a string.
 */
int evhttp_del_cb(struct evhttp *http, const char *path);

/**
 * Sets the handler of all paths that have none of their own. With NULL they get 404.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_gencb(struct evhttp *http, void (*cb)(struct evhttp_request*, void*), void *arg);

/**
 * Gives `vhost`'s handlers the requests whose host matches `pattern`, in any case and with `*`
 * for any run of characters. The first match wins, and its own virtual hosts are tried next.
 *
 * `vhost` is then freed with `http`, whose settings apply to it. Returns 0, or -1 if it has
 * sockets, is a virtual host already, or has `http` among its own.
 *
 * Requires: Both servers are live, and `pattern` is a string.
 */
int evhttp_add_virtual_host(struct evhttp *http, const char *pattern, struct evhttp *vhost);

/**
 * Hands a virtual host back to the caller, unfreed. Returns 0, or -1 if it is not one of `http`'s.
 *
 * Requires: Both servers are live.
 */
int evhttp_remove_virtual_host(struct evhttp *http, struct evhttp *vhost);

/**
 * Adds an exact host name to a server or virtual host. Aliases come before all patterns.
 *
 * Returns 0 or -1.
 *
 * Requires: `http` is a live server, and `alias` is a string.
 */
int evhttp_add_server_alias(struct evhttp *http, const char *alias);

/**
 * Removes an alias, given in any case. Returns 0, or -1 if there is no such alias.
 *
 * Requires: `http` is a live server, and `alias` is a string.
 */
int evhttp_remove_server_alias(struct evhttp *http, const char *alias);

/**
 * Makes a server with no sockets and no handlers, or returns NULL.
 *
 * With a NULL base it uses the one from event_init(); a virtual host needs none.
 *
 * Requires: `base` is NULL or a live base.
 */
struct evhttp *evhttp_new(struct event_base *base);

/**
 * Frees a server with its sockets, virtual hosts and connections, as evhttp_connection_free()
 * would free each of those. A handler may call it.
 *
 * Requires: `http` is a live server, and is not used again.
 */
void evhttp_free(struct evhttp *http);

/**
 * Limits the request line, headers and trailers together, not counting line ends, for
 * connections accepted from now on. More gets 400. The default is 1 MiB; negative is no limit.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_max_headers_size(struct evhttp *http, ev_ssize_t max_headers_size);

/**
 * Limits request bodies on connections accepted from now on. More gets 413. Negative is no limit.
 * Until this is called, a body that would be held in memory is limited to 1 GiB.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_max_body_size(struct evhttp *http, ev_ssize_t max_body_size);

/**
 * Answers 503 to each new connection while `max_connections` others are open. 0 or less is no limit.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_max_connections(struct evhttp *http,
                                int max_connections);

/**
 * Returns the number of open connections, with WebSockets and those being refused.
 *
 * Requires: `http` is a live server.
 */
int evhttp_get_connection_count(struct evhttp *http);

/**
 * Sets the Content-Type of replies that have none; NULL adds none. The default is
 * "text/html; charset=ISO-8859-1".
 *
 * Requires: `http` is a live server. `content_type` is not copied, and must last while it is set.
 */
void evhttp_set_default_content_type(struct evhttp *http, const char *content_type);

#if !defined(EVENTIDE_ABI_2_2)
/**
 * Sets the methods that reach handlers, as a union of `EVHTTP_REQ_*` bits; the others get 501.
 * The default is GET, POST, HEAD, PUT and DELETE.
 *
 * With 2.1's interface the top bit, `EVHTTP_REQ_MOVE`, also lets unknown methods through under
 * that value, unless evhttp_set_ext_method_cmp() has set a callback.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_allowed_methods(struct evhttp *http, uint16_t methods);
#endif

#if defined(EVENTIDE_ABI_2_2)
/**
 * Sets the methods that reach handlers, as a union of `EVHTTP_REQ_*` bits; the others get 501.
 * The default is GET, POST, HEAD, PUT and DELETE.
 *
 * With 2.1's interface the top bit, `EVHTTP_REQ_MOVE`, also lets unknown methods through under
 * that value, unless evhttp_set_ext_method_cmp() has set a callback.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_allowed_methods(struct evhttp *http, uint32_t methods);
#endif

/**
 * Sets the callback for methods that are not built in, on connections accepted from now on.
 *
 * With 2.2's interface their bits must be allowed too; 2.1's mask has no room for them.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_ext_method_cmp(struct evhttp *http, evhttp_ext_method_cb cmp);

/**
 * Calls `cb` with an empty request whenever a connection is about to wait for one: after the
 * accept, and after each reply that keeps it open. If `cb` returns -1 the connection closes.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_newreqcb(struct evhttp *http, int (*cb)(struct evhttp_request*, void*), void *arg);

/**
 * Lets `cb` write the body of each error page, be it from evhttp_send_error() or the server's own.
 *
 * It gets the request, an empty buffer, the status, and the reason if one was given. For a path
 * with no handler, the reason is a sentence of HTML that names it. If `cb`
 * returns a negative value or leaves the buffer empty, the usual page is sent.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_errorcb(struct evhttp *http, int (*cb)(struct evhttp_request*,
                                                       struct evbuffer*,
                                                       int,
                                                       const char*,
                                                       void*), void *arg);

/**
 * Like evhttp_set_timeout_tv(), in seconds; 0 or -1 is no timeout.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_timeout(struct evhttp *http, int timeout_in_secs);

/**
 * Closes each connection accepted from now on once it has been inactive for `tv`. The time that
 * a handler takes before it sends anything does not count. NULL, the default, is no timeout.
 *
 * Requires: `http` is a live server, and `tv` is NULL or readable.
 */
void evhttp_set_timeout_tv(struct evhttp *http, const struct timeval *tv);

/**
 * Like evhttp_set_timeout_tv(), for reading alone.
 *
 * Requires: `http` is a live server, and `tv` is NULL or readable.
 */
void evhttp_set_read_timeout_tv(struct evhttp *http, const struct timeval *tv);

/**
 * Like evhttp_set_timeout_tv(), for writing alone.
 *
 * Requires: `http` is a live server, and `tv` is NULL or readable.
 */
void evhttp_set_write_timeout_tv(struct evhttp *http, const struct timeval *tv);

/**
 * Replaces the `EVHTTP_SERVER_*` flags of connections accepted from now on.
 *
 * Returns 0, or 1 for an unknown flag.
 *
 * Requires: `http` is a live server.
 */
int evhttp_set_flags(struct evhttp *http, int flags);

/**
 * Like evhttp_bind_socket_with_handle(), but returns 0 or -1.
 *
 * Requires: `http` is a live server, and `address` is NULL or a string.
 */
int evhttp_bind_socket(struct evhttp *http, const char *address, uint16_t port);

/**
 * Listens on the first address of the host `address`, or with NULL on the wildcard address. Port
 * 0 picks a free port. Looking a name up blocks.
 *
 * Returns a handle that the server owns, or NULL; errno tells why a bind failed.
 *
 * Requires: `http` is a live server, and `address` is NULL or a string.
 */
struct evhttp_bound_socket *evhttp_bind_socket_with_handle(struct evhttp *http,
                                                           const char *address,
                                                           uint16_t port);

/**
 * Like evhttp_accept_socket_with_handle(), but returns 0 or -1.
 *
 * Requires: `http` is a live server.
 */
int evhttp_accept_socket(struct evhttp *http, evutil_socket_t fd);

/**
 * Accepts connections on `fd`, which must be listening and non-blocking. The server closes it.
 *
 * Returns a handle that the server owns, or NULL.
 *
 * Requires: `http` is a live server.
 */
struct evhttp_bound_socket *evhttp_accept_socket_with_handle(struct evhttp *http,
                                                             evutil_socket_t fd);

/**
 * Accepts connections through `listener`, replacing its callback. The server frees it.
 *
 * Returns a handle that the server owns, or NULL, in which case the listener is still the caller's.
 *
 * Requires: `http` is a live server, and `listener` a live listener.
 */
struct evhttp_bound_socket *evhttp_bind_listener(struct evhttp *http,
                                                 struct evconnlistener *listener);

/**
 * Stops accepting on a socket and closes it, or frees its listener. Its connections go on.
 *
 * Requires: `bound_socket` is a handle of `http`'s, and is not used again.
 */
void evhttp_del_accept_socket(struct evhttp *http, struct evhttp_bound_socket *bound_socket);

/**
 * Calls `function` for each of the server's sockets, oldest first.
 *
 * Requires: `http` is a live server.
 */
void evhttp_foreach_bound_socket(struct evhttp *http, void (*function)(struct evhttp_bound_socket*,
                                                                       void*), void *argument);

/**
 * Returns a socket's descriptor.
 *
 * Requires: `bound_socket` is a live handle.
 */
evutil_socket_t evhttp_bound_socket_get_fd(struct evhttp_bound_socket *bound_socket);

/**
 * Returns a socket's listener, which stays the server's.
 *
 * Requires: `bound` is a live handle.
 */
struct evconnlistener *evhttp_bound_socket_get_listener(struct evhttp_bound_socket *bound);

/**
 * Lets `cb` make the bufferevent of each accepted connection, as TLS needs.
 *
 * `cb` returns one with no descriptor, or NULL for a plain socket. The server gives it the
 * descriptor and its callbacks, frees it with the connection, and has the descriptor closed once.
 *
 * Requires: `http` is a live server.
 */
void evhttp_set_bevcb(struct evhttp *http,
                      struct bufferevent *(*cb)(struct event_base*, void*),
                      void *arg);

/**
 * Like evhttp_set_bevcb(), for one socket. If `cb` returns NULL, the server's callback is tried.
 *
 * Requires: `bound` is a live handle.
 */
void evhttp_bound_set_bevcb(struct evhttp_bound_socket *bound,
                            struct bufferevent *(*cb)(struct event_base*, void*),
                            void *arg);

/**
 * Creates a URI that has no components, to be released with evhttp_uri_free().
 *
 * Returns NULL if memory runs out.
 */
struct evhttp_uri *evhttp_uri_new(void);

/**
 * Calls evhttp_uri_parse_with_flags() with no flags.
 *
 * Requires: `source_uri` is a C string.
 */
struct evhttp_uri *evhttp_uri_parse(const char *source_uri);

/**
 * Splits an absolute URI or a relative reference (RFC 3986) into its components, under the
 * EVHTTP_URI_* `flags`. Nothing is decoded, and the path is never NULL, though it may be empty.
 *
 * Returns a URI to release with evhttp_uri_free(), or NULL if the text is malformed, the port
 * exceeds 65535, or memory runs out.
 *
 * Requires: `source_uri` is a C string.
 */
struct evhttp_uri *evhttp_uri_parse_with_flags(const char *source_uri, unsigned int flags);

/**
 * Releases `uri` and every string that its getters returned.
 *
 * Requires: `uri` is NULL or a live URI that belongs to the caller.
 */
void evhttp_uri_free(struct evhttp_uri *uri);

#if !defined(EVENTIDE_ABI_2_2)
/**
 * Writes `uri` as a C string into the `limit` bytes at `buf`. Userinfo and port are left out if
 * there is no host.
 *
 * Returns `buf`. Returns NULL, with `buf` untouched, if the text does not fit or a host is
 * followed by a path that does not start with a slash.
 *
 * Requires: `uri` is NULL or a live URI, and `buf` is NULL or has room for `limit` bytes.
 */
char *evhttp_uri_join(struct evhttp_uri *uri, char *buf, size_t limit);
#endif

#if defined(EVENTIDE_ABI_2_2)
/**
 * Writes `uri` as a C string into the `limit` bytes at `buf`. Userinfo and port are left out if
 * there is no host.
 *
 * Returns `buf`. Returns NULL, with `buf` untouched, if the text does not fit or a host is
 * followed by a path that does not start with a slash.
 *
 * Requires: `uri` is NULL or a live URI, and `buf` is NULL or has room for `limit` bytes.
 */
char *evhttp_uri_join(const struct evhttp_uri *uri, char *buf, size_t limit);
#endif

/**
 * Sets the EVHTTP_URI_* flags under which the setters check and store components from now on.
 *
 * Requires: `uri` is a live URI.
 */
void evhttp_uri_set_flags(struct evhttp_uri *uri, unsigned int flags);

/**
 * Returns the port, or -1 if there is none.
 *
 * Requires: `uri` is a live URI.
 */
int evhttp_uri_get_port(const struct evhttp_uri *uri);

/**
 * Sets the port; -1 removes it.
 *
 * Returns 0, or -1 if `port` is below -1.
 *
 * Requires: `uri` is a live URI.
 */
int evhttp_uri_set_port(struct evhttp_uri *uri, int port);

/**
 * Returns the scheme, without its colon, or NULL for a relative reference.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_scheme(const struct evhttp_uri *uri);

/**
 * Sets the scheme to a copy of `scheme`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `scheme` is NULL or a C string.
 */
int evhttp_uri_set_scheme(struct evhttp_uri *uri, const char *scheme);

/**
 * Returns what stands before the `@` of the authority, or NULL.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_userinfo(const struct evhttp_uri *uri);

/**
 * Sets the userinfo to a copy of `userinfo`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `userinfo` is NULL or a C string.
 */
int evhttp_uri_set_userinfo(struct evhttp_uri *uri, const char *userinfo);

/**
 * Returns the host: NULL if there is no authority (`mailto:a@b`), and "" if it is empty
 * (`file:///a`). An IP literal keeps its brackets unless the flags say otherwise.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_host(const struct evhttp_uri *uri);

/**
 * Sets the host to a copy of `host`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `host` is NULL or a C string.
 */
int evhttp_uri_set_host(struct evhttp_uri *uri, const char *host);

/**
 * Returns the name of the Unix socket, or NULL.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_unixsocket(const struct evhttp_uri *uri);

/**
 * Sets the Unix socket's name to a copy of `unixsocket`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if memory runs out.
 *
 * Requires: `uri` is a live URI, and `unixsocket` is NULL or a C string.
 */
int evhttp_uri_set_unixsocket(struct evhttp_uri *uri, const char *unixsocket);

/**
 * Returns the path, or NULL if none was set.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_path(const struct evhttp_uri *uri);

/**
 * Sets the path to a copy of `path`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `path` is NULL or a C string.
 */
int evhttp_uri_set_path(struct evhttp_uri *uri, const char *path);

/**
 * Returns the query, without its `?`, or NULL.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_query(const struct evhttp_uri *uri);

/**
 * Sets the query to a copy of `query`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `query` is NULL or a C string.
 */
int evhttp_uri_set_query(struct evhttp_uri *uri, const char *query);

/**
 * Returns the fragment, without its `#`, or NULL.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_fragment(const struct evhttp_uri *uri);

/**
 * Sets the fragment to a copy of `fragment`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `fragment` is NULL or a C string.
 */
int evhttp_uri_set_fragment(struct evhttp_uri *uri, const char *fragment);

#ifdef __cplusplus
}
#endif

#endif
