/*
 * Answers GET /SECONDS after that many seconds, and cancels the wait if the client leaves first.
 *
 *     cc http_long_poll.c -o http_long_poll $(pkg-config --cflags --libs libevent)
 *     ./http_long_poll 8080
 *     curl --max-time 1 http://127.0.0.1:8080/30
 */
#include <event2/event.h>
#include <event2/eventide.h>
#include <event2/http.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct wait {
    struct evhttp_request *request;
    struct event *timer;
};

/* The finishing call is the same whether or not the client is still there. */
static void finish(struct wait *wait, const char *outcome)
{
    fprintf(stderr, "%s\n", outcome);
    evhttp_send_reply(wait->request, HTTP_NOCONTENT, NULL, NULL);
    event_free(wait->timer);
    free(wait);
}

static void on_timer(evutil_socket_t fd, short what, void *wait)
{
    (void)fd, (void)what;
    finish(wait, "answered");
}

static void on_client_left(struct evhttp_request *request, void *wait)
{
    (void)request;
    finish(wait, "cancelled");
}

static void on_request(struct evhttp_request *request, void *base)
{
    struct timeval delay = {0};
    struct wait *wait = NULL;
    if (sscanf(evhttp_request_get_uri(request), "/%4ld", &delay.tv_sec) != 1) {
        evhttp_send_error(request, HTTP_NOTFOUND, NULL);
    } else if (!(wait = malloc(sizeof *wait)) || !(wait->timer = evtimer_new(base, on_timer, wait))) {
        free(wait);
        evhttp_send_error(request, HTTP_INTERNAL, NULL);
    } else {
        wait->request = request;
        evtimer_add(wait->timer, &delay);
        eventide_http_set_client_left_cb(request, on_client_left, wait);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: http_long_poll PORT\n", stderr);
        return 2;
    }
#ifdef _WIN32
    WSADATA winsock;
    WSAStartup(MAKEWORD(2, 2), &winsock);
#else
    signal(SIGPIPE, SIG_IGN);
#endif
    struct event_base *base = event_base_new();
    struct evhttp *server = base ? evhttp_new(base) : NULL;
    if (!server || evhttp_bind_socket(server, "127.0.0.1", atoi(argv[1])) != 0) {
        perror("cannot start");
        return 1;
    }
    evhttp_set_gencb(server, on_request, base);
    return event_base_dispatch(base);
}
