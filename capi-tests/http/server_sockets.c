/* Listening sockets, and the bufferevents of accepted ones. */
#include "server_support.h"

#include <event2/event_compat.h>
#include <event2/http_compat.h>
#include <event2/listener.h>

static int option_of(int socket, int name)
{
    int value;
    CHECK_EQ(getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}), 0);
    return value;
}

TEST(a_bound_socket_has_the_usual_options)
{
    start_server(hold);
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(server, "127.0.0.1", 0);
    int socket = evhttp_bound_socket_get_fd(bound);
    CHECK_EQ(evconnlistener_get_fd(evhttp_bound_socket_get_listener(bound)), socket);
    CHECK(option_of(socket, SO_REUSEADDR) == !ON_WINDOWS && option_of(socket, SO_KEEPALIVE));
    CHECK(fcntl(socket, F_GETFL) & O_NONBLOCK);
    CHECK(fcntl(socket, F_GETFD) & FD_CLOEXEC);
    stop_server();
    CHECK(!is_open(socket));
}

static struct sockaddr_in6 address_bound_for(const char *host)
{
    struct sockaddr_in6 address = {0};
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(server, host, 0);
    CHECK(bound);
    getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &(socklen_t){sizeof address});
    evhttp_del_accept_socket(server, bound);
    return address;
}

TEST(a_name_or_the_wildcard_is_bound_at_its_first_configured_address)
{
    const char *const hosts[] = {"localhost", NULL};
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_ADDRCONFIG, .ai_socktype = SOCK_STREAM}, *first;
    start_server(hold);
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        struct sockaddr_in6 address = address_bound_for(hosts[i]);
        /* Both families keep the port in the same place. */
        address.sin6_port = 0;
        CHECK_EQ(getaddrinfo(hosts[i], "0", &hints, &first), 0);
        CHECK_MEM(&address, first->ai_addr, first->ai_addrlen);
        freeaddrinfo(first);
    }
    stop_server();
}

TEST(a_failed_bind_leaves_its_errno)
{
    start_server(hold);
    capture_log();
    CHECK_EQ(evhttp_bind_socket(server, "127.0.0.1", port), -1);
    CHECK_EQ(socket_errno(), EADDRINUSE);
    stop_server();
}

static void note_port(struct evhttp_bound_socket *bound, void *label)
{
    note("%s%d", (char *)label, local_port(evhttp_bound_socket_get_fd(bound)) == port);
}

TEST(deleting_a_socket_closes_it_and_spares_its_connections)
{
    start_server(hold);
    int socket = loopback_listener(&port);
    evutil_make_socket_nonblocking(socket);
    struct evhttp_bound_socket *bound = evhttp_accept_socket_with_handle(server, socket);
    evhttp_foreach_bound_socket(server, note_port, "new=");
    CHECK_TRACE("new=0 new=1");
    ask(GET "\r\n");

    evhttp_del_accept_socket(server, bound);
    CHECK(!is_open(socket));
    evhttp_foreach_bound_socket(server, note_port, "new=");
    CHECK_TRACE("new=0");
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    stop_server();
}

TEST(a_server_takes_over_a_listener)
{
    struct sockaddr_in address = loopback_address(0);
    start_server(hold);
    struct evconnlistener *given = evconnlistener_new_bind(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, -1,
                                                           (struct sockaddr *)&address, sizeof address);
    int socket = evconnlistener_get_fd(given);
    port = local_port(socket);
    CHECK_PTR(evhttp_bound_socket_get_listener(evhttp_bind_listener(server, given)), given);
    ask(GET "\r\n");
    stop_server();
    CHECK(!is_open(socket));
}

TEST(a_client_on_a_unix_socket_is_localhost)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "http.sock"};
    int listening = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    start_server(hold);
    CHECK(bind(listening, (struct sockaddr *)&address, sizeof address) == 0 && listen(listening, 1) == 0);
    CHECK_EQ(evhttp_accept_socket(server, listening), 0);
    peer = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    CHECK_EQ(connect(peer, (struct sockaddr *)&address, sizeof address), 0);
    ask_again(GET "\r\n");
    CHECK_STR(held->remote_host, "localhost");
    CHECK_EQ(held->remote_port, 0);
    stop_server();
}

TEST(a_client_on_ipv6_has_a_bare_address)
{
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    start_server(hold);
    capture_log();
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(server, "::1", 0);
    if (!bound) {
        stop_server();
        skip_test("no IPv6 loopback");
    }
    address.sin6_port = htons(local_port(evhttp_bound_socket_get_fd(bound)));
    peer = socket(AF_INET6, SOCK_STREAM, 0);
    CHECK_EQ(connect(peer, (struct sockaddr *)&address, sizeof address), 0);
    ask_again(GET "\r\n");
    CHECK_STR(held->remote_host, "::1");
    CHECK_EQ(evhttp_connection_get_addr(connection)->sa_family, AF_INET6);
    stop_server();
}

static struct bufferevent *made;

static struct bufferevent *make_socket(struct event_base *given, void *options)
{
    CHECK_PTR(given, base);
    note("make");
    return made = options ? bufferevent_socket_new(base, -1, *(int *)options) : NULL;
}

TEST(the_program_may_make_each_connections_bufferevent)
{
    int options[] = {0, BEV_OPT_CLOSE_ON_FREE, BEV_OPT_DEFER_CALLBACKS};
    start_server(hold);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        evhttp_set_bevcb(server, make_socket, &options[i]);
        ask(GET "\r\n");
        answer_ok();
        ask_again(GET CLOSE "\r\n");
        CHECK_TRACE("make");
        CHECK_PTR(evhttp_connection_get_bufferevent(connection), made);
        int socket = bufferevent_getfd(made);
        answer_ok();
        AWAIT(!is_open(socket));

        /* A second close would hit whatever has the number now. */
        CHECK_EQ(dup2(peer, socket), socket);
        settle();
        CHECK_EQ(close(socket), 0);
    }
    evhttp_set_bevcb(server, make_socket, NULL);
    ask(GET "\r\n");
    CHECK_TRACE("make");
    stop_server();
}

#ifndef _WIN32 /* it has no network namespaces */
#include <linux/ipv6.h>
#include <sched.h>
#include <sys/ioctl.h>

/* Moves the test to a network of its own, in which the loopback interface has fe80::1. */
static void enter_a_link_local_network(void)
{
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        skip_test("no network namespace");
    int control = socket(AF_INET6, SOCK_DGRAM, 0);
    /* The second is padding: valgrind takes the argument for IPv4's, which is longer. */
    struct in6_ifreq address[2] = {{.ifr6_prefixlen = 64, .ifr6_ifindex = if_nametoindex("lo")}};
    inet_pton(AF_INET6, "fe80::1", &address->ifr6_addr);
    if (ioctl(control, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) ||
        ioctl(control, SIOCSIFADDR, address))
        skip_test("no IPv6");
    close(control);
}

TEST(a_link_local_peer_is_named_with_its_zone)
{
    start_server(hold);
    enter_a_link_local_network();
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons(8080)};
    socklen_t length = sizeof address;
    listener = socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK, 0);
    CHECK_EQ(bind(listener, (void *)&address, length), 0);
    start_listening();
    CHECK_EQ(evhttp_accept_socket(server, listener), 0);
    inet_pton(AF_INET6, "fe80::1", &address.sin6_addr);
    address.sin6_scope_id = if_nametoindex("lo");
    peer = socket(AF_INET6, SOCK_STREAM, 0);
    struct sockaddr_in6 source = address;
    source.sin6_port = 0;
    /* The kernel takes a moment to make a new address usable. */
    AWAIT(bind(peer, (void *)&source, length) == 0);
    CHECK_EQ(connect(peer, (void *)&address, length), 0);
    ask_again(GET "\r\n");
    CHECK_STR(held->remote_host, "fe80::1%lo");
    stop_server();
}
#endif

static void keep_port(struct evhttp_bound_socket *bound, void *unused UNUSED)
{
    port = local_port(evhttp_bound_socket_get_fd(bound));
}

TEST(a_server_without_a_base_uses_the_current_one)
{
    base = event_init();
    CHECK(server = evhttp_start("127.0.0.1", 0));
    evhttp_foreach_bound_socket(server, keep_port, NULL);
    evhttp_set_gencb(server, hold, NULL);
    ask(GET "\r\n");
    CHECK_STR(evhttp_request_uri(held), "/");
    capture_log();
    CHECK_PTR(evhttp_start("127.0.0.1", port), NULL);
    stop_server();
}

static void stream_the_body_back(struct evhttp_request *request, void *unused UNUSED)
{
    evhttp_send_reply_start(request, 200, NULL);
    evhttp_send_reply_chunk(request, evhttp_request_get_input_buffer(request));
    evhttp_send_reply_end(request);
}

DIFFERENCE(a_server_without_memory_drops_the_client_and_carries_on)
{
    count_allocations();
    capture_log();
    start_server(stream_the_body_back);
    for (long allowed = 0, refused = 1; refused; allowed++) {
        connect_peer();
        say(POST CLOSE "A: folded\r\n line\r\nContent-Length: 2\r\n\r\nhi");
        fail_allocations_after(allowed);
        const char *reply = receive_to_close();
        refused = allow_allocations();
        hang_up();
        /* A reply may be cut short, but must not look complete without being so. */
        if (!refused || strstr(reply, "\r\n0\r\n\r\n"))
            CHECK_CONTAINS(reply, "\r\n\r\n2\r\nhi\r\n0\r\n\r\n");
    }
    stop_server();
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}
