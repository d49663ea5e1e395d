/*
 * Sends a file to a server, and says by its exit status whether all of it got there.
 *
 * It sets no callback on the bufferevent: the graceful close waits for the connect, the output and
 * the peer's acknowledgement in turn.
 *
 *     cc graceful_close.c -o graceful_close $(pkg-config --cflags --libs libevent)
 *     ./graceful_close 127.0.0.1:9000 FILE [SECONDS]
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/eventide.h>

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void on_closed(int error, void *exit_status)
{
    if (error)
        fprintf(stderr, "not sent: %s\n", strerror(error));
    *(int *)exit_status = error ? 1 : 0;
}

static int add_whole_file(struct evbuffer *output, const char *path)
{
    struct stat file;
    int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &file) != 0)
        return -1;
    return file.st_size == 0 ? close(fd) : evbuffer_add_file(output, fd, 0, file.st_size);
}

int main(int argc, char **argv)
{
    struct sockaddr_storage storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    int length = sizeof storage, exit_status = 1;
    const struct timeval patience = {argc == 4 ? atoi(argv[3]) : 30, 0};
    if (argc < 3 || argc > 4 || patience.tv_sec <= 0 ||
        evutil_parse_sockaddr_port(argv[1], address, &length) != 0) {
        fprintf(stderr, "usage: %s ADDRESS:PORT FILE [SECONDS]\n", argv[0]);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);

    struct event_base *base = event_base_new();
    struct bufferevent *bev = base ? bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE) : NULL;
    if (!bev || add_whole_file(bufferevent_get_output(bev), argv[2]) != 0) {
        perror(argv[2]);
        return 1;
    }
    if (bufferevent_socket_connect(bev, address, length) != 0 ||
        eventide_bufferevent_close(bev, &patience, on_closed, &exit_status) != 0) {
        perror(argv[1]);
        return 1;
    }
    event_base_dispatch(base);
    event_base_free(base);
    return exit_status;
}
