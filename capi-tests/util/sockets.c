/* Making sockets and setting their options. */
#include "harness.h"

#include <event2/event.h>

static int option(int fd, int level, int name)
{
    int value;
    CHECK_EQ(getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}), 0);
    return value;
}

TEST(a_socket_pair_is_plain_and_can_be_closed_once)
{
    evutil_socket_t fds[2];
    CHECK_EQ(evutil_socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    CHECK(fcntl(fds[0], F_GETFL) == O_RDWR && fcntl(fds[0], F_GETFD) == 0);
    CHECK_EQ(evutil_closesocket(fds[0]), 0);
    CHECK_EQ(read(fds[1], &(char){0}, 1), 0);
    CHECK_EQ(EVUTIL_CLOSESOCKET(fds[0]), -1);
    CHECK_EQ(socket_errno(), EBADF);
    CHECK_EQ(evutil_socketpair(ON_WINDOWS ? AF_INET6 : AF_INET, SOCK_STREAM, 0, fds), -1);
}

TEST(flags_are_added_to_any_descriptor)
{
    SKIP_ON_WINDOWS("its files are not sockets");
    int fd = open("file", O_CREAT | O_WRONLY | O_APPEND, 0600), before = fcntl(fd, F_GETFL);
    for (int round = 0; round < 2; round++) {
        CHECK_EQ(evutil_make_socket_nonblocking(fd), 0);
        CHECK_EQ(evutil_make_socket_closeonexec(fd), 0);
        CHECK_EQ(fcntl(fd, F_GETFL), before | O_NONBLOCK);
        CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
    }
}

TEST(flags_on_a_bad_descriptor_fail_with_a_warning)
{
    int (*const calls[])(evutil_socket_t) = {evutil_make_socket_nonblocking,
                                             evutil_make_socket_closeonexec};
    /* On Windows the second does nothing. */
    for (size_t i = 0; i < (ON_WINDOWS ? 1 : COUNT_OF(calls)); i++) {
        capture_log();
        CHECK_EQ(calls[i](-1), -1);
        CHECK(socket_errno() == EBADF && captured_severity() == EVENT_LOG_WARN);
    }
}

#ifndef _WIN32 /* it has no such options; windows/sockets.c tests what these calls do */
static void check_sets(int (*call)(evutil_socket_t), int family, int level, int name)
{
    int fd = socket(family, SOCK_STREAM, 0);
    if (fd < 0)
        skip_test("the kernel lacks the address family");
    CHECK_EQ(setsockopt(fd, level, name, &(int){0}, sizeof(int)), 0);
    CHECK_EQ(call(fd), 0);
    CHECK_EQ(option(fd, level, name), 1);
    CHECK_EQ(call(-1), -1);
    CHECK_EQ(errno, EBADF);
}

TEST(each_listener_call_sets_its_option)
{
    check_sets(evutil_make_listen_socket_reuseable, AF_INET, SOL_SOCKET, SO_REUSEADDR);
    check_sets(evutil_make_listen_socket_reuseable_port, AF_INET, SOL_SOCKET, SO_REUSEPORT);
    check_sets(evutil_make_tcp_listen_socket_deferred, AF_INET, IPPROTO_TCP, TCP_DEFER_ACCEPT);
    check_sets(evutil_make_listen_socket_ipv6only, AF_INET6, IPPROTO_IPV6, IPV6_V6ONLY);
}
#endif

#ifdef EVENTIDE_VERSION
EXTENSION(an_ipv6_listener_can_take_ipv4_again)
{
    CHECK_EQ(evutil_make_listen_socket_not_ipv6only(-1), -1);
    int fd = socket(AF_INET6, SOCK_STREAM, 0);
    if (fd < 0)
        skip_test("the kernel lacks IPv6");
    CHECK_EQ(evutil_make_listen_socket_ipv6only(fd), 0);
    CHECK_EQ(evutil_make_listen_socket_not_ipv6only(fd), 0);
    CHECK_EQ(option(fd, IPPROTO_IPV6, IPV6_V6ONLY), 0);
}

EXTENSION(keep_alive_spreads_three_probes_over_the_timeout)
{
    SKIP_ON_WINDOWS("it does not tell the times of keep-alive probes");
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(evutil_set_tcp_keepalive(fd, 1, 100), 0);
    CHECK_EQ(option(fd, IPPROTO_TCP, TCP_KEEPIDLE), 100);
    CHECK_EQ(option(fd, IPPROTO_TCP, TCP_KEEPINTVL), 33);
    CHECK_EQ(option(fd, IPPROTO_TCP, TCP_KEEPCNT), 3);
    CHECK_EQ(evutil_set_tcp_keepalive(fd, 1, 2), 0);
    CHECK_EQ(option(fd, IPPROTO_TCP, TCP_KEEPINTVL), 1);
    CHECK_EQ(evutil_set_tcp_keepalive(fd, 0, 0), 0);
    CHECK_EQ(option(fd, SOL_SOCKET, SO_KEEPALIVE), 1);
    CHECK_EQ(evutil_set_tcp_keepalive(fd, 0, 1), 0);
    CHECK_EQ(option(fd, SOL_SOCKET, SO_KEEPALIVE), 0);
    CHECK_EQ(evutil_set_tcp_keepalive(-1, 1, 1), -1);
}
#endif
