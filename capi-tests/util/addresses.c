/* Parsing, printing and comparing numeric addresses. */
#include "harness.h"

#include <event2/util.h>

/* The address in libc's spelling, or NULL if the library refuses it. */
static const char *parsed(int family, const char *text)
{
    static char spelling[INET6_ADDRSTRLEN];
    struct in6_addr address;
    int result = evutil_inet_pton(family, text, &address);
    CHECK(result == 0 || result == 1);
    return result ? inet_ntop(family, &address, spelling, sizeof spelling) : NULL;
}

static void check_all_refused(int family, const char *const *texts)
{
    for (; *texts; texts++)
        if (parsed(family, *texts))
            FAIL("\"%s\" is accepted", *texts);
}

TEST(ipv4_is_four_decimal_parts)
{
    CHECK_STR(parsed(AF_INET, "0.1.254.255"), "0.1.254.255");
    CHECK_STR(parsed(AF_INET, "010.0000000000000000000002.3.4"), "10.2.3.4");
    CHECK_STR(parsed(AF_INET, " 1.+2.\t3.-0"), "1.2.3.0");
    check_all_refused(AF_INET, (const char *[]){"", "1.2.3", "1.2.3.4.5", "1.2.3.", "1..2.3",
                                                "1.2.3.256", "1.2.3.-1", "1.2.3.4 ", "1 .2.3.4",
                                                "1.2.3.0x4", "::1", NULL});
    CHECK_EQ(evutil_inet_pton(AF_UNIX, "1.2.3.4", (char[16]){0}), -1);
}

TEST(ipv6_has_one_gap_and_may_have_a_dotted_tail)
{
    CHECK_STR(parsed(AF_INET6, "::"), "::");
    CHECK_STR(parsed(AF_INET6, "FFff::"), "ffff::");
    CHECK_STR(parsed(AF_INET6, "1:02:003:0004:5:6:7:8"), "1:2:3:4:5:6:7:8");
    CHECK_STR(parsed(AF_INET6, "1:2:3:4:5:6:7::"), "1:2:3:4:5:6:7:0");
    CHECK_STR(parsed(AF_INET6, "1::2:1.2.3.4"), "1::2:102:304");
    CHECK_STR(parsed(AF_INET6, "1:2:3:4:5:6:1.2.3.4"), "1:2:3:4:5:6:102:304");
    CHECK_STR(parsed(AF_INET6, "1:2:3:4:5:6:7:8:"), "1:2:3:4:5:6:7:8");
    CHECK_STR(parsed(AF_INET6, "::0x1f:"), "::1f");
    const char *const bad_colons[] = {"", ":", ":::", ":1::2", "1:::2", "1::2::3", NULL};
    const char *const bad_groups[] = {"::00001", "::g", "::0x", "::+1", "::1%1", NULL};
    const char *const bad_tails[] = {"::1.2.3", "::a1.2.3.4", ":: 1.2.3.4", "::1.2.3.4:5", NULL};
    const char *const too_few[] = {"1.2.3.4", "1:2:3:4:5:6:7", NULL};
    const char *const too_many[] = {"1:2:3:4:5:6:7:8:9", "1:2:3:4:5:6::1.2.3.4", NULL};
    check_all_refused(AF_INET6, bad_colons);
    check_all_refused(AF_INET6, bad_groups);
    check_all_refused(AF_INET6, bad_tails);
    check_all_refused(AF_INET6, too_few);
    check_all_refused(AF_INET6, too_many);
}

/* The zone's index, or -1 if the text is refused. */
static long zone_of(int family, const char *text)
{
    unsigned index = 99;
    int result = evutil_inet_pton_scope(family, text, &(struct in6_addr){0}, &index);
    return result == 1 ? (long)index : -1;
}

TEST(a_zone_is_the_name_or_number_of_an_interface)
{
    if (!ON_WINDOWS)
        CHECK_EQ(zone_of(AF_INET6, "fe80::1%lo"), if_nametoindex("lo"));
    CHECK_EQ(zone_of(AF_INET6, "fe80::1%42"), 42);
    CHECK_EQ(zone_of(AF_INET6, "fe80::1"), 0);
    CHECK_EQ(zone_of(AF_INET6, "fe80::1%no-such-interface-on-any-machine"), -1);
    CHECK_EQ(zone_of(AF_INET6, "fe80:1%1"), -1);
    CHECK_EQ(zone_of(AF_INET, "1.2.3.4"), 0);
    CHECK_EQ(zone_of(AF_INET, "1.2.3.4%1"), -1);
}

DIFFERENCE(parsing_a_zone_leaves_the_allocation_hooks_balanced)
{
    count_allocations();
    CHECK_EQ(zone_of(AF_INET6, "fe80::1%7"), 7);
    CHECK_EQ(live_allocations(), 0);
}

static const char *printed(const char *text)
{
    static char spelling[INET6_ADDRSTRLEN];
    struct in6_addr address;
    int family = strchr(text, ':') ? AF_INET6 : AF_INET;
    CHECK_EQ(inet_pton(family, text, &address), 1);
    return evutil_inet_ntop(family, &address, spelling, sizeof spelling);
}

TEST(printing_shortens_the_first_longest_run_of_zeros)
{
    const char *const texts[] = {"0.10.200.255",    "::",           "::1",        "ab::",
                                 "1:0:2:3:4:5:6:7", "1::2:0:0:3:4", "1:0:0:2::3", "::ffff:1.2.3.4",
                                 "::ffff:0.0.0.0",  "::1.2.3.4",    "::1:0",      "::fffe:102:304"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        CHECK_STR(printed(texts[i]), texts[i]);
}

TEST(every_pattern_of_zero_groups_survives_printing_and_parsing)
{
    for (int pattern = 0; pattern < 256; pattern++) {
        struct in6_addr address, by_libc, by_library;
        char text[INET6_ADDRSTRLEN];
        for (int group = 0; group < 8; group++)
            address.s6_addr16[group] = pattern >> group & 1 ? htons(0xf << group) : 0;
        CHECK_PTR(evutil_inet_ntop(AF_INET6, &address, text, sizeof text), text);
        CHECK(inet_pton(AF_INET6, text, &by_libc) && evutil_inet_pton(AF_INET6, text, &by_library));
        CHECK_MEM(&by_libc, &address, sizeof address);
        CHECK_MEM(&by_library, &address, sizeof address);
    }
}

TEST(printing_needs_a_known_family_and_room)
{
    char text[8];
    const unsigned char address[16] = {1, 2, 3, 4};
    CHECK_STR(evutil_inet_ntop(AF_INET, address, text, 8), "1.2.3.4");
    CHECK_STR(evutil_inet_ntop(AF_INET, address, text, 7), NULL);
    CHECK_STR(evutil_inet_ntop(AF_INET6, address, text, 8), NULL);
    CHECK_STR(evutil_inet_ntop(AF_UNIX, address, text, 8), NULL);
}

DIFFERENCE(an_ipv6_address_is_never_printed_cut_short)
{
    char text[4];
    CHECK_STR(evutil_inet_ntop(AF_INET6, &in6addr_loopback, text, 4), "::1");
    CHECK_STR(evutil_inet_ntop(AF_INET6, &in6addr_loopback, text, 3), NULL);
}

union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* "HOST PORT" in libc's spelling, or NULL if the library refuses the text. */
static const char *endpoint(const char *text)
{
    static char host[64], port[8], both[80];
    union endpoint address;
    int length = sizeof address;
    if (evutil_parse_sockaddr_port(text, &address.any, &length) < 0)
        return NULL;
    CHECK_EQ(length, address.any.sa_family == AF_INET ? sizeof address.v4 : sizeof address.v6);
    int numeric = NI_NUMERICHOST | NI_NUMERICSERV;
    CHECK_EQ(getnameinfo(&address.any, length, host, sizeof host, port, sizeof port, numeric), 0);
    sprintf(both, "%s %s", host, port);
    return both;
}

TEST(an_endpoint_is_an_address_with_an_optional_port)
{
    CHECK_STR(endpoint("1.2.3.4"), "1.2.3.4 0");
    CHECK_STR(endpoint("1.2.3.4:65535"), "1.2.3.4 65535");
    CHECK_STR(endpoint("1.2.3.4: 80x"), "1.2.3.4 80");
    CHECK_STR(endpoint("1::2:80"), "1::2:80 0");
    CHECK_STR(endpoint("[1::2]"), "1::2 0");
    CHECK_STR(endpoint("[1::2]:1"), "1::2 1");
    CHECK_STR(endpoint("[fe80::2%4000]:53"), "fe80::2%4000 53");
    const char *const bad[] = {"", "localhost:80", ":80", "1.2.3.4:", "1.2.3.4:0", "1.2.3.4:65536",
                               "1.2.3.4:-1", "[1.2.3.4]:80", "[::1", "[::1]:", "[]", "::1]:80"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_STR(endpoint(bad[i]), NULL);
}

DIFFERENCE(numbers_in_an_address_do_not_wrap_around)
{
    CHECK_STR(endpoint("4294967297.2.3.4"), NULL);
    CHECK_STR(endpoint("1.2.3.4:4294967376"), NULL);
    CHECK_STR(endpoint("fe80::1%4294967297"), NULL);
    CHECK_STR(endpoint("fe80::1%-1"), NULL);
}

TEST(an_endpoint_needs_room_and_clears_it)
{
    union endpoint address;
    memset(&address, 0xff, sizeof address);
    CHECK_EQ(evutil_parse_sockaddr_port("::1", &address.any, &(int){sizeof address.v6 - 1}), -1);
    CHECK_EQ(evutil_parse_sockaddr_port("1.2.3.4", &address.any, &(int){-1}), -1);
    CHECK_EQ(evutil_parse_sockaddr_port("1.2.3.4", &address.any, &(int){sizeof address}), 0);
    CHECK_MEM(address.v4.sin_zero, (char[8]){0}, 8);
    /* Past the address, only libevent 2.1 clears it. */
    CHECK_EQ(address.v6.sin6_scope_id, IS_2_2 ? UINT32_MAX : 0);
}

static int order(const char *left, const char *right, int include_port)
{
    union endpoint a, b;
    CHECK_EQ(evutil_parse_sockaddr_port(left, &a.any, &(int){sizeof a}), 0);
    CHECK_EQ(evutil_parse_sockaddr_port(right, &b.any, &(int){sizeof b}), 0);
    int result = evutil_sockaddr_cmp(&a.any, &b.any, include_port);
    return (result > 0) - (result < 0);
}

TEST(endpoints_are_ordered_by_family_then_address_then_port)
{
    const char *const sorted[] = {"1.1.1.1:2", "1.1.1.1:3", "1.1.1.200:1",
                                  "[::1]:2",   "[::1]:3",   "[1::]:1"};
    for (int i = 0; i < (int)COUNT_OF(sorted); i++)
        for (int j = 0; j < (int)COUNT_OF(sorted); j++)
            CHECK_EQ(order(sorted[i], sorted[j], 1), (i > j) - (i < j));
    CHECK_EQ(order("1.1.1.1:2", "1.1.1.1:3", 0), 0);
    CHECK_EQ(order("[fe80::1%1]:2", "[fe80::1%2]:3", 0), 0);
    struct sockaddr other = {.sa_family = AF_UNIX};
    CHECK_EQ(evutil_sockaddr_cmp(&other, &other, 0), 1);
}
