/* A name server for outside tools to query, over UDP and TCP. It prints its port. */
#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/event.h>
#include <event2/listener.h>

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>

static void add_addresses(struct evdns_server_request *request, const char *name, int count)
{
    struct in_addr addresses[200];
    for (int i = 0; i < count; i++)
        addresses[i].s_addr = htonl(0xc0000201 + i);
    evdns_server_request_add_a_reply(request, name, count, addresses, 60);
}

static void answer(struct evdns_server_request *request, void *arg)
{
    (void)arg;
    const char *name = request->questions[0]->name;
    int wants_ipv4 = request->questions[0]->type == EVDNS_TYPE_A, code = DNS_ERR_NONE;
    if (!strcasecmp(name, "www.zone.test")) {
        evdns_server_request_add_cname_reply(request, name, "host.zone.test", 60);
        name = "host.zone.test";
    }
    if (!strcasecmp(name, "host.zone.test") && wants_ipv4)
        add_addresses(request, name, 2);
    else if (!strcasecmp(name, "host.zone.test"))
        evdns_server_request_add_aaaa_reply(request, name, 1, &in6addr_loopback, 60);
    else if (!strcasecmp(name, "pool.zone.test"))
        add_addresses(request, name, 200);
    else if (!strcasecmp(name, "1.2.0.192.in-addr.arpa"))
        evdns_server_request_add_ptr_reply(request, NULL, name, "host.zone.test", 60);
    else
        code = DNS_ERR_NOTEXIST;
    evdns_server_request_set_flags(request, EVDNS_FLAGS_AA);
    evdns_server_request_respond(request, code);
}

int main(void)
{
    struct event_base *base = event_base_new();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *any = (struct sockaddr *)&address;
    struct evconnlistener *listener;
    int udp = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    do {
        address.sin_port = 0;
        listener = evconnlistener_new_bind(base, NULL, NULL, 0, -1, any, sizeof address);
        if (!listener)
            return 1;
        getsockname(evconnlistener_get_fd(listener), any, &(socklen_t){sizeof address});
    } while (bind(udp, any, sizeof address) != 0);
    if (!evdns_add_server_port_with_base(base, udp, 0, answer, NULL) ||
        !evdns_add_server_port_with_listener(base, listener, 0, answer, NULL))
        return 1;
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return event_base_dispatch(base);
}
