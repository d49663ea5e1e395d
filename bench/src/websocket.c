/* WebSocket echo. libevent 2.1 has no WebSocket server, so on it the server does what its programs
 * do: it takes frames apart by hand, on a bufferevent. That one knows only short binary frames,
 * and has no handshake. */
#include "client.h"
#include <dlfcn.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>

enum { FINAL_BINARY = 0x82, MASKED = 0x80, LONGEST = 125, MASK = 2, PAYLOAD = 6 };

/* From <event2/ws.h>, where the library has them. */
typedef void on_message_fn(void *socket, int kind, const char *data, size_t len, void *arg);
static void *(*new_session)(struct evhttp_request *request, on_message_fn *callback, void *arg, int options);
static void (*send_binary)(void *socket, const char *data, size_t len);

static void on_message(void *socket, int kind, const char *data, size_t len, void *arg)
{
    send_binary(socket, data, len);
}

static void on_request(struct evhttp_request *request, void *arg) { CHECK(new_session(request, on_message, NULL, 0)); }

static void apply_mask(unsigned char *frame, long len)
{
    for (long i = 0; i < len; i++)
        frame[PAYLOAD + i] ^= frame[MASK + i % 4];
}

static void on_frames(struct bufferevent *bev, void *arg)
{
    struct evbuffer *input = bufferevent_get_input(bev);
    for (unsigned char frame[PAYLOAD + LONGEST]; evbuffer_copyout(input, frame, 2) == 2;) {
        size_t len = frame[1] - MASKED;
        CHECK(frame[0] == FINAL_BINARY && len <= LONGEST);
        if (evbuffer_get_length(input) < PAYLOAD + len)
            return;
        evbuffer_remove(input, frame, PAYLOAD + len);
        apply_mask(frame, len);
        memcpy(frame + PAYLOAD - 2, (unsigned char[]){FINAL_BINARY, len}, 2);
        bufferevent_write(bev, frame + PAYLOAD - 2, 2 + len);
    }
}

static void on_accept(struct evconnlistener *listener, int fd, struct sockaddr *peer, int len, void *base)
{
    struct bufferevent *bev = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(bev, on_frames, NULL, NULL, NULL);
    CHECK(bufferevent_enable(bev, EV_READ) == 0);
}

void accept_websockets(struct event_base *base, int listener)
{
    if (new_session) {
        struct evhttp *http = evhttp_new(base);
        CHECK(http && evhttp_accept_socket(http, listener) == 0);
        evhttp_set_gencb(http, on_request, NULL);
    } else {
        CHECK(evconnlistener_new(base, on_accept, base, 0, 0, listener));
    }
}

static void shake_hands(struct connection *c)
{
    CHECK(dprintf(c->fd, "GET / HTTP/1.1\r\nHost: www.example.com\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                         "Sec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==\r\nSec-WebSocket-Version: 13\r\n\r\n") > 0);
    for (long got; !strstr(c->head, "\r\n\r\n"); c->head_len += got)
        CHECK((got = read(c->fd, c->head + c->head_len, sizeof c->head - 1 - c->head_len)) > 0);
    CHECK(strncmp(c->head, "HTTP/1.1 101 ", 13) == 0);
}

static void send_frame(int fd, long offset, long len)
{
    unsigned char frame[PAYLOAD + LONGEST] = {FINAL_BINARY, MASKED + len};
    memcpy(frame + MASK, &(uint32_t){below(UINT32_MAX)}, 4);
    memcpy(frame + PAYLOAD, pattern_at(offset), len);
    apply_mask(frame, len);
    CHECK(send(fd, frame, PAYLOAD + len, 0) == PAYLOAD + len);
}

static void expect_frame(int fd, long offset, long len)
{
    unsigned char frame[2 + LONGEST];
    CHECK(recv(fd, frame, 2 + len, MSG_WAITALL) == 2 + len);
    CHECK(frame[0] == FINAL_BINARY && frame[1] == len && memcmp(frame + 2, pattern_at(offset), len) == 0);
}

static void echo(long connections)
{
    new_session = dlsym(RTLD_DEFAULT, "evws_new_session");
    send_binary = dlsym(RTLD_DEFAULT, "evws_send_binary");
    start_server(WEBSOCKET);
    struct connection *all = connect_all(connections = vary(connections));
    for (long i = 0; new_session && i < connections; i++)
        shake_hands(&all[i]);
    int64_t start = 0;
    /* The first wave is set-up: the server may still be accepting. */
    long count = -connections;
    for (; count < 6000; count += connections) {
        long len = LONGEST / 2 + below(LONGEST / 2);
        start = count == 0 ? clock_ns(server_clock) : start;
        for (long i = 0; i < connections; i++)
            send_frame(all[i].fd, count + i, len);
        for (long i = 0; i < connections; i++)
            expect_frame(all[i].fd, count + i, len);
    }
    report(clock_ns(server_clock) - start, count);
    stop_server();
}

const struct workload ws_workloads[] = {
    {"ws-echo", "ns/trip", echo, 100},
    {0},
};
