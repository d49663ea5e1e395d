/* The resolver over TCP. */
#include "support.h"

static void is_long(struct packet *p)
{
    if (!p->over_tcp)
        return truncates(p);
    put_record(p, ANSWER, NULL, TXT, 60, (char[3000]){0}, 3000);
    answers(p);
}

static void is_silent_over_tcp(struct packet *p) { (p->over_tcp ? is_silent : truncates)(p); }

DIFFERENCE(a_truncated_reply_is_asked_again_over_tcp)
{
    struct mock *mock = serve_tcp(start(is_long)), *other = add_mock(is_silent);
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK_EQ(other->queries, 0);
    RUN_UNTIL(mock->hangups == 1);
    CHECK_EQ(events_in_use(), 2);
}

TEST(truncation_stands_if_tcp_does_not_help)
{
    struct mock *mock = start(is_silent_over_tcp);
    CHECK_EQ(resolve("refused").error, DNS_ERR_TRUNCATED);
    serve_tcp(mock)->closes_after_one_query = true;
    CHECK_EQ(resolve("closed").error, DNS_ERR_TRUNCATED);
    mock->closes_after_one_query = false;
    set("timeout", "0.2");
    CHECK_EQ(resolve("silent").error, DNS_ERR_TRUNCATED);
    mock->script = truncates;
    CHECK_EQ(resolve("truncated-again").error, DNS_ERR_TRUNCATED);
    CHECK_STR(captured_log(), "");
}

DIFFERENCE(resolv_conf_may_choose_tcp)
{
    struct mock *mock = serve_tcp(start(answers));
    CHECK_EQ(parse_resolv_conf(DNS_OPTION_MISC, "options use-vc"), 0);
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK(mock->queries == 1 && mock->query.over_tcp);
}

#ifdef EVENTIDE_VERSION
EXTENSION(a_reply_may_come_a_byte_at_a_time)
{
    struct result result;
    struct mock *mock = serve_tcp(start(is_silent_over_tcp));
    ask("h", 0, &result);
    RUN_UNTIL(mock->queries == 2);
    struct packet reply = mock->blank_reply, frame = {0};
    answers(&reply);
    PUT(&frame, 0, 0, 0, reply.length); /* An empty message, then the reply. */
    put(&frame, reply.bytes, reply.length);
    for (size_t i = 0; i < frame.length; i++, turn())
        CHECK_EQ(write(mock->client, frame.bytes + i, 1), 1);
    RUN_UNTIL(result.calls);
    CHECK_STR(result.text, "192.0.2.1 ");
}

EXTENSION(cancelling_suspending_and_freeing_close_the_connection)
{
    struct result result;
    struct mock *mock = serve_tcp(start(is_silent_over_tcp));
    struct evdns_request *request = ask("h", 0, &result);
    RUN_UNTIL(mock->queries == 2);
    evdns_cancel_request(dns, request);
    RUN_UNTIL(mock->hangups == 1);

    ask("h", 0, &result);
    RUN_UNTIL(mock->queries == 4);
    evdns_base_clear_nameservers_and_suspend(dns);
    RUN_UNTIL(mock->hangups == 2);

    evdns_base_nameserver_ip_add(dns, mock->address);
    evdns_base_resume(dns);
    RUN_UNTIL(mock->queries == 6);
    evdns_base_free(dns, 0);
    RUN_UNTIL(mock->hangups == 3);
}

EXTENSION(the_retry_over_tcp_can_be_turned_off)
{
    struct mock *mock = serve_tcp(start(is_long));
    CHECK_EQ(resolve_with("h", DNS_QUERY_IGNTC).error, DNS_ERR_TRUNCATED);
    set("ignore-tc", NULL);
    CHECK_EQ(resolve("h").error, DNS_ERR_TRUNCATED);
    CHECK_EQ(mock->connections, 0);
}

EXTENSION(queries_over_tcp_share_a_connection_until_it_is_idle)
{
    struct result results[3];
    struct mock *mock = serve_tcp(start(is_long));
    for (int i = 0; i < 3; i++)
        ask("h", DNS_QUERY_USEVC, &results[i]);
    RUN_UNTIL(results_so_far == 3);
    set("use-vc", "");
    set("tcp-idle-timeout", "0.02");
    CHECK_RESOLVES("h", "192.0.2.1 ");
    CHECK(mock->queries == 4 && mock->connections == 1);
    RUN_UNTIL(mock->hangups == 1);
    CHECK_RESOLVES("h", "192.0.2.1 ");
}

EXTENSION(a_server_may_answer_one_query_on_each_connection)
{
    struct result results[6];
    serve_tcp(start(answers))->closes_after_one_query = true;
    for (int i = 0; i < 6; i++)
        ask("h", DNS_QUERY_USEVC, &results[i]);
    RUN_UNTIL(results_so_far == 6);
    for (int i = 0; i < 6; i++)
        CHECK_STR(results[i].text, "192.0.2.1 ");
}

EXTENSION(a_query_over_tcp_fails_over_and_times_out)
{
    start(answers);
    set("use-vc", "");
    set("timeout", "100");
    CHECK_EQ(resolve("h").error, DNS_ERR_TIMEOUT);
    serve_tcp(add_mock(answers));
    CHECK_RESOLVES("h", "192.0.2.1 ");
}

EXTENSION(an_idle_resolver_closes_its_connection_to_let_go_of_the_loop)
{
    new_resolver(EVDNS_BASE_DISABLE_WHEN_INACTIVE);
    struct mock *mock = serve_tcp(add_mock(answers));
    set("tcp-idle-timeout", "100");
    CHECK_EQ(resolve_with("h", DNS_QUERY_USEVC).error, DNS_ERR_NONE);
    RUN_UNTIL(mock->hangups == 1);
    CHECK_EQ(events_in_use(), 0);
}
#endif
