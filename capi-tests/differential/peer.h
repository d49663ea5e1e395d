/*
 * The far end of a connection, played with plain system calls and plain OpenSSL.
 *
 * The sockets are real, yet nothing may depend on real time. A Unix socket has no timers, so it is
 * the one that a slow peer fills. TCP does have them, so its window is never allowed to close, and
 * whatever is in flight is waited for before anyone looks.
 */
#ifndef DIFFERENTIAL_PEER_H
#define DIFFERENTIAL_PEER_H

#include "driver.h"

#include <netinet/in.h>
#include <openssl/ssl.h>

enum { LARGEST_BURST = 70000 };

struct peer {
    /* `fd` is -1 once the peer has left. `near_fd` is the bufferevent's end. */
    int fd, near_fd;
    bool is_tcp;
    SSL *ssl;
    /* What the peer's socket has not taken yet, and what was taken from it ahead of time. */
    BIO *unsent, *collected;
};

struct reception {
    /* What `read` gave, or minus its `errno`. */
    ssize_t result;
    size_t text_length;
    uint64_t text_hash;
};

/* `size` bytes from an endless text, of which `*offset` have been used. They stay valid. */
const void *next_bytes(size_t *offset, size_t size);
SSL *new_ssl(int version);

/* Makes the descriptors `index` and `index + 1`. A TCP socket is connected by `accept_peer`. */
struct peer new_peer(int index, bool is_tcp);
void accept_peer(struct peer *peer);
const struct sockaddr_in *peer_address(void);
void start_peer_tls(struct peer *peer, int version, bool accepts);
void free_peer(struct peer *peer);

/* Returns once the kernel has delivered all that either end has sent. */
void await_delivery(const struct peer *peer);
/* The bytes that a socket has received and nobody has read. */
size_t unread(int fd);
/* Whether `size` more bytes could come to `fd` without the risk of closing a TCP window. */
bool has_room(const struct peer *peer, int fd, size_t size);

void peer_says(struct peer *peer, const void *bytes, size_t size);
/* Moves up to `limit` unsent bytes to the socket. Gives their number, or minus `errno`. */
ssize_t peer_sends(struct peer *peer, size_t limit);
struct reception peer_receives(struct peer *peer, size_t limit);
void peer_leaves(struct peer *peer, bool resets);

#endif
