/*
 * For test_tools.py.
 *
 * `mirror PORT` is a server that answers each request with its body, in chunks for /stream.
 * `mirror PORT TARGET...` is a client that posts its input to each target on one connection, and
 * prints each status and body.
 */
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct event_base *base;

static void on_request(struct evhttp_request *request, void *chunk)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    if (strcmp(evhttp_request_get_uri(request), "/stream") != 0) {
        evhttp_send_reply(request, HTTP_OK, NULL, body);
        return;
    }
    evhttp_send_reply_start(request, HTTP_OK, NULL);
    while (evbuffer_remove_buffer(body, chunk, 10000) > 0)
        evhttp_send_reply_chunk(request, chunk);
    evhttp_send_reply_end(request);
}

static void on_response(struct evhttp_request *request, void *unanswered)
{
    if (!request)
        exit(1);
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    printf("%d ", evhttp_request_get_response_code(request));
    fwrite(evbuffer_pullup(body, -1), 1, evbuffer_get_length(body), stdout);
    if (--*(int *)unanswered == 0)
        event_base_loopbreak(base);
}

static int post(int port, int count, char **targets, struct evbuffer *body)
{
    struct evhttp_connection *connection = evhttp_connection_base_new(base, NULL, "127.0.0.1", port);
    while (evbuffer_read(body, 0, -1) > 0) {}
    for (; *targets; targets++) {
        struct evhttp_request *request = evhttp_request_new(on_response, &count);
        evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request), body);
        evhttp_add_header(evhttp_request_get_output_headers(request), "Expect", "100-continue");
        evhttp_make_request(connection, request, EVHTTP_REQ_POST, *targets);
    }
    event_base_dispatch(base);
    evhttp_connection_free(connection);
    evbuffer_free(body);
    event_base_free(base);
    return count;
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    base = event_base_new();
    if (argc > 2)
        return post(atoi(argv[1]), argc - 2, argv + 2, evbuffer_new());

    struct evhttp *server = evhttp_new(base);
    evhttp_set_gencb(server, on_request, evbuffer_new());
    return evhttp_bind_socket(server, "127.0.0.1", atoi(argv[1])) || event_base_dispatch(base);
}
