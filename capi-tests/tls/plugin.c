/* For test_loading.py: a plug-in, or with -DAS_PROGRAM a program, that talks TLS to itself. */
#include "support.h"

#ifdef AS_PROGRAM
#undef main
#define run main
#endif

int run(void)
{
    struct event_base *base = event_base_new();
    FOR_EACH_KIND(kind) {
        int fds[2];
        socket_pair(fds);
        struct link client = {kind, .base = base, .fd = fds[0]};
        struct link server = {kind, .serving = true, .base = base, .fd = fds[1]};
        make_our_end(&client);
        make_our_end(&server);
        bufferevent_enable(server.bev, EV_READ);
        bufferevent_write(client.bev, pattern(), 50000);
        RUN_UNTIL(&server, input_length(&server) == 50000 || server.events || client.events);
        take_input(&server, 50000);
        free_bev(&client);
        free_bev(&server);
    }
    event_base_free(base);
    return 0;
}
