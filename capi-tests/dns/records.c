/* Lookups of SRV, MX and TXT records. */
#include "support.h"

#ifdef EVENTIDE_VERSION
#include <event2/eventide.h>

typedef struct evdns_request *resolve_fn(struct evdns_base *, const char *, int, evdns_callback_type,
                                         void *);
static resolve_fn *const every_kind[] = {eventide_dns_resolve_srv, eventide_dns_resolve_mx,
                                         eventide_dns_resolve_txt};

static void on_records(int error, char type, int count, int ttl, void *records, void *arg)
{
    struct result *result = arg;
    const struct eventide_dns_srv *srv = records;
    const struct eventide_dns_mx *mx = records;
    const struct eventide_dns_txt *txt = records;
    *result = (struct result){result->calls + 1, error, type, count, ttl, 0, ""};
    CHECK((error == DNS_ERR_NONE) == (records != NULL));
    for (int i = 0; i < count; i++) {
        if (type == EVENTIDE_DNS_SRV)
            APPEND(result->text, "%s:%d,%d,%d ", srv[i].target, srv[i].port, srv[i].priority,
                   srv[i].weight);
        else if (type == EVENTIDE_DNS_MX)
            APPEND(result->text, "%s,%d ", mx[i].exchange, mx[i].preference);
        else if (type == EVENTIDE_DNS_TXT && txt[i].text[txt[i].length] == 0)
            APPEND(result->text, "%.20s,%zu ", txt[i].text, txt[i].length);
    }
}

static struct result records_of(resolve_fn *resolve_records, const char *name)
{
    struct result result = {0};
    CHECK(resolve_records(dns, name, 0, on_records, &result));
    RUN_UNTIL(result.calls);
    return result;
}

static void put_srv(struct packet *p, const char *owner, int priority, int weight, const char *target)
{
    struct packet data = {0};
    PUT(&data, 0, priority, 0, weight, 993 >> 8, 993 & 0xff);
    put_name(&data, target);
    put_record(p, ANSWER, owner, SRV, 60, data.bytes, data.length);
}

static void put_mx(struct packet *p, int preference, const char *exchange)
{
    struct packet data = {0};
    PUT(&data, preference >> 8, preference);
    put_name(&data, exchange);
    put_record(p, ANSWER, NULL, MX, preference, data.bytes, data.length);
}

static void knows_a_zone(struct packet *p)
{
    if (strcmp(p->name, "h.test") != 0)
        return denies(p);
    put_pointer(p, NULL, CNAME, 600, "real.test");
    put_srv(p, "real.test", 20, 0, "spare.test");
    put_srv(p, "stray.test", 1, 0, "stray.test");
    put_srv(p, "real.test", 10, 5, "Main.test");
    put_mx(p, 300, "spare.test");
    put_mx(p, 30, NULL);
    put_record(p, ANSWER, NULL, TXT, 60, "\3v=a\4 -b;", 9);
    put_record(p, ANSWER, NULL, TXT, 60, "\3a\0b", 4);
    put_record(p, ANSWER, NULL, TXT, 60, "", 1);
}

EXTENSION(each_kind_of_record_is_searched_for_and_delivered_in_order)
{
    start(knows_a_zone);
    set("randomize-case", "0");
    evdns_base_search_add(dns, "test");
    evdns_base_search_add(dns, "wrong");
    struct result srv = records_of(eventide_dns_resolve_srv, "h");
    CHECK_STR(srv.text, "Main.test:993,10,5 spare.test:993,20,0 ");
    struct result mx = records_of(eventide_dns_resolve_mx, "h");
    CHECK_STR(mx.text, "h.test,30 spare.test,300 ");
    CHECK_EQ(mx.ttl, 30);
    CHECK_STR(records_of(eventide_dns_resolve_txt, "h").text, "v=a -b;,7 a,3 ,0 ");
}

static void shares_the_load(struct packet *p)
{
    put_srv(p, NULL, 1, 0, "idle");
    put_srv(p, NULL, 1, 10, "light");
    put_srv(p, NULL, 1, 30, "heavy");
    put_mx(p, 1, "heavy");
    put_mx(p, 1, "light");
}

/* The bounds are over six standard deviations from what the weights give. */
EXTENSION(equal_priorities_come_first_in_proportion_to_their_weights)
{
    int heavy_srv = 0, idle_srv = 0, heavy_mx = 0;
    start(shares_the_load);
    for (int i = 0; i < 800; i++) {
        struct result srv = records_of(eventide_dns_resolve_srv, "h");
        CHECK(strstr(srv.text, "idle") && strstr(srv.text, "light") && strstr(srv.text, "heavy"));
        heavy_srv += srv.text[0] == 'h';
        idle_srv += srv.text[0] == 'i';
        heavy_mx += records_of(eventide_dns_resolve_mx, "h").text[0] == 'h';
    }
    CHECK(abs(heavy_srv - 600) < 80 && idle_srv < 10 && abs(heavy_mx - 400) < 90);
}

static void offers_no_service(struct packet *p)
{
    put_srv(p, NULL, 0, 0, "");
    put_mx(p, 0, "");
}

EXTENSION(a_domain_without_the_service_names_the_root)
{
    start(offers_no_service);
    CHECK_STR(records_of(eventide_dns_resolve_srv, "h").text, ":993,0,0 ");
    CHECK_STR(records_of(eventide_dns_resolve_mx, "h").text, ",0 ");
    CHECK_EQ(records_of(eventide_dns_resolve_txt, "h").error, DNS_ERR_NODATA);
}

static void has_many_long_records(struct packet *p)
{
    if (!p->over_tcp)
        return truncates(p);
    for (int i = 0; i < 100; i++)
        put_srv(p, NULL, i, 0, "s");
    put_record(p, ANSWER, NULL, TXT, 60, (unsigned char[768]){255, [256] = 255, [512] = 255}, 768);
}

EXTENSION(records_beyond_a_datagram_all_come_over_tcp)
{
    serve_tcp(start(has_many_long_records));
    CHECK_EQ(records_of(eventide_dns_resolve_srv, "h").count, 100);
    CHECK_STR(records_of(eventide_dns_resolve_txt, "h").text, ",765 ");
}

#define DATA(text) text, sizeof text - 1
static const struct lie {
    resolve_fn *resolve;
    const char *data;
    size_t length;
} lies[] = {
    {eventide_dns_resolve_srv, DATA("\0\1\0\1\0")},         /* No room for the port. */
    {eventide_dns_resolve_srv, DATA("\0\1\0\1\0\1\1a")},    /* The name runs on past the data. */
    {eventide_dns_resolve_srv, DATA("\0\1\0\1\0\1\0x")},    /* Bytes follow the name. */
    {eventide_dns_resolve_mx, DATA("\0\1\xc0\x21")},        /* The name points to itself. */
    {eventide_dns_resolve_mx, DATA("\0\1\3a\0b\0")},        /* As text, it would be another host. */
    {eventide_dns_resolve_mx, DATA("\0\1\3a.b\0")},         /* So would this. */
    {eventide_dns_resolve_mx, DATA("\0\1\4a\r\nb\0")},      /* It would break a line. */
    {eventide_dns_resolve_txt, DATA("\1a\2b")},             /* A string runs on past the data. */
}, *lie;

static void tells_the_lie(struct packet *p)
{
    put_record(p, ANSWER, NULL, p->type, 60, lie->data, lie->length);
    PUT(p, 0, 0, 0, 0);
}

EXTENSION(a_damaged_record_fails_the_lookup)
{
    start(tells_the_lie);
    for (lie = lies; lie < lies + COUNT_OF(lies); lie++)
        if (records_of(lie->resolve, "h").error != DNS_ERR_UNKNOWN)
            FAIL("lie %td was believed", lie - lies);
}

static struct mock *mock;

/* Over TCP it promises a reply and sends only its start. */
static void breaks_off(struct packet *p)
{
    if (!p->over_tcp)
        return truncates(p);
    CHECK_EQ(write(mock->client, "\0\x40\0\0", 4), 4);
    is_silent(p);
}

EXTENSION(a_server_that_stalls_or_resets_ends_the_lookup)
{
    mock = serve_tcp(start(is_silent));
    for (size_t i = 0; i < COUNT_OF(every_kind); i++) {
        mock->script = is_silent;
        set("timeout", "0.01");
        CHECK_EQ(records_of(every_kind[i], "h").error, DNS_ERR_TIMEOUT);
        mock->script = breaks_off;
        set("timeout", "0.2");
        CHECK_EQ(records_of(every_kind[i], "h").error, DNS_ERR_TRUNCATED);
    }

    struct result result = {0};
    struct mock *resetting = new_mock(truncates);
    new_resolver(0);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, resetting->address), 0);
    CHECK_EQ(listen(resetting->tcp, 1), 0);
    set("timeout", "100");
    CHECK(eventide_dns_resolve_srv(dns, "h", 0, on_records, &result));
    int peer;
    RUN_UNTIL((peer = accept(resetting->tcp, NULL, NULL)) >= 0);
    setsockopt(peer, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(peer);
    RUN_UNTIL(result.calls);
    CHECK_EQ(result.error, DNS_ERR_TRUNCATED);
}

EXTENSION(a_lookup_of_records_can_be_cancelled_and_survives_any_failed_allocation)
{
    count_allocations();
    start(knows_a_zone);
    for (size_t i = 0; i < COUNT_OF(every_kind); i++) {
        struct result result = {0};
        evdns_cancel_request(dns, every_kind[i](dns, "h.test", 0, on_records, &result));
        RUN_UNTIL(result.calls);
        CHECK_EQ(result.error, DNS_ERR_CANCEL);
        bool refused = true;
        for (long budget = 0; refused; budget++) {
            result = (struct result){0};
            fail_allocations_after(budget);
            bool started = every_kind[i](dns, "h.test", 0, on_records, &result);
            while (started && !result.calls)
                event_base_loop(base, EVLOOP_ONCE);
            refused = allow_allocations();
            CHECK(result.count >= 2 || (refused && (!started || result.error)));
        }
    }
    evdns_base_free(dns, 0);
    free_loop();
    CHECK_EQ(live_allocations(), 0);
}
#endif
