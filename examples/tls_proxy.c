/*
 * A TLS-terminating proxy: clients speak TLS to it, and it speaks plain TCP to one server.
 *
 *     cc tls_proxy.c $(pkg-config --cflags --libs libevent_openssl openssl) -o tls_proxy
 *     ./tls_proxy cert.pem key.pem 127.0.0.1:8443 127.0.0.1:8080
 *
 * A slow reader on either side pauses the other, so a connection never holds much memory. When one
 * side ends, the other still gets everything that was sent to it.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/eventide.h>
#include <event2/listener.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

enum { MOST_BUFFERED = 256 * 1024 };

static const struct timeval stall_limit = {60, 0};

struct address {
    struct sockaddr_storage bytes;
    int length;
};

struct proxy {
    SSL_CTX *tls;
    struct address server;
};

/* In these four callbacks, the argument is the other side of the connection. */

static void relay(struct bufferevent *from, void *to)
{
    bufferevent_write_buffer(to, bufferevent_get_input(from));
    if (evbuffer_get_length(bufferevent_get_output(to)) >= MOST_BUFFERED)
        bufferevent_disable(from, EV_READ);
}

static void caught_up(struct bufferevent *to, void *from)
{
    (void)to;
    bufferevent_enable(from, EV_READ);
}

static void pass_on_end(struct bufferevent *server, void *client)
{
    (void)client;
    if (evbuffer_get_length(bufferevent_get_output(server)) == 0)
        shutdown(bufferevent_getfd(server), SHUT_WR);
}

static void ended(struct bufferevent *side, short what, void *other)
{
    if (what & BEV_EVENT_CONNECTED)
        return;
    if (what == (BEV_EVENT_READING | BEV_EVENT_EOF) && bufferevent_openssl_get_ssl(side)) {
        /* The client has said all that it will, and may be waiting for the answer. */
        bufferevent_setcb(other, relay, pass_on_end, ended, side);
        bufferevent_enable(other, EV_WRITE); /* Calls back even if the output is empty. */
        bufferevent_enable(side, EV_WRITE);
        return;
    }
    if (what & BEV_EVENT_ERROR) {
        const char *system_reason = strerror(EVUTIL_SOCKET_ERROR());
        const char *reason = ERR_reason_error_string(bufferevent_get_openssl_error(side));
        fprintf(stderr, "connection failed: %s\n", reason ? reason : system_reason);
    }
    /* Sends what is left, and close_notify if that side is the client. */
    if (eventide_bufferevent_close(other, &stall_limit, NULL, NULL) != 0)
        bufferevent_free(other);
    if (!(what & BEV_EVENT_EOF) || eventide_bufferevent_close(side, &stall_limit, NULL, NULL) != 0)
        bufferevent_free(side);
}

static void join(struct bufferevent *side, struct bufferevent *other)
{
    bufferevent_setcb(side, relay, caught_up, ended, other);
    bufferevent_setwatermark(side, EV_WRITE, MOST_BUFFERED / 2, 0);
    bufferevent_set_timeouts(side, NULL, &stall_limit);
    bufferevent_enable(side, EV_READ);
}

static void accepted(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer,
                     int peer_length, void *arg)
{
    struct proxy *proxy = arg;
    struct event_base *base = evconnlistener_get_base(listener);
    (void)peer, (void)peer_length;

    struct bufferevent *client = bufferevent_openssl_socket_new(
        base, fd, SSL_new(proxy->tls), BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    if (!client) {
        evutil_closesocket(fd);
        return;
    }
    struct bufferevent *server = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!server) {
        bufferevent_free(client);
        return;
    }
    join(client, server);
    join(server, client);
    if (bufferevent_socket_connect(server, (struct sockaddr *)&proxy->server.bytes,
                                   proxy->server.length) != 0)
        ended(server, BEV_EVENT_ERROR, client);
}

static int parse_address(const char *text, struct address *address)
{
    address->length = sizeof address->bytes;
    return evutil_parse_sockaddr_port(text, (struct sockaddr *)&address->bytes, &address->length);
}

int main(int argc, char **argv)
{
    struct proxy proxy;
    struct address own;
    if (argc != 5 || parse_address(argv[3], &own) || parse_address(argv[4], &proxy.server)) {
        fprintf(stderr, "usage: %s CERTIFICATE KEY LISTEN_IP:PORT SERVER_IP:PORT\n", argv[0]);
        return 2;
    }
    proxy.tls = SSL_CTX_new(TLS_server_method());
    if (!proxy.tls || !SSL_CTX_use_certificate_chain_file(proxy.tls, argv[1]) ||
        !SSL_CTX_use_PrivateKey_file(proxy.tls, argv[2], SSL_FILETYPE_PEM)) {
        ERR_print_errors_fp(stderr);
        return 1;
    }
    signal(SIGPIPE, SIG_IGN);

    struct event_base *base = event_base_new();
    if (!base || !evconnlistener_new_bind(base, accepted, &proxy, LEV_OPT_REUSEABLE, -1,
                                          (struct sockaddr *)&own.bytes, own.length)) {
        perror(argv[3]);
        return 1;
    }
    printf("listening on %s\n", argv[3]);
    fflush(stdout);
    return event_base_dispatch(base) == -1;
}
