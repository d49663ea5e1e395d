/* Streamed request bodies, and clients that leave. */
#include "server_support.h"

#ifdef EVENTIDE_VERSION

#include <event2/eventide.h>

#define UPLOAD(length) POST "Content-Length: " #length "\r\n\r\n"
#define EXPECTING POST "Expect: 100-continue\r\nContent-Length: 4\r\n\r\n"

/* Run once each, at the end of the next such callback. */
static void (*after_headers)(struct evhttp_request *), (*after_piece)(struct evhttp_request *);

static void on_body(struct evhttp_request *request, unsigned what, void *expected)
{
    CHECK_PTR(request, expected);
    if (what == EVENTIDE_HTTP_BODY_PIECE) {
        note("piece(%s)", held_body());
        run_once(&after_piece, request);
    } else {
        note(what == EVENTIDE_HTTP_BODY_END ? "end" : "aborted");
    }
}

static void on_headers(struct evhttp_request *request, void *body_callback)
{
    hold(request, NULL);
    if (body_callback)
        CHECK_EQ(eventide_http_stream_body(request, (eventide_http_body_cb)body_callback, request), 0);
    run_once(&after_headers, request);
}

static void on_request(struct evhttp_request *request UNUSED, void *unused UNUSED)
{
    note("handler(%s)", held_body());
}

static void start_streaming_server(eventide_http_body_cb body_callback)
{
    start_server(on_request);
    eventide_http_set_headers_cb(server, on_headers, (void *)body_callback);
}

static void refuse(struct evhttp_request *request)
{
    evhttp_send_reply(request, 403, NULL, NULL);
}

static void pause_body(struct evhttp_request *request)
{
    CHECK_EQ(eventide_http_pause_body(request), 0);
}

EXTENSION(a_body_comes_in_pieces_and_its_end_replaces_the_handler)
{
    start_streaming_server(on_body);
    ask(UPLOAD(4) "ab");
    AWAIT_TRACE("piece(ab)");
    say("cd" CHUNKED_POST "3\r\nef");
    AWAIT_TRACE("piece(cd) end");
    CHECK_EQ(held->body_size, 4);
    CHECK_EQ(eventide_http_pause_body(held), -1);
    CHECK_EQ(eventide_http_stream_body(held, on_body, NULL), -1);
    answer_ok();
    AWAIT_TRACE("piece(ef)");
    say("g\r\n0\r\n\r\n");
    AWAIT_TRACE("piece(g) end");
    answer_ok();
    say(GET "\r\n");
    AWAIT_TRACE("end");
    EXPECT_REPLY(EMPTY_REPLY EMPTY_REPLY);
    stop_server();
}

EXTENSION(a_request_that_is_not_streamed_goes_to_its_handler)
{
    start_streaming_server(NULL);
    ask(EXPECTING);
    CHECK_EQ(eventide_http_pause_body(held), -1);
    CHECK_EQ(eventide_http_resume_body(held), -1);
    EXPECT("HTTP/1.1 100 Continue\r\n\r\n");
    say("body");
    AWAIT_TRACE("handler(body)");
    stop_server();
}

EXTENSION(the_servers_own_checks_come_before_the_headers_callback)
{
    start_streaming_server(on_body);
    evhttp_set_max_body_size(server, 3);
    CHECK_EQ(REFUSAL_OF(UPLOAD(4)), 413);
    CHECK_EQ(REFUSAL_OF("TRACE / HTTP/1.1\r\n\r\n"), 501);
    stop_server();
}

EXTENSION(a_refusal_closes_only_if_a_body_was_due)
{
    start_streaming_server(on_body);
    after_headers = refuse;
    ask(GET "\r\n");
    EXPECT_REPLY("HTTP/1.1 403 Forbidden\r\n" DATE "Content-Length: 0\r\n" HTML "\r\n");
    after_headers = refuse;
    ask_again(EXPECTING);
    EXPECT_LAST_REPLY("HTTP/1.1 403 Forbidden\r\n" DATE "Content-Length: 0\r\n" HTML CLOSE "\r\n");
    CHECK_TRACE("");
    stop_server();
}

EXTENSION(a_reply_in_mid_body_ends_the_upload)
{
    start_streaming_server(on_body);
    after_piece = refuse;
    ask(CHUNKED_POST "1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
    CHECK_EQ(receive_status_and_close(), 403);
    CHECK_TRACE("piece(a)");
    stop_server();
}

EXTENSION(a_pause_holds_back_the_100_the_pieces_the_end_and_the_timeout)
{
    start_streaming_server(on_body);
    after_headers = pause_body;
    ask(POST "Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n");
    evhttp_connection_set_timeout_tv(connection, MS(10));
    run_for(40);
    CHECK(client_is_silent());
    evhttp_connection_set_timeout(connection, 60);
    CHECK_EQ(eventide_http_resume_body(held), 0);
    EXPECT("HTTP/1.1 100 Continue\r\n\r\n");

    after_piece = pause_body;
    say("1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
    AWAIT_TRACE("piece(a)");
    settle();
    CHECK_EQ(eventide_http_resume_body(held), 0);
    CHECK_TRACE("");
    AWAIT_TRACE("piece(b) end");
    stop_server();
}

static size_t received, most_memory;

static void count_bytes(struct evhttp_request *request, unsigned what, void *unused UNUSED)
{
    received += what == EVENTIDE_HTTP_BODY_PIECE ? evbuffer_get_length(request->input_buffer) : 0;
    most_memory = live_bytes() > most_memory ? live_bytes() : most_memory;
}

EXTENSION(a_long_upload_takes_little_memory_whether_paused_or_not)
{
    count_allocations();
    start_streaming_server(count_bytes);
    after_headers = pause_body;
    ask(UPLOAD(1000000000));
    size_t sent = flood("x", 64 << 20);
    CHECK(sent < 16 << 20 && received == 0);
    CHECK_EQ(eventide_http_resume_body(held), 0);
    sent += flood("x", 32 << 20);
    AWAIT(received == sent);
    CHECK(sent >= 32 << 20 && most_memory < 4 << 20);
    stop_server();
}

static void send_bad_chunk(void)
{
    say("size\r\n");
    CHECK_EQ(receive_status_and_close(), 400);
}

static void pass_the_limit(void)
{
    evhttp_connection_set_max_body_size(connection, 2);
    say("2\r\n");
    CHECK_EQ(receive_status_and_close(), 413);
}

static void stall(void)
{
    evhttp_connection_set_timeout_tv(connection, MS(20));
}

static void close_while_paused(void)
{
    pause_body(held);
    evhttp_connection_free(connection);
}

EXTENSION(an_upload_that_cannot_end_is_aborted_once)
{
    void (*const ways[])(void) = {hang_up, reset_peer, stall, send_bad_chunk, pass_the_limit, close_while_paused};
    start_streaming_server(on_body);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        ask(CHUNKED_POST "1\r\na\r\n");
        AWAIT_TRACE("piece(a)");
        evhttp_connection_set_closecb(connection, on_close, NULL);
        ways[i]();
        AWAIT_TRACE("aborted close");
    }
    stop_server();
}

static void free_server(struct evhttp_request *unused UNUSED)
{
    evhttp_free(server);
    server = NULL;
}

EXTENSION(a_body_callback_may_free_the_server)
{
    start_streaming_server(on_body);
    after_piece = free_server;
    ask(CHUNKED_POST "1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
    AWAIT_TRACE("piece(a) aborted");
    EXPECT_CLOSE();
    stop_server();
}

static void on_left(struct evhttp_request *request, void *finish_here)
{
    CHECK_PTR(request, held);
    CHECK_PTR(evhttp_request_get_connection(request), NULL);
    note("left");
    if (finish_here)
        evhttp_request_free(request);
}

static void hold_and_watch(struct evhttp_request *request, void *finish_here)
{
    hold(request, NULL);
    trace_the_end();
    CHECK_EQ(eventide_http_set_client_left_cb(request, on_left, finish_here), 0);
}

EXTENSION(the_program_hears_of_a_client_that_closes_or_resets)
{
    start_server(hold_and_watch);
    ask(GET "\r\n");
    hang_up();
    AWAIT_TRACE("left close");
    CHECK_EQ(eventide_http_set_client_left_cb(held, on_left, NULL), -1);
    answer_ok();

    evhttp_set_gencb(server, hold_and_watch, "finish");
    ask(GET "\r\n");
    evhttp_send_reply_start(held, 200, "OK");
    EXPECT_REPLY(STREAM_HEAD);
    reset_peer();
    AWAIT_TRACE("left close");
    stop_server();
}

EXTENSION(a_watched_client_may_be_silent_or_send_its_next_request)
{
    start_server(hold_and_watch);
    ask(GET "\r\n");
    evhttp_connection_set_timeout_tv(connection, MS(10));
    run_for(50);
    evhttp_connection_set_timeout(connection, 60);
    say("GET /next HTTP/1.1\r\n\r\n");
    settle();
    answer_ok();
    await_request();
    CHECK_TRACE("complete");
    CHECK_STR(held->uri, "/next");
    stop_server();
}

EXTENSION(a_client_that_left_behind_pipelined_requests_is_noticed)
{
    start_and_ask(GET "\r\n" GET "\r\n");
    shutdown(peer, SHUT_WR);
    answer_at_length();
    evhttp_set_gencb(server, hold_and_watch, "finish");
    CHECK(download(0) > LARGE);
    CHECK_TRACE("left close");
    stop_server();
}

EXTENSION(the_watch_ends_with_the_reply_or_when_it_is_removed)
{
    start_server(hold_and_watch);
    ask(GET "\r\n");
    answer_at_length();
    CHECK_EQ(eventide_http_set_client_left_cb(held, on_left, NULL), -1);
    reset_peer();
    AWAIT_TRACE("close");

    ask(GET "\r\n");
    CHECK_EQ(eventide_http_set_client_left_cb(held, NULL, NULL), 0);
    hang_up();
    settle();
    CHECK_TRACE("");
    stop_server();
}

#endif
