/* The search list, from calls and from resolv.conf. */
#include "support.h"

/* Stands in for libc's. */
#ifdef _WIN32
static int WSAAPI name_of_host(char *name, int size) { return snprintf(name, size, "box.home.test") < 0; }
__attribute__((constructor)) static void stand_in(void) { replace_import("gethostname", name_of_host); }
#else
int gethostname(char *name, size_t size) { return snprintf(name, size, "box.home.test") < 0; }
#endif

static void search(const char *text) { CHECK_EQ(parse_resolv_conf(DNS_OPTION_SEARCH, text), 0); }

TEST(the_domain_added_last_is_tried_first)
{
    start(denies);
    evdns_base_search_add(dns, "one");
    evdns_base_search_add(dns, "..two");
    CHECK_STR(queries_for("h"), "h.two h.one h ");
    resolve_with("h", DNS_QUERY_NO_SEARCH);
    CHECK_STR(asked, "h ");
}

TEST(a_name_with_ndots_dots_is_tried_as_it_is_first)
{
    start(denies);
    evdns_base_search_add(dns, "one");
    CHECK_STR(queries_for("a.b"), "a.b a.b.one ");
    evdns_base_search_ndots_set(dns, 2);
    CHECK_STR(queries_for("a.b"), "a.b.one a.b ");
    CHECK_STR(queries_for("a.b.c"), "a.b.c a.b.c.one ");
    evdns_base_search_clear(dns);
    CHECK_STR(queries_for("a"), "a ");
    evdns_base_search_add(dns, "one");
    CHECK_STR(queries_for("a.b"), "a.b a.b.one ");
}

DIFFERENCE(a_name_with_a_trailing_dot_is_not_searched)
{
    start(denies);
    evdns_base_search_add(dns, "one");
    CHECK_STR(queries_for("h."), "h ");
}

static void acts_by_domain(struct packet *p)
{
    script *act = strstr(p->name, "empty")    ? has_no_data
                  : strstr(p->name, "cut")    ? truncates
                  : strstr(p->name, "closed") ? refuses
                  : strstr(p->name, "broken") ? fails
                  : strstr(p->name, "good")   ? answers
                                              : denies;
    act(p);
}

TEST(any_error_reply_moves_the_search_on)
{
    start(acts_by_domain);
    search("search empty cut closed good never");
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK_STR(asked, "h.empty h.cut h.closed h.good ");
    search("search empty");
    CHECK_EQ(resolve("h").error, DNS_ERR_NOTEXIST);
    CHECK_EQ(resolve("h.x").error, DNS_ERR_NODATA);
}

TEST(silence_ends_the_search)
{
    start(is_silent);
    search("search one two");
    set("timeout", "0.02");
    set("attempts", "1");
    CHECK_EQ(resolve("h").error, DNS_ERR_TIMEOUT);
    run_for(1);
    CHECK_STR(asked, "h.one ");
}

DIFFERENCE(a_server_failure_moves_the_search_on)
{
    start(acts_by_domain);
    search("search broken good");
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK_STR(asked, "h.broken h.broken h.broken h.good ");
    CHECK_STR(addresses_of("h"), "192.0.2.1:80/tcp 2001:db8::1:80/tcp ");
    /* The name may exist in the broken domain. */
    search("search broken other");
    CHECK_EQ(resolve("h").error, DNS_ERR_TIMEOUT);
    CHECK_EQ(look_up("g", NULL, NULL)->error, EVUTIL_EAI_AGAIN);
}

DIFFERENCE(a_domain_that_makes_no_valid_name_is_skipped)
{
    char text[160] = "";
    APPEND(text, "search %064d one two..test three", 0);
    start(denies);
    search(text);
    CHECK_STR(queries_for("h"), "h.one h.three h ");
}

TEST(the_empty_name_cannot_be_searched_for)
{
    struct result result;
    start(denies);
    evdns_base_search_add(dns, "one");
    CHECK_PTR(ask("", 0, &result), NULL);
}

/* h.four and h.six have one family each, and h.both is another host. */
static void knows_three_hosts(struct packet *p)
{
    if (strstr(p->name, "both"))
        put_address(p, 2, 60);
    else if (strstr(p->name, p->type == A ? "four" : "six"))
        put_address(p, 1, 60);
}

DIFFERENCE(all_addresses_of_a_lookup_belong_to_one_name)
{
    start(knows_three_hosts);
    search("search none four both");
    CHECK_STR(addresses_of("h"), "192.0.2.1:80/tcp ");
    search("search none six both");
    CHECK_STR(addresses_of("g"), "2001:db8::1:80/tcp ");
    CHECK_STR(asked, "g.none g.none g.six g.six ");
}

static void drops_ipv6_queries(struct packet *p) { (p->type == A ? acts_by_domain : is_silent)(p); }

TEST(a_search_goes_on_although_one_family_is_never_answered)
{
    start(drops_ipv6_queries);
    search("search missing empty good");
    set("getaddrinfo-allow-skew", "0.02");
    set("timeout", "0.3");
    set("attempts", "2");
    CHECK_STR(addresses_of("h"), "192.0.2.1:80/tcp ");
}

TEST(a_search_keeps_the_list_that_it_began_with)
{
    struct result result;
    start(denies);
    search("search one two");
    ask("h", 0, &result);
    evdns_base_search_clear(dns);
    RUN_UNTIL(result.calls);
    CHECK_STR(asked, "h.one h.two h ");
}

TEST(the_last_domain_or_search_line_wins)
{
    start(denies);
    search("domain old\nsearch\tone  two\n");
    CHECK_STR(queries_for("h"), "h.one h.two h ");
    search("search one two\ndomain new ignored\n");
    CHECK_STR(queries_for("h"), "h.new h ");
    CHECK_EQ(parse_resolv_conf(DNS_OPTION_MISC, "search other\noptions ndots:0\n"), 0);
    CHECK_STR(queries_for("h"), "h.new h ");
}

TEST(an_empty_list_comes_from_the_host_name)
{
    start(denies);
    search("");
    CHECK_STR(queries_for("h"), "h.home.test h ");
    search("search one");
    CHECK_EQ(evdns_base_resolv_conf_parse(dns, DNS_OPTION_SEARCH, "missing"), 1);
    CHECK_STR(queries_for("h"), "h.home.test h ");
}

TEST(an_options_line_sets_what_the_flags_allow)
{
    const char *text = "search one\noptions rotate ndots:2 timeout:x attempts:2\n";
    struct mock *mock = start(denies);
    search(text);
    CHECK_STR(queries_for("a.b"), "a.b.one a.b ");
    mock->script = fails;
    evdns_base_search_clear(dns);
    CHECK_STR(queries_for("a"), "a a a ");
    CHECK_EQ(parse_resolv_conf(DNS_OPTION_MISC, text), 0);
    CHECK_STR(queries_for("a"), "a a ");
}

DIFFERENCE(ndots_holds_wherever_it_stands_in_the_file)
{
    start(denies);
    search("options ndots:2\nsearch one\n");
    CHECK_STR(queries_for("a.b"), "a.b.one a.b ");
}

DIFFERENCE(resolv_conf_may_have_comments_any_line_ends_and_a_bom)
{
    const char *files[] = {"search one two # three\n", "search one two ;three\n",
                           "search one two\r\n", "domain x\rsearch one two\r",
                           "\xef\xbb\xbfsearch one two\n"};
    start(denies);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        evdns_base_search_clear(dns);
        search(files[i]);
        CHECK_STR(queries_for("h"), "h.one h.two h ");
    }
}

DIFFERENCE(a_file_that_is_not_plain_text_is_warned_of)
{
    new_resolver(0);
    write_file("wide", "\xff\xfes\0e\0a\0r\0c\0h\0", 14);
    CHECK_EQ(evdns_base_resolv_conf_parse(dns, DNS_OPTION_SEARCH, "wide"), 0);
    CHECK_CONTAINS(captured_log(), "UTF-16");
}
