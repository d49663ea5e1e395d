#include <event2/bufferevent.h>
#include <event2/util.h>

/** A context from `bufferevent_mbedtls_dyncontext_new`. */
typedef struct mbedtls_ssl_context mbedtls_dyncontext;
