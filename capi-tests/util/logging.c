/* The logging functions that no header declares, but that generated RPC code calls. */
#include "harness.h"

#include <event2/event.h>

void event_msgx(const char *format, ...);
void event_warnx(const char *format, ...);
void event_warn(const char *format, ...);
void event_errx(int code, const char *format, ...);
void event_err(int code, const char *format, ...);

TEST(messages_and_warnings_are_formatted_and_may_describe_errno)
{
    capture_log();
    event_msgx("%s %d", "caf\xc3\xa9", 1);
    CHECK_EQ(captured_severity(), EVENT_LOG_MSG);
    event_warnx("%.1f", 2.5);
    CHECK_EQ(captured_severity(), EVENT_LOG_WARN);
    errno = ENOENT;
    event_warn("open %s", "x");
    CHECK_EQ(captured_severity(), EVENT_LOG_WARN);
    CHECK_STR(captured_log(), "caf\xc3\xa9 1\n2.5\nopen x: No such file or directory\n");
}

TEST(a_message_is_cut_to_1023_bytes)
{
    capture_log();
    event_warnx("%5000d", 1);
    CHECK_EQ(strlen(captured_log()), 1023 + strlen("\n"));
}

static void check_message(int code)
{
    CHECK_STR(captured_log(), code == 3 ? "bad 7\n" : "bad: Invalid argument\n");
    CHECK_EQ(captured_severity(), EVENT_LOG_ERR);
}

static void fail_plainly(void)
{
    event_errx(3, "bad %d", 7);
}

static void fail_with_errno(void)
{
    errno = EINVAL;
    event_err(4, "bad");
}

TEST(errors_end_the_program_with_their_code)
{
    capture_log();
    event_set_fatal_callback(check_message);
    CHECK_EXITS(fail_plainly, 3);
    CHECK_EXITS(fail_with_errno, 4);
}
