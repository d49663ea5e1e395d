/* Building DNS messages, and the loopback sockets that carry them. */
#ifndef DIFFERENTIAL_DNS_MESSAGES_H
#define DIFFERENTIAL_DNS_MESSAGES_H

#include "driver.h"

#include <netinet/in.h>

#include <event2/dns.h>
#include <event2/dns_struct.h>

enum { HEADER_SIZE = 12, CLASS_IN = 1, POINTER_TO_QUESTION = 0xc000 | HEADER_SIZE };
enum { TYPE_A = 1, TYPE_CNAME = 5, TYPE_SOA = 6, TYPE_PTR = 12, TYPE_TXT = 16, TYPE_AAAA = 28 };

struct datagram {
    unsigned char bytes[1500];
    size_t length;
    struct sockaddr_in peer;
};

static inline void put_number(struct datagram *to, uint32_t number, int size)
{
    while (size-- > 0)
        to->bytes[to->length++] = (unsigned char)(number >> 8 * size);
}

static inline void put_name(struct datagram *to, const char *name)
{
    for (size_t length; *name; name += length + (name[length] == '.')) {
        length = strcspn(name, ".");
        put_number(to, length, 1);
        memcpy(to->bytes + to->length, name, length);
        to->length += length;
    }
    put_number(to, 0, 1);
}

static inline const char *any_name(void)
{
    return ANY_TEXT("a", "www", "a.example", "WWW.Example.org", "b.example.org", "example.org",
                    "x.y.z.test", "_s._tcp.\xe9");
}

static inline int open_udp(int index, struct sockaddr_in *address)
{
    int fd = place_fd(socket(AF_INET, SOCK_DGRAM, 0), index);
    *address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    require(bind(fd, (struct sockaddr *)address, sizeof *address) == 0, "bind");
    getsockname(fd, (struct sockaddr *)address, &(socklen_t){sizeof *address});
    return fd;
}

static inline bool receive_datagram(int fd, struct datagram *into)
{
    socklen_t size = sizeof into->peer;
    ssize_t length =
        recvfrom(fd, into->bytes, sizeof into->bytes, 0, (struct sockaddr *)&into->peer, &size);
    into->length = length;
    return length >= 0;
}

/* At times it is cut, at a random byte that leaves `shortest` or more. */
static inline void send_datagram(int fd, struct datagram *message, size_t shortest)
{
    if (one_in(6))
        message->length = shortest + below(message->length - shortest + 1);
    sendto(fd, message->bytes, message->length, 0, (struct sockaddr *)&message->peer,
           sizeof message->peer);
}

#endif
