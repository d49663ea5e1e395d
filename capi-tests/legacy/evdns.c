/* The global resolver asks a name server in the same process. */
#include <stdio.h>

#include <evdns.h>

#include "support.h"

static void on_query(struct evdns_server_request *query, void *unused)
{
    in_addr_t address = inet_addr("192.0.2.14");
    (void)unused;
    printf("%d question of type %d\n", query->nquestions, query->questions[0]->type);
    evdns_server_request_add_a_reply(query, query->questions[0]->name, 1, &address, 60);
    evdns_server_request_respond(query, DNS_ERR_NONE);
}

static void on_answer(int result, char type, int count, int ttl, void *addresses, void *unused)
{
    (void)unused;
    if (result == DNS_ERR_NONE && type == DNS_IPv4_A)
        printf("%d address for %d s: %s\n", count, ttl, inet_ntoa(*(struct in_addr *)addresses));
    event_loopexit(NULL);
}

int main(void)
{
    struct evdns_server_port *server;
    char name_server[32];
    int port;

    event_init();
    server = evdns_add_server_port(bound_socket(SOCK_DGRAM, &port), 0, on_query, NULL);
    evutil_snprintf(name_server, sizeof name_server, "127.0.0.1:%d", port);
    evdns_nameserver_ip_add(name_server);
    evdns_resolve_ipv4("host.test", DNS_QUERY_NO_SEARCH, on_answer, NULL);
    event_dispatch();
    evdns_shutdown(0);
    evdns_close_server_port(server);
    return 0;
}
