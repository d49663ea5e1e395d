#include "support.h"

#define UNAVAILABLE "HTTP/1.1 503 Service Unavailable\r\n"
#define POST(name, length, body) "POST /.rpc." name " HTTP/1.1\r\nContent-Length: " #length "\r\n\r\n" body

static void send_raw(const char *request)
{
    peer = loopback_connect(port);
    fcntl(peer, F_SETFL, O_NONBLOCK);
    reply(request);
}

TEST(a_reply_is_the_body_of_a_200)
{
    start_rpc();
    send_raw(POST("Echo", 4, "\1\2hi"));
    EXPECT("HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\nDate: ");
    receive(strlen("Thu, 01 Jan 1970 00:00:00 GMT"));
    EXPECT("\r\nContent-Length: 4\r\n\r\n\1\2hi");
    finish_rpc();
}

TEST(what_is_no_call_gets_503_or_404)
{
    start_rpc();
    send_raw("PUT /.rpc.Echo HTTP/1.1\r\nContent-Length: 4\r\n\r\n\1\2hi");
    EXPECT(UNAVAILABLE);
    send_raw(POST("Echo", 0, ""));
    EXPECT(UNAVAILABLE);
    send_raw(POST("Echo", 4, "\7\2hi"));
    EXPECT(UNAVAILABLE);
    send_raw(POST("Other", 4, "\1\2hi"));
    EXPECT("HTTP/1.1 404 ");
    finish_rpc();
}

TEST(a_message_that_is_missing_or_incomplete_gets_503)
{
    start_rpc();
    call_echo("no reply");
    AWAIT_TRACE("bad(503,)");
    for (int allowed = 0; allowed <= 1; allowed++) {
        texts_allowed = allowed;
        call_echo("hi");
        AWAIT_TRACE("bad(503,)");
    }
    finish_rpc();
}

static void note_content_type(struct evhttp_request *response)
{
    note("%s", header_of(response, "Content-Type"));
}

TEST(a_call_can_be_answered_later)
{
    start_rpc();
    call_echo("hold");
    AWAIT(held);
    CHECK_PTR(evrpc_get_request((struct evrpc_req_generic *)held), held->request);
    CHECK_PTR(evrpc_get_reply((struct evrpc_req_generic *)held), held->reply);
    CHECK_STR(held->rpc->uri, "Echo");
    CHECK_STR(evhttp_request_get_uri(EVRPC_REQUEST_HTTP(held)), "/.rpc.Echo");
    add_header(EVRPC_REQUEST_HTTP(held), "Content-Type", "x/y");
    after_reply = note_content_type;
    echo(held);
    CHECK_EQ(texts_alive, 0);
    AWAIT_TRACE("ok(200,hold) x/y");
    finish_rpc();
}

TEST(a_call_can_be_answered_after_its_client_has_gone)
{
    start_rpc();
    send_raw(POST("Echo", 6, "\1\4hold"));
    AWAIT(held);
    close(peer);
    settle();
    echo(held);
    settle();
    finish_rpc();
}

TEST(a_procedure_can_be_withdrawn)
{
    start_rpc();
    CHECK_EQ(EVRPC_UNREGISTER(service, Other), -1);
    CHECK_EQ(EVRPC_UNREGISTER(service, Echo), 0);
    CHECK_EQ(EVRPC_UNREGISTER(service, Echo), -1);
    call_echo("hi");
    AWAIT_TRACE("bad(404,)");
    finish_rpc();
}

TEST(freeing_the_service_leaves_the_http_server)
{
    start_rpc();
    evrpc_free(service);
    service = NULL;
    call_echo("hi");
    AWAIT_TRACE("bad(404,)");
    finish_rpc();
}

TEST(a_program_can_describe_a_procedure_itself)
{
    start_rpc();
    call_echo("hold");
    AWAIT(held);
    struct evrpc *procedure = malloc(sizeof *procedure);
    *procedure = *held->rpc;
    procedure->uri = strdup("Copy");
    procedure->base = NULL;
    procedure->cb = NULL;
    void (*serve)(struct evrpc_req_generic *, void *) = held->rpc->cb;
    echo(held);

    CHECK_EQ(evrpc_register_rpc(service, procedure, serve, &port), 0);
    CHECK_PTR(procedure->base, service);
    CHECK_PTR(procedure->cb, serve);
    CHECK_PTR(procedure->cb_arg, &port);
    send_raw(POST("Copy", 4, "\1\2hi"));
    EXPECT("HTTP/1.1 200 OK\r\n");
    finish_rpc();
}

static void serve_nothing(EVRPC_STRUCT(Echo) *call UNUSED, void *unused UNUSED)
{
    FAIL("the second handler ran");
}

DIFFERENCE(a_name_registered_twice_can_be_removed_twice)
{
    start_rpc();
    CHECK_EQ(EVRPC_REGISTER(service, Echo, text, text, serve_nothing, NULL), 0);
    call_echo("hi");
    AWAIT_TRACE("ok(200,hi)");
    CHECK_EQ(EVRPC_UNREGISTER(service, Echo), 0);
    CHECK_EQ(EVRPC_UNREGISTER(service, Echo), 0);
    finish_rpc();
}

DIFFERENCE(a_call_in_progress_outlives_its_service)
{
    start_rpc();
    call_echo("hold");
    AWAIT(held);
    evrpc_free(service);
    service = NULL;
    echo(held);
    AWAIT_TRACE("ok(200,hold)");

    service = evrpc_init(http);
    CHECK_EQ(EVRPC_REGISTER(service, Echo, text, text, serve_echo, NULL), 0);
    held = NULL;
    call_echo("hold");
    AWAIT(held);
    evhttp_free(http);
    http = NULL;
    echo(held);
    AWAIT_TRACE("timeout(-,)");
    finish_rpc();
}
