/* What each back end reports of a descriptor. */
#include "support.h"

/* What one turn of the loop reports to a new event, or 0. */
static short reported(evutil_socket_t fd, short what)
{
    struct probe *probe = watch('p', fd, what);
    CHECK_EQ(turn(), 0);
    delete(probe);
    return probe->what;
}

TEST(an_event_gets_its_own_ready_bits_in_one_call)
{
    ON_EACH(ANY_BACKEND) {
        CHECK_EQ(reported(ready_socket(), EV_READ | EV_WRITE), EV_READ | EV_WRITE);
        CHECK_EQ(reported(ready_socket(), EV_READ), EV_READ);
        CHECK_EQ(reported(quiet_socket(), EV_READ | EV_WRITE), EV_WRITE);
        CHECK_EQ(reported(quiet_socket(), EV_READ | EV_CLOSED), 0);
        CHECK_STR(trace, "ppp");
    }
}

TEST(deleting_one_event_leaves_the_others_on_its_descriptor)
{
    ON_EACH(ANY_BACKEND) {
        int fd = ready_socket();
        struct probe *first = watch('a', fd, EV_READ | EV_PERSIST);
        struct probe *writer = watch('w', fd, EV_WRITE | EV_PERSIST);
        struct probe *second = watch('b', fd, EV_READ | EV_PERSIST);
        delete(first);
        turn();
        delete(writer);
        turn();
        delete(second);
        CHECK_EQ(turn(), 1);
        CHECK_STR(trace, "bwb");
    }
}

TEST(a_pipe_whose_other_end_left_is_readable_and_writable)
{
    ON_EACH(ANY_BACKEND) {
        for (int end = 0; end < 2; end++) {
            int fds[2];
            CHECK_EQ(pipe(fds), 0);
            close(fds[!end]);
            short expected = backend == SELECT && end == 0 ? EV_READ : EV_READ | EV_WRITE;
            CHECK_EQ(reported(fds[end], EV_READ | EV_WRITE | EV_CLOSED), expected);
        }
    }
}

TEST(a_peer_that_stops_writing_is_reported_as_closed)
{
    ON_EACH(ANY_BACKEND) {
        short closed = event_base_get_features(base) & EV_FEATURE_EARLY_CLOSE ? EV_CLOSED : 0;
        int fds[2];
        socket_pair(fds);
        shutdown(fds[1], SHUT_WR);
        CHECK_EQ(reported(fds[0], EV_CLOSED), closed);
        CHECK_EQ(reported(fds[0], EV_CLOSED | EV_READ), closed | EV_READ);
        close(fds[1]);
        CHECK_EQ(reported(fds[0], ALL_BITS & ~EV_SIGNAL), closed | EV_READ | EV_WRITE);
    }
}

static int reset_socket(void)
{
    int fds[2];
    socket_pair(fds);
    /* Closing with unread data resets the connection. */
    send_byte(fds[0]);
    close(fds[1]);
    return fds[0];
}

TEST(a_reset_is_reported_as_readable_and_writable)
{
    ON_EACH(ANY_BACKEND)
        CHECK_EQ(reported(reset_socket(), EV_READ | EV_WRITE), EV_READ | EV_WRITE);
}

DIFFERENCE(a_reset_is_reported_as_closed)
{
    ON_EACH(EPOLL | CHANGELIST | POLL) {
        CHECK_EQ(reported(reset_socket(), EV_CLOSED), EV_CLOSED);
        CHECK_EQ(reported(reset_socket(), EV_READ | EV_CLOSED), EV_READ | EV_CLOSED);
    }
}

static void check_refused(int fd, int error)
{
    struct probe *probe = new_probe('x', fd, EV_READ);
    CHECK_WARNS(CHECK_EQ(event_add(&probe->event, AN_HOUR), -1));
    CHECK_EQ(socket_errno(), error);
    CHECK_CONTAINS(captured_log(), strerror(error));
    CHECK_EQ(flags_of(probe), EVLIST_INIT);
}

TEST(epoll_refuses_files_and_closed_descriptors_and_stays_usable)
{
    start_backend(EPOLL);
    check_refused(open("/dev/null", O_RDONLY), EPERM);
    check_refused(next_socket(), EBADF);
    CHECK_EQ(run(), 1);
    CHECK_EQ(reported(ready_socket(), EV_READ), EV_READ);
}

TEST(the_changelist_warns_of_a_bad_descriptor_at_the_next_poll)
{
    start_backend(CHANGELIST);
    capture_log();
    watch('x', open("/dev/null", O_RDONLY), EV_READ);
    CHECK_STR(captured_log(), "");
    CHECK_WARNS(CHECK_EQ(turn(), 0));
    CHECK_STR(trace, "");
}

TEST(poll_and_select_find_files_always_ready)
{
    ON_EACH(POLL | SELECT | KQUEUE | DEVPOLL)
        CHECK_EQ(reported(open("/dev/null", O_RDWR), EV_READ | EV_WRITE), EV_READ | EV_WRITE);
}

TEST(back_ends_differ_on_a_descriptor_closed_while_pending)
{
    ON_EACH(ANY_BACKEND) {
        int fd = quiet_socket();
        struct probe *probe = watch('a', fd, EV_READ | EV_PERSIST);
        turn();
        close(fd);
        capture_log();
        CHECK_EQ(turn(), backend & (SELECT | WIN32_SELECT) ? -1 : 0);
        CHECK_EQ(captured_severity(), backend & (SELECT | WIN32_SELECT) ? EVENT_LOG_WARN : -1);
        CHECK_EQ(probe->what, backend & (POLL | DEVPOLL) ? EV_READ : 0);
        CHECK_EQ(pending(probe), EV_READ);

        capture_log();
        delete(probe);
        timer('t', MS(0));
        CHECK_EQ(run(), 1);
        CHECK_STR(captured_log(), "");
    }
}

TEST(an_edge_is_reported_once_by_epoll_and_always_by_the_others)
{
    ON_EACH(ANY_BACKEND) {
        bool has_edges = event_base_get_features(base) & EV_FEATURE_ET;
        int fds[2];
        socket_pair(fds);
        struct probe *probe = watch('a', fds[0], EV_READ | EV_ET | EV_PERSIST);
        for (int edge = 1; edge <= 2; edge++) {
            send_byte(fds[1]);
            turn();
            turn();
            CHECK_EQ(probe->calls, has_edges ? edge : 2 * edge);
        }
        CHECK_EQ(probe->what, has_edges ? EV_READ | EV_ET : EV_READ);
    }
}

TEST(only_deleting_and_adding_reports_an_old_edge_again)
{
    ON_EACH(EPOLL | CHANGELIST | KQUEUE) {
        struct probe *probe = watch('a', ready_socket(), EV_READ | EV_ET | EV_PERSIST);
        turn();
        add(probe, NULL);
        turn();
        CHECK_EQ(probe->calls, 1);
        for (int calls = 2; calls < 6; calls++) {
            delete(probe);
            add(probe, NULL);
            turn();
            turn();
            CHECK_EQ(probe->calls, calls);
        }
    }
}

TEST(removing_one_edge_triggered_event_leaves_the_other_so)
{
    ON_EACH(EPOLL | CHANGELIST | KQUEUE) {
        int fd = ready_socket();
        struct probe *reader = watch('r', fd, EV_READ | EV_ET | EV_PERSIST);
        watch('w', fd, EV_WRITE | EV_ET);
        turn();
        turn();
        int calls = reader->calls;
        turn();
        CHECK(calls > 0 && reader->calls == calls);
    }
}

TEST(a_mixed_descriptor_takes_the_mode_of_the_last_change)
{
    start_backend(EPOLL);
    int fd = ready_socket();
    struct probe *level = watch('l', fd, EV_READ | EV_PERSIST);
    watch('e', fd, EV_WRITE | EV_ET | EV_PERSIST);
    turn();
    turn();
    CHECK_STR(trace, "el");
    delete(level);
    turn();
    turn();
    CHECK_STR(trace, "elee");
}

TEST(a_descriptor_takes_65535_events_in_each_direction)
{
    static struct event events[65536];
    start();
    int fd = quiet_socket();
    capture_log();
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        event_assign(&events[i], base, fd, EV_READ, record, NULL);
        CHECK_EQ(event_add(&events[i], NULL), i < 65535 ? 0 : -1);
    }
    watch('w', fd, EV_WRITE);
}

DIFFERENCE(descriptors_above_fd_setsize_work)
{
    enum { HIGH_FD = FD_SETSIZE + 100 };
    if (under_qemu())
        skip_test("qemu aborts at such a select");
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    if (dup2(ready_socket(), HIGH_FD) < 0)
        skip_test("the limit on descriptors is too low");
    ON_EACH(ANY_BACKEND)
        CHECK_EQ(reported(HIGH_FD, EV_READ), EV_READ);
}

TEST(an_absurd_descriptor_is_refused_without_a_large_allocation)
{
    count_allocations();
    capture_log();
    ON_EACH(ANY_BACKEND) {
        CHECK_EQ(event_add(&new_probe('a', 1 << 27, EV_READ)->event, NULL), -1);
        CHECK_EQ(event_add(&new_probe('b', INT32_MAX, EV_READ)->event, NULL), -1);
        CHECK(live_bytes() < 1 << 20);
    }
}
