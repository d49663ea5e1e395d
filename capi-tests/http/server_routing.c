/* Paths, virtual hosts and aliases. */
#include "server_support.h"

static void answer_with_name(struct evhttp_request *request, void *name)
{
    CHECK_PTR(evhttp_connection_get_server(evhttp_request_get_connection(request)), server);
    evhttp_send_reply(request, 200, name, NULL);
}

/* The reason phrase of the reply, which is the name of the handler. */
static const char *handler_of(const char *target, const char *host)
{
    static char text[128];
    connect_peer();
    snprintf(text, sizeof text, "GET %s HTTP/1.0\r\nHost: %s\r\n\r\n", target, host);
    say(text);
    CHECK_EQ(sscanf(receive_to_close(), "%*s %*d %[^\r]", text), 1);
    hang_up();
    return text;
}

static struct evhttp *add_host(struct evhttp *parent, const char *pattern)
{
    struct evhttp *host = evhttp_new(NULL);
    char *copy = strdup(pattern);
    evhttp_set_gencb(host, answer_with_name, (void *)pattern);
    CHECK_EQ(evhttp_add_virtual_host(parent, copy, host), 0);
    free(copy);
    return host;
}

static void start_root(void)
{
    start_server(NULL);
    evhttp_set_gencb(server, answer_with_name, "root");
}

static void route(const char *path)
{
    CHECK_EQ(evhttp_set_cb(server, path, answer_with_name, (void *)path), 0);
}

TEST(a_path_matches_exactly_once_decoded)
{
    start_root();
    route("/b c");
    route("/a");
    route("/a+b");
    route("/a/");
    CHECK_STR(handler_of("/a?x=1", "h"), "/a");
    CHECK_STR(handler_of("http://h/%61%2f", "h"), "/a/");
    CHECK_STR(handler_of("/b%20c", "h"), "/b c");
    CHECK_STR(handler_of("/a+b", "h"), "/a+b");
    CHECK_STR(handler_of("/b+c", "h"), "root");
    CHECK_STR(handler_of("/A", "h"), "root");
    CHECK_STR(handler_of("/a/b", "h"), "root");
    CHECK_STR(handler_of("/./a", "h"), "root");
    stop_server();
}

DIFFERENCE(an_encoded_nul_does_not_end_a_path)
{
    start_root();
    route("/a");
    CHECK_STR(handler_of("/a%00b", "h"), "root");
    stop_server();
}

TEST(a_path_has_one_handler_until_it_is_deleted)
{
    start_server(NULL);
    route("/a");
    CHECK_EQ(evhttp_set_cb(server, "/a", hold, NULL), -1);
    CHECK_STR(handler_of("/a", "h"), "/a");
    CHECK_EQ(evhttp_del_cb(server, "/a"), 0);
    CHECK_EQ(evhttp_del_cb(server, "/a"), -1);
    CHECK_STR(handler_of("/a", "h"), "Not Found");
    stop_server();
}

static const char *host_of(const char *request)
{
    ask(request);
    return evhttp_request_get_host(held);
}

TEST(the_host_comes_from_the_target_or_else_the_header)
{
    start_server(hold);
    CHECK_STR(host_of("GET http://Target:1/ HTTP/1.1\r\nHost: header\r\n\r\n"), "Target");
    CHECK_STR(host_of(GET "Host: A.test:8080\r\n\r\n"), "A.test");
    CHECK_STR(host_of(GET "Host: a.test:\r\n\r\n"), "a.test");
    CHECK_STR(host_of(GET "Host: [::1]:80\r\n\r\n"), "[::1]");
    CHECK_STR(host_of(GET "Host: [::1]\r\n\r\n"), "[::1]");
    CHECK_STR(host_of(GET "Host: 10.0.0.1\r\n\r\n"), "10.0.0.1");
    CHECK_STR(host_of(GET "\r\n"), NULL);
    stop_server();
}

TEST(the_first_matching_pattern_wins_and_is_searched_further)
{
    start_root();
    add_host(add_host(server, "*.a.test"), "www.*.test");
    add_host(server, "*.test");
    add_host(server, "?*b*c");
    CHECK_STR(handler_of("/", "x.y.A.TEST:80"), "*.a.test");
    CHECK_STR(handler_of("/", "www.a.test"), "www.*.test");
    CHECK_STR(handler_of("/", "www.b.test"), "*.test");
    CHECK_STR(handler_of("/", "?abbcc"), "?*b*c");
    CHECK_STR(handler_of("/", "xabbcc"), "root");
    CHECK_STR(handler_of("/", "?c"), "root");
    CHECK_STR(handler_of("http://b.test/", "other"), "*.test");
    stop_server();
}

DIFFERENCE(a_pattern_may_end_in_a_star)
{
    start_root();
    add_host(server, "www.*");
    CHECK_STR(handler_of("/", "www.test"), "www.*");
    CHECK_STR(handler_of("/", "www."), "www.*");
    CHECK_STR(handler_of("/", "www"), "root");
    stop_server();
}

TEST(an_alias_anywhere_comes_before_all_patterns)
{
    start_root();
    struct evhttp *inner = add_host(add_host(server, "*.test"), "inner");
    CHECK_EQ(evhttp_add_server_alias(inner, "deep.test"), 0);
    CHECK_EQ(evhttp_add_server_alias(inner, "top.test"), 0);
    CHECK_EQ(evhttp_add_server_alias(server, "top.test"), 0);
    CHECK_STR(handler_of("/", "DEEP.test"), "inner");
    CHECK_STR(handler_of("/", "top.test"), "root");
    CHECK_EQ(evhttp_remove_server_alias(inner, "Deep.Test"), 0);
    CHECK_EQ(evhttp_remove_server_alias(inner, "deep.test"), -1);
    CHECK_STR(handler_of("/", "deep.test"), "*.test");
    stop_server();
}

TEST(a_virtual_host_has_its_own_handlers_but_its_servers_settings)
{
    start_root();
    struct evhttp *host = add_host(server, "v");
    evhttp_set_allowed_methods(host, EVHTTP_REQ_PUT);
    evhttp_set_max_headers_size(host, 1);
    evhttp_set_default_content_type(host, NULL);
    evhttp_set_gencb(host, hold, NULL);
    ask(GET "Host: v\r\n\r\n");
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    evhttp_set_gencb(host, NULL, NULL);
    CHECK_STR(handler_of("/", "v"), "Not Found");
    stop_server();
}

TEST(a_virtual_host_has_one_parent_and_no_sockets)
{
    start_root();
    struct evhttp *host = add_host(server, "v"), *listening = evhttp_new(base);
    CHECK_EQ(evhttp_bind_socket(listening, "127.0.0.1", 0), 0);
    CHECK_EQ(evhttp_add_virtual_host(server, "w", listening), -1);
    CHECK_EQ(evhttp_add_virtual_host(listening, "w", host), -1);
    CHECK_EQ(evhttp_remove_virtual_host(server, host), 0);
    CHECK_EQ(evhttp_remove_virtual_host(server, host), -1);
    CHECK_STR(handler_of("/", "v"), "root");
    CHECK_EQ(evhttp_add_virtual_host(listening, "w", host), 0);
    evhttp_free(listening);
    stop_server();
}

DIFFERENCE(virtual_hosts_cannot_form_a_cycle)
{
    struct evhttp *top = evhttp_new(NULL);
    CHECK_EQ(evhttp_add_virtual_host(top, "v", top), -1);
    CHECK_EQ(evhttp_add_virtual_host(add_host(top, "v"), "w", top), -1);
    evhttp_free(top);
}
