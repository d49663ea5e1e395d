/* A peer that never stops is cut off soon after the limit, and takes little memory until then. */
#include "../http/server_support.h"
#include "support.h"

/* What the kernel's buffers and one read may take beyond a limit. */
enum { SLACK = 2 * MIB };

static void start_capped(void)
{
    count_allocations();
    cap_processor_time();
}

/* Sends `start`, then `unit` over and over until the library closes the connection. */
static void check_cut_off(const char *start, const char *unit, size_t most_sent, size_t most_memory)
{
    const char *block = repeated("", unit, 16 * KIB / strlen(unit), "");
    size_t size = strlen(block), sent = 0;
    setsockopt(peer, SOL_SOCKET, SO_SNDBUF, &(int){64 * KIB}, sizeof(int));
    say(start);
    for (;; event_base_loop(base, EVLOOP_NONBLOCK)) {
        ssize_t count = write(peer, block + sent % size, size - sent % size);
        if (count < 0 && errno != EAGAIN)
            break;
        if (count < 0)
            usleep(200);
        else
            sent += count;
        if (sent > most_sent + SLACK || live_bytes() > most_memory)
            FAIL("%zu bytes of \"%s\" were sent, and %zu are held", sent, unit, live_bytes());
    }
    hang_up();
}

static void check_server_cuts_off(const char *start, const char *unit, size_t limit, size_t most_memory)
{
    connect_peer();
    check_cut_off(start, unit, limit, most_memory);
    CHECK(!held);
}

static void check_server_still_serves(void)
{
    ask(GET "\r\n");
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    stop_server();
}

TEST(an_endless_request_ends_at_the_limits_that_the_program_sets)
{
    start_capped();
    start_server(hold);
    evhttp_set_max_headers_size(server, 8 * KIB);
    evhttp_set_max_body_size(server, 8 * KIB);
    check_server_cuts_off("GET /", "x", 8 * KIB, MIB);
    check_server_cuts_off(GET, "Name: value\r\n", 8 * KIB, MIB);
    check_server_cuts_off(CHUNKED_POST, "1\r\nx\r\n", 48 * KIB, MIB);
    check_server_cuts_off(POST "Content-Length: 1000000000000\r\n\r\n", "x", 8 * KIB, MIB);
    check_server_still_serves();
}

#ifdef EVENTIDE_VERSION
EXTENSION(an_endless_line_of_a_request_ends_at_the_default_limits)
{
    start_capped();
    start_server(hold);
    check_server_cuts_off("GET /", "x", MIB, 4 * MIB);
    check_server_cuts_off(GET "Name: ", "x", MIB, 4 * MIB);
    check_server_cuts_off(CHUNKED_POST "0\r\nName: ", "x", MIB, 4 * MIB);
    check_server_cuts_off(CHUNKED_POST "1;", "x", 16 * KIB, MIB);
    check_server_cuts_off(CHUNKED_POST, "0", 16 * KIB, MIB);
    check_server_still_serves();
}

/* Line ends do not count towards the limit, and each header is an entry of a list. */
EXTENSION(endless_lines_of_a_request_end_at_the_default_limit)
{
    start_capped();
    start_server(hold);
    check_server_cuts_off(GET, "a:\r\n", 2 * MIB, 48 * MIB);
    check_server_cuts_off(GET "Name: value\r\n", " and more\r\n", 2 * MIB, 4 * MIB);
    check_server_cuts_off(CHUNKED_POST "0\r\n", "Name: value\r\n", 2 * MIB, 8 * MIB);
    check_server_still_serves();
}

static void check_client_cuts_off(const char *start, const char *unit, size_t limit, size_t most_memory)
{
    get("a");
    accept_peer();
    CHECK_STR(receive(strlen(GET_LINE("/a"))), GET_LINE("/a"));
    check_cut_off(start, unit, limit, most_memory);
    CHECK_CONTAINS(trace, "a(NULL)");
    trace[0] = 0;
}

EXTENSION(an_endless_response_ends_at_the_default_limits)
{
    start_capped();
    start();
    check_client_cuts_off("HTTP/1.1 200 ", "x", MIB, 4 * MIB);
    check_client_cuts_off(OK, "Name: value\r\n", 2 * MIB, 8 * MIB);
    check_client_cuts_off(CHUNKED_HEAD "1;", "x", 16 * KIB, MIB);
    check_client_cuts_off(CHUNKED_HEAD "0\r\n", "Name: value\r\n", 2 * MIB, 8 * MIB);
    finish();
}
#endif
