/* What the server makes of a request's line and headers. */
#include "server_support.h"

TEST(a_handler_sees_the_request_in_its_fields)
{
    start_and_ask("POST /a%20b?q=1 HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nhi");
    CHECK_EQ(held->kind, EVHTTP_REQUEST);
    CHECK_PTR(held->evcon, connection);
    CHECK_EQ(held->flags, 1);
    CHECK_EQ(held->type, EVHTTP_REQ_POST);
    CHECK_EQ(evhttp_request_get_command(held), EVHTTP_REQ_POST);
    CHECK_STR(held->uri, "/a%20b?q=1");
    CHECK_PTR(evhttp_request_get_uri(held), held->uri);
    CHECK_PTR(evhttp_request_get_evhttp_uri(held), held->uri_elems);
    CHECK_STR(evhttp_uri_get_path(held->uri_elems), "/a%20b");
    CHECK_STR(evhttp_uri_get_query(held->uri_elems), "q=1");
    CHECK_STR(held->remote_host, "127.0.0.1");
    CHECK_EQ(held->remote_port, local_port(peer));
    CHECK(held->major == 1 && held->minor == 1 && !held->chunked && !held->userdone);
    CHECK_EQ(held->response_code, 0);
    CHECK_STR(held->response_code_line, NULL);
    CHECK_EQ(held->headers_size, strlen("POST /a%20b?q=1 HTTP/1.1" "Host: h" "Content-Length: 2"));
    CHECK_EQ(held->body_size, 2);
    CHECK_STR(text_of(held->input_buffer), "hi");

    answer(201, "Made", "");
    CHECK(held->kind == EVHTTP_RESPONSE && held->userdone);
    CHECK_EQ(evhttp_request_get_response_code(held), 201);
    CHECK_STR(evhttp_request_get_response_code_line(held), "Made");
    stop_server();
}

TEST(a_request_may_arrive_byte_by_byte)
{
    const char *request = POST "A: 1\r\n  2\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n1\r\n!\r\n0\r\nT: t\n\r\n";
    start_server(hold);
    connect_peer();
    for (; *request; request++, turn()) {
        CHECK(!held);
        say_bytes(request, 1);
    }
    AWAIT(held);
    CHECK_STR(held_headers(), "A=1 2|Transfer-Encoding=chunked|");
    CHECK_STR(held_body(), "hi!");
    stop_server();
}

TEST(the_target_is_everything_between_method_and_version)
{
    static const char *const targets[] = {"/a b", "*", "/\xff|{%zz", "ftp://x/y"};
    char request[64];
    start_server(hold);
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        sprintf(request, "GET %s HTTP/1.1  \n\n", targets[i]);
        ask(request);
        CHECK_STR(held->uri, targets[i]);
    }
    CHECK_STR(evhttp_uri_get_host(held->uri_elems), "x");
    CHECK_STR(evhttp_uri_get_path(held->uri_elems), "/y");
    stop_server();
}

TEST(the_target_of_connect_is_a_host_and_port)
{
    start_server(hold);
    evhttp_set_allowed_methods(server, EVHTTP_REQ_CONNECT);
    ask("CONNECT a.test:443 HTTP/1.1\r\n\r\n");
    CHECK_STR(evhttp_uri_get_host(held->uri_elems), "a.test");
    CHECK_EQ(evhttp_uri_get_port(held->uri_elems), 443);
    CHECK_STR(evhttp_uri_get_path(held->uri_elems), "");
    stop_server();
}

TEST(a_malformed_line_is_refused_without_waiting_for_more)
{
    start_server(hold);
    CHECK_EQ(REFUSAL_OF("GET /\r\n"), 400);
    CHECK_EQ(REFUSAL_OF("GET /longer/than/14\r\n"), 400);
    CHECK_EQ(REFUSAL_OF("A / HTTP/1.1\r\n"), 400);
    CHECK_EQ(REFUSAL_OF("OPTIONS  HTTP/1.1\r\n"), 400);
    CHECK_EQ(REFUSAL_OF("GET / HTTP/2.0\r\n"), 400);
    CHECK_EQ(REFUSAL_OF("GET / http/1.1\r\n"), 400);
    CHECK_EQ(REFUSAL_OF("GET / HTTP/1.1x\r\n"), 400);
    CHECK_EQ(REFUSAL_OF("GET http://a@b@c/ HTTP/1.1\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET "no colon\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET " continues nothing\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET "A\rB: v\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET "A: v\rw\r\n"), 400);
    stop_server();
}

TEST(headers_keep_their_order_case_and_odd_bytes)
{
    start_and_ask(GET "b-B:  one: two \t\r\nA:\r\nb-b:3\r\na b: \x01\xff\r\n\r\n");
    CHECK_STR(held_headers(), "b-B=one: two|A=|b-b=3|a b=\x01\xff|");
    stop_server();
}

TEST(folded_lines_are_joined_with_one_space)
{
    start_and_ask(GET "A: one\r\n   two \r\n\tthree\r\nB: 2\r\n\r\n");
    CHECK_STR(held_headers(), "A=one two three|B=2|");
    stop_server();
}

TEST(the_header_limit_counts_lines_without_their_ends)
{
    start_server(hold);
    evhttp_set_max_headers_size(server, strlen("GET / HTTP/1.1" "A: 1"));
    CHECK_EQ(REFUSAL_OF(GET "A: 12\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET "A: unfinished"), 400);
    CHECK_EQ(REFUSAL_OF("GET /a/first/line/that/is/too/long"), 400);
    ask(GET "A: 1\r\n\r\n");
    stop_server();
}

TEST(limits_are_fixed_when_a_connection_is_accepted)
{
    start_and_ask(GET "\r\n");
    evhttp_set_max_headers_size(server, 1);
    evhttp_set_max_body_size(server, 1);
    answer_ok();
    ask_again(POST "Content-Length: 2\r\n\r\nhi");

    evhttp_connection_set_max_body_size(connection, 1);
    answer_ok();
    say(POST "Content-Length: 2\r\n\r\n");
    EXPECT_REPLY(EMPTY_REPLY EMPTY_REPLY);
    CHECK_EQ(receive_status_and_close(), 413);
    stop_server();
}

static void say_headers_of_a_mebibyte(void)
{
    static char line[1024 + 3] = "A: ";
    memset(line + 3, 'v', 1021);
    strcpy(line + 1024, "\r\n");
    connect_peer();
    say(GET);
    for (int i = 0; i < 1024; i++)
        say(line);
    say("\r\n");
}

TEST(a_negative_header_limit_is_none)
{
    start_server(hold);
    evhttp_set_max_headers_size(server, -1);
    say_headers_of_a_mebibyte();
    AWAIT(held);
    CHECK(held->headers_size > 1 << 20);
    stop_server();
}

DIFFERENCE(headers_are_limited_to_a_mebibyte_by_default)
{
    start_server(hold);
    say_headers_of_a_mebibyte();
    CHECK_EQ(receive_status_and_close(), 400);
    stop_server();
}

DIFFERENCE(half_a_line_end_does_not_count_toward_the_limit)
{
    start_server(hold);
    evhttp_set_max_headers_size(server, strlen("GET / HTTP/1.1"));
    connect_peer();
    say("GET / HTTP/1.1\r");
    settle();
    ask_again("\n\r\n");
    CHECK_EQ(held->headers_size, strlen("GET / HTTP/1.1"));
    stop_server();
}

DIFFERENCE(empty_lines_before_a_request_are_skipped)
{
    start_and_ask("\r\n\n" GET "\r\n");
    CHECK_EQ(held->headers_size, strlen("GET / HTTP/1.1"));
    stop_server();
}

DIFFERENCE(a_tab_before_a_value_is_cut)
{
    start_and_ask(GET "A:\t v\r\n\r\n");
    CHECK_STR(held_headers(), "A=v|");
    stop_server();
}

DIFFERENCE(lines_that_parsers_read_differently_are_refused)
{
    start_server(hold);
    CHECK_EQ(REFUSAL_OF("GET / HTTP/01.+1\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET "Name : v\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET "Name\t: v\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET ": v\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET "A: v\0w\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET "\0\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF(GET "A: v\r\n w\rx\r\n\r\n"), 400);
    CHECK_EQ(REFUSAL_OF("GET /a\rb HTTP/1.1\r\n\r\n"), 400);
    stop_server();
}

TEST(a_method_that_is_not_allowed_gets_501_after_its_body)
{
    start_server(hold);
    CHECK_EQ(REFUSAL_OF("OPTIONS / HTTP/1.1\r\n\r\n"), 501);
    CHECK_EQ(REFUSAL_OF("get / HTTP/1.1\r\n\r\n"), 501);
    CHECK_EQ(REFUSAL_OF("PROPFIND / HTTP/1.1\r\n\r\n"), 501);
    connect_peer();
    say("PATCH / HTTP/1.1\r\nContent-Length: 2\r\n\r\nh");
    CHECK(client_is_silent());
    say("i");
    CHECK_EQ(receive_status_and_close(), 501);

    evhttp_set_allowed_methods(server, EVHTTP_REQ_TRACE | EVHTTP_REQ_PATCH);
    CHECK_EQ(REFUSAL_OF(GET "\r\n"), 501);
    ask("TRACE / HTTP/1.1\r\n\r\n");
    CHECK_EQ(held->type, EVHTTP_REQ_TRACE);
    stop_server();
}

#ifndef EVENTIDE_ABI_2_2
TEST(the_top_bit_of_the_mask_allows_unknown_methods)
{
    start_server(hold);
    evhttp_set_allowed_methods(server, 0x8000);
    ask("BREW / HTTP/1.1\r\n\r\n");
    CHECK_EQ(held->type, 0x8000);
    ask("PROPFIND / HTTP/1.1\r\n\r\n");
    CHECK_EQ(held->type, 0x8000);
    stop_server();
}
#endif

TEST(an_incomplete_request_is_dropped_in_silence)
{
    start_server(hold);
    connect_peer();
    say(POST "Content-Length: 2\r\n\r\nh");
    shutdown(peer, SHUT_WR);
    EXPECT_CLOSE();
    CHECK(!held);
    stop_server();
}

TEST(a_malformed_proxy_request_is_refused_as_a_proxy_would)
{
    start_server(hold);
    connect_peer();
    say("GET http://elsewhere/ HTTP/1.1\r\nno colon\r\n");
    const char *page = receive_to_close();
    CHECK_CONTAINS(page, " 400 ");
    CHECK_EQ(strstr(page, "Connection:") != NULL, IS_2_2);
    stop_server();
}

DIFFERENCE(two_hosts_are_refused)
{
    start_server(hold);
    CHECK_EQ(REFUSAL_OF(GET "Host: a\r\nhost: a\r\n\r\n"), 400);
    stop_server();
}

DIFFERENCE(a_target_that_starts_with_two_slashes_is_all_path)
{
    start_and_ask("GET //a:b/c?d HTTP/1.1\r\nHost: h\r\n\r\n");
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(held);
    CHECK_STR(evhttp_uri_get_path(uri), "//a:b/c");
    CHECK_STR(evhttp_uri_get_query(uri), "d");
    CHECK_STR(evhttp_request_get_host(held), "h");
    stop_server();
}

static void say_headers(int count)
{
    static char headers[4 * 10000];
    for (int i = 0; i < count; i++)
        memcpy(headers + 4 * i, "a:\r\n", 4);
    connect_peer();
    say(GET);
    say_bytes(headers, 4 * count);
}

DIFFERENCE(the_number_of_headers_is_limited)
{
    start_server(hold);
    say_headers(8192);
    ask_again("\r\n");
    say_headers(8193);
    CHECK_CONTAINS(receive_to_close(), "HTTP/1.1 431 Request Header Fields Too Large\r\n");
    evhttp_set_max_headers_size(server, 2 << 20);
    say_headers(10000);
    ask_again("\r\n");
    stop_server();
}

/* Eventide uses the entries of one request's headers again for the next. */
TEST(what_a_program_does_to_its_headers_leaves_later_requests_alone)
{
    static const char filler[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefgh";
    char request[300], expected[300];
    struct evkeyval *kept = NULL;
    start_server(hold);
    connect_peer();
    for (int i = 0; i < 300; i++) {
        int name = 1 + i % 3, value = i * 37 % 80;
        sprintf(request, GET "%.*s: %.*s\r\nCut: short\r\nReplaced: long enough\r\n\r\n", name, "abc", value, filler);
        sprintf(expected, "%.*s=%.*s|Cut=short|Replaced=long enough|", name, "abc", value, filler);
        ask_again(request);
        CHECK_STR(held_headers(), expected);

        struct evkeyval *first = held->input_headers->tqh_first, *cut = first->next.tqe_next;
        struct evkeyval *replaced = cut->next.tqe_next;
        cut->value[i % 6] = 0;
        free(replaced->value);
        replaced->value = strdup(i % 2 ? "" : "exactly as!");
        if (!kept) {
            kept = first;
            held->input_headers->tqh_first = cut;
            cut->next.tqe_prev = &held->input_headers->tqh_first;
        }
        answer_ok();
        EXPECT_REPLY(EMPTY_REPLY);
    }
    stop_server();
    CHECK_STR(kept->key, "a");
    free(kept->key), free(kept->value), free(kept);
}

TEST(allocation_hooks_see_every_header_freed_with_its_request)
{
    count_allocations();
    start_and_ask(GET "\r\n");
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    long before = live_allocations();
    ask_again(GET "A: 1\r\nB: 22\r\nC: 333\r\nD: 4444\r\n\r\n");
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    CHECK_EQ(live_allocations(), before);
    stop_server();
}
