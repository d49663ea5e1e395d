/* The shortest life of a libevent program: load, run one timer, say which library did it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <event2/event.h>
#include <stdio.h>

static void on_timer(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what, (void)arg;
    Dl_info info;
    if (dladdr(event_get_version(), &info))
        printf("library %s\n", info.dli_fname);
}

int main(void)
{
    struct event_base *base = event_base_new();
    if (!base || event_base_once(base, -1, EV_TIMEOUT, on_timer, NULL, NULL) != 0 || event_base_dispatch(base) < 0)
        return 1;
    event_base_free(base);
    return 0;
}
