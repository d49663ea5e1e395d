/* A plain libevent daemon to look into. It prints its process id when it is ready, and then obeys
 * letters on its standard input. argv[1], if given, is a folder to which it confines itself first. */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))

enum { NOBODY = 65534 };

static struct event_base *base;
static struct bufferevent *connection;

static void need(int condition)
{
    if (!condition)
        abort();
}

static void say(const char *word)
{
    puts(word);
    fflush(stdout);
}

static void hang_for_ever(UNUSED struct bufferevent *bev, UNUSED void *arg)
{
    say("hanging");
    for (;;)
        pause();
}

static void tick(UNUSED int fd, UNUSED short what, UNUSED void *arg) {}
static void never_read(UNUSED struct bufferevent *bev, UNUSED void *arg) { abort(); }
static void never_answered(UNUSED struct evhttp_request *request, UNUSED void *arg) { abort(); }

static void leave_things_behind(void)
{
    for (int i = 0; i < 3; i++)
        need(evtimer_new(base, tick, NULL) != NULL);
    event_free(evtimer_new(base, tick, NULL));
    for (int i = 0; i < 2; i++)
        bufferevent_setcb(bufferevent_socket_new(base, -1, 0), never_read, NULL, NULL, NULL);
    need(evhttp_request_new(never_answered, NULL) != NULL);
    evhttp_request_free(evhttp_request_new(never_answered, NULL));
}

static void obey(int fd, UNUSED short what, UNUSED void *arg)
{
    char letter = 'q';
    need(read(fd, &letter, 1) >= 0);
    if (letter == 'h') {
        bufferevent_setcb(connection, hang_for_ever, NULL, NULL, NULL);
        bufferevent_trigger(connection, EV_READ, 0);
    } else if (letter == 's') {
        usleep(60 * 1000);
    } else if (letter == 'd') {
        evbuffer_drain(bufferevent_get_input(connection), 2);
    } else if (letter == 'f') {
        bufferevent_free(connection);
    } else if (letter == 'l') {
        leave_things_behind();
    } else if (letter == 'q') {
        event_base_loopbreak(base);
    }
    say("done");
}

static void become_a_daemon(const char *root)
{
    for (int fd = 3; fd < 64; fd++)
        close(fd);
    need(chroot(root) == 0 && chdir("/") == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    if (fork() != 0)
        _exit(wait(NULL) < 0);
}

int main(int argc, char **argv)
{
    int fds[2];
    if (argc > 1)
        become_a_daemon(argv[1]);
    event_base_free(event_base_new());
    base = event_base_new();
    need(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0 && write(fds[1], "12345", 5) == 5);
    connection = bufferevent_socket_new(base, fds[0], 0);
    bufferevent_disable(connection, EV_WRITE);
    bufferevent_enable(connection, EV_READ);
    bufferevent_write(connection, "1234567", 7);
    event_base_loop(base, EVLOOP_ONCE);

    struct event *ticker = event_new(base, -1, EV_PERSIST, tick, NULL);
    struct event *commands = event_new(base, STDIN_FILENO, EV_READ | EV_PERSIST, obey, NULL);
    event_add(ticker, &(struct timeval){0, 10000});
    event_add(commands, NULL);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    event_base_dispatch(base);
    event_free(ticker);
    event_free(commands);
    return 0;
}
