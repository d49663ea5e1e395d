/* The life of a WebSocket: the upgrade, the ways to end, and threads. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "support.h"

#include <event2/thread.h>
#include <pthread.h>

static void fail_if_called(UNUSED struct evhttp_connection *connection, UNUSED void *arg)
{
    FAIL("the HTTP connection's close callback ran");
}

static void add_cookie_and_close_callback(struct evhttp_request *request)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "Set-Cookie", "a=b");
    evhttp_connection_set_closecb(evhttp_request_get_connection(request), fail_if_called, NULL);
}

EXTENSION(the_upgrade_is_answered_with_the_proof_of_the_key)
{
    struct site site = {.before_upgrade = add_cookie_and_close_callback};
    send_request(&site, "upgrade: WebSocket\r\nconnection: keep-alive, UPGRADE\r\n" KEY);
    read_reply(&site);
    CHECK_STR(site.reply, "HTTP/1.1 101 Switching Protocols\r\n"
                          "Set-Cookie: a=b\r\n"
                          "Upgrade: websocket\r\n"
                          "Connection: Upgrade\r\n"
                          "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n");
    CHECK_EQ(evhttp_get_connection_count(site.http), 1);
    close_site(&site);
}

EXTENSION(a_request_that_is_no_upgrade_gets_400)
{
    static const char *const requests[] = {
        "Connection: Upgrade\r\n" KEY,
        "Upgrade: h2c\r\nConnection: Upgrade\r\n" KEY,
        "Upgrade: websocket\r\nConnection: keep-alive\r\n" KEY,
        "Upgrade: websocket\r\nConnection: Upgrade\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct site site = {0};
        send_request(&site, requests[i]);
        read_reply(&site);
        CHECK_CONTAINS(site.reply, "HTTP/1.1 400 ");
        close_site(&site);
    }
}

DIFFERENCE(a_handshake_of_another_version_or_method_is_refused)
{
    static const struct {
        const char *line, *headers, *reply;
    } cases[] = {
        {"GET / HTTP/1.1", UPGRADE "Sec-WebSocket-Version: 13\r\n", " 101 "},
        {"GET / HTTP/1.1", UPGRADE "Sec-WebSocket-Version: 8\r\n", " 426 Upgrade Required\r\n"},
        {"GET / HTTP/1.1", UPGRADE "Sec-WebSocket-Version: 130\r\n", "\nSec-WebSocket-Version: 13\r\n"},
        {"POST / HTTP/1.1", UPGRADE, " 400 "},
        {"GET / HTTP/1.0", UPGRADE, " 400 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct site site = {0};
        send_head(&site, cases[i].line, cases[i].headers);
        read_reply(&site);
        CHECK_CONTAINS(site.reply, cases[i].reply);
        close_site(&site);
    }
}

static void stop_on_drained(UNUSED struct evhttp *http, int remaining, void *base)
{
    CHECK_EQ(remaining, 0);
    event_base_loopbreak(base);
}

EXTENSION(a_draining_server_closes_its_websockets_and_opens_no_more)
{
    struct site open = {0}, late = {0};
    open_site(&open);
    CHECK_EQ(eventide_http_drain(open.http, NULL, stop_on_drained, open.base), 0);
    expect_close(&open, 1001);
    close_site(&open);

    send_request(&late, UPGRADE);
    CHECK_EQ(eventide_http_drain(late.http, NULL, NULL, NULL), 0);
    read_reply(&late);
    CHECK_CONTAINS(late.reply, " 503 ");
    close_site(&late);
}

static void choose_protocol(struct evhttp_request *request)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "Sec-WebSocket-Protocol", "v1");
}

DIFFERENCE(one_subprotocol_is_named_in_the_reply)
{
    for (int chosen = 0; chosen < 2; chosen++) {
        struct site site = {.before_upgrade = chosen ? choose_protocol : NULL};
        send_request(&site, UPGRADE "Sec-WebSocket-Protocol: v2, v1\r\n");
        read_reply(&site);
        CHECK_CONTAINS(site.reply, chosen ? "Protocol: v1\r\n" : "Protocol: v2\r\n");
        CHECK(!strstr(site.reply, chosen ? "v2" : "v1"));
        close_site(&site);
    }
}

EXTENSION(a_frame_sent_with_the_request_is_delivered)
{
    struct site site = {0};
    send_request(&site, UPGRADE);
    send_frame(&site, FINAL | TEXT, "eager", 5);
    expect_message(&site, WS_TEXT_FRAME, "eager", 5);
    close_site(&site);
}

EXTENSION(the_timeout_of_the_http_server_no_longer_applies)
{
    struct site site = {0};
    send_request(&site, UPGRADE);
    evhttp_set_timeout(site.http, 1);
    read_reply(&site);
    event_base_loopexit(site.base, MS(1200));
    event_base_dispatch(site.base);
    CHECK_EQ(site.closes, 0);
    bufferevent_set_timeouts(evws_connection_get_bufferevent(site.socket), MS(10), NULL);
    expect_end(&site);
    close_site(&site);
}

EXTENSION(closing_sends_what_was_queued_and_then_the_status)
{
    static char large[4 << 20];
    struct site site = {0};
    open_site(&site);
    evws_send_binary(site.socket, large, sizeof large);
    evws_close(site.socket, WS_CR_NORMAL);
    evws_close(site.socket, WS_CR_PROTO_ERR);
    evws_send_text(site.socket, "after the close");
    CHECK_EQ(site.closes, 0);
    /* Input that is unread when a socket closes would cost the client the end of the output. */
    send_frame(&site, FINAL | BINARY, large, sizeof large);
    expect_frame(&site, BINARY, large, sizeof large);
    expect_close(&site, 1000);
    CHECK_EQ(evhttp_get_connection_count(site.http), 0);
    close_site(&site);
}

DIFFERENCE(a_status_that_may_not_be_sent_is_left_out)
{
    static const int statuses[] = {WS_CR_NONE, 1005, 1006};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        struct site site = {0};
        open_site(&site);
        evws_close(site.socket, statuses[i]);
        expect_close(&site, 0);
        close_site(&site);
    }
}

DIFFERENCE(a_close_frame_is_answered_with_its_own_status)
{
    for (int with_status = 0; with_status < 2; with_status++) {
        struct site site = {0};
        open_site(&site);
        send_frame(&site, FINAL | CLOSE, "\x0f\xa0goodbye", with_status ? 9 : 0);
        send_frame(&site, FINAL | TEXT, "ignored", 7);
        shutdown(site.client, SHUT_WR);
        expect_close(&site, with_status ? 4000 : 0);
        close_site(&site);
    }
}

EXTENSION(end_of_file_ends_the_websocket)
{
    struct site site = {0};
    open_site(&site);
    send_frame(&site, TEXT, "unfinished", 10);
    shutdown(site.client, SHUT_WR);
    expect_end(&site);
    close_site(&site);
}

DIFFERENCE(a_reset_ends_the_websocket)
{
    struct site site = {0};
    open_site(&site);
    setsockopt(site.client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(site.client);
    site.client = -1;
    RUN_UNTIL(&site, site.closes);
    CHECK_EQ(evhttp_get_connection_count(site.http), 0);
    close_site(&site);
}

static void free_socket(struct site *site)
{
    evws_send_text(site->socket, "dropped");
    evws_connection_free(site->socket);
    CHECK_EQ(site->closes, 1);
}

static void free_server(struct site *site)
{
    evhttp_free(site->http);
    site->http = NULL;
    CHECK_EQ(site->closes, 1);
}

EXTENSION(a_message_callback_may_free_the_websocket_or_the_server)
{
    for (int whole_server = 0; whole_server < 2; whole_server++) {
        struct site site = {.after_message = whole_server ? free_server : free_socket};
        open_site(&site);
        send_frame(&site, FINAL | TEXT, "first", 5);
        send_frame(&site, FINAL | TEXT, "second", 6);
        expect_message(&site, WS_TEXT_FRAME, "first", 5);
        expect_end(&site);
        close_site(&site);
    }
}

EXTENSION(freeing_the_server_at_any_stage_of_a_close_leaks_nothing)
{
    count_allocations();
    for (int turns = 0; turns < 5; turns++) {
        struct site site = {0};
        open_site(&site);
        evws_close(site.socket, WS_CR_NORMAL);
        for (int i = 0; i < turns; i++)
            turn(&site);
        close_site(&site);
        CHECK_EQ(site.closes, 1);
        CHECK_EQ(live_allocations(), 0);
    }
}

static long allocations_allowed;

static void ration_memory(UNUSED struct evhttp_request *request)
{
    fail_allocations_after(allocations_allowed);
}

EXTENSION(running_out_of_memory_in_the_upgrade_leaks_nothing)
{
    count_allocations();
    for (long refused = 1; refused; allocations_allowed++) {
        struct site site = {.before_upgrade = ration_memory};
        send_request(&site, UPGRADE "Sec-WebSocket-Protocol: chat\r\n");
        client_reads(&site, site.reply, 12);
        refused = allow_allocations();
        CHECK_EQ(site.socket || site.closes, strcmp(site.reply, "HTTP/1.1 101") == 0);
        close_site(&site);
        CHECK_EQ(live_allocations(), 0);
    }
}

EXTENSION(a_message_that_finds_no_memory_closes_with_1011)
{
    static char large[100000];
    count_allocations();
    struct site site = {0};
    open_site(&site);
    evws_send_text(site.socket, "sent");
    fail_allocations_after(0);
    evws_send_binary(site.socket, large, sizeof large);
    CHECK(allow_allocations() > 0);
    expect_frame(&site, TEXT, "sent", 4);
    expect_close(&site, 1011);
    close_site(&site);
}

enum { SENDS = 500 };

static void *send_many(void *socket)
{
    for (int i = 0; i < SENDS; i++)
        evws_send_text(socket, "from another thread");
    return NULL;
}

EXTENSION(threads_may_send_at_once_if_it_is_thread_safe)
{
    pthread_t threads[2];
    struct site site = {.options = BEV_OPT_THREADSAFE};
    CHECK_EQ(evthread_use_pthreads(), 0);
    open_site(&site);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, send_many, site.socket), 0);
    for (size_t i = 0; i < COUNT_OF(threads) * SENDS; i++)
        expect_frame(&site, TEXT, "from another thread", 19);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    close_site(&site);
}
#endif
