/* Accepting: callbacks, enabling, freeing, errors and threads. */
#include "support.h"

#include <event2/thread.h>
#include <pthread.h>
#include <stdatomic.h>

static void connect_clients(struct door *door, int count)
{
    while (count--)
        loopback_connect(door->port);
    /* The kernel finishes the server's side of a connection a moment after the client's. */
    sleep_ms(20);
}

static bool keeps_loop_alive(struct door *door)
{
    return event_base_loop(door->base, EVLOOP_NONBLOCK) == 0;
}

TEST(the_callback_gets_the_socket_and_its_peer)
{
    struct door door;
    open_door(&door, 0);
    int client = knock(&door);
    struct sockaddr_in expected = loopback_address(local_port(client));
    CHECK_EQ(door.last_peer_length, sizeof expected);
    CHECK_MEM(&door.last_peer, &expected, sizeof expected);
    CHECK_EQ(local_port(door.last_fd), door.port);
    close_door(&door);
}

static void break_loop(struct door *door)
{
    event_base_loopbreak(door->base);
}

TEST(one_readiness_accepts_all_who_wait)
{
    struct door door;
    open_door(&door, 0);
    door.then = break_loop;
    connect_clients(&door, 5);
    event_base_dispatch(door.base);
    CHECK_EQ(door.accepted, 5);
    close_door(&door);
}

static void disable_listener(struct door *door)
{
    CHECK_EQ(evconnlistener_disable(door->listener), 0);
}

TEST(disabling_in_the_callback_leaves_the_rest_waiting)
{
    struct door door;
    open_door(&door, 0);
    door.then = disable_listener;
    connect_clients(&door, 3);
    for (int expected = 1; expected <= 3; expected++) {
        CHECK_EQ(event_base_dispatch(door.base), 1);
        CHECK_EQ(door.accepted, expected);
        CHECK_EQ(evconnlistener_enable(door.listener), 0);
    }
    close_door(&door);
}

static void free_and_find_socket_open(struct door *door)
{
    int fd = evconnlistener_get_fd(door->listener);
    free_listener(door);
    CHECK(is_open(fd));
}

TEST(freeing_in_the_callback_closes_the_socket_afterwards)
{
    struct door door;
    open_door(&door, 0);
    int fd = evconnlistener_get_fd(door.listener);
    door.then = free_and_find_socket_open;
    connect_clients(&door, 3);
    CHECK_EQ(event_base_dispatch(door.base), 1);
    CHECK_EQ(door.accepted, 1);
    CHECK(!is_open(fd));
    close_door(&door);
}

TEST(with_the_callback_removed_connections_are_closed)
{
    struct door door;
    open_door(&door, 0);
    evconnlistener_set_cb(door.listener, NULL, NULL);
    int client = loopback_connect(door.port);
    event_base_loop(door.base, EVLOOP_ONCE);
    CHECK_EQ(read(client, &(char){0}, 1), 0);
    CHECK_EQ(door.accepted, 0);
    close_door(&door);
}

TEST(a_listener_made_disabled_waits_to_be_enabled)
{
    struct door door;
    open_door(&door, LEV_OPT_DISABLED);
    CHECK(!keeps_loop_alive(&door));
    evconnlistener_set_cb(door.listener, record_connection, &door);
    CHECK(!keeps_loop_alive(&door));
    CHECK_EQ(evconnlistener_enable(door.listener), 0);
    knock(&door);
    close_door(&door);
}

TEST(a_listener_made_without_a_callback_waits_for_one)
{
    struct door door = {.base = event_base_new()};
    int fd = loopback_listener(&door.port);
    evutil_make_socket_nonblocking(fd);
    door.listener = evconnlistener_new(door.base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, 0, fd);
    CHECK_EQ(evconnlistener_enable(door.listener), 0);
    CHECK(!keeps_loop_alive(&door));
    evconnlistener_set_cb(door.listener, record_connection, &door);
    knock(&door);
    close_door(&door);
}

/* ---- Errors ---- */

static int errors, last_errno;

static void count_error(struct evconnlistener *listener, void *arg)
{
    struct door *door = arg;
    last_errno = socket_errno();
    CHECK_PTR(listener, door->listener);
    if (++errors == 3)
        free_listener(door);
}

TEST(the_error_callback_repeats_and_may_free_the_listener)
{
    SKIP_ON_WINDOWS("a listening socket cannot be shut down");
    struct door door;
    open_door(&door, 0);
    evconnlistener_set_error_cb(door.listener, count_error);
    CHECK_EQ(shutdown(evconnlistener_get_fd(door.listener), SHUT_RD), 0);
    CHECK_EQ(event_base_dispatch(door.base), 1);
    CHECK_EQ(errors, 3);
    CHECK_EQ(last_errno, EINVAL);
    close_door(&door);
}

TEST(without_an_error_callback_a_failure_is_logged)
{
    SKIP_ON_WINDOWS("a listening socket cannot be shut down");
    struct door door;
    open_door(&door, 0);
    capture_log();
    CHECK_EQ(shutdown(evconnlistener_get_fd(door.listener), SHUT_RD), 0);
    event_base_loop(door.base, EVLOOP_ONCE);
    CHECK_CONTAINS(captured_log(), strerror(EINVAL));
    CHECK_EQ(captured_severity(), EVENT_LOG_WARN);
    close_door(&door);
}

/* Leaves the process no descriptor, and returns one that gives one back when closed. */
static int exhaust_descriptors(void)
{
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = 64;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
    int spare = dup(STDERR_FILENO);
    while (dup(STDERR_FILENO) >= 0)
        continue;
    return spare;
}

TEST(the_error_callback_hears_that_descriptors_ran_out)
{
    struct door door;
    open_door(&door, 0);
    evconnlistener_set_error_cb(door.listener, count_error);
    connect_clients(&door, 3);
    exhaust_descriptors();
    event_base_dispatch(door.base);
    CHECK_EQ(errors, 3);
    CHECK_EQ(last_errno, EMFILE);
    close_door(&door);
}

DIFFERENCE(a_listener_out_of_descriptors_warns_once_and_waits)
{
    struct door door;
    open_door(&door, 0);
    capture_log();
    connect_clients(&door, 20);
    int spare = exhaust_descriptors(), turns = 0;
    for (double end = now_ms() + 300; now_ms() < end; turns++)
        event_base_loop(door.base, EVLOOP_ONCE);
    CHECK(turns < 20);
    CHECK_CONTAINS(captured_log(), strerror(EMFILE));
    CHECK_STR(strchr(captured_log(), '\n'), "\n");

    close(spare);
    while (!door.accepted)
        CHECK_EQ(event_base_loop(door.base, EVLOOP_ONCE), 0);

    /* It is waiting again, and disabling it ends that too. */
    disable_listener(&door);
    CHECK(!keeps_loop_alive(&door));
    close_door(&door);
}

/* ---- Threads ---- */

TEST(thread_safety_is_ignored_without_locks)
{
    struct door door;
    open_door(&door, LEV_OPT_THREADSAFE);
    knock(&door);
    CHECK_EQ(door.accepted, 1);
    close_door(&door);
}

static atomic_int callbacks_begun, callbacks_ended;

static void linger(UNUSED struct door *door)
{
    callbacks_begun++;
    sleep_ms(50);
    callbacks_ended++;
}

static void *run_loop(void *base)
{
    event_base_dispatch(base);
    return NULL;
}

static void free_during_a_callback(unsigned options)
{
    struct door door;
    pthread_t thread;
    CHECK_EQ(evthread_use_pthreads(), 0);
    callbacks_begun = callbacks_ended = 0;
    open_door(&door, options);
    door.then = linger;
    loopback_connect(door.port);
    CHECK_EQ(pthread_create(&thread, NULL, run_loop, door.base), 0);
    while (!callbacks_begun)
        sleep_ms(1);
    evconnlistener_free(door.listener);
    CHECK_EQ(callbacks_ended, 1);
    pthread_join(thread, NULL);
    event_base_free(door.base);
}

DIFFERENCE(freeing_a_listener_waits_for_its_callback_on_another_thread)
{
    free_during_a_callback(LEV_OPT_THREADSAFE);
    free_during_a_callback(0);
}

static void hang_up(struct door *door)
{
    close(door->last_fd);
}

static void *serve_until_break(void *base)
{
    event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY);
    return NULL;
}

DIFFERENCE(disabling_a_listener_from_another_thread_never_deadlocks)
{
    struct door door;
    pthread_t thread;
    CHECK_EQ(evthread_use_pthreads(), 0);
    open_door(&door, LEV_OPT_THREADSAFE);
    door.then = hang_up;
    CHECK_EQ(pthread_create(&thread, NULL, serve_until_break, door.base), 0);
    for (int i = 0; i < 100; i++) {
        int client = loopback_connect(door.port);
        CHECK_EQ(evconnlistener_disable(door.listener), 0);
        CHECK_EQ(evconnlistener_enable(door.listener), 0);
        CHECK_EQ(read(client, &(char){0}, 1), 0);
        close(client);
    }
    event_base_loopbreak(door.base);
    pthread_join(thread, NULL);
    CHECK_EQ(door.accepted, 100);
    close_door(&door);
}
