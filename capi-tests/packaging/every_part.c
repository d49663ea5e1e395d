/* Uses each of libevent's libraries, then prints its version and the file that it came from. */
#define _GNU_SOURCE
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/event_struct.h>
#include <event2/http.h>
#include <event2/thread.h>
#include <openssl/ssl.h>

static void print_file_that_holds(const void *address)
{
    unsigned long start, end, wanted = (unsigned long)address;
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (sscanf(line, "%lx-%lx", &start, &end) == 2 && start <= wanted && wanted < end)
            fputs(strchr(line, '/'), stdout);
    fclose(maps);
}

static void send_a_client_hello(struct event_base *base)
{
    int fds[2];
    unsigned char record_type;
    assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds) == 0);
    SSL *ssl = SSL_new(SSL_CTX_new(TLS_client_method()));
    struct bufferevent *tls =
        bufferevent_openssl_socket_new(base, fds[0], ssl, BUFFEREVENT_SSL_CONNECTING, 0);
    assert(tls && bufferevent_enable(tls, EV_READ | EV_WRITE) == 0);
    assert(event_base_loop(base, EVLOOP_NONBLOCK) == 0);
    assert(recv(fds[1], &record_type, 1, 0) == 1 && record_type == SSL3_RT_HANDSHAKE);
}

int main(void)
{
    assert(evthread_use_pthreads() == 0);
    struct event_base *base = event_base_new();
    assert(base && evhttp_new(base));
    send_a_client_hello(base);

    char version[32];
    evutil_snprintf(version, sizeof version, "%s", event_get_version());
    assert(strcmp(version, LIBEVENT_VERSION) == 0);
    assert(event_get_struct_event_size() == sizeof(struct event));
    puts(version);
    print_file_that_holds(event_get_version());
    return 0;
}
