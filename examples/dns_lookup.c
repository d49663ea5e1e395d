/*
 * Looks up several names at once, and prints each one's addresses as they come.
 *
 *     cc dns_lookup.c -o dns_lookup $(pkg-config --cflags --libs libevent)
 *     ./dns_lookup example.com example.org
 *     ./dns_lookup -s 127.0.0.1:5353 example.com
 *
 * With -s it asks that server; otherwise it follows /etc/resolv.conf and /etc/hosts.
 */
#include <event2/dns.h>
#include <event2/event.h>

#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

static int failures;

static void on_result(int error, struct evutil_addrinfo *list, void *arg)
{
    const char *name = arg;
    if (error) {
        fprintf(stderr, "%s: %s\n", name, evutil_gai_strerror(error));
        failures++;
        return;
    }
    if (list->ai_canonname)
        printf("%s is an alias of %s\n", name, list->ai_canonname);
    for (struct evutil_addrinfo *entry = list; entry; entry = entry->ai_next) {
        char text[NI_MAXHOST];
        if (!getnameinfo(entry->ai_addr, entry->ai_addrlen, text, sizeof text, NULL, 0, NI_NUMERICHOST))
            printf("%s has address %s\n", name, text);
    }
    evutil_freeaddrinfo(list);
}

int main(int argc, char **argv)
{
    const char *server = NULL;
    int option;
    while ((option = getopt(argc, argv, "s:")) == 's')
        server = optarg;
    if (option != -1 || optind == argc) {
        fprintf(stderr, "usage: %s [-s ADDRESS[:PORT]] NAME...\n", argv[0]);
        return 2;
    }

    /* Without the first flag, the resolver would keep the loop running for ever. */
    int flags = EVDNS_BASE_DISABLE_WHEN_INACTIVE | (server ? 0 : EVDNS_BASE_INITIALIZE_NAMESERVERS);
    struct event_base *base = event_base_new();
    struct evdns_base *dns = base ? evdns_base_new(base, flags) : NULL;
    if (!dns || (server && evdns_base_nameserver_ip_add(dns, server) != 0)) {
        fprintf(stderr, "cannot set up the resolver\n");
        return 2;
    }

    /* With no socket type, each address would be listed twice: for TCP and for UDP. */
    struct evutil_addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = EVUTIL_AI_CANONNAME};
    for (int i = optind; i < argc; i++)
        evdns_getaddrinfo(dns, argv[i], NULL, &hints, on_result, argv[i]);
    event_base_dispatch(base);

    evdns_base_free(dns, 0);
    event_base_free(base);
    return failures > 0;
}
