/* A procedure `Echo` with a server and a pool on one base. Callbacks write what they saw to a trace. */
#ifndef RPC_SUPPORT_H
#define RPC_SUPPORT_H

#include "../http/client_support.h"

#include <event2/event_compat.h>
#include <event2/rpc.h>
#include <event2/rpc_struct.h>

#include "text.h"

EVRPC_HEADER(Echo, text, text)
EVRPC_GENERATE(Echo, text, text)

static struct evhttp *http;
static struct evrpc_base *service;
static struct evrpc_pool *pool;
/* The latest call with the text "hold", which the server leaves unanswered. */
static EVRPC_STRUCT(Echo) *held;
/* Runs once, at the end of the client's next callback. */
static void (*after_reply)(struct evhttp_request *);

static inline void echo(EVRPC_STRUCT(Echo) *call)
{
    *call->reply = *call->request;
    EVRPC_REQUEST_DONE(call);
}

static inline void serve_echo(EVRPC_STRUCT(Echo) *call, void *unused UNUSED)
{
    if (!strcmp(call->request->value, "hold"))
        held = call;
    else if (!strcmp(call->request->value, "no reply"))
        EVRPC_REQUEST_DONE(call);
    else
        echo(call);
}

/* Traces "<outcome>(<HTTP code or ->,<reply>)". */
static inline void on_reply(struct evrpc_status *status, struct text *request UNUSED,
                            struct text *reply, void *unused UNUSED)
{
    static const char *const names[] = {
        [EVRPC_STATUS_ERR_NONE] = "ok",
        [EVRPC_STATUS_ERR_TIMEOUT] = "timeout",
        [EVRPC_STATUS_ERR_BADPAYLOAD] = "bad",
        [EVRPC_STATUS_ERR_UNSTARTED] = "unstarted",
        [EVRPC_STATUS_ERR_HOOKABORTED] = "aborted",
    };
    if (status->http_req)
        note("%s(%d,%s)", names[status->error], status->http_req->response_code, reply->value);
    else
        note("%s(-,%s)", names[status->error], reply->value);
    run_once(&after_reply, status->http_req);
}

/* A message that lasts until the test ends. */
static inline struct text *message(const char *value)
{
    static struct text messages[32];
    static size_t used;
    struct text *text = &messages[used++ % COUNT_OF(messages)];
    strcpy(text->value, value);
    return text;
}

static inline void call_echo(const char *value)
{
    CHECK_EQ(EVRPC_MAKE_REQUEST(Echo, pool, message(value), message(""), on_reply, NULL), 0);
}

static inline struct evhttp_connection *add_connection(void)
{
    struct evhttp_connection *added = evhttp_connection_base_new(NULL, NULL, "127.0.0.1", port);
    evrpc_pool_add_connection(pool, added);
    return added;
}

/* An empty pool, and a port that refuses connections. */
static inline void start_pool(void)
{
    start_without_connection();
    /* libevent needs the global base for connections that have none. */
    event_base_free(base);
    CHECK(base = event_init());
    CHECK(pool = evrpc_pool_new(base));
}

static inline void start_server(void)
{
    start_listening();
    CHECK(http = evhttp_new(base));
    CHECK_EQ(evhttp_accept_socket(http, listener), 0);
    CHECK(service = evrpc_init(http));
    CHECK_EQ(EVRPC_REGISTER(service, Echo, text, text, serve_echo, NULL), 0);
}

static inline struct evhttp_connection *start_rpc(void)
{
    start_pool();
    start_server();
    return add_connection();
}

static inline void free_pool(struct evhttp_request *unused UNUSED)
{
    evrpc_pool_free(pool);
    pool = NULL;
}

static inline void finish_rpc(void)
{
    if (pool)
        free_pool(NULL);
    if (service)
        evrpc_free(service);
    if (http)
        evhttp_free(http);
    service = NULL;
    http = NULL;
    held = NULL;
    finish();
    CHECK_EQ(texts_alive, 0);
}

#endif
