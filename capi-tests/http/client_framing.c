/* Where a response ends, and what the client does about a server that says too little or too much. */
#include "client_support.h"

#define OK_LINE "HTTP/1.1 200 OK\r\n"
#define STAYS_OPEN OK_LINE "Connection: keep-alive\r\n\r\n"

static void start_get(void)
{
    start();
    get("a");
    ACCEPT_GET("a");
}

DIFFERENCE(a_list_of_equal_lengths_is_one_length)
{
    start_get();
    reply(OK_LINE "Content-Length: 2, 02\r\nContent-Length: 2\r\n\r\nok");
    AWAIT_TRACE("a(200,ok)");
    finish();
}

DIFFERENCE(a_body_that_nothing_delimits_runs_to_the_close)
{
    static const char *const heads[] = {
        STAYS_OPEN,
        OK_LINE "Transfer-Encoding: gzip\r\nConnection: keep-alive\r\n\r\n",
        OK_LINE "Transfer-Encoding: chunked, gzip\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        start_get();
        reply(heads[i]);
        turn();
        reply("one ");
        run_for(i == 0 ? 700 : 0);
        reply("two");
        close(peer);
        AWAIT_TRACE("a(200,one two) close");
        finish();
    }
}

DIFFERENCE(silence_ends_a_response_that_has_neither_length_nor_body)
{
    start_get();
    get("b");
    reply(STAYS_OPEN);
    AWAIT_TRACE("close a(200,)");
    SERVE_GET("b");
    finish();
}

TEST(a_short_timeout_does_not_fail_a_response_without_length_or_body)
{
    start_get();
    reply(STAYS_OPEN);
    evhttp_connection_set_timeout_tv(connection, MS(200));
    AWAIT(trace[0]);
    CHECK_CONTAINS(trace, "a(200,)");
    finish();
}

static int stop_reading(struct evhttp_request *request UNUSED, void *unused UNUSED)
{
    return bufferevent_disable(evhttp_connection_get_bufferevent(connection), EV_READ);
}

DIFFERENCE(a_pause_in_reading_is_not_the_servers_silence)
{
    start();
    evhttp_request_set_header_cb(get("a"), stop_reading);
    ACCEPT_GET("a");
    reply(STAYS_OPEN);
    settle();
    reply("late");
    close(peer);
    run_for(600);
    bufferevent_enable(evhttp_connection_get_bufferevent(connection), EV_READ);
    AWAIT_TRACE("a(200,late) close");
    finish();
}

DIFFERENCE(a_refused_connect_has_a_body)
{
    static const char *const responses[] = {
        "HTTP/1.1 403 No\r\nContent-Length: 3\r\n\r\nwhy",
        "HTTP/1.1 403 No\r\n\r\nwhy",
    };
    for (size_t i = 0; i < COUNT_OF(responses); i++) {
        start();
        make(new_request("a"), EVHTTP_REQ_CONNECT);
        accept_peer();
        EXPECT("CONNECT /a HTTP/1.1\r\n\r\n");
        reply(responses[i]);
        AWAIT_TRACE("a(403,why)");
        finish();
    }
}

DIFFERENCE(a_spare_line_end_does_not_harm_the_next_response)
{
    start_get();
    get("b");
    reply(OK_REPLY "\r\n");
    EXPECT(GET_LINE("/b"));
    reply("\r\n" OK_REPLY);
    AWAIT_TRACE("a(200,ok) b(200,ok)");
    finish();
}

DIFFERENCE(what_follows_a_response_is_not_taken_for_the_next)
{
    static const char *const responses[] = {
        OK_REPLY "HTTP/1.1 404 Stray\r\nContent-Length: 0\r\n\r\n",
        "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(responses); i++) {
        start_get();
        get("b");
        reply(responses[i]);
        AWAIT_TRACE("close a(200,ok)");
        SERVE_GET("b");
        finish();
    }
}

DIFFERENCE(a_body_does_not_wait_for_ever_for_100_continue)
{
    start();
    struct evhttp_request *request = new_request("a");
    add_header(request, "Expect", "100-continue");
    add_body(request, "body");
    double began = now_ms();
    make(request, EVHTTP_REQ_POST);
    accept_peer();
    EXPECT("POST /a HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n");
    reply("HTTP/1.1 100 Cont");
    EXPECT("body");
    CHECK(now_ms() - began > 900);
    reply("inue\r\n\r\n" OK_REPLY);
    AWAIT_TRACE("a(200,ok)");
    CHECK(client_is_silent());
    finish();
}

enum { BLOCK = 1 << 16, WHOLE_CHUNK = 4 << 20, UPLOAD = 16 << 20 };
static char block[BLOCK];

/* An upload that the kernel cannot take whole, from a client that wants early responses. */
static void start_upload(void)
{
    start();
    evhttp_connection_set_flags(connection, EVHTTP_CON_READ_ON_WRITE_ERROR);
    struct evhttp_request *request = new_request("a");
    for (int i = 0; i < UPLOAD / BLOCK; i++)
        evbuffer_add_reference(request->output_buffer, block, BLOCK, NULL, NULL);
    make(request, EVHTTP_REQ_PUT);
    accept_peer();
    EXPECT("PUT /a HTTP/1.1\r\nContent-Length: 16777216\r\n\r\n");
}

DIFFERENCE(an_early_refusal_ends_the_upload)
{
    start_upload();
    get("b");
    reply("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 413 Too much\r\nContent-Length: 2\r\n\r\nno");
    AWAIT_TRACE("close a(413,no)");
    SERVE_GET("b");
    finish();
}

DIFFERENCE(an_early_success_is_delivered_if_the_upload_stalls)
{
    start_upload();
    reply(OK_REPLY);
    evhttp_connection_set_timeout_tv(connection, MS(200));
    AWAIT_TRACE("a(200,ok)");
    finish();
}

TEST(an_early_success_does_not_cut_the_upload_short)
{
    static char sink[1 << 20];
    start_upload();
    reply(OK_REPLY);
    ssize_t count;
    for (size_t total = 0; total < UPLOAD; total += count) {
        event_base_loop(base, EVLOOP_NONBLOCK);
        AWAIT((count = read(peer, sink, sizeof sink)) > 0);
    }
    AWAIT_TRACE("a(200,ok)");
    finish();
}

static size_t pieces, received;

static void count_piece(struct evhttp_request *request, void *unused UNUSED)
{
    pieces++;
    received += evbuffer_get_length(request->input_buffer);
}

/* Sends all but the last block of a chunk. */
static void begin_chunk(size_t size)
{
    char line[20];
    start();
    evhttp_request_set_chunked_cb(get("a"), count_piece);
    ACCEPT_GET("a");
    sprintf(line, "%zx\r\n", size);
    reply(CHUNKED_HEAD);
    reply(line);
    ssize_t count;
    for (size_t left = size - BLOCK; left > 0; left -= count)
        AWAIT((count = write(peer, block, left < BLOCK ? left : BLOCK)) > 0);
}

static void end_chunk(void)
{
    ssize_t count;
    for (size_t left = BLOCK; left > 0; left -= count)
        AWAIT((count = write(peer, block, left)) > 0);
    AWAIT(write(peer, "\r\n0\r\n\r\n", 7) == 7);
    AWAIT_TRACE("a(200,)");
    finish();
}

TEST(a_chunk_of_four_mebibytes_arrives_whole)
{
    begin_chunk(WHOLE_CHUNK);
    end_chunk();
    CHECK_EQ(pieces, 1);
    CHECK_EQ(received, WHOLE_CHUNK);
}

DIFFERENCE(a_longer_chunk_arrives_in_pieces)
{
    begin_chunk(WHOLE_CHUNK + 1);
    AWAIT(received == WHOLE_CHUNK + 1 - BLOCK);
    end_chunk();
    CHECK_EQ(received, WHOLE_CHUNK + 1);
}
