/* A key and a certificate made for this process. */
#ifndef TLS_IDENTITY_H
#define TLS_IDENTITY_H

#include "harness.h"

#include <openssl/ssl.h>

static inline SSL_CTX *identity(void)
{
    static SSL_CTX *context;
    if (!context) {
        EVP_PKEY *key = EVP_EC_gen("P-256");
        X509 *certificate = X509_new();
        X509_NAME *name = X509_get_subject_name(certificate);
        context = SSL_CTX_new(TLS_method());
        X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"localhost", -1, -1, 0);
        X509_set_issuer_name(certificate, name);
        X509_set_pubkey(certificate, key);
        X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
        X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
        CHECK(X509_sign(certificate, key, EVP_sha256()));
        CHECK(SSL_CTX_use_certificate(context, certificate));
        CHECK(SSL_CTX_use_PrivateKey(context, key));
        SSL_CTX_set_options(context, SSL_OP_ALLOW_CLIENT_RENEGOTIATION);
        X509_free(certificate);
        EVP_PKEY_free(key);
    }
    return context;
}

/* An SSL that can take either role. */
static inline SSL *new_ssl(void)
{
    return SSL_new(identity());
}

#endif
