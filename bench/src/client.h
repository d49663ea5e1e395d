/* The client's side of a network workload, for the workloads outside client.c. */
#pragma once
#include "bench.h"
#include <netinet/in.h>

enum { WAVE = 128, FLOWS = 4 };

struct connection {
    int fd;
    long id, expected, got, sent; /* expected is -1 until an HTTP reply's head is in */
    struct ssl_st *session;       /* NULL without TLS */
    char head[512];
    int head_len;
};

extern long message_size;
extern clockid_t server_clock;

int tcp_socket(int flags);
/* A socket that listens on a free port of loopback, which it leaves in `where`. */
int listen_on_loopback(struct sockaddr_in *where);
void start_server(enum service which);
void stop_server(void);
struct connection *connect_all(long count);
/* How bytes cross a connection that has a session. */
extern void (*send_tls)(struct ssl_st *session, const void *data, long len);
extern long (*receive_tls)(struct ssl_st *session, void *data, long room);
void send_request(struct connection *c);
bool receive(struct connection *c);
