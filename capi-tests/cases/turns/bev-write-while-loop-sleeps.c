/* A second thread writes to a BEV_OPT_THREADSAFE bufferevent while the loop sleeps. The program
 * calls evthread_use_pthreads() before it makes the base, or only after, which leaves the base with
 * no lock. The second order is against thread.h's advice, but programs have it, and they work.
 * Right (what libevent does on epoll, where the write's own interest ends the sleep): the peer gets
 * the bytes at once in both orders, not when something else next wakes the loop.
 * Back ends: epoll. */
#include "case.h"
#include <event2/bufferevent.h>
#include <event2/thread.h>
#include <poll.h>

static atomic_int started;

static void on_start(evutil_socket_t fd, short what, void *arg) { started = 1; }

static void *run_loop(void *base)
{
	event_base_dispatch(base);
	return NULL;
}

static void write_to_sleeper(struct event_base *base, const char *order)
{
	int fds[2];
	pthread_t loop;
	SETUP(base && socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds) == 0);
	struct bufferevent *bev = bufferevent_socket_new(base, fds[0], BEV_OPT_THREADSAFE);
	SETUP(bev && bufferevent_enable(bev, EV_READ) == 0);
	started = 0;
	SETUP(event_base_once(base, -1, EV_TIMEOUT, on_start, NULL, MS(1)) == 0);
	SETUP(pthread_create(&loop, NULL, run_loop, base) == 0);
	while (!started)
		usleep(1000);
	usleep(300 * 1000);
	SETUP(bufferevent_write(bev, "news", 4) == 0);
	CHECK(poll(&(struct pollfd){fds[1], POLLIN, 0}, 1, 1500) == 1, "base made %s the locks: nothing sent in 1.5 s", order);
}

int main(void)
{
	struct event_base *early = event_base_new();
	SETUP(evthread_use_pthreads() == 0);
	write_to_sleeper(event_base_new(), "after");
	write_to_sleeper(early, "before");
	DONE("both writes were sent while the loop had nothing else to wake for");
}
