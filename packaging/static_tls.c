/*
 * The whole of libevent_openssl.a. The library looks OpenSSL's functions up with dlsym, which
 * cannot see into a static libssl, so these wrappers first hand it a list that the linker filled.
 */
#include <event2/bufferevent_ssl.h>

#define FUNCTION(name) void name(void);
#include "libssl_functions.h"
#undef FUNCTION

static const struct linked_function {
    const char *name;
    void (*address)(void);
} functions[] = {
#define FUNCTION(name) {#name, name},
#include "libssl_functions.h"
    {NULL, NULL},
};

extern const struct linked_function *_Atomic eventide_linked_libssl_;
extern __typeof__(bufferevent_openssl_socket_new) eventide_openssl_socket_new_;
extern __typeof__(bufferevent_openssl_filter_new) eventide_openssl_filter_new_;

struct bufferevent *bufferevent_openssl_socket_new(struct event_base *base, evutil_socket_t fd,
                                                   struct ssl_st *ssl,
                                                   enum bufferevent_ssl_state state, int options)
{
    eventide_linked_libssl_ = functions;
    return eventide_openssl_socket_new_(base, fd, ssl, state, options);
}

struct bufferevent *bufferevent_openssl_filter_new(struct event_base *base,
                                                   struct bufferevent *underlying,
                                                   struct ssl_st *ssl,
                                                   enum bufferevent_ssl_state state, int options)
{
    eventide_linked_libssl_ = functions;
    return eventide_openssl_filter_new_(base, underlying, ssl, state, options);
}
