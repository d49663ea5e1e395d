/*
 * For tests of the HTTP server. The test itself plays the client on the raw socket `peer`. The
 * usual handler only keeps its request in `held`, so the test can answer it step by step.
 */
#ifndef SERVER_SUPPORT_H
#define SERVER_SUPPORT_H

#include "client_support.h"

#include <event2/keyvalq_struct.h>

#define GET "GET / HTTP/1.1\r\n"
#define POST "POST / HTTP/1.1\r\n"
#define CHUNKED_POST POST "Transfer-Encoding: chunked\r\n\r\n"
#define CLOSE "Connection: close\r\n"
/* What EXPECT_REPLY sees in place of the real date. */
#define DATE "Date: Www, DD Mmm YYYY hh:mm:ss GMT\r\n"
#define HTML "Content-Type: text/html; charset=ISO-8859-1\r\n"
#define OK "HTTP/1.1 200 OK\r\n"
#define EMPTY_REPLY OK DATE "Content-Length: 0\r\n" HTML "\r\n"
#define STREAM_HEAD OK "Transfer-Encoding: chunked\r\n" DATE HTML "\r\n"

static struct evhttp *server;
static struct evhttp_request *held;

/* ---- The server ---- */

static inline void on_complete(struct evhttp_request *request UNUSED, void *unused UNUSED)
{
    note("complete");
}

static inline void hold(struct evhttp_request *request, void *unused UNUSED)
{
    held = request;
    connection = evhttp_request_get_connection(request);
}

static inline void start_server(void (*handler)(struct evhttp_request *, void *))
{
    CHECK(base = event_base_new());
    CHECK(server = evhttp_new(base));
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(server, "127.0.0.1", 0);
    CHECK(bound);
    port = local_port(evhttp_bound_socket_get_fd(bound));
    evhttp_set_gencb(server, handler, NULL);
}

static inline void stop_server(void)
{
    if (server)
        evhttp_free(server);
    server = NULL;
    held = NULL;
    connection = NULL;
    finish();
}

/* Puts the close and on-complete callbacks of the held request in the trace. */
static inline void trace_the_end(void)
{
    evhttp_connection_set_closecb(connection, on_close, NULL);
    evhttp_request_set_on_complete_cb(held, on_complete, NULL);
}

static inline struct evbuffer *buffer_of(const char *text)
{
    struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_add(buffer, text, strlen(text)), 0);
    return buffer;
}

static inline void answer(int code, const char *reason, const char *text)
{
    struct evbuffer *body = buffer_of(text);
    evhttp_send_reply(held, code, reason, body);
    CHECK_EQ(evbuffer_get_length(body), 0);
    evbuffer_free(body);
}

static inline void answer_ok(void)
{
    evhttp_send_reply(held, 200, "OK", NULL);
}

/* Returns how many of the bytes were not taken. */
static inline size_t send_chunk(const char *text)
{
    struct evbuffer *chunk = buffer_of(text);
    evhttp_send_reply_chunk(held, chunk);
    size_t left = evbuffer_get_length(chunk);
    evbuffer_free(chunk);
    return left;
}

/* More than the kernel's buffers hold between two sockets that connect_peer() joined. */
enum { LARGE = 1 << 20 };
static const char zeros[LARGE];

static inline void answer_at_length(void)
{
    int socket = bufferevent_getfd(evhttp_connection_get_bufferevent(connection));
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){32768}, sizeof(int));
    CHECK_EQ(evbuffer_add_reference(evhttp_request_get_output_buffer(held), zeros, LARGE, NULL, NULL), 0);
    answer_ok();
}

/* ---- The client ---- */

static inline void hang_up(void)
{
    close(peer);
    peer = -1;
}

static inline void reset_peer(void)
{
    setsockopt(peer, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    hang_up();
}

static inline void connect_peer(void)
{
    peer = loopback_connect(port);
    fcntl(peer, F_SETFL, O_NONBLOCK);
    setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(peer, SOL_SOCKET, SO_RCVBUF, &(int){65536}, sizeof(int));
}

/* Stops early if the server closes. */
static inline void say_bytes(const char *bytes, size_t length)
{
    for (ssize_t count = 0; length > 0 && count >= 0; bytes += count, length -= count)
        AWAIT((count = write(peer, bytes, length)) != -1 || errno != EAGAIN);
}

static inline void say(const char *text)
{
    say_bytes(text, strlen(text));
}

/* Writes `unit` over and over until the server stops taking it, and returns the bytes taken. */
static inline size_t flood(const char *unit, size_t most)
{
    static char block[65536];
    size_t size = sizeof block - sizeof block % strlen(unit), sent = 0;
    for (size_t at = 0; at < size; at++)
        block[at] = unit[at % strlen(unit)];
    setsockopt(peer, SOL_SOCKET, SO_SNDBUF, &(int){65536}, sizeof(int));
    for (int stalls = 0; sent < most && stalls < 200; turn()) {
        ssize_t count = write(peer, block + sent % size, size - sent % size);
        stalls = count > 0 ? 0 : stalls + 1;
        sent += count > 0 ? count : 0;
    }
    return sent;
}

static inline void await_request(void)
{
    held = NULL;
    AWAIT(held);
}

static inline void ask_again(const char *request)
{
    held = NULL;
    say(request);
    AWAIT(held);
}

/* Sends a request on a new connection, and waits until the handler holds it. */
static inline void ask(const char *request)
{
    connect_peer();
    ask_again(request);
}

static inline void start_and_ask(const char *request)
{
    start_server(hold);
    ask(request);
}

static inline const char *without_dates(const char *text)
{
    for (char *date = (char *)text; (date = strstr(date, "\r\nDate: ")); date += 2)
        if (strlen(date) >= 2 + strlen(DATE) && !strncmp(date + strlen(DATE) - 4, " GMT\r\n", 6))
            memcpy(date + 2, DATE, strlen(DATE));
    return text;
}

#define EXPECT_REPLY(text) CHECK_STR(without_dates(receive(strlen(text))), text)
#define EXPECT_LAST_REPLY(text) CHECK_STR(receive_to_close(), text)

static inline const char *receive_to_close(void)
{
    return without_dates(receive(1023));
}

static inline int receive_status_and_close(void)
{
    int status = 0;
    sscanf(receive_to_close(), "HTTP/1.%*d %d", &status);
    hang_up();
    return status;
}

/* Reads until the server closes, with a pause after each read, and returns the bytes read. */
static inline size_t download(int pause_ms)
{
    static char block[65536];
    size_t total = 0;
    for (ssize_t count = 1; count > 0; run_for(pause_ms)) {
        AWAIT((count = read(peer, block, sizeof block)) != -1 || errno != EAGAIN);
        total += count > 0 ? count : 0;
    }
    return total;
}

/* The status with which the server itself answers these bytes and closes, calling no handler. */
static inline int refusal_of_bytes(const char *request, size_t length)
{
    held = NULL;
    connect_peer();
    say_bytes(request, length);
    int status = receive_status_and_close();
    CHECK(!held);
    return status;
}

#define REFUSAL_OF(literal) refusal_of_bytes(literal, sizeof(literal) - 1)

/* ---- The held request ---- */

static inline const char *held_body(void)
{
    return text_of(evhttp_request_get_input_buffer(held));
}

/* As "name=value|name=value|". */
static inline const char *list_text(struct evkeyvalq *headers)
{
    static char text[512];
    char *end = text;
    *end = 0;
    for (struct evkeyval *header = headers->tqh_first; header; header = header->next.tqe_next)
        end += sprintf(end, "%s=%s|", header->key, header->value);
    return text;
}

static inline const char *held_headers(void)
{
    return list_text(evhttp_request_get_input_headers(held));
}

#endif
