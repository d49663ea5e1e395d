/* Stands for any C library that wants an event_base. Build it for libevent, as its authors would:
 *
 *     cc -shared -fPIC ticker.c -o ticker.so -levent
 */
#include <event2/event.h>

static struct event *timer;
static int ticks_left;
static void (*when_done)(void);

static void tick(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what, (void)arg;
    if (--ticks_left == 0) {
        event_free(timer);
        when_done();
    }
}

/* Calls `done` after so many ticks of 10 ms. Returns 0, or -1 on failure. */
int ticker_start(struct event_base *base, int ticks, void (*done)(void))
{
    ticks_left = ticks;
    when_done = done;
    timer = event_new(base, -1, EV_PERSIST, tick, NULL);
    return timer ? event_add(timer, &(struct timeval){0, 10000}) : -1;
}
