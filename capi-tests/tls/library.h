/*
 * The TLS library at our end: OpenSSL, or Mbed TLS with USE_MBEDTLS. The tests name its functions
 * through these, so that mbedtls.c can run them all again. Versions are in OpenSSL's numbers.
 */
#ifndef TLS_LIBRARY_H
#define TLS_LIBRARY_H

#include "identity.h"

#include <event2/bufferevent_ssl.h>

#ifndef USE_MBEDTLS

typedef SSL tls_connection;
#define NEWEST_VERSION TLS1_3_VERSION
#define tls_socket_new bufferevent_openssl_socket_new
#define tls_filter_new bufferevent_openssl_filter_new
#define tls_get_connection bufferevent_openssl_get_ssl
#define tls_get_error bufferevent_get_openssl_error
#define tls_get_allow_dirty_shutdown bufferevent_openssl_get_allow_dirty_shutdown
#define tls_set_allow_dirty_shutdown bufferevent_openssl_set_allow_dirty_shutdown
#define tls_renegotiate bufferevent_ssl_renegotiate
#define tls_close_notify SSL_shutdown
#define tls_free SSL_free

static inline SSL *tls_new(UNUSED bool serving, int max_version)
{
    SSL *ssl = new_ssl();
    CHECK(SSL_set_max_proto_version(ssl, max_version));
    return ssl;
}

#else

#include <mbedtls/ssl.h>
#include <mbedtls/version.h>
#include <openssl/rand.h>

typedef mbedtls_dyncontext tls_connection;
#if MBEDTLS_VERSION_MAJOR >= 3
#define NEWEST_VERSION TLS1_3_VERSION
#else
#define NEWEST_VERSION TLS1_2_VERSION
#endif
#define tls_socket_new bufferevent_mbedtls_socket_new
#define tls_filter_new bufferevent_mbedtls_filter_new
#define tls_get_connection bufferevent_mbedtls_get_ssl
#define tls_get_error(bev) (int)bufferevent_get_mbedtls_error(bev)
#define tls_get_allow_dirty_shutdown bufferevent_mbedtls_get_allow_dirty_shutdown
#define tls_set_allow_dirty_shutdown bufferevent_mbedtls_set_allow_dirty_shutdown
#define tls_renegotiate bufferevent_mbedtls_renegotiate
#define tls_close_notify mbedtls_ssl_close_notify
#define tls_free bufferevent_mbedtls_dyncontext_free

static inline int random_bytes(UNUSED void *state, unsigned char *bytes, size_t length)
{
    return RAND_bytes(bytes, length) != 1;
}

static inline void add_identity(mbedtls_ssl_config *config)
{
    static mbedtls_x509_crt certificate;
    static mbedtls_pk_context key;
    if (!certificate.version) {
        unsigned char der[1024], *end = der;
        int length = i2d_X509(SSL_CTX_get0_certificate(identity()), &end);
        CHECK_EQ(mbedtls_x509_crt_parse_der(&certificate, der, length), 0);
        end = der;
        length = i2d_PrivateKey(SSL_CTX_get0_privatekey(identity()), &end);
#if MBEDTLS_VERSION_MAJOR >= 3
        CHECK_EQ(psa_crypto_init(), 0);
        CHECK_EQ(mbedtls_pk_parse_key(&key, der, length, NULL, 0, random_bytes, NULL), 0);
#else
        CHECK_EQ(mbedtls_pk_parse_key(&key, der, length, NULL, 0), 0);
#endif
    }
    CHECK_EQ(mbedtls_ssl_conf_own_cert(config, &certificate, &key), 0);
}

static inline mbedtls_ssl_config *config_for(bool serving, int max_version)
{
    static mbedtls_ssl_config configs[2][2];
    static bool is_made[2][2];
    const bool is_old = max_version == TLS1_2_VERSION;
    mbedtls_ssl_config *config = &configs[serving][is_old];
    if (!is_made[serving][is_old]) {
        is_made[serving][is_old] = true;
        mbedtls_ssl_config_init(config);
        CHECK_EQ(mbedtls_ssl_config_defaults(config, serving ? MBEDTLS_SSL_IS_SERVER : MBEDTLS_SSL_IS_CLIENT,
                                             MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT), 0);
        mbedtls_ssl_conf_rng(config, random_bytes, NULL);
        mbedtls_ssl_conf_authmode(config, MBEDTLS_SSL_VERIFY_NONE);
        mbedtls_ssl_conf_renegotiation(config, MBEDTLS_SSL_RENEGOTIATION_ENABLED);
        if (is_old)
            mbedtls_ssl_conf_max_version(config, MBEDTLS_SSL_MAJOR_VERSION_3, MBEDTLS_SSL_MINOR_VERSION_3);
        add_identity(config);
    }
    return config;
}

static inline tls_connection *tls_new(bool serving, int max_version)
{
    return bufferevent_mbedtls_dyncontext_new(config_for(serving, max_version));
}

#endif
#endif
