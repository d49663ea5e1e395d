/* For tests of HTTP over TLS. */
#ifndef HTTP_TLS_SUPPORT_H
#define HTTP_TLS_SUPPORT_H

#include <openssl/ssl.h>

#include <event2/bufferevent_ssl.h>

/* Anonymous key exchange, so that the tests need no certificate. */
static inline SSL *new_ssl(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    CHECK(SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION));
    CHECK(SSL_CTX_set_cipher_list(context, "AECDH:@SECLEVEL=0"));
    SSL *ssl = SSL_new(context);
    SSL_CTX_free(context);
    return ssl;
}

#endif
