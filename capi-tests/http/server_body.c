/* The bodies of requests. */
#include "server_support.h"

#define CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"
#define EXPECTING POST "Expect: 100-Continue\r\nContent-Length: 2\r\n\r\n"

TEST(any_method_may_have_a_body_but_none_has_one_unannounced)
{
    start_and_ask(GET "Content-Length: 2\r\nContent-Length: 02\r\n\r\nhi" POST "\r\n" GET "\r\n");
    CHECK_STR(held_body(), "hi");
    answer_ok();
    await_request();
    CHECK_EQ(held->type, EVHTTP_REQ_POST);
    CHECK_STR(held_body(), "");
    stop_server();
}

TEST(a_large_body_arrives_whole)
{
    static char body[300000];
    for (size_t i = 0; i < sizeof body; i++)
        body[i] = (char)(i % 251);
    start_server(hold);
    connect_peer();
    say(POST "Content-Length: 300000\r\n\r\n");
    for (size_t sent = 0, step = 1; sent < sizeof body; sent += step, step *= 3, turn())
        say_bytes(body + sent, step < sizeof body - sent ? step : sizeof body - sent);
    AWAIT(held);
    CHECK_EQ(evbuffer_get_length(held->input_buffer), sizeof body);
    CHECK_MEM(evbuffer_pullup(held->input_buffer, -1), body, sizeof body);
    stop_server();
}

TEST(chunks_are_joined_and_trailers_dropped)
{
    start_and_ask(CHUNKED_POST "A\r\n0123456789\r\n\r\n2 anything\r\nab\r\n0\r\nRole: staff\r\n\r\n");
    CHECK_STR(held_body(), "0123456789ab");
    CHECK_STR(held_headers(), "Transfer-Encoding=chunked|");
    CHECK(held->chunked);
    CHECK_EQ(held->body_size, 12);
    CHECK_EQ(held->headers_size, strlen("POST / HTTP/1.1" "Transfer-Encoding: chunked" "Role: staff"));
    stop_server();
}

TEST(chunked_must_be_the_last_coding)
{
    start_and_ask(POST "Transfer-Encoding: gzip\r\nTransfer-Encoding: br, Chunked;a=b\r\n\r\n1\r\nx\r\n0\r\n\r\n");
    CHECK_STR(held_body(), "x");
    CHECK_EQ(REFUSAL_OF(POST "Transfer-Encoding: chunked, gzip\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(POST "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n"), 400);
    stop_server();
}

TEST(a_malformed_length_is_refused)
{
    start_server(hold);
    CHECK_EQ(REFUSAL_OF(POST "Content-Length:\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(POST "Content-Length: -2\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(POST "Content-Length: 2, 2\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(POST "Content-Length: 0\r\nTransfer-Encoding: identity\r\n\r\n"), 400);
    stop_server();
}

DIFFERENCE(a_request_whose_length_is_in_doubt_is_refused)
{
    start_server(hold);
    CHECK_EQ(REFUSAL_OF(POST "Transfer-Encoding: gzip\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(POST "Content-Length: +2\r\n\r\nhi"), 400);
    CHECK_EQ(REFUSAL_OF(POST "Content-Length: 0\r\nContent-Length: 2\r\n\r\nhi"), 400);
    CHECK_EQ(REFUSAL_OF(POST "Content-Length:\r\n 2\r\n\r\nhi"), 400);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "0x2\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "+2\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST " 2\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "2\r\nhi0\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "2\nhi\r\n0\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "2\r\nhi\n0\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "2\r\nhi\r\n0\r\n\n"), 400);
    stop_server();
}

DIFFERENCE(a_chunked_request_of_http_1_0_is_the_last)
{
    start_and_ask("POST / HTTP/1.0\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n");
    answer_ok();
    CHECK_EQ(receive_status_and_close(), 200);
    stop_server();
}

DIFFERENCE(a_bad_chunk_or_trailer_gets_400)
{
    start_server(hold);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "size\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "0\r\nno colon\r\n"), 400);
    evhttp_set_max_headers_size(server, 50);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "0\r\nTrailer: over the limit\r\n\r\n"), 400);
    stop_server();
}

DIFFERENCE(a_chunk_extension_is_ignored_but_bounded)
{
    start_and_ask(CHUNKED_POST "2;a=b\r\nhi\r\n0;last\r\n\r\n");
    CHECK_STR(held_body(), "hi");
    connect_peer();
    say(CHUNKED_POST "2;");
    flood("x", 20000);
    CHECK_EQ(receive_status_and_close(), 400);
    stop_server();
}

DIFFERENCE(the_body_of_a_head_request_is_read_and_dropped)
{
    start_server(hold);
    evhttp_set_max_body_size(server, 20);
    CHECK_EQ(REFUSAL_OF("HEAD / HTTP/1.1\r\nContent-Length: 21\r\n\r\n"), 413);
    ask("HEAD / HTTP/1.1\r\nContent-Length: 19\r\n\r\nGET /x HTTP/1.1\r\n\r\nGET /next HTTP/1.1\r\n\r\n");
    CHECK_STR(held_body(), "");
    answer_ok();
    await_request();
    CHECK_STR(held->uri, "/next");
    stop_server();
}

TEST(a_body_over_the_limit_is_refused_before_it_arrives)
{
    start_server(hold);
    evhttp_set_max_body_size(server, 4);
    CHECK_EQ(REFUSAL_OF(POST "Content-Length: 5\r\n\r\n"), 413);
    CHECK_EQ(REFUSAL_OF(POST "Expect: 100-continue\r\nContent-Length: 5\r\n\r\n"), 413);
    CHECK_EQ(REFUSAL_OF(POST "Content-Length: 99999999999999999999999\r\n\r\n"), 413);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "3\r\nabc\r\n2\r\n"), 413);
    ask(POST "Content-Length: 4\r\n\r\nfour");
    evhttp_set_max_body_size(server, -1);
    ask(POST "Content-Length: 5\r\n\r\nfive!");
    stop_server();
}

TEST(a_lingering_server_reads_the_whole_body_before_refusing_it)
{
    start_server(hold);
    evhttp_set_max_body_size(server, 1);
    CHECK_EQ(evhttp_set_flags(server, 2), 1);
    CHECK_EQ(evhttp_set_flags(server, EVHTTP_SERVER_LINGERING_CLOSE), 0);
    connect_peer();
    say(EXPECTING "h");
    CHECK(client_is_silent());
    say("i");
    CHECK_EQ(receive_status_and_close(), 413);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "2\r\n"), 413);

    CHECK_EQ(evhttp_set_flags(server, 0), 0);
    CHECK_EQ(REFUSAL_OF(EXPECTING), 413);
    stop_server();
}

TEST(a_client_that_expects_100_gets_it_before_any_routing)
{
    start_server(NULL);
    connect_peer();
    say(EXPECTING);
    EXPECT(CONTINUE);
    say("hi");
    CHECK_EQ(receive_status_and_close(), 404);
    stop_server();
}

TEST(no_100_is_sent_once_the_body_has_begun_or_to_http_1_0)
{
    static const char *const starts[] = {
        EXPECTING "h",
        "POST / HTTP/1.0\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n",
    };
    start_server(hold);
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        connect_peer();
        say(starts[i]);
        CHECK(client_is_silent());
        ask_again("i");
    }
    stop_server();
}

TEST(another_expectation_fails_if_there_is_a_body)
{
    start_server(hold);
    CHECK_EQ(REFUSAL_OF(POST "Expect: more\r\nContent-Length: 2\r\n\r\n"), 417);
    ask(GET "Expect: more\r\n\r\n");
    stop_server();
}

TEST(a_slow_upload_takes_memory_in_proportion)
{
    count_allocations();
    start_server(hold);
    connect_peer();
    say(POST "Content-Length: 1000000000\r\n\r\n");
    settle();
    size_t before = live_bytes();
    for (int i = 0; i < 500; i++, turn())
        say("x");
    CHECK(live_bytes() < before + 32768);
    stop_server();
}

#define OVER_A_GIBIBYTE POST "Expect: 100-continue\r\nContent-Length: 1073741825\r\n\r\n"

static void check_body_is_welcome(const char *head)
{
    connect_peer();
    say(head);
    EXPECT(CONTINUE);
}

DIFFERENCE(a_body_is_limited_to_a_gibibyte_by_default)
{
    start_server(hold);
    check_body_is_welcome(POST "Expect: 100-continue\r\nContent-Length: 1073741824\r\n\r\n");
    CHECK_EQ(REFUSAL_OF(OVER_A_GIBIBYTE), 413);
    CHECK_EQ(REFUSAL_OF(CHUNKED_POST "1\r\nx\r\n40000000\r\n"), 413);
    evhttp_set_max_body_size(server, -1);
    check_body_is_welcome(OVER_A_GIBIBYTE);
    evhttp_set_max_body_size(server, 1073741825);
    check_body_is_welcome(OVER_A_GIBIBYTE);
    stop_server();
}

DIFFERENCE(a_body_that_no_handler_will_see_is_not_kept)
{
    count_allocations();
    start_server(NULL);
    connect_peer();
    say(POST "Content-Length: 4194305\r\n\r\n");
    for (int i = 0; i < 4; i++)
        say_bytes(zeros, LARGE);
    settle();
    CHECK(live_bytes() < LARGE);
    /* A handler that came too late would take the body for an empty one. */
    evhttp_set_gencb(server, hold, NULL);
    say("x");
    CHECK_EQ(receive_status_and_close(), 404);
    stop_server();
}

#ifdef EVENTIDE_VERSION
#include <event2/eventide.h>

static void ignore_body(struct evhttp_request *request UNUSED, unsigned what UNUSED, void *unused UNUSED)
{
}

static void stream_body(struct evhttp_request *request, void *unused UNUSED)
{
    CHECK_EQ(eventide_http_stream_body(request, ignore_body, NULL), 0);
}

EXTENSION(a_streamed_body_has_no_default_limit)
{
    start_server(NULL);
    eventide_http_set_headers_cb(server, stream_body, NULL);
    check_body_is_welcome(OVER_A_GIBIBYTE);
    evhttp_set_max_body_size(server, 1 << 30);
    CHECK_EQ(REFUSAL_OF(OVER_A_GIBIBYTE), 413);
    stop_server();
}
#endif
