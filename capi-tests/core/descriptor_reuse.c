/*
 * Closing, duplicating and reusing descriptors behind the library's back.
 *
 * Eventide leaves a descriptor registered, but disarmed, when its event tends to end with each
 * callback. Each test therefore runs after every number of warm-up calls that could matter.
 */
/* Not on Windows: a program cannot choose the number of a socket. */
#include "simulated_time.h"

/* A non-persistent reader, and its socket. */
static struct probe *reader;
static int fd, peer;

static void open_socket(void)
{
    int fds[2];
    socket_pair(fds);
    fd = fds[0];
    peer = fds[1];
}

/* Closes the socket and opens another under the same number. */
static void replace_socket(void)
{
    int old = fd;
    close(fd);
    open_socket();
    if (fd != old) {
        CHECK_EQ(dup2(fd, old), old);
        close(fd);
        fd = old;
    }
}

/* Checks that a byte is reported exactly once, and consumes it. */
static void check_delivery(void)
{
    int calls = reader->calls;
    add(reader, NULL);
    send_byte(peer);
    turn();
    CHECK_EQ(reader->calls, calls + 1);
    receive_byte(fd);
}

/* Checks that the loop sleeps until a short timer is due, and that the reader does not run. */
static void check_sleeps(void)
{
    int calls = reader->calls;
    polls = 0;
    timer('t', MS(1));
    run_once();
    CHECK(polls <= 2);
    CHECK_EQ(reader->calls, calls);
}

static void after_each_warm_up(enum backend backends, void (*scenario)(void))
{
    for (int warm_up = 0; warm_up < 5; warm_up++) {
        ON_EACH(backends) {
            capture_log();
            open_socket();
            reader = new_probe('r', fd, EV_READ);
            for (int i = 0; i < warm_up; i++)
                check_delivery();
            scenario();
            CHECK_STR(captured_log(), "");
        }
    }
}

#define SCENARIO(name, backends)                                                                   \
    static void scenario_##name(void);                                                             \
    TEST(name)                                                                                     \
    {                                                                                              \
        after_each_warm_up(backends, scenario_##name);                                             \
    }                                                                                              \
    static void scenario_##name(void)

SCENARIO(a_number_is_reused_after_the_callback, ANY_BACKEND)
{
    replace_socket();
    check_delivery();
    check_delivery();
}

SCENARIO(a_number_is_reused_after_delete_and_close, ANY_BACKEND)
{
    add(reader, NULL);
    turn();
    delete(reader);
    replace_socket();
    check_delivery();
}

SCENARIO(a_number_is_reused_after_close_and_delete, ANY_BACKEND)
{
    add(reader, NULL);
    turn();
    replace_socket();
    delete(reader);
    check_delivery();
}

static void replace_socket_and_add(struct probe *probe)
{
    probe->action = NULL;
    replace_socket();
    add(probe, NULL);
}

SCENARIO(a_number_is_reused_inside_the_callback, ANY_BACKEND)
{
    then(add(reader, NULL), replace_socket_and_add, NULL);
    send_byte(peer);
    turn();
    check_sleeps();
    check_delivery();
}

static void replace_reader(UNUSED struct probe *probe)
{
    delete(reader);
    replace_socket_and_add(reader);
}

SCENARIO(a_number_is_reused_while_its_old_file_is_in_the_ready_batch, ANY_BACKEND)
{
    int calls = add(reader, NULL)->calls;
    send_byte(peer);
    then(activate(idle('a')), replace_reader, NULL);
    turn();
    CHECK_EQ(reader->calls, calls);
    check_sleeps();
    check_delivery();
}

SCENARIO(a_number_is_pointed_back_at_a_file_that_is_still_registered, ANY_BACKEND)
{
    add(reader, NULL);
    turn();
    int copy = dup(fd);
    close(fd);
    delete(reader);
    CHECK_EQ(dup2(copy, fd), fd);
    check_delivery();
}

SCENARIO(a_file_closed_after_its_callback_stays_silent_though_a_copy_is_open, ~CHANGELIST)
{
    int copy = dup(fd), old_peer = peer;
    replace_socket();
    add(reader, NULL);
    send_byte(old_peer);
    close(old_peer);
    check_sleeps();
    check_delivery();
    close(copy);
}

SCENARIO(a_file_deleted_and_closed_stays_silent_though_a_copy_is_open, ~CHANGELIST)
{
    add(reader, NULL);
    turn();
    int copy = dup(fd), old_peer = peer;
    delete(reader);
    replace_socket();
    add(reader, NULL);
    send_byte(old_peer);
    check_sleeps();
    check_delivery();
    close(copy);
}

SCENARIO(a_file_closed_and_then_deleted_gives_no_callback, ANY_BACKEND)
{
    int calls = add(reader, NULL)->calls;
    turn();
    int copy = dup(fd);
    close(fd);
    delete(reader);
    send_byte(peer);
    timer('t', MS(0));
    CHECK_EQ(run(), 1);
    CHECK_EQ(reader->calls, calls);
    close(copy);
}

SCENARIO(two_copies_of_a_file_are_watched_independently, ANY_BACKEND)
{
    struct probe *twin = watch('c', dup(fd), EV_READ | EV_PERSIST);
    check_delivery();
    check_delivery();
    CHECK_EQ(twin->calls, 2);
    delete(twin);
    check_delivery();
    CHECK_EQ(twin->calls, 2);
}

SCENARIO(an_idle_descriptor_that_hangs_up_does_not_wake_the_loop, ANY_BACKEND)
{
    close(peer);
    check_sleeps();
}

SCENARIO(a_persistent_event_takes_over_a_descriptor, ANY_BACKEND)
{
    struct probe *lasting = watch('p', fd, EV_READ | EV_PERSIST);
    send_byte(peer);
    for (int calls = 1; calls < 5; calls++) {
        turn();
        CHECK_EQ(lasting->calls, calls);
    }
}

SCENARIO(a_reader_stays_armed_while_a_writer_on_its_descriptor_fires, ANY_BACKEND)
{
    int calls = add(reader, NULL)->calls;
    for (int i = 0; i < 3; i++) {
        struct probe *writer = watch('w', fd, EV_WRITE);
        turn();
        CHECK_EQ(writer->calls, 1);
    }
    send_byte(peer);
    turn();
    CHECK_EQ(reader->calls, calls + 1);
}

SCENARIO(a_report_is_not_lost_when_the_loop_breaks_before_its_callback, ANY_BACKEND)
{
    int calls = add(reader, NULL)->calls;
    send_byte(peer);
    then(activate(idle('a')), break_loop, NULL);
    run();
    delete(reader);
    add(reader, NULL);
    turn();
    CHECK_EQ(reader->calls, calls + 1);
}

static void delete_self(struct probe *probe)
{
    delete(probe);
}

SCENARIO(a_persistent_event_that_stops_deleting_itself_keeps_firing, ANY_BACKEND)
{
    reader = then(new_probe('p', fd, EV_READ | EV_PERSIST), delete_self, NULL);
    for (int i = 0; i < 3; i++)
        check_delivery();
    reader->action = NULL;
    for (int i = 0; i < 3; i++)
        check_delivery();
    check_sleeps();
}

SCENARIO(a_descriptor_works_after_reinit, ANY_BACKEND)
{
    CHECK_EQ(event_reinit(base), 0);
    check_delivery();
    add(reader, NULL);
    CHECK_EQ(event_reinit(base), 0);
    check_delivery();
}

SCENARIO(adding_on_a_number_that_has_since_been_closed_fails, EPOLL)
{
    close(fd);
    CHECK_WARNS(CHECK_EQ(event_add(&reader->event, NULL), -1));
    CHECK_EQ(errno, EBADF);
    CHECK_EQ(open("/dev/null", O_RDONLY), fd);
    CHECK_WARNS(CHECK_EQ(event_add(&reader->event, NULL), -1));
    CHECK_EQ(errno, EPERM);
    capture_log();
}
