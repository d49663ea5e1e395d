/*
 * The resolver, against a mock name server that answers well, oddly, in part or not at all.
 *
 * Timeouts that expire together may do so in any order, so each step's queries are sorted, and its
 * results are traced in the order of the lookups.
 */
#include "dns_messages.h"

#include <ctype.h>

enum { MOST_LOOKUPS = 6, MOST_QUERIES = 64 };

static struct lookup {
    struct evdns_request *request;
    struct evdns_getaddrinfo_request *address_request;
    struct evbuffer *results;
    bool asks_both_families;
} lookups[MOST_LOOKUPS];

static struct event_base *base;
static struct evdns_base *resolver;
static struct datagram queries[MOST_QUERIES];
static int lookup_count, query_count, server;
static bool has_search_list, randomizes_case;

/*
 * The libraries draw query IDs from these two. Random IDs would now and then collide, so that a
 * late or damaged reply passed for another query's, in one library alone.
 */
void arc4random_buf(void *bytes, size_t size)
{
    static unsigned char draws;
    memset(bytes, ++draws, size);
}

ssize_t getrandom(void *bytes, size_t size, UNUSED unsigned flags)
{
    arc4random_buf(bytes, size);
    return (ssize_t)size;
}

static void on_resolved(int result, char type, int count, int ttl, void *answers, void *argument)
{
    struct lookup *lookup = argument;
    const char *text = count == 0        ? ""
                       : type == DNS_PTR ? shown_text(*(char **)answers)
                                         : shown(answers, count * (type == DNS_IPv4_A ? 4 : 16));
    evbuffer_add_printf(lookup->results, " at %lld: %d, type %d, count %d, ttl %d %s",
                        (long long)now_us(), result, type, count, ttl, text);
    lookup->request = NULL;
}

static void on_addresses(int result, struct evutil_addrinfo *list, void *argument)
{
    struct lookup *lookup = argument;
    /* Eventide tells temporary failures apart, and weighs those of two families by their kind. */
    if (result == EVUTIL_EAI_AGAIN || (result == EVUTIL_EAI_NONAME && lookup->asks_both_families))
        result = EVUTIL_EAI_FAIL;
    evbuffer_add_printf(lookup->results, " at %lld: %d", (long long)now_us(), result);
    for (struct evutil_addrinfo *each = list; each; each = each->ai_next)
        evbuffer_add_printf(lookup->results, ", %d/%d/%d %s %s", each->ai_family, each->ai_socktype,
                            each->ai_protocol, shown(each->ai_addr, each->ai_addrlen),
                            shown_text(each->ai_canonname));
    if (list)
        evutil_freeaddrinfo(list);
    lookup->address_request = NULL;
}

static void look_up(void)
{
    if (lookup_count == MOST_LOOKUPS)
        return;
    struct lookup *lookup = &lookups[lookup_count];
    *lookup = (struct lookup){.results = evbuffer_new()};
    /* A name of its own makes each lookup's queries sort apart. */
    char name[80];
    sprintf(name, "n%d%s", lookup_count, any_name());
    int kind = below(5), flags = one_in(4) ? DNS_QUERY_NO_SEARCH : 0;
    struct in6_addr address = {.s6_addr = {10, lookup_count, 255, 7}};
    struct evutil_addrinfo hints = {.ai_family = ONE_OF(AF_UNSPEC, AF_UNSPEC, AF_INET, AF_INET6),
                                    .ai_socktype = ONE_OF(0, SOCK_STREAM, SOCK_DGRAM),
                                    .ai_flags =
                                        has_search_list ? 0 : ONE_OF(0, EVUTIL_AI_CANONNAME)};
    /* libevent takes each family through the search list alone. */
    if (has_search_list && hints.ai_family == AF_UNSPEC)
        hints.ai_family = AF_INET;
    lookup->asks_both_families = hints.ai_family == AF_UNSPEC;
    trace("lookup %d of kind %d for %s, flags %x, family %d", lookup_count++, kind, name, flags,
          hints.ai_family);
    if (kind < 2)
        lookup->request = (kind ? evdns_base_resolve_ipv6 : evdns_base_resolve_ipv4)(
            resolver, name, flags, on_resolved, lookup);
    else if (kind > 2)
        lookup->address_request =
            evdns_getaddrinfo(resolver, one_in(10) ? ANY_TEXT(NULL, "1.2.3.4", "::2") : name,
                              ANY_TEXT(NULL, "80"), &hints, on_addresses, lookup);
    else if (one_in(2))
        lookup->request = evdns_base_resolve_reverse(resolver, (struct in_addr *)&address, flags,
                                                     on_resolved, lookup);
    else
        lookup->request =
            evdns_base_resolve_reverse_ipv6(resolver, &address, flags, on_resolved, lookup);
}

static void cancel_lookup(struct lookup *lookup)
{
    if (lookup->request)
        evdns_cancel_request(resolver, lookup->request);
    if (lookup->address_request)
        evdns_getaddrinfo_cancel(lookup->address_request);
}

static void cancel(void)
{
    int number = below(lookup_count);
    trace("cancel lookup %d", number);
    cancel_lookup(&lookups[number]);
}

static void put_record(struct datagram *reply, int type, bool has_alias)
{
    /* libevent overlooks the TTL of a CNAME. */
    uint32_t ttl = type == TYPE_CNAME ? 9999 : ONE_OF(0, 1, 60, 300, 9999);
    /* libevent takes the records of any owner. */
    if (type == TYPE_CNAME || !has_alias || one_in(2))
        put_number(reply, POINTER_TO_QUESTION, 2);
    else
        put_name(reply, "real.test");
    put_number(reply, type, 2);
    put_number(reply, type != TYPE_CNAME && type != TYPE_SOA && one_in(15) ? 3 : CLASS_IN, 2);
    put_number(reply, ttl, 4);
    size_t start = reply->length += 2;
    int words = type == TYPE_AAAA                    ? 4
                : type == TYPE_SOA                   ? 5
                : type == TYPE_A || type == TYPE_TXT ? 1 + one_in(8)
                                                     : 0;
    for (int names = type == TYPE_SOA ? 2 : words == 0; names > 0; names--)
        put_name(reply, type == TYPE_CNAME ? "Real.test" : any_name());
    while (words-- > 0)
        put_number(reply, below(500), 4);
    reply->bytes[start - 1] = (unsigned char)(reply->length - start);
    reply->bytes[start - 2] = 0;
}

static void answer(void)
{
    if (query_count == 0)
        return;
    int chosen = below(query_count);
    struct datagram reply = queries[chosen];
    if (!one_in(5))
        queries[chosen] = queries[--query_count];
    int type = reply.bytes[reply.length - 3], code = one_in(3) ? ONE_OF(1, 2, 3, 3, 3, 4, 5, 9) : 0;
    /* SERVFAIL ends libevent's search. */
    if (code == 2 && has_search_list)
        code = 3;
    /* As in a real zone, a name is an alias in every reply or in none. */
    int has_alias = code == 0 && reply.bytes[HEADER_SIZE] % 3 == 1;
    int answers = code == 0 ? has_alias + below(4) : 0, has_authority = one_in(3);
    size_t question_end = reply.length;
    reply.bytes[0] ^= one_in(30) ? 0x55 : 0;
    reply.length = 2;
    put_number(
        &reply,
        ONE_OF(0x8180, 0x8180, 0x8180, 0x8180, 0x8180, 0x8180, 0x8500, 0x8380, 0x0100) | code, 2);
    put_number(&reply, 1, 2);
    put_number(&reply, has_alias + answers, 2);
    put_number(&reply, has_authority, 2);
    reply.length = question_end;
    if (has_alias)
        put_record(&reply, TYPE_CNAME, true);
    for (int i = 0; i < answers; i++)
        put_record(&reply, one_in(6) ? ONE_OF(TYPE_A, TYPE_AAAA, TYPE_TXT) : type, has_alias);
    if (has_authority)
        put_record(&reply, TYPE_SOA, false);
    send_datagram(server, &reply, 2);
    trace("the server answers query %d with %s, then %zd bytes: %s", chosen,
          shown(reply.bytes + 2, 8), (ssize_t)(reply.length - question_end),
          shown(reply.bytes + question_end,
                reply.length > question_end ? reply.length - question_end : 0));
}

static void wait_a_while(void)
{
    struct timeval delay = duration(1000 * (1 + below(3000)));
    trace("wait");
    event_base_loopexit(base, &delay);
    event_base_dispatch(base);
}

/* The query without its ID and any random case. */
static const char *shown_query(const struct datagram *query)
{
    unsigned char bytes[sizeof query->bytes];
    for (size_t i = 0; i < query->length; i++)
        bytes[i] = randomizes_case ? tolower(query->bytes[i]) : query->bytes[i];
    return shown(bytes + 2, query->length - 2);
}

static int by_question(const void *left, const void *right)
{
    return strcmp(shown_query(left), shown_query(right));
}

static void observe(void)
{
    settle(base);
    int first = query_count;
    while (query_count < MOST_QUERIES && receive_datagram(server, &queries[query_count]))
        query_count++;
    qsort(queries + first, query_count - first, sizeof *queries, by_question);
    for (int i = first; i < query_count; i++)
        trace("  query %d is %s", i, shown_query(&queries[i]));
    for (int i = 0; i < lookup_count; i++) {
        int length = (int)evbuffer_get_length(lookups[i].results);
        if (length > 0)
            trace("  lookup %d ends%.*s", i, length, evbuffer_pullup(lookups[i].results, -1));
        evbuffer_drain(lookups[i].results, length);
    }
}

static void set_option(const char *name, const char *value)
{
    trace("option %s %s: %d", name, value, evdns_base_set_option(resolver, name, value));
}

static void configure(void)
{
    struct sockaddr_in address;
    server = open_udp(0, &address);
    evdns_base_nameserver_sockaddr_add(resolver, (struct sockaddr *)&address, sizeof address, 0);
    has_search_list = one_in(2);
    for (int domains = has_search_list * (1 + below(2)); domains > 0; domains--)
        evdns_base_search_add(resolver, ANY_TEXT("one.test", ".two.test", "Three"));
    randomizes_case = one_in(2);
    set_option("randomize-case", randomizes_case ? "1" : "0");
    set_option("ndots:", ANY_TEXT("0", "1", "2", "x"));
    set_option("timeout", ANY_TEXT("1", "0.75", "5", "0"));
    set_option("attempts", ANY_TEXT("1", "2", "3"));
    /* Never reached: libevent starts this wait after any error too. */
    set_option("getaddrinfo-allow-skew", "3600");
    set_option("initial-probe-timeout", "3600");
}

void play_dns_resolver(void)
{
    static const struct action ACTIONS[] = {
        {15, answer}, {5, look_up}, {1, cancel}, {3, wait_a_while}};
    base = new_base(NULL);
    resolver = evdns_base_new(base, 0);
    lookup_count = query_count = 0;
    configure();
    look_up();
    for (int step = 0; step < 25; step++) {
        observe();
        perform_one(ACTIONS, COUNT(ACTIONS));
    }
    observe();
    for (int i = 0; i < lookup_count; i++)
        cancel_lookup(&lookups[i]);
    observe();
    evdns_base_free(resolver, 0);
    for (int i = 0; i < lookup_count; i++)
        evbuffer_free(lookups[i].results);
    event_base_free(base);
    close(server);
}
