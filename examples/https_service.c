/*
 * An HTTPS service whose worker threads answer each request with the SHA-256 of its body. It logs
 * each exchange, drops clients that are slow to ask, and loses no request when SIGTERM stops it.
 *
 *     cc https_service.c -o https_service -pthread \
 *         $(pkg-config --cflags --libs libevent_openssl libevent_pthreads openssl)
 *     ./https_service certificate.pem key.pem 8443
 *     curl --cacert certificate.pem --data-binary @file https://localhost:8443/
 */
#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/eventide.h>
#include <event2/http.h>
#include <event2/thread.h>

#include <inttypes.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WORKERS = 4, MOST_CONNECTIONS = 500 };

/* The workers' queue: a pipe of pointers, with room for one from each connection. */
static int queue[2];

static struct event_base *base;
static int connections_cut;

static void *work(void *unused)
{
    struct evhttp_request *request;
    while (read(queue[0], &request, sizeof request) == sizeof request) {
        struct evbuffer *body = evhttp_request_get_input_buffer(request);
        size_t length = evbuffer_get_length(body);
        const unsigned char *bytes = evbuffer_pullup(body, -1);
        unsigned char digest[SHA256_DIGEST_LENGTH];
        if ((!bytes && length > 0) || !SHA256(bytes, length, digest)) {
            evhttp_send_error(request, HTTP_INTERNAL, NULL);
            continue;
        }
        for (size_t i = 0; i < sizeof digest; i++)
            evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%02x", digest[i]);
        /* This is safe even if the client has left, or the server has been freed. */
        evhttp_send_reply(request, HTTP_OK, NULL, NULL);
    }
    return unused;
}

static void on_request(struct evhttp_request *request, void *unused)
{
    (void)unused;
    if (eventide_http_hand_off(request) != 0 || write(queue[1], &request, sizeof request) < 0)
        evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
}

static void log_exchange(struct evhttp_request *request, const struct eventide_http_summary *summary,
                         void *unused)
{
    (void)unused;
    printf("%d %s %" PRIu64 "B %" PRIu64 "us ", summary->status, summary->complete ? "sent" : "cut",
           summary->bytes_sent, summary->microseconds);
    /* The target is the client's text, and must not steer a terminal. */
    const char *target = evhttp_request_get_uri(request);
    for (const char *at = target ? target : "-"; *at; at++)
        printf(*at > ' ' && *at <= '~' ? "%c" : "%%%02X", (unsigned char)*at);
    putchar('\n');
}

static struct bufferevent *make_tls(struct event_base *on, void *context)
{
    SSL *ssl = SSL_new(context);
    struct bufferevent *tls = NULL;
    if (ssl)
        tls = bufferevent_openssl_socket_new(on, -1, ssl, BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    /* Given NULL, the server would speak plain HTTP. */
    if (!tls)
        abort();
    return tls;
}

static void on_drained(struct evhttp *server, int remaining, void *unused)
{
    (void)server, (void)unused;
    connections_cut = remaining;
    event_base_loopbreak(base);
}

static void on_sigterm(evutil_socket_t number, short what, void *server)
{
    (void)number, (void)what;
    /* A drain cannot begin twice, so a second signal stops at once. */
    if (eventide_http_drain(server, &(struct timeval){.tv_sec = 30}, on_drained, NULL) != 0)
        on_drained(server, evhttp_get_connection_count(server), NULL);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: https_service CERTIFICATE KEY PORT\n", stderr);
        return 2;
    }
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context || !SSL_CTX_use_certificate_chain_file(context, argv[1]) ||
        !SSL_CTX_use_PrivateKey_file(context, argv[2], SSL_FILETYPE_PEM)) {
        ERR_print_errors_fp(stderr);
        return 1;
    }
    signal(SIGPIPE, SIG_IGN);

    struct evhttp *server;
    struct event *stop;
    if (evthread_use_pthreads() != 0 || !(base = event_base_new()) || !(server = evhttp_new(base)) ||
        !(stop = evsignal_new(base, SIGTERM, on_sigterm, server)) || event_add(stop, NULL) != 0 ||
        evhttp_bind_socket(server, "127.0.0.1", atoi(argv[3])) != 0 || pipe(queue) != 0) {
        perror("cannot start");
        return 1;
    }
    evhttp_set_bevcb(server, make_tls, context);
    evhttp_set_cb(server, "/", on_request, NULL);
    evhttp_set_default_content_type(server, "text/plain");
    evhttp_set_max_connections(server, MOST_CONNECTIONS);
    evhttp_set_max_body_size(server, 16 << 20);
    evhttp_set_timeout(server, 30);
    eventide_http_set_head_deadline(server, &(struct timeval){.tv_sec = 10});
    eventide_http_set_finished_cb(server, log_exchange, NULL);

    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        if (pthread_create(&workers[i], NULL, work, NULL) != 0) {
            fputs("cannot start a worker\n", stderr);
            return 1;
        }
    }
    event_base_dispatch(base);

    evhttp_free(server);
    close(queue[1]);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    event_free(stop);
    event_base_free(base);
    SSL_CTX_free(context);
    if (connections_cut)
        fprintf(stderr, "stopped with %d connections open\n", connections_cut);
    return connections_cut != 0;
}
