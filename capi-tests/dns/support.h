/* Name servers on loopback that a test scripts, and a resolver that knows no others. */
#ifndef DNS_SUPPORT_H
#define DNS_SUPPORT_H

#include "harness.h"

#include <ctype.h>

#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/event.h>

enum { A = 1, NS = 2, CNAME = 5, SOA = 6, PTR = 12, MX = 15, TXT = 16, AAAA = 28, SRV = 33, OPT = 41 };
enum { FORMERR = 1, SERVFAIL = 2, NXDOMAIN = 3, NOTIMPL = 4, REFUSED = 5 };
/* Where the header keeps the low byte of each count, and where it ends. */
enum { QUESTIONS = 5, ANSWER = 7, AUTHORITY = 9, ADDITIONAL = 11, HEADER = 12 };

/* Whether the library stands in for libevent 2.2. */

static struct event_base *base;
static struct evdns_base *dns;

/* ---- The loop ---- */

static inline void do_nothing(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg) {}

/* Handles what is ready, or waits a moment if nothing is. */
static inline void turn(void)
{
    struct event *tick = evtimer_new(base, do_nothing, NULL);
    CHECK(tick && evtimer_add(tick, MS(2)) == 0);
    event_base_loop(base, EVLOOP_ONCE);
    event_free(tick);
}

#define RUN_UNTIL(condition)                                                                       \
    for (double deadline = now_ms() + 8000; !(condition); turn())                                  \
    CHECK(now_ms() < deadline || !#condition)

static inline void run_for(int milliseconds)
{
    double end = now_ms() + milliseconds;
    RUN_UNTIL(now_ms() >= end);
    for (int i = 0; i < 3; i++)
        event_base_loop(base, EVLOOP_NONBLOCK);
}

/* Appends to the string in an array. */
#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

/* ---- Messages ---- */

struct packet {
    unsigned char bytes[4096];
    size_t length;
    /* Of a query that a mock received: the question, and the name in lower case. */
    int type;
    char name[256], exact_name[256];
    bool over_tcp;
    struct sockaddr_in sender;
};

static inline void put(struct packet *p, const void *bytes, size_t length)
{
    CHECK(p->length + length <= sizeof p->bytes);
    memcpy(p->bytes + p->length, bytes, length);
    p->length += length;
}

#define PUT(p, ...)                                                                                \
    put(p, (unsigned char[]){__VA_ARGS__}, sizeof((unsigned char[]){__VA_ARGS__}))

static inline void put32(struct packet *p, uint32_t n) { PUT(p, n >> 24, n >> 16, n >> 8, n); }

/* NULL is a pointer to the first question's name. */
static inline void put_name(struct packet *p, const char *name)
{
    if (!name) {
        PUT(p, 0xc0, HEADER);
        return;
    }
    for (size_t length; (length = strcspn(name, ".")); name += length + (name[length] == '.')) {
        PUT(p, length);
        put(p, name, length);
    }
    PUT(p, 0);
}

static inline void put_record(struct packet *p, int section, const char *owner, int type,
                              uint32_t ttl, const void *data, size_t length)
{
    put_name(p, owner);
    PUT(p, 0, type, 0, 1);
    put32(p, ttl);
    PUT(p, length >> 8, length);
    put(p, data, length);
    p->bytes[section]++;
}

/* Answers with 192.0.2.`last` or 2001:db8::`last`, whichever was asked for. */
static inline void put_address(struct packet *p, int last, uint32_t ttl)
{
    if (p->type == AAAA)
        put_record(p, ANSWER, NULL, AAAA, ttl, (unsigned char[]){32, 1, 13, 184, [15] = last}, 16);
    else
        put_record(p, ANSWER, NULL, A, ttl, (unsigned char[]){192, 0, 2, last}, 4);
}

static inline void put_pointer(struct packet *p, const char *owner, int type, uint32_t ttl,
                               const char *target)
{
    struct packet data = {0};
    put_name(&data, target);
    put_record(p, ANSWER, owner, type, ttl, data.bytes, data.length);
}

/* ---- Mocks ---- */

/* Turns the query's header and question into a reply. A length of 0 sends nothing. */
typedef void script(struct packet *reply);

static inline void answers(struct packet *p) { put_address(p, 1, 60); }
static inline void is_silent(struct packet *p) { p->length = 0; }
static inline void has_no_data(UNUSED struct packet *p) {}
static inline void denies(struct packet *p) { p->bytes[3] |= NXDOMAIN; }
static inline void fails(struct packet *p) { p->bytes[3] |= SERVFAIL; }
static inline void refuses(struct packet *p) { p->bytes[3] |= REFUSED; }
static inline void truncates(struct packet *p) { p->bytes[2] |= 2; }

struct mock {
    script *script;
    int port, udp, tcp;
    char address[32];
    int queries;
    /* The last query, and the start of a reply to it. */
    struct packet query, blank_reply;
    /* Connections accepted, those that the resolver has closed, and the latest. */
    int connections, hangups, client;
    bool closes_after_one_query;
};

/* The names that all mocks were asked, each followed by a space. */
static char asked[8192];

static inline struct packet reply_to(struct mock *mock, struct packet p)
{
    size_t at = HEADER;
    for (; p.bytes[at]; at += p.bytes[at] + 1)
        APPEND(p.exact_name, "%s%.*s", at > HEADER ? "." : "", p.bytes[at], p.bytes + at + 1);
    for (size_t i = 0; p.exact_name[i]; i++)
        p.name[i] = tolower((unsigned char)p.exact_name[i]);
    p.type = p.bytes[at + 2];
    APPEND(asked, "%s ", p.name);
    mock->queries++;
    mock->query = p;
    p.length = at + 5;
    memcpy(p.bytes + 2, "\x81\x80\0\1\0\0\0\0\0\0", 10);
    mock->blank_reply = p;
    mock->script(&p);
    return p;
}

static inline void send_reply(int fd, const struct packet *p)
{
    CHECK(sendto(fd, p->bytes, p->length, 0, (struct sockaddr *)&p->sender, sizeof p->sender) > 0);
}

static inline void send_framed(int fd, const struct packet *p)
{
    struct packet frame = {0};
    PUT(&frame, p->length >> 8, p->length);
    put(&frame, p->bytes, p->length);
    CHECK_EQ(write(fd, frame.bytes, frame.length), frame.length);
}

/* Reads a message from a blocking socket. False at the end of the stream. */
static inline bool receive_framed(int fd, struct packet *p)
{
    unsigned char prefix[2];
    if (recv(fd, prefix, 2, MSG_WAITALL) != 2)
        return false;
    p->length = prefix[0] << 8 | prefix[1];
    CHECK(p->length <= sizeof p->bytes);
    CHECK_EQ(recv(fd, p->bytes, p->length, MSG_WAITALL), p->length);
    return true;
}

static inline void on_mock_datagram(evutil_socket_t fd, UNUSED short what, void *mock)
{
    struct packet p = {0};
    socklen_t size = sizeof p.sender;
    ssize_t length = recvfrom(fd, p.bytes, sizeof p.bytes, 0, (struct sockaddr *)&p.sender, &size);
    CHECK(length > HEADER);
    p.length = length;
    p = reply_to(mock, p);
    if (p.length)
        send_reply(fd, &p);
}

static inline void on_mock_stream(evutil_socket_t fd, UNUSED short what, void *arg)
{
    struct mock *mock = arg;
    struct packet p = {.over_tcp = true};
    if (!receive_framed(fd, &p)) {
        mock->hangups++;
        close(fd);
        return;
    }
    p = reply_to(mock, p);
    if (p.length)
        send_framed(fd, &p);
    if (mock->closes_after_one_query)
        shutdown(fd, SHUT_WR);
    else
        event_base_once(base, fd, EV_READ, on_mock_stream, mock, NULL);
}

static inline void on_mock_connection(evutil_socket_t fd, UNUSED short what, void *arg)
{
    struct mock *mock = arg;
    mock->connections++;
    mock->client = accept(fd, NULL, NULL);
    CHECK_EQ(event_base_once(base, mock->client, EV_READ, on_mock_stream, mock, NULL), 0);
}

/* A non-blocking socket on 127.0.0.1, or -1 if `port` is taken. */
static inline int bound_socket(int kind, int port)
{
    struct sockaddr_in address = loopback_address(port);
    int fd = socket(AF_INET, kind | SOCK_NONBLOCK, 0);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

/* What the mocks watch, which does not count as the library's. */
static struct event *mock_events[16];
static int mock_event_count;

static inline void watch_for_mock(int fd, event_callback_fn callback, struct mock *mock)
{
    struct event *event = event_new(base, fd, EV_READ | EV_PERSIST, callback, mock);
    CHECK(event && event_add(event, NULL) == 0);
    mock_events[mock_event_count++] = event;
}

/* It also holds the TCP port of its number, where it refuses connections until serve_tcp(). */
static inline struct mock *new_mock(script *script)
{
    static struct mock mocks[8];
    static size_t count;
    struct mock *mock = &mocks[count++];
    do {
        mock->tcp = bound_socket(SOCK_STREAM, 0);
        mock->port = local_port(mock->tcp);
    } while ((mock->udp = bound_socket(SOCK_DGRAM, mock->port)) < 0);
    mock->script = script;
    snprintf(mock->address, sizeof mock->address, "127.0.0.1:%d", mock->port);
    watch_for_mock(mock->udp, on_mock_datagram, mock);
    return mock;
}

/* From now on the kernel answers "port unreachable". The socket keeps the port from other programs. */
static inline struct mock *close_port(struct mock *mock)
{
    struct sockaddr_in itself = loopback_address(mock->port);
    CHECK_EQ(connect(mock->udp, (struct sockaddr *)&itself, sizeof itself), 0);
    return mock;
}

static inline struct mock *serve_tcp(struct mock *mock)
{
    CHECK_EQ(listen(mock->tcp, 16), 0);
    watch_for_mock(mock->tcp, on_mock_connection, mock);
    return mock;
}

/* ---- The resolver ---- */

static inline void new_resolver(int flags)
{
    CHECK(base || (base = event_base_new()));
    CHECK((dns = evdns_base_new(base, flags)));
    capture_log();
}

static inline struct mock *add_mock(script *script)
{
    struct mock *mock = new_mock(script);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, mock->address), 0);
    return mock;
}

/* Makes a loop, and a resolver whose only server is a new mock. */
static inline struct mock *start(script *script)
{
    new_resolver(0);
    return add_mock(script);
}

static inline void set(const char *option, const char *value)
{
    CHECK_EQ(evdns_base_set_option(dns, option, value), 0);
}

static inline int count_event(UNUSED const struct event_base *b, UNUSED const struct event *event,
                              void *count)
{
    ++*(int *)count;
    return 0;
}

/* How many events keep the loop running, besides the mocks'. */
static inline int events_in_use(void)
{
    int count = 0;
    event_base_foreach_event(base, count_event, &count);
    return count - mock_event_count;
}

static inline void free_loop(void)
{
    while (mock_event_count)
        event_free(mock_events[--mock_event_count]);
    event_base_free(base);
    base = NULL;
}

struct result {
    int calls, error, type, count, ttl;
    /* How many callbacks of any request came before. */
    int order;
    /* The addresses or the name, each followed by a space. */
    char text[2048];
};

static int results_so_far;

static inline void on_result(int error, char type, int count, int ttl, void *data, void *arg)
{
    struct result *result = arg;
    *result = (struct result){result->calls + 1, error, type, count, ttl, results_so_far++, ""};
    CHECK((error == DNS_ERR_NONE) == (data != NULL));
    char text[INET6_ADDRSTRLEN];
    for (int i = 0; i < count; i++)
        APPEND(result->text, "%s ",
               type == DNS_IPv4_A      ? inet_ntop(AF_INET, (char *)data + 4 * i, text, sizeof text)
               : type == DNS_IPv6_AAAA ? inet_ntop(AF_INET6, (char *)data + 16 * i, text, sizeof text)
                                       : *(char **)data);
}

static inline struct evdns_request *ask(const char *name, int flags, struct result *result)
{
    *result = (struct result){0};
    return evdns_base_resolve_ipv4(dns, name, flags, on_result, result);
}

/* Afterwards `asked` lists the queries that this took. */
static inline struct result resolve_with(const char *name, int flags)
{
    struct result result;
    asked[0] = 0;
    CHECK(ask(name, flags, &result));
    RUN_UNTIL(result.calls);
    CHECK_EQ(result.calls, 1);
    return result;
}

static inline struct result resolve(const char *name) { return resolve_with(name, 0); }

#define CHECK_RESOLVES(name, addresses)                                                            \
    do {                                                                                           \
        struct result resolved = resolve(name);                                                    \
        CHECK_EQ(resolved.error, DNS_ERR_NONE);                                                    \
        CHECK_STR(resolved.text, addresses);                                                       \
    } while (0)

/* The queries that it takes to resolve `name`. */
static inline const char *queries_for(const char *name)
{
    resolve(name);
    return asked;
}

/* ---- evdns_getaddrinfo ---- */

struct found {
    int calls, error;
    /* Each element as `address:port/tcp`, then `=name` if it has one, then a space. */
    char text[1024];
};

static inline void on_found(int error, struct evutil_addrinfo *list, void *arg)
{
    struct found *found = arg;
    *found = (struct found){found->calls + 1, error, ""};
    CHECK((error == 0) == (list != NULL));
    for (struct evutil_addrinfo *e = list; e; e = e->ai_next) {
        char host[64], port[8];
        CHECK_EQ(e->ai_family, e->ai_addr->sa_family);
        CHECK_EQ(getnameinfo(e->ai_addr, e->ai_addrlen, host, sizeof host, port, sizeof port,
                             NI_NUMERICHOST | NI_NUMERICSERV),
                 0);
        bool tcp = e->ai_socktype == SOCK_STREAM && e->ai_protocol == IPPROTO_TCP;
        bool udp = e->ai_socktype == SOCK_DGRAM && e->ai_protocol == IPPROTO_UDP;
        APPEND(found->text, "%s:%s/%s%s%s ", host, port, tcp ? "tcp" : udp ? "udp" : "other",
               e->ai_canonname ? "=" : "", e->ai_canonname ? e->ai_canonname : "");
    }
    if (list)
        evutil_freeaddrinfo(list);
}

#define HINTS(...) (&(struct evutil_addrinfo){__VA_ARGS__})
#define STREAM(...) HINTS(.ai_socktype = SOCK_STREAM, __VA_ARGS__)

static inline struct evdns_getaddrinfo_request *begin_lookup(const char *host, struct found *found)
{
    *found = (struct found){0};
    return evdns_getaddrinfo(dns, host, "80", STREAM(), on_found, found);
}

/* The result lasts until the next call. `answered_at_once` tells whether the loop was needed. */
static bool answered_at_once;

static inline struct found *look_up(const char *host, const char *service,
                                    const struct evutil_addrinfo *hints)
{
    static struct found found;
    found = (struct found){0};
    asked[0] = 0;
    answered_at_once = !evdns_getaddrinfo(dns, host, service, hints, on_found, &found);
    CHECK_EQ(found.calls, answered_at_once);
    RUN_UNTIL(found.calls);
    CHECK_EQ(found.calls, 1);
    return &found;
}

static inline const char *addresses_of(const char *host)
{
    return look_up(host, "80", STREAM())->text;
}

/* ---- Files ---- */

static inline int parse_resolv_conf(int flags, const char *text)
{
    write_file("resolv.conf", text, strlen(text));
    return evdns_base_resolv_conf_parse(dns, flags | DNS_OPTION_NAMESERVERS_NO_DEFAULT,
                                        "resolv.conf");
}

static inline void load_hosts(const char *text)
{
    write_file("hosts", text, strlen(text));
    CHECK_EQ(evdns_base_load_hosts(dns, "hosts"), 0);
}

#endif
