/* The calls of libevent 1.4. */
#include "support.h"

#include <evdns.h>

static void answers_in_test(struct packet *p)
{
    if (p->type == PTR)
        put_pointer(p, NULL, PTR, 60, "host.test");
    else
        (strstr(p->name, ".test") ? answers : denies)(p);
}

static struct mock *start_global(void)
{
    base = event_init();
    struct mock *mock = new_mock(answers_in_test);
    CHECK_PTR(evdns_get_global_base(), NULL);
    CHECK_EQ(evdns_nameserver_ip_add(mock->address), 0);
    CHECK((dns = evdns_get_global_base()));
    return mock;
}

TEST(the_global_resolver_answers_each_kind_of_query)
{
    struct result r[4] = {0};
    char long_label[80] = "";
    APPEND(long_label, "%064d", 0);
    start_global();
    CHECK_EQ(evdns_resolve_ipv4("h.test", 0, on_result, &r[0]), 0);
    CHECK_EQ(evdns_resolve_ipv6("h.test", 0, on_result, &r[1]), 0);
    CHECK_EQ(evdns_resolve_reverse(&(struct in_addr){0}, 0, on_result, &r[2]), 0);
    CHECK_EQ(evdns_resolve_reverse_ipv6(&in6addr_loopback, 0, on_result, &r[3]), 0);
    CHECK_EQ(evdns_resolve_ipv4(long_label, 0, on_result, NULL), -1);
    RUN_UNTIL(results_so_far == 4);
    CHECK_STR(r[0].text, "192.0.2.1 ");
    CHECK_STR(r[1].text, "2001:db8::1 ");
    CHECK_STR(r[2].text, "host.test ");
    CHECK_STR(r[3].text, "host.test ");
}

TEST(the_global_resolver_can_be_configured)
{
    struct mock *mock = start_global();
    evdns_search_add("test");
    evdns_search_ndots_set(2);
    CHECK_STR(queries_for("a.b"), "a.b.test ");
    CHECK_EQ(evdns_set_option("ndots", "1", 0), 0);
    CHECK_STR(queries_for("a.b"), "a.b a.b.test ");
    evdns_search_clear();
    CHECK_STR(queries_for("a"), "a ");
    write_file("conf", "search x.test\n", 14);
    CHECK_EQ(evdns_resolv_conf_parse(DNS_OPTION_SEARCH, "conf"), 0);
    CHECK_STR(queries_for("a"), "a.x.test ");

    CHECK_EQ(evdns_nameserver_add(inet_addr("127.0.0.2")), 0);
    CHECK_EQ(evdns_count_nameservers(), 2);
    CHECK_EQ(evdns_clear_nameservers_and_suspend(), 0);
    struct result result;
    ask("a", 0, &result);
    CHECK_EQ(evdns_nameserver_ip_add(mock->address), 0);
    CHECK_EQ(evdns_resume(), 0);
    RUN_UNTIL(result.calls);
}

TEST(a_null_base_is_the_global_one)
{
    struct mock *mock = start_global();
    dns = NULL;
    load_hosts("192.0.2.7 printer\n");
    CHECK_STR(addresses_of("printer"), "192.0.2.7:80/tcp ");
    CHECK((dns = evdns_base_new(NULL, 0)));
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, mock->address), 0);
    CHECK_RESOLVES("h.test", "192.0.2.1 ");
}

TEST(options_can_be_set_before_there_is_a_loop)
{
    CHECK_EQ(evdns_set_option("ndots", "0", 0), 0);
    base = event_init();
    CHECK_EQ(evdns_nameserver_ip_add(new_mock(denies)->address), 0);
    evdns_search_add("test");
    dns = evdns_get_global_base();
    CHECK_STR(queries_for("h"), "h h.test ");
}

static int messages;
static void count_message(UNUSED int is_warning, UNUSED const char *text) { messages++; }

TEST(shutting_down_frees_the_global_resolver_and_forgets_the_log_function)
{
    struct result result;
    start_global();
    ask("h", 0, &result);
    evdns_set_log_fn(count_message);
    evdns_shutdown(1);
    evdns_shutdown(1);
    CHECK_PTR(evdns_get_global_base(), NULL);
    RUN_UNTIL(result.calls);
    CHECK_EQ(result.error, DNS_ERR_SHUTDOWN);
    messages = 0;
    capture_log();
    CHECK_EQ(evdns_nameserver_ip_add("bad"), 4);
    CHECK_EQ(messages, 0);
}

/* This reads the machine's own servers, so it must send nothing. */
TEST(initialising_replaces_the_global_resolver)
{
    start_global();
    int status = evdns_init();
    CHECK(evdns_get_global_base() != dns);
    CHECK_EQ(status, evdns_get_global_base() ? 0 : -1);
    CHECK_EQ(evdns_base_count_nameservers(dns), 1);
    evdns_shutdown(0);
}

DIFFERENCE(any_old_call_makes_the_global_resolver)
{
    base = event_init();
    CHECK_EQ(evdns_count_nameservers(), 0);
    evdns_shutdown(0);
    evdns_search_add("test");
    evdns_shutdown(0);
    CHECK_EQ(evdns_resolve_ipv4("h", 0, on_result, NULL), 0);
    CHECK(evdns_get_global_base());
    evdns_shutdown(0);
}
