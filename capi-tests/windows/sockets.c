/* The types, errors and socket calls that differ on Windows. */
#include "harness.h"

#include <event2/buffer.h>
#include <event2/bufferevent_struct.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/http_struct.h>

EXTENSION(types_have_the_sizes_that_they_have_with_libevent)
{
    CHECK(_Generic((evutil_socket_t)0, intptr_t: true, default: false));
    CHECK(_Generic((ev_socklen_t)0, int: true, default: false));
    CHECK_EQ(sizeof(ev_off_t), 8);
    CHECK_EQ(sizeof(struct event), 120);
    CHECK_EQ(event_get_struct_event_size(), 120);
    CHECK_EQ(sizeof(struct bufferevent), 360);
    CHECK_EQ(sizeof(struct evhttp_request), 216);
    CHECK_EQ(offsetof(struct evbuffer_iovec, iov_len), sizeof(void *));
}

EXTENSION(a_pair_is_made_for_either_family_and_no_protocol)
{
    const int families[] = {AF_INET, AF_UNIX};
    evutil_socket_t fds[2];
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        char byte = 0;
        CHECK_EQ(evutil_socketpair(families[i], SOCK_STREAM, 0, fds), 0);
        CHECK(write(fds[0], "x", 1) == 1 && read(fds[1], &byte, 1) == 1 && byte == 'x');
    }
    CHECK_EQ(evutil_socketpair(AF_INET6, SOCK_STREAM, 0, fds), -1);
    CHECK_EQ(EVUTIL_SOCKET_ERROR(), WSAEAFNOSUPPORT);
    CHECK_EQ(evutil_socketpair(AF_INET, SOCK_STREAM, IPPROTO_TCP, fds), -1);
    CHECK_EQ(EVUTIL_SOCKET_ERROR(), WSAEAFNOSUPPORT);
}

EXTENSION(a_socket_can_be_made_non_blocking)
{
    evutil_socket_t fds[2];
    CHECK_EQ(evutil_socketpair(AF_INET, SOCK_STREAM, 0, fds), 0);
    CHECK_EQ(evutil_make_socket_nonblocking(fds[0]), 0);
    CHECK_EQ(read(fds[0], &(char){0}, 1), -1);
    CHECK_EQ(evutil_socket_geterror(fds[0]), WSAEWOULDBLOCK);
}

/* On Windows SO_REUSEADDR would let another program take the port. */
EXTENSION(a_reusable_listener_keeps_its_port_to_itself)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0), value = 1;
    CHECK_EQ(evutil_make_listen_socket_reuseable(fd), 0);
    CHECK_EQ(getsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &value, &(int){sizeof value}), 0);
    CHECK_EQ(value, 0);
}

EXTENSION(the_error_of_a_socket_is_the_last_one_unless_that_says_to_wait)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    EVUTIL_SET_SOCKET_ERROR(WSAECONNRESET);
    CHECK_EQ(evutil_socket_geterror(fd), WSAECONNRESET);
    EVUTIL_SET_SOCKET_ERROR(WSAEWOULDBLOCK);
    CHECK_EQ(evutil_socket_geterror(fd), WSAEWOULDBLOCK);
}

EXTENSION(the_text_of_an_error_is_the_systems_and_lasts)
{
    char expected[256];
    const char *refused = evutil_socket_error_to_string(WSAECONNREFUSED);
    CHECK(strcmp(refused, evutil_socket_error_to_string(WSAECONNRESET)) != 0);
    CHECK(FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM, NULL, WSAECONNREFUSED, 0, expected, sizeof expected, NULL));
    expected[strcspn(expected, ".\r")] = '\0';
    CHECK_CONTAINS(refused, expected);
    CHECK(evutil_socket_error_to_string(123456789));
}

EXTENSION(the_time_of_day_counts_from_1970)
{
    struct timeval now;
    time_t before = time(NULL);
    CHECK_EQ(evutil_gettimeofday(&now, NULL), 0);
    CHECK(before <= now.tv_sec && now.tv_sec <= time(NULL) + 1 && now.tv_usec < 1000000);
}
