/* The client over a TLS bufferevent. */
#include "client_support.h"
#include "tls_support.h"

enum kind { ON_SOCKET, AS_FILTER };

static void start_tls(enum kind kind, int options)
{
    struct bufferevent *transport;
    start_without_connection();
    options |= BEV_OPT_CLOSE_ON_FREE;
    if (kind == AS_FILTER)
        transport = bufferevent_openssl_filter_new(base, bufferevent_socket_new(base, -1, options),
                                                   new_ssl(), BUFFEREVENT_SSL_CONNECTING, options);
    else
        transport = bufferevent_openssl_socket_new(base, -1, new_ssl(), BUFFEREVENT_SSL_CONNECTING, options);
    use_connection(evhttp_connection_base_bufferevent_new(base, NULL, transport, "127.0.0.1", port));
}

static void serve_over_tls(void)
{
    char request[64] = {0};
    SSL *ssl = new_ssl();
    get("a");
    accept_peer();
    SSL_set_fd(ssl, peer);
    AWAIT(SSL_accept(ssl) == 1);
    for (size_t length = 0; length < strlen(GET_LINE("/a")); length = strlen(request))
        AWAIT(SSL_read(ssl, request + length, sizeof request - 1 - length) > 0);
    CHECK_STR(request, GET_LINE("/a"));
    CHECK(SSL_write(ssl, CLOSING_REPLY, strlen(CLOSING_REPLY)) > 0);
    AWAIT_TRACE("close a(200,ok)");
    SSL_free(ssl);
}

static void serve_twice(enum kind kind, int options)
{
    start_tls(kind, options);
    start_listening();
    serve_over_tls();
    serve_over_tls();
    finish();
}

TEST(each_connect_of_a_tls_socket_makes_a_new_handshake)
{
    serve_twice(ON_SOCKET, 0);
    serve_twice(ON_SOCKET, BEV_OPT_DEFER_CALLBACKS);
}

TEST(a_request_goes_through_a_tls_filter)
{
    for (int options = 0; options <= BEV_OPT_DEFER_CALLBACKS; options += BEV_OPT_DEFER_CALLBACKS) {
        start_tls(AS_FILTER, options);
        start_listening();
        serve_over_tls();
        finish();
    }
}

DIFFERENCE(each_connect_of_a_tls_filter_makes_a_new_handshake)
{
    serve_twice(AS_FILTER, 0);
    serve_twice(AS_FILTER, BEV_OPT_DEFER_CALLBACKS);
}

TEST(a_refusal_under_tls_is_retried_and_completes_with_code_zero)
{
    for (int options = 0; options <= BEV_OPT_DEFER_CALLBACKS; options += BEV_OPT_DEFER_CALLBACKS) {
        start_tls(ON_SOCKET, options);
        evhttp_connection_set_retries(connection, 1);
        evhttp_connection_set_initial_retry_tv(connection, MS(50));
        double started = now_ms();
        get("a");
        AWAIT_TRACE(REFUSED("a"));
        CHECK(now_ms() - started >= 40);
        finish();
    }
}

TEST(a_failed_handshake_is_an_early_end)
{
    start_tls(ON_SOCKET, 0);
    start_listening();
    get("a");
    accept_peer();
    receive(5);
    reply(OK_REPLY);
    AWAIT(strstr(trace, "a("));
    CHECK_CONTAINS(trace, "a:eof a(NULL)");
    finish();
}
