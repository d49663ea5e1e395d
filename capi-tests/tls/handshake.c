/* Making a TLS bufferevent, connecting it, shaking hands and doing so again. */
#include "support.h"

#include <event2/dns.h>
#include <event2/thread.h>

TEST(every_kind_role_and_version_connects_once_and_carries_data)
{
    static const int versions[] = {TLS1_2_VERSION, NEWEST_VERSION};
    FOR_EACH_KIND(kind) {
        for (int variant = 0; variant < 4; variant++) {
            struct link link = {kind, variant & 1, .max_version = versions[variant >> 1]};
            open_link(&link);
            CHECK_EQ(SSL_version(link.peer), link.max_version);
            CHECK_EQ(link.writes, 0);
            check_traffic(&link);
            CHECK_EQ(link.connects, 1);
            close_link(&link);
        }
    }
}

TEST(a_new_one_knows_its_parts)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        make_link(&link);
        CHECK_PTR(tls_get_connection(link.bev), link.ssl);
        CHECK_PTR(bufferevent_get_underlying(link.bev), link.below);
        CHECK_EQ(bufferevent_getfd(link.bev), link.fd);
        CHECK_EQ(bufferevent_get_enabled(link.bev), EV_WRITE);
        CHECK_EQ(bufferevent_flush(link.bev, EV_WRITE, BEV_FINISHED), 0);
        CHECK_EQ(bufferevent_priority_set(link.bev, 0), 0);
        close_link(&link);
    }
}

TEST(other_kinds_have_no_tls)
{
    struct event_base *base = event_base_new();
    struct bufferevent *plain = bufferevent_socket_new(base, -1, 0);
    tls_set_allow_dirty_shutdown(plain, 1);
    CHECK_EQ(tls_get_allow_dirty_shutdown(plain), -1);
    CHECK_PTR(tls_get_connection(plain), NULL);
    CHECK_EQ(tls_get_error(plain), 0);
    CHECK_EQ(tls_renegotiate(plain), -1);
    bufferevent_free(plain);
    event_base_free(base);
}

TEST(output_written_before_the_handshake_waits_for_it)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        make_link(&link);
        bufferevent_write(link.bev, pattern(), 500);
        settle(&link);
        CHECK_EQ(output_length(&link), 500);
        peer_expects(&link, 500);
        CHECK_EQ(link.connects, 1);
        close_link(&link);
    }
}

TEST(disabling_both_directions_holds_the_handshake_back)
{
    struct link link = {0};
    make_link(&link);
    bufferevent_disable(link.bev, EV_READ | EV_WRITE);
    CHECK_EQ(event_base_dispatch(link.base), 1);
    CHECK_EQ(read(link.peer_fd, &(char){0}, 1), -1);
    bufferevent_enable(link.bev, EV_WRITE);
    shake_hands(&link);
    close_link(&link);
}

TEST(a_filter_shakes_hands_even_with_both_directions_disabled)
{
    struct link link = {.kind = AS_FILTER};
    make_link(&link);
    bufferevent_disable(link.bev, EV_READ | EV_WRITE);
    shake_hands(&link);
    close_link(&link);
}

/* Makes our end without a socket, and connects it to `port`. */
static void dial(struct link *link, int port)
{
    struct sockaddr_in address = loopback_address(port);
    link->fd = -1;
    make_our_end(link);
    settle(link);
    CHECK_EQ(bufferevent_getfd(link->bev), -1);
    CHECK_EQ(bufferevent_socket_connect(link->bev, (struct sockaddr *)&address, sizeof address), 0);
    bufferevent_enable(link->bev, EV_READ);
}

TEST(connecting_reports_only_the_handshake)
{
    int port, listener = loopback_listener(&port);
    struct link link = {0};
    dial(&link, port);
    make_peer(&link, accept(listener, NULL, NULL));
    settle(&link);
    CHECK_EQ(link.connects, 0);
    shake_hands(&link);
    check_traffic(&link);
    CHECK_EQ(link.connects, 1);
    close_link(&link);
}

TEST(a_filter_connects_through_the_bufferevent_below)
{
    int port, listener = loopback_listener(&port);
    struct link link = {.kind = AS_FILTER};
    dial(&link, port);
    CHECK_EQ(bufferevent_getfd(link.below), bufferevent_getfd(link.bev));
    make_peer(&link, accept(listener, NULL, NULL));
    shake_hands(&link);
    check_traffic(&link);
    CHECK_EQ(link.connects, 1);
    close_link(&link);
}

DIFFERENCE(a_refused_connection_is_not_a_tls_failure)
{
    FOR_EACH_KIND(kind) {
        int port;
        struct link link = {.kind = kind};
        close(loopback_listener(&port));
        dial(&link, port);
        RUN_UNTIL(&link, link.events);
        settle(&link);
        CHECK_EQ(link.events, 1);
        CHECK_EQ(link.event, BEV_EVENT_ERROR);
        CHECK_EQ(link.event_errno, ECONNREFUSED);
        CHECK_EQ(tls_get_error(link.bev), 0);
        close_link(&link);
    }
}

DIFFERENCE(tls_connects_to_the_address_that_works)
{
    const char *hosts = "127.0.0.2 h\n127.0.0.1 h\n";
    write_file("hosts", hosts, strlen(hosts));
    FOR_EACH_KIND(kind) {
        int port, listener = loopback_listener(&port), refuser = socket(AF_INET, SOCK_STREAM, 0);
        struct sockaddr_in first = loopback_address(port);
        first.sin_addr.s_addr = inet_addr("127.0.0.2");
        CHECK_EQ(bind(refuser, (struct sockaddr *)&first, sizeof first), 0);
        struct link link = {.kind = kind, .fd = -1};
        make_our_end(&link);
        struct evdns_base *dns = evdns_base_new(link.base, 0);
        CHECK_EQ(evdns_base_load_hosts(dns, "hosts"), 0);
        CHECK_EQ(bufferevent_socket_connect_hostname(link.bev, dns, AF_INET, "h", port), 0);
        bufferevent_enable(link.bev, EV_READ);
        int peer;
        evutil_make_socket_nonblocking(listener);
        RUN_UNTIL(&link, (peer = accept(listener, NULL, NULL)) >= 0);
        make_peer(&link, peer);
        shake_hands(&link);
        check_traffic(&link);
        CHECK(link.connects == 1 && link.events == 0);
        evdns_base_free(dns, 0);
        close_link(&link);
    }
}

TEST(a_new_descriptor_gets_a_new_handshake)
{
    FOR_EACH_KIND(kind) {
        int fds[2];
        struct link link = {.kind = kind};
        open_link(&link);
        socket_pair(fds);
        CHECK_EQ(bufferevent_setfd(link.bev, fds[0]), 0);
        CHECK_EQ(close(link.fd), 0);
        make_peer(&link, fds[1]);
        shake_hands(&link);
        check_traffic(&link);
        close_link(&link);
    }
}

TEST(with_no_descriptor_it_is_idle_until_enabled_and_then_times_out)
{
    struct link link = {.fd = -1};
    make_our_end(&link);
    bufferevent_set_timeouts(link.bev, MS(10), NULL);
    CHECK_EQ(event_base_dispatch(link.base), 1);
    bufferevent_enable(link.bev, EV_READ);
    CHECK_EQ(event_base_loop(link.base, EVLOOP_ONCE), 0);
    CHECK_EQ(link.event, BEV_EVENT_TIMEOUT);
    close_link(&link);
}

TEST(a_filter_that_never_reads_still_learns_of_the_end)
{
    struct link link = {.kind = AS_FILTER};
    make_link(&link);
    shake_hands(&link);
    peer_sends(&link, 0, 10);
    settle(&link);
    close(link.peer_fd);
    event_base_dispatch(link.base);
    CHECK_EQ(link.event, BEV_EVENT_ERROR);
    close_link(&link);
}

DIFFERENCE(a_tls_filter_that_never_reads_lets_little_pile_up_below)
{
    struct link link = {.kind = AS_FILTER};
    make_link(&link);
    shake_hands(&link);
    for (int i = 0; i < 200; i++) {
        SSL_write(link.peer, pattern(), MEGABYTE);
        turn(&link);
    }
    CHECK(evbuffer_get_length(bufferevent_get_input(link.below)) <= 256 * 1024 + RECORD);
    bufferevent_enable(link.bev, EV_READ);
    RUN_UNTIL(&link, SSL_write(link.peer, pattern(), MEGABYTE) > 0);
    RUN_UNTIL(&link, input_length(&link) == MEGABYTE);
    close_link(&link);
}

TEST(a_socket_that_never_reads_waits_after_the_handshake_until_something_comes)
{
    struct link link = {.max_version = TLS1_2_VERSION};
    make_link(&link);
    shake_hands(&link);
    settle(&link);
    CHECK(event_pending(&link.bev->ev_read, EV_READ, NULL));
    peer_sends(&link, 0, 10);
    CHECK_EQ(event_base_dispatch(link.base), 1);
    CHECK_EQ(link.reads, 0);
    close_link(&link);
}

static size_t output_when_connected;

static void note_output(struct bufferevent *bev, UNUSED short what, UNUSED void *link)
{
    output_when_connected = evbuffer_get_length(bufferevent_get_output(bev));
    on_event(bev, what, link);
}

TEST(only_a_filter_has_taken_early_output_when_it_reports_the_handshake)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        make_link(&link);
        bufferevent_setcb(link.bev, NULL, NULL, note_output, &link);
        bufferevent_write(link.bev, pattern(), 500);
        shake_hands(&link);
        CHECK_EQ(output_when_connected, kind == ON_SOCKET ? 500 : 0);
        close_link(&link);
    }
}

static void expect_connected(struct link *link)
{
    CHECK_EQ(link->connects, 1);
}

DIFFERENCE(a_tls_filter_reports_the_handshake_before_data_that_came_with_it)
{
    struct link link = {AS_FILTER, .serving = NEWEST_VERSION == TLS1_3_VERSION, .after_read = expect_connected};
    make_link(&link);
    bufferevent_enable(link.bev, EV_READ);
    RUN_UNTIL(&link, SSL_do_handshake(link.peer) == 1);
    peer_sends(&link, 0, 10);
    RUN_UNTIL(&link, link.reads);
    close_link(&link);
}

DIFFERENCE(a_tls_filter_delivers_waiting_records_from_the_loop)
{
    struct link link = {.kind = AS_FILTER};
    make_link(&link);
    shake_hands(&link);
    peer_sends(&link, 0, 10);
    settle(&link);
    bufferevent_enable(link.bev, EV_READ);
    CHECK_EQ(link.reads, 0);
    turn(&link);
    CHECK_EQ(link.reads, 1);
    close_link(&link);
}

static void detach(struct link *link)
{
    CHECK_EQ(bufferevent_setfd(link->bev, -1), 0);
}

TEST(the_descriptor_can_be_taken_away_in_an_error_callback)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind, .after_event = detach};
        open_link(&link);
        close(link.peer_fd);
        RUN_UNTIL(&link, link.events);
        settle(&link);
        CHECK_EQ(link.events, 1);
        CHECK_EQ(bufferevent_getfd(link.bev), kind == ON_SOCKET ? -1 : link.fd);
        CHECK(!has_pending_io(&link));
        close_link(&link);
    }
}

/* Has the peer read, which is how it takes part in a renegotiation. */
static bool peer_listens(struct link *link)
{
    int result = SSL_read(link->peer, &(char){0}, 1);
    CHECK_EQ(SSL_get_error(link->peer, result), SSL_ERROR_WANT_READ);
    CHECK_EQ(link->event, 0);
    return true;
}

TEST(renegotiating_connects_a_second_time)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind, .max_version = TLS1_2_VERSION};
        open_link(&link);
        CHECK_EQ(tls_renegotiate(link.bev), 0);
        if (kind == AS_FILTER)
            bufferevent_trigger(link.below, EV_WRITE, 0);
        RUN_UNTIL(&link, peer_listens(&link) && link.connects == 2);
        check_traffic(&link);
        CHECK_EQ(SSL_CTX_sess_accept_renegotiate(identity()), 1 + kind);
        close_link(&link);
    }
}

#if NEWEST_VERSION == TLS1_3_VERSION
TEST(under_tls_1_3_renegotiation_is_over_at_once)
{
    struct link link = {0};
    open_link(&link);
    CHECK_EQ(tls_renegotiate(link.bev), 1);
    CHECK_EQ(link.connects, 2);
    check_traffic(&link);
    close_link(&link);
}
#endif

TEST(a_renegotiation_by_the_peer_is_invisible_and_needs_no_writing_enabled)
{
    FOR_EACH_KIND(kind) {
        struct link link = {kind, .serving = true, .max_version = TLS1_2_VERSION};
        open_link(&link);
        bufferevent_disable(link.bev, EV_WRITE);
        CHECK(SSL_renegotiate(link.peer));
        RUN_UNTIL(&link, SSL_do_handshake(link.peer) == 1 || link.events);
        bufferevent_enable(link.bev, EV_WRITE);
        check_traffic(&link);
        CHECK_EQ(link.connects, 1);
        close_link(&link);
    }
}

TEST(a_handshake_that_stalls_times_out)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        make_link(&link);
        bufferevent_set_timeouts(link.bev, MS(20), NULL);
        bufferevent_enable(link.bev, EV_READ);
        RUN_UNTIL(&link, link.events);
        CHECK_EQ(link.event, BEV_EVENT_TIMEOUT | (kind == AS_FILTER ? BEV_EVENT_READING : 0));
        close_link(&link);
    }
}

TEST(a_filter_clears_the_read_watermarks_below_and_enables_it)
{
    size_t low, high;
    struct link link = {AS_FILTER, .base = event_base_new()};
    link.below = bufferevent_socket_new(link.base, -1, 0);
    bufferevent_setwatermark(link.below, EV_READ, 10, 20);
    bufferevent_disable(link.below, EV_WRITE);
    make_our_end(&link);
    bufferevent_getwatermark(link.below, EV_READ, &low, &high);
    CHECK_EQ(low + high, 0);
    CHECK_EQ(bufferevent_get_enabled(link.below), EV_READ | EV_WRITE);
    close_link(&link);
}

DIFFERENCE(a_tls_filter_needs_no_prompting_from_below)
{
    struct bufferevent *pair[2];
    struct event_base *base = event_base_new();
    CHECK_EQ(evthread_use_pthreads(), 0);
    CHECK_EQ(bufferevent_pair_new(base, BEV_OPT_THREADSAFE, pair), 0);
    struct link client = {AS_FILTER, false, TLS1_2_VERSION, BEV_OPT_THREADSAFE, base, .below = pair[0]};
    struct link server = {AS_FILTER, true, TLS1_2_VERSION, BEV_OPT_THREADSAFE, base, .below = pair[1]};
    make_our_end(&client);
    make_our_end(&server);
    bufferevent_enable(server.bev, EV_READ);
    RUN_UNTIL(&client, client.connects && server.connects);
    CHECK_EQ(tls_renegotiate(client.bev), 0);
    RUN_UNTIL(&client, client.connects == 2);
    bufferevent_write(client.bev, pattern(), 100000);
    RUN_UNTIL(&client, input_length(&server) == 100000);
    take_input(&server, 100000);
    free_bev(&server);
    close_link(&client);
}
