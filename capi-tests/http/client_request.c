/* What the client sends, and when. */
#include "client_support.h"

TEST(a_connection_is_opened_by_its_first_request)
{
    start();
    CHECK(!somebody_connects());
    CHECK_PTR(evhttp_connection_get_base(connection), base);
    CHECK_PTR(evhttp_connection_get_server(connection), NULL);
    get("a");
    SERVE_GET("a");
    finish();
}

TEST(requests_take_turns_on_one_socket)
{
    start();
    get("a");
    struct evhttp_request *second = get("b");
    ACCEPT_GET("a");
    CHECK(client_is_silent());
    add_header(second, "Late", "yes");
    reply(OK_REPLY);
    EXPECT("GET /b HTTP/1.1\r\nLate: yes\r\n\r\n");
    reply(OK_REPLY);
    AWAIT_TRACE("a(200,ok) b(200,ok)");
    get("c");
    EXPECT(GET_LINE("/c"));
    CHECK(!somebody_connects());
    finish();
}

TEST(only_the_programs_headers_are_sent)
{
    start();
    struct evhttp_request *request = new_request("a");
    add_header(request, "proxy-connection", "1");
    add_header(request, "X", "a");
    add_header(request, "Proxy-Connection", "2");
    request->major = 1;
    request->minor = 0;
    CHECK_EQ(evhttp_make_request(connection, request, EVHTTP_REQ_GET, "/a b"), 0);
    accept_peer();
    if (IS_2_2)
        EXPECT("GET /a b HTTP/1.0\r\nproxy-connection: 1\r\nX: a\r\nProxy-Connection: 2\r\n\r\n");
    else
        EXPECT("GET /a b HTTP/1.0\r\nX: a\r\nProxy-Connection: 2\r\n\r\n");
    finish();
}

/* Checks the bytes of a request for "/a" that has the given body and, optionally, one header. */
static void check_sent(enum evhttp_cmd_type method, const char *name, const char *value,
                       const char *body, const char *expected)
{
    start();
    struct evhttp_request *request = new_request("a");
    if (name)
        add_header(request, name, value);
    add_body(request, body);
    make(request, method);
    accept_peer();
    EXPECT(expected);
    CHECK(client_is_silent());
    finish();
}

TEST(every_method_has_its_name)
{
    check_sent(EVHTTP_REQ_HEAD, NULL, NULL, "", "HEAD /a HTTP/1.1\r\n\r\n");
    check_sent(EVHTTP_REQ_DELETE, NULL, NULL, "", "DELETE /a HTTP/1.1\r\n\r\n");
    check_sent(EVHTTP_REQ_OPTIONS, NULL, NULL, "", "OPTIONS /a HTTP/1.1\r\n\r\n");
    check_sent(EVHTTP_REQ_TRACE, NULL, NULL, "", "TRACE /a HTTP/1.1\r\n\r\n");
    check_sent(EVHTTP_REQ_PATCH, NULL, NULL, "", "PATCH /a HTTP/1.1\r\n\r\n");
    check_sent(EVHTTP_REQ_CONNECT, NULL, NULL, "early", "CONNECT /a HTTP/1.1\r\n\r\nearly");
}

TEST(post_and_put_get_a_length)
{
    check_sent(EVHTTP_REQ_POST, NULL, NULL, "", "POST /a HTTP/1.1\r\nContent-Length: 0\r\n\r\n");
    check_sent(EVHTTP_REQ_PUT, "X", "y", "abc",
               "PUT /a HTTP/1.1\r\nX: y\r\nContent-Length: 3\r\n\r\nabc");
    check_sent(EVHTTP_REQ_POST, "content-length", "9", "abc",
               "POST /a HTTP/1.1\r\ncontent-length: 9\r\n\r\nabc");
}

DIFFERENCE(any_request_body_gets_exactly_one_framing)
{
    check_sent(EVHTTP_REQ_PATCH, NULL, NULL, "abc",
               "PATCH /a HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc");
    check_sent(EVHTTP_REQ_POST, "Transfer-Encoding", "chunked", "0\r\n\r\n",
               "POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n");
}

DIFFERENCE(a_target_with_a_line_break_is_refused)
{
    start();
    struct evhttp_request *owned = new_request("b");
    evhttp_request_own(owned);
    CHECK_EQ(evhttp_make_request(connection, new_request("a"), EVHTTP_REQ_GET, "/\nX: y"), -1);
    CHECK_EQ(evhttp_make_request(connection, owned, EVHTTP_REQ_GET, "/\r"), -1);
    evhttp_request_free(owned);
    CHECK(!somebody_connects());
    CHECK_TRACE("");
    finish();
}

static struct evhttp_request *post_expecting_continue(void)
{
    start();
    struct evhttp_request *request = new_request("a");
    evhttp_request_set_header_cb(request, on_head);
    add_header(request, "Expect", "100-Continue");
    add_body(request, "abc");
    make(request, EVHTTP_REQ_POST);
    accept_peer();
    EXPECT("POST /a HTTP/1.1\r\nExpect: 100-Continue\r\nContent-Length: 3\r\n\r\n");
    CHECK(client_is_silent());
    return request;
}

TEST(a_body_waits_for_100_continue)
{
    post_expecting_continue();
    reply("HTTP/1.1 100 Continue\r\n\r\n");
    EXPECT("abc");
    reply(OK_REPLY);
    AWAIT_TRACE("a:head(100) a:head(200) a(200,ok)");
    finish();
}

TEST(a_final_status_leaves_a_waiting_body_unsent)
{
    post_expecting_continue();
    reply("HTTP/1.1 417 No\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    AWAIT_TRACE("a:head(417) close a(417,)");
    EXPECT_CLOSE();
    finish();
}

TEST(another_expectation_holds_nothing_back)
{
    check_sent(EVHTTP_REQ_POST, "Expect", "x", "abc",
               "POST /a HTTP/1.1\r\nExpect: x\r\nContent-Length: 3\r\n\r\nabc");
}

DIFFERENCE(interim_responses_are_skipped_with_their_headers)
{
    struct evhttp_request *request = post_expecting_continue();
    evhttp_request_own(request);
    reply("HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n");
    CHECK(client_is_silent());
    reply("HTTP/1.1 100 Continue\r\nInterim: x\r\n\r\n");
    EXPECT("abc");
    reply("HTTP/1.1 102 Processing\r\n\r\n" OK_REPLY);
    AWAIT_TRACE("a:head(103) a:head(100) a:head(102) a:head(200) a(200,ok)");
    CHECK_STR(header_of(request, "Link"), NULL);
    CHECK_STR(header_of(request, "Interim"), NULL);
    evhttp_request_free(request);
    finish();
}

static void answer_a_large_post_early(int flags)
{
    static char megabyte[1 << 20];
    start();
    CHECK_EQ(evhttp_connection_set_flags(connection, flags), 0);
    struct evhttp_request *request = new_request("a");
    evbuffer_add(evhttp_request_get_output_buffer(request), megabyte, sizeof megabyte);
    make(request, EVHTTP_REQ_POST);

    /* One iteration at a time, so that the answer comes while most of the body is unsent. */
    while ((peer = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) == -1)
        sleep_ms(1);
    while (read(peer, &(char){0}, 1) != 1)
        event_base_loop(base, EVLOOP_ONCE);
    reply("HTTP/1.1 413 Too Large\r\nConnection: close\r\nContent-Length: 2\r\n\r\nno");
    sleep_ms(10);
    close(peer);
}

TEST(an_early_answer_and_close_is_an_error)
{
    answer_a_large_post_early(0);
    AWAIT_TRACE("close a:eof a(NULL)");
    finish();
}

TEST(an_early_answer_can_be_read_after_a_write_error)
{
    answer_a_large_post_early(EVHTTP_CON_READ_ON_WRITE_ERROR);
    AWAIT_TRACE("close a(413,no)");
    finish();
}

TEST(only_two_connection_flags_exist)
{
    start();
    int both = EVHTTP_CON_READ_ON_WRITE_ERROR | EVHTTP_CON_REUSE_CONNECTED_ADDR;
    CHECK_EQ(evhttp_connection_set_flags(connection, both), 0);
    CHECK_EQ(evhttp_connection_set_flags(connection, EVHTTP_CON_LINGERING_CLOSE), 1);
    CHECK_EQ(evhttp_connection_set_flags(connection, 1), 1);
    finish();
}

#ifdef EVENTIDE_VERSION

EXTENSION(the_client_sends_webdav_methods)
{
    check_sent(EVHTTP_REQ_PROPFIND, NULL, NULL, "abc",
               "PROPFIND /a HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc");
}

#endif

DIFFERENCE(a_socket_that_was_promised_a_body_is_not_used_again)
{
    post_expecting_continue();
    reply("HTTP/1.1 417 No\r\nContent-Length: 0\r\n\r\n");
    AWAIT_TRACE("a:head(417) a(417,)");
    get("b");
    AWAIT_TRACE("close");
    finish();
}
