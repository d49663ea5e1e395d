/* Below the limits, HTTP costs time in proportion to what the peer sends. */
#include "../http/server_support.h"
#include "support.h"

static int answered;

static void answer_and_count(struct evhttp_request *request, void *unused UNUSED)
{
    evhttp_send_reply(request, 200, "OK", NULL);
    answered++;
}

/* Sends `text` in pieces, with a turn of the loop for each, until `done` reaches `goal`. */
static void converse(const char *text, size_t piece, const int *done, int goal)
{
    static char ignored[65536];
    for (size_t left = strlen(text); *done < goal; event_base_loop(base, EVLOOP_NONBLOCK)) {
        ssize_t count = write(peer, text, left < piece ? left : piece);
        CHECK(count >= 0 || errno == EAGAIN);
        if (count > 0)
            text += count, left -= count;
        while (read(peer, ignored, sizeof ignored) > 0)
            ;
    }
}

static void serve(const char *text, size_t piece, int requests)
{
    answered = 0;
    start_server(answer_and_count);
    evhttp_set_max_headers_size(server, -1);
    connect_peer();
    converse(text, piece, &answered, requests);
    reset_peer();
    stop_server();
}

static void serve_headers(int count)
{
    serve(repeated(GET, "Name: value\r\n", count, "\r\n"), 1000, 1);
}

TEST(the_cost_of_headers_is_linear)
{
    check_linear(serve_headers, 5000);
}

static void serve_chunks(int count)
{
    serve(repeated(CHUNKED_POST, "1\r\nx\r\n", count, "0\r\n\r\n"), 64 * KIB, 1);
}

TEST(the_cost_of_chunks_is_linear)
{
    check_linear(serve_chunks, 5000);
}

static void serve_pipeline(int count)
{
    serve(repeated("", GET "\r\n", count, ""), 64 * KIB, count);
}

TEST(the_cost_of_pipelined_requests_is_linear)
{
    check_linear(serve_pipeline, 300);
}

#ifdef EVENTIDE_VERSION
static void serve_folded_header(int lines)
{
    serve(repeated(GET "Name: value\r\n", " and more of it\r\n", lines, "\r\n"), 1000, 1);
}

EXTENSION(the_cost_of_a_folded_header_is_linear)
{
    check_linear(serve_folded_header, 5000);
}

static void serve_slow_line(int length)
{
    serve(repeated(GET "Name: ", "x", length, "\r\n\r\n"), 200, 1);
}

EXTENSION(the_cost_of_a_line_that_comes_slowly_is_linear)
{
    check_linear(serve_slow_line, 100000);
}
#endif

/* ---- The client ---- */

static int responses;

static void count_response(struct evhttp_request *request, void *unused UNUSED)
{
    CHECK(request);
    CHECK_EQ(evhttp_request_get_response_code(request), 200);
    responses++;
}

static void queue_request(void)
{
    struct evhttp_request *request = evhttp_request_new(count_response, NULL);
    CHECK_EQ(evhttp_make_request(connection, request, EVHTTP_REQ_GET, "/"), 0);
}

static void fetch(const char *response)
{
    responses = 0;
    start();
    evhttp_connection_set_max_headers_size(connection, -1);
    queue_request();
    accept_peer();
    EXPECT_REPLY(GET "\r\n");
    converse(response, 1000, &responses, 1);
    finish();
    close(peer);
    close(listener);
}

static void fetch_headers(int count)
{
    fetch(repeated(OK, "Name: value\r\n", count, "Content-Length: 0\r\n\r\n"));
}

static void fetch_chunks(int count)
{
    fetch(repeated(CHUNKED_HEAD, "1\r\nx\r\n", count, "0\r\n\r\n"));
}

TEST(the_cost_of_a_responses_headers_and_chunks_is_linear)
{
    check_linear(fetch_headers, 5000);
    check_linear(fetch_chunks, 5000);
}

static void fetch_queue(int count)
{
    responses = 0;
    start_server(answer_and_count);
    CHECK(connection = evhttp_connection_base_new(base, NULL, "127.0.0.1", port));
    for (int i = 0; i < count; i++)
        queue_request();
    while (responses < count)
        event_base_loop(base, EVLOOP_ONCE);
    free_connection(NULL);
    stop_server();
}

TEST(the_cost_of_queued_requests_is_linear)
{
    check_linear(fetch_queue, 300);
}

/* ---- Connections ---- */

enum { MOST_CONNECTIONS = 10000 };

/* Each new client makes a request while all the earlier ones stay open. */
static void serve_connections(int count)
{
    /* Unix sockets leave no ports in TIME_WAIT. */
    static const struct sockaddr_un address = {AF_UNIX, "server"};
    static int clients[MOST_CONNECTIONS];
    int listening = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    unlink(address.sun_path);
    CHECK_EQ(bind(listening, (const struct sockaddr *)&address, sizeof address), 0);
    CHECK_EQ(listen(listening, 8), 0);
    answered = 0;
    start_server(answer_and_count);
    CHECK_EQ(evhttp_accept_socket(server, listening), 0);
    for (int i = 0; i < count; i++) {
        peer = clients[i] = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
        CHECK_EQ(connect(peer, (const struct sockaddr *)&address, sizeof address), 0);
        converse(GET "\r\n", KIB, &answered, i + 1);
    }
    for (int i = 0; i < count; i++)
        close(clients[i]);
    stop_server();
}

TEST(ten_thousand_connections_cost_ten_times_a_thousand)
{
    struct rlimit files;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = files.rlim_max;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
    /* Both ends are in this process, so a limit of 20,000 falls just short. */
    int most = files.rlim_max / 2 > MOST_CONNECTIONS + 50 ? MOST_CONNECTIONS : (int)files.rlim_max / 2 - 50;
    if (most < MOST_CONNECTIONS * 9 / 10)
        skip_test("this process may not open 20,000 descriptors");
    check_linear(serve_connections, most / 10);
}
