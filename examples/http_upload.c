/*
 * Copies the body of each PUT request to standard output, which must be a pipe or a terminal, in
 * a few megabytes of memory however large the body and however slow the reader.
 *
 *     cc http_upload.c -o http_upload $(pkg-config --cflags --libs libevent)
 *     ./http_upload 8080 | tar x
 *     curl -T big.tar http://127.0.0.1:8080/
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/eventide.h>
#include <event2/http.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The upload is paused while this much waits for the reader. */
enum { BACKLOG_LIMIT = 1 << 20 };

static struct bufferevent *sink;
/* One at a time, or their bytes would mingle. */
static struct evhttp_request *upload;

static void on_body(struct evhttp_request *request, unsigned what, void *arg)
{
    (void)arg;
    if (what == EVENTIDE_HTTP_BODY_PIECE) {
        bufferevent_write_buffer(sink, evhttp_request_get_input_buffer(request));
        if (evbuffer_get_length(bufferevent_get_output(sink)) >= BACKLOG_LIMIT)
            eventide_http_pause_body(request);
        return;
    }
    upload = NULL;
    if (what == EVENTIDE_HTTP_BODY_END)
        evhttp_send_reply(request, HTTP_NOCONTENT, NULL, NULL);
    else
        fputs("an upload was cut short\n", stderr);
}

static void on_headers(struct evhttp_request *request, void *arg)
{
    if (upload)
        evhttp_send_error(request, HTTP_SERVUNAVAIL, "Another upload is under way");
    else if (eventide_http_stream_body(request, on_body, arg) == 0)
        upload = request;
}

static void on_sink_drained(struct bufferevent *bev, void *arg)
{
    (void)bev, (void)arg;
    if (upload)
        eventide_http_resume_body(upload);
}

static void on_sink_failed(struct bufferevent *bev, short what, void *arg)
{
    (void)bev, (void)what, (void)arg;
    perror("standard output");
    exit(1);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: http_upload PORT | READER\n", stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    struct event_base *base = event_base_new();
    struct evhttp *server = base ? evhttp_new(base) : NULL;
    if (!server || evhttp_bind_socket(server, "127.0.0.1", atoi(argv[1])) != 0 ||
        evutil_make_socket_nonblocking(STDOUT_FILENO) != 0 ||
        !(sink = bufferevent_socket_new(base, STDOUT_FILENO, 0))) {
        perror("cannot start");
        return 1;
    }
    bufferevent_setcb(sink, NULL, on_sink_drained, on_sink_failed, NULL);
    evhttp_set_allowed_methods(server, EVHTTP_REQ_PUT);
    evhttp_set_timeout(server, 60);
    eventide_http_set_headers_cb(server, on_headers, NULL);
    return event_base_dispatch(base);
}
