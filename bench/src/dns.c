/* A resolver with many lookups in flight. Its name server is a child process on loopback. */
#include "bench.h"
#include API
#include <event2/dns.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>

enum { HEADER = 12, LOOKUPS = 10000 };
static struct evdns_base *resolver;
static long asked, answered;

/* Answers each query with the address that is the number at the start of its name. */
static void serve_names(int fd)
{
    static const unsigned char record[] = {0xc0, HEADER, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4};
    for (unsigned char packet[600];;) {
        struct sockaddr_in peer;
        long len = recvfrom(fd, packet, 512, 0, &peer, &(socklen_t){sizeof peer});
        CHECK(len > HEADER);
        uint32_t address = atol((char *)packet + HEADER + 1);
        memcpy(packet + 2, (unsigned char[]){0x81, 0x80, 0, 1, 0, 1}, 6);
        memcpy(mempcpy(packet + len, record, sizeof record), &address, sizeof address);
        CHECK(sendto(fd, packet, len + sizeof record + sizeof address, 0, &peer, sizeof peer) > 0);
    }
}

static void ask(void);

static void on_answer(int result, char type, int count, int ttl, void *addresses, void *number)
{
    CHECK(result == DNS_ERR_NONE && count == 1 && *(uint32_t *)addresses == (uintptr_t)number);
    if (++answered == LOOKUPS)
        loop_break();
    else if (asked < LOOKUPS)
        ask();
}

static void ask(void)
{
    char name[64];
    sprintf(name, "%ld.zone-%u.example.test", ++asked, below(1000));
    CHECK(evdns_base_resolve_ipv4(resolver, name, DNS_QUERY_NO_SEARCH, on_answer, (void *)asked));
}

static void lookups(long in_flight)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(bind(fd, &address, sizeof address) == 0 && getsockname(fd, &address, &(socklen_t){sizeof address}) == 0);
    pid_t server = fork();
    CHECK(server >= 0);
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        serve_names(fd);
    }
    loop_init(false);
    CHECK(resolver = evdns_base_new(base, 0));
    CHECK(evdns_base_nameserver_sockaddr_add(resolver, (struct sockaddr *)&address, sizeof address, 0) == 0);
    int64_t start = cpu_ns();
    while (asked < in_flight)
        ask();
    loop_run();
    report(cpu_ns() - start, LOOKUPS);
    kill(server, SIGKILL);
}

const struct workload dns_workloads[] = {
    {"dns-64", "ns/lookup", lookups, 64},
    {0},
};
