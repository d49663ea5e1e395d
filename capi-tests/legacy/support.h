#include <arpa/inet.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

/* A non-blocking socket on 127.0.0.1, at a port that the kernel picks. A stream socket listens. */
static int bound_socket(int type, int *port)
{
    struct sockaddr_in address;
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, type | SOCK_NONBLOCK, 0);

    memset(&address, 0, sizeof address);
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    bind(fd, (struct sockaddr *)&address, length);
    getsockname(fd, (struct sockaddr *)&address, &length);
    if (type == SOCK_STREAM)
        listen(fd, 1);
    *port = ntohs(address.sin_port);
    return fd;
}
