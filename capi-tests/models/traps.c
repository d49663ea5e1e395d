/* What is easy to get wrong with kqueue, event ports or /dev/poll. Each test runs on all three. */
#include "../core/simulated_time.h"

enum { CROWD = 300 };

static void count_call(UNUSED evutil_socket_t fd, UNUSED short what, void *calls)
{
    ++*(int *)calls;
}

/* Runs the loop for a second, and checks that it slept through it. */
static void check_asleep(void)
{
    int before = polls;
    struct probe *end = timer('t', SECONDS(1));
    CHECK_EQ(run_once(), 0);
    CHECK_EQ(end->calls, 1);
    CHECK_EQ(polls, before + 1);
}

EXTENSION(many_changes_to_closed_descriptors_cost_the_others_no_turn)
{
    static struct event events[CROWD];
    start();
    int quiet = quiet_socket(), ready = ready_socket(), calls = 0;
    for (int i = 0; i < CROWD; i++) {
        event_assign(&events[i], base, dup(quiet), EV_READ, count_call, &calls);
        CHECK_EQ(event_add(&events[i], NULL), 0);
    }
    turn();
    for (int i = 0; i < CROWD; i++) {
        CHECK_EQ(event_del(&events[i]), 0);
        close(event_get_fd(&events[i]));
    }
    watch('a', ready, EV_READ);
    capture_log();
    turn();
    CHECK_STR(trace, "a");
    CHECK_STR(captured_log(), "");
    CHECK_EQ(calls, 0);
}

EXTENSION(more_ready_descriptors_than_a_batch_holds_are_all_served)
{
    static struct event events[CROWD];
    static int calls[CROWD];
    start();
    timer('t', AN_HOUR);
    int quiet[2];
    socket_pair(quiet);
    for (int i = 0; i < CROWD; i++) {
        event_assign(&events[i], base, dup(quiet[0]), EV_READ | EV_PERSIST, count_call, &calls[i]);
        CHECK_EQ(event_add(&events[i], NULL), 0);
    }
    turn();
    send_byte(quiet[1]);
    for (int turns = 0; turns < 5; turns++)
        turn();
    for (int i = 0; i < CROWD; i++)
        CHECK(calls[i] > 0);
}

EXTENSION(a_deleted_direction_no_longer_wakes_the_loop)
{
    start();
    int fd = quiet_socket();
    watch('r', fd, EV_READ | EV_PERSIST);
    struct probe *writer = watch('w', fd, EV_WRITE | EV_PERSIST);
    turn();
    delete(writer);
    check_asleep();
    CHECK_STR(trace, "wt");
}

EXTENSION(a_descriptor_that_was_deleted_before_it_fired_no_longer_wakes_the_loop)
{
    int fds[2];
    start();
    socket_pair(fds);
    struct probe *reader = watch('r', fds[0], EV_READ | EV_PERSIST);
    turn();
    delete(reader);
    send_byte(fds[1]);
    check_asleep();
}

static void add_again_and_then_read(struct probe *probe)
{
    add(probe, NULL);
    receive_byte(probe->fd);
}

EXTENSION(what_a_callback_has_read_is_not_reported_again)
{
    start();
    then(watch('r', ready_socket(), EV_READ), add_again_and_then_read, NULL);
    turn();
    check_asleep();
    CHECK_STR(trace, "rt");
}

EXTENSION(an_interrupted_wait_repeats_no_report_and_loses_no_change)
{
    int fds[2];
    start();
    socket_pair(fds);
    watch('a', fds[0], EV_READ | EV_PERSIST);
    send_byte(fds[1]);
    turn();
    receive_byte(fds[0]);
    watch('b', ready_socket(), EV_READ);
    poll_error = EINTR;
    turn();
    CHECK_STR(trace, "a");
    turn();
    CHECK_STR(trace, "ab");
}

EXTENSION(a_descriptor_goes_from_edges_to_levels_within_a_turn)
{
    start();
    int fd = ready_socket();
    struct probe *edge = watch('e', fd, EV_READ | EV_ET | EV_PERSIST);
    turn();
    delete(edge);
    watch('l', fd, EV_READ | EV_PERSIST);
    turn();
    turn();
    CHECK_STR(trace, "ell");
}

EXTENSION(only_event_ports_refuse_a_closed_descriptor_at_once)
{
    start();
    capture_log();
    CHECK_EQ(event_add(&new_probe('a', next_socket(), EV_READ)->event, NULL), -on_model("evport"));
}

EXTENSION(a_file_is_readable_at_its_end)
{
    start();
    write_file("empty", "", 0);
    watch('f', open("empty", O_RDONLY), EV_READ);
    turn();
    CHECK_STR(trace, "f");
}

EXTENSION(a_timer_of_a_year_is_on_time)
{
    enum { YEAR = 365 * 24 * 3600 };
    start();
    timer('t', SECONDS(YEAR));
    CHECK_EQ(run(), 1);
    CHECK_EQ(elapsed_ms() / 1000, YEAR);
}

EXTENSION(the_loop_runs_under_a_low_limit_on_descriptors)
{
    start();
    watch('a', ready_socket(), EV_READ);
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = 20;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "a");
}

static void open_a_file_and_reinit(void)
{
    /* With kqueue this gets the number that the parent's queue has. */
    int fd = open("/dev/zero", O_RDONLY);
    CHECK_EQ(event_reinit(base), 0);
    receive_byte(fd);
    delete(&probes[0]);
    watch('c', ready_socket(), EV_READ);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "c");
}

static void delete_and_free(void)
{
    delete(&probes[0]);
    free_base();
}

EXTENSION(a_child_harms_neither_its_own_files_nor_the_watches_of_its_parent)
{
    int fds[2];
    start();
    socket_pair(fds);
    watch('p', fds[0], EV_READ);
    turn();
    CHECK_EXITS(open_a_file_and_reinit, 0);
    CHECK_EXITS(delete_and_free, 0);
    send_byte(fds[1]);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "p");
}
