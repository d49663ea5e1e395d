#ifndef TLS_IDENTITY_H
#define TLS_IDENTITY_H

#include "harness.h"

#include <openssl/ssl.h>

/* An SSL that can take either role, with a certificate made for this process. */
static inline SSL *new_ssl(void)
{
    static SSL_CTX *context;
    if (!context) {
        EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
        X509 *certificate = X509_new();
        context = SSL_CTX_new(TLS_method());
        X509_set_pubkey(certificate, key);
        X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
        X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
        CHECK(X509_sign(certificate, key, NULL));
        CHECK(SSL_CTX_use_certificate(context, certificate));
        CHECK(SSL_CTX_use_PrivateKey(context, key));
        SSL_CTX_set_options(context, SSL_OP_ALLOW_CLIENT_RENEGOTIATION);
        X509_free(certificate);
        EVP_PKEY_free(key);
    }
    return SSL_new(context);
}

#endif
