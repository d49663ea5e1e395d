/* What the resolver makes of replies. */
#include "support.h"

static struct mock *mock;
static struct result result;

/* Asks for "host.test", and returns a reply with no records for the test to finish. */
static struct packet question(void)
{
    if (!mock)
        mock = start(is_silent);
    int before = mock->queries;
    CHECK(ask("host.test", 0, &result));
    RUN_UNTIL(mock->queries > before);
    return mock->blank_reply;
}

/* Sends the reply, and returns the error that it leads to. */
static int reply(const struct packet *p)
{
    send_reply(mock->udp, p);
    RUN_UNTIL(result.calls);
    return result.error;
}

/* Sends a reply from `fd`, then the true one, and checks that the true one was taken. */
static void check_ignored(int fd, const struct packet *p)
{
    send_reply(fd, p);
    struct packet real = mock->blank_reply;
    put_address(&real, 77, 60);
    CHECK_EQ(reply(&real), DNS_ERR_NONE);
    CHECK_STR(result.text, "192.0.2.77 ");
}

static struct packet answered_question(void)
{
    struct packet p = question();
    answers(&p);
    return p;
}

static void put_soa(struct packet *p, uint32_t ttl, uint32_t minimum)
{
    struct packet data = {0};
    put_name(&data, "ns.test");
    put_name(&data, "admin.test");
    put(&data, (char[16]){0}, 16);
    put32(&data, minimum);
    put_record(p, AUTHORITY, "test", SOA, ttl, data.bytes, data.length);
}

TEST(what_is_no_reply_is_ignored)
{
    struct packet p = answered_question();
    p.length = HEADER - 1;
    check_ignored(mock->udp, &p);
    p = answered_question();
    p.bytes[0] ^= 1;
    check_ignored(mock->udp, &p);
    p = answered_question();
    p.bytes[2] &= 0x7f;
    check_ignored(mock->udp, &p);
}

TEST(a_reply_from_another_address_is_ignored_with_a_warning)
{
    SKIP_ON_WINDOWS("Wine sends from 127.0.0.1 whatever the socket is bound to");
    struct packet p = answered_question();
    struct sockaddr_in other = {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr("127.0.0.2")};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK_EQ(bind(fd, (struct sockaddr *)&other, sizeof other), 0);
    check_ignored(fd, &p);
    CHECK_EQ(captured_severity(), EVENT_LOG_WARN);
}

DIFFERENCE(a_reply_must_come_from_the_port_and_server_asked)
{
    struct packet p = answered_question();
    check_ignored(bound_socket(SOCK_DGRAM, 0), &p);

    struct mock *other = add_mock(answers);
    mock->script = answers;
    resolve("first");
    resolve("second");
    mock->script = is_silent;
    p = answered_question();
    p.sender = other->query.sender;
    send_reply(other->udp, &p);
    run_for(20);
    CHECK_EQ(result.calls, 0);
}

DIFFERENCE(a_reply_to_another_question_is_ignored)
{
    const size_t name = HEADER + 1, type = HEADER + 12, class = HEADER + 14;
    for (size_t i = 0; i < 3; i++) {
        struct packet p = answered_question();
        p.bytes[(size_t[]){name, type, class}[i]] ^= 2;
        check_ignored(mock->udp, &p);
    }
}

DIFFERENCE(an_error_for_another_question_is_ignored)
{
    for (int code = 0; code < 16; code++) {
        struct packet p = question();
        p.bytes[HEADER + 1] ^= 2;
        p.bytes[3] |= code;
        if (code == 0)
            truncates(&p);
        check_ignored(mock->udp, &p);
    }
    CHECK_EQ(mock->queries, 16);
    CHECK_STR(captured_log(), "");
}

DIFFERENCE(a_server_at_the_unspecified_address_answers_from_loopback)
{
    char address[32] = "";
    new_resolver(0);
    APPEND(address, "0.0.0.0:%d", new_mock(answers)->port);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, address), 0);
    CHECK_RESOLVES("alone", "192.0.2.1 ");
    struct mock *other = add_mock(answers);
    CHECK_RESOLVES("one-of-two", "192.0.2.1 ");
    CHECK_EQ(other->queries, 0);
}

TEST(a_late_reply_from_a_server_asked_earlier_counts)
{
    mock = start(is_silent);
    struct mock *second = add_mock(is_silent);
    set("timeout", "0.05");
    set("attempts", "255");
    struct packet p = answered_question();
    RUN_UNTIL(second->queries);
    CHECK_EQ(reply(&p), DNS_ERR_NONE);
}

static void lowers_the_case(struct packet *p)
{
    for (size_t i = HEADER; i < p->length - 4; i++)
        p->bytes[i] = tolower(p->bytes[i]);
    answers(p);
}

TEST(a_server_may_lower_the_case_of_the_question)
{
    start(lowers_the_case);
    CHECK_RESOLVES("A-Rather-Long-Name.Example.Test", "192.0.2.1 ");
}

DIFFERENCE(case_never_matters_in_a_replys_question)
{
    start(lowers_the_case);
    set("randomize-case", "0");
    CHECK_RESOLVES("Host.Test", "192.0.2.1 ");
}

TEST(the_header_alone_can_give_the_error)
{
    static const int errors[16] = {DNS_ERR_UNKNOWN, DNS_ERR_FORMAT, 0, DNS_ERR_NOTEXIST,
                                   DNS_ERR_NOTIMPL, DNS_ERR_REFUSED};
    for (int code = 0; code < 16; code += code == 1 ? 2 : 1) {
        struct packet p = question();
        p.length = HEADER;
        p.bytes[QUESTIONS] = 0;
        p.bytes[3] |= code;
        CHECK_EQ(reply(&p), code < 6 ? errors[code] : DNS_ERR_UNKNOWN);
        CHECK(result.type == (IS_2_2 ? DNS_IPv4_A : 0) && !result.count && !result.ttl);
    }
    struct packet p = answered_question();
    truncates(&p);
    CHECK_EQ(reply(&p), DNS_ERR_TRUNCATED);
}

TEST(a_damaged_reply_is_an_unknown_error)
{
    for (size_t missing = 1; missing <= 16 + 15; missing++) {
        struct packet p = answered_question();
        p.length -= missing;
        CHECK_EQ(reply(&p), DNS_ERR_UNKNOWN);
    }
    struct packet p = question();
    put_record(&p, ANSWER, NULL, A, 60, "12345", 5);
    CHECK_EQ(reply(&p), DNS_ERR_UNKNOWN);
    p = answered_question();
    p.bytes[p.length - 15] = p.length - 16; /* The owner points to itself. */
    CHECK_EQ(reply(&p), DNS_ERR_UNKNOWN);
}

TEST(a_reply_without_the_type_asked_has_no_data)
{
    struct packet p = question();
    put_pointer(&p, NULL, CNAME, 60, "other.test");
    put_record(&p, ANSWER, NULL, AAAA, 60, (char[16]){0}, 16);
    answers(&p);
    p.bytes[p.length - 11] = 3; /* The class CHAOS. */
    CHECK_EQ(reply(&p), DNS_ERR_NODATA);
}

TEST(addresses_count_in_order_anywhere_on_the_chain_of_aliases)
{
    struct packet p = question();
    put_address(&p, 9, 50);
    put_record(&p, ANSWER, NULL, TXT, 1, "\xff\xff", 2);
    put_record(&p, ANSWER, "other.test", A, 40, (char[]){10, 0, 0, 1, 10, 0, 0, 2}, 8);
    put_address(&p, 3, 70);
    put_pointer(&p, NULL, CNAME, 60, "OTHER.test");
    CHECK_EQ(reply(&p), DNS_ERR_NONE);
    CHECK_STR(result.text, "192.0.2.9 10.0.0.1 10.0.0.2 192.0.2.3 ");
    CHECK(result.type == DNS_IPv4_A && result.ttl == 40);
}

DIFFERENCE(records_off_the_chain_of_aliases_are_ignored)
{
    struct packet p = question();
    put_record(&p, ANSWER, "stray.test", A, 1, (char[]){10, 0, 0, 1}, 4);
    put_pointer(&p, "elsewhere.test", CNAME, 1, "stray.test");
    struct packet only_strays = p;
    put_pointer(&p, "middle.test", CNAME, 50, "end.test");
    put_pointer(&p, NULL, CNAME, 60, "middle.test");
    put_record(&p, ANSWER, "end.test", A, 60, (char[]){10, 0, 0, 2}, 4);
    CHECK_EQ(reply(&p), DNS_ERR_NONE);
    CHECK_STR(result.text, "10.0.0.2 ");
    CHECK_EQ(result.ttl, 50);

    memcpy(only_strays.bytes, question().bytes, 2);
    CHECK_EQ(reply(&only_strays), DNS_ERR_NODATA);
}

static void answers_forty_times(struct packet *p)
{
    for (int i = 1; i <= 40; i++)
        put_address(p, i, 100 - i);
}

TEST(only_version_2_2_delivers_more_than_32_addresses)
{
    const int most = IS_2_2 ? 40 : 32;
    start(answers_forty_times);
    CHECK_EQ(resolve("h").count, most);
    CHECK(evdns_base_resolve_ipv6(dns, "h", 0, on_result, &result));
    RUN_UNTIL(result.calls);
    CHECK(result.type == DNS_IPv6_AAAA && result.count == most && result.ttl == 100 - most);
    CHECK_MEM(result.text, "2001:db8::1 2001:db8::2 ", 24);
}

TEST(what_follows_the_answers_may_be_anything)
{
    struct packet p = answered_question();
    p.bytes[AUTHORITY] = p.bytes[ADDITIONAL] = 9;
    p.bytes[p.length - 15] = p.length; /* The owner points forwards. */
    put_name(&p, "host.test");
    PUT(&p, 0xff, 0xff);
    CHECK_EQ(reply(&p), DNS_ERR_NONE);
}

TEST(a_denial_lasts_as_long_as_the_soa_allows)
{
    struct packet p = question();
    denies(&p);
    put_soa(&p, 42, 99);
    CHECK_EQ(reply(&p), DNS_ERR_NOTEXIST);
    CHECK_EQ(result.ttl, 42);
    p = question();
    put_soa(&p, 99, 17);
    CHECK_EQ(reply(&p), DNS_ERR_NODATA);
    CHECK_EQ(result.ttl, 17);
    p = question();
    CHECK_EQ(reply(&p), DNS_ERR_NODATA);
    CHECK_EQ(result.ttl, 0);
}

TEST(the_target_of_an_alias_may_be_cut_off)
{
    struct packet p = question();
    put_pointer(&p, NULL, CNAME, 60, "other.test");
    p.length -= 3;
    reply(&p);
    CHECK_EQ(result.error, DNS_ERR_NODATA);

    p = question();
    answers(&p);
    put_pointer(&p, NULL, CNAME, 60, "other.test");
    p.length -= 3;
    reply(&p);
    CHECK_STR(result.text, "192.0.2.1 ");
}

DIFFERENCE(a_ttl_heeds_aliases_and_is_never_negative)
{
    struct packet p = question();
    put_pointer(&p, NULL, CNAME, 5, "other.test");
    answers(&p);
    reply(&p);
    CHECK_EQ(result.ttl, 5);
    p = question();
    put_address(&p, 1, 0x80000001);
    CHECK_EQ(reply(&p), DNS_ERR_NONE);
    CHECK_EQ(result.ttl, 0);
}

TEST(only_version_2_2_gives_the_type_with_an_error)
{
    struct result v6 = {0}, reverse = {0};
    start(denies);
    evdns_cancel_request(dns, evdns_base_resolve_ipv6(dns, "h", 0, on_result, &v6));
    evdns_base_resolve_reverse(dns, &(struct in_addr){0}, 0, on_result, &reverse);
    RUN_UNTIL(v6.calls && reverse.calls);
    CHECK_EQ(v6.type, IS_2_2 ? DNS_IPv6_AAAA : 0);
    CHECK_EQ(reverse.type, IS_2_2 ? DNS_PTR : 0);
}

TEST(a_server_failure_is_an_immediate_timeout)
{
    mock = start(fails);
    set("timeout", "100");
    CHECK_EQ(resolve("h").error, DNS_ERR_TIMEOUT);
    CHECK_EQ(mock->queries, 3);
}

#ifdef EVENTIDE_VERSION
static char calls[256];

static void note_call(int error, char type, int count, UNUSED int ttl, void *data, UNUSED void *arg)
{
    APPEND(calls, "%d,%d,%d%s ", error, type, count, type == DNS_CNAME ? (char *)data : "");
}

static void knows_an_alias(struct packet *p)
{
    put_pointer(p, "alias", CNAME, 60, "real.test");
    answers(p);
}

EXTENSION(the_canonical_name_follows_the_addresses_if_asked_for)
{
    start(knows_an_alias);
    evdns_base_resolve_ipv4(dns, "alias", DNS_CNAME_CALLBACK, note_call, NULL);
    evdns_base_resolve_ipv6(dns, "alias", 0, note_call, NULL);
    evdns_base_resolve_ipv6(dns, "plain", DNS_CNAME_CALLBACK, note_call, NULL);
    resolve("last");
    CHECK_STR(calls, "0,1,1 0,4,1real.test 0,3,1 0,3,1 ");
}
#endif
