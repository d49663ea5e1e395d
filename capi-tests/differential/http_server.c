/* The HTTP server, given pipelined requests in random pieces. Handlers answer at once or later. */
#include "http_messages.h"

#include <sys/un.h>

static struct event_base *base;
/* libevent answers HEAD with the body of an error page, and Eventide does not. */
static bool has_head_request;
static int headers_limit;

/* The request that has yet to get its finishing call. */
static struct {
    struct evhttp_request *request;
    bool is_streaming;
} open_reply;

static void add_request(struct evbuffer *message)
{
    const char *method = one_in(2) ? ANY_TEXT("GET", "POST")
                                   : ANY_TEXT("PUT", "DELETE", "OPTIONS", "PATCH", "HEAD", "HEAD",
                                              "TRACE", "get", "BREW");
    const char *target =
        ANY_TEXT("/", "/a", "/a?x=1&y=%20#f", "/%61", "/a b", "/a/", "/A", "/b+c", "/b%20c", "*",
                 "/h//a", "http://www.example.org/a", "http://other:81", "https://alias/b+c?",
                 "/<i>&\"'", "/%zz|{\xff", "a", "ftp://u@h/", "/a;p", "?q");
    const char *version = one_in(4)
                              ? ANY_TEXT("HTTP/1.0", "HTTP/1.0", "HTTP/1.0", "HTTP/0.9", "HTTP/1.2")
                              : "HTTP/1.1";
    bool is_odd = one_in(30);
    if (is_odd)
        evbuffer_add_printf(message, "%s",
                            ANY_TEXT("GET /", "GET / HTTP/2.0", "GET /a/long/path",
                                     "GET / HTTP/1.1x", "GET / http/1.1", "GET http://[/ HTTP/1.1",
                                     "GET  / HTTP/1.1", "GET /  HTTP/1.1", " GET / HTTP/1.1",
                                     "GET\t/\tHTTP/1.1", "GET 1:2 HTTP/1.1", "OPTIONS  HTTP/1.1"));
    else
        evbuffer_add_printf(message, "%s %s %s%s", method, target, version, one_in(15) ? "  " : "");
    end_line(message);
    if (!one_in(4))
        evbuffer_add_printf(message, "Host: %s\r\n",
                            ANY_TEXT("h", "www.example.org", "WWW.Example.ORG:80",
                                     "a.b.example.org", "alias", "alias:", "[::1]:80", "", "h:x"));
    add_plain_headers(message);
    if (one_in(3))
        evbuffer_add_printf(message, "%s\r\n",
                            ANY_TEXT("Connection: close", "Connection: keep-alive",
                                     "connection: Keep-Alive, TE", "Connection: CLOSE",
                                     "Connection: upgrade", "Proxy-Connection: keep-alive"));
    if (one_in(6))
        evbuffer_add_printf(message, "Expect: %s\r\n",
                            ANY_TEXT("100-continue", "100-Continue", "more"));
    has_head_request |= strcmp(method, "HEAD") == 0;
    bool may_have_body = !is_odd && strchr("GPDO", method[0]),
         may_be_chunked = strcmp(version, "HTTP/1.1") >= 0;
    /* Trailers that pass the header limit get another status. */
    enum framing last = !may_be_chunked ? BY_LENGTH : headers_limit >= 0 ? CHUNKED : WITH_TRAILERS;
    enum framing framing = may_have_body ? below(last + 1) : NO_FRAMING;
    finish_message(message, framing, framing != NO_FRAMING);
}

static void on_close(struct evhttp_connection *connection, UNUSED void *argument)
{
    char *address;
    ev_uint16_t port;
    evhttp_connection_get_peer(connection, &address, &port);
    trace("  the connection with %s:%d closes at %lld", address, port, (long long)now_us());
    if (open_reply.request && evhttp_request_get_connection(open_reply.request))
        open_reply.request = NULL;
}

static void on_complete(struct evhttp_request *request, UNUSED void *argument)
{
    trace("  the reply %d %s is complete", request->response_code,
          shown_text(request->response_code_line));
    trace_headers("sent", request->output_headers);
}

static void on_chunk_sent(UNUSED struct evhttp_connection *connection, UNUSED void *argument)
{
    trace("  a chunk is sent");
}

static void continue_stream(struct evhttp_request *request, struct evbuffer *body)
{
    if (one_in(3)) {
        trace("  end the stream");
        open_reply.request = NULL;
        evhttp_send_reply_end(request);
        return;
    }
    add_filler(body, below(40));
    evhttp_send_reply_chunk_with_cb(request, body, one_in(2) ? on_chunk_sent : NULL, NULL);
    trace("  sending a chunk leaves %zu", evbuffer_get_length(body));
}

static void start_reply(struct evhttp_request *request, struct evbuffer *body)
{
    static const char *const HEADERS[][2] = {
        {"Content-Type", "text/plain"},
        {"Connection", "close"},
        {"Connection", "keep-alive"},
        {"Content-Length", "5"},
        {"Date", "today"},
        {"X-A", ""},
        {"Proxy-Connection", "keep-alive"},
        {"x-b", " padded "},
        {"X-C", "a\r\n b"},
    };
    while (one_in(3)) {
        const char *const *header = PICK(HEADERS);
        if (!evhttp_find_header(request->output_headers, header[0]))
            trace("  set %s: %d", header[0],
                  evhttp_add_header(request->output_headers, header[0], header[1]));
    }
    int code =
        one_in(2) ? 200 : ONE_OF(201, 204, 206, 299, 302, 304, 404, 413, 418, 500, 503, 600, 99);
    const char *reason = one_in(2) ? NULL : ANY_TEXT("Fine", "", "A & B");
    bool is_head = request->type == EVHTTP_REQ_HEAD,
         is_bodiless = is_head || code == 204 || code == 304;
    bool is_old = request->major < 1 || request->minor < 1;
    bool may_stream = !is_old || !evhttp_find_header(request->input_headers, "Connection");
    trace("  reply %d %s", code, shown_text(reason));
    if (may_stream && one_in(3)) {
        open_reply.is_streaming = true;
        evhttp_send_reply_start(request, code, reason);
        return;
    }
    open_reply.request = NULL;
    if (!is_bodiless) {
        add_filler(request->output_buffer, one_in(4) ? below(20) : 0);
        add_filler(body, below(ONE_OF(1, 30, 30, 5000)));
    }
    if (!is_bodiless && one_in(6))
        evhttp_send_error(request, code, reason);
    else
        evhttp_send_reply(request, code, reason, one_in(8) ? NULL : body);
}

static void go_on_replying(void)
{
    struct evhttp_request *request = open_reply.request;
    struct evbuffer *body = evbuffer_new();
    if (request->evcon && one_in(40)) {
        trace("  free the connection");
        evhttp_connection_free(request->evcon);
    } else if (open_reply.is_streaming) {
        continue_stream(request, body);
    } else {
        start_reply(request, body);
    }
    evbuffer_free(body);
}

static void on_request(struct evhttp_request *request, void *route)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
    trace("  %s gets a request for host %s, path %s, query %s", (char *)route,
          shown_text(evhttp_request_get_host(request)), shown_text(evhttp_uri_get_path(uri)),
          shown_text(evhttp_uri_get_query(uri)));
    trace_message(request);
    evhttp_connection_set_closecb(request->evcon, on_close, NULL);
    evhttp_request_set_on_complete_cb(request, on_complete, NULL);
    open_reply.request = request;
    open_reply.is_streaming = false;
    while (open_reply.request && !one_in(4))
        go_on_replying();
}

static struct evhttp *new_host(const char *name)
{
    struct evhttp *host = evhttp_new(base);
    evhttp_set_gencb(host, one_in(10) ? NULL : on_request, (void *)name);
    if (one_in(2)) {
        evhttp_set_cb(host, "/a", on_request, "/a");
        evhttp_set_cb(host, ANY_TEXT("/b c", "/b+c", "*", ""), on_request, "another path");
    }
    if (one_in(3))
        evhttp_add_server_alias(host, ANY_TEXT("alias", "OTHER", "h"));
    return host;
}

static struct evhttp *new_server(void)
{
    struct evhttp *server = new_host("the server");
    for (unsigned i = below(3); i > 0; i--) {
        const char *pattern = ANY_TEXT("*.example.org", "www.*.org", "h", "*:x");
        evhttp_add_virtual_host(server, pattern, new_host(pattern));
    }
    headers_limit = one_in(6) ? 20 + (int)below(200) : -1;
    int body_limit = one_in(4) ? (int)below(120) : -1;
    int flags = one_in(3) ? EVHTTP_SERVER_LINGERING_CLOSE : 0, timeout = ONE_OF(-1, -1, 5);
    trace("limits %d and %d, flags %x, timeout %d", headers_limit, body_limit, flags, timeout);
    evhttp_set_max_headers_size(server, headers_limit);
    evhttp_set_max_body_size(server, body_limit);
    evhttp_set_flags(server, flags);
    evhttp_set_timeout(server, timeout);
    if (!one_in(4))
        evhttp_set_allowed_methods(server,
                                   ONE_OF(0x1ff, 0x1ff, 0xffff, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD));
    if (one_in(4))
        evhttp_set_default_content_type(server, one_in(2) ? NULL : "a/b");
    return server;
}

/* A Unix socket delivers within the sending call, which the simulated clock depends on. */
static int connect_to(struct evhttp *server)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0),
        client = socket(AF_UNIX, SOCK_STREAM, 0);
    require(bind(listener, name, sizeof address.sun_family) == 0 && listen(listener, 1) == 0,
            "listening");
    require(getsockname(listener, name, &length) == 0 && connect(client, name, length) == 0,
            "connecting");
    evhttp_accept_socket(server, listener);
    return place_fd(client, 0);
}

static bool exchange(int client)
{
    settle(base);
    return receive(client, has_head_request);
}

void play_http_server(void)
{
    base = new_base(NULL);
    struct evhttp *server = new_server();
    struct evbuffer *requests = evbuffer_new();
    int client = connect_to(server);
    has_head_request = false;
    for (unsigned i = 1 + below(4); i > 0; i--)
        add_request(requests);
    bool is_open = exchange(client);
    while (is_open && (evbuffer_get_length(requests) > 0 || open_reply.request) && !one_in(60)) {
        if (open_reply.request)
            go_on_replying();
        else
            send_piece(client, requests, headers_limit >= 0);
        is_open = exchange(client);
    }
    if (one_in(2)) {
        trace("the peer falls silent");
        event_base_loop(base, EVLOOP_ONCE);
        exchange(client);
    }
    trace("the peer leaves");
    close(client);
    do {
        if (open_reply.request)
            go_on_replying();
        settle(base);
    } while (open_reply.request);
    evhttp_free(server);
    evbuffer_free(requests);
    event_base_free(base);
}
