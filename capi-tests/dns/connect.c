/* bufferevent_socket_connect_hostname. */
#include "support.h"

#include <event2/bufferevent.h>
#include <event2/http.h>

static struct bufferevent *bev;
static int listener, port, events, last_event, last_errno;

static void on_event(UNUSED struct bufferevent *source, short what, UNUSED void *arg)
{
    events++;
    last_event = what;
    last_errno = socket_errno();
}

static void points_here(struct packet *p)
{
    if (strcmp(p->name, "here") != 0)
        denies(p);
    else if (p->type == A)
        put_record(p, ANSWER, NULL, A, 0, (char[]){127, 0, 0, 1}, 4);
}

static struct mock *prepare(script *script)
{
    struct mock *mock = start(script);
    listener = loopback_listener(&port);
    bev = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(bev, NULL, NULL, on_event, NULL);
    return mock;
}

static int connect_to(const char *host, int family)
{
    int before = events;
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, dns, family, host, port), 0);
    RUN_UNTIL(events > before);
    return last_event;
}

TEST(a_bufferevent_connects_by_name_and_sends_what_waited)
{
    struct mock *mock = prepare(points_here);
    bufferevent_write(bev, "hi", 2);
    CHECK_EQ(connect_to("here", AF_INET), BEV_EVENT_CONNECTED);
    CHECK_EQ(mock->queries, 1);
    int peer = accept(listener, NULL, NULL);
    char bytes[2];
    RUN_UNTIL(recv(peer, bytes, 2, MSG_DONTWAIT) == 2);
}

TEST(a_failed_lookup_is_an_error_event_with_its_code)
{
    prepare(points_here);
    CHECK_EQ(connect_to("nowhere", AF_UNSPEC), BEV_EVENT_ERROR);
    CHECK_EQ(bufferevent_socket_get_dns_error(bev), EVUTIL_EAI_NONAME);
    CHECK_EQ(connect_to("here", AF_INET6), BEV_EVENT_ERROR);
    CHECK_EQ(bufferevent_socket_get_dns_error(bev), EVUTIL_EAI_FAIL);
    CHECK_EQ(connect_to("here", AF_UNSPEC), BEV_EVENT_CONNECTED);
    CHECK_EQ(bufferevent_socket_get_dns_error(bev), 0);
}

TEST(a_bad_family_or_port_is_refused)
{
    prepare(points_here);
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, dns, AF_UNIX, "here", port), -1);
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, dns, AF_INET, "here", 0), -1);
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, dns, AF_INET, "here", 65536), -1);
}

TEST(with_no_resolver_the_system_is_asked)
{
    prepare(points_here);
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, NULL, AF_INET6, "127.0.0.1", port), 0);
    CHECK(events == 1 && last_event == BEV_EVENT_ERROR && bufferevent_socket_get_dns_error(bev));
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, NULL, AF_INET, "127.0.0.1", port), 0);
    RUN_UNTIL(last_event == BEV_EVENT_CONNECTED);
}

TEST(timeouts_wait_for_the_lookup)
{
    prepare(is_silent);
    bufferevent_set_timeouts(bev, MS(1), MS(1));
    set("timeout", "0.02");
    CHECK_EQ(connect_to("here", AF_INET), BEV_EVENT_ERROR);
}

TEST(a_new_descriptor_cancels_the_lookup)
{
    int fds[2];
    prepare(points_here);
    socket_pair(fds);
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, dns, AF_INET, "here", port), 0);
    bufferevent_setfd(bev, fds[0]);
    resolve("here");
    CHECK_EQ(events, 0);
    CHECK_EQ(bufferevent_getfd(bev), fds[0]);
}

TEST(freeing_a_bufferevent_during_its_lookup_leaves_nothing)
{
    count_allocations();
    prepare(points_here);
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, dns, AF_UNSPEC, "here", port), 0);
    bufferevent_free(bev);
    resolve("here");
    CHECK_EQ(events, 0);
    evdns_base_free(dns, 0);
    free_loop();
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}

TEST(an_address_with_no_socket_to_spare_is_one_error_with_errno)
{
    prepare(points_here);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 64;
    setrlimit(RLIMIT_NOFILE, &limit);
    while (dup(0) >= 0)
        continue;
    CHECK_EQ(connect_to("here", AF_INET), BEV_EVENT_ERROR);
    run_for(5);
    CHECK(events == 1 && last_errno == EMFILE && bufferevent_socket_get_dns_error(bev) == 0);
}

/* ---- Names with several addresses. `listener` is at 127.0.0.1. ---- */

/* Holds the service's port on another loopback address, where connections are then refused. */
static int refuse_at(const char *host)
{
    struct evutil_addrinfo *own;
    char service[8] = "";
    APPEND(service, "%d", port);
    CHECK_EQ(evutil_getaddrinfo(host, service, STREAM(.ai_flags = EVUTIL_AI_NUMERICHOST), &own), 0);
    int fd = socket(own->ai_family, SOCK_STREAM, 0);
    bool is_bound = fd >= 0 && bind(fd, own->ai_addr, own->ai_addrlen) == 0;
    evutil_freeaddrinfo(own);
    return is_bound ? fd : -1;
}

/* A listener with a full queue leaves connections unanswered. */
static void stall_at(const char *host)
{
    struct sockaddr_in address = loopback_address(port);
    address.sin_addr.s_addr = inet_addr(host);
    CHECK_EQ(listen(refuse_at(host), 0), 0);
    CHECK_EQ(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address), 0);
}

static void prepare_several(void)
{
    prepare(denies);
    CHECK(refuse_at("127.0.0.2") >= 0);
    stall_at("127.0.0.3");
    load_hosts("127.0.0.2 second dead\n127.0.0.3 third\n127.0.0.2 third\n127.0.0.1 second third\n"
               "127.0.0.3 dead stalled\n127.0.0.2 stalled\n");
}

static void check_arrives(const char *text)
{
    char bytes[8] = "";
    int peer = accept(listener, NULL, NULL);
    RUN_UNTIL(recv(peer, bytes, sizeof bytes - 1, MSG_DONTWAIT) > 0);
    CHECK_STR(bytes, text);
    CHECK_EQ(events, 1);
}

DIFFERENCE(connecting_by_name_tries_each_address)
{
    prepare_several();
    bufferevent_write(bev, "hi", 2);
    bufferevent_enable(bev, EV_READ);
    bufferevent_set_timeouts(bev, NULL, MS(200));
    CHECK_EQ(connect_to("third", AF_UNSPEC), BEV_EVENT_CONNECTED);
    check_arrives("hi");
}

DIFFERENCE(the_next_address_gets_the_same_socket_with_its_options)
{
    prepare_several();
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    bufferevent_setfd(bev, fd);
    CHECK_EQ(connect_to("second", AF_UNSPEC), BEV_EVENT_CONNECTED);
    on = 0;
    getsockopt(bufferevent_getfd(bev), IPPROTO_TCP, TCP_NODELAY, &on, &(socklen_t){sizeof on});
    CHECK(on && bufferevent_getfd(bev) == fd);
}

DIFFERENCE(the_next_address_may_be_of_another_family)
{
    prepare(denies);
    int spare = socket(AF_INET, SOCK_DGRAM, 0);
    /* Where the machine has no IPv6, that address fails at once instead. */
    refuse_at("::1");
    load_hosts("::1 both\n127.0.0.1 both\n");
    bufferevent_write(bev, "hi", 2);
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, dns, AF_UNSPEC, "both", port), 0);
    int fd = bufferevent_getfd(bev);
    close(spare);
    RUN_UNTIL(events);
    CHECK(last_event == BEV_EVENT_CONNECTED && (ON_WINDOWS || bufferevent_getfd(bev) == fd));
    check_arrives("hi");
}

DIFFERENCE(a_filter_hears_only_of_the_address_that_works)
{
    prepare_several();
    bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
    bufferevent_setcb(bev, NULL, NULL, on_event, NULL);
    bufferevent_write(bev, "hi", 2);
    CHECK_EQ(connect_to("second", AF_INET), BEV_EVENT_CONNECTED);
    check_arrives("hi");
}

DIFFERENCE(when_every_address_fails_there_is_one_event)
{
    prepare_several();
    bufferevent_set_timeouts(bev, NULL, MS(50));
    CHECK_EQ(connect_to("dead", AF_INET), BEV_EVENT_WRITING | BEV_EVENT_TIMEOUT);
    bufferevent_setfd(bev, -1);
    CHECK_EQ(connect_to("stalled", AF_INET), BEV_EVENT_ERROR);
    CHECK_EQ(last_errno, ETIMEDOUT);
    run_for(60);
    CHECK_EQ(events, 2);
}

TEST(a_new_descriptor_forgets_the_other_addresses)
{
    prepare_several();
    struct sockaddr_in refusing = loopback_address(port);
    refusing.sin_addr.s_addr = inet_addr("127.0.0.2");
    CHECK_EQ(bufferevent_socket_connect_hostname(bev, dns, AF_INET, "third", port), 0);
    bufferevent_setfd(bev, -1);
    CHECK_EQ(bufferevent_socket_connect(bev, (void *)&refusing, sizeof refusing), 0);
    RUN_UNTIL(events);
    CHECK_EQ(last_event, BEV_EVENT_ERROR);
}

static void say_ok(struct evhttp_request *request, UNUSED void *arg)
{
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void note_status(struct evhttp_request *request, void *status)
{
    *(int *)status = request && evhttp_request_get_response_code(request) == HTTP_OK ? 1 : -1;
}

DIFFERENCE(an_http_client_tries_each_address)
{
    prepare_several();
    struct evhttp *server = evhttp_new(base);
    evhttp_set_gencb(server, say_ok, NULL);
    evutil_make_socket_nonblocking(listener);
    CHECK_EQ(evhttp_accept_socket(server, listener), 0);
    for (int binds = 0; binds < 2; binds++) {
        int status = 0;
        struct evhttp_connection *client = evhttp_connection_base_new(base, dns, "second", port);
        if (binds)
            evhttp_connection_set_local_address(client, "127.0.0.1");
        evhttp_make_request(client, evhttp_request_new(note_status, &status), EVHTTP_REQ_GET, "/");
        RUN_UNTIL(status);
        CHECK_EQ(status, 1);
        const struct sockaddr_in *peer = (const void *)evhttp_connection_get_addr(client);
        CHECK_EQ(peer->sin_addr.s_addr, htonl(INADDR_LOOPBACK));
    }
}

#ifdef EVENTIDE_VERSION
EXTENSION(a_bufferevent_connects_with_the_programs_hints)
{
    struct mock *mock = prepare(points_here);
    struct evutil_addrinfo *hints = STREAM(.ai_family = AF_UNIX, .ai_flags = EVUTIL_AI_NUMERICHOST);
    CHECK_EQ(bufferevent_socket_connect_hostname_hints(bev, dns, hints, "here", port), -1);
    hints->ai_family = AF_INET;
    CHECK_EQ(bufferevent_socket_connect_hostname_hints(bev, dns, hints, "here", port), 0);
    CHECK_EQ(bufferevent_socket_get_dns_error(bev), EVUTIL_EAI_NONAME);
    hints->ai_flags = 0;
    CHECK_EQ(bufferevent_socket_connect_hostname_hints(bev, dns, hints, "here", port), 0);
    RUN_UNTIL(last_event == BEV_EVENT_CONNECTED);
    CHECK_EQ(mock->queries, 1);
}
#endif
