/*
 * The whole of libevent_openssl.a or, with -DMBEDTLS, of libevent_mbedtls.a. The library looks TLS
 * functions up with dlsym, which cannot see into a static program, so these wrappers first hand it
 * a list that the linker filled.
 */
#include <event2/bufferevent_ssl.h>

#define FUNCTION(name) void name(void);
#include "tls_functions.h"
#undef FUNCTION

#ifdef MBEDTLS
#define NAME(before, after) before##_mbedtls_##after
typedef struct mbedtls_ssl_context connection;
/* A build of Mbed TLS may leave it out. */
__attribute__((weak)) void mbedtls_ssl_renegotiate(void);
#else
#define NAME(before, after) before##_openssl_##after
typedef struct ssl_st connection;
#endif

static const struct linked_function {
    const char *name;
    void (*address)(void);
} functions[] = {
#define FUNCTION(name) {#name, name},
#include "tls_functions.h"
#ifdef MBEDTLS
    FUNCTION(mbedtls_ssl_renegotiate)
#endif
    {NULL, NULL},
};

extern const struct linked_function *_Atomic NAME(eventide_linked, );
extern __typeof__(NAME(bufferevent, socket_new)) NAME(eventide, socket_new_);
extern __typeof__(NAME(bufferevent, filter_new)) NAME(eventide, filter_new_);

struct bufferevent *NAME(bufferevent, socket_new)(struct event_base *base, evutil_socket_t fd, connection *ssl,
                                                  enum bufferevent_ssl_state state, int options)
{
    NAME(eventide_linked, ) = functions;
    return NAME(eventide, socket_new_)(base, fd, ssl, state, options);
}

struct bufferevent *NAME(bufferevent, filter_new)(struct event_base *base, struct bufferevent *underlying,
                                                  connection *ssl, enum bufferevent_ssl_state state, int options)
{
    NAME(eventide_linked, ) = functions;
    return NAME(eventide, filter_new_)(base, underlying, ssl, state, options);
}

#ifdef MBEDTLS
extern __typeof__(bufferevent_mbedtls_dyncontext_new) eventide_mbedtls_dyncontext_new_;

mbedtls_dyncontext *bufferevent_mbedtls_dyncontext_new(struct mbedtls_ssl_config *config)
{
    eventide_linked_mbedtls_ = functions;
    return eventide_mbedtls_dyncontext_new_(config);
}
#endif
