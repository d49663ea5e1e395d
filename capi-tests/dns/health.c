/* Servers that fail and come back, and when the resolver holds the loop. */
#include "support.h"

static const char *message(const struct mock *mock, const char *news)
{
    static char text[200];
    snprintf(text, sizeof text, "Nameserver %s %s", mock->address, news);
    return text;
}

static bool was_logged(const struct mock *mock, const char *news)
{
    return strstr(captured_log(), message(mock, news));
}

TEST(a_server_that_times_out_is_probed_until_it_answers)
{
    struct mock *mock = start(fails);
    set("attempts", "1");
    set("initial-probe-timeout", "0.02");
    resolve("h");
    CHECK_STR(captured_log(),
              message(mock, "has failed: request timed out.\nAll nameservers have failed\n"));
    CHECK_EQ(captured_severity(), EVENT_LOG_MSG);
    double began = now_ms();
    RUN_UNTIL(mock->queries == 3);
    mock->script = denies;
    RUN_UNTIL(was_logged(mock, "is back up"));
    CHECK(now_ms() - began >= 60 + 180 - 20);
    CHECK_STR(asked, "h google.com google.com google.com ");
    CHECK_EQ(mock->query.type, A);
    CHECK_EQ(events_in_use(), 1);
}

TEST(a_server_that_is_down_is_avoided_unless_all_are)
{
    struct mock *first = start(refuses), *second = add_mock(answers);
    set("timeout", "0.2");
    for (int i = 0; i < 4; i++)
        CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK_EQ(first->queries, 1);
    second->script = refuses;
    first->script = answers;
    for (int i = 0; i < 3; i++)
        resolve("h");
    CHECK(was_logged(first, "is back up"));
}

DIFFERENCE(attempts_counts_rounds_over_all_servers)
{
    struct mock *mocks[] = {start(fails), add_mock(fails), add_mock(fails)};
    set("attempts", "2");
    CHECK_EQ(resolve("h").error, DNS_ERR_TIMEOUT);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(mocks[i]->queries, 2);
    set("attempts", "1");
    for (int good = 0; good < 3; good++) {
        mocks[good]->script = answers;
        CHECK_RESOLVES("h", "192.0.2.1 ");
        mocks[good]->script = fails;
    }
}

DIFFERENCE(a_server_that_let_a_query_time_out_is_avoided_for_a_while)
{
    struct mock *silent = start(is_silent);
    add_mock(answers);
    set("timeout", "0.3");
    set("initial-probe-timeout", "1000");
    for (int i = 0; i < 6; i++)
        CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK_EQ(silent->queries, 1);
    evdns_base_free(dns, 0);

    struct mock *recovered = start(fails);
    add_mock(answers);
    set("initial-probe-timeout", "0.02");
    resolve("h");
    recovered->script = answers;
    run_for(30);
    for (int i = 0; i < 4; i++)
        resolve("h");
    CHECK_EQ(recovered->queries, 1 + 2);
}

DIFFERENCE(a_closed_port_moves_its_queries_at_once)
{
    struct mock *closed = close_port(start(answers));
    close_port(add_mock(answers));
    add_mock(answers);
    set("timeout", "100");
    set("attempts", "1");
    struct result results[9];
    for (int i = 0; i < 9; i++)
        ask("h", 0, &results[i]);
    RUN_UNTIL(results_so_far == 9);
    for (int i = 0; i < 9; i++)
        CHECK_STR(results[i].text, "192.0.2.1 ");
    CHECK(was_logged(closed, "has failed: Connection refused"));
}

TEST(servers_that_are_all_restarting_get_their_time)
{
    struct result result;
    struct mock *first = close_port(start(answers));
    close_port(add_mock(answers));
    set("timeout", "0.05");
    set("attempts", "255");
    ask("h", 0, &result);
    run_for(20);
    CHECK_EQ(result.calls, 0);
    /* Disconnecting reopens the port, since the mock bound it by number. */
    CHECK_EQ(connect(first->udp, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)), 0);
    RUN_UNTIL(result.calls);
    CHECK_STR(result.text, "192.0.2.1 ");
}

TEST(a_server_keeps_its_source_port_through_timeouts)
{
    struct result result;
    struct mock *first = start(is_silent);
    add_mock(is_silent);
    set("timeout", "0.02");
    set("attempts", "255");
    ask("h", 0, &result);
    RUN_UNTIL(first->queries);
    int port = first->query.sender.sin_port, seen = first->queries;
    RUN_UNTIL(first->queries >= seen + 2);
    CHECK_EQ(first->query.sender.sin_port, port);
}

static void refers_elsewhere(struct packet *p)
{
    p->bytes[3] = 0;
    put_record(p, AUTHORITY, "test", NS, 60, "\2ns\0", 4);
}

DIFFERENCE(a_query_moves_past_every_server_that_refuses_or_refers_it)
{
    struct mock *first = start(refers_elsewhere), *good = add_mock(answers);
    struct mock *lame[] = {first, add_mock(refuses), add_mock(refuses)};
    set("timeout", "100");
    for (int i = 0; i < 3; i++)
        CHECK_RESOLVES("h", "192.0.2.1 ");
    for (int i = 0; i < 3; i++)
        CHECK_EQ(lame[i]->queries, 1);
    good->script = lame[1]->script = lame[2]->script = refers_elsewhere;
    CHECK_EQ(resolve("h").error, DNS_ERR_NODATA);
    CHECK_STR(asked, "h h h h ");
}

static void has_no_data_with_authority(struct packet *p)
{
    refers_elsewhere(p);
    p->bytes[2] |= 4;
}

TEST(no_data_is_not_asked_of_another_server)
{
    start(has_no_data_with_authority);
    add_mock(has_no_data);
    for (int i = 0; i < 2; i++)
        CHECK_STR(queries_for("h"), "h ");
}

TEST(a_refused_query_moves_to_another_server)
{
    struct mock *first = start(refuses), *second = add_mock(answers);
    set("timeout", "0.2");
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK(was_logged(first, "has failed: Bad response 5 (refused)"));
    second->script = refuses;
    CHECK_EQ(resolve("h").error, DNS_ERR_REFUSED);
}

DIFFERENCE(a_refused_query_moves_at_once)
{
    start(refuses);
    add_mock(answers);
    set("timeout", "100");
    CHECK_RESOLVES("h", "192.0.2.1 ");
}

DIFFERENCE(repeated_timeouts_are_blamed_on_the_silent_server)
{
    struct mock *silent = start(is_silent), *good = add_mock(answers);
    struct result results[4];
    set("max-timeouts", "1");
    set("timeout", "0.3");
    for (int i = 0; i < 4; i++)
        ask("h", 0, &results[i]);
    RUN_UNTIL(results_so_far == 4);
    CHECK(was_logged(silent, "has failed"));
    CHECK(!was_logged(good, "has failed"));
}

DIFFERENCE(a_probe_goes_only_to_its_server)
{
    struct mock *dead = start(refuses), *good = add_mock(answers);
    set("initial-probe-timeout", "0.01");
    resolve("h");
    dead->script = is_silent;
    set("timeout", "0.01");
    RUN_UNTIL(dead->queries >= 6);
    CHECK_EQ(good->queries, 1);
    CHECK(!was_logged(dead, "is back up"));
}

static char own_log[4096];

static void log_message(int is_warning, const char *text)
{
    APPEND(own_log, "%d %s\n", is_warning, text);
}

TEST(a_log_function_gets_every_message)
{
    evdns_set_log_fn(log_message);
    start(refuses);
    resolve("h");
    evdns_base_nameserver_ip_add(dns, "bad");
    CHECK_CONTAINS(own_log, "0 Added nameserver 127.0.0.1:");
    CHECK_CONTAINS(own_log, "0 All nameservers have failed\n");
    CHECK_CONTAINS(own_log, "1 Unable to parse nameserver address bad\n");
    CHECK_STR(captured_log(), "");
}

TEST(a_server_holds_the_loop_unless_the_program_says_otherwise)
{
    start(answers);
    CHECK_EQ(events_in_use(), 1);
    evdns_base_free(dns, 0);
    new_resolver(EVDNS_BASE_DISABLE_WHEN_INACTIVE);
    struct mock *mock = add_mock(answers);
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(events_in_use(), 0);
        CHECK_RESOLVES("h", "192.0.2.1 ");
    }
    mock->script = refuses;
    resolve("h");
    CHECK_EQ(events_in_use(), 0);
}

TEST(an_idle_resolver_probes_a_server_that_timed_out_until_another_query_ends_there)
{
    new_resolver(EVDNS_BASE_DISABLE_WHEN_INACTIVE);
    add_mock(fails);
    resolve("h");
    CHECK_EQ(events_in_use(), 1);
    resolve("h");
    CHECK_EQ(events_in_use(), 0);
}

DIFFERENCE(a_server_that_a_query_left_does_not_hold_an_idle_loop)
{
    new_resolver(EVDNS_BASE_DISABLE_WHEN_INACTIVE);
    add_mock(fails);
    add_mock(answers);
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK_EQ(events_in_use(), 0);
}

#ifdef EVENTIDE_VERSION
EXTENSION(the_delay_between_probes_can_be_kept_short)
{
    struct mock *mock = start(refuses);
    set("initial-probe-timeout", "1000");
    set("max-probe-timeout", "1");
    resolve("h");
    set("initial-probe-timeout", "0.005");
    set("probe-backoff-factor", "1");
    RUN_UNTIL(mock->queries >= 20);
}
#endif
