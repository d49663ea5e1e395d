/*
 * For the Python tests: echo_server [CERTIFICATE KEY socket|filter]
 *
 * Prints its port. Echoes messages at /echo, prints those at /report, and serves page.html at /.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/ws.h>
#include <openssl/ssl.h>

static SSL_CTX *tls;

static void echo(struct evws_connection *socket, int kind, const unsigned char *data, size_t length,
                 void *arg)
{
    (void)arg;
    if (kind == WS_BINARY_FRAME) {
        evws_send_binary(socket, (const char *)data, length);
        return;
    }
    char *text = strndup((const char *)data, length);
    if (strcmp(text, "goodbye") == 0)
        evws_close(socket, 4000);
    evws_send_text(socket, text);
    free(text);
}

static void report(struct evws_connection *socket, int kind, const unsigned char *data,
                   size_t length, void *arg)
{
    (void)socket, (void)kind, (void)arg;
    printf("%.*s\n", (int)length, data);
}

static void route(struct evhttp_request *request, void *arg)
{
    const char *path = evhttp_request_get_uri(request);
    (void)arg;
    if (strcmp(path, "/") != 0) {
        evws_new_session(request, strcmp(path, "/report") == 0 ? report : echo, NULL, 0);
        return;
    }
    evbuffer_add_file(evhttp_request_get_output_buffer(request), open("page.html", O_RDONLY), 0, -1);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "text/html");
    evhttp_send_reply(request, HTTP_OK, NULL, NULL);
}

static struct bufferevent *secure(struct event_base *base, void *kind)
{
    const enum bufferevent_ssl_state state = BUFFEREVENT_SSL_ACCEPTING;
    if (strcmp(kind, "socket") == 0)
        return bufferevent_openssl_socket_new(base, -1, SSL_new(tls), state, BEV_OPT_CLOSE_ON_FREE);
    struct bufferevent *below = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    return bufferevent_openssl_filter_new(base, below, SSL_new(tls), state, BEV_OPT_CLOSE_ON_FREE);
}

int main(int argc, char **argv)
{
    struct sockaddr_in address;
    struct event_base *base = event_base_new();
    struct evhttp *http = evhttp_new(base);
    signal(SIGPIPE, SIG_IGN);
    setlinebuf(stdout);
    if (argc == 4) {
        tls = SSL_CTX_new(TLS_server_method());
        SSL_CTX_use_certificate_chain_file(tls, argv[1]);
        SSL_CTX_use_PrivateKey_file(tls, argv[2], SSL_FILETYPE_PEM);
        evhttp_set_bevcb(http, secure, argv[3]);
    }
    evhttp_set_gencb(http, route, NULL);
    int fd = evhttp_bound_socket_get_fd(evhttp_bind_socket_with_handle(http, "127.0.0.1", 0));
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    printf("%d\n", ntohs(address.sin_port));
    return event_base_dispatch(base);
}
