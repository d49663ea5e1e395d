#include <event2/dns.h>
#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>
#include <event2/ws.h>

/** A server of a service (RFC 2782). */
struct eventide_dns_srv {
    /** Its name, with no dot at the end. "" means that the domain does not offer the service. */
    const char *target;
    /** In host byte order, like the other numbers. */
    ev_uint16_t port;
    ev_uint16_t priority;
    ev_uint16_t weight;
};

/** A mail server. */
struct eventide_dns_mx {
    /** Its name, with no dot at the end. "" means that the domain takes no mail (RFC 7505). */
    const char *exchange;
    ev_uint16_t preference;
};

/** A TXT record, with its strings joined. */
struct eventide_dns_txt {
    /** Any bytes, NULs included, and then a NUL that `length` does not count. */
    const char *text;
    size_t length;
};

/** How an HTTP exchange has ended. Later versions may add members at the end. */
struct eventide_http_summary {
    /** The status of the reply, or 0 if none was begun. */
    int status;
    /** 1 if the whole reply was written, or 0 if the connection ended first. */
    int complete;
    /** Bytes of the request's body that were read, after de-chunking. */
    ev_uint64_t body_received;
    /** Bytes of the reply that were written, its head and framing included. */
    ev_uint64_t bytes_sent;
    /** The time since the first byte of the request was read. */
    ev_uint64_t microseconds;
};
