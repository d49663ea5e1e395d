/* How the client reads a response. */
#include "client_support.h"

#define INVALID "close a:invalid a(NULL)"
#define TOO_LONG "close a:too-long a(NULL)"
#define EARLY_EOF "close a:eof a(NULL)"
#define OK_LINE "HTTP/1.1 200 OK\r\n"

/* Answers a GET with `response`, and leaves the socket open. */
#define CHECK_RESPONSE(response, expected)                                                         \
    do {                                                                                           \
        start();                                                                                   \
        get("a");                                                                                  \
        ACCEPT_GET("a");                                                                           \
        reply(response);                                                                           \
        AWAIT_TRACE(expected);                                                                     \
        finish();                                                                                  \
    } while (0)

static void respond_and_close(const char *response)
{
    start();
    get("a");
    ACCEPT_GET("a");
    reply(response);
    close(peer);
    AWAIT(strstr(trace, "a("));
}

/* The completed request, which the caller frees. */
static struct evhttp_request *completed_by(const char *response)
{
    start();
    struct evhttp_request *request = get("a");
    evhttp_request_own(request);
    ACCEPT_GET("a");
    reply(response);
    AWAIT(trace[0]);
    finish();
    return request;
}

TEST(a_completed_request_shows_the_response_in_its_fields)
{
    struct evhttp_request *request = completed_by(
        "HTTP/1.0 201  Made  it \r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n"
        "2\r\nab\r\n1\r\nc\r\n0\r\nT: t\r\n\r\n");
    CHECK_EQ(request->kind, EVHTTP_RESPONSE);
    CHECK_PTR(evhttp_request_get_connection(request), NULL);
    CHECK(evhttp_request_is_owned(request));
    CHECK_EQ(evhttp_request_get_command(request), EVHTTP_REQ_GET);
    CHECK_STR(evhttp_request_get_uri(request), "/a");
    CHECK_PTR(request->uri_elems, NULL);
    CHECK_STR(request->remote_host, NULL);
    CHECK_EQ(request->major * 10 + request->minor, 10);
    CHECK_EQ(request->response_code, 201);
    CHECK_STR(evhttp_request_get_response_code_line(request), " Made  it ");
    CHECK_EQ(request->headers_size, 23 + 22 + 26 + 4);
    CHECK_EQ(request->body_size, 3);
    CHECK_EQ(request->chunked, 1);
    CHECK_STR(header_of(request, "T"), NULL);
    evhttp_request_free(request);
}

TEST(response_headers_are_trimmed_and_unfolded)
{
    struct evhttp_request *request =
        completed_by("HTTP/1.1 204\nA:  x \t\nB: 1\r\n \t2\r\na: second\r\nC:\r\n\r\n");
    CHECK_STR(evhttp_request_get_response_code_line(request), "");
    CHECK_STR(header_of(request, "a"), "x");
    CHECK_STR(header_of(request, "B"), "1 2");
    CHECK_STR(header_of(request, "C"), "");
    evhttp_request_free(request);
}

DIFFERENCE(white_space_around_a_response_headers_colon_is_cut)
{
    struct evhttp_request *request = completed_by("HTTP/1.1 204 None\r\nA \t:\tx\r\n: y\r\n\r\n");
    CHECK_STR(header_of(request, "A"), "x");
    CHECK_STR(header_of(request, ""), NULL);
    evhttp_request_free(request);
}

TEST(a_status_code_is_read_like_atoi)
{
    CHECK_RESPONSE("HTTP/1.1 20x Odd\r\nContent-Length: 0\r\n\r\n", "a(20,)");
    CHECK_RESPONSE("HTTP/1.1 1234 Odd\r\nContent-Length: 0\r\n\r\n", "a(1234,)");
}

TEST(a_malformed_head_is_an_invalid_header)
{
    CHECK_RESPONSE("ICY 200 OK\r\n\r\n", INVALID);
    CHECK_RESPONSE("HTTP/2.0 200 OK\r\n\r\n", INVALID);
    CHECK_RESPONSE("HTTP/1.1 0 OK\r\n\r\n", INVALID);
    CHECK_RESPONSE("HTTP/1.1\r\n\r\n", INVALID);
    CHECK_RESPONSE(OK_LINE "no colon\r\n", INVALID);
    CHECK_RESPONSE(OK_LINE " continues nothing\r\n", INVALID);
    CHECK_RESPONSE(OK_LINE "A: b\rc\r\n", INVALID);
    CHECK_RESPONSE(OK_LINE "Content-Length: -1\r\n\r\n", INVALID);
    CHECK_RESPONSE(OK_LINE "Content-Length: 2, 1\r\n\r\nok", INVALID);
    CHECK_RESPONSE(OK_LINE "Content-Length: 2,\r\n\r\nok", INVALID);
    CHECK_RESPONSE(OK_LINE "Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n", INVALID);
    CHECK_RESPONSE(OK_LINE "Transfer-Encoding: chunked, chunked\r\n\r\n", INVALID);
}

TEST(a_bad_chunk_is_reported_as_too_long)
{
    CHECK_RESPONSE(CHUNKED_HEAD "xyz\r\n", TOO_LONG);
    CHECK_RESPONSE(CHUNKED_HEAD "0\r\nno colon\r\n\r\n", TOO_LONG);
}

DIFFERENCE(the_client_reads_lengths_as_strictly_as_the_server)
{
    CHECK_RESPONSE(OK_LINE "Content-Length: +2\r\n\r\nok", INVALID);
    CHECK_RESPONSE(OK_LINE "Content-Length: 2\r\nContent-Length: 1\r\n\r\nok", INVALID);
    CHECK_RESPONSE(CHUNKED_HEAD "0x2\r\nok\r\n0\r\n\r\n", TOO_LONG);
    CHECK_RESPONSE(CHUNKED_HEAD "2\nok\r\n0\r\n\r\n", TOO_LONG);
    CHECK_RESPONSE(CHUNKED_HEAD "2;a=b\r\nok\r\n0\r\n\r\n", "a(200,ok)");
}

TEST(a_response_may_arrive_byte_by_byte)
{
    start();
    get("a");
    ACCEPT_GET("a");
    for (const char *at = "HTTP/1.1 100 Go\r\n\r\n" CHUNKED_HEAD "1 x\r\no\r\n1\r\nk\r\n0\r\nT: t\r\n\r\n";
         *at; at++) {
        CHECK_TRACE("");
        reply((char[]){*at, 0});
        turn();
    }
    AWAIT_TRACE("a(200,ok)");
    finish();
}

TEST(a_body_without_a_length_runs_to_the_close)
{
    respond_and_close(OK_LINE "\r\nall of it");
    CHECK_CONTAINS(trace, "a(200,all of it)");
    finish();
    respond_and_close(OK_LINE "Connection: close\r\n\r\nall of it");
    CHECK_TRACE("close a(200,all of it)");
    finish();
    CHECK_RESPONSE(OK_LINE "Connection: keep-alive\r\n\r\n", "a(200,)");
}

TEST(a_response_that_is_cut_short_fails)
{
    static const char *const responses[] = {
        "", "HTTP/1.1 2", OK_LINE "A: b\r\n", OK_LINE "Content-Length: 3\r\n\r\nok",
        CHUNKED_HEAD "2\r\nok\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(responses); i++) {
        respond_and_close(responses[i]);
        CHECK_TRACE(EARLY_EOF);
        finish();
    }
}

static void note_errno(struct evhttp_request *request UNUSED)
{
    note("%s", socket_errno() == ECONNRESET ? "reset" : strerror(socket_errno()));
}

static void on_done_with_errno(struct evhttp_request *request, void *name UNUSED)
{
    note_errno(request);
}

TEST(errno_tells_the_cause_of_a_failure)
{
    SKIP_ON_WINDOWS("Wine reports a reset as the end of the stream");
    start();
    make(evhttp_request_new(on_done_with_errno, "a"), EVHTTP_REQ_GET);
    ACCEPT_GET("a");
    setsockopt(peer, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(peer);
    AWAIT_TRACE("close reset");
    finish();
}

static void note_input(struct evhttp_request *request UNUSED)
{
    note("%s", text_of(bufferevent_get_input(evhttp_connection_get_bufferevent(connection))));
}

TEST(bytes_after_a_bodiless_response_stay_in_the_bufferevent)
{
    static const struct {
        enum evhttp_cmd_type method;
        int code;
    } cases[] = {
        {EVHTTP_REQ_HEAD, 200}, {EVHTTP_REQ_CONNECT, 200}, {EVHTTP_REQ_CONNECT, 299},
        {EVHTTP_REQ_GET, 101},  {EVHTTP_REQ_GET, 204},     {EVHTTP_REQ_GET, 304},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char response[80], expected[32];
        sprintf(response, "HTTP/1.1 %d X\r\nContent-Length: 4\r\n\r\nrest", cases[i].code);
        sprintf(expected, "a(%d,) rest", cases[i].code);
        start();
        after_done = note_input;
        make(new_request("a"), cases[i].method);
        accept_peer();
        receive(4);
        reply(response);
        AWAIT(trace[0]);
        CHECK_MEM(trace, expected, strlen(expected));
        finish();
    }
}

static void on_tunnel_data(struct bufferevent *tunnel, void *unused UNUSED)
{
    CHECK_EQ(bufferevent_write_buffer(tunnel, bufferevent_get_input(tunnel)), 0);
}

static void take_over(struct evhttp_request *request UNUSED)
{
    struct bufferevent *tunnel = evhttp_connection_get_bufferevent(connection);
    bufferevent_setcb(tunnel, on_tunnel_data, NULL, NULL, NULL);
    CHECK_EQ(bufferevent_enable(tunnel, EV_READ | EV_WRITE), 0);
    on_tunnel_data(tunnel, NULL);
}

TEST(a_tunnel_stays_open_whatever_the_response_says)
{
    start();
    after_done = take_over;
    CHECK_EQ(evhttp_make_request(connection, new_request("a"), EVHTTP_REQ_CONNECT, "h:1"), 0);
    accept_peer();
    EXPECT("CONNECT h:1 HTTP/1.1\r\n\r\n");
    reply("HTTP/1.0 200 OK\r\nConnection: close\r\n\r\nfirst");
    EXPECT("first");
    reply("second");
    EXPECT("second");
    CHECK_TRACE("a(200,)");
    finish();
}

static void get_with_limits(ev_ssize_t headers, ev_ssize_t body, const char *response)
{
    start();
    evhttp_connection_set_max_headers_size(connection, headers);
    evhttp_connection_set_max_body_size(connection, body);
    get("a");
    ACCEPT_GET("a");
    reply(response);
    AWAIT(trace[0]);
}

TEST(a_response_may_reach_the_limits_but_not_pass_them)
{
    static const struct {
        ev_ssize_t headers, body;
        const char *response, *outcome;
    } cases[] = {
        {32, 2, OK_REPLY, "a(200,ok)"},
        {-1, -1, OK_REPLY, "a(200,ok)"},
        {31, 2, OK_REPLY, INVALID},
        {20, 2, OK_LINE "An unfinished line", INVALID},
        {-1, 1, OK_LINE "Content-Length: 2\r\n\r\n", TOO_LONG},
        {-1, 2, CHUNKED_HEAD "2\r\nok\r\n1\r\n", TOO_LONG},
        {-1, 2, OK_LINE "\r\nabc", TOO_LONG},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        get_with_limits(cases[i].headers, cases[i].body, cases[i].response);
        CHECK_TRACE(cases[i].outcome);
        finish();
    }
}

static struct evhttp_request *get_streaming(void)
{
    start();
    struct evhttp_request *request = new_request("a");
    evhttp_request_set_header_cb(request, on_head);
    evhttp_request_set_chunked_cb(request, on_chunk);
    make(request, EVHTTP_REQ_GET);
    ACCEPT_GET("a");
    return request;
}

TEST(the_chunk_callback_gets_each_whole_chunk)
{
    struct evhttp_request *request = get_streaming();
    reply(CHUNKED_HEAD "1\r\na\r\n2\r\nbc\r\n3\r\nd");
    AWAIT_TRACE("a:head(200) a:chunk(a) a:chunk(bc)");
    settle();
    CHECK_TRACE("");
    CHECK_PTR(evhttp_request_get_connection(request), connection);
    reply("ef\r\n0\r\n\r\n");
    AWAIT_TRACE("a:chunk(def) a(200,)");
    finish();
}

TEST(the_chunk_callback_gets_each_read_of_another_body)
{
    struct evhttp_request *request = get_streaming();
    reply(OK_LINE "Connection: close\r\nContent-Length: 5\r\n\r\nab");
    AWAIT_TRACE("a:head(200) a:chunk(ab)");
    CHECK_EQ(request->body_size, 2);
    reply("cde");
    AWAIT_TRACE("a:chunk(cde) close a(200,)");
    finish();
}

static int refuse_head(struct evhttp_request *request UNUSED, void *name UNUSED)
{
    return -1;
}

static char long_body[40000], taken[sizeof long_body + PAGE];
static size_t taken_length, cancel_at, longest_piece;

static void take_a_page(struct evhttp_request *request, void *unused UNUSED)
{
    taken_length += evbuffer_remove(evhttp_request_get_input_buffer(request), taken + taken_length, PAGE);
    if (cancel_at && taken_length >= cancel_at)
        evhttp_cancel_request(request);
}

static void download(void (*on_piece)(struct evhttp_request *, void *))
{
    for (size_t at = 0; at < sizeof long_body; at++)
        long_body[at] = at % 251;
    start();
    evhttp_request_set_chunked_cb(get("a"), on_piece);
    ACCEPT_GET("a");
    reply("HTTP/1.1 200 OK\r\nContent-Length: 40000\r\n\r\n");
    CHECK_EQ(write(peer, long_body, sizeof long_body), sizeof long_body);
}

TEST(a_chunk_callback_that_takes_one_read_at_a_time_misses_nothing)
{
    download(take_a_page);
    AWAIT_TRACE("a(200,)");
    CHECK_EQ(taken_length, sizeof long_body);
    CHECK_MEM(taken, long_body, sizeof long_body);
    finish();
}

TEST(a_chunk_callback_that_cancels_is_not_offered_the_rest)
{
    cancel_at = 6000;
    download(take_a_page);
    AWAIT_TRACE("close a:cancel");
    CHECK(taken_length < cancel_at + PAGE);
    finish();
}

static void note_the_longest_piece(struct evhttp_request *request, void *unused UNUSED)
{
    size_t length = evbuffer_get_length(evhttp_request_get_input_buffer(request));
    taken_length += length;
    longest_piece = length > longest_piece ? length : longest_piece;
}

TEST(a_piece_of_a_body_is_one_small_read)
{
    download(note_the_longest_piece);
    AWAIT_TRACE("a(200,)");
    CHECK_EQ(taken_length, sizeof long_body);
    CHECK(longest_piece <= PAGE);
    finish();
}

TEST(the_header_callback_can_refuse_a_response)
{
    evhttp_request_set_header_cb(get_streaming(), refuse_head);
    reply(OK_REPLY);
    AWAIT_TRACE(EARLY_EOF);
    EXPECT_CLOSE();
    finish();
}

TEST(a_chunk_callback_may_cancel)
{
    get_streaming();
    after_chunk = evhttp_cancel_request;
    reply(CHUNKED_HEAD "1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
    AWAIT_TRACE("a:head(200) a:chunk(a) close a:cancel");
    get("b");
    SERVE_GET("b");
    finish();
}

static void free_connection_and_look(struct evhttp_request *request)
{
    free_connection(NULL);
    note("%d", evhttp_request_get_response_code(request));
}

TEST(a_chunk_callback_may_free_the_connection)
{
    get_streaming();
    after_chunk = free_connection_and_look;
    reply(CHUNKED_HEAD "1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
    EXPECT_CLOSE();
    settle();
    CHECK_TRACE("a:head(200) a:chunk(a) close 200");
    finish();
}

TEST(a_response_without_a_body_still_shows_that_it_is_chunked)
{
    struct evhttp_request *request =
        completed_by("HTTP/1.1 304 Same\r\nTransfer-Encoding: chunked\r\n\r\n");
    CHECK(request->chunked);
    evhttp_request_free(request);
}

TEST(bad_codings_fail_before_the_header_callback)
{
    evhttp_request_set_header_cb(get_streaming(), on_head);
    reply(OK_LINE "Transfer-Encoding: chunked, chunked\r\n\r\n");
    AWAIT_TRACE(INVALID);
    finish();
}

DIFFERENCE(no_piece_of_a_body_that_is_declared_too_long_is_passed_on)
{
    get_streaming();
    evhttp_connection_set_max_body_size(connection, 3);
    reply(OK_LINE "Content-Length: 5\r\n\r\nabc");
    AWAIT_TRACE("a:head(200) close a:too-long a(NULL)");
    finish();
}

DIFFERENCE(a_response_that_comes_before_the_request_is_sent_keeps_to_the_limits)
{
    static char block[1 << 16];
    start();
    evhttp_connection_set_max_headers_size(connection, 1000);
    evhttp_connection_set_max_body_size(connection, 1000);
    struct evhttp_request *request = new_request("a");
    for (int i = 0; i < 1024; i++)
        evbuffer_add_reference(request->output_buffer, block, sizeof block, NULL, NULL);
    make(request, EVHTTP_REQ_POST);
    accept_peer();
    for (int i = 0; i < 100; i++, turn())
        CHECK(write(peer, block, sizeof block) > 0 || errno == EAGAIN);
    struct bufferevent *transport = evhttp_connection_get_bufferevent(connection);
    CHECK(evbuffer_get_length(bufferevent_get_input(transport)) < 1 << 20);
    finish();
}
