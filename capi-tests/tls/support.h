/* A TLS bufferevent whose peer is plain OpenSSL, driven by the test over a socket pair. */
#ifndef TLS_SUPPORT_H
#define TLS_SUPPORT_H

#include "library.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/bufferevent_struct.h>
#include <event2/event.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#define RECORD 16384
#define MEGABYTE (1 << 20)
#define READ_EOF (BEV_EVENT_READING | BEV_EVENT_EOF)
#define READ_ERROR (BEV_EVENT_READING | BEV_EVENT_ERROR)

enum kind { ON_SOCKET, AS_FILTER };
#define FOR_EACH_KIND(kind) for (enum kind kind = ON_SOCKET; kind <= AS_FILTER; kind++)

struct link {
    /* What to make. All zeros is a client of the newest version and of the socket kind. */
    enum kind kind;
    bool serving;
    int max_version;
    int options;

    struct event_base *base;
    struct bufferevent *bev, *below;
    tls_connection *ssl;
    SSL *peer;
    int fd, peer_fd;

    int reads, writes, connects;
    /* Events other than BEV_EVENT_CONNECTED: how many, and what was seen at the first. */
    int events, event, event_errno;
    size_t input_at_event;
    /* Run at the end of each such callback, if set. */
    void (*after_read)(struct link *), (*after_event)(struct link *);
};

/* Bytes in which a loss, a repeat or a swap shows. */
static inline const unsigned char *pattern(void)
{
    static unsigned char bytes[MEGABYTE];
    if (!bytes[1])
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = i + i / 251;
    return bytes;
}

static inline size_t input_length(struct link *link)
{
    return evbuffer_get_length(bufferevent_get_input(link->bev));
}

static inline size_t output_length(struct link *link)
{
    return evbuffer_get_length(bufferevent_get_output(link->bev));
}

static inline void on_read(UNUSED struct bufferevent *bev, void *arg)
{
    struct link *link = arg;
    link->reads++;
    if (link->after_read)
        link->after_read(link);
}

static inline void on_write(UNUSED struct bufferevent *bev, void *arg)
{
    ((struct link *)arg)->writes++;
}

static inline void on_event(UNUSED struct bufferevent *bev, short what, void *arg)
{
    struct link *link = arg;
    if (what == BEV_EVENT_CONNECTED) {
        link->connects++;
        return;
    }
    if (!link->events++) {
        link->event_errno = socket_errno();
        link->event = what;
        link->input_at_event = input_length(link);
    }
    if (link->after_event)
        link->after_event(link);
}

/* Makes the bufferevent from link->ssl, on link->fd or link->below. */
static inline void wrap(struct link *link, enum bufferevent_ssl_state state, int options)
{
    link->bev = link->kind == ON_SOCKET
        ? tls_socket_new(link->base, link->fd, link->ssl, state, options)
        : tls_filter_new(link->base, link->below, link->ssl, state, options);
    CHECK(link->bev);
    bufferevent_setcb(link->bev, on_read, on_write, on_event, link);
}

/* Makes our end, on link->fd unless the test has made link->below. */
static inline void make_our_end(struct link *link)
{
    if (!link->base)
        link->base = event_base_new();
    if (link->kind == AS_FILTER && !link->below)
        link->below = bufferevent_socket_new(link->base, link->fd, BEV_OPT_CLOSE_ON_FREE);
    link->ssl = tls_new(link->serving, link->max_version);
    wrap(link, link->serving ? BUFFEREVENT_SSL_ACCEPTING : BUFFEREVENT_SSL_CONNECTING,
         link->options | BEV_OPT_CLOSE_ON_FREE);
}

static inline void make_peer(struct link *link, int fd)
{
    SSL_free(link->peer);
    link->peer = new_ssl();
    link->peer_fd = fd;
    CHECK_EQ(evutil_make_socket_nonblocking(fd), 0);
    CHECK(SSL_set_fd(link->peer, fd));
    (link->serving ? SSL_set_connect_state : SSL_set_accept_state)(link->peer);
}

/* Makes both ends, and runs nothing. */
static inline void make_link(struct link *link)
{
    int fds[2];
    socket_pair(fds);
    link->fd = fds[0];
    make_our_end(link);
    make_peer(link, fds[1]);
}

static inline void turn(struct link *link)
{
    CHECK(event_base_loop(link->base, EVLOOP_ONCE | EVLOOP_NONBLOCK) >= 0);
}

/* The harness's time limit ends a wait that is never over. */
#define RUN_UNTIL(link, condition)                                                                 \
    while (!(condition)) {                                                                         \
        turn(link);                                                                                \
    }

/* Runs the loop for long enough to show that nothing more is coming. */
static inline void settle(struct link *link)
{
    for (int i = 0; i < 20; i++)
        turn(link);
}

static inline void shake_hands(struct link *link)
{
    int before = link->connects;
    RUN_UNTIL(link, (SSL_do_handshake(link->peer) == 1 && link->connects > before) || link->events);
    CHECK_EQ(link->event, 0);
}

/* Makes both ends, finishes the handshake and enables reading. */
static inline void open_link(struct link *link)
{
    make_link(link);
    shake_hands(link);
    CHECK_EQ(bufferevent_enable(link->bev, EV_READ), 0);
    settle(link);
}

static inline void free_bev(struct link *link)
{
    bufferevent_free(link->bev);
    link->bev = NULL;
}

static inline void close_link(struct link *link)
{
    if (link->bev)
        free_bev(link);
    settle(link);
    event_base_free(link->base);
    SSL_free(link->peer);
}

/* The peer sends a little, which the socket is sure to take. */
static inline void peer_sends(struct link *link, size_t offset, int length)
{
    CHECK_EQ(SSL_write(link->peer, pattern() + offset, length), length);
}

/* Runs both ends until the peer has read the first `length` bytes of the pattern. */
static inline void peer_expects(struct link *link, size_t length)
{
    static unsigned char record[RECORD];
    for (size_t got = 0; got < length; turn(link)) {
        int count = SSL_read(link->peer, record, sizeof record);
        CHECK_EQ(link->event, 0);
        if (count <= 0) {
            CHECK_EQ(SSL_get_error(link->peer, count), SSL_ERROR_WANT_READ);
            continue;
        }
        CHECK_MEM(record, pattern() + got, count);
        got += count;
        CHECK(got <= length);
    }
}

static inline void peer_expects_close_notify(struct link *link)
{
    RUN_UNTIL(link, SSL_read(link->peer, &(char){0}, 1) == 0);
    CHECK_EQ(SSL_get_error(link->peer, 0), SSL_ERROR_ZERO_RETURN);
}

/* Runs until an event comes, and checks that it is the only one. */
static inline void expect_event(struct link *link, int event)
{
    RUN_UNTIL(link, link->events);
    settle(link);
    CHECK_EQ(link->event, event);
    CHECK_EQ(link->events, 1);
}

/* Checks that the input is the first `length` bytes of the pattern, and takes them. */
static inline void take_input(struct link *link, size_t length)
{
    struct evbuffer *input = bufferevent_get_input(link->bev);
    CHECK_EQ(evbuffer_get_length(input), length);
    CHECK_MEM(evbuffer_pullup(input, -1), pattern(), length);
    CHECK_EQ(evbuffer_drain(input, length), 0);
}

/* Sends a little each way. */
static inline void check_traffic(struct link *link)
{
    CHECK_EQ(bufferevent_write(link->bev, pattern(), 100), 0);
    peer_expects(link, 100);
    peer_sends(link, 0, 200);
    RUN_UNTIL(link, input_length(link) || link->events);
    take_input(link, 200);
}

static inline bool has_pending_io(struct link *link)
{
    return event_pending(&link->bev->ev_read, EV_READ, NULL) ||
           event_pending(&link->bev->ev_write, EV_WRITE, NULL);
}

#endif
