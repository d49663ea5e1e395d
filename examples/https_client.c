/*
 * Fetches an https URL to standard output, from a server that proves who it is.
 *
 *     cc https_client.c $(pkg-config --cflags --libs libevent_openssl openssl) -o https_client
 *     ./https_client https://example.com/ [TRUSTED_CERTIFICATES.pem]
 *
 * The exit status is 0 for a complete reply with a 2xx status.
 */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

enum { TIMEOUT_SECONDS = 30, LONGEST_TEXT = 8192 };

struct fetch {
    struct event_base *base;
    struct bufferevent *bev;
    int exit_status;
};

/* Says what is wrong with a certificate, and leaves the verdict as it is. */
static int explain_distrust(int trusted, X509_STORE_CTX *chain)
{
    if (!trusted)
        fprintf(stderr, "%s\n", X509_verify_cert_error_string(X509_STORE_CTX_get_error(chain)));
    return trusted;
}

/* An SSL that accepts only a trusted certificate for `host`. OpenSSL checks neither by default. */
static SSL *verifying_ssl(const char *host, const char *trusted)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    int loaded = context && (trusted ? SSL_CTX_load_verify_file(context, trusted)
                                     : SSL_CTX_set_default_verify_paths(context));
    SSL *ssl = loaded ? SSL_new(context) : NULL;
    SSL_CTX_free(context);
    if (!ssl)
        return NULL;

    /* Only a name may be announced to the server, never an address. */
    struct in6_addr address;
    int is_name = !inet_pton(AF_INET, host, &address) && !inet_pton(AF_INET6, host, &address);
    SSL_set_verify(ssl, SSL_VERIFY_PEER, explain_distrust);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (!SSL_set1_host(ssl, host) || (is_name && !SSL_set_tlsext_host_name(ssl, host))) {
        SSL_free(ssl);
        return NULL;
    }
    return ssl;
}

static void print_piece(struct evhttp_request *request, void *arg)
{
    struct evbuffer *piece = evhttp_request_get_input_buffer(request);
    (void)arg;
    fwrite(evbuffer_pullup(piece, -1), 1, evbuffer_get_length(piece), stdout);
}

static void finished(struct evhttp_request *request, void *arg)
{
    struct fetch *fetch = arg;
    int status = request ? evhttp_request_get_response_code(request) : 0;
    if (status / 100 == 2) {
        fetch->exit_status = 0;
    } else if (status) {
        fprintf(stderr, "the server answered %d\n", status);
    } else {
        const char *reason = ERR_reason_error_string(bufferevent_get_openssl_error(fetch->bev));
        fprintf(stderr, "request failed: %s\n", reason ? reason : "no complete reply");
    }
    event_base_loopexit(fetch->base, NULL);
}

static int get(struct fetch *fetch, struct evhttp_connection *connection, struct evhttp_uri *url,
               const char *authority)
{
    char target[LONGEST_TEXT];
    const char *path = evhttp_uri_get_path(url), *query = evhttp_uri_get_query(url);
    if (snprintf(target, sizeof target, "%s%s%s", *path ? path : "/", query ? "?" : "",
                 query ? query : "") >= LONGEST_TEXT)
        return -1;
    struct evhttp_request *request = evhttp_request_new(finished, fetch);
    if (!request)
        return -1;
    evhttp_request_set_chunked_cb(request, print_piece);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Host", authority);
    evhttp_connection_set_timeout(connection, TIMEOUT_SECONDS);
    return evhttp_make_request(connection, request, EVHTTP_REQ_GET, target);
}

int main(int argc, char **argv)
{
    struct evhttp_uri *url = argc == 2 || argc == 3
        ? evhttp_uri_parse_with_flags(argv[1], EVHTTP_URI_HOST_STRIP_BRACKETS)
        : NULL;
    const char *scheme = url ? evhttp_uri_get_scheme(url) : NULL;
    const char *host = url ? evhttp_uri_get_host(url) : NULL;
    if (!scheme || evutil_ascii_strcasecmp(scheme, "https") != 0 || !host || !*host) {
        fprintf(stderr, "usage: %s https://HOST[:PORT]/PATH [TRUSTED_CERTIFICATES]\n", argv[0]);
        return 2;
    }
    char authority[LONGEST_TEXT];
    int port = evhttp_uri_get_port(url) < 0 ? 443 : evhttp_uri_get_port(url);
    snprintf(authority, sizeof authority, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
    signal(SIGPIPE, SIG_IGN);

    SSL *ssl = verifying_ssl(host, argv[2]);
    if (!ssl) {
        ERR_print_errors_fp(stderr);
        return 1;
    }
    struct fetch fetch = {.base = event_base_new(), .exit_status = 1};
    fetch.bev = bufferevent_openssl_socket_new(fetch.base, -1, ssl, BUFFEREVENT_SSL_CONNECTING,
                                               BEV_OPT_CLOSE_ON_FREE);
    /* With no resolver of ours, the system looks the name up. */
    struct evhttp_connection *connection =
        fetch.bev ? evhttp_connection_base_bufferevent_new(fetch.base, NULL, fetch.bev, host, port)
                  : NULL;
    if (!connection || get(&fetch, connection, url, authority) != 0) {
        fprintf(stderr, "cannot make the request\n");
        return 1;
    }
    event_base_dispatch(fetch.base);

    evhttp_connection_free(connection);
    event_base_free(fetch.base);
    evhttp_uri_free(url);
    return fflush(stdout) == 0 ? fetch.exit_status : 1;
}
