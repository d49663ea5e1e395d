/* A plain libevent program in which one callback sleeps. argv[1] says how that callback is
 * reached. It prints the descriptor involved, if there is one. */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))

static struct event_base *base;
static struct sockaddr_in address;
static int pair[2];

static void stall(void)
{
    usleep(200 * 1000);
    event_base_loopbreak(base);
}

void slow_event(UNUSED int fd, UNUSED short what, UNUSED void *arg) { stall(); }
void slow_data(UNUSED struct bufferevent *bev, UNUSED void *arg) { stall(); }
void slow_request(UNUSED struct evhttp_request *request, UNUSED void *arg) { stall(); }
void slow_question(UNUSED struct evdns_server_request *request, UNUSED void *arg) { stall(); }
void brief_event(UNUSED int fd, UNUSED short what, UNUSED void *arg) { usleep(2000); }
void quick_event(UNUSED int fd, UNUSED short what, UNUSED void *arg) {}
void slow_and_going_on(UNUSED int fd, UNUSED short what, UNUSED void *arg) { usleep(400 * 1000); }
static void slow_and_private(UNUSED int fd, UNUSED short what, UNUSED void *arg) { stall(); }

void slow_accept(UNUSED struct evconnlistener *listener, UNUSED int fd, UNUSED struct sockaddr *peer,
                 UNUSED int length, UNUSED void *arg)
{
    stall();
}

static void soon(event_callback_fn callback)
{
    event_base_once(base, -1, EV_TIMEOUT, callback, NULL, &(struct timeval){0, 1000});
}

static int bound_socket(int type)
{
    int fd = socket(AF_INET, type | SOCK_NONBLOCK, 0);
    socklen_t length = sizeof address;
    address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (bind(fd, (struct sockaddr *)&address, length) || getsockname(fd, (struct sockaddr *)&address, &length))
        abort();
    if (type == SOCK_STREAM && listen(fd, 1))
        abort();
    return fd;
}

static void send_to_it(int type, const char *bytes, size_t length)
{
    int fd = socket(AF_INET, type, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) || write(fd, bytes, length) < 0)
        abort();
}

static int by_bufferevent(int options, bufferevent_data_cb on_read, bufferevent_data_cb on_write)
{
    struct bufferevent *bev = bufferevent_socket_new(base, pair[0], options);
    bufferevent_setcb(bev, on_read, on_write, NULL, NULL);
    bufferevent_enable(bev, EV_READ);
    bufferevent_write(bev, "x", 1);
    return pair[0];
}

static int arrange(const char *route)
{
    static const char question[] = "\0\1\1\0\0\1\0\0\0\0\0\0\1a\0\0\1\0\1";
    static const char request[] = "GET / HTTP/1.0\r\n\r\n";
    int fd = -1;
    if (!strcmp(route, "private")) {
        soon(slow_and_private);
    } else if (!strcmp(route, "signal")) {
        event_add(evsignal_new(base, SIGUSR1, slow_event, NULL), NULL);
        raise(SIGUSR1);
    } else if (!strcmp(route, "read")) {
        event_base_once(base, fd = pair[0], EV_READ, slow_event, NULL, NULL);
    } else if (!strcmp(route, "bufferevent")) {
        fd = by_bufferevent(0, slow_data, NULL);
    } else if (!strcmp(route, "written")) {
        fd = by_bufferevent(0, NULL, slow_data);
    } else if (!strcmp(route, "deferred")) {
        fd = by_bufferevent(BEV_OPT_DEFER_CALLBACKS, slow_data, NULL);
    } else if (!strcmp(route, "listener")) {
        evconnlistener_new(base, slow_accept, NULL, 0, 0, fd = bound_socket(SOCK_STREAM));
        send_to_it(SOCK_STREAM, "", 0);
    } else if (!strcmp(route, "http")) {
        struct evhttp *server = evhttp_new(base);
        evhttp_set_gencb(server, slow_request, NULL);
        evhttp_accept_socket(server, bound_socket(SOCK_STREAM));
        send_to_it(SOCK_STREAM, request, sizeof request - 1);
    } else if (!strcmp(route, "dns")) {
        evdns_add_server_port_with_base(base, fd = bound_socket(SOCK_DGRAM), 0, slow_question, NULL);
        send_to_it(SOCK_DGRAM, question, sizeof question - 1);
    } else if (!strcmp(route, "queue")) {
        const event_callback_fn callbacks[] = {quick_event, slow_and_going_on, quick_event};
        for (int i = 0; i < 3; i++)
            event_base_once(base, -1, EV_TIMEOUT, callbacks[i], NULL, NULL);
    } else if (!strcmp(route, "many")) {
        for (int i = 0; i < 100; i++)
            soon(brief_event);
        event_base_once(base, -1, EV_TIMEOUT, slow_event, NULL, &(struct timeval){1, 500000});
    } else {
        soon(slow_event);
    }
    return fd;
}

int main(UNUSED int argc, char **argv)
{
    const char *route = argv[1];
    if (!strcmp(route, "daemon")) {
        /* As daemons do: close everything, and let other files take the numbers. */
        for (int fd = 3; fd < 64; fd++)
            close(fd);
        for (int fd = 3; fd < 8; fd++)
            dup(STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    }
    struct event_config *config = event_config_new();
    if (!strcmp(route, "ignoring"))
        event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
    if (!strcmp(route, "twice"))
        event_base_free(event_base_new());
    base = event_base_new_with_config(config);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) || write(pair[1], "x", 1) != 1)
        abort();
    printf("%d\n", arrange(route));
    return event_base_dispatch(base) < 0;
}
