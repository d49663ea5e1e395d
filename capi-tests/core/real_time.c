/* Timers on the machine's own clocks. Load can only make them late, so the best round counts. */
#include "support.h"

/* The shortest time, in milliseconds, in which a timer repeats ten times. */
static double best_time_for_ten(int period)
{
    double best = 1e9;
    for (int round = 0; round < 30; round++) {
        double began = now_ms();
        struct probe *probe = add(new_probe('p', -1, EV_PERSIST), &(struct timeval){0, period});
        while (probe->calls < 10)
            run_once();
        delete(probe);
        double took = now_ms() - began;
        best = took < best ? took : best;
    }
    return best;
}

TEST(a_timer_is_at_most_a_tick_early)
{
    start();
    double began = now_ms();
    timer('a', MS(60));
    CHECK_EQ(run(), 1);
    CHECK(now_ms() - began >= 50);
}

TEST(precise_timers_are_never_early_and_wait_less_than_a_millisecond)
{
    if (on_model(NULL))
        skip_test("the models wait whole milliseconds");
    SKIP_ON_WINDOWS("it waits whole milliseconds");
    unsetenv("EVENT_NOEPOLL");
    start_with_flags(EVENT_BASE_FLAG_PRECISE_TIMER);
    double best = best_time_for_ten(200);
    CHECK(best >= 1.99 && best < 9);
}

DIFFERENCE(a_millisecond_timer_is_not_held_to_the_kernel_tick)
{
    start();
    CHECK(best_time_for_ten(1000) < 25);
}

#ifdef EVENTIDE_VERSION
#ifndef _WIN32 /* it has no timerfd */
EXTENSION(precise_timers_can_do_without_a_timerfd)
{
    int first_free = next_socket();
    start_with_flags(EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_EPOLL_DISALLOW_TIMERFD);
    CHECK(best_time_for_ten(200) >= 1.99);
    for (int fd = first_free; fd < first_free + 8; fd++) {
        char path[32], target[64] = "";
        sprintf(path, "/proc/self/fd/%d", fd);
        CHECK(readlink(path, target, sizeof target - 1) < 0 || !strstr(target, "timerfd"));
    }
}
#endif
#endif
