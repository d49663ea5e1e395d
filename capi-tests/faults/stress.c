/* Several threads use one base's objects at once. The sanitizers are the main judges. */
#include "harness.h"

#include <pthread.h>
#include <stdatomic.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/dns.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <event2/thread.h>

enum { WORKERS = 3 };
enum { THREADSAFE = BEV_OPT_THREADSAFE | BEV_OPT_CLOSE_ON_FREE };

static struct event_base *base;
static pthread_t loop_thread;

/* STRESS_FACTOR=100 makes a long run. */
static int rounds(int usual)
{
    const char *factor = getenv("STRESS_FACTOR");
    return under_valgrind() ? usual / 10 : usual * (factor ? atoi(factor) : 1);
}

static void *loop(UNUSED void *arg)
{
    CHECK_EQ(event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY), 0);
    return NULL;
}

static void start_loop(void)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    CHECK(base = event_base_new());
    CHECK_EQ(pthread_create(&loop_thread, NULL, loop, NULL), 0);
}

static void stop_loop(void)
{
    CHECK_EQ(event_base_loopexit(base, NULL), 0);
    CHECK_EQ(pthread_join(loop_thread, NULL), 0);
}

/* Each worker gets its own seed. */
static void run_workers(void *(*work)(void *))
{
    pthread_t workers[WORKERS];
    unsigned seeds[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        seeds[i] = i + 1;
        CHECK_EQ(pthread_create(&workers[i], NULL, work, &seeds[i]), 0);
    }
    for (int i = 0; i < WORKERS; i++)
        CHECK_EQ(pthread_join(workers[i], NULL), 0);
}

#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    usleep(50)

/* ---- Events ---- */

static struct event *shared_events[4];
static atomic_int finalizers_due;
static int ready[2];

static void touch(UNUSED evutil_socket_t fd, UNUSED short what, void *counter)
{
    ++*(int *)counter;
}

static void free_counter(UNUSED struct event *event, void *counter)
{
    free(counter);
    finalizers_due--;
}

static void poke(struct event *event, unsigned *seed)
{
    switch (rand_r(seed) % 6) {
    case 0: CHECK_EQ(event_add(event, NULL), 0); break;
    case 1: CHECK_EQ(event_add(event, &(struct timeval){0, rand_r(seed) % 200}), 0); break;
    case 2: CHECK_EQ(event_del(event), 0); break;
    case 3: CHECK_EQ(event_del_noblock(event), 0); break;
    case 4: event_active(event, EV_READ, 1); break;
    case 5: event_pending(event, EV_WRITE | EV_TIMEOUT, &(struct timeval){0, 0}); break;
    }
}

static void *churn_events(void *seed)
{
    for (int round = rounds(1000); round > 0; round--) {
        int *counter = calloc(1, sizeof *counter);
        struct event *own = event_new(base, ready[0], EV_WRITE, touch, counter);
        for (int i = 0; i < 4; i++) {
            poke(own, seed);
            poke(shared_events[rand_r(seed) % COUNT_OF(shared_events)], seed);
        }
        if (round % 8 == 0)
            sched_yield();
        if (round % 2) {
            event_free(own);
            free(counter);
        } else {
            finalizers_due++;
            CHECK_EQ(event_free_finalize(0, own, free_counter), 0);
        }
    }
    return NULL;
}

TEST(threads_add_delete_activate_finalize_and_free_events)
{
    int calls = 0;
    start_loop();
    socket_pair(ready);
    for (size_t i = 0; i < COUNT_OF(shared_events); i++)
        shared_events[i] = event_new(base, ready[1], i % 2 ? EV_WRITE : EV_PERSIST, touch, &calls);
    run_workers(churn_events);
    AWAIT(finalizers_due == 0);
    event_active(shared_events[0], EV_READ, 1);
    stop_loop();
    CHECK(calls > 0);
    for (size_t i = 0; i < COUNT_OF(shared_events); i++)
        event_free(shared_events[i]);
    event_base_free(base);
}

/* ---- Bufferevents ---- */

/* These do things that libevent does not promise to be safe. */
#ifdef EVENTIDE_VERSION
static struct bufferevent_rate_limit_group *group;

static void echo(struct bufferevent *bev, UNUSED void *arg)
{
    CHECK_EQ(bufferevent_write_buffer(bev, bufferevent_get_input(bev)), 0);
}

static void free_at_end(struct bufferevent *bev, UNUSED short what, UNUSED void *arg)
{
    bufferevent_free(bev);
}

static int any_options(unsigned *seed)
{
    static const int choices[] = {0, BEV_OPT_DEFER_CALLBACKS,
                                  BEV_OPT_DEFER_CALLBACKS | BEV_OPT_UNLOCK_CALLBACKS};
    return THREADSAFE | choices[rand_r(seed) % COUNT_OF(choices)];
}

/* Checks the echo of some bytes, then frees the bufferevent with more on their way. */
static void converse_and_free(struct bufferevent *bev, unsigned *seed)
{
    char sent[3000], echoed[sizeof sent];
    size_t size = 1 + rand_r(seed) % sizeof sent;
    for (size_t i = 0; i < size; i++)
        sent[i] = (char)rand_r(seed);
    CHECK_EQ(bufferevent_write(bev, sent, size / 2), 0);
    CHECK_EQ(bufferevent_set_timeouts(bev, MS(100000), MS(100000)), 0);
    CHECK_EQ(bufferevent_disable(bev, EV_READ | EV_WRITE), 0);
    CHECK_EQ(bufferevent_enable(bev, EV_READ | EV_WRITE), 0);
    CHECK_EQ(evbuffer_add(bufferevent_get_output(bev), sent + size / 2, size - size / 2), 0);
    AWAIT(evbuffer_get_length(bufferevent_get_input(bev)) >= size);
    CHECK_EQ(bufferevent_read(bev, echoed, sizeof echoed), size);
    CHECK_MEM(echoed, sent, size);
    CHECK_EQ(bufferevent_write(bev, sent, size), 0);
    bufferevent_free(bev);
}

static void *churn_pairs(void *seed)
{
    for (int round = rounds(100); round > 0; round--) {
        struct bufferevent *pair[2];
        CHECK_EQ(bufferevent_pair_new(base, any_options(seed), pair), 0);
        bufferevent_setcb(pair[1], echo, NULL, NULL, NULL);
        CHECK_EQ(bufferevent_enable(pair[1], EV_READ), 0);
        if (round % 2)
            CHECK(pair[0] = bufferevent_filter_new(pair[0], NULL, NULL, THREADSAFE, NULL, NULL));
        converse_and_free(pair[0], seed);
        bufferevent_free(pair[1]);
    }
    return NULL;
}

EXTENSION(threads_make_use_and_free_pairs_and_filters)
{
    start_loop();
    run_workers(churn_pairs);
    stop_loop();
    event_base_free(base);
}

static atomic_int connections;

static void count_and_free(struct bufferevent *bev, short what, void *arg)
{
    free_at_end(bev, what, arg);
    connections--;
}

static void on_accept(UNUSED struct evconnlistener *listener, evutil_socket_t fd,
                      UNUSED struct sockaddr *peer, UNUSED int size, UNUSED void *arg)
{
    struct bufferevent *bev = bufferevent_socket_new(base, fd, THREADSAFE);
    connections++;
    bufferevent_setcb(bev, echo, NULL, count_and_free, NULL);
    CHECK_EQ(bufferevent_add_to_rate_limit_group(bev, group), 0);
    CHECK_EQ(bufferevent_enable(bev, EV_READ), 0);
}

static void *churn_connections(void *seed)
{
    for (int round = rounds(100); round > 0; round--) {
        struct sockaddr_in address = loopback_address(0);
        struct evconnlistener *listener = evconnlistener_new_bind(
            base, on_accept, NULL, LEV_OPT_THREADSAFE | LEV_OPT_CLOSE_ON_FREE, -1,
            (struct sockaddr *)&address, sizeof address);
        CHECK(listener);
        address = loopback_address(local_port(evconnlistener_get_fd(listener)));
        struct bufferevent *bev = bufferevent_socket_new(base, -1, any_options(seed));
        CHECK_EQ(bufferevent_add_to_rate_limit_group(bev, group), 0);
        CHECK_EQ(bufferevent_socket_connect(bev, (struct sockaddr *)&address, sizeof address), 0);
        CHECK_EQ(evconnlistener_disable(listener), 0);
        CHECK_EQ(evconnlistener_enable(listener), 0);
        converse_and_free(bev, seed);
        int last_caller = loopback_connect(ntohs(address.sin_port));
        evconnlistener_free(listener);
        close(last_caller);
    }
    return NULL;
}

EXTENSION(threads_make_use_and_free_listeners_and_rate_limited_sockets)
{
    SKIP_ON_WINDOWS("it closes sockets that another thread waits on, which can crash Wine 8's server");
    start_loop();
    struct ev_token_bucket_cfg *rate = ev_token_bucket_cfg_new(5000, 5000, 5000, 5000, MS(1));
    CHECK(group = bufferevent_rate_limit_group_new(base, rate));
    run_workers(churn_connections);
    AWAIT(connections == 0);
    stop_loop();
    bufferevent_rate_limit_group_free(group);
    ev_token_bucket_cfg_free(rate);
    event_base_free(base);
}

/* ---- DNS ---- */

static struct sockaddr_in name_server;

static void deny_name(struct evdns_server_request *request, UNUSED void *arg)
{
    CHECK(evdns_server_request_respond(request, DNS_ERR_NOTEXIST) >= 0);
}

static void on_lookup(int error, UNUSED struct evutil_addrinfo *found, void *lookups_due)
{
    CHECK(error != 0);
    --*(atomic_int *)lookups_due;
}

static void *churn_resolvers(void *seed)
{
    for (int round = rounds(100); round > 0; round--) {
        struct evdns_base *resolver = evdns_base_new(base, 0);
        struct sockaddr *address = (struct sockaddr *)&name_server;
        CHECK_EQ(evdns_base_nameserver_sockaddr_add(resolver, address, sizeof name_server, 0), 0);
        atomic_int lookups_due = 4;
        for (int i = 0; i < 4; i++)
            evdns_getaddrinfo(resolver, "name.test", NULL, NULL, on_lookup, &lookups_due);
        int left_unanswered = rand_r(seed) % 5;
        AWAIT(lookups_due <= left_unanswered);
        evdns_base_free(resolver, 1);
        AWAIT(lookups_due == 0);
    }
    return NULL;
}

EXTENSION(threads_make_use_and_free_resolvers)
{
    start_loop();
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    name_server = loopback_address(0);
    CHECK_EQ(bind(fd, (struct sockaddr *)&name_server, sizeof name_server), 0);
    name_server = loopback_address(local_port(fd));
    struct evdns_server_port *port = evdns_add_server_port_with_base(base, fd, 0, deny_name, NULL);
    run_workers(churn_resolvers);
    evdns_close_server_port(port);
    stop_loop();
    event_base_free(base);
}

/* ---- Buffers ---- */

static struct evbuffer *buffers[2];

static void *shuttle_bytes(void *seed)
{
    for (int round = rounds(2000); round > 0; round--) {
        int from = rand_r(seed) % 2;
        CHECK_EQ(evbuffer_add(buffers[from], "0123456789", 10), 0);
        if (round % 2)
            CHECK_EQ(evbuffer_add_buffer(buffers[!from], buffers[from]), 0);
        else
            CHECK(evbuffer_remove_buffer(buffers[from], buffers[!from], 25) >= 0);
    }
    return NULL;
}

EXTENSION(threads_move_bytes_both_ways_between_two_buffers)
{
    start_loop();
    for (int i = 0; i < 2; i++) {
        CHECK(buffers[i] = evbuffer_new());
        CHECK_EQ(evbuffer_enable_locking(buffers[i], NULL), 0);
        CHECK_EQ(evbuffer_defer_callbacks(buffers[i], base), 0);
    }
    run_workers(shuttle_bytes);
    size_t total = evbuffer_get_length(buffers[0]) + evbuffer_get_length(buffers[1]);
    CHECK_EQ(total, WORKERS * rounds(2000) * 10);
    evbuffer_free(buffers[0]);
    evbuffer_free(buffers[1]);
    stop_loop();
    event_base_free(base);
}
#endif
