/* Sockets, times and numbers. */
#include <stdio.h>

#include <evutil.h>

int main(void)
{
    struct timeval half = {0, 600000}, sum;
    char text[32];
    int fds[2];

    evutil_timeradd(&half, &half, &sum);
    evutil_snprintf(text, sizeof text, "%ld.%ld", (long)sum.tv_sec, (long)sum.tv_usec);
    printf("%s %d\n", text, evutil_timercmp(&half, &sum, <));
    printf("%d\n", evutil_strtoll("4294967296", NULL, 10) == (ev_int64_t)1 << 32);
    printf("%d\n", evutil_socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
    printf("%d\n", evutil_make_socket_nonblocking(fds[0]));
    printf("%d\n", EVUTIL_CLOSESOCKET(fds[1]));
    return 0;
}
