/* bufferevent_socket_connect, and each way in which it can end. */
#include "harness.h"

#include "support.h"

static int connect_to_port(int port)
{
    struct sockaddr_in address = loopback_address(port);
    return bufferevent_socket_connect(bev, (struct sockaddr *)&address, sizeof address);
}

/* A port that refuses connections, and that nobody else can take meanwhile. */
static int refusing_port(void)
{
    struct sockaddr_in address = loopback_address(0);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    return local_port(fd);
}

static const struct sockaddr_un local_name = {AF_UNIX, "socket"};

static int bind_local_name(void)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK_EQ(bind(fd, (struct sockaddr *)&local_name, sizeof local_name), 0);
    return fd;
}

static int connect_to_local_name(void)
{
    return bufferevent_socket_connect(bev, (struct sockaddr *)&local_name, sizeof local_name);
}

TEST(connecting_makes_a_socket_and_reports_connected_alone)
{
    int port;
    loopback_listener(&port);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    CHECK_EQ(connect_to_port(port), 0);
    CHECK(fcntl(bufferevent_getfd(bev), F_GETFL) & O_NONBLOCK);
    CHECK_EQ(fcntl(bufferevent_getfd(bev), F_GETFD), 0);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("connected");
    CHECK_EQ(bufferevent_get_enabled(bev), EV_WRITE);
    CHECK_EQ(bufferevent_socket_get_dns_error(bev), 0);
    close_all();
}

TEST(earlier_output_is_sent_once_connected)
{
    int port, listener = loopback_listener(&port);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    write_pattern(bev, 5);
    connect_to_port(port);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("connected w0");
    peer_fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
    RUN_UNTIL(peer_has_received() == 5);
    close_all();
}

TEST(disabling_writing_does_not_stop_a_connect)
{
    int port;
    loopback_listener(&port);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    write_pattern(bev, 5);
    connect_to_port(port);
    bufferevent_disable(bev, EV_WRITE);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("connected");
    CHECK_EQ(output_length(bev), 5);
    close_all();
}

TEST(a_failed_connect_reports_one_error_whatever_was_enabled)
{
    int port = refusing_port();
    for (short enabled = 0; enabled <= (EV_READ | EV_WRITE); enabled += EV_READ) {
        open_on(-1, BEV_OPT_CLOSE_ON_FREE);
        bufferevent_disable(bev, EV_WRITE);
        bufferevent_enable(bev, enabled);
        write_pattern(bev, 5);
        CHECK_EQ(connect_to_port(port), 0);
        CHECK_EQ(event_base_dispatch(base), 1);
        CHECK_RECORD("error");
        CHECK_EQ(recorded_errno, ECONNREFUSED);
        CHECK_EQ(bufferevent_get_enabled(bev), enabled);
        close_all();
    }
}

static int second_port;

static void try_the_second_port(struct bufferevent *on, short what, void *label)
{
    note_event(on, what, label);
    if (what & BEV_EVENT_ERROR) {
        close(bufferevent_getfd(on));
        bufferevent_setfd(on, -1);
        CHECK_EQ(connect_to_port(second_port), 0);
    }
}

TEST(the_event_callback_may_connect_again)
{
    loopback_listener(&second_port);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(bev, NULL, note_write, try_the_second_port, NULL);
    write_pattern(bev, 5);
    connect_to_port(refusing_port());
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("error connected w0");
    close_all();
}

TEST(an_immediate_success_is_reported_from_the_loop)
{
    listen(bind_local_name(), 5);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    CHECK_EQ(connect_to_local_name(), 0);
    CHECK_RECORD("");
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("w0 connected");
    close_all();
}

TEST(an_immediate_success_waits_for_writing_to_be_enabled)
{
    listen(bind_local_name(), 5);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_disable(bev, EV_WRITE);
    write_pattern(bev, 5);
    connect_to_local_name();
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("");
    bufferevent_enable(bev, EV_WRITE);
    AWAIT_RECORD("connected w0");
    close_all();
}

TEST(an_immediate_refusal_is_reported_from_the_loop)
{
    bind_local_name();
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_enable(bev, EV_READ);
    CHECK_EQ(connect_to_local_name(), 0);
    CHECK_RECORD("");
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("error");
    CHECK_EQ(recorded_errno, ECONNREFUSED);
    CHECK_EQ(bufferevent_get_enabled(bev), 0);
    close_all();
}

TEST(another_immediate_error_is_returned_and_closes_the_new_socket)
{
    SKIP_ON_WINDOWS("Wine has no Unix sockets");
    open_on(-1, 0);
    int next_fd = next_socket();
    CHECK_EQ(connect_to_local_name(), -1);
    CHECK_EQ(socket_errno(), ENOENT);
    CHECK(bufferevent_getfd(bev) == -1 && !is_open(next_fd));
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("");
    close_all();
}

TEST(no_address_means_that_the_program_is_connecting)
{
    int port;
    loopback_listener(&port);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    CHECK_EQ(bufferevent_socket_connect(bev, NULL, 0), -1);
    bufferevent_setfd(bev, loopback_connect(port));
    CHECK_EQ(bufferevent_socket_connect(bev, NULL, 0), 0);
    AWAIT_RECORD("connected");
    close_all();
}

TEST(the_timeouts_run_while_connecting)
{
    int port, listener = loopback_listener(&port);
    /* With its queue full, the listener does not answer. */
    CHECK_EQ(listen(listener, 0), 0);
    loopback_connect(port);
    await_readable(listener);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_set_timeouts(bev, MS(10), NULL);
    bufferevent_enable(bev, EV_READ);
    connect_to_port(port);
    AWAIT_RECORD("reading|timeout");
    bufferevent_set_timeouts(bev, NULL, MS(10));
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    CHECK_RECORD("writing|timeout");
    CHECK(event_pending(&bev->ev_write, EV_WRITE, NULL));
    close_all();
}

DIFFERENCE(connected_comes_before_any_data)
{
    int port, listener = loopback_listener(&port);
    open_on(-1, BEV_OPT_CLOSE_ON_FREE);
    connect_to_port(port);
    bufferevent_enable(bev, EV_READ);
    peer_fd = accept(listener, NULL, NULL);
    peer_sends(5);
    await_readable(bufferevent_getfd(bev));
    AWAIT_RECORD("connected r5");
    close_all();
}
