/* The HTTP calls that libevent 2.2 added. */
#include "server_support.h"

#include <event2/bufferevent_struct.h>

#ifdef EVENTIDE_VERSION

enum { BREW = EVHTTP_REQ_MAX << 1, PEEK = BREW << 1 };

static int know_methods(struct evhttp_ext_method *method)
{
    if (!method->method) {
        method->method = method->type == BREW ? "BREW" : "PEEK";
        method->flags = method->type == BREW ? EVHTTP_METHOD_HAS_BODY : 0;
        return method->type == BREW || method->type == PEEK ? 0 : -1;
    }
    if (!strcmp(method->method, "CHEAT"))
        method->flags = EVHTTP_METHOD_HAS_BODY;
    else if (!strcmp(method->method, "BREW"))
        method->type = BREW;
    else if (!strcmp(method->method, "PEEK"))
        method->type = PEEK;
    else
        return -1;
    return 0;
}

DIFFERENCE(webdav_methods_have_commands_and_bodies_once_allowed)
{
    static const char *const names[] = {"PROPFIND", "PROPPATCH", "MKCOL", "LOCK", "UNLOCK", "COPY", "MOVE"};
    char request[64];
    start_server(hold);
    evhttp_set_allowed_methods(server, 0xffff);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        sprintf(request, "%s / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi", names[i]);
        ask(request);
        CHECK_EQ(evhttp_request_get_command(held), EVHTTP_REQ_PROPFIND << i);
        CHECK_STR(held_body(), "hi");
    }
    CHECK_EQ(held->type, EVHTTP_REQ_MOVE);
    stop_server();
}

EXTENSION(a_server_learns_methods_from_a_callback)
{
    start_server(hold);
    evhttp_set_ext_method_cmp(server, know_methods);
#ifdef EVENTIDE_ABI_2_2
    CHECK_EQ(REFUSAL_OF("BREW / HTTP/1.1\r\n\r\n"), 501);
#endif
    evhttp_set_allowed_methods(server, -1);
    ask("BREW / HTTP/1.1\r\nContent-Length: 3\r\n\r\ntea");
    CHECK_EQ(held->type, BREW);
    CHECK_STR(held_body(), "tea");
    ask("PEEK / HTTP/1.1\r\nContent-Length: 3\r\n\r\ntea");
    CHECK_EQ(held->type, PEEK);
    CHECK_STR(held_body(), "");
    CHECK_EQ(REFUSAL_OF("OTHER / HTTP/1.1\r\n\r\n"), 501);
    CHECK_EQ(REFUSAL_OF("CHEAT / HTTP/1.1\r\n\r\n"), 400);
    stop_server();
}

EXTENSION(a_client_learns_methods_from_a_callback)
{
    start();
    evhttp_connection_set_ext_method_cmp(connection, know_methods);
    add_body(make(new_request("a"), (enum evhttp_cmd_type)BREW), "tea");
    make(new_request("b"), EVHTTP_REQ_MKCOL);
    make(new_request("c"), (enum evhttp_cmd_type)(PEEK << 1));
    accept_peer();
    EXPECT("BREW /a HTTP/1.1\r\nContent-Length: 3\r\n\r\ntea");
    reply(OK_REPLY);
    EXPECT("MKCOL /b HTTP/1.1\r\n\r\n");
    reply(OK_REPLY);
    AWAIT_TRACE("a(200,ok) b(200,ok) close c:eof c(NULL)");
    EXPECT_CLOSE();
    finish();
}

EXTENSION(a_connection_over_the_cap_gets_503_unasked)
{
    start_server(hold);
    evhttp_set_max_connections(server, 1);
    CHECK_EQ(evhttp_get_connection_count(server), 0);
    ask(GET "\r\n");
    CHECK_EQ(REFUSAL_OF(""), 503);
    CHECK_EQ(evhttp_get_connection_count(server), 1);
    evhttp_connection_free(connection);
    ask(GET "\r\n");
    evhttp_set_max_connections(server, 0);
    ask(GET "\r\n");
    CHECK_EQ(evhttp_get_connection_count(server), 2);
    stop_server();
}

static int note_headers(struct evhttp_request *request, void *unused UNUSED)
{
    note("head");
    return strcmp(request->uri, "/refused") ? 0 : -1;
}

static void note_chunk(struct evhttp_request *request, void *unused UNUSED)
{
    note("chunk(%s)", text_of(request->input_buffer));
}

static int allow_some(struct evhttp_request *request, void *left)
{
    CHECK_STR(evhttp_request_get_uri(request), NULL);
    CHECK(evhttp_request_get_connection(request));
    evhttp_request_set_header_cb(request, note_headers);
    evhttp_request_set_chunked_cb(request, note_chunk);
    note("new");
    return (*(int *)left)-- > 0 ? 0 : -1;
}

EXTENSION(the_new_request_callback_runs_before_each_wait)
{
    int left = 2;
    start_server(hold);
    evhttp_set_newreqcb(server, allow_some, &left);
    connect_peer();
    AWAIT_TRACE("new");
    ask_again(CHUNKED_POST "1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
    answer_ok();
    AWAIT_TRACE("head chunk(a) chunk(b) new");
    ask_again(GET "\r\n");
    answer_ok();
    EXPECT_LAST_REPLY(EMPTY_REPLY EMPTY_REPLY);

    left = 1;
    CHECK_EQ(REFUSAL_OF("GET /refused HTTP/1.1\r\n\r\n"), 0);
    stop_server();
}

static int write_page(struct evhttp_request *request, struct evbuffer *page, int code, const char *reason,
                      void *prefix)
{
    CHECK_EQ(evhttp_request_get_response_code(request), code);
    if (code != 501)
        evbuffer_add_printf(page, "%s %d %s", (char *)prefix, code, reason ? reason : "-");
    return code == 400 ? -1 : 0;
}

static const char *page_for(const char *request)
{
    connect_peer();
    say(request);
    return strstr(receive_to_close(), "\r\n\r\n") + 4;
}

EXTENSION(the_program_may_write_the_error_pages)
{
    start_and_ask(GET "\r\n");
    evhttp_set_errorcb(server, write_page, "Sorry:");
    evhttp_send_error(held, 403, "No");
    CHECK_CONTAINS(receive_to_close(), "Content-Length: 13\r\n\r\nSorry: 403 No");
    evhttp_set_gencb(server, NULL, NULL);
    CHECK_STR(page_for(GET "\r\n"), "Sorry: 404 The requested URL / was not found on this server.");
    CHECK_MEM(page_for("nonsense\r\n"), IS_2_2 ? "<html>" : "<HTML>", 6);
    CHECK_MEM(page_for("TRACE / HTTP/1.1\r\n\r\n"), IS_2_2 ? "<html>" : "<HTML>", 6);
    stop_server();
}

static struct bufferevent *make_named(struct event_base *given, void *name)
{
    note("%s", (char *)name);
    return strcmp(name, "declines") ? bufferevent_socket_new(given, -1, 0) : NULL;
}

static void set_maker(struct evhttp_bound_socket *bound, void *name)
{
    evhttp_bound_set_bevcb(bound, make_named, name);
}

EXTENSION(a_sockets_bufferevent_callback_comes_before_the_servers)
{
    start_server(hold);
    evhttp_set_bevcb(server, make_named, "server");
    evhttp_foreach_bound_socket(server, set_maker, "socket");
    ask(GET "\r\n");
    evhttp_foreach_bound_socket(server, set_maker, "declines");
    ask(GET "\r\n");
    CHECK_TRACE("socket declines server");
    stop_server();
}

static void check_timeouts(int read, int write)
{
    struct bufferevent *transport = evhttp_connection_get_bufferevent(connection);
    CHECK_EQ(transport->timeout_read.tv_sec, read);
    CHECK_EQ(transport->timeout_write.tv_sec, write);
}

EXTENSION(a_server_has_a_timeout_for_each_direction)
{
    start_server(hold);
    evhttp_set_read_timeout_tv(server, MS(7000));
    evhttp_set_write_timeout_tv(server, MS(8000));
    ask(GET "\r\n");
    check_timeouts(7, 8);
    evhttp_connection_set_read_timeout_tv(connection, NULL);
    evhttp_connection_set_write_timeout_tv(connection, MS(9000));
    check_timeouts(0, 9);

    evhttp_set_read_timeout_tv(server, NULL);
    ask(GET "\r\n");
    check_timeouts(0, 8);
    stop_server();
}

EXTENSION(a_client_has_a_timeout_for_each_phase)
{
    start();
    evhttp_connection_set_connect_timeout_tv(connection, MS(7000));
    evhttp_connection_set_write_timeout_tv(connection, NULL);
    get("a");
    check_timeouts(7, 7);
    ACCEPT_GET("a");
    check_timeouts(50, 0);
    evhttp_connection_set_read_timeout_tv(connection, MS(20));
    AWAIT_TRACE("close a:timeout a(NULL)");
    finish();
}

EXTENSION(a_client_connects_to_a_unix_socket)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "http.sock"};
    char too_long[sizeof address.sun_path + 1] = {0};
    memset(too_long, 'x', sizeof address.sun_path);
    base = event_base_new();
    CHECK_PTR(evhttp_connection_base_bufferevent_unix_new(base, NULL, too_long), NULL);
    use_connection(evhttp_connection_base_bufferevent_unix_new(base, NULL, address.sun_path));
    get("early");
    AWAIT_TRACE("early:eof early(NULL)");

    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    CHECK_EQ(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    start_listening();
    get("a");
    SERVE_GET("a");
    finish();
}

EXTENSION(a_client_uses_a_connected_bufferevent_until_it_closes)
{
    int ends[2];
    socket_pair(ends);
    peer = ends[1];
    base = event_base_new();
    CHECK_PTR(evhttp_connection_base_bufferevent_reuse_new(base, NULL, NULL), NULL);
    use_connection(evhttp_connection_base_bufferevent_reuse_new(base, NULL, bufferevent_socket_new(base, ends[0], 0)));
    get("a");
    EXPECT(GET_LINE("/a"));
    reply(CLOSING_REPLY);
    AWAIT_TRACE("close a(200,ok)");
    get("b");
    AWAIT_TRACE("b:eof b(NULL)");
    finish();
}

#endif
