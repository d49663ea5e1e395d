/* Hosts files. */
#include "support.h"

TEST(a_hosts_line_is_an_address_and_its_names)
{
    start(denies);
    load_hosts("# 192.0.2.9 no\n  192.0.2.1\tone  Two # no\n\n2001:db8::1 one\n"
               "192.0.2.2:80 no\nbad no\n192.0.2.3 three#no no\n192.0.2.4 one");
    CHECK_STR(addresses_of("one"), "192.0.2.1:80/tcp 2001:db8::1:80/tcp 192.0.2.4:80/tcp ");
    CHECK(answered_at_once);
    CHECK_STR(addresses_of("tWO"), "192.0.2.1:80/tcp ");
    CHECK_STR(addresses_of("three"), "192.0.2.3:80/tcp ");
    CHECK_STR(addresses_of("no"), "");
    CHECK_STR(look_up("one", "80", STREAM(.ai_family = AF_INET6, .ai_flags = EVUTIL_AI_CANONNAME))->text,
              "2001:db8::1:80/tcp ");
}

TEST(hosts_names_match_only_whole_and_only_in_getaddrinfo)
{
    start(denies);
    evdns_base_search_add(dns, "test");
    load_hosts("192.0.2.1 one.test\n");
    CHECK_STR(addresses_of("one"), "");
    CHECK_STR(addresses_of("one.test."), "");
    CHECK_EQ(resolve("one.test").error, DNS_ERR_NOTEXIST);
    evdns_base_clear_host_addresses(dns);
    CHECK_STR(addresses_of("one.test"), "");
}

TEST(localhost_stands_in_for_a_hosts_file)
{
    new_resolver(0);
    CHECK_EQ(evdns_base_load_hosts(dns, NULL), 0);
    CHECK_STR(addresses_of("localhost"), "127.0.0.1:80/tcp ::1:80/tcp ");
    evdns_base_clear_host_addresses(dns);
    CHECK_EQ(evdns_base_load_hosts(dns, "missing"), -1);
    CHECK_STR(addresses_of("localhost"), "127.0.0.1:80/tcp ::1:80/tcp ");
}

DIFFERENCE(a_hosts_file_may_have_any_line_ends_and_a_bom)
{
    start(denies);
    load_hosts("\xef\xbb\xbf" "192.0.2.1 one\r\n192.0.2.2 one\r192.0.2.3 one\r\n");
    CHECK_STR(addresses_of("one"), "192.0.2.1:80/tcp 192.0.2.2:80/tcp 192.0.2.3:80/tcp ");
}

DIFFERENCE(a_hosts_name_without_the_family_asked_is_an_error)
{
    new_resolver(0);
    load_hosts("192.0.2.1 one\n");
    CHECK_EQ(look_up("one", NULL, HINTS(.ai_family = AF_INET6))->error, EVUTIL_EAI_ADDRFAMILY);
}

DIFFERENCE(every_element_of_a_hosts_entry_has_the_port)
{
    new_resolver(0);
    load_hosts("192.0.2.1 one\n");
    CHECK_STR(look_up("one", "80", NULL)->text, "192.0.2.1:80/tcp 192.0.2.1:80/udp ");
}

#ifdef EVENTIDE_VERSION
/* The least of several times for a batch of lookups of the last name in a file of `names`. */
static double lookup_time(int names)
{
    FILE *file = fopen("hosts", "w");
    for (int i = names; i > 0; i--)
        fprintf(file, "192.0.2.1 host%d.test\n", i);
    fclose(file);
    evdns_base_clear_host_addresses(dns);
    CHECK_EQ(evdns_base_load_hosts(dns, "hosts"), 0);
    double least = 1e9;
    for (int round = 0; round < 20; round++) {
        double began = now_ms();
        for (int i = 0; i < 50; i++)
            CHECK_STR(addresses_of("host1.test"), "192.0.2.1:80/tcp ");
        double took = now_ms() - began;
        least = took < least ? took : least;
    }
    return least;
}

EXTENSION(a_long_hosts_file_does_not_slow_lookups)
{
    new_resolver(0);
    double short_file = lookup_time(10), long_file = lookup_time(under_valgrind() ? 1000 : 100000);
    if (long_file > 4 * short_file)
        FAIL("%.3f ms against %.3f ms", long_file, short_file);
}
#endif
