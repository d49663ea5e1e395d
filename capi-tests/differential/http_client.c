/* The HTTP client, with a queue of requests whose responses come in random pieces. */
#include "http_messages.h"

enum { MOST_CALLS = 8 };

static struct call {
    /* NULL once it has ended. */
    struct evhttp_request *request;
    enum evhttp_cmd_type method;
    bool expects_continue;
    int error;
} calls[MOST_CALLS];

static struct event_base *base;
static struct evhttp_connection *connection;
static struct evbuffer *response;
static int call_count, server, headers_limit, body_limit;
static bool closes_after_response;

static void make_request(void);

static int number_of(const struct call *call)
{
    return (int)(call - calls);
}

static struct call *first_call(void)
{
    for (struct call *call = calls; call < calls + call_count; call++)
        if (call->request)
            return call;
    return NULL;
}

static void hang_up(void)
{
    close(server);
    server = -1;
    evbuffer_drain(response, evbuffer_get_length(response));
}

static bool accept_or_refuse(int fd)
{
    hang_up();
    bool accepts = !one_in(12);
    trace("the peer accepts: %d, at %lld", accepts, (long long)now_us());
    if (accepts) {
        int ends[2];
        open_socket_pair(0, ends);
        dup2(ends[0], fd);
        close(ends[0]);
        server = ends[1];
    }
    return accepts;
}

static void add_response(struct call *call)
{
    closes_after_response = false;
    if (call->expects_continue && one_in(2)) {
        evbuffer_add_printf(response, "HTTP/1.1 100 Continue\r\n\r\n");
        call->expects_continue = false;
        return;
    }
    int code = one_in(2) ? 200 : ONE_OF(201, 204, 205, 301, 304, 404, 500, 999, 20);
    bool is_old = one_in(8),
         has_body = call->method != EVHTTP_REQ_HEAD && code != 204 && code != 304;
    enum framing framing = below(is_old ? CHUNKED : WITH_TRAILERS + 1);
    if (one_in(30))
        evbuffer_add_printf(response, "%s",
                            ANY_TEXT("ICY 200 OK", "HTTP/1.1", "HTTP/1.1 0 Zero", "HTTP/1.1 OK",
                                     "HTTP/2.0 200 OK", "HTTP/1.1  200 OK", " HTTP/1.1 200 OK",
                                     "HTTP/1.1\t200 OK"));
    else
        evbuffer_add_printf(response, "HTTP/1.%d %d%s", !is_old, code,
                            ANY_TEXT(" OK", " OK", "", " ", "  Two  words ", "x OK", " \xff"));
    end_line(response);
    add_plain_headers(response);
    /* Without this header, libevent would use the socket again where Eventide makes a new one. */
    closes_after_response =
        is_old || call->expects_continue || (has_body && framing == NO_FRAMING) || one_in(6);
    if (closes_after_response)
        evbuffer_add_printf(response, "Connection: %s\r\n", ANY_TEXT("close", "Close"));
    else if (one_in(4))
        evbuffer_add_printf(response, "Connection: keep-alive\r\n");
    finish_message(response, framing, has_body);
}

static void on_done(struct evhttp_request *request, void *argument)
{
    struct call *call = argument;
    trace("  request %d ends at %lld%s", number_of(call), (long long)now_us(),
          request ? "" : " with NULL");
    call->request = NULL;
    /* Only Eventide reports an error where a connect has failed, and a request comes back. */
    if (request)
        trace_message(request);
    else
        trace("  it had error %d", call->error);
    if (one_in(4))
        make_request();
}

static int on_head(struct evhttp_request *request, void *call)
{
    bool refuses = one_in(15);
    trace("  request %d has a head, and refuses it: %d", number_of(call), refuses);
    trace_message(request);
    return -refuses;
}

static void cancel(struct call *call)
{
    struct evhttp_request *request = call->request;
    trace("cancel request %d", number_of(call));
    call->request = NULL;
    evhttp_cancel_request(request);
}

static void on_chunk(struct evhttp_request *request, void *call)
{
    trace("  request %d has the piece %s", number_of(call), shown_buffer(request->input_buffer));
    if (one_in(25))
        cancel(call);
}

static void on_error(enum evhttp_request_error error, void *argument)
{
    struct call *call = argument;
    call->error = error;
    if (error != EVREQ_HTTP_EOF)
        trace("  request %d has error %d", number_of(call), error);
}

static void on_close(UNUSED struct evhttp_connection *closed, UNUSED void *argument)
{
    trace("  the connection closes at %lld", (long long)now_us());
}

static void make_request(void)
{
    if (call_count == MOST_CALLS)
        return;
    struct call *call = &calls[call_count++];
    struct evhttp_request *request = evhttp_request_new(on_done, call);
    *call = (struct call){.request = request, .error = -1, .method = 1 << ONE_OF(0, 0, 1, 1, 2, 3, 4, 5, 6, 8)};
    evhttp_request_set_error_cb(request, on_error);
    if (one_in(3))
        evhttp_request_set_header_cb(request, on_head);
    /* libevent passes on the first pieces of a body that it will refuse. */
    if (body_limit < 0 && one_in(3))
        evhttp_request_set_chunked_cb(request, on_chunk);
    while (one_in(3))
        evhttp_add_header(request->output_headers, ANY_TEXT("Host", "X-A", "Proxy-Connection"),
                          ANY_TEXT("h", "", " a "));
    if (one_in(8))
        evhttp_add_header(request->output_headers, "Connection", ANY_TEXT("close", "keep-alive"));
    if (call->method & (EVHTTP_REQ_POST | EVHTTP_REQ_PUT)) {
        add_filler(request->output_buffer, below(ONE_OF(1, 40, 5000)));
        if ((call->expects_continue = one_in(3)))
            evhttp_add_header(request->output_headers, "Expect", "100-continue");
    }
    trace("make request %d", number_of(call));
    trace("made: %d", evhttp_make_request(connection, request, call->method,
                                          ANY_TEXT("/", "/a b?c#d", "*", "http://h/", "")));
}

static void cancel_any(void)
{
    struct call *call = &calls[below(call_count)];
    /* During the delay before a retry, libevent would keep the next request waiting. */
    if (call->request && server >= 0 && one_in(2))
        cancel(call);
}

static void respond(void)
{
    if (server < 0 || !first_call())
        return;
    if (evbuffer_get_length(response) == 0)
        add_response(first_call());
    send_piece(server, response, headers_limit >= 0);
    if (evbuffer_get_length(response) == 0 && closes_after_response)
        shutdown(server, SHUT_WR);
}

static void leave(void)
{
    trace("the peer leaves");
    hang_up();
}

static void wait_in_silence(void)
{
    /* Only Eventide would tire of waiting, and send the body. */
    if (server >= 0 && first_call() &&
        evhttp_find_header(first_call()->request->output_headers, "Expect"))
        return;
    trace("the peer is silent");
    event_base_loop(base, EVLOOP_ONCE);
}

static void configure(void)
{
    headers_limit = one_in(6) ? 20 + (int)below(150) : -1;
    body_limit = one_in(5) ? (int)below(120) : -1;
    int timeout = ONE_OF(-1, 7), retries = ONE_OF(0, 0, 20);
    trace("limits %d and %d, timeout %d, retries %d", headers_limit, body_limit, timeout, retries);
    evhttp_connection_set_max_headers_size(connection, headers_limit);
    evhttp_connection_set_max_body_size(connection, body_limit);
    evhttp_connection_set_timeout(connection, timeout);
    evhttp_connection_set_retries(connection, retries);
    evhttp_connection_set_closecb(connection, on_close, NULL);
}

void play_http_client(void)
{
    static const struct action ACTIONS[] = {
        {50, respond}, {6, make_request}, {2, cancel_any}, {1, leave}, {2, wait_in_silence},
    };
    base = new_base(NULL);
    response = evbuffer_new();
    server = -1;
    call_count = 0;
    wait_hooks.connects = accept_or_refuse;
    connection = evhttp_connection_base_new(base, NULL, "127.0.0.1", 80);
    configure();
    make_request();
    for (int step = 0; step < 40; step++) {
        settle(base);
        if (server >= 0 && !receive(server, false))
            hang_up();
        perform_one(ACTIONS, COUNT(ACTIONS));
    }
    trace("free the connection");
    evhttp_connection_free(connection);
    hang_up();
    evbuffer_free(response);
    event_base_free(base);
}
