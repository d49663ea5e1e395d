/* evdns_getaddrinfo and its cache. */
#include "support.h"

/* The first two letters of the name say what IPv4 and IPv6 get. */
static void acts_by_letter(struct packet *p)
{
    switch (p->name[p->type == AAAA]) {
    case 'a': put_address(p, 2, 60), put_address(p, 1, 60); break;
    case 'd': denies(p); break;
    case 'e': has_no_data(p); break;
    case 'f': fails(p); break;
    default: is_silent(p);
    }
}

/* The error of a lookup that must end inside the call. */
static int error_at_once(const char *host, const char *service, const struct evutil_addrinfo *hints)
{
    int error = look_up(host, service, hints)->error;
    CHECK(answered_at_once);
    return error;
}

TEST(bad_arguments_are_reported_inside_the_call)
{
    char long_label[80] = "";
    APPEND(long_label, "%064d", 9);
    CHECK_EQ(error_at_once("h", "80", NULL), EVUTIL_EAI_FAIL);
    start(answers);
    CHECK_EQ(error_at_once("h", "80", HINTS(.ai_flags = EVUTIL_AI_NUMERICHOST)), EVUTIL_EAI_NONAME);
    CHECK_EQ(error_at_once(NULL, NULL, NULL), EVUTIL_EAI_NONAME);
    CHECK_EQ(error_at_once("h", "80", HINTS(.ai_family = AF_UNIX)), EVUTIL_EAI_FAMILY);
    CHECK_EQ(error_at_once("h", "no-such-service", NULL), EVUTIL_EAI_NONAME);
    CHECK_EQ(error_at_once("h", "65536", NULL), EVUTIL_EAI_NONAME);
    CHECK_EQ(error_at_once("h", "http", HINTS(.ai_flags = EVUTIL_AI_NUMERICSERV)), EVUTIL_EAI_NONAME);
    CHECK_EQ(error_at_once(long_label, "80", NULL), EVUTIL_EAI_FAIL);
}

TEST(no_host_means_this_machine)
{
    new_resolver(0);
    CHECK_STR(addresses_of(NULL), "127.0.0.1:80/tcp ::1:80/tcp ");
    CHECK_STR(look_up(NULL, "1", STREAM(.ai_flags = EVUTIL_AI_PASSIVE))->text, "0.0.0.0:1/tcp :::1/tcp ");
    CHECK_STR(look_up(NULL, "1", STREAM(.ai_family = AF_INET6))->text, "::1:1/tcp ");
}

TEST(a_numeric_host_of_a_permitted_family_is_its_own_answer)
{
    start(denies);
    CHECK_STR(look_up("192.0.2.9", NULL, NULL)->text, "192.0.2.9:0/tcp 192.0.2.9:0/udp ");
    if (!ON_WINDOWS)
        CHECK_STR(addresses_of("fe80::1%lo"), "fe80::1%lo:80/tcp ");
    /* With this flag the answer is the system's, and Winsock's names no protocol, and musl's a host. */
    CHECK_STR(look_up("::1", "7", STREAM(.ai_flags = EVUTIL_AI_NUMERICHOST))->text,
              ON_WINDOWS ? "::1:7/other " : ON_MUSL ? "::1:7/tcp=::1 " : "::1:7/tcp ");
    CHECK(answered_at_once);
    look_up("192.0.2.9", NULL, HINTS(.ai_family = AF_INET6));
    CHECK_STR(asked, "192.0.2.9 ");
}

TEST(the_type_and_the_protocol_imply_each_other)
{
    new_resolver(0);
    CHECK_STR(look_up("::1", "7", HINTS(.ai_protocol = IPPROTO_UDP))->text, "::1:7/udp ");
    CHECK_STR(look_up("::1", "7", HINTS(.ai_socktype = SOCK_DGRAM))->text, "::1:7/udp ");
    if (getservbyname("http", "tcp"))
        CHECK_STR(look_up("::1", "http", HINTS(.ai_protocol = IPPROTO_TCP))->text, "::1:80/tcp ");
}

static struct packet held;

static void answers_ipv4_last(struct packet *p)
{
    acts_by_letter(p);
    if (p->type == A) {
        held = *p;
        is_silent(p);
    }
}

TEST(ipv4_addresses_come_first_whichever_reply_does)
{
    struct found found;
    struct mock *mock = start(answers_ipv4_last);
    begin_lookup("aa", &found);
    RUN_UNTIL(mock->queries == 2);
    CHECK_EQ(mock->query.type, AAAA);
    send_reply(mock->udp, &held);
    RUN_UNTIL(found.calls);
    CHECK_STR(found.text, "192.0.2.2:80/tcp 192.0.2.1:80/tcp 2001:db8::2:80/tcp 2001:db8::1:80/tcp ");
}

TEST(each_family_asked_for_goes_through_the_search_list)
{
    start(denies);
    evdns_base_search_add(dns, "test");
    look_up("h", NULL, NULL);
    CHECK_STR(asked, "h.test h.test h h ");
    look_up("h", NULL, HINTS(.ai_family = AF_INET6));
    CHECK_STR(asked, "h.test h ");
}

TEST(a_lookup_succeeds_if_either_family_does)
{
    start(acts_by_letter);
    CHECK_STR(addresses_of("ad"), "192.0.2.2:80/tcp 192.0.2.1:80/tcp ");
    CHECK_STR(addresses_of("fa"), "2001:db8::2:80/tcp 2001:db8::1:80/tcp ");
    CHECK_EQ(look_up("dd", NULL, NULL)->error, EVUTIL_EAI_NONAME);
    CHECK_EQ(look_up("ee", NULL, NULL)->error, EVUTIL_EAI_FAIL);
    CHECK_EQ(look_up("ed", NULL, NULL)->error, EVUTIL_EAI_NONAME);
    CHECK_EQ(look_up("de", NULL, NULL)->error, EVUTIL_EAI_FAIL);
}

DIFFERENCE(a_temporary_failure_says_to_try_again)
{
    start(acts_by_letter);
    CHECK_EQ(look_up("ff", NULL, NULL)->error, EVUTIL_EAI_AGAIN);
    CHECK_EQ(look_up("fe", NULL, NULL)->error, EVUTIL_EAI_AGAIN);
    set("timeout", "0.02");
    CHECK_EQ(look_up("ss", NULL, NULL)->error, EVUTIL_EAI_AGAIN);
}

static void loses_the_first_ipv4_query(struct packet *p)
{
    static bool has_lost_one;
    (p->type == AAAA ? has_no_data : has_lost_one ? answers : is_silent)(p);
    has_lost_one |= p->type == A;
}

DIFFERENCE(a_family_without_addresses_does_not_cut_the_other_short)
{
    start(loses_the_first_ipv4_query);
    set("timeout", "0.2");
    set("getaddrinfo-allow-skew", "0.01");
    CHECK_STR(addresses_of("h"), "192.0.2.1:80/tcp ");
}

DIFFERENCE(both_queries_of_a_lookup_go_to_one_server)
{
    struct mock *first = start(answers), *second = add_mock(answers);
    addresses_of("a");
    CHECK(first->queries == 2 && second->queries == 0);
    second->script = is_silent;
    set("timeout", "0.3");
    CHECK_STR(addresses_of("b"), "192.0.2.1:80/tcp 2001:db8::1:80/tcp ");
    CHECK_EQ(second->queries, 2);
}

TEST(the_slower_family_is_given_up_after_the_skew)
{
    start(acts_by_letter);
    set("timeout", "100");
    set("getaddrinfo-allow-skew", "0.03");
    double began = now_ms();
    CHECK_STR(addresses_of("as"), "192.0.2.2:80/tcp 192.0.2.1:80/tcp ");
    CHECK(now_ms() - began >= 25);
    CHECK_EQ(look_up("sd", NULL, NULL)->error, EVUTIL_EAI_NONAME);
    CHECK_EQ(events_in_use(), 1);
}

TEST(a_cancelled_lookup_is_called_back_once_and_later)
{
    struct found found;
    start(acts_by_letter);
    struct evdns_getaddrinfo_request *request = begin_lookup("as", &found);
    resolve("aa");
    evdns_getaddrinfo_cancel(request);
    CHECK_EQ(found.calls, 0);
    run_for(10);
    CHECK(found.calls == 1 && found.error == EVUTIL_EAI_CANCEL);
}

static void knows_aliases(struct packet *p)
{
    if (strstr(p->name, "wrong"))
        return denies(p);
    answers(p);
    put_pointer(p, "alias", CNAME, 60, "Real.Test");
}

static void knows_a_chain(struct packet *p)
{
    knows_aliases(p);
    put_pointer(p, NULL, CNAME, 60, "ALIAS");
}

static void knows_a_loop(struct packet *p)
{
    answers(p);
    put_pointer(p, NULL, CNAME, 60, "loop");
}

TEST(the_first_element_gets_the_canonical_name)
{
    struct mock *mock = start(knows_aliases);
    struct evutil_addrinfo *hints = STREAM(.ai_flags = EVUTIL_AI_CANONNAME);
    CHECK_STR(look_up("alias", "1", hints)->text, "192.0.2.1:1/tcp=Real.Test 2001:db8::1:1/tcp ");
    CHECK_STR(look_up("alias", "1", STREAM())->text, "192.0.2.1:1/tcp 2001:db8::1:1/tcp ");
    mock->script = answers;
    CHECK_STR(look_up("plain", "1", hints)->text, "192.0.2.1:1/tcp 2001:db8::1:1/tcp ");
    mock->script = knows_a_loop;
    CHECK_CONTAINS(look_up("loop", "1", hints)->text, "=loop ");
}

DIFFERENCE(the_canonical_name_is_the_end_of_the_chain)
{
    start(knows_a_chain);
    evdns_base_search_add(dns, "wrong");
    CHECK_CONTAINS(look_up("h", "1", STREAM(.ai_flags = EVUTIL_AI_CANONNAME))->text, "=Real.Test ");
}

static void cuts_the_alias_off(struct packet *p)
{
    knows_aliases(p);
    p->length -= 3;
}

DIFFERENCE(a_damaged_alias_costs_only_the_canonical_name)
{
    start(cuts_the_alias_off);
    CHECK_STR(look_up("alias", "1", STREAM(.ai_flags = EVUTIL_AI_CANONNAME))->text,
              "192.0.2.1:1/tcp 2001:db8::1:1/tcp ");
}

static void has_an_alias_in_place_of_ipv4(struct packet *p)
{
    if (p->type == A)
        put_pointer(p, NULL, CNAME, 60, "elsewhere");
    else
        answers(p);
}

DIFFERENCE(a_reply_without_addresses_gives_no_canonical_name)
{
    start(has_an_alias_in_place_of_ipv4);
    CHECK_STR(look_up("h", "1", STREAM(.ai_flags = EVUTIL_AI_CANONNAME))->text, "2001:db8::1:1/tcp ");
}

#ifndef _WIN32 /* it has no getifaddrs to stand in for */
#include <ifaddrs.h>

/* These stand in for libc's, on a machine with IPv4 and only link-local IPv6. */
int getifaddrs(struct ifaddrs **list)
{
    static struct sockaddr_in v4 = {.sin_family = AF_INET};
    static struct sockaddr_in6 v6 = {.sin6_family = AF_INET6};
    static struct ifaddrs last = {.ifa_addr = (struct sockaddr *)&v6};
    static struct ifaddrs first = {.ifa_addr = (struct sockaddr *)&v4, .ifa_next = &last};
    inet_pton(AF_INET, "192.0.2.5", &v4.sin_addr);
    inet_pton(AF_INET6, "fe80::5", &v6.sin6_addr);
    *list = &first;
    return 0;
}

void freeifaddrs(UNUSED struct ifaddrs *list) {}

TEST(addrconfig_asks_only_for_a_family_that_the_machine_has)
{
    start(answers);
    struct evutil_addrinfo *hints = STREAM(.ai_flags = EVUTIL_AI_ADDRCONFIG);
    CHECK_STR(look_up("h", "1", hints)->text, "192.0.2.1:1/tcp ");
    CHECK_STR(look_up(NULL, "1", hints)->text, "127.0.0.1:1/tcp ");
}
#endif

#ifdef EVENTIDE_VERSION
static void cache(const char *name, const char *address, int ttl)
{
    struct evutil_addrinfo *list;
    CHECK_EQ(evutil_getaddrinfo(address, "9", HINTS(.ai_flags = EVUTIL_AI_NUMERICHOST), &list), 0);
    evdns_cache_write(dns, (char *)name, list, ttl);
    evutil_freeaddrinfo(list);
}

static struct found *cached(const char *name, struct evutil_addrinfo *hints)
{
    static struct found found;
    struct evutil_addrinfo *list = NULL;
    int error = evdns_cache_lookup(dns, name, hints, 443, &list);
    on_found(error, list, &found);
    return &found;
}

EXTENSION(the_cache_holds_what_the_program_writes)
{
    start(answers);
    CHECK_EQ(cached("h", STREAM())->error, -1);
    cache("h", "192.0.2.8", 60);
    cache("H", "192.0.2.9", 60);
    CHECK_STR(cached("h", NULL)->text, "192.0.2.9:443/tcp 192.0.2.9:443/udp ");
    CHECK_EQ(cached("h", HINTS(.ai_family = AF_INET6))->error, EVUTIL_EAI_ADDRFAMILY);
    /* musl's getaddrinfo gave the list a canonical name, unasked. */
    CHECK_EQ(cached("h", HINTS(.ai_flags = EVUTIL_AI_CANONNAME))->error, ON_MUSL ? 0 : -1);
    CHECK_STR(addresses_of("h"), "192.0.2.9:80/tcp ");
    CHECK(answered_at_once);
    evdns_cache_write(dns, "h", NULL, 60);
    CHECK_EQ(cached("h", STREAM())->error, -1);
}

EXTENSION(cached_names_expire_without_holding_the_loop)
{
    new_resolver(0);
    cache("h", "::1", 1);
    CHECK_EQ(events_in_use(), 0);
    RUN_UNTIL(cached("h", NULL)->error == -1);
}

EXTENSION(a_full_cache_forgets_its_oldest_names)
{
    new_resolver(0);
    for (int i = 0; i <= 4096; i++) {
        char name[16] = "";
        APPEND(name, "h%d", i);
        cache(name, "::1", 600);
    }
    CHECK_EQ(cached("h0", NULL)->error, -1);
    CHECK_EQ(cached("h3000", NULL)->error, 0);
    CHECK_EQ(cached("h4096", NULL)->error, 0);
}

EXTENSION(only_a_whole_result_is_cached_and_it_answers_for_both_families)
{
    start(acts_by_letter);
    addresses_of("af");
    CHECK_EQ(cached("af", NULL)->error, -1);
    addresses_of("ae");
    int error = look_up("ae", NULL, HINTS(.ai_family = AF_INET6))->error;
    CHECK_EQ(error, IS_2_2 ? EVUTIL_EAI_ADDRFAMILY : EVUTIL_EAI_FAIL);
    set("getaddrinfo-allow-skew", "0.01");
    addresses_of("as");
    CHECK_EQ(cached("as", NULL)->error, -1);
}

EXTENSION(lookups_fill_the_cache_only_in_the_newer_interface)
{
    start(knows_aliases);
    look_up("alias", NULL, HINTS(.ai_family = AF_INET));
    CHECK_STR(addresses_of("alias"), "192.0.2.1:80/tcp 2001:db8::1:80/tcp ");
    CHECK_CONTAINS(look_up("ALIAS", NULL, HINTS(.ai_flags = EVUTIL_AI_CANONNAME))->text, "=Real.Test ");
    CHECK_EQ(answered_at_once, IS_2_2);
    evdns_base_free(dns, 0);

    new_resolver(EVDNS_BASE_NO_CACHE);
    add_mock(answers);
    addresses_of("h");
    CHECK_EQ(cached("h", NULL)->error, -1);
}
#endif
