/* The server over TLS bufferevents. */
#include "server_support.h"

#include "tls_support.h"

static SSL *client;

static struct bufferevent *make_socket(struct event_base *given, void *options)
{
    return bufferevent_openssl_socket_new(given, -1, new_ssl(), BUFFEREVENT_SSL_ACCEPTING,
                                          BEV_OPT_CLOSE_ON_FREE | (intptr_t)options);
}

static struct bufferevent *make_filter(struct event_base *given, void *unused UNUSED)
{
    struct bufferevent *below = bufferevent_socket_new(given, -1, BEV_OPT_CLOSE_ON_FREE);
    return bufferevent_openssl_filter_new(given, below, new_ssl(), BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
}

static void ask_over_tls(const char *request)
{
    held = NULL;
    CHECK_EQ(SSL_write(client, request, strlen(request)), strlen(request));
    AWAIT(held);
}

static void start_and_shake_hands(struct bufferevent *(*make)(struct event_base *, void *), intptr_t options)
{
    start_server(hold);
    evhttp_set_bevcb(server, make, (void *)options);
    connect_peer();
    client = new_ssl();
    SSL_set_fd(client, peer);
    AWAIT(SSL_connect(client) == 1);
}

/* Reads until the server closes, and returns the bytes read. */
static size_t download_over_tls(void)
{
    static char block[16384];
    size_t total = 0;
    for (int count = 1; count > 0; total += count > 0 ? count : 0)
        AWAIT(SSL_get_error(client, count = SSL_read(client, block, sizeof block)) != SSL_ERROR_WANT_READ);
    return total;
}

static void stop_both(void)
{
    SSL_free(client);
    stop_server();
}

static void serve_two_requests(struct bufferevent *(*make)(struct event_base *, void *), intptr_t options)
{
    start_and_shake_hands(make, options);
    ask_over_tls(POST "Content-Length: 2\r\n\r\nhi");
    CHECK_STR(held_body(), "hi");
    answer_ok();
    ask_over_tls(GET CLOSE "\r\n");
    trace_the_end();
    answer_at_length();
    CHECK(download_over_tls() > LARGE);
    CHECK_TRACE("complete close");
    stop_both();
}

TEST(a_tls_socket_carries_several_requests)
{
    serve_two_requests(make_socket, 0);
    serve_two_requests(make_socket, BEV_OPT_DEFER_CALLBACKS);
}

DIFFERENCE(a_tls_filter_sends_all_of_the_last_reply)
{
    serve_two_requests(make_filter, 0);
}

TEST(a_client_that_does_not_speak_tls_is_dropped)
{
    start_server(hold);
    evhttp_set_bevcb(server, make_socket, NULL);
    CHECK_EQ(REFUSAL_OF(GET "\r\n"), 0);
    stop_server();
}

TEST(a_silent_tls_client_times_out)
{
    start_and_shake_hands(make_socket, 0);
    ask_over_tls(GET "\r\n");
    evhttp_connection_set_timeout_tv(connection, MS(100));
    answer_ok();
    CHECK_EQ(download_over_tls(), strlen(EMPTY_REPLY));
    stop_both();
}

DIFFERENCE(a_tls_client_that_vanishes_is_sent_nothing)
{
    start_and_shake_hands(make_socket, 0);
    shutdown(peer, SHUT_WR);
    CHECK_EQ(download(0), 0);
    stop_both();
}

DIFFERENCE(a_tls_client_that_says_goodbye_early_gets_its_reply)
{
    start_and_shake_hands(make_socket, 0);
    ask_over_tls(GET "\r\n");
    SSL_shutdown(client);
    answer_at_length();
    CHECK(download(0) > LARGE);
    stop_both();
}
