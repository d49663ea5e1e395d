/*
 * An echo server with one loop per core.
 *
 * Each thread has its own base and its own listener on the same port (SO_REUSEPORT), and the
 * kernel deals connections out among them. The threads share nothing, so they need no locks.
 *
 *     cc echo_server.c -o echo_server -pthread $(pkg-config --cflags --libs libevent)
 *     ./echo_server 127.0.0.1:9000
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>

#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* A client that does not read its echo is not read from, once this much waits for it. */
enum { BACKLOG_LIMIT = 1 << 20 };

static void on_read(struct bufferevent *client, void *arg)
{
    (void)arg;
    bufferevent_write_buffer(client, bufferevent_get_input(client));
    if (evbuffer_get_length(bufferevent_get_output(client)) >= BACKLOG_LIMIT)
        bufferevent_disable(client, EV_READ);
}

static void on_drained(struct bufferevent *client, void *arg)
{
    (void)arg;
    bufferevent_enable(client, EV_READ);
}

static void on_last_drained(struct bufferevent *client, void *arg)
{
    (void)arg;
    bufferevent_free(client);
}

static void on_event(struct bufferevent *client, short what, void *arg)
{
    /* A client that has finished sending may still be waiting for the rest of its echo. */
    if ((what & BEV_EVENT_EOF) && evbuffer_get_length(bufferevent_get_output(client)) > 0)
        bufferevent_setcb(client, NULL, on_last_drained, on_event, arg);
    else
        bufferevent_free(client);
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer,
                      int length, void *arg)
{
    (void)peer, (void)length;
    struct event_base *base = evconnlistener_get_base(listener);
    struct bufferevent *client = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
    if (!client) {
        evutil_closesocket(fd);
        return;
    }
    bufferevent_setcb(client, on_read, on_drained, on_event, arg);
    if (bufferevent_enable(client, EV_READ) != 0)
        bufferevent_free(client);
}

static void *run(void *base)
{
    event_base_dispatch(base);
    return NULL;
}

int main(int argc, char **argv)
{
    struct sockaddr_storage storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    int length = sizeof storage;
    if (argc != 2 || evutil_parse_sockaddr_port(argv[1], address, &length) != 0) {
        fprintf(stderr, "usage: %s ADDRESS[:PORT]\n", argv[0]);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);

    const unsigned options = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_REUSEABLE | LEV_OPT_REUSEABLE_PORT;
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    pthread_t thread;
    long loops = 0;
    do {
        struct event_base *base = event_base_new();
        struct evconnlistener *listener = NULL;
        if (base)
            listener = evconnlistener_new_bind(base, on_accept, NULL, options, -1, address, length);
        if (!listener || pthread_create(&thread, NULL, run, base) != 0) {
            perror(argv[1]);
            return 1;
        }
        /* If the kernel picked the port, the other listeners have to ask for the same one. */
        getsockname(evconnlistener_get_fd(listener), address, &(socklen_t){sizeof storage});
    } while (++loops < cores);

    /* IPv4 and IPv6 addresses keep the port in the same place. */
    printf("%ld loops on port %d\n", loops, ntohs(((struct sockaddr_in *)address)->sin_port));
    fflush(stdout);
    pthread_join(thread, NULL);
    return 1;
}
