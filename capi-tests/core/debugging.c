/* Debug mode, the log, and fatal errors. */
#include "support.h"

#include <event2/thread.h>

static void start_debugging(void)
{
    capture_log();
    event_enable_debug_mode();
    start();
}

static void enable_twice(void)
{
    capture_log();
    event_enable_debug_mode();
    event_enable_debug_mode();
}

static void enable_after_a_base(void)
{
    capture_log();
    start();
    event_enable_debug_mode();
}

static void install_locks_late(void)
{
    start_debugging();
    evthread_use_pthreads();
}

TEST(debug_mode_must_come_first_and_once)
{
    CHECK_EXITS(enable_twice, 1);
    CHECK_EXITS(enable_after_a_base, 1);
    CHECK_EXITS(install_locks_late, 1);
}

TEST(debug_mode_can_start_again_after_a_global_shutdown)
{
    event_enable_debug_mode();
    libevent_global_shutdown();
    start_debugging();
    timer('a', MS(0));
    CHECK_EQ(run(), 1);
}

static struct event *suspect;

static void assign_suspect(void)
{
    event_assign(suspect, base, -1, 0, record, NULL);
}

static void unassign_suspect(void)
{
    event_debug_unassign(suspect);
}

static void add_suspect(void)
{
    event_add(suspect, AN_HOUR);
}

static void delete_suspect(void)
{
    event_del(suspect);
}

static void activate_suspect(void)
{
    event_active(suspect, EV_READ, 1);
}

static void query_suspect(void)
{
    event_pending(suspect, EV_READ, NULL);
}

TEST(debug_mode_catches_the_reuse_of_an_added_event)
{
    start_debugging();
    suspect = &timer('a', MS(0))->event;
    CHECK_ABORTS(assign_suspect);
    CHECK_ABORTS(unassign_suspect);
    run();
    assign_suspect();
    unassign_suspect();
    CHECK_STR(captured_log(), "");
}

static void check_every_use_aborts(void)
{
    CHECK_ABORTS(add_suspect);
    CHECK_ABORTS(delete_suspect);
    CHECK_ABORTS(activate_suspect);
    CHECK_ABORTS(query_suspect);
}

TEST(debug_mode_catches_a_copied_or_unassigned_event)
{
    start_debugging();
    struct event *original = &idle('a')->event, copy = *original;
    suspect = &copy;
    check_every_use_aborts();
    suspect = original;
    unassign_suspect();
    check_every_use_aborts();
}

TEST(debug_mode_refuses_to_mix_edges_and_levels)
{
    start_debugging();
    int fd = quiet_socket();
    watch('a', fd, EV_READ | EV_ET);
    CHECK_WARNS(CHECK_EQ(event_add(&new_probe('b', fd, EV_WRITE)->event, NULL), -1));
}

DIFFERENCE(debug_mode_accepts_a_blocking_descriptor)
{
    start_debugging();
    int fds[2];
    CHECK_EQ(pipe(fds), 0);
    watch('a', fds[1], EV_WRITE);
    run();
    CHECK_STR(trace, "a");
}

TEST(unassigning_works_outside_debug_mode)
{
    start();
    suspect = &idle('a')->event;
    unassign_suspect();
    CHECK(!event_initialized(suspect));
}

static void provoke_a_warning(void)
{
    evutil_make_socket_nonblocking(-1);
}

TEST(the_default_log_is_standard_error)
{
    capture_log();
    provoke_a_warning();
    char expected[256], written[256] = "";
    sprintf(expected, ": %s\n", socket_strerror(EBADF));
    CHECK_CONTAINS(captured_log(), expected);
    sprintf(expected, "[warn] %s", captured_log());

    int saved = dup(STDERR_FILENO), file = open("log", O_CREAT | O_RDWR, 0600);
    dup2(file, STDERR_FILENO);
    event_set_log_callback(NULL);
    provoke_a_warning();
    dup2(saved, STDERR_FILENO);
    CHECK(pread(file, written, sizeof written - 1, 0) > 0);
    CHECK_STR(written, expected);
}

TEST(correct_use_logs_nothing_unless_debug_messages_are_asked_for)
{
    capture_log();
    start();
    timer('a', MS(0));
    run();
    CHECK_STR(captured_log(), "");
    event_enable_debug_logging(EVENT_DBG_ALL);
    timer('b', MS(0));
    run();
    CHECK_EQ(captured_severity(), EVENT_LOG_DEBUG);
    event_enable_debug_logging(EVENT_DBG_NONE);
    capture_log();
    timer('c', MS(0));
    run();
    CHECK_STR(captured_log(), "");
}

static void exit_with_42(int code)
{
    CHECK(code == 1 && captured_severity() == EVENT_LOG_ERR);
    exit(42);
}

static void check_code_is_abort(int code)
{
    CHECK_EQ(code, (int)0xdeaddead);
}

TEST(the_fatal_callback_runs_after_the_message_and_before_the_exit)
{
    event_set_fatal_callback(exit_with_42);
    CHECK_EXITS(enable_twice, 42);
    event_set_fatal_callback(check_code_is_abort);
    start_debugging();
    suspect = &timer('a', AN_HOUR)->event;
    CHECK_EXITS(assign_suspect, 0xad);
}
