/*
 * An HTTP server on loopback, and a client that asks it for one page, on the same loop.
 *
 *     cc http_hello.c -o http_hello $(pkg-config --cflags --libs libevent)
 *     ./http_hello
 */
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>

#ifndef _WIN32
#include <netinet/in.h>
#endif
#include <signal.h>
#include <stdio.h>

static int exit_status = 1;

static void on_request(struct evhttp_request *request, void *base)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "text/plain");
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "Hello from libevent %s's interface, on %s.\n",
                        event_get_version(), event_base_get_method(base));
    evhttp_send_reply(request, HTTP_OK, NULL, NULL);
}

static void on_response(struct evhttp_request *request, void *base)
{
    if (request && evhttp_request_get_response_code(request) == HTTP_OK) {
        struct evbuffer *body = evhttp_request_get_input_buffer(request);
        printf("GET /hello: 200 %s\n", evhttp_request_get_response_code_line(request));
        fwrite(evbuffer_pullup(body, -1), 1, evbuffer_get_length(body), stdout);
        exit_status = 0;
    } else {
        fputs("the request failed\n", stderr);
    }
    event_base_loopbreak(base);
}

int main(void)
{
#ifdef _WIN32
    WSADATA winsock;
    WSAStartup(MAKEWORD(2, 2), &winsock);
#else
    signal(SIGPIPE, SIG_IGN);
#endif
    struct event_base *base = event_base_new();
    struct evhttp *server = base ? evhttp_new(base) : NULL;
    struct evhttp_bound_socket *bound = server ? evhttp_bind_socket_with_handle(server, "127.0.0.1", 0) : NULL;
    struct sockaddr_in address;
    socklen_t length = sizeof address;
    if (!bound || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &length) != 0 ||
        evhttp_set_cb(server, "/hello", on_request, base) != 0) {
        perror("cannot start the server");
        return 1;
    }

    struct evhttp_connection *client = evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port));
    struct evhttp_request *request = client ? evhttp_request_new(on_response, base) : NULL;
    if (!request || evhttp_add_header(evhttp_request_get_output_headers(request), "Host", "localhost") != 0 ||
        evhttp_make_request(client, request, EVHTTP_REQ_GET, "/hello") != 0) {
        perror("cannot make the request");
        return 1;
    }

    event_base_dispatch(base);
    evhttp_connection_free(client);
    evhttp_free(server);
    event_base_free(base);
    return exit_status;
}
