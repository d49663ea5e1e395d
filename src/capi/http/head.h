#include <event2/util.h>
#include <event2/visibility.h>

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
