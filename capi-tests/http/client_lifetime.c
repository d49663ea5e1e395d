/* When a client's socket closes, and when its requests and the connection are freed. */
#include "client_support.h"

static bool loop_has_work(void)
{
    return event_base_loop(base, EVLOOP_NONBLOCK) == 0;
}

TEST(connection_close_in_a_response_reconnects_for_the_next_request)
{
    start();
    get("a");
    get("b");
    ACCEPT_GET("a");
    reply(CLOSING_REPLY);
    AWAIT_TRACE("close a(200,ok)");
    EXPECT_CLOSE();
    SERVE_GET("b");
    finish();
}

TEST(connection_close_in_a_request_closes_too)
{
    start();
    add_header(get("a"), "Connection", "Close");
    accept_peer();
    EXPECT("GET /a HTTP/1.1\r\nConnection: Close\r\n\r\n");
    reply(OK_REPLY);
    AWAIT_TRACE("close a(200,ok)");
    EXPECT_CLOSE();
    finish();
}

DIFFERENCE(a_request_after_a_response_that_ends_its_socket_reconnects)
{
    static const char *const responses[] = {
        "HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok",
        "HTTP/1.1 200 OK\r\n\r\nok",
    };
    for (size_t i = 0; i < COUNT_OF(responses); i++) {
        start();
        get("a");
        get("b");
        ACCEPT_GET("a");
        reply(responses[i]);
        close(peer);
        AWAIT_TRACE("close a(200,ok)");
        SERVE_GET("b");
        finish();
    }
}

TEST(a_failed_request_is_not_resent_and_the_next_goes_on)
{
    start();
    struct evhttp_request *owned = get("a");
    evhttp_request_own(owned);
    get("b");
    ACCEPT_GET("a");
    close(peer);
    AWAIT_TRACE("close a:eof a(NULL)");
    CHECK_STR(evhttp_request_get_uri(owned), "/a");
    evhttp_request_free(owned);
    SERVE_GET("b");
    finish();
}

TEST(an_idle_socket_is_watched)
{
    for (int stray_bytes = 0; stray_bytes <= 1; stray_bytes++) {
        start();
        get("a");
        SERVE_GET("a");
        CHECK(loop_has_work());
        if (stray_bytes)
            reply("stray");
        else
            close(peer);
        AWAIT_TRACE("close");
        AWAIT(!loop_has_work());
        get("b");
        SERVE_GET("b");
        finish();
    }
}

TEST(cancelling_the_first_request_fails_it_without_completing_it)
{
    start();
    struct evhttp_request *first = get("a");
    get("b");
    ACCEPT_GET("a");
    evhttp_cancel_request(first);
    CHECK_TRACE("close a:cancel");
    EXPECT_CLOSE();
    SERVE_GET("b");
    finish();
}

TEST(a_request_can_be_cancelled_while_connecting)
{
    start();
    struct evhttp_request *owned = get("a");
    evhttp_request_own(owned);
    evhttp_cancel_request(owned);
    CHECK_TRACE("a:cancel");
    CHECK_STR(evhttp_request_get_uri(owned), "/a");
    evhttp_request_free(owned);
    accept_peer();
    EXPECT_CLOSE();
    get("b");
    SERVE_GET("b");
    finish();
}

TEST(cancelling_a_waiting_request_is_silent)
{
    start();
    get("a");
    struct evhttp_request *second = get("b");
    get("c");
    evhttp_cancel_request(second);
    evhttp_cancel_request(new_request("never made"));
    SERVE_GET("a");
    EXPECT(GET_LINE("/c"));
    finish();
}

TEST(freeing_a_connection_drops_its_requests)
{
    count_allocations();
    start();
    get("a");
    struct evhttp_request *owned = get("b");
    evhttp_request_own(owned);
    ACCEPT_GET("a");
    free_connection(NULL);
    CHECK_TRACE("close");
    EXPECT_CLOSE();
    CHECK_STR(evhttp_request_get_uri(owned), "/b");
    evhttp_request_free(owned);
    finish();
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}

static void get_another(struct evhttp_request *request UNUSED)
{
    get("b");
}

static void note_output(struct evhttp_request *request UNUSED)
{
    struct evbuffer *output = bufferevent_get_output(evhttp_connection_get_bufferevent(connection));
    note("%zu", evbuffer_get_length(output));
}

TEST(the_next_request_starts_before_the_completion_callback)
{
    start();
    after_done = note_output;
    get("a");
    get("b");
    ACCEPT_GET("a");
    reply(OK_REPLY);
    AWAIT_TRACE("a(200,ok) 19");
    finish();
}

TEST(a_completion_callback_may_make_another_request)
{
    start();
    after_done = get_another;
    get("a");
    SERVE_GET("a");
    EXPECT(GET_LINE("/b"));
    after_done = get_another;
    close(peer);
    AWAIT_TRACE("close b:eof b(NULL)");
    SERVE_GET("b");
    finish();
}

TEST(a_completion_callback_may_free_the_connection)
{
    static const char *const cases[][2] = {
        {OK_REPLY, "a(200,ok) close"},
        {CLOSING_REPLY, "close a(200,ok)"},
        {"nonsense\r\n", "close a:invalid a(NULL)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start();
        after_done = free_connection;
        get("a");
        get("b");
        ACCEPT_GET("a");
        reply(cases[i][0]);
        AWAIT(!connection);
        settle();
        CHECK_TRACE(cases[i][1]);
        finish();
    }
}

TEST(a_completion_callback_may_keep_the_request)
{
    start();
    after_done = evhttp_request_own;
    struct evhttp_request *request = get("a");
    SERVE_GET("a");
    finish();
    CHECK_STR(text_of(evhttp_request_get_input_buffer(request)), "ok");
    evhttp_request_free(request);
}

/* Starts a connection that frees itself. */
static void start_self_freeing(void (*start_function)(void))
{
    count_allocations();
    start_function();
    evhttp_connection_free_on_completion(connection);
    get("a");
}

static void check_it_freed_itself(void)
{
    connection = NULL;
    settle();
    finish();
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}

TEST(a_self_freeing_connection_lasts_while_requests_are_added)
{
    start_self_freeing(start);
    after_done = get_another;
    ACCEPT_GET("a");
    reply(CLOSING_REPLY);
    AWAIT_TRACE("close a(200,ok)");
    ACCEPT_GET("b");
    reply(CLOSING_REPLY);
    AWAIT_TRACE("close b(200,ok)");
    check_it_freed_itself();
}

TEST(a_self_freeing_connection_lasts_while_its_socket_is_open)
{
    start_self_freeing(start);
    SERVE_GET("a");
    CHECK(client_is_silent());
    close(peer);
    AWAIT_TRACE("close");
    check_it_freed_itself();
}

TEST(a_self_freeing_connection_ends_with_a_failure)
{
    start_self_freeing(start);
    ACCEPT_GET("a");
    close(peer);
    AWAIT_TRACE("close a:eof a(NULL)");
    check_it_freed_itself();
}

DIFFERENCE(a_self_freeing_connection_ends_with_a_refusal)
{
    start_self_freeing(start_refusing);
    AWAIT_TRACE(REFUSED("a"));
    check_it_freed_itself();
}

TEST(a_self_freeing_connection_may_be_freed_after_a_refusal)
{
    after_done = free_connection;
    start_self_freeing(start_refusing);
    AWAIT_TRACE(REFUSED("a"));
    check_it_freed_itself();
}

DIFFERENCE(a_self_freeing_connection_ends_with_stray_bytes)
{
    start_self_freeing(start);
    SERVE_GET("a");
    reply("stray");
    AWAIT_TRACE("close");
    check_it_freed_itself();
}

TEST(one_bufferevent_serves_every_socket)
{
    static const int options[] = {0, BEV_OPT_CLOSE_ON_FREE, BEV_OPT_DEFER_CALLBACKS};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        start_without_connection();
        start_listening();
        struct bufferevent *transport = bufferevent_socket_new(base, -1, options[i]);
        use_connection(evhttp_connection_base_bufferevent_new(base, NULL, transport, "127.0.0.1", port));
        get("a");
        ACCEPT_GET("a");
        reply(CLOSING_REPLY);
        AWAIT_TRACE("close a(200,ok)");
        get("b");
        SERVE_GET("b");
        CHECK_PTR(evhttp_connection_get_bufferevent(connection), transport);
        free_connection(NULL);
        EXPECT_CLOSE();
        finish();
    }
}
