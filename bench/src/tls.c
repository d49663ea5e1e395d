/* The echo, sink, source and HTTP servers behind OpenSSL bufferevents. Handshakes are set-up. */
#include "client.h"
#include <openssl/ssl.h>

static SSL_CTX *self_signed_context(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    CHECK(context && key && certificate);
    CHECK(X509_gmtime_adj(X509_getm_notBefore(certificate), 0));
    CHECK(X509_gmtime_adj(X509_getm_notAfter(certificate), 3600));
    CHECK(X509_set_pubkey(certificate, key) && X509_sign(certificate, key, EVP_sha256()));
    CHECK(SSL_CTX_use_certificate(context, certificate) && SSL_CTX_use_PrivateKey(context, key));
    return context;
}

static struct connection *open_sessions(enum service which, long count)
{
    server_tls = self_signed_context();
    start_server(which);
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    struct connection *all = connect_all(count);
    for (struct connection *c = all; c < all + count; c++)
        CHECK((c->session = SSL_new(context)) && SSL_set_fd(c->session, c->fd) && SSL_connect(c->session) == 1);
    return all;
}

static void write_all(SSL *session, const void *data, long len) { CHECK(SSL_write(session, data, len) == len); }
static long read_some(SSL *session, void *data, long room) { return SSL_read(session, data, room); }
static void put(SSL *session, long offset, long len) { write_all(session, pattern_at(offset), len); }

static void expect(SSL *session, long offset, long len)
{
    static char data[BLOCK];
    for (int got; len > 0; offset += got, len -= got) {
        CHECK((got = SSL_read(session, data, MIN(len, (long)BLOCK))) > 0);
        CHECK(memcmp(data, pattern_at(offset), got) == 0);
    }
}

static void echo(long connections)
{
    long count = 0;
    struct connection *all = open_sessions(ECHO, connections = vary(connections));
    int64_t start = clock_ns(server_clock);
    for (; count < 5000; count += connections) {
        long len = 64 + below(128);
        for (long i = 0; i < connections; i++)
            put(all[i].session, count + i, len);
        for (long i = 0; i < connections; i++)
            expect(all[i].session, count + i, len);
    }
    report(clock_ns(server_clock) - start, count);
    stop_server();
}

/* A sink confirms a whole flow with one byte. */
static void stream(long which)
{
    flow_bytes = vary(16 * MIB);
    struct connection *all = open_sessions(which, FLOWS);
    int64_t start = clock_ns(server_clock);
    for (long offset = 0; offset < flow_bytes; offset += BLOCK)
        for (int i = 0; i < FLOWS; i++)
            (which == SINK ? put : expect)(all[i].session, offset, MIN(flow_bytes - offset, (long)BLOCK));
    for (int i = 0; which == SINK && i < FLOWS; i++)
        expect(all[i].session, 0, 1);
    report((clock_ns(server_clock) - start) / 1e6, FLOWS * flow_bytes / 1e9);
    stop_server();
}

static void https(long connections)
{
    long count = 0;
    reply_size = vary(128);
    send_tls = write_all;
    receive_tls = read_some;
    struct connection *all = open_sessions(HTTP, connections = vary(connections));
    int64_t start = clock_ns(server_clock);
    for (; count < 3000; count += connections) {
        for (long i = 0; i < connections; i++)
            send_request(&all[i]);
        for (long i = 0; i < connections; i++)
            while (!receive(&all[i])) {}
    }
    report(clock_ns(server_clock) - start, count);
    stop_server();
}

const struct workload tls_workloads[] = {
    {"tls-echo", "ns/trip", echo, 50},
    {"tls-receive", "ms/GB", stream, SINK},
    {"tls-send", "ms/GB", stream, SOURCE},
    {"tls-http", "ns/request", https, 50},
    {0},
};
