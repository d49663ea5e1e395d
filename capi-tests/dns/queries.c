/* What the resolver sends, when, and to whom. */
#include "support.h"

TEST(a_query_is_one_question_sent_before_the_call_returns)
{
    struct result result;
    struct mock *mock = start(answers);
    set("randomize-case", "0");
    ask("A_b.\xe9 c.", 0, &result);
    unsigned char bytes[100];
    CHECK_EQ(recv(mock->udp, bytes, sizeof bytes, 0), 25);
    CHECK_MEM(bytes + 2, "\1\0\0\1\0\0\0\0\0\0\3A_b\3\xe9 c\0\0\1\0\1", 23);
}

TEST(any_name_is_asked_for_every_time)
{
    struct mock *mock = start(answers);
    CHECK_STR(queries_for("localhost"), "localhost ");
    CHECK_STR(queries_for("localhost"), "localhost ");
    CHECK_STR(queries_for("192.0.2.9"), "192.0.2.9 ");
    CHECK_STR(queries_for(""), " ");
    CHECK_EQ(mock->query.length, HEADER + 5);
}

/* A name of `length` characters in labels of `label`. */
static const char *long_name(int length, int label)
{
    static char name[400];
    for (int i = 0; i < length; i++)
        name[i] = i % (label + 1) == label ? '.' : 'a';
    name[length] = 0;
    return name;
}

TEST(a_name_that_is_too_long_is_refused)
{
    struct result result;
    start(answers);
    CHECK_PTR(ask(long_name(64, 64), 0, &result), NULL);
    CHECK_PTR(ask(long_name(257, 63), 0, &result), NULL);
    CHECK_RESOLVES(long_name(253, 63), "192.0.2.1 ");
    CHECK_EQ(result.calls, 0);
}

DIFFERENCE(no_malformed_name_is_sent)
{
    struct result result;
    struct mock *mock = start(answers);
    CHECK_PTR(ask("a..b", 0, &result), NULL);
    CHECK_PTR(ask(".a", 0, &result), NULL);
    CHECK_PTR(ask(long_name(254, 63), 0, &result), NULL);
    CHECK_RESOLVES(".", "192.0.2.1 ");
    CHECK_EQ(mock->query.length, HEADER + 5);
}

static void names_hosts(struct packet *p)
{
    CHECK_EQ(p->type, PTR);
    put_pointer(p, NULL, PTR, 30, "First.Host");
    put_pointer(p, NULL, PTR, 10, "second.host");
}

TEST(a_reverse_lookup_gives_the_first_name)
{
    struct result v4 = {0}, v6 = {0};
    struct in6_addr address;
    inet_pton(AF_INET6, "2001:db8::1f", &address);
    start(names_hosts);
    evdns_base_search_add(dns, "test");
    evdns_base_search_ndots_set(dns, 99);
    evdns_base_resolve_reverse(dns, &(struct in_addr){.s_addr = inet_addr("192.0.2.10")}, 0, on_result, &v4);
    evdns_base_resolve_reverse_ipv6(dns, &address, 0, on_result, &v6);
    RUN_UNTIL(v4.calls && v6.calls);
    CHECK_STR(asked, "10.2.0.192.in-addr.arpa "
                     "f.1.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa ");
    CHECK(v4.type == DNS_PTR && v4.count == 1 && v4.ttl == 30);
    CHECK_STR(v4.text, "First.Host ");
    CHECK_STR(v6.text, "First.Host ");
}

TEST(each_query_gets_a_random_case_that_its_repeats_keep)
{
    struct result result;
    struct mock *mock = start(is_silent);
    set("timeout", "0.1");
    set("attempts", "255");
    struct evdns_request *request = ask(long_name(100, 20), 0, &result);
    RUN_UNTIL(mock->queries >= 1);
    struct packet first = mock->query;
    CHECK(strchr(first.exact_name, 'a') && strchr(first.exact_name, 'A'));
    RUN_UNTIL(mock->queries >= 2);
    CHECK_MEM(mock->query.bytes, first.bytes, first.length);
    evdns_cancel_request(dns, request);
    mock->script = answers;
    resolve(long_name(100, 20));
    CHECK(strcmp(mock->query.exact_name, first.exact_name) != 0);
}

static uint16_t constant_id(void) { return 7; }
static void constant_bytes(char *bytes, size_t length) { memset(bytes, 7, length); }

static void checks_that_ids_differ(struct packet *p)
{
    static bool seen[0x10000] = {[0xffff] = true};
    bool *id = &seen[p->bytes[0] << 8 | p->bytes[1]];
    CHECK(!*id);
    *id = true;
    is_silent(p);
}

TEST(queries_in_flight_have_different_ids)
{
    struct result result;
    struct mock *mock = start(checks_that_ids_differ);
    evdns_set_transaction_id_fn(constant_id);
    evdns_set_random_bytes_fn(constant_bytes);
    set("max-inflight", "1000");
    set("timeout", "100");
    for (int i = 1; i <= 1000; i++) {
        ask("h", 0, &result);
        RUN_UNTIL(mock->queries == i);
    }
}

TEST(servers_take_turns)
{
    struct mock *a = start(answers), *b = add_mock(answers), *c = add_mock(answers);
    struct mock *turns[] = {a, c, b, a};
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        struct sockaddr_in next;
        evdns_base_get_nameserver_addr(dns, 0, (struct sockaddr *)&next, sizeof next);
        CHECK_EQ(ntohs(next.sin_port), turns[i]->port);
        resolve("h");
        CHECK_EQ(turns[i]->queries, 1 + i / 3);
    }
}

TEST(a_query_times_out_after_its_attempts)
{
    struct mock *mock = start(is_silent);
    set("timeout", "0.03");
    double began = now_ms();
    struct result result = resolve("h");
    CHECK(now_ms() - began >= 3 * 25);
    CHECK(result.error == DNS_ERR_TIMEOUT && !result.count && !result.ttl);
    CHECK_EQ(mock->queries, 3);
    set("attempts", "0");
    resolve("h");
    RUN_UNTIL(mock->queries == 4);
}

TEST(a_repeat_goes_to_the_next_server)
{
    struct mock *silent = start(is_silent);
    add_mock(answers);
    set("timeout", "0.1");
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK(silent->queries >= 1);
}

TEST(requests_beyond_the_limit_wait_their_turn_without_a_timer)
{
    struct result results[4];
    start(is_silent);
    set("max-inflight", "1");
    set("attempts", "1");
    set("timeout", "0.02");
    for (int i = 0; i < 4; i++)
        ask((char[]){'a' + i, 0}, 0, &results[i]);
    RUN_UNTIL(results[3].calls && strlen(asked) == 8);
    CHECK_STR(asked, "a b c d ");
    for (int i = 0; i < 4; i++)
        CHECK_EQ(results[i].order, i);
}

TEST(with_no_server_a_request_waits_for_resume)
{
    struct result result;
    new_resolver(0);
    set("timeout", "0.001");
    CHECK(ask("h", 0, &result));
    struct mock *mock = add_mock(answers);
    run_for(20);
    CHECK(!result.calls && !mock->queries);
    set("timeout", "5");
    CHECK_EQ(evdns_base_resume(dns), 0);
    RUN_UNTIL(result.calls);
    CHECK_EQ(result.error, DNS_ERR_NONE);
}

TEST(a_lookup_needs_no_new_descriptor)
{
    start(answers);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 64;
    setrlimit(RLIMIT_NOFILE, &limit);
    while (dup(0) >= 0)
        continue;
    CHECK_RESOLVES("h", "192.0.2.1 ");
}

/* Stands in for libc's, so that the next call can be made to fail. */
static int send_error;

#ifdef _WIN32
static int WSAAPI send_or_fail(SOCKET fd, const char *data, int size, int flags, const struct sockaddr *to, int length)
{
    if (!send_error)
        return sendto(fd, data, size, flags, to, length);
    set_socket_errno(send_error);
    send_error = 0;
    return -1;
}

__attribute__((constructor)) static void stand_in(void) { replace_import("sendto", send_or_fail); }
#else
#include <sys/syscall.h>

ssize_t sendto(int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t length)
{
    if (!send_error)
        return syscall(SYS_sendto, fd, data, size, flags, to, length);
    errno = send_error;
    send_error = 0;
    return -1;
}
#endif

TEST(a_query_that_finds_the_socket_full_is_sent_when_there_is_room)
{
    start(answers);
    set("timeout", "100");
    send_error = EAGAIN;
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK_STR(captured_log(), "");
}

TEST(a_send_that_fails_marks_the_server_down)
{
    start(answers);
    set("timeout", "0.1");
    send_error = ENETUNREACH;
    CHECK_RESOLVES("h", "192.0.2.1 ");
    char expected[256] = "";
    APPEND(expected, "has failed: %s\n", socket_strerror(ENETUNREACH));
    CHECK_CONTAINS(captured_log(), expected);
}

#ifdef EVENTIDE_VERSION
static void answers_at_length(struct packet *p)
{
    put_record(p, ANSWER, NULL, TXT, 60, (char[2000]){0}, 2000);
    answers(p);
}

EXTENSION(edns_announces_and_reads_longer_datagrams)
{
    struct mock *mock = start(answers_at_length);
    set("edns-udp-size", "100");
    CHECK_EQ(resolve("h").error, DNS_ERR_UNKNOWN);
    CHECK_EQ(mock->query.bytes[ADDITIONAL], 0);
    set("edns-udp-size", "4096");
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK_EQ(mock->query.bytes[ADDITIONAL], 1);
    CHECK_EQ(mock->query.length, HEADER + 7 + 11);
    CHECK_MEM(mock->query.bytes + HEADER + 7, "\0\0\x29\x10\0\0\0\0\0\0\0", 11);
}

static struct mock *old_server;

/* The name's first letter says how it rejects an OPT record. */
static void predates_edns(struct packet *p)
{
    if (!old_server->query.bytes[ADDITIONAL] && p->name[0] != 'a')
        return answers(p);
    p->bytes[3] |= p->name[0] == 'n' ? NOTIMPL : FORMERR;
    if (p->name[0] == 'h')
        p->length = HEADER, p->bytes[QUESTIONS] = 0;
}

EXTENSION(a_server_that_rejects_edns_is_asked_again_without_it)
{
    old_server = start(predates_edns);
    set("edns-udp-size", "1232");
    set("attempts", "1");
    CHECK_RESOLVES("formerr", "192.0.2.1 ");
    CHECK_RESOLVES("header-alone", "192.0.2.1 ");
    CHECK_RESOLVES("notimpl", "192.0.2.1 ");
    CHECK_EQ(resolve("always").error, DNS_ERR_FORMAT);
    CHECK_STR(asked, "always always ");
    CHECK_STR(captured_log(), "");
}

static void says_bad_version(struct packet *p) { put_record(p, ADDITIONAL, "", OPT, 1 << 24, "", 0); }

EXTENSION(an_error_in_the_opt_record_is_not_taken_for_no_data)
{
    start(says_bad_version);
    set("edns-udp-size", "1232");
    CHECK_EQ(resolve("h").error, DNS_ERR_UNKNOWN);
}
#endif
