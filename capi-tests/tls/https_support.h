/* An HTTPS server that answers /N with the first N bytes of the pattern. */
#ifndef TLS_HTTPS_SUPPORT_H
#define TLS_HTTPS_SUPPORT_H

#include "support.h"

#include <event2/http.h>

static struct evhttp *https;
static struct bufferevent *last_transport;

static inline struct bufferevent *make_transport(struct event_base *base, void *argument)
{
    struct link *link = argument;
    const int options = BEV_OPT_CLOSE_ON_FREE;
    const enum bufferevent_ssl_state state = BUFFEREVENT_SSL_ACCEPTING;
    last_transport = link->kind == ON_SOCKET
        ? tls_socket_new(base, -1, tls_new(true, 0), state, options)
        : tls_filter_new(base, bufferevent_socket_new(base, -1, options), tls_new(true, 0), state, options);
    return last_transport;
}

static inline void send_pattern(struct evhttp_request *request, UNUSED void *argument)
{
    size_t length = atoi(evhttp_request_get_uri(request) + 1);
    evbuffer_add_reference(evhttp_request_get_output_buffer(request), pattern(), length, NULL, NULL);
    evhttp_send_reply(request, HTTP_OK, NULL, NULL);
}

/* Returns the port. */
static inline int start_https(struct link *link)
{
    int port, listener = loopback_listener(&port);
    link->base = event_base_new();
    https = evhttp_new(link->base);
    evhttp_set_bevcb(https, make_transport, link);
    evhttp_set_gencb(https, send_pattern, NULL);
    CHECK_EQ(evutil_make_socket_nonblocking(listener), 0);
    CHECK_EQ(evhttp_accept_socket(https, listener), 0);
    return port;
}

#endif
