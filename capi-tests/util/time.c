/* Dates, timeval arithmetic and monotonic timers, under a wall clock that the tests set. */
#include "harness.h"

#include <event2/util.h>

static time_t wall_seconds = 784111777;

#ifdef _WIN32
static void WINAPI get_system_time(FILETIME *now)
{
    *now = file_time_of(wall_seconds * 1000000);
}

__attribute__((constructor)) static void stand_in(void)
{
    replace_import("GetSystemTimePreciseAsFileTime", get_system_time);
}
#else
int gettimeofday(struct timeval *restrict now, UNUSED time_zone *restrict zone)
{
    *now = (struct timeval){wall_seconds, 0};
    return 0;
}

time_t time(time_t *now)
{
    return now ? *now = wall_seconds : wall_seconds;
}
#endif

TEST(a_date_is_written_from_its_fields_and_cut_to_fit)
{
    char date[32] = "unused";
    struct tm fields = {
        .tm_year = 94, .tm_mon = 10, .tm_mday = 6, .tm_hour = 8, .tm_sec = 37, .tm_wday = 3};
    CHECK_EQ(evutil_date_rfc1123(date, 0, &fields), 0);
    CHECK_STR(date, "unused");
    CHECK_EQ(evutil_date_rfc1123(date, sizeof date, &fields), 29);
    CHECK_STR(date, "Wed, 06 Nov 1994 08:00:37 GMT");
    CHECK_EQ(evutil_date_rfc1123(date, 8, &fields), 29);
    CHECK_STR(date, "Wed, 06");
}

TEST(the_present_date_agrees_with_libc_for_five_centuries)
{
    SKIP_ON_WINDOWS("its C library has no dates before 1970");
    char date[32], expected[32];
    time_t step = under_valgrind() ? 86399 * 97 : 86399;
    int64_t first = sizeof(time_t) < 8 ? INT32_MIN : -2300000000, end = sizeof(time_t) < 8 ? INT32_MAX : 14000000000;
    for (int64_t seconds = first; seconds < end; seconds += step) {
        wall_seconds = (time_t)seconds;
        strftime(expected, sizeof expected, "%a, %d %b %Y %H:%M:%S GMT", gmtime(&wall_seconds));
        CHECK_EQ(evutil_date_rfc1123(date, sizeof date, NULL), 29);
        CHECK_STR(date, expected);
    }
}

DIFFERENCE(a_date_with_no_such_month_or_weekday_is_refused)
{
    char date[32] = "unused";
    CHECK_EQ(evutil_date_rfc1123(date, sizeof date, &(struct tm){.tm_mon = 12}), -1);
    CHECK_EQ(evutil_date_rfc1123(date, sizeof date, &(struct tm){.tm_wday = -1}), -1);
    CHECK_STR(date, "");
}

TEST(timeval_arithmetic_carries_and_borrows_in_place)
{
    struct timeval time = {1, 600000}, step = {2, 400000};
    evutil_timeradd(&time, &step, &time);
    CHECK(time.tv_sec == 4 && time.tv_usec == 0);
    CHECK(evutil_timercmp(&time, &step, >) && evutil_timercmp(&time, &time, <=));
    evutil_timersub(&time, &step, &step);
    CHECK(step.tv_sec == 1 && step.tv_usec == 600000);
    CHECK(evutil_timerisset(&step));
    evutil_timerclear(&step);
    CHECK(!evutil_timerisset(&step));
}

static double read_ms(struct evutil_monotonic_timer *timer)
{
    struct timeval now;
    CHECK_EQ(evutil_gettime_monotonic(timer, &now), 0);
    return (double)now.tv_sec * 1e3 + (double)now.tv_usec / 1e3;
}

TEST(a_monotonic_timer_follows_the_coarse_or_the_precise_clock)
{
    struct evutil_monotonic_timer *timer = evutil_monotonic_timer_new();
    const int flags[] = {0, EV_MONOT_PRECISE};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        CHECK_EQ(evutil_configure_monotonic_time(timer, flags[i]), 0);
        double before = now_ms(), reading = read_ms(timer);
        CHECK(reading >= before - (flags[i] ? 0.002 : 1000) && reading <= now_ms());
    }
    evutil_monotonic_timer_free(timer);
    evutil_monotonic_timer_free(NULL);
}

TEST(the_fallback_timer_leaves_out_the_steps_back_of_the_wall_clock)
{
    struct evutil_monotonic_timer *timer = evutil_monotonic_timer_new();
    CHECK_EQ(evutil_configure_monotonic_time(timer, EV_MONOT_FALLBACK | EV_MONOT_PRECISE), 0);
    double start = read_ms(timer);
    wall_seconds -= 3600;
    CHECK_EQ(read_ms(timer) - start, 0);
    wall_seconds += 2;
    CHECK_EQ(read_ms(timer) - start, 2000);
    evutil_monotonic_timer_free(timer);
}

TEST(a_monotonic_timer_needs_memory)
{
    count_allocations();
    fail_allocations_after(0);
    CHECK_PTR(evutil_monotonic_timer_new(), NULL);
}
