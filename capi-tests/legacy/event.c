/* A timer writes a line and a tagged number to a bufferevent, whose reader raises a signal. */
#include <sys/socket.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <event.h>

static void on_timer(int fd, short what, void *socket)
{
    struct evbuffer *buffer = evbuffer_new();
    printf("timer %d %d\n", fd, what == EV_TIMEOUT);
    evbuffer_add_printf(buffer, "line %d\r\n", 1);
    encode_int(buffer, 14);
    evbuffer_write(buffer, *(int *)socket);
    evbuffer_free(buffer);
}

static void on_read(struct bufferevent *reader, void *unused)
{
    char *line = evbuffer_readline(EVBUFFER_INPUT(reader));
    (void)unused;
    printf("%s, then %d bytes: %x\n", line, (int)EVBUFFER_LENGTH(reader->input), *EVBUFFER_DATA(reader->input));
    free(line);
    shutdown(EVENT_FD(&reader->ev_read), SHUT_RD);
}

static void on_error(struct bufferevent *reader, short what, void *unused)
{
    (void)unused;
    printf("eof %d\n", what == (EVBUFFER_READ | EVBUFFER_EOF));
    bufferevent_free(reader);
    raise(SIGUSR1);
}

static void on_signal(int number, short what, void *event)
{
    printf("signal %d %d\n", number == EVENT_SIGNAL((struct event *)event), what == EV_SIGNAL);
    signal_del((struct event *)event);
}

int main(void)
{
    struct event timer, user_signal;
    struct timeval soon = {0, 1000};
    struct bufferevent *reader;
    int fds[2];

    event_init();
    socketpair(AF_UNIX, SOCK_STREAM, 0, fds);
    reader = bufferevent_new(fds[0], on_read, NULL, on_error, NULL);
    bufferevent_settimeout(reader, 30, 30);
    bufferevent_enable(reader, EV_READ);
    signal_set(&user_signal, SIGUSR1, on_signal, &user_signal);
    signal_add(&user_signal, NULL);
    evtimer_set(&timer, on_timer, &fds[1]);
    evtimer_add(&timer, &soon);
    printf("dispatch %d\n", event_dispatch());
    return 0;
}
