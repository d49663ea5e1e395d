/*
 * For tests of the HTTP client. The test itself plays the server on a raw socket, step by step:
 * each helper that waits runs the loop meanwhile. Callbacks write what they saw to a trace.
 */
#ifndef CLIENT_SUPPORT_H
#define CLIENT_SUPPORT_H

#include "harness.h"

#include <stdarg.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/http_struct.h>

#define GET_LINE(target) "GET " target " HTTP/1.1\r\n\r\n"
#define OK_REPLY "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
#define CLOSING_REPLY "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok"
#define CHUNKED_HEAD "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

/* The trace of a request whose connect fails. libevent leaves out the error callback. */
#ifdef EVENTIDE_VERSION
#define NOT_CONNECTED(name, error) name ":" error " " name "(0,)"
#else
#define NOT_CONNECTED(name, error) name "(0,)"
#endif
#define REFUSED(name) NOT_CONNECTED(name, "eof")

static struct event_base *base;
static struct evhttp_connection *connection;
static int listener, port;
/* The server's end of the latest connection. */
static int peer = -1;
static char trace[1024];

/* Run once each, at the end of the next such callback. */
static void (*after_done)(struct evhttp_request *), (*after_chunk)(struct evhttp_request *);

/* ---- Waiting ---- */

static inline void turn(void)
{
    event_base_loop(base, EVLOOP_NONBLOCK);
    usleep(200);
}

#define AWAIT(condition)                                                                           \
    for (double deadline = now_ms() + 10000; !(condition); turn())                                 \
        if (now_ms() > deadline)                                                                   \
    FAIL("waited in vain for %s; the trace is \"%s\"", #condition, trace)

static inline void run_for(int milliseconds)
{
    for (double end = now_ms() + milliseconds; now_ms() < end;)
        turn();
}

/* Long enough for whatever was about to happen on loopback. */
static inline void settle(void)
{
    for (int i = 0; i < 30; i++)
        turn();
}

/* Checks what has been traced since the last check. */
#define CHECK_TRACE(expected) (CHECK_STR(trace, expected), trace[0] = 0)
#define AWAIT_TRACE(expected)                                                                      \
    do {                                                                                           \
        AWAIT(strlen(trace) >= strlen(expected) || strncmp(trace, expected, strlen(trace)));       \
        CHECK_TRACE(expected);                                                                     \
    } while (0)

/* ---- The client ---- */

PRINTF_LIKE(1, 2) static inline void note(const char *format, ...)
{
    va_list arguments;
    if (trace[0])
        strcat(trace, " ");
    va_start(arguments, format);
    vsnprintf(trace + strlen(trace), sizeof trace - strlen(trace) - 1, format, arguments);
    va_end(arguments);
}

static inline const char *text_of(struct evbuffer *buffer)
{
    static char text[256];
    ev_ssize_t length = evbuffer_copyout(buffer, text, sizeof text - 1);
    CHECK(length >= 0);
    text[length] = 0;
    return text;
}

static inline void run_once(void (**action)(struct evhttp_request *), struct evhttp_request *request)
{
    void (*function)(struct evhttp_request *) = *action;
    *action = NULL;
    if (function)
        function(request);
}

static inline void on_done(struct evhttp_request *request, void *name)
{
    if (request)
        note("%s(%d,%s)", (char *)name, evhttp_request_get_response_code(request),
             text_of(evhttp_request_get_input_buffer(request)));
    else
        note("%s(NULL)", (char *)name);
    run_once(&after_done, request);
}

static inline void on_error(enum evhttp_request_error error, void *name)
{
    static const char *const names[] = {
        [EVREQ_HTTP_TIMEOUT] = "timeout",        [EVREQ_HTTP_EOF] = "eof",
        [EVREQ_HTTP_INVALID_HEADER] = "invalid", [EVREQ_HTTP_BUFFER_ERROR] = "buffer",
        [EVREQ_HTTP_REQUEST_CANCEL] = "cancel",  [EVREQ_HTTP_DATA_TOO_LONG] = "too-long",
    };
    note("%s:%s", (char *)name, names[error]);
}

static inline int on_head(struct evhttp_request *request, void *name)
{
    note("%s:head(%d)", (char *)name, evhttp_request_get_response_code(request));
    return 0;
}

static inline void on_chunk(struct evhttp_request *request, void *name)
{
    note("%s:chunk(%s)", (char *)name, text_of(evhttp_request_get_input_buffer(request)));
    run_once(&after_chunk, request);
}

static inline void on_close(struct evhttp_connection *closing UNUSED, void *unused UNUSED)
{
    note("close");
}

static inline void use_connection(struct evhttp_connection *new_connection)
{
    CHECK(connection = new_connection);
    evhttp_connection_set_closecb(connection, on_close, NULL);
}

/* Makes a base, and a port that refuses connections until start_listening(). */
static inline void start_without_connection(void)
{
    struct sockaddr_in address = loopback_address(0);
    CHECK(base = event_base_new());
    listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    CHECK_EQ(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    port = local_port(listener);
}

static inline void start_listening(void)
{
    CHECK_EQ(listen(listener, 8), 0);
}

static inline void start_refusing(void)
{
    start_without_connection();
    use_connection(evhttp_connection_base_new(base, NULL, "127.0.0.1", port));
}

static inline void start(void)
{
    start_refusing();
    start_listening();
}

static inline void free_connection(struct evhttp_request *unused UNUSED)
{
    evhttp_connection_free(connection);
    connection = NULL;
}

static inline void finish(void)
{
    if (connection)
        free_connection(NULL);
    event_base_free(base);
    base = NULL;
    trace[0] = 0;
}

/* A request that is called `name` in the trace. */
static inline struct evhttp_request *new_request(const char *name)
{
    struct evhttp_request *request = evhttp_request_new(on_done, (void *)name);
    CHECK(request);
    evhttp_request_set_error_cb(request, on_error);
    return request;
}

static inline void add_header(struct evhttp_request *request, const char *name, const char *value)
{
    CHECK_EQ(evhttp_add_header(evhttp_request_get_output_headers(request), name, value), 0);
}

static inline void add_body(struct evhttp_request *request, const char *text)
{
    CHECK_EQ(evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text)), 0);
}

static inline const char *header_of(struct evhttp_request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

/* Requests "/<name>". */
static inline struct evhttp_request *make(struct evhttp_request *request, enum evhttp_cmd_type method)
{
    char target[32];
    snprintf(target, sizeof target, "/%s", (char *)request->cb_arg);
    CHECK_EQ(evhttp_make_request(connection, request, method, target), 0);
    return request;
}

static inline struct evhttp_request *get(const char *name)
{
    return make(new_request(name), EVHTTP_REQ_GET);
}

/* ---- The server ---- */

static inline void accept_peer(void)
{
    AWAIT((peer = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) != -1);
    setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static inline bool somebody_connects(void)
{
    settle();
    return accept(listener, NULL, NULL) != -1;
}

/* Reads `length` bytes, or fewer if the client closes. */
static inline const char *receive(size_t length)
{
    static char text[1024];
    size_t filled = 0;
    for (ssize_t count = 1; filled < length && count > 0; filled += count) {
        AWAIT((count = read(peer, text + filled, length - filled)) != -1 || errno != EAGAIN);
        count = count == -1 ? 0 : count;
    }
    text[filled] = 0;
    return text;
}

static inline bool client_is_silent(void)
{
    settle();
    return read(peer, &(char){0}, 1) == -1 && errno == EAGAIN;
}

#define EXPECT(text) CHECK_STR(receive(strlen(text)), text)
#define EXPECT_CLOSE() CHECK_STR(receive(1), "")

static inline void reply(const char *text)
{
    CHECK_EQ(write(peer, text, strlen(text)), strlen(text));
}

/* Accepts a connection, and reads the request that get(name) made. */
#define ACCEPT_GET(name) (accept_peer(), EXPECT(GET_LINE("/" name)))

/* Answers that request on a new connection, and waits for it to complete. */
#define SERVE_GET(name)                                                                            \
    do {                                                                                           \
        ACCEPT_GET(name);                                                                          \
        reply(OK_REPLY);                                                                           \
        AWAIT_TRACE(name "(200,ok)");                                                              \
    } while (0)

#endif
