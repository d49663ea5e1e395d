/* A scenario for each layer. */
#ifndef FAULTS_SCENARIOS_H
#define FAULTS_SCENARIOS_H

#include "scenarios/core.h"
#include "scenarios/dns.h"
#include "scenarios/http.h"
#include "scenarios/streams.h"

static const struct scenario scenarios[] = {
    {"events", start_events, stop_events, 6},
    {"buffers", start_buffers, stop_buffers, 1},
    {"sockets", start_sockets, stop_streams, 1},
    {"filters", start_filters, stop_streams, 1},
    {"tls", start_tls, stop_streams, 1},
    {"dns", start_dns, stop_dns, 4},
    {"http", start_http, stop_http, 2},
    {"rpc", start_rpc, stop_rpc, 2},
    {"websocket", start_websocket, stop_websocket, 1},
};

#define FOR_EACH_SCENARIO(each)                                                                    \
    for (const struct scenario *each = scenarios; each < scenarios + COUNT_OF(scenarios); each++)

/* Does what the scenarios need done once, and what no fault is meant to strike. */
static inline void prepare_scenarios(void)
{
    static const char hosts[] = "127.0.0.1 listed.test\n";
    static const char resolv_conf[] = "search test\noptions ndots:1\n";
    if (under_valgrind())
        skip_test("a sweep would take minutes; make sanitize runs it");
    write_file("payload", payload(), PAYLOAD_SIZE);
    write_file("hosts", hosts, strlen(hosts));
    write_file("resolv.conf", resolv_conf, strlen(resolv_conf));
    prepare_tls();
}

#endif
