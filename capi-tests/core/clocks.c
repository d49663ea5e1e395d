/* The cached time, and timers while the wall clock is set. */
#include "simulated_time.h"

static const int64_t HOUR = INT64_C(3600000000);

static int64_t cached_time(struct event_base *of)
{
    struct timeval now;
    CHECK_EQ(event_base_gettimeofday_cached(of, &now), 0);
    return microseconds(&now);
}

static int64_t monotonic_time(void)
{
    struct timeval now;
    CHECK_EQ(event_gettime_monotonic(base, &now), 0);
    return microseconds(&now);
}

static void dawdle_then_add_other(struct probe *probe)
{
    int64_t cached = cached_time(base), monotonic = monotonic_time();
    CHECK_EQ(cached, wall_clock());
    advance_ms(30);
    CHECK_EQ(cached_time(base), cached);
    CHECK_EQ(monotonic_time(), monotonic + 30000);
    add(probe->other, MS(100));
}

TEST(callbacks_share_the_time_at_which_the_poll_ended)
{
    start();
    struct probe *added = idle('b');
    then(timer('a', MS(10)), dawdle_then_add_other, added);
    run_once();
    CHECK_EQ(ms_left(added), 70);
}

static void dawdle_then_update(struct probe *probe)
{
    advance_ms(30);
    CHECK_EQ(event_base_update_cache_time(base), 0);
    CHECK_EQ(cached_time(base), wall_clock());
    add(probe->other, MS(100));
}

TEST(a_callback_can_refresh_the_cache)
{
    start();
    then(timer('a', MS(10)), dawdle_then_update, idle('b'));
    run();
    CHECK_EQ(elapsed_ms(), 140);
}

TEST(the_time_is_live_outside_the_loop)
{
    start();
    timer('a', MS(10));
    run();
    CHECK_EQ(event_base_update_cache_time(base), 0);
    advance_ms(500);
    CHECK_EQ(cached_time(base), wall_clock());
    CHECK_EQ(ms_left(timer('b', MS(40))), 40);
    CHECK_EQ(cached_time(NULL), wall_clock());
    CHECK_EQ(event_base_update_cache_time(NULL), -1);
}

static void check_live_then_dawdle(UNUSED struct probe *probe)
{
    CHECK_EQ(cached_time(base), wall_clock());
    advance_ms(30);
}

static void run_two_slow_callbacks(void)
{
    then(activate(idle('a')), check_live_then_dawdle, NULL);
    then(activate(idle('b')), check_live_then_dawdle, NULL);
    run();
    CHECK_STR(trace, "ab");
}

TEST(the_cache_can_be_turned_off)
{
    start_with_flags(EVENT_BASE_FLAG_NO_CACHE_TIME);
    run_two_slow_callbacks();
}

TEST(a_limit_on_time_refreshes_the_cache_between_callbacks)
{
    struct event_config *config = event_config_new();
    event_config_set_max_dispatch_interval(config, AN_HOUR, -1, 0);
    start_with_config(config);
    run_two_slow_callbacks();
}

TEST(the_monotonic_time_needs_both_arguments)
{
    start();
    CHECK_EQ(event_gettime_monotonic(base, NULL), -1);
    CHECK_EQ(event_gettime_monotonic(NULL, MS(0)), -1);
}

static void set_clock_back(UNUSED struct probe *probe)
{
    wall_start -= HOUR;
}

static void set_clock_forward(UNUSED struct probe *probe)
{
    wall_start += 2 * HOUR;
}

TEST(setting_the_wall_clock_moves_no_deadline)
{
    start();
    then(timer('a', MS(10)), set_clock_back, NULL);
    then(timer('b', MS(20)), set_clock_forward, NULL);
    timer('c', MS(30));
    run();
    CHECK_STR(trace, "abc");
    CHECK_EQ(elapsed_ms(), 30);
}

static void check_wall_time_of_other(struct probe *probe)
{
    CHECK_EQ(cached_time(base), wall_clock());
    CHECK_EQ(ms_left(probe->other), 10);
}

DIFFERENCE(reported_times_follow_the_wall_clock_by_the_next_iteration)
{
    start();
    then(timer('a', MS(10)), set_clock_back, NULL);
    then(timer('b', MS(20)), check_wall_time_of_other, timer('c', MS(30)));
    run();
    CHECK_STR(trace, "abc");
}

TEST(without_a_monotonic_clock_timers_survive_a_step_back)
{
    SKIP_ON_WINDOWS("it always has a monotonic clock");
    lacks_monotonic_clock = true;
    start();
    then(timer('a', MS(10)), set_clock_back, NULL);
    timer('b', event_base_init_common_timeout(base, MS(200)));
    timer('c', MS(300));
    run();
    CHECK_STR(trace, "abc");
    /* The wait that spans the step cannot be measured, so it may be repeated. */
    CHECK(elapsed_ms() >= 300 && elapsed_ms() <= 500);
}
