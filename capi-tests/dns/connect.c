/* bufferevent_socket_connect_hostname. */
#include "support.h"

#include <sys/resource.h>

#include <event2/bufferevent.h>

static struct bufferevent *bev;
static int listener, port, events, last_event, last_errno;

static void on_event(UNUSED struct bufferevent *source, short what, UNUSED void *arg)
{
    events++;
    last_event = what;
    last_errno = errno;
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
