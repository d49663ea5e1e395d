/* A TCP peer takes a little of a large output and then stops reading. The write timeout is 1.6 s.
 * Right (bufferevent.h: the timeout fires when no data could be written for that long; and what
 * libevent does): it is reported about 1.6 s after the peer's last read, not nearly twice as late. */
#include "case.h"
#include <event2/bufferevent.h>
#include <poll.h>

enum { SIZE = 32 << 20, TAKEN = 256 << 10, TIMEOUT_MS = 1600 };
static double last_read, reported;
static short events;

static void take_a_little(evutil_socket_t fd, short what, void *peer)
{
	static char sink[TAKEN];
	struct pollfd readable = {*(int *)peer, POLLIN, 0};
	for (ssize_t left = TAKEN, n; left > 0 && poll(&readable, 1, 100) == 1; left -= n)
		SETUP((n = read(readable.fd, sink, left)) > 0);
	last_read = now_ms();
}

static void on_event(struct bufferevent *bev, short what, void *base)
{
	events = what;
	reported = now_ms();
	event_base_loopbreak(base);
}

int main(void)
{
	int port = 0, peer, listener = loopback_bind(SOCK_STREAM, &port);
	SETUP(setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &(int){65536}, sizeof(int)) == 0);
	char *data = pattern(SIZE);
	struct event_base *base = event_base_new();
	struct bufferevent *bev = bufferevent_socket_new(base, loopback_connect(port), 0);
	SETUP(poll(&(struct pollfd){listener, POLLIN, 0}, 1, 3000) == 1 && (peer = accept(listener, NULL, NULL)) >= 0);
	bufferevent_setcb(bev, NULL, NULL, on_event, base);
	SETUP(bufferevent_write(bev, data, SIZE) == 0 && bufferevent_set_timeouts(bev, NULL, MS(TIMEOUT_MS)) == 0);
	SETUP(event_base_once(base, -1, EV_TIMEOUT, take_a_little, &peer, MS(400)) == 0);
	event_base_dispatch(base);
	SETUP(last_read && events == (BEV_EVENT_TIMEOUT | BEV_EVENT_WRITING));
	double waited = reported - last_read;
	CHECK(waited < TIMEOUT_MS * 1.45, "a timeout of %d ms came %.0f ms after the peer's last read", TIMEOUT_MS, waited);
	DONE("a timeout of %d ms came %.0f ms after the peer's last read", TIMEOUT_MS, waited);
}
