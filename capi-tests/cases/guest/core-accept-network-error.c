/* A connection fails while it waits to be accepted, so that accept gives its network error. The
 * case plays the kernel's part. Behind it waits a healthy client.
 * Right (source: accept(2), "Error handling": treat these like EAGAIN by retrying): the error
 * callback is not called, and the next client is accepted without a pause. Many programs end
 * their loop in that callback, and none needs to hear that a client it never had has gone.
 * EOPNOTSUPP is left out, since it can also mean that the socket is of the wrong type. */
#include "case.h"
#include <event2/listener.h>
#include <poll.h>
#include <sys/syscall.h>

#define NAMED(error) {error, #error}
static const struct { int number; const char *name; } errors[] = {
	NAMED(ENETDOWN), NAMED(EPROTO), NAMED(ENOPROTOOPT), NAMED(EHOSTDOWN),
	NAMED(ENONET), NAMED(EHOSTUNREACH), NAMED(ENETUNREACH),
};
static int next_error, accepted, reported;

int accept4(int listening, __SOCKADDR_ARG from, socklen_t *len, int flags)
{
	int fd = syscall(SYS_accept4, listening, from.__sockaddr__, len, flags);
	if (fd < 0 || !next_error)
		return fd;
	close(fd);
	errno = next_error;
	next_error = 0;
	return -1;
}

static void on_accept(struct evconnlistener *l, evutil_socket_t fd, struct sockaddr *from, int len, void *arg)
{
	accepted++;
	close(fd);
}

static void on_error(struct evconnlistener *l, void *arg) { reported++; }

int main(void)
{
	int port = 0, fd = loopback_bind(SOCK_STREAM, &port);
	struct event_base *base = event_base_new();
	SETUP(base);
	struct evconnlistener *listener = evconnlistener_new(base, on_accept, NULL, 0, 0, fd);
	SETUP(listener);
	evconnlistener_set_error_cb(listener, on_error);
	for (int i = 0; i < COUNT(errors); i++) {
		accepted = reported = 0;
		next_error = errors[i].number;
		for (int client = 0; client < 2; client++) {
			loopback_connect(port);
			SETUP(poll(&(struct pollfd){fd, POLLIN, 0}, 1, 2000) == 1);
			for (int turn = 0; turn < 3; turn++)
				event_base_loop(base, EVLOOP_NONBLOCK);
		}
		SETUP(!next_error);
		CHECK(!reported, "%s reached the error callback", errors[i].name);
		CHECK(accepted == 1, "%s paused the listener", errors[i].name);
		if (!accepted)
			break;
	}
	DONE("%d kinds of error were passed over, and the next client accepted", COUNT(errors));
}
