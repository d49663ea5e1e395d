/* How the client connects: addresses, lookups, retries and timeouts. */
#include "client_support.h"

#include <event2/bufferevent_struct.h>
#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/event_compat.h>
#include <event2/http_compat.h>

#define TIMED_OUT "close a:timeout a(NULL)"

static void check_never_sent(struct evhttp_request *request)
{
    CHECK_EQ(request->kind, EVHTTP_REQUEST);
    CHECK_STR(evhttp_request_get_response_code_line(request), NULL);
}

TEST(a_refusal_completes_every_request_with_code_zero)
{
    start_refusing();
    after_done = check_never_sent;
    get("a");
    struct evhttp_request *owned = get("b");
    CHECK_TRACE("");
    evhttp_request_own(owned);
    AWAIT_TRACE(REFUSED("a") " " REFUSED("b"));
    evhttp_request_free(owned);

    start_listening();
    get("c");
    SERVE_GET("c");
    finish();
}

static void cancel_on_error(enum evhttp_request_error error UNUSED, void *request)
{
    note("cancelled");
    evhttp_cancel_request(request);
}

DIFFERENCE(a_failed_connect_runs_each_error_callback)
{
    start_refusing();
    get("a");
    struct evhttp_request *request = get("b");
    request->cb_arg = request;
    evhttp_request_set_error_cb(request, cancel_on_error);
    get("c");
    AWAIT_TRACE("a:eof a(0,) cancelled c:eof c(0,)");
    finish();
}

TEST(a_connect_that_times_out_is_like_a_refusal)
{
    start_refusing();
    /* The kernel ignores connections beyond a full backlog. */
    CHECK_EQ(listen(listener, 0), 0);
    loopback_connect(port);
    evhttp_connection_set_timeout_tv(connection, MS(50));
#if defined(EVENTIDE_ABI_2_2)
    evhttp_connection_set_connect_timeout_tv(connection, MS(50));
#endif
    get("a");
    AWAIT_TRACE(NOT_CONNECTED("a", "timeout"));
    finish();
}

static double time_until_refused(int retries, int first_delay_ms)
{
    evhttp_connection_set_retries(connection, retries);
    evhttp_connection_set_initial_retry_tv(connection, MS(first_delay_ms));
    double started = now_ms();
    get("a");
    AWAIT_TRACE(REFUSED("a"));
    return now_ms() - started;
}

TEST(retry_delays_double)
{
    start_refusing();
    CHECK(time_until_refused(3, 30) >= 30 + 60 + 120 - 15);
    finish();
}

DIFFERENCE(a_retry_delay_that_passes_a_second_doubles_once)
{
    start_refusing();
    double elapsed = time_until_refused(2, 510);
    CHECK(elapsed >= 510 + 1020 - 15);
    CHECK(elapsed < 510 + 2020 - 15);
    finish();
}

DIFFERENCE(cancelling_a_request_ends_its_retry_delay)
{
    start_refusing();
    evhttp_connection_set_retries(connection, 1);
    evhttp_connection_set_initial_retry_tv(connection, &(struct timeval){.tv_sec = 600});
    struct evhttp_request *request = get("a");
    settle();
    evhttp_cancel_request(request);
    CHECK_TRACE("a:cancel");
    CHECK_EQ(event_base_dispatch(base), 1);
    start_listening();
    get("b");
    SERVE_GET("b");
    finish();
}

TEST(requests_queue_while_a_connect_is_retried)
{
    start_refusing();
    evhttp_connection_set_retries(connection, -1);
    evhttp_connection_set_initial_retry_tv(connection, MS(10));
    get("a");
    run_for(50);
    get("b");
    CHECK_TRACE("");
    start_listening();
    SERVE_GET("a");
    EXPECT(GET_LINE("/b"));
    finish();
}

DIFFERENCE(a_connection_is_usable_after_its_retries_ran_out)
{
    start_refusing();
    time_until_refused(1, 10);
    start_listening();
    get("b");
    SERVE_GET("b");
    finish();
}

TEST(a_successful_connect_resets_the_retry_count)
{
    start_refusing();
    evhttp_connection_set_retries(connection, 1);
    evhttp_connection_set_initial_retry_tv(connection, MS(200));
    get("a");
    event_base_loop(base, EVLOOP_ONCE);
    start_listening();
    ACCEPT_GET("a");
    close(listener);
    reply(CLOSING_REPLY);
    AWAIT_TRACE("close a(200,ok)");
    CHECK(time_until_refused(1, 50) >= 40);
    finish();
}

DIFFERENCE(raising_the_limit_carries_the_doubling_on)
{
    start_refusing();
    time_until_refused(2, 20);
    CHECK(time_until_refused(3, 20) >= 80 - 15);
    finish();
}

static long read_timeout(void)
{
    struct bufferevent *transport = evhttp_connection_get_bufferevent(connection);
    CHECK_EQ(transport->timeout_write.tv_sec, transport->timeout_read.tv_sec);
    return transport->timeout_read.tv_sec;
}

TEST(the_default_timeouts_return_at_the_connect_after_a_zero)
{
    start();
    for (int i = 0; i < 2; i++) {
        get("a");
        CHECK_EQ(read_timeout(), 45);
        ACCEPT_GET("a");
        /* In 2.2 a zero stays. */
        CHECK_EQ(read_timeout(), IS_2_2 && i ? 0 : 50);
        evhttp_connection_set_timeout(connection, 0);
        CHECK_EQ(read_timeout(), 0);
        reply(CLOSING_REPLY);
        AWAIT_TRACE("close a(200,ok)");
    }
    finish();
}

TEST(silence_times_a_request_out)
{
    start();
    get("a");
    ACCEPT_GET("a");
    evhttp_connection_set_timeout_tv(connection, MS(30));
    AWAIT_TRACE(TIMED_OUT);
    EXPECT_CLOSE();
    finish();
}

TEST(progress_restarts_the_timeout)
{
    start();
    evhttp_connection_set_timeout(connection, 1);
    get("a");
    ACCEPT_GET("a");
    reply("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n");
    for (int i = 0; i < 6; i++) {
        run_for(200);
        reply("x");
    }
    AWAIT_TRACE("a(200,xxxxxx)");
    finish();
}

TEST(the_timeout_closes_an_idle_socket)
{
    start();
    get("a");
    SERVE_GET("a");
    evhttp_connection_set_timeout_tv(connection, MS(30));
    AWAIT_TRACE("close");
    finish();
}

TEST(a_timeout_can_be_taken_back)
{
    start();
    get("a");
    ACCEPT_GET("a");
    evhttp_connection_set_timeout_tv(connection, MS(10));
    evhttp_connection_set_timeout_tv(connection, NULL);
    run_for(40);
    evhttp_connection_set_timeout_tv(connection, MS(10));
    evhttp_connection_set_timeout(connection, -1);
    run_for(40);
    evhttp_connection_set_timeout_tv(connection, MS(10));
    evhttp_connection_set_timeout(connection, 0);
    run_for(40);
    CHECK_TRACE("");
    finish();
}

static int peer_port_of_server(void)
{
    struct sockaddr_in address;
    CHECK_EQ(getpeername(peer, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    CHECK_STR(inet_ntoa(address.sin_addr), "127.0.0.2");
    return ntohs(address.sin_port);
}

TEST(the_local_address_and_port_can_be_chosen)
{
    start();
    /* The listener holds this port on 127.0.0.1 alone. */
    evhttp_connection_set_local_address(connection, "127.0.0.2");
    evhttp_connection_set_local_port(connection, port);
    get("a");
    SERVE_GET("a");
    CHECK_EQ(peer_port_of_server(), port);
    finish();
}

TEST(a_local_address_in_use_leaves_the_request_with_the_caller)
{
    start();
    capture_log();
    evhttp_connection_set_local_address(connection, "127.0.0.1");
    evhttp_connection_set_local_port(connection, port);
    struct evhttp_request *request = new_request("a");
    CHECK_EQ(evhttp_make_request(connection, request, EVHTTP_REQ_GET, "/a"), -1);
    settle();
    CHECK_TRACE("");
    evhttp_request_free(request);
    finish();
}

static void check_address(struct evhttp_connection *of, void *unused UNUSED)
{
    struct sockaddr_in expected = loopback_address(port);
    CHECK_MEM(evhttp_connection_get_addr(of), &expected, sizeof expected);
    note("address");
}

TEST(a_connection_knows_its_peer)
{
    char host[] = "127.0.0.1";
    start_without_connection();
    start_listening();
    use_connection(evhttp_connection_base_new(base, NULL, host, port));
    host[0] = 'x';

    char *name;
    ev_uint16_t number;
    evhttp_connection_get_peer(connection, (void *)&name, &number);
    CHECK_STR(name, "127.0.0.1");
    CHECK_EQ(number, port);
    CHECK_EQ(evhttp_connection_get_addr(connection)->sa_family, 0);

    evhttp_connection_set_closecb(connection, check_address, NULL);
    get("a");
    SERVE_GET("a");
    close(peer);
    AWAIT_TRACE("address");
    check_address(connection, NULL);
    finish();
}

/* ---- Lookups, answered by a name server on loopback ---- */

static struct evdns_base *resolver;
static struct evdns_server_port *name_server;
static int name_server_fd, lookups, ipv6_lookups;

/* Knows "known.test", and ignores "silent.test". */
static void on_query(struct evdns_server_request *query, void *unused UNUSED)
{
    struct evdns_server_question *question = query->questions[0];
    bool known = !strcasecmp(question->name, "known.test");
    if (question->type == EVDNS_TYPE_A)
        lookups++;
    else
        ipv6_lookups++;
    if (known && question->type == EVDNS_TYPE_A)
        evdns_server_request_add_a_reply(query, question->name, 1, &(uint32_t){htonl(INADDR_LOOPBACK)}, 0);
    if (!strcasecmp(question->name, "silent.test"))
        evdns_server_request_drop(query);
    else
        evdns_server_request_respond(query, known ? DNS_ERR_NONE : DNS_ERR_NOTEXIST);
}

static void start_with_name(const char *host)
{
    struct sockaddr_in address = loopback_address(0);
    start_without_connection();
    start_listening();
    name_server_fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    CHECK_EQ(bind(name_server_fd, (struct sockaddr *)&address, sizeof address), 0);
    name_server = evdns_add_server_port_with_base(base, name_server_fd, 0, on_query, NULL);
    address = loopback_address(local_port(name_server_fd));
    resolver = evdns_base_new(base, 0);
    CHECK_EQ(evdns_base_nameserver_sockaddr_add(resolver, (void *)&address, sizeof address, 0), 0);
    use_connection(evhttp_connection_base_new(base, resolver, host, port));
    evhttp_connection_set_family(connection, AF_INET);
}

static void finish_with_name(void)
{
    if (connection)
        free_connection(NULL);
    settle();
    evdns_base_free(resolver, 0);
    evdns_close_server_port(name_server);
    finish();
}

static void connect_twice(int flags)
{
    start_with_name("known.test");
    CHECK_EQ(evhttp_connection_set_flags(connection, flags), 0);
    for (int i = 0; i < 2; i++) {
        get("a");
        ACCEPT_GET("a");
        reply(CLOSING_REPLY);
        AWAIT_TRACE("close a(200,ok)");
    }
    finish_with_name();
}

TEST(the_host_is_looked_up_at_each_connect)
{
    connect_twice(0);
    CHECK_EQ(lookups, 2);
    CHECK_EQ(ipv6_lookups, 0);
}

TEST(the_last_address_can_be_reused)
{
    connect_twice(EVHTTP_CON_REUSE_CONNECTED_ADDR);
    CHECK_EQ(lookups, 1);
}

TEST(even_an_address_that_refused_is_reused)
{
    start_with_name("known.test");
    close(listener);
    CHECK_EQ(evhttp_connection_set_flags(connection, EVHTTP_CON_REUSE_CONNECTED_ADDR), 0);
    time_until_refused(2, 1);
    CHECK_EQ(lookups, 1);
    finish_with_name();
}

TEST(a_name_resolves_without_a_family_hint)
{
    start_with_name("known.test");
    evhttp_connection_set_family(connection, AF_UNSPEC);
    get("a");
    SERVE_GET("a");
    CHECK_EQ(lookups, 1);
    finish_with_name();
}

TEST(a_failed_lookup_is_not_retried)
{
    start_with_name("unknown.test");
    evhttp_connection_set_retries(connection, 3);
    get("a");
    AWAIT_TRACE("a:eof a(NULL)");
    CHECK_EQ(lookups, 1);
    finish_with_name();
}

TEST(a_lookup_does_not_time_out_but_can_be_cancelled)
{
    start_with_name("silent.test");
    evhttp_connection_set_timeout_tv(connection, MS(10));
    struct evhttp_request *request = get("a");
    AWAIT(lookups == 1);
    run_for(50);
    CHECK_TRACE("");
    evhttp_cancel_request(request);
    CHECK_TRACE("a:cancel");
    settle();
    CHECK_TRACE("");
    finish_with_name();
}

TEST(a_lookup_that_fails_at_once_calls_back_inside_the_request)
{
    start_with_name("127.0.0.1");
    free_connection(NULL);
    /* No such name can be put in a query. */
    char name[400] = {0};
    use_connection(evhttp_connection_base_new(base, resolver, memset(name, 'a', sizeof name - 1), port));
    get("a");
    CHECK_TRACE("a:eof a(NULL)");
    after_done = free_connection;
    get("b");
    CHECK_TRACE("b:eof b(NULL)");
    finish_with_name();
}

/* ---- Bases ---- */

TEST(a_connection_from_the_old_interface_can_move_to_another_base)
{
    struct event_base *global = event_init();
    start_without_connection();
    start_listening();
    use_connection(evhttp_connection_new("127.0.0.1", port));
    evhttp_connection_set_base(connection, base);
    get("a");
    SERVE_GET("a");
    finish();
    event_base_free(global);
}

DIFFERENCE(a_connection_can_wait_for_its_base)
{
    start_without_connection();
    start_listening();
    use_connection(evhttp_connection_new("127.0.0.1", port));
    evhttp_connection_set_base(connection, base);
    get("a");
    SERVE_GET("a");
    finish();
}

static void move_to_another_base(void)
{
    evhttp_connection_set_base(connection, event_base_new());
}

static void change_the_local_port(void)
{
    evhttp_connection_set_local_port(connection, 1);
}

static void change_the_local_address(void)
{
    evhttp_connection_set_local_address(connection, "127.0.0.2");
}

TEST(settings_that_come_too_late_abort)
{
    start();
    capture_log();
    CHECK_ABORTS(move_to_another_base);
    get("a");
    CHECK_ABORTS(change_the_local_port);
    CHECK_ABORTS(change_the_local_address);
    finish();
}

#ifdef EVENTIDE_VERSION

EXTENSION(the_connect_has_a_timeout_of_its_own)
{
    start_refusing();
    CHECK_EQ(listen(listener, 0), 0);
    loopback_connect(port);
    evhttp_connection_set_connect_timeout_tv(connection, MS(30));
    get("a");
    AWAIT_TRACE(NOT_CONNECTED("a", "timeout"));
    finish();
}

EXTENSION(reading_has_a_timeout_of_its_own)
{
    start();
    get("a");
    ACCEPT_GET("a");
    evhttp_connection_set_connect_timeout_tv(connection, MS(10));
    evhttp_connection_set_read_timeout_tv(connection, MS(10));
    evhttp_connection_set_read_timeout_tv(connection, NULL);
    run_for(50);
    CHECK_TRACE("");
    evhttp_connection_set_read_timeout_tv(connection, MS(10));
    AWAIT_TRACE(TIMED_OUT);
    finish();
}

EXTENSION(writing_has_a_timeout_of_its_own)
{
    static char more_than_sockets_hold[32 << 20];
    start();
    evhttp_connection_set_write_timeout_tv(connection, MS(50));
    struct evhttp_request *request = new_request("a");
    evbuffer_add_reference(evhttp_request_get_output_buffer(request), more_than_sockets_hold,
                           sizeof more_than_sockets_hold, NULL, NULL);
    make(request, EVHTTP_REQ_POST);
    AWAIT_TRACE(TIMED_OUT);
    finish();
}

#endif
