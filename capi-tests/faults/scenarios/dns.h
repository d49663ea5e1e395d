/* A resolver asks a server of our own, over UDP and TCP, and consults a hosts file. */
#ifndef FAULTS_DNS_H
#define FAULTS_DNS_H

#include "../scenario.h"

#include <event2/dns.h>
#include <event2/dns_struct.h>

static struct evdns_base *resolver;
static struct evdns_server_port *udp_port, *tcp_port;
static int udp_socket = -1;
/* A request is ours until its response is known to have gone. */
static struct evdns_server_request *unanswered;

static void on_question(struct evdns_server_request *request, UNUSED void *arg)
{
    const struct evdns_server_question *question = request->questions[0];
    struct in_addr address = loopback_address(0).sin_addr;
    int added = question->type == EVDNS_TYPE_A
                    ? evdns_server_request_add_a_reply(request, question->name, 1, &address, 60)
                    : 0;
    RELEASE(evdns_server_request_drop, unanswered);
    unanswered = request;
    NEED(added == 0 && evdns_server_request_respond(request, DNS_ERR_NONE) >= 0);
    unanswered = NULL;
    end_callback();
}

/* Both protocols need the same port, which the kernel can promise for only one. */
static struct evconnlistener *listen_beside_udp(struct sockaddr_in *address)
{
    for (;;) {
        struct evconnlistener *tcp = listen_on_loopback(NULL);
        if (!tcp)
            return NULL;
        *address = loopback_address(local_port(evconnlistener_get_fd(tcp)));
        if (bind(udp_socket, (struct sockaddr *)address, sizeof *address) == 0)
            return tcp;
        CHECK_EQ(socket_errno(), EADDRINUSE);
        evconnlistener_free(tcp);
    }
}

static void start_name_service(void)
{
    struct sockaddr_in address;
    NEED((udp_socket = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0)) >= 0);
    struct evconnlistener *tcp = listen_beside_udp(&address);
    NEED(tcp);
    if (!(tcp_port = evdns_add_server_port_with_listener(base, tcp, 0, on_question, NULL)))
        evconnlistener_free(tcp);
    NEED(tcp_port);
    NEED(udp_port = evdns_add_server_port_with_base(base, udp_socket, 0, on_question, NULL));
    NEED(resolver = evdns_base_new(base, 0));
    NEED(!evdns_base_nameserver_sockaddr_add(resolver, (void *)&address, sizeof address, 0));
}

static void on_addresses(int error, char type, int count, UNUSED int ttl, void *addresses,
                         UNUSED void *arg)
{
    NEED(error == DNS_ERR_NONE);
    CHECK(type == DNS_IPv4_A && count == 1);
    CHECK_MEM(addresses, "\x7f\0\0\1", 4);
    deliver_result();
    end_callback();
}

static void on_lookup(int error, struct evutil_addrinfo *found, UNUSED void *arg)
{
    NEED(error == 0);
    struct sockaddr_in expected = loopback_address(80);
    CHECK_MEM(found->ai_addr, &expected, 8);
    evutil_freeaddrinfo(found);
    deliver_result();
    end_callback();
}

static void start_dns(void)
{
    start_name_service();
    NEED(!gave_up);
    int search_and_options = DNS_OPTION_SEARCH | DNS_OPTION_MISC;
    NEED(evdns_base_resolv_conf_parse(resolver, search_and_options, "resolv.conf") == 0);
    NEED(evdns_base_load_hosts(resolver, "hosts") == 0);
    NEED(evdns_base_resolve_ipv4(resolver, "short", 0, on_addresses, NULL));
    NEED(evdns_base_resolve_ipv4(resolver, "stream.test", DNS_QUERY_USEVC, on_addresses, NULL));
    evdns_getaddrinfo(resolver, "both.test", "80", NULL, on_lookup, NULL);
    evdns_getaddrinfo(resolver, "listed.test", "80", NULL, on_lookup, NULL);
}

static void stop_dns(void)
{
    RELEASE(evdns_server_request_drop, unanswered);
    if (resolver)
        evdns_base_free(resolver, 0);
    resolver = NULL;
    if (!udp_port && udp_socket >= 0)
        close(udp_socket);
    udp_socket = -1;
    RELEASE(evdns_close_server_port, udp_port);
    RELEASE(evdns_close_server_port, tcp_port);
}

#endif
