/*
 * The layout of a request, for programs that reach past the functions of <event2/http.h>.
 *
 * The library keeps no other copy of these fields, so it sees what a
 * program writes to them. Only evhttp_request_new() and a server can make a request.
 *
 * Generated from src/capi/http_struct/ by `make headers`.
 */

#ifndef EVENT2_HTTP_STRUCT_H_INCLUDED_
#define EVENT2_HTTP_STRUCT_H_INCLUDED_

#include <event2/http.h>
#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef EVENTIDE_ABI_2_2
/** In `flags`: a server received the request. */
#define EVHTTP_REQ_OWN_CONNECTION 0x0001
/** In `flags`: its target is an http or https URI whose host the server does not know. */
#define EVHTTP_PROXY_REQUEST 0x0002
/** In `flags`: evhttp_request_own() was called. */
#define EVHTTP_USER_OWNED 0x0004
/* Never set. */
#define EVHTTP_REQ_DEFER_FREE 0x0008
#define EVHTTP_REQ_NEEDS_FREE 0x0010
#endif

/** A request together with its response. "Input" is what this side receives. */
struct evhttp_request {
    /** Not used. */
    struct {
        struct evhttp_request *tqe_next;
        struct evhttp_request **tqe_prev;
    } next;

    /** For reading only; see evhttp_request_get_connection(). */
    struct evhttp_connection *evcon;
    int flags;

    struct evkeyvalq *input_headers;
    struct evkeyvalq *output_headers;

    /** On a server, the client's numeric address, or "localhost" on a Unix socket. */
    char *remote_host;
    ev_uint16_t remote_port;

    /** What evhttp_request_get_host() made of the Host header. */
    char *host_cache;

    enum evhttp_request_kind kind;
    enum evhttp_cmd_type type;

    /** Bytes received of first line, headers and trailers, without line ends. */
    size_t headers_size;
    /** Bytes received of decoded body. */
    size_t body_size;

    /** The target, and on a server its parts. */
    char *uri;
    struct evhttp_uri *uri_elems;

    /** The version that was received, or is to be sent. */
    char major;
    char minor;

    int response_code;
    char *response_code_line;

    struct evbuffer *input_buffer;
    /** Bytes to come of the body or its present chunk, or -1 if that is not known. */
    ev_int64_t ntoread;
    /** The body that is being received or sent is chunked. */
    unsigned chunked : 1;
    /** The program owes no reply. */
    unsigned userdone : 1;

    struct evbuffer *output_buffer;

    /** As given to evhttp_request_new(). The next three get `cb_arg` too. */
    void (*cb)(struct evhttp_request *, void *);
    void *cb_arg;

    /* As given to the evhttp_request_set_*_cb() functions. */
    void (*chunk_cb)(struct evhttp_request *, void *);
    int (*header_cb)(struct evhttp_request *, void *);
    void (*error_cb)(enum evhttp_request_error, void *);
    void (*on_complete_cb)(struct evhttp_request *, void *);
    void *on_complete_cb_arg;
};

#ifdef __cplusplus
}
#endif

#endif
