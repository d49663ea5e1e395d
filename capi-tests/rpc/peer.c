/*
 * One side of a conversation between two libraries.
 *   peer              serves one call, having printed its port
 *   peer PORT TEXT    makes that call, and prints the reply
 */
#include <netinet/in.h>
#include <stdio.h>

#include <event2/event.h>
#include <event2/event_compat.h>
#include <event2/http.h>
#include <event2/http_compat.h>
#include <event2/rpc.h>
#include <event2/rpc_struct.h>

#include "text.h"

EVRPC_HEADER(Greet, text, text)
EVRPC_GENERATE(Greet, text, text)

static void stop(struct evhttp_request *request, void *base)
{
    (void)request;
    event_base_loopexit(base, NULL);
}

static void greet(EVRPC_STRUCT(Greet) *call, void *base)
{
    snprintf(call->reply->value, sizeof call->reply->value, "hello, %.20s", call->request->value);
    evhttp_request_set_on_complete_cb(EVRPC_REQUEST_HTTP(call), stop, base);
    EVRPC_REQUEST_DONE(call);
}

static void serve(struct event_base *base)
{
    struct sockaddr_in address;
    struct evhttp *http = evhttp_new(base);
    int fd = evhttp_bound_socket_get_fd(evhttp_bind_socket_with_handle(http, "127.0.0.1", 0));
    EVRPC_REGISTER(evrpc_init(http), Greet, text, text, greet, base);
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
}

static void on_reply(struct evrpc_status *status, struct text *request, struct text *reply, void *base)
{
    printf("%d %s: %s\n", status->error, request->value, reply->value);
    stop(NULL, base);
}

static void call(struct event_base *base, int port, const char *name)
{
    static struct text request, reply;
    struct evrpc_pool *pool = evrpc_pool_new(base);
    snprintf(request.value, sizeof request.value, "%s", name);
    evrpc_pool_add_connection(pool, evhttp_connection_new("127.0.0.1", port));
    EVRPC_MAKE_REQUEST(Greet, pool, &request, &reply, on_reply, base);
}

int main(int argc, char **argv)
{
    struct event_base *base = event_init();
    if (argc == 3)
        call(base, atoi(argv[1]), argv[2]);
    else
        serve(base);
    return event_base_dispatch(base);
}
