/* Making a listener: the socket, its options and the ways to fail. */
#include "support.h"

static int bound_socket(void)
{
    struct sockaddr_in address = loopback_address(0);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

#ifndef _WIN32
/* For a listening socket, Linux reports the backlog in this field. */
static int backlog_of(int fd)
{
    struct tcp_info info;
    CHECK_EQ(getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}), 0);
    return info.tcpi_sacked;
}
#endif

static struct evconnlistener *bind_to(struct event_base *base, unsigned options, int backlog,
                                      int port)
{
    struct sockaddr_in address = loopback_address(port);
    return evconnlistener_new_bind(base, NULL, NULL, options | LEV_OPT_CLOSE_ON_FREE, backlog,
                                   (struct sockaddr *)&address, sizeof address);
}

TEST(the_backlog_is_as_given_or_128_and_zero_skips_listen)
{
    static const int cases[][2] = {{7, 7}, {-1, 128}, {0, 0}};
    struct event_base *base = event_base_new();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int fd = bound_socket();
        struct evconnlistener *listener = evconnlistener_new(base, NULL, NULL, 0, cases[i][0], fd);
        CHECK_EQ(evconnlistener_get_fd(listener), fd);
        CHECK_PTR(evconnlistener_get_base(listener), base);
        CHECK_EQ(socket_option(fd, SOL_SOCKET, SO_ACCEPTCONN), cases[i][0] != 0);
#ifndef _WIN32
        /* qemu passes on only the start of `struct tcp_info`. */
        if (!under_qemu())
            CHECK_EQ(backlog_of(fd), cases[i][1]);
#endif
        evconnlistener_free(listener);
        CHECK_EQ(close(fd), 0);
    }
    event_base_free(base);
}

TEST(a_given_socket_is_left_as_it_is)
{
    struct event_base *base = event_base_new();
    int fd = bound_socket();
    unsigned options = LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE;
    struct evconnlistener *listener = evconnlistener_new(base, NULL, NULL, options, -1, fd);
    CHECK_EQ(fcntl(fd, F_GETFL) & O_NONBLOCK, 0);
    CHECK_EQ(fcntl(fd, F_GETFD), 0);
    CHECK_EQ(socket_option(fd, SOL_SOCKET, SO_REUSEADDR), 0);
    evconnlistener_free(listener);
    CHECK(!is_open(fd));
    event_base_free(base);
}

TEST(a_socket_that_cannot_listen_stays_open)
{
    struct event_base *base = event_base_new();
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK_PTR(evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, -1, fd), NULL);
    CHECK_EQ(socket_errno(), ON_WINDOWS ? EINVAL : EOPNOTSUPP);
    CHECK(is_open(fd));
    event_base_free(base);
}

TEST(a_failed_bind_leaves_its_errno_and_no_socket)
{
    struct door door;
    open_door(&door, 0);
    int next_fd = next_socket();
    CHECK_PTR(bind_to(door.base, 0, -1, door.port), NULL);
    CHECK_EQ(socket_errno(), EADDRINUSE);
    CHECK_PTR(bind_to(door.base, 0, 0, 0), NULL);
    CHECK_EQ(next_socket(), next_fd);
    close_door(&door);
}

TEST(running_out_of_memory_leaves_no_socket)
{
    count_allocations();
    struct event_base *base = event_base_new();
    int next_fd = next_socket();
    fail_allocations_after(0);
    CHECK_PTR(bind_to(base, 0, -1, 0), NULL);
    CHECK(allow_allocations() > 0);
    CHECK_EQ(next_socket(), next_fd);
    event_base_free(base);
}

TEST(sockets_are_non_blocking_inheritable_and_kept_alive_by_default)
{
    struct door door;
    open_door(&door, 0);
    knock(&door);
    int fds[] = {evconnlistener_get_fd(door.listener), door.last_fd};
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        CHECK(fcntl(fds[i], F_GETFL) & O_NONBLOCK);
        CHECK_EQ(fcntl(fds[i], F_GETFD), 0);
        CHECK_EQ(socket_option(fds[i], SOL_SOCKET, SO_KEEPALIVE), 1);
        CHECK_EQ(socket_option(fds[i], SOL_SOCKET, SO_REUSEADDR), 0);
        CHECK_EQ(socket_option(fds[i], IPPROTO_TCP, TCP_KEEPIDLE) == 300, IS_2_2);
    }
    close_door(&door);
}

TEST(accepted_sockets_can_block_and_close_on_exec)
{
    struct door door;
    open_door(&door, LEV_OPT_LEAVE_SOCKETS_BLOCKING | LEV_OPT_CLOSE_ON_EXEC);
    knock(&door);
    CHECK_EQ(fcntl(door.last_fd, F_GETFL) & O_NONBLOCK, 0);
    CHECK_EQ(fcntl(door.last_fd, F_GETFD), FD_CLOEXEC);
    CHECK(fcntl(evconnlistener_get_fd(door.listener), F_GETFL) & O_NONBLOCK);
    CHECK_EQ(fcntl(evconnlistener_get_fd(door.listener), F_GETFD), FD_CLOEXEC);
    close_door(&door);
}

#ifndef _WIN32 /* it has neither SO_REUSEPORT nor TCP_DEFER_ACCEPT */
TEST(listeners_can_share_a_port_and_defer_accepting)
{
    struct door door;
    open_door(&door, LEV_OPT_REUSEABLE | LEV_OPT_REUSEABLE_PORT | LEV_OPT_DEFERRED_ACCEPT);
    int fd = evconnlistener_get_fd(door.listener);
    CHECK_EQ(socket_option(fd, SOL_SOCKET, SO_REUSEADDR), 1);
    CHECK(socket_option(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT) > 0);
    struct evconnlistener *second = bind_to(door.base, LEV_OPT_REUSEABLE_PORT, -1, door.port);
    CHECK(second);
    evconnlistener_free(second);
    close_door(&door);
}
#endif

TEST(binding_needs_an_address)
{
    struct event_base *base = event_base_new();
    struct evconnlistener *listener =
        evconnlistener_new_bind(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, -1, NULL, 0);
    /* No address means no family either, which Linux refuses. */
    CHECK_PTR(listener, NULL);
    CHECK_EQ(socket_errno(), EAFNOSUPPORT);
    event_base_free(base);
}

TEST(unix_sockets_are_accepted_and_only_2_2_refuses_to_reuse_them)
{
    struct sockaddr_un address = {AF_UNIX, "door"};
    struct sockaddr *generic = (struct sockaddr *)&address;
    struct door door = {.base = event_base_new()};
    door.listener = evconnlistener_new_bind(door.base, record_connection, &door,
                                            LEV_OPT_CLOSE_ON_FREE, -1, generic, sizeof address);
    CHECK_EQ(connect(socket(AF_UNIX, SOCK_STREAM, 0), generic, sizeof address), 0);
    event_base_loop(door.base, EVLOOP_ONCE);
    CHECK_EQ(door.last_peer.ss_family, AF_UNIX);
    free_listener(&door);

    CHECK_EQ(unlink("door"), 0);
    door.listener = evconnlistener_new_bind(door.base, NULL, NULL, LEV_OPT_REUSEABLE, -1, generic,
                                            sizeof address);
    CHECK_EQ(door.listener == NULL, IS_2_2);
    close_door(&door);
}

/* Binding a plain IPv6 address sets the option by itself, so this uses IPv4's loopback, mapped. */
static bool can_bind_mapped_address(unsigned options)
{
    struct sockaddr_in6 address = {.sin6_family = AF_INET6};
    CHECK_EQ(inet_pton(AF_INET6, "::ffff:127.0.0.1", &address.sin6_addr), 1);
    if (close(socket(AF_INET6, SOCK_STREAM, 0)) != 0)
        skip_test("no IPv6");
    struct door door = {.base = event_base_new()};
    door.listener = evconnlistener_new_bind(door.base, NULL, NULL, options | LEV_OPT_CLOSE_ON_FREE,
                                            -1, (struct sockaddr *)&address, sizeof address);
    bool bound = door.listener != NULL;
    close_door(&door);
    return bound;
}

TEST(an_ipv6_only_listener_has_no_part_in_ipv4)
{
    CHECK(!can_bind_mapped_address(LEV_OPT_BIND_IPV6ONLY));
}

#ifdef EVENTIDE_VERSION
EXTENSION(a_listener_can_ask_for_both_ip_versions)
{
    CHECK(can_bind_mapped_address(LEV_OPT_BIND_IPV4_AND_IPV6));
    CHECK(can_bind_mapped_address(LEV_OPT_BIND_IPV6ONLY | LEV_OPT_BIND_IPV4_AND_IPV6));
}
#endif

#ifndef _WIN32 /* it has no dlopen */
#include <dlfcn.h>

TEST(a_program_that_uses_no_tls_does_not_load_openssl)
{
    if (!dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD))
        skip_test("the program is static");
    struct door door;
    open_door(&door, 0);
    knock(&door);
    CHECK_PTR(dlopen("libssl.so.3", RTLD_NOW | RTLD_NOLOAD), NULL);
    CHECK_PTR(dlopen("libcrypto.so.3", RTLD_NOW | RTLD_NOLOAD), NULL);
    close_door(&door);
}
#endif
