/* HTTP, and the two protocols on top of it. */
#include "dns.h"

#include "../../rpc/text.h"

#include <event2/http.h>
#include <event2/rpc.h>
#include <event2/rpc_struct.h>
#include <event2/ws.h>

static struct evhttp *http;
static struct evhttp_connection *connection;
static struct evbuffer *download;
static int http_port;

static bool serve(void (*handler)(struct evhttp_request *, void *))
{
    struct evhttp_bound_socket *bound;
    if (!(http = evhttp_new(base)) || (handler && evhttp_set_cb(http, "/", handler, NULL) != 0) ||
        !(bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0)))
        return false;
    http_port = local_port(evhttp_bound_socket_get_fd(bound));
    return true;
}

static void stream_back(struct evhttp_request *request, UNUSED void *arg)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    CHECK(holds_payload(body));
    evhttp_send_reply_start(request, HTTP_OK, NULL);
    evhttp_send_reply_chunk(request, body);
    evhttp_send_reply_end(request);
    end_callback();
}

static int on_response_head(UNUSED struct evhttp_request *request, UNUSED void *arg)
{
    end_callback();
    return 0;
}

static void on_response_chunk(struct evhttp_request *request, UNUSED void *arg)
{
    NEED(evbuffer_add_buffer(download, evhttp_request_get_input_buffer(request)) == 0);
    end_callback();
}

static void on_response(struct evhttp_request *request, UNUSED void *arg)
{
    NEED(!gave_up && request && evhttp_request_get_response_code(request) == HTTP_OK);
    CHECK(holds_payload(download));
    evbuffer_drain(download, PAYLOAD_SIZE);
    deliver_result();
    end_callback();
}

static void on_connection_closed(UNUSED struct evhttp_connection *closed, UNUSED void *arg)
{
    end_callback();
}

static void post_payload(void)
{
    struct evhttp_request *request = evhttp_request_new(on_response, NULL);
    NEED(request);
    evhttp_request_set_header_cb(request, on_response_head);
    evhttp_request_set_chunked_cb(request, on_response_chunk);
    if (evhttp_add_header(evhttp_request_get_output_headers(request), "Host", "web.test") != 0 ||
        evbuffer_add(evhttp_request_get_output_buffer(request), payload(), PAYLOAD_SIZE) != 0) {
        evhttp_request_free(request);
        give_up();
        return;
    }
    NEED(evhttp_make_request(connection, request, EVHTTP_REQ_POST, "/?a=b") == 0);
}

static void start_http(void)
{
    start_name_service();
    NEED(!gave_up && serve(stream_back) && (download = evbuffer_new()));
    NEED(connection = evhttp_connection_base_new(base, resolver, "web.test", http_port));
    evhttp_connection_set_closecb(connection, on_connection_closed, NULL);
    post_payload();
    post_payload();
}

static void stop_http(void)
{
    RELEASE(evhttp_connection_free, connection);
    RELEASE(evhttp_free, http);
    RELEASE(evbuffer_free, download);
    stop_dns();
}

EVRPC_HEADER(Echo, text, text)
EVRPC_GENERATE(Echo, text, text)

static struct evrpc_base *service;
static struct evrpc_pool *pool;

static void answer_call(EVRPC_STRUCT(Echo) *call, UNUSED void *arg)
{
    *call->reply = *call->request;
    EVRPC_REQUEST_DONE(call);
    end_callback();
}

static int on_hook(UNUSED void *context, UNUSED struct evhttp_request *request,
                   UNUSED struct evbuffer *body, UNUSED void *arg)
{
    end_callback();
    return EVRPC_CONTINUE;
}

static void on_call_done(struct evrpc_status *status, struct text *request, struct text *reply,
                         UNUSED void *arg)
{
    /* Marshalling has no way to report a failure, so a message can lose its field. */
    NEED(status->error == EVRPC_STATUS_ERR_NONE && reply->value[0]);
    CHECK_STR(reply->value, request->value);
    deliver_result();
    end_callback();
}

static void start_rpc(void)
{
    static struct text requests[] = {{"first"}, {"second"}}, replies[2];
    memset(replies, 0, sizeof replies);
    NEED(serve(NULL) && (service = evrpc_init(http)) && (pool = evrpc_pool_new(base)));
    NEED(EVRPC_REGISTER(service, Echo, text, text, answer_call, NULL) == 0);
    NEED(evrpc_add_hook(service, EVRPC_INPUT, on_hook, NULL));
    NEED(evrpc_add_hook(pool, EVRPC_OUTPUT, on_hook, NULL));
    NEED(evrpc_add_hook(pool, EVRPC_INPUT, on_hook, NULL));
    struct evhttp_connection *own = evhttp_connection_base_new(base, NULL, "127.0.0.1", http_port);
    NEED(own);
    evrpc_pool_add_connection(pool, own);
    for (int i = 0; i < 2; i++)
        NEED(EVRPC_MAKE_REQUEST(Echo, pool, &requests[i], &replies[i], on_call_done, NULL) == 0);
}

static void stop_rpc(void)
{
    RELEASE(evrpc_pool_free, pool);
    RELEASE(evrpc_free, service);
    RELEASE(evhttp_free, http);
}

static struct bufferevent *browser;

static const char upgrade_request[] = "GET / HTTP/1.1\r\nUpgrade: websocket\r\n"
                                      "Connection: Upgrade\r\n"
                                      "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n";

static void on_message(struct evws_connection *socket, UNUSED int kind, const unsigned char *data,
                       size_t length, UNUSED void *arg)
{
    CHECK_EQ(length, 5);
    CHECK_MEM(data, "hello", 5);
    evws_send_text(socket, "goodbye");
    evws_close(socket, WS_CR_NORMAL);
    end_callback();
}

static void on_websocket_closed(UNUSED struct evws_connection *socket, UNUSED void *arg)
{
    end_callback();
}

static void upgrade(struct evhttp_request *request, UNUSED void *arg)
{
    int options = stream_options & BEV_OPT_THREADSAFE;
    struct evws_connection *socket = evws_new_session(request, on_message, NULL, options);
    NEED(socket);
    evws_connection_set_closecb(socket, on_websocket_closed, NULL);
    end_callback();
}

static void await_goodbye(struct bufferevent *bev, UNUSED void *arg)
{
    if (evbuffer_search(bufferevent_get_input(bev), "\x81\x07goodbye", 9, NULL).pos >= 0)
        deliver_result();
}

static void start_websocket(void)
{
    /* Two fragments with a ping between them, all masked with zeros. */
    static const char frames[] = "\x01\x83\0\0\0\0hel" "\x89\x80\0\0\0\0" "\x80\x82\0\0\0\0lo";
    NEED(serve(upgrade) && (browser = bufferevent_socket_new(base, -1, stream_options)));
    bufferevent_setcb(browser, await_goodbye, NULL, give_up_at_end, NULL);
    struct sockaddr_in address = loopback_address(http_port);
    NEED(bufferevent_socket_connect(browser, (struct sockaddr *)&address, sizeof address) == 0);
    NEED(bufferevent_write(browser, upgrade_request, strlen(upgrade_request)) == 0);
    NEED(bufferevent_write(browser, frames, sizeof frames - 1) == 0);
    NEED(bufferevent_enable(browser, EV_READ) == 0);
}

static void stop_websocket(void)
{
    RELEASE(bufferevent_free, browser);
    RELEASE(evhttp_free, http);
}
