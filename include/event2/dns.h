/*
 * DNS without blocking: a stub resolver, and the parts of a name server.
 *
 * A resolver, `struct evdns_base`, sends queries to its name servers in turn, repeats those that
 * time out, and avoids a server that has failed until it answers a probe. Most programs need only
 * evdns_base_new() and evdns_getaddrinfo().
 *
 * If locking was enabled before a resolver or server port was made, any thread may use it.
 *
 * Generated from src/capi/dns/ by `make headers`.
 */

#ifndef EVENT2_DNS_H_INCLUDED_
#define EVENT2_DNS_H_INCLUDED_

#include <event2/visibility.h>
#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evconnlistener;
struct evdns_base;
struct evdns_getaddrinfo_request;
struct evdns_request;
struct evdns_server_port;
struct evdns_server_request;
struct event_base;
struct evutil_addrinfo;
struct in6_addr;
struct in_addr;
struct sockaddr;

#ifdef _WIN32
/** Defined because evdns_base_config_windows_nameservers() exists. */
#define EVDNS_BASE_CONFIG_WINDOWS_NAMESERVERS_IMPLEMENTED
#endif

struct evdns_server_question;

/** Options for evdns_server_port_set_option(). */
enum evdns_server_option {
    /** How many clients may be connected at once; further ones are closed. 10 at first. */
    EVDNS_SOPT_TCP_MAX_CLIENTS = 0,
    /** After how many seconds without a query or response a client is closed; 0 is never. 10 at first. */
    EVDNS_SOPT_TCP_IDLE_TIMEOUT = 1
};

/** Read /etc/resolv.conf and /etc/hosts, or on Windows the system's servers and hosts file. */
#define EVDNS_BASE_INITIALIZE_NAMESERVERS 1

/** evdns_getaddrinfo() neither reads nor fills the cache. */
#define EVDNS_BASE_NO_CACHE 0x10

/** Let the event loop end while no query is in flight. */
#define EVDNS_BASE_DISABLE_WHEN_INACTIVE 0x8000

/** Do not fall back on 127.0.0.1 if /etc/resolv.conf lists no server. */
#define EVDNS_BASE_NAMESERVERS_NO_DEFAULT 0x10000

/** Obey `domain`, `search` and the option `ndots`. */
#define DNS_OPTION_SEARCH 1

/** Obey `nameserver` and the option `bind-to`. */
#define DNS_OPTION_NAMESERVERS 2

/** Obey the other options. */
#define DNS_OPTION_MISC 4

/** Load /etc/hosts as well. */
#define DNS_OPTION_HOSTSFILE 8

/** The four above. */
#define DNS_OPTIONS_ALL 15

/** Do not fall back on 127.0.0.1 for want of a server. */
#define DNS_OPTION_NAMESERVERS_NO_DEFAULT 16

/** The file was read. */
#define EVDNS_ERROR_NONE 0

/** The file could not be opened, and the defaults apply. */
#define EVDNS_ERROR_FAILED_TO_OPEN_FILE 1

/** The file was opened but could not be read. */
#define EVDNS_ERROR_FAILED_TO_STAT_FILE 2

/** Never returned. */
#define EVDNS_ERROR_FILE_TOO_LARGE 3

/** Memory ran out, perhaps after part of the file took effect. */
#define EVDNS_ERROR_OUT_OF_MEMORY 4

/** Never returned. */
#define EVDNS_ERROR_SHORT_READ_FROM_FILE 5

/** The file was read, but there was no server, so 127.0.0.1 was added. */
#define EVDNS_ERROR_NO_NAMESERVERS_CONFIGURED 6

/** Success. */
#define DNS_ERR_NONE 0

/** The server could not make sense of the query. */
#define DNS_ERR_FORMAT 1

/** The server failed. The resolver tries again, and so ends with DNS_ERR_TIMEOUT instead. */
#define DNS_ERR_SERVERFAILED 2

/** There is no such name. */
#define DNS_ERR_NOTEXIST 3

/** The server does not take such queries. */
#define DNS_ERR_NOTIMPL 4

/** The server will not answer. */
#define DNS_ERR_REFUSED 5

/** The reply was too long for UDP, and did not come over TCP. */
#define DNS_ERR_TRUNCATED 65

/** The reply was damaged or had an unknown code, or memory ran out. */
#define DNS_ERR_UNKNOWN 66

/** Every attempt went unanswered. */
#define DNS_ERR_TIMEOUT 67

/** The resolver was freed. */
#define DNS_ERR_SHUTDOWN 68

/** The request was cancelled. */
#define DNS_ERR_CANCEL 69

/** The name has no record of that type. */
#define DNS_ERR_NODATA 70

/** `addresses` is an array of `struct in_addr`. */
#define DNS_IPv4_A 1

/** `addresses` is a `char **` that points to one name. */
#define DNS_PTR 2

/** `addresses` is an array of `struct in6_addr`. */
#define DNS_IPv6_AAAA 3

/** `addresses` is the canonical name itself, a `char *`. */
#define DNS_CNAME 4

/** Do not use the search list. */
#define DNS_QUERY_NO_SEARCH 1

/** An older name for it. */
#define DNS_NO_SEARCH DNS_QUERY_NO_SEARCH

/** Ask over TCP. */
#define DNS_QUERY_USEVC 2

/** Fail on a truncated reply instead of asking again over TCP. */
#define DNS_QUERY_IGNTC 4

/** If the name is an alias, call back a second time, after the addresses, with DNS_CNAME. */
#define DNS_CNAME_CALLBACK 0x80

/** The records that answer the question. */
#define EVDNS_ANSWER_SECTION 0

/** The records that tell whose zone it is. */
#define EVDNS_AUTHORITY_SECTION 1

/** Other records that the client may want. */
#define EVDNS_ADDITIONAL_SECTION 2

/** An IPv4 address. */
#define EVDNS_TYPE_A 1

/** A zone's name server. */
#define EVDNS_TYPE_NS 2

/** The target of an alias. */
#define EVDNS_TYPE_CNAME 5

/** The start of a zone. */
#define EVDNS_TYPE_SOA 6

/** The name of an address. */
#define EVDNS_TYPE_PTR 12

/** A mail server. */
#define EVDNS_TYPE_MX 15

/** Text. */
#define EVDNS_TYPE_TXT 16

/** An IPv6 address. */
#define EVDNS_TYPE_AAAA 28

/** In a question: the whole zone. */
#define EVDNS_QTYPE_AXFR 252

/** In a question: records of every type. */
#define EVDNS_QTYPE_ALL 255

/** The Internet's class. */
#define EVDNS_CLASS_INET 1

/** The answer is authoritative. */
#define EVDNS_FLAGS_AA 0x400

/** Recursion is available: despite the name, this is the RA bit. */
#define EVDNS_FLAGS_RD 0x080

/** Receives a message of evdns. `is_warning` is 1 or 0. */
typedef void (*evdns_debug_log_fn_type)(int is_warning, const char *msg);

/** Receives 0 and a list to free with evutil_freeaddrinfo(), or an `EVUTIL_EAI_*` error and NULL. */
typedef void (*evdns_getaddrinfo_cb)(int result, struct evutil_addrinfo *res, void *arg);

/**
 * Receives the result of a request, from the loop. `result` is a DNS_ERR_* code.
 *
 * On success, `kind` says what `addresses` holds and `count` how many; they last until the
 * callback returns. On failure those three are zero. `ttl` is how many seconds an answer,
 * DNS_ERR_NOTEXIST or DNS_ERR_NODATA may be cached.
 *
 * The build for libevent 2.1 delivers at most 32 addresses. That for 2.2 delivers all, and sets
 * `kind` on failure too.
 */
typedef void (*evdns_callback_type)(int result,
                                    char kind,
                                    int count,
                                    int ttl,
                                    void *addresses,
                                    void *arg);

/** Receives a query. It lasts until evdns_server_request_respond() or evdns_server_request_drop(). */
typedef void (*evdns_request_callback_fn_type)(struct evdns_server_request *req, void *user_data);

/**
 * Makes a resolver. `flags` are EVDNS_BASE_* bits; with none it has no servers, search domains or
 * hosts entries.
 *
 * A resolver with a server keeps the loop running unless EVDNS_BASE_DISABLE_WHEN_INACTIVE is
 * given. If /etc/resolv.conf is wanted and cannot be opened, or lists no server, the server is
 * 127.0.0.1. Returns NULL if memory runs out, or if reading that file fails.
 *
 * Requires: `event_base` is a live base, or NULL for the one from event_init().
 */
struct evdns_base *evdns_base_new(struct event_base *event_base, int flags);

/**
 * Frees a resolver. It is safe to call from a callback.
 *
 * If `fail_requests` is not 0, the loop later calls back each outstanding request with
 * DNS_ERR_SHUTDOWN; otherwise they end silently. Results that were already decided are delivered
 * either way.
 *
 * Requires: `base` is a live resolver, and is not used again.
 */
void evdns_base_free(struct evdns_base *base, int fail_requests);

/**
 * Closes every server and stops all timers. Requests wait, with no callback, for
 * evdns_base_resume(). Returns 0.
 *
 * Requires: `base` is a live resolver.
 */
int evdns_base_clear_nameservers_and_suspend(struct evdns_base *base);

/**
 * Sends the waiting requests to the servers that have been added meanwhile. Returns 0.
 *
 * Requires: `base` is a live resolver.
 */
int evdns_base_resume(struct evdns_base *base);

/**
 * Sends all of evdns's messages, debugging ones too, to `function`. NULL sends them back to the
 * library's log. The setting is for the whole process.
 *
 * Requires: `function` may be called from any thread that uses evdns.
 */
void evdns_set_log_fn(evdns_debug_log_fn_type function);

/** Does nothing, as in libevent 2.1: query IDs always come from the kernel's generator. */
void evdns_set_transaction_id_fn(uint16_t (*function)(void));

/** Does nothing, as in libevent 2.1: random bytes always come from the kernel's generator. */
void evdns_set_random_bytes_fn(void (*function)(char*, size_t));

/**
 * Adds a name server such as `192.0.2.1`, `192.0.2.1:5353`, `2001:db8::1` or `[2001:db8::1]:5353`.
 * The port is 53 unless given.
 *
 * Returns 0; 1 if no socket can be made; 2 if it cannot be bound or watched; 3 if the server is
 * there already; 4 if the text is no address; or -1 if memory runs out.
 *
 * Requires: `base` is a live resolver, and `ip_as_string` a C string.
 */
int evdns_base_nameserver_ip_add(struct evdns_base *base, const char *ip_as_string);

/**
 * Adds a name server at port 53 of an IPv4 address in network byte order. Returns as
 * evdns_base_nameserver_ip_add() does.
 *
 * Requires: `base` is a live resolver.
 */
int evdns_base_nameserver_add(struct evdns_base *base, unsigned long address);

/**
 * Adds a name server at exactly this address and port. `flags` is ignored. Returns as
 * evdns_base_nameserver_ip_add() does, and 2 for an address that is too long.
 *
 * Requires: `base` is a live resolver, and `sa` is readable for `len` bytes.
 */
int evdns_base_nameserver_sockaddr_add(struct evdns_base *base,
                                       const struct sockaddr *sa,
                                       ev_socklen_t len,
                                       unsigned int flags);

/**
 * Returns the number of name servers, whether up or down.
 *
 * Requires: `base` is a live resolver.
 */
int evdns_base_count_nameservers(struct evdns_base *base);

/**
 * Copies the address of a name server to `sa`, if `len` bytes can hold it. Index 0 is the server
 * whose turn is next, so indices shift as queries are sent.
 *
 * Returns the length of the address, copied or not, or -1 if there is no such server.
 *
 * Requires: `base` is a live resolver, and `sa` is writable for `len` bytes.
 */
int evdns_base_get_nameserver_addr(struct evdns_base *base,
                                   int idx,
                                   struct sockaddr *sa,
                                   ev_socklen_t len);

/**
 * Returns the UDP socket of a name server, indexed as by evdns_base_get_nameserver_addr(), or -1
 * if there is no such server. The socket stays the resolver's.
 *
 * Requires: `base` is a live resolver.
 */
int evdns_base_get_nameserver_fd(struct evdns_base *base, int idx);

/**
 * Sets an option. Its name may end in a colon. Numbers out of range are clamped, and seconds may
 * have a fraction.
 *
 * | Option | At first | Meaning |
 * |---|---|---|
 * | `ndots` | 1 | a name with this many dots is tried as it is before the search list |
 * | `timeout` | 5 | seconds to wait for a server's reply |
 * | `attempts` | 3 | how many rounds a query makes over all servers, up to 255 |
 * | `max-timeouts` | 3 | timeouts in a row that a server is forgiven, 1 to 255 |
 * | `max-inflight` | 64 | queries sent at once, 1 to 65000; the rest wait |
 * | `randomize-case` | 1 | whether the letters of a query get a random case |
 * | `initial-probe-timeout` | 10 | seconds until a failed server is tried again |
 * | `probe-backoff-factor` | 3 | what each failed probe multiplies that by, 1 to 10 |
 * | `max-probe-timeout` | 3600 | the most whole seconds between probes, 1 to 3600 |
 * | `getaddrinfo-allow-skew` | 3 | seconds that one family is awaited after the other's answer |
 * | `bind-to` | | source address for servers added later, except on loopback |
 * | `so-rcvbuf`, `so-sndbuf` | 0 | socket buffer sizes for servers added later |
 * | `use-vc` | | with no value: DNS_QUERY_USEVC for every query |
 * | `ignore-tc` | | with no value: DNS_QUERY_IGNTC for every query |
 * | `tcp-idle-timeout` | 5 | seconds that an unused DNS_QUERY_USEVC connection is kept |
 * | `edns-udp-size` | 512 | above 512, the datagram size to announce by EDNS |
 *
 * Returns -1 for a bad value, and otherwise 0, even for an unknown option.
 *
 * Requires: `base` is a live resolver, `option` is a C string, and `val` is one or NULL.
 */
int evdns_base_set_option(struct evdns_base *base, const char *option, const char *val);

/**
 * Obeys the parts of a resolv.conf file that the DNS_OPTION_* bits of `flags` select. Servers are
 * added to those present.
 *
 * An `options` line takes those of evdns_base_set_option() as `name:value`. If the search list
 * ends up empty, it becomes the domain of the host name. Returns an EVDNS_ERROR_* code.
 *
 * Requires: `base` is a live resolver, and `filename` a C string or NULL.
 */
int evdns_base_resolv_conf_parse(struct evdns_base *base, int flags, const char *filename);

#if defined(_WIN32)
/**
 * Adds the name servers that Windows uses, and the entries of its hosts file.
 *
 * Returns 0, or -1 if `base` is NULL, memory runs out or there is no server.
 *
 * Requires: `base` is NULL or a live resolver.
 */
int evdns_base_config_windows_nameservers(struct evdns_base *base);
#endif

/**
 * Adds the entries of a hosts file to those that evdns_getaddrinfo() consults. If the name is NULL
 * or the file cannot be read, it adds `localhost` alone.
 *
 * Returns 0, or -1 if the file cannot be read or memory runs out.
 *
 * Requires: `base` is a live resolver, or NULL for the global one. `hosts_fname` is a C string or NULL.
 */
int evdns_base_load_hosts(struct evdns_base *base,
                          const char *hosts_fname);

/**
 * Forgets the entries of all hosts files.
 *
 * Requires: `base` is a live resolver.
 */
void evdns_base_clear_host_addresses(struct evdns_base *base);

/**
 * Puts a domain at the front of the search list.
 *
 * Requires: `base` is a live resolver, and `domain` a C string.
 */
void evdns_base_search_add(struct evdns_base *base, const char *domain);

/**
 * Empties the search list, and sets `ndots` back to 1.
 *
 * Requires: `base` is a live resolver.
 */
void evdns_base_search_clear(struct evdns_base *base);

/**
 * Has names with at least `ndots` dots tried as they are before the search list, and others after
 * it. A name that ends in a dot is never searched.
 *
 * Requires: `base` is a live resolver.
 */
void evdns_base_search_ndots_set(struct evdns_base *base, int ndots);

/**
 * Looks up a host and a service as getaddrinfo() does, without blocking. The callback runs exactly
 * once.
 *
 * If no server need be asked, as for bad arguments, a numeric address or a name in the hosts table
 * or the cache, it runs inside this call, which returns NULL. Otherwise the result is a handle
 * that lasts until the callback returns.
 *
 * IPv4 addresses come before IPv6 ones, and all belong to one name of the search list. A name that
 * does not exist gives EVUTIL_EAI_NONAME, silent or failing servers give EVUTIL_EAI_AGAIN, and
 * other failures of DNS give EVUTIL_EAI_FAIL.
 *
 * Requires: `dns_base` is a live resolver, or NULL for the global one. The names and hints are valid or
 * NULL, and `cb` may be called with `arg`.
 */
struct evdns_getaddrinfo_request *evdns_getaddrinfo(struct evdns_base *dns_base,
                                                    const char *nodename,
                                                    const char *servname,
                                                    const struct evutil_addrinfo *hints,
                                                    evdns_getaddrinfo_cb cb,
                                                    void *arg);

/**
 * Has the loop call the lookup back with EVUTIL_EAI_CANCEL, unless its callback has begun.
 *
 * Requires: `req` is NULL, or a lookup whose callback has not returned.
 */
void evdns_getaddrinfo_cancel(struct evdns_getaddrinfo_request *req);

/**
 * Caches a copy of `res` as the addresses of `nodename` for `ttl` seconds. NULL removes the name.
 *
 * The cache holds up to 4096 names, and forgets the older half when it is full.
 * evdns_getaddrinfo() reads it, but fills it only in the build for libevent 2.2.
 *
 * Requires: `base` is a live resolver, `nodename` a C string, and `res` a list or NULL.
 */
void evdns_cache_write(struct evdns_base *base,
                       char *nodename,
                       struct evutil_addrinfo *res,
                       int ttl);

/**
 * Stores in `res` a new list of the cached addresses of `nodename`, with `port`, and returns 0.
 * Free it with evutil_freeaddrinfo().
 *
 * Returns EVUTIL_EAI_ADDRFAMILY if only another family is held, EVUTIL_EAI_MEMORY, or -1 if the
 * name is not held or lacks a canonical name that the hints ask for.
 *
 * Requires: `base` is a live resolver, `nodename` a C string, `hints` readable or NULL, and `res` writable.
 */
int evdns_cache_lookup(struct evdns_base *base,
                       const char *nodename,
                       struct evutil_addrinfo *hints,
                       uint16_t port,
                       struct evutil_addrinfo **res);

/**
 * Asks the name servers for the IPv4 addresses of `name`. Hosts files are not consulted. `flags`
 * are DNS_QUERY_* bits and DNS_CNAME_CALLBACK.
 *
 * Returns a handle that lasts until the callback returns. If the name is not valid or memory runs
 * out, it returns NULL and there is no callback.
 *
 * Requires: `base` is a live resolver, `name` is a C string, and `callback` may be called with `ptr`.
 */
struct evdns_request *evdns_base_resolve_ipv4(struct evdns_base *base,
                                              const char *name,
                                              int flags,
                                              evdns_callback_type callback,
                                              void *ptr);

/**
 * Like evdns_base_resolve_ipv4(), for IPv6 addresses.
 *
 * Requires: `base` is a live resolver, `name` is a C string, and `callback` may be called with `ptr`.
 */
struct evdns_request *evdns_base_resolve_ipv6(struct evdns_base *base,
                                              const char *name,
                                              int flags,
                                              evdns_callback_type callback,
                                              void *ptr);

/**
 * Like evdns_base_resolve_ipv4(), for the name of an IPv4 address.
 *
 * Requires: `base` is a live resolver, `address` is readable, and `callback` may be called with `ptr`.
 */
struct evdns_request *evdns_base_resolve_reverse(struct evdns_base *base,
                                                 const struct in_addr *address,
                                                 int flags,
                                                 evdns_callback_type callback,
                                                 void *ptr);

/**
 * Like evdns_base_resolve_ipv4(), for the name of an IPv6 address.
 *
 * Requires: `base` is a live resolver, `address` is readable, and `callback` may be called with `ptr`.
 */
struct evdns_request *evdns_base_resolve_reverse_ipv6(struct evdns_base *base,
                                                      const struct in6_addr *address,
                                                      int flags,
                                                      evdns_callback_type callback,
                                                      void *ptr);

/**
 * Has the loop call the request back with DNS_ERR_CANCEL, unless its result is already decided.
 * `base` is not used.
 *
 * Requires: `req` is NULL, or a request whose callback has not returned.
 */
void evdns_cancel_request(struct evdns_base *base, struct evdns_request *req);

/** Describes a DNS_ERR_* code. The string is static. */
const char *evdns_err_to_string(int err);

/**
 * Serves DNS on a bound, non-blocking UDP socket, which the port will close. `flags` must be 0.
 *
 * Damaged queries are dropped, as all are if `callback` is NULL. Other operations than a query are
 * answered with DNS_ERR_NOTIMPL. Returns NULL on failure, and the socket then stays the caller's.
 *
 * Requires: `base` is a live base, or NULL for the one from event_init(). `callback` may be called with
 * `user_data`.
 */
struct evdns_server_port *evdns_add_server_port_with_base(struct event_base *base,
                                                          evutil_socket_t socket,
                                                          int flags,
                                                          evdns_request_callback_fn_type callback,
                                                          void *user_data);

/**
 * Serves DNS over the TCP connections of `listener`, which the port will free. `flags` must be 0.
 * Returns NULL on failure, and the listener then stays the caller's.
 *
 * Requires: As for evdns_add_server_port_with_base(); `listener` is a live listener or NULL.
 */
struct evdns_server_port *evdns_add_server_port_with_listener(struct event_base *base,
                                                              struct evconnlistener *listener,
                                                              int flags,
                                                              evdns_request_callback_fn_type callback,
                                                              void *user_data);

/**
 * Sets an option of a TCP port. Returns 0, or -1 for a UDP port or an unknown option.
 *
 * Requires: `port` is a live port.
 */
int evdns_server_port_set_option(struct evdns_server_port *port,
                                 enum evdns_server_option option,
                                 size_t value);

/**
 * Frees a port; no callback follows. Its socket is closed at once, or after the last request has
 * been answered or dropped.
 *
 * Requires: `port` is a live port, and is not used again.
 */
void evdns_close_server_port(struct evdns_server_port *port);

/**
 * Chooses which of EVDNS_FLAGS_AA and EVDNS_FLAGS_RD the response has.
 *
 * Requires: `req` is a live request.
 */
void evdns_server_request_set_flags(struct evdns_server_request *req, int flags);

/**
 * Adds a copy of a record to an EVDNS_*_SECTION of the response.
 *
 * If `is_name` is not 0, `data` is a domain name as a C string and `datalen` is ignored. Otherwise
 * it is `datalen` bytes, or NULL for none. Returns 0, or -1 for a bad section or length or if
 * memory runs out.
 *
 * Requires: `req` is a live request, `name` a C string, and `data` as described.
 */
int evdns_server_request_add_reply(struct evdns_server_request *req,
                                   int section,
                                   const char *name,
                                   int record_type,
                                   int dns_class,
                                   int ttl,
                                   int datalen,
                                   int is_name,
                                   const char *data);

/**
 * Adds `n` IPv4 addresses, 4 bytes each in network order, as answers for `name`. Returns 0 or -1.
 *
 * Requires: `req` is a live request, `name` a C string, and `addrs` holds `n` addresses.
 */
int evdns_server_request_add_a_reply(struct evdns_server_request *req,
                                     const char *name,
                                     int n,
                                     const void *addrs,
                                     int ttl);

/**
 * Adds `n` IPv6 addresses, 16 bytes each in network order, as answers for `name`. Returns 0 or -1.
 *
 * Requires: `req` is a live request, `name` a C string, and `addrs` holds `n` addresses.
 */
int evdns_server_request_add_aaaa_reply(struct evdns_server_request *req,
                                        const char *name,
                                        int n,
                                        const void *addrs,
                                        int ttl);

/**
 * Adds the answer that an address has the name `hostname`. Give either the IPv4 `address` or its
 * name under `.arpa`, and NULL for the other. Returns 0 or -1.
 *
 * Requires: `req` is a live request, and the other pointers are valid or NULL.
 */
int evdns_server_request_add_ptr_reply(struct evdns_server_request *req,
                                       struct in_addr *address,
                                       const char *inaddr_name,
                                       const char *hostname,
                                       int ttl);

/**
 * Adds the answer that `name` is an alias of `cname`. Returns 0 or -1.
 *
 * Requires: `req` is a live request, and the names are C strings.
 */
int evdns_server_request_add_cname_reply(struct evdns_server_request *req,
                                         const char *name,
                                         const char *cname,
                                         int ttl);

/**
 * Sends the response with the code `err`, from 0 to 15, and frees the request.
 *
 * A response too long for its datagram, or with a name that is not valid, ends before that record
 * and is marked truncated. Returns 0 once it is sent, and 1 if it waits for room in the socket or
 * could not be sent. After -1, for a bad code or want of memory, the request is still the
 * caller's.
 *
 * Requires: `req` is a live request.
 */
int evdns_server_request_respond(struct evdns_server_request *req, int err);

/**
 * Frees a request without responding. Returns 0.
 *
 * Requires: `req` is a live request, and is not used again.
 */
int evdns_server_request_drop(struct evdns_server_request *req);

/**
 * Copies the client's address to `sa` and returns its length, or returns -1 if `addr_len` is too
 * small.
 *
 * Requires: `req` is a live request, and `sa` is writable for `addr_len` bytes.
 */
int evdns_server_request_get_requesting_addr(struct evdns_server_request *req,
                                             struct sockaddr *sa,
                                             int addr_len);

#ifdef __cplusplus
}
#endif

#endif
