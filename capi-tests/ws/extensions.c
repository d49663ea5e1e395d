/* The WebSocket calls of <event2/eventide.h>. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "support.h"

#include <event2/keyvalq_struct.h>

EXTENSION(text_with_a_length_may_hold_nul_but_must_be_utf_8)
{
    struct site site = {0};
    open_site(&site);
    CHECK_EQ(eventide_ws_send_text(site.socket, "\xc3\xa9", 1), -1);
    CHECK_EQ(eventide_ws_send_text(site.socket, "a\0bc", 3), 0);
    CHECK_EQ(eventide_ws_get_unsent(site.socket), 2 + 3);
    expect_frame(&site, TEXT, "a\0b", 3);
    CHECK_EQ(eventide_ws_get_unsent(site.socket), 0);
    evws_close(site.socket, WS_CR_NORMAL);
    CHECK_EQ(eventide_ws_send_text(site.socket, "a", 1), -1);
    close_site(&site);
}

EXTENSION(the_close_callback_learns_the_peers_status)
{
    static const struct {
        const char *payload;
        int status;
    } cases[] = {{"\x0f\xa1why", 4001}, {"", 1005}, {NULL, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct site site = {0};
        open_site(&site);
        if (cases[i].payload)
            send_frame(&site, FINAL | CLOSE, cases[i].payload, strlen(cases[i].payload));
        shutdown(site.client, SHUT_WR);
        RUN_UNTIL(&site, site.closes);
        CHECK_EQ(site.close_status, cases[i].status);
        close_site(&site);
    }
}

EXTENSION(a_peer_lasts_as_long_as_it_answers_pings)
{
    struct site site = {0};
    open_site(&site);
    CHECK_EQ(eventide_ws_set_keepalive(site.socket, MS(10), MS(300)), 0);
    for (double end = now_ms() + 400; now_ms() < end;) {
        expect_frame(&site, PING, "", 0);
        send_frame(&site, FINAL | PONG, "", 0);
    }
    expect_frame(&site, PING, "", 0);
    expect_end(&site);
    close_site(&site);
}

EXTENSION(a_keepalive_drops_a_peer_that_stops_reading_unless_it_is_turned_off)
{
    static char message[16 << 20];
    struct site site = {0};
    open_site(&site);
    evws_send_binary(site.socket, message, sizeof message);
    CHECK_EQ(eventide_ws_set_keepalive(site.socket, MS(1), MS(1)), 0);
    CHECK_EQ(eventide_ws_set_keepalive(site.socket, NULL, NULL), 0);
    event_base_loopexit(site.base, MS(30));
    event_base_dispatch(site.base);
    CHECK(site.socket && eventide_ws_get_unsent(site.socket) > 0);
    CHECK_EQ(eventide_ws_set_keepalive(site.socket, MS(1), MS(1)), 0);
    RUN_UNTIL(&site, site.closes);
    close_site(&site);
}

/* ---- The client ---- */

/* In this site `socket` is the library's client, and `client` is the raw socket of a server. */
static struct site caller;
static struct evhttp_connection *connection;
static int opens, status;

static void on_open(struct evws_connection *socket, struct evhttp_request *response, void *arg)
{
    opens++;
    status = response ? evhttp_request_get_response_code(response) : -1;
    if ((caller.socket = socket))
        evws_connection_set_closecb(socket, on_close, arg);
}

static void call(struct event_base *base, int port, struct evkeyvalq *headers)
{
    caller = (struct site){.base = base, .message = evbuffer_new(), .client = -1};
    opens = 0;
    connection = evhttp_connection_base_new(base, NULL, "127.0.0.1", port);
    CHECK_EQ(eventide_ws_connect(connection, "/a\r\n", headers, on_open, on_message, &caller, 0), -1);
    CHECK_EQ(eventide_ws_connect(connection, "/chat?a", headers, on_open, on_message, &caller, 0), 0);
    CHECK_EQ(eventide_ws_connect(connection, "/", headers, on_open, on_message, &caller, 0), -1);
}

/* Leaves the request in `caller.reply`. */
static void call_raw_server(void)
{
    int port, listener = loopback_listener(&port);
    struct evkeyvalq headers = {NULL, &headers.tqh_first};
    evhttp_add_header(&headers, "Sec-WebSocket-Protocol", "v1, v2");
    call(event_base_new(), port, &headers);
    evhttp_clear_headers(&headers);
    caller.client = accept(listener, NULL, NULL);
    caller.port = port;
    close(listener);
    read_reply(&caller);
}

/* Has the library's own server work out the proof of the caller's key. */
static void accept_with(const char *more)
{
    char text[300];
    struct site helper = {0};
    sprintf(text, "Upgrade: websocket\r\nConnection: Upgrade\r\n%.43s\r\n",
            strstr(caller.reply, "Sec-WebSocket-Key: "));
    send_request(&helper, text);
    read_reply(&helper);
    client_writes(&caller, text, sprintf(text, "%.*s%s", (int)strlen(helper.reply) - 2, helper.reply, more));
    close_site(&helper);
    RUN_UNTIL(&caller, opens);
}

EXTENSION(a_client_talks_to_a_server)
{
    static char long_message[70000];
    memset(long_message, 'x', sizeof long_message);
    count_allocations();
    struct site site = {0};
    open_site(&site);
    evws_connection_free(site.socket);
    call(site.base, site.port, NULL);
    evhttp_connection_set_timeout_tv(connection, MS(300));
    RUN_UNTIL(&caller, opens);
    CHECK_EQ(status, 101);
    site.closes = 0;

    /* The timeout of the handshake is over. */
    event_base_loopexit(site.base, MS(350));
    event_base_dispatch(site.base);
    evws_send_binary(caller.socket, long_message, sizeof long_message);
    expect_message(&site, WS_BINARY_FRAME, long_message, sizeof long_message);
    evws_send_text(site.socket, "back");
    expect_message(&caller, WS_TEXT_FRAME, "back", 4);
    evws_close(caller.socket, 4000);
    RUN_UNTIL(&site, site.closes && caller.closes);
    CHECK_EQ(site.close_status, 4000);
    evbuffer_free(caller.message);
    close_site(&site);
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}

EXTENSION(a_client_masks_its_frames_and_refuses_a_server_that_does)
{
    char start[100];
    unsigned char pongs[2][7];
    call_raw_server();
    sprintf(start, "GET /chat?a HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n", caller.port);
    CHECK_CONTAINS(caller.reply, start);
    CHECK_CONTAINS(caller.reply, "\r\nSec-WebSocket-Version: 13\r\n");
    accept_with("Sec-WebSocket-Protocol: v2\r\n\r\n\x81\x02hi\x89\x01p\x89\x01p");
    expect_message(&caller, WS_TEXT_FRAME, "hi", 2);
    CHECK(client_reads(&caller, pongs, sizeof pongs));
    CHECK_MEM(pongs[0], "\x8a\x81", 2);
    CHECK_EQ(pongs[0][2] ^ pongs[0][6], 'p');
    CHECK(memcmp(pongs[0], pongs[1], 7) != 0);

    unsigned char frame[8];
    send_frame(&caller, FINAL | TEXT, "a", 1);
    CHECK(client_reads(&caller, frame, sizeof frame));
    CHECK_EQ(frame[0], FINAL | CLOSE);
    CHECK_EQ((frame[2] ^ frame[6]) << 8 | (frame[3] ^ frame[7]), 1002);
    expect_end(&caller);
    close_site(&caller);
}

static void expect_failure(int expected_status)
{
    RUN_UNTIL(&caller, opens);
    CHECK_PTR(caller.socket, NULL);
    CHECK_EQ(status, expected_status);
    CHECK(!client_reads(&caller, &(char){0}, 1));
    CHECK_EQ(opens, 1);
    close_site(&caller);
}

EXTENSION(a_client_checks_the_servers_answer)
{
    static const char *const additions[] = {
        "Sec-WebSocket-Protocol: v3\r\n\r\n",
        "Sec-WebSocket-Extensions: permessage-deflate\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        call_raw_server();
        accept_with(additions[i]);
        expect_failure(101);
    }
    static const char *const responses[] = {
        "HTTP/1.1 101 \r\n" UPGRADE "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n",
        "HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(responses); i++) {
        call_raw_server();
        client_writes(&caller, responses[i], strlen(responses[i]));
        expect_failure(atoi(responses[i] + 9));
    }
}

EXTENSION(a_handshake_fails_if_the_server_stalls_or_resets_and_can_be_cancelled)
{
    count_allocations();
    call_raw_server();
    evhttp_connection_set_timeout_tv(connection, MS(20));
    expect_failure(-1);

    call_raw_server();
    setsockopt(caller.client, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    close(caller.client);
    caller.client = -1;
    expect_failure(-1);

    call_raw_server();
    evhttp_connection_free(connection);
    CHECK_EQ(event_base_dispatch(caller.base), 1);
    CHECK_EQ(opens, 0);
    close_site(&caller);
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}
#endif
