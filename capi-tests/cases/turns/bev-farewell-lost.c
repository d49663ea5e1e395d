/* A server says why it will not serve, and closes: a Unix socket in the usual way, TCP with a reset.
 * The client, which has not looked yet, queues its request and then enables reading. Like most
 * programs it frees the bufferevent at the first event.
 * Right (what libevent does): the read callback gets the server's message before any error. */
#include "case.h"
#include <event2/bufferevent.h>
#include <poll.h>

static const char farewell[] = "421 too busy";
static char got[64];
static short events;

static void on_read(struct bufferevent *bev, void *arg) { bufferevent_read(bev, got, sizeof got - 1); }

static void on_event(struct bufferevent *bev, short what, void *arg)
{
	events = what;
	bufferevent_free(bev);
}

int main(void)
{
	for (int tcp = 0; tcp < 2; tcp++) {
		int fds[2], port = 0;
		struct event_base *base = event_base_new();
		SETUP(base);
		if (tcp) {
			int listener = loopback_bind(SOCK_STREAM, &port);
			fds[0] = loopback_connect(port);
			SETUP(poll(&(struct pollfd){listener, POLLIN, 0}, 1, 3000) == 1 && (fds[1] = accept(listener, NULL, NULL)) >= 0);
			SETUP(setsockopt(fds[1], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)) == 0);
		} else {
			SETUP(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds) == 0);
		}
		SETUP(write(fds[1], farewell, strlen(farewell)) > 0 && close(fds[1]) == 0);
		SETUP(poll(&(struct pollfd){fds[0], POLLHUP, 0}, 1, 3000) == 1);
		memset(got, 0, sizeof got);
		struct bufferevent *bev = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
		bufferevent_setcb(bev, on_read, NULL, on_event, NULL);
		SETUP(bufferevent_write(bev, "request\r\n", 9) == 0 && bufferevent_enable(bev, EV_READ) == 0);
		event_base_dispatch(base);
		CHECK(strcmp(got, farewell) == 0, "%s: event 0x%x came and the message did not", tcp ? "TCP" : "Unix", events);
	}
	DONE("the message came before the error on both sockets");
}
