/* A server and a client on the global base, both reading the fields of a request directly. */
#include <sys/queue.h>

#include <stdio.h>

#include <evhttp.h>

#include "support.h"

static void on_request(struct evhttp_request *request, void *unused)
{
    struct evbuffer *body = evbuffer_new();
    struct evkeyvalq query;
    struct evkeyval *each;

    (void)unused;
    printf("%s from %s\n", evhttp_request_uri(request), request->remote_host);
    evhttp_parse_query(request->uri, &query);
    TAILQ_FOREACH(each, &query, next)
        evbuffer_add_printf(body, "%s is %s", each->key, each->value);
    evhttp_clear_headers(&query);
    evhttp_add_header(request->output_headers, "Content-Type", "text/plain");
    evhttp_send_reply(request, HTTP_OK, "Fine", body);
    evbuffer_free(body);
}

static void on_response(struct evhttp_request *request, void *unused)
{
    (void)unused;
    printf("%d %s, %s: %.*s\n", request->response_code, request->response_code_line,
           evhttp_find_header(request->input_headers, "Content-Type"),
           (int)EVBUFFER_LENGTH(request->input_buffer), (char *)EVBUFFER_DATA(request->input_buffer));
    event_loopexit(NULL);
}

int main(void)
{
    struct evhttp_connection *connection;
    struct evhttp *server;
    int port;

    event_init();
    server = evhttp_start("127.0.0.1", 0);
    evhttp_accept_socket(server, bound_socket(SOCK_STREAM, &port));
    evhttp_set_gencb(server, on_request, NULL);
    connection = evhttp_connection_new("127.0.0.1", port);
    evhttp_make_request(connection, evhttp_request_new(on_response, NULL), EVHTTP_REQ_GET, "/?a=b+c");
    event_dispatch();
    evhttp_connection_free(connection);
    evhttp_free(server);
    return 0;
}
