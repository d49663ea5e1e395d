/* The errors that accept(2) passes on from a connection. The test plays the kernel's part. */
#include "support.h"

static int next_error, reported;

#ifdef _WIN32
static SOCKET WSAAPI accept_or_fail(SOCKET listening, struct sockaddr *from, int *length)
{
    SOCKET fd = (accept)(listening, from, length);
    if (fd == INVALID_SOCKET || !next_error)
        return fd;
    closesocket(fd);
    set_socket_errno(next_error);
    next_error = 0;
    return INVALID_SOCKET;
}

__attribute__((constructor)) static void stand_in(void)
{
    replace_import("accept", accept_or_fail);
}
#else
#include <sys/syscall.h>

int accept4(int listening, __SOCKADDR_ARG from, socklen_t *length, int flags)
{
    int fd = (int)syscall(SYS_accept4, listening, from, length, flags);
    if (fd < 0 || !next_error)
        return fd;
    close(fd);
    errno = next_error;
    next_error = 0;
    return -1;
}
#endif

static void note_error(UNUSED struct evconnlistener *listener, UNUSED void *arg)
{
    reported = socket_errno();
}

/* Has one connection fail with `error`, and the next succeed. Returns what was reported. */
static int report_of(int error)
{
    struct door door;
    open_door(&door, 0);
    evconnlistener_set_error_cb(door.listener, note_error);
    next_error = error;
    reported = 0;
    close(loopback_connect(door.port));
    close(knock(&door));
    close(door.last_fd);
    CHECK_EQ(door.accepted, 1);
    close_door(&door);
    return reported;
}

TEST(an_aborted_connection_is_passed_over_and_other_errors_are_reported)
{
    CHECK_EQ(report_of(ECONNABORTED), 0);
    CHECK_EQ(report_of(EPERM), EPERM);
}

#ifndef _WIN32 /* only Linux's accept passes on a connection's network errors */
DIFFERENCE(the_network_errors_of_accept_are_passed_over)
{
    const int errors[] = {ENETDOWN, EPROTO,       ENOPROTOOPT, EHOSTDOWN,
                          ENONET,   EHOSTUNREACH, EOPNOTSUPP,  ENETUNREACH};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        CHECK_EQ(report_of(errors[i]), 0);
}
#endif

TEST(a_socket_that_cannot_accept_is_reported)
{
    struct event_base *base = event_base_new();
    int fds[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds), 0);
    CHECK_EQ(write(fds[1], "x", 1), 1);
    struct evconnlistener *listener = evconnlistener_new(base, record_connection, NULL, 0, 0, fds[0]);
    evconnlistener_set_error_cb(listener, note_error);
    event_base_loop(base, EVLOOP_ONCE);
    CHECK_EQ(reported, EOPNOTSUPP);
    evconnlistener_free(listener);
    event_base_free(base);
}
