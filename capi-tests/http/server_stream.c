/* Replies that are sent in chunks. */
#include "server_support.h"

static void start_stream(const char *request)
{
    start_and_ask(request);
    trace_the_end();
    evhttp_send_reply_start(held, 200, "OK");
}

static void on_drained(struct evhttp_connection *drained, void *name)
{
    CHECK_PTR(drained, connection);
    note("%s", (char *)name);
}

static void send_with_callback(const char *text, void (*callback)(struct evhttp_connection *, void *))
{
    struct evbuffer *chunk = buffer_of(text);
    evhttp_send_reply_chunk_with_cb(held, chunk, callback, (void *)text);
    evbuffer_free(chunk);
}

TEST(each_call_makes_one_chunk)
{
    start_stream(GET "\r\n");
    EXPECT_REPLY(STREAM_HEAD);
    CHECK_EQ(send_chunk("0123456789"), 0);
    send_chunk("");
    send_chunk("!");
    evhttp_send_reply_end(held);
    CHECK_TRACE("");
    EXPECT("a\r\n0123456789\r\n1\r\n!\r\n0\r\n\r\n");
    AWAIT_TRACE("complete");
    ask_again(GET "\r\n");
    stop_server();
}

TEST(with_a_length_the_data_is_not_framed_and_the_end_may_complete_at_once)
{
    start_and_ask(GET "\r\n" GET "\r\n");
    trace_the_end();
    add_header(held, "Content-Length", "2");
    evhttp_send_reply_start(held, 200, "OK");
    send_chunk("hi");
    EXPECT_REPLY(OK "Content-Length: 2\r\n" DATE HTML "\r\nhi");
    struct evhttp_request *ended = held;
    held = NULL;
    evhttp_send_reply_end(ended);
    CHECK_TRACE("complete");
    CHECK(!held);
    AWAIT(held);
    stop_server();
}

TEST(to_http_1_0_the_data_is_not_framed)
{
    start_stream("GET / HTTP/1.0\r\n\r\n");
    send_chunk("hi");
    EXPECT("HTTP/1.0 200 OK\r\n" HTML "\r\nhi");
    evhttp_send_reply_end(held);
    CHECK_TRACE("complete close");
    EXPECT_CLOSE();
    stop_server();
}

DIFFERENCE(a_stream_to_http_1_0_ends_with_the_connection)
{
    start_stream("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
    send_chunk("hi");
    evhttp_send_reply_end(held);
    EXPECT_LAST_REPLY("HTTP/1.0 200 OK\r\n" HTML "\r\nhi");
    stop_server();
}

DIFFERENCE(what_was_set_before_the_start_does_not_spoil_the_framing)
{
    start_and_ask(GET "\r\n");
    add_header(held, "Transfer-Encoding", "chunked");
    add_body(held, "early");
    evhttp_send_reply_start(held, 200, "OK");
    evhttp_send_reply_end(held);
    EXPECT_REPLY(STREAM_HEAD "5\r\nearly\r\n0\r\n\r\n");
    stop_server();
}

TEST(a_bodiless_reply_takes_no_chunks)
{
    start_stream("HEAD / HTTP/1.1\r\n" CLOSE "\r\n");
    CHECK_EQ(send_chunk("hi"), 2);
    send_with_callback("unsent", on_drained);
    settle();
    evhttp_send_reply_end(held);
    EXPECT_LAST_REPLY(OK DATE CLOSE "\r\n");
    CHECK_TRACE("complete close");
    stop_server();
}

TEST(an_interim_reply_may_precede_the_real_one)
{
    start_and_ask(GET "\r\n");
    evhttp_send_reply_start(held, 103, "Early Hints");
    EXPECT_REPLY("HTTP/1.1 103 Early Hints\r\n" DATE "\r\n");
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    stop_server();
}

TEST(only_the_last_chunks_callback_runs)
{
    start_stream(GET "\r\n");
    send_with_callback("first", on_drained);
    send_with_callback("second", on_drained);
    send_with_callback("", on_drained);
    AWAIT_TRACE("second");

    send_with_callback("third", on_drained);
    send_chunk("plain");
    settle();
    send_with_callback("fourth", on_drained);
    evhttp_send_reply_end(held);
    AWAIT_TRACE("complete");
    stop_server();
}

static int chunks_sent;

static void send_for_ever(struct evhttp_connection *unused UNUSED, void *text)
{
    chunks_sent++;
    send_with_callback(text, send_for_ever);
}

TEST(an_endless_stream_sends_one_chunk_per_turn)
{
    start_stream(GET "\r\n");
    send_for_ever(NULL, "x");
    for (int i = 0; i < 20; i++)
        event_base_loop(base, EVLOOP_ONCE);
    CHECK(1 < chunks_sent && chunks_sent <= 21);
    stop_server();
}

static void check_detached(struct evhttp_connection *closing, void *unused UNUSED)
{
    CHECK_PTR(evhttp_request_get_connection(held), NULL);
    on_close(closing, NULL);
}

static void start_stream_and_lose(void (*lose)(void), void (*on_lost)(struct evhttp_connection *, void *))
{
    start_stream(GET "\r\n");
    evhttp_connection_set_closecb(connection, on_lost, NULL);
    EXPECT_REPLY(STREAM_HEAD);
    lose();
    AWAIT_TRACE("close");
}

TEST(a_request_outlives_a_client_that_leaves_its_stream)
{
    start_stream_and_lose(hang_up, check_detached);
    CHECK_EQ(send_chunk("hi"), 2);
    send_with_callback("unsent", on_drained);
    settle();
    evhttp_send_reply_end(held);
    CHECK_TRACE("");
    stop_server();
}

TEST(a_detached_request_outlives_its_server_and_may_be_freed)
{
    start_stream_and_lose(reset_peer, check_detached);
    struct evhttp_request *detached = held;
    stop_server();
    CHECK_STR(evhttp_request_get_uri(detached), "/");
    evhttp_request_free(detached);
}

static void end_on_close(struct evhttp_connection *closing, void *unused UNUSED)
{
    check_detached(closing, NULL);
    evhttp_send_reply_end(held);
}

TEST(the_close_callback_may_end_the_reply)
{
    start_stream_and_lose(hang_up, end_on_close);
    stop_server();
}

TEST(an_idle_stream_times_out)
{
    start_stream(GET "\r\n");
    evhttp_connection_set_closecb(connection, end_on_close, NULL);
    evhttp_connection_set_timeout_tv(connection, MS(50));
    AWAIT_TRACE("close");
    stop_server();
}

enum { PIECE = 65536, PIECES = 3 };
static int pieces_sent;

/* Plays a client that is quicker than the loop: it reads what is written, and leaves at the end. */
static void read_at_once(struct evbuffer *output, const struct evbuffer_cb_info *change, void *unused UNUSED)
{
    static char block[PIECE];
    if (change->n_deleted == 0)
        return;
    while (read(peer, block, sizeof block) > 0) {}
    if (pieces_sent == PIECES && evbuffer_get_length(output) == 0)
        shutdown(peer, SHUT_WR);
}

static void send_next_piece(struct evhttp_connection *drained UNUSED, void *unused UNUSED)
{
    if (pieces_sent == PIECES)
        return evhttp_send_reply_end(held);
    struct evbuffer *piece = evbuffer_new();
    CHECK_EQ(evbuffer_add(piece, zeros, PIECE), 0);
    pieces_sent++;
    evhttp_send_reply_chunk_with_cb(held, piece, send_next_piece, NULL);
    evbuffer_free(piece);
}

static void break_at_close(struct evhttp_connection *closing UNUSED, void *unused UNUSED)
{
    note("close");
    event_base_loopbreak(base);
}

TEST(a_paced_reply_completes_though_the_client_leaves_with_its_last_byte)
{
    char length[16];
    snprintf(length, sizeof length, "%d", PIECES * PIECE);
    start_and_ask(GET "\r\n");
    trace_the_end();
    evhttp_connection_set_closecb(connection, break_at_close, NULL);
    evbuffer_add_cb(bufferevent_get_output(evhttp_connection_get_bufferevent(connection)), read_at_once, NULL);
    add_header(held, "Content-Length", length);
    evhttp_send_reply_start(held, 200, "OK");
    send_next_piece(connection, NULL);
    CHECK_EQ(event_base_dispatch(base), 0);
    CHECK_TRACE("complete close");
    stop_server();
}
