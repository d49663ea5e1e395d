/* A procedure is served and called, with the message macros that take any number of arguments. */
#include <stdio.h>

#include <evhttp.h>
#include <evrpc.h>

#include "sum.gen.h"
#include "support.h"

EVRPC_HEADER(Sum, terms, total)
EVRPC_GENERATE(Sum, terms, total)

static void serve_sum(EVRPC_STRUCT(Sum) *call, void *unused)
{
    ev_uint32_t sum = 0, term, length;
    ev_uint8_t *label;
    int i;

    (void)unused;
    for (i = 0; i < EVTAG_LEN(call->request, term); i++)
        if (EVTAG_GET(call->request, term, i, &term) == 0)
            sum += term;
    EVTAG_GET(call->request, label, &label, &length);
    printf("%.*s\n", (int)length, (char *)label);
    EVTAG_ASSIGN(call->reply, value, sum);
    EVRPC_REQUEST_DONE(call);
}

static void on_total(struct evrpc_status *status, struct terms *terms, struct total *total, void *unused)
{
    (void)unused;
    printf("status %d: %u\n", status->error, total->value_data);
    terms_free(terms);
    total_free(total);
    event_loopexit(NULL);
}

int main(void)
{
    struct event_base *base = event_init();
    struct evhttp *server = evhttp_new(base);
    struct evrpc_base *service = evrpc_init(server);
    struct evrpc_pool *pool = evrpc_pool_new(NULL);
    struct terms *terms = terms_new();
    int port;

    evhttp_accept_socket(server, bound_socket(SOCK_STREAM, &port));
    EVRPC_REGISTER(service, Sum, terms, total, serve_sum, NULL);
    evrpc_pool_add_connection(pool, evhttp_connection_new("127.0.0.1", port));
    EVTAG_ADD(terms, term, 6);
    EVTAG_ADD(terms, term, 8);
    EVTAG_ASSIGN(terms, label, (const ev_uint8_t *)"six and eight", 13);
    EVRPC_MAKE_REQUEST(Sum, pool, terms, total_new(), on_total, NULL);
    event_dispatch();
    evrpc_pool_free(pool);
    evrpc_free(service);
    evhttp_free(server);
    return 0;
}
