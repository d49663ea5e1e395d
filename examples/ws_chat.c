/*
 * A chat room: serves one page, and passes each WebSocket message on to everyone.
 *
 *     cc ws_chat.c $(pkg-config --cflags --libs libevent) -o ws_chat
 *     ./ws_chat 8080        then open http://127.0.0.1:8080/ in two windows
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/ws.h>

enum { LONGEST_LINE = 4096, MOST_BEHIND = 1024 * 1024 };

static const char page[] =
    "<!doctype html><meta charset=utf-8><title>Chat</title>\n"
    "<ul id=lines></ul><form id=form><input id=line autofocus autocomplete=off></form>\n"
    "<script>\n"
    "const room = new WebSocket(`ws://${location.host}/room`);\n"
    "const show = text => lines.appendChild(document.createElement('li')).textContent = text;\n"
    "room.onmessage = event => show(event.data);\n"
    "room.onclose = () => show('(disconnected)');\n"
    "form.onsubmit = event => { event.preventDefault(); room.send(line.value); form.reset(); };\n"
    "</script>\n";

struct member {
    struct evws_connection *socket;
    unsigned number;
    LIST_ENTRY(member) others;
};

static LIST_HEAD(, member) members;

static void tell_everyone(const struct member *speaker, const char *verb, const void *text,
                          size_t length)
{
    char line[LONGEST_LINE + 64];
    snprintf(line, sizeof line, "guest %u%s%.*s", speaker->number, verb, (int)length,
             (const char *)text);
    struct member *member;
    LIST_FOREACH(member, &members, others) {
        /* Someone who never reads must not make us hold the whole conversation. */
        struct bufferevent *bev = evws_connection_get_bufferevent(member->socket);
        if (evbuffer_get_length(bufferevent_get_output(bev)) < MOST_BEHIND)
            evws_send_text(member->socket, line);
        else
            evws_close(member->socket, WS_CR_DATA_TOO_BIG);
    }
}

static void heard(struct evws_connection *socket, int kind, const unsigned char *text,
                  size_t length, void *member)
{
    if (length > LONGEST_LINE)
        evws_close(socket, WS_CR_DATA_TOO_BIG);
    else if (kind == WS_TEXT_FRAME)
        tell_everyone(member, ": ", text, length);
}

static void left(struct evws_connection *socket, void *arg)
{
    struct member *member = arg;
    (void)socket;
    LIST_REMOVE(member, others);
    tell_everyone(member, " left", "", 0);
    free(member);
}

/* Browsers let a page of any site open a WebSocket, and say in Origin which site it is. */
static int comes_from_another_site(struct evhttp_request *request)
{
    struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    const char *origin = evhttp_find_header(headers, "Origin");
    const char *host = evhttp_find_header(headers, "Host");
    return origin && (!host || strncmp(origin, "http://", 7) != 0 || strcmp(origin + 7, host) != 0);
}

static void enter_room(struct evhttp_request *request, void *arg)
{
    static unsigned guests;
    (void)arg;
    if (comes_from_another_site(request)) {
        evhttp_send_error(request, HTTP_FORBIDDEN, NULL);
        return;
    }
    struct member *member = malloc(sizeof *member);
    if (!member) {
        evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
        return;
    }
    member->socket = evws_new_session(request, heard, member, 0);
    if (!member->socket) {
        free(member);
        return;
    }
    member->number = ++guests;
    evws_connection_set_closecb(member->socket, left, member);
    LIST_INSERT_HEAD(&members, member, others);
    tell_everyone(member, " joined", "", 0);
}

static void send_page(struct evhttp_request *request, void *arg)
{
    (void)arg;
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "text/html");
    evbuffer_add(evhttp_request_get_output_buffer(request), page, strlen(page));
    evhttp_send_reply(request, HTTP_OK, NULL, NULL);
}

int main(int argc, char **argv)
{
    int port = argc == 2 ? atoi(argv[1]) : 0;
    if (port < 1 || port > 65535) {
        fprintf(stderr, "usage: %s PORT\n", argv[0]);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    struct event_base *base = event_base_new();
    struct evhttp *http = base ? evhttp_new(base) : NULL;
    if (!http || evhttp_set_cb(http, "/", send_page, NULL) ||
        evhttp_set_cb(http, "/room", enter_room, NULL) ||
        evhttp_bind_socket(http, "127.0.0.1", port)) {
        perror("cannot serve");
        return 1;
    }
    printf("listening on http://127.0.0.1:%d/\n", port);
    fflush(stdout);
    return event_base_dispatch(base) == -1;
}
