/* Whole replies, error pages, and whether the connection stays. */
#include "server_support.h"

#include <time.h>

#define ERROR_HEAD(status, length) \
    "HTTP/1.1 " status "\r\nContent-Type: text/html\r\n" CLOSE DATE "Content-Length: " #length "\r\n\r\n"
#define PAGE_2_1(code, reason) \
    "<HTML><HEAD>\n<TITLE>" #code " " reason "</TITLE>\n</HEAD><BODY>\n<H1>" reason "</H1>\n</BODY></HTML>\n"
#define PAGE_2_2(status, rest) \
    "<html><head><title>" status "</title></head><body><h1>" status "</h1>" rest "</body></html>\n"

static void check_stays_open(void)
{
    ask_again(GET "\r\n");
}

TEST(the_programs_headers_come_first_and_its_buffer_precedes_the_body)
{
    start_and_ask(GET "\r\n");
    add_header(held, "B", "2");
    add_header(held, "a", "1");
    add_body(held, "one ");
    answer(200, "Fine", "two");
    CHECK_EQ(evbuffer_get_length(held->output_buffer), 0);
    CHECK_STR(evhttp_find_header(held->output_headers, "Content-Length"), "7");
    EXPECT_REPLY("HTTP/1.1 200 Fine\r\nB: 2\r\na: 1\r\n" DATE "Content-Length: 7\r\n" HTML "\r\none two");
    check_stays_open();
    stop_server();
}

TEST(a_body_whose_address_the_program_has_stays_there_until_it_is_written)
{
    start_and_ask(GET "\r\n");
    struct evbuffer *body = buffer_of("one");
    char *bytes = (char *)evbuffer_pullup(body, -1);
    evhttp_send_reply(held, 200, "OK", body);
    evbuffer_free(body);
    memcpy(bytes, "two", 3);
    EXPECT_REPLY(OK DATE "Content-Length: 3\r\n" HTML "\r\ntwo");
    stop_server();
}

TEST(short_bodies_of_every_length_arrive_whole)
{
    char body[601] = "", expected[800];
    start_server(hold);
    for (size_t length = 1; length < sizeof body; length++) {
        body[length - 1] = (char)('a' + length % 26);
        (length == 1 ? ask : ask_again)(GET "\r\n");
        answer(200, "OK", body);
        snprintf(expected, sizeof expected, OK DATE "Content-Length: %d\r\n" HTML "\r\n%s", (int)length, body);
        EXPECT_REPLY(expected);
    }
    stop_server();
}

/* The time that `date` names, which has to lie between the two others. */
static time_t time_of(const char *date, time_t earliest, time_t latest)
{
    for (time_t when = earliest; when <= latest; when++) {
        char text[32];
        strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime(&when));
        if (strcmp(text, date) == 0)
            return when;
    }
    FAIL("%s is not the present date", date);
}

TEST(the_date_is_the_present_one)
{
    start_server(hold);
    for (int round = 0; round < 2; round++) {
        ask(GET "\r\n");
        time_t before = time(NULL);
        answer_ok();
        time_t date = time_of(evhttp_find_header(held->output_headers, "Date"), before, time(NULL) + 1);
        while (round == 0 && time(NULL) <= date)
            sleep_ms(10);
    }
    stop_server();
}

TEST(headers_that_the_program_set_are_left_alone)
{
    start_and_ask(GET "\r\n");
    add_header(held, "date", "today");
    add_header(held, "content-length", "99");
    add_header(held, "content-type", "a/b");
    answer(200, "OK", "hi");
    EXPECT(OK "date: today\r\ncontent-length: 99\r\ncontent-type: a/b\r\n\r\nhi");

    check_stays_open();
    add_header(held, "Transfer-Encoding", "gzip");
    answer_ok();
    EXPECT_REPLY(OK "Transfer-Encoding: gzip\r\n" DATE HTML "\r\n");
    stop_server();
}

TEST(the_default_content_type_is_the_callers_string_or_none)
{
    char type[] = "a/b";
    start_and_ask(GET "\r\n");
    evhttp_set_default_content_type(server, type);
    type[2] = 'c';
    answer_ok();
    EXPECT_REPLY(OK DATE "Content-Length: 0\r\nContent-Type: a/c\r\n\r\n");

    evhttp_set_default_content_type(server, NULL);
    check_stays_open();
    answer_ok();
    EXPECT_REPLY(OK DATE "Content-Length: 0\r\n\r\n");
    stop_server();
}

TEST(the_reply_has_the_version_that_the_fields_hold)
{
    start_and_ask("GET / HTTP/1.2\r\n\r\n");
    answer_ok();
    EXPECT("HTTP/1.2 200 OK\r\nDate");
    ask("GET / HTTP/0.9\r\n\r\n");
    answer_ok();
    EXPECT_LAST_REPLY("HTTP/0.9 200 OK\r\n" HTML "\r\n");
    ask(GET "\r\n");
    held->minor = 0;
    answer(200, "OK", "hi");
    EXPECT_LAST_REPLY("HTTP/1.0 200 OK\r\n" HTML "\r\nhi");
    stop_server();
}

TEST(http_1_0_stays_open_only_if_asked)
{
    start_and_ask("GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n");
    answer(200, "OK", "hi");
    EXPECT("HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 2\r\n" HTML "\r\nhi");
    ask_again("GET / HTTP/1.0\r\n\r\n");
    answer(200, "OK", "hi");
    EXPECT_LAST_REPLY("HTTP/1.0 200 OK\r\n" HTML "\r\nhi");
    stop_server();
}

TEST(either_side_may_ask_to_close)
{
    start_and_ask(GET CLOSE "\r\n");
    add_header(held, "Connection", "keep-alive");
    add_header(held, "Proxy-Connection", "keep-alive");
    answer_ok();
    EXPECT_LAST_REPLY(IS_2_2 ? OK "Proxy-Connection: keep-alive\r\n" DATE "Content-Length: 0\r\n" HTML CLOSE "\r\n"
                             : OK DATE "Content-Length: 0\r\n" HTML CLOSE "\r\n");

    ask(GET "\r\n");
    add_header(held, "Connection", "CLOSE");
    answer_ok();
    EXPECT_LAST_REPLY(OK "Connection: CLOSE\r\n" DATE "Content-Length: 0\r\n" HTML "\r\n");
    stop_server();
}

DIFFERENCE(close_counts_among_other_connection_options)
{
    start_and_ask(GET "Connection: TE, close\r\n\r\n");
    answer_ok();
    EXPECT_LAST_REPLY(OK DATE "Content-Length: 0\r\n" HTML CLOSE "\r\n");
    stop_server();
}

/* 2.2 gives proxy requests no rules of their own: see cases/abi-2.2. */
#if !IS_2_2
TEST(a_proxy_request_stays_open_only_if_both_sides_say_so)
{
    start_and_ask("GET http://other.test/ HTTP/1.1\r\nProxy-Connection: keep-alive\r\n\r\n");
    CHECK_EQ(held->flags, 1 | 2);
    add_header(held, "Proxy-Connection", "keep-alive");
    answer_ok();
    EXPECT_REPLY(OK "Proxy-Connection: keep-alive\r\n" DATE "Content-Length: 0\r\n" HTML "\r\n");

    ask_again("GET HTTPS://other.test/ HTTP/1.1\r\n\r\n");
    add_header(held, "Connection", "keep-alive");
    add_header(held, "Proxy-Connection", "keep-alive");
    answer_ok();
    EXPECT_LAST_REPLY(EMPTY_REPLY);

    CHECK_EQ(evhttp_add_server_alias(server, "other.test"), 0);
    ask("GET http://other.test/ HTTP/1.1\r\n\r\n");
    CHECK_EQ(held->flags, 1);
    stop_server();
}
#endif

TEST(a_bodiless_reply_gets_no_length_or_type)
{
    start_and_ask("HEAD / HTTP/1.1\r\n\r\n");
    answer_ok();
    EXPECT_REPLY(OK DATE "\r\n");
    check_stays_open();
    answer(204, NULL, "");
    EXPECT_REPLY("HTTP/1.1 204 No Content\r\n" DATE "\r\n");
    check_stays_open();
    answer(101, NULL, "tunnel data");
    EXPECT_REPLY("HTTP/1.1 101 Switching Protocols\r\n" DATE "\r\ntunnel data");
    stop_server();
}

DIFFERENCE(a_body_that_http_forbids_is_left_out)
{
    start_and_ask(GET "\r\n");
    answer(304, "Same", "page");
    ask_again("HEAD / HTTP/1.1\r\n\r\n");
    answer(200, "OK", "page");
    ask_again("HEAD / HTTP/1.1\r\n\r\n");
    evhttp_send_error(held, 403, "No");
    EXPECT_REPLY("HTTP/1.1 304 Same\r\n" DATE "\r\n" OK DATE "\r\n");
    EXPECT_LAST_REPLY("HTTP/1.1 403 No\r\nContent-Type: text/html\r\n" CLOSE DATE "\r\n");
    stop_server();
}

static void start_and_connect_through(void)
{
    start_server(hold);
    evhttp_set_allowed_methods(server, EVHTTP_REQ_CONNECT | EVHTTP_REQ_GET);
    ask("CONNECT a.test:1 HTTP/1.1\r\n\r\n");
}

TEST(a_reply_to_connect_keeps_its_body_and_its_connection)
{
    start_and_connect_through();
    add_header(held, "Connection", "close");
    answer(200, "OK", "early");
    EXPECT_REPLY(OK CLOSE DATE "\r\nearly");
    check_stays_open();
    stop_server();
}

DIFFERENCE(an_error_page_closes_after_connect_too)
{
    start_and_connect_through();
    evhttp_send_error(held, 502, NULL);
    CHECK_CONTAINS(receive_to_close(), IS_2_2 ? PAGE_2_2("502 Bad Gateway", "") : PAGE_2_1(502, "Bad Gateway"));
    stop_server();
}

static const char *default_reason(int code)
{
    ask(GET "\r\n");
    evhttp_send_reply(held, code, NULL, NULL);
    return held->response_code_line;
}

TEST(a_missing_reason_comes_from_the_code_or_its_class)
{
    start_server(hold);
    CHECK_STR(default_reason(206), "Partial Content");
    CHECK_STR(default_reason(408), "Request Time-out");
    CHECK_STR(default_reason(505), "HTTP Version not supported");
    CHECK_STR(default_reason(103), "Informational");
    CHECK_STR(default_reason(299), "Success");
    CHECK_STR(default_reason(308), "Redirection");
    CHECK_STR(default_reason(429), "Client Error");
    CHECK_STR(default_reason(599), "Server Error");
    CHECK_STR(default_reason(600), "Unknown Status Class");
    CHECK_STR(default_reason(-7), "Unknown Status Class");
    EXPECT("HTTP/1.1 -7 Unknown");
    stop_server();
}

DIFFERENCE(temporary_redirect_is_307)
{
    start_server(hold);
    CHECK_STR(default_reason(306), "Redirection");
    CHECK_STR(default_reason(307), "Temporary Redirect");
    stop_server();
}

DIFFERENCE(nothing_from_the_program_starts_a_line_of_the_reply)
{
    start_and_ask(GET "\r\n");
    add_header(held, "A", "1..B: 2");
    memcpy(held->output_headers->tqh_first->value + 1, "\r\n", 2);
    answer(204, "One\r\nTwo: 2", "");
    EXPECT_REPLY("HTTP/1.1 204 One  Two: 2\r\nA: 1  B: 2\r\n" DATE "\r\n");
    stop_server();
}

TEST(an_error_page_replaces_the_headers_but_follows_the_output_buffer)
{
    start_and_ask("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
    add_header(held, "Dropped", "yes");
    add_body(held, "kept");
    evhttp_send_error(held, 418, "I'm &amp;");
    EXPECT_LAST_REPLY(IS_2_2 ? ERROR_HEAD("418 I'm &amp;", 116) "kept" PAGE_2_2("418 Client Error", "<p>I'm &amp;</p>")
                             : ERROR_HEAD("418 I'm &amp;", 94) "kept" PAGE_2_1(418, "I'm &amp;"));
    stop_server();
}

TEST(the_servers_own_error_pages_are_the_same)
{
    start_server(hold);
    connect_peer();
    say("nonsense\r\n");
    EXPECT_LAST_REPLY(IS_2_2 ? ERROR_HEAD("400 Bad Request", 94) PAGE_2_2("400 Bad Request", "")
                             : ERROR_HEAD("400 Bad Request", 94) PAGE_2_1(400, "Bad Request"));
    stop_server();
}

DIFFERENCE(a_reason_cannot_put_markup_in_an_error_page)
{
    start_and_ask(GET "\r\n");
    evhttp_send_error(held, 400, "<b>");
    CHECK_CONTAINS(receive_to_close(),
                   IS_2_2 ? PAGE_2_2("400 Bad Request", "<p>&lt;b&gt;</p>") : PAGE_2_1(400, "&lt;b&gt;"));
    stop_server();
}

TEST(the_404_page_shows_the_escaped_target)
{
    start_server(NULL);
    connect_peer();
    say("GET /<a>?b&%20 HTTP/1.1\r\n\r\n");
#define MISSING "<p>The requested URL /&lt;a&gt;?b&amp;%20 was not found on this server.</p>"
    EXPECT_LAST_REPLY(IS_2_2 ? ERROR_HEAD("404 Not Found", 165) PAGE_2_2("404 Not Found", MISSING)
                             : ERROR_HEAD("404 Not Found", 161) "<html><head><title>404 Not Found</title></head>"
                                   "<body><h1>Not Found</h1>" MISSING "</body></html>\n");
    stop_server();
}

DIFFERENCE(a_request_gets_one_reply_however_often_it_is_answered)
{
    start_and_ask(GET "\r\n");
    answer_ok();
    evhttp_send_reply(held, 500, NULL, NULL);
    EXPECT_REPLY(EMPTY_REPLY);

    check_stays_open();
    evhttp_send_reply_start(held, 200, "OK");
    evhttp_send_error(held, 500, NULL);
    EXPECT_LAST_REPLY(STREAM_HEAD);
    stop_server();
}
