/* An HTTP server that upgrades every request, and a client of raw bytes on the same thread. */
#ifndef WS_SUPPORT_H
#define WS_SUPPORT_H

#include "harness.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/eventide.h>
#include <event2/http.h>
#include <event2/ws.h>

enum { CONTINUATION = 0, TEXT = 1, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10, FINAL = 0x80 };

/* The key is the example of RFC 6455, section 1.3. */
#define KEY "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
#define UPGRADE "Upgrade: websocket\r\nConnection: Upgrade\r\n" KEY

struct site {
    int options;
    struct bufferevent *(*make_transport)(struct event_base *, void *);
    /* Run before the upgrade and at the end of each message callback, if set. */
    void (*before_upgrade)(struct evhttp_request *);
    void (*after_message)(struct site *);

    struct event_base *base;
    struct evhttp *http;
    struct evws_connection *socket;
    int port, client;
    int messages, closes, close_status;
    /* The last message. */
    int kind;
    struct evbuffer *message;
    char reply[1000];
};

static inline void on_message(struct evws_connection *socket, int kind, const unsigned char *data,
                              size_t length, void *arg)
{
    struct site *site = arg;
    CHECK_PTR(socket, site->socket);
    site->messages++;
    site->kind = kind;
    evbuffer_drain(site->message, -1);
    evbuffer_add(site->message, data, length);
    if (site->after_message)
        site->after_message(site);
}

static inline void on_close(struct evws_connection *socket, void *arg)
{
    struct site *site = arg;
    CHECK_PTR(socket, site->socket);
    /* Harmless, as a program that tells everyone who has left will do it. */
    evws_send_text(socket, "too late");
    site->socket = NULL;
    site->closes++;
    site->close_status = eventide_ws_get_close_status(socket);
}

static inline void on_request(struct evhttp_request *request, void *arg)
{
    struct site *site = arg;
    if (site->before_upgrade)
        site->before_upgrade(request);
    site->socket = evws_new_session(request, on_message, site, site->options);
    if (site->socket)
        evws_connection_set_closecb(site->socket, on_close, site);
}

static inline void turn(struct site *site)
{
    CHECK(event_base_loop(site->base, EVLOOP_ONCE | EVLOOP_NONBLOCK) >= 0);
}

/* The harness's time limit ends a wait that is never over. */
#define RUN_UNTIL(site, condition)                                                                 \
    while (!(condition)) {                                                                         \
        turn(site);                                                                                \
    }

static inline void client_writes(struct site *site, const void *bytes, size_t length)
{
    for (size_t sent = 0; sent < length;) {
        ssize_t count = send(site->client, (const char *)bytes + sent, length - sent, MSG_DONTWAIT);
        CHECK(count > 0 || errno == EAGAIN);
        if (count > 0)
            sent += count;
        else
            turn(site);
    }
}

/* Returns false if the server closes first. */
static inline bool client_reads(struct site *site, void *bytes, size_t length)
{
    for (size_t got = 0; got < length;) {
        ssize_t count = recv(site->client, (char *)bytes + got, length - got, MSG_DONTWAIT);
        if (count == 0 || (count < 0 && errno != EAGAIN))
            return false;
        if (count > 0)
            got += count;
        else
            turn(site);
    }
    return true;
}

/* Starts the server, and sends it a request with these headers. */
static inline void send_head(struct site *site, const char *line, const char *headers)
{
    char request[500];
    site->base = event_base_new();
    site->http = evhttp_new(site->base);
    site->message = evbuffer_new();
    evhttp_set_gencb(site->http, on_request, site);
    evhttp_set_bevcb(site->http, site->make_transport, NULL);
    int listener = loopback_listener(&site->port);
    evutil_make_socket_nonblocking(listener);
    CHECK_EQ(evhttp_accept_socket(site->http, listener), 0);
    site->client = loopback_connect(site->port);
    client_writes(site, request, sprintf(request, "%s\r\nHost: a\r\n%s\r\n", line, headers));
}

static inline void send_request(struct site *site, const char *headers)
{
    send_head(site, "GET / HTTP/1.1", headers);
}

static inline void read_reply(struct site *site)
{
    for (size_t length = 0; !strstr(site->reply, "\r\n\r\n"); length++)
        CHECK(client_reads(site, site->reply + length, 1));
}

static inline void open_site(struct site *site)
{
    send_request(site, UPGRADE);
    read_reply(site);
    CHECK(site->socket);
}

static inline void close_site(struct site *site)
{
    if (site->http)
        evhttp_free(site->http);
    CHECK_PTR(site->socket, NULL);
    evbuffer_free(site->message);
    event_base_free(site->base);
    close(site->client);
}

/* Writes a frame's header without its mask, and returns its size. */
static inline size_t frame_header(unsigned char *header, int first_byte, uint64_t length)
{
    int width = length < 126 ? 0 : length < 65536 ? 2 : 8;
    header[0] = first_byte;
    header[1] = width == 0 ? length : width == 2 ? 126 : 127;
    for (int i = 0; i < width; i++)
        header[2 + i] = length >> 8 * (width - 1 - i);
    return 2 + width;
}

/* With a NULL payload, only announces the frame. */
static inline void send_frame(struct site *site, int first_byte, const void *payload, uint64_t length)
{
    static const unsigned char mask[4] = {0x37, 0xfa, 0x21, 0x3d};
    unsigned char *frame = malloc(14 + (payload ? length : 0));
    size_t size = frame_header(frame, first_byte, length);
    frame[1] |= 0x80;
    memcpy(frame + size, mask, sizeof mask);
    size += sizeof mask;
    for (size_t i = 0; payload && i < length; i++)
        frame[size++] = ((const unsigned char *)payload)[i] ^ mask[i % 4];
    client_writes(site, frame, size);
    free(frame);
}

static inline void expect_frame(struct site *site, int opcode, const void *payload, size_t length)
{
    unsigned char header[10], *frame = malloc(10 + length);
    size_t size = frame_header(header, FINAL | opcode, length);
    CHECK(client_reads(site, frame, size + length));
    CHECK_MEM(frame, header, size);
    CHECK_MEM(frame + size, payload, length);
    free(frame);
}

static inline void expect_message(struct site *site, int kind, const void *data, size_t length)
{
    RUN_UNTIL(site, site->messages || site->closes);
    CHECK_EQ(site->messages--, 1);
    CHECK_EQ(site->kind, kind);
    CHECK_EQ(evbuffer_get_length(site->message), length);
    if (length)
        CHECK_MEM(evbuffer_pullup(site->message, -1), data, length);
}

static inline void expect_end(struct site *site)
{
    CHECK(!client_reads(site, &(char){0}, 1));
    RUN_UNTIL(site, site->closes);
    CHECK_EQ(site->closes, 1);
    CHECK_EQ(site->messages, 0);
}

/* A status of 0 stands for none. */
static inline void expect_close(struct site *site, int status)
{
    expect_frame(site, CLOSE, (unsigned char[]){status >> 8, status}, status ? 2 : 0);
    expect_end(site);
}

#endif
