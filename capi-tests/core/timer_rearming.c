/* Re-arming, in a callback, a timer that is running. That is where the library takes short cuts. */
#include "simulated_time.h"

static struct probe *a, *b;

/* Runs `action` in a callback, with a and b due in 10 and 11 s, and then runs the loop to its end. */
static void with_two_timers(void (*action)(struct probe *))
{
    start();
    a = timer('a', SECONDS(10));
    b = timer('b', SECONDS(11));
    then(timer('-', MS(700)), action, NULL);
    CHECK_EQ(run(), 1);
}

static void try_many_timeouts(UNUSED struct probe *self)
{
    for (int micros = 0; micros < 1000000; micros += 997) {
        struct timeval timeout = {20, micros}, deadline;
        if (micros % 2)
            delete(a);
        add(a, &timeout);
        CHECK_EQ(event_pending(&a->event, EV_TIMEOUT, &deadline), EV_TIMEOUT);
        CHECK_EQ(microseconds(&deadline) - wall_start, elapsed + microseconds(&timeout));
        CHECK(a->event.ev_timeout.tv_usec < 1000000);
        CHECK_EQ(count_added(), 2);
    }
}

TEST(the_deadline_is_exact_whether_or_not_its_microseconds_carry)
{
    with_two_timers(try_many_timeouts);
    CHECK_STR(trace, "-ba");
}

static void pull_forward(UNUSED struct probe *self)
{
    add(b, SECONDS(9));
    then(b, break_loop, NULL);
}

TEST(a_timer_that_is_pulled_before_all_others_fires_on_time)
{
    start();
    a = timer('a', SECONDS(10));
    b = timer('b', SECONDS(11));
    then(timer('-', MS(700)), pull_forward, NULL);
    run();
    CHECK_STR(trace, "-b");
    CHECK_EQ(elapsed_ms(), 9700);
}

static void add_while_active(UNUSED struct probe *self)
{
    event_active(&a->event, EV_TIMEOUT, 1);
    add(a, SECONDS(20));
}

TEST(rearming_cancels_an_activation_by_hand)
{
    with_two_timers(add_while_active);
    CHECK_STR(trace, "-ba");
}

static void delete_while_active(UNUSED struct probe *self)
{
    delete(activate(a));
    CHECK_EQ(count_added(), 1);
}

TEST(deleting_cancels_both_the_timeout_and_an_activation)
{
    with_two_timers(delete_while_active);
    CHECK_STR(trace, "-b");
}

static void add_after_stopping(UNUSED struct probe *self)
{
    CHECK_EQ(event_remove_timer(&a->event), 0);
    add(a, SECONDS(20));
    delete(b);
    delete(b);
    CHECK_EQ(count_added(), 1);
}

TEST(a_timer_that_was_stopped_starts_anew)
{
    with_two_timers(add_after_stopping);
    CHECK_STR(trace, "-a");
}

static void switch_kinds(UNUSED struct probe *self)
{
    const struct timeval *shorter = event_base_init_common_timeout(base, MS(20900));
    const struct timeval *longer = event_base_init_common_timeout(base, MS(30900));
    const struct timeval *timeouts[] = {shorter, longer, SECONDS(40), longer, shorter, shorter};
    for (size_t i = 0; i < COUNT_OF(timeouts); i++) {
        add(a, timeouts[i]);
        CHECK_EQ(a->event.ev_timeout.tv_usec >> 20, timeouts[i]->tv_usec >> 20);
        CHECK_EQ(ms_left(a), timeouts[i]->tv_sec * 1000 + (timeouts[i]->tv_usec & 0xfffff) / 1000);
    }
}

TEST(a_timer_may_switch_between_common_and_ordinary_timeouts)
{
    with_two_timers(switch_kinds);
    CHECK_STR(trace, "-ba");
    CHECK_EQ(elapsed_ms(), 21600);
}

static void give_one_deadline(UNUSED struct probe *self)
{
    const struct timeval *common = event_base_init_common_timeout(base, SECONDS(20));
    add(a, common);
    add(b, common);
    add(a, common);
}

TEST(timers_with_one_common_timeout_fire_in_the_order_of_rearming)
{
    with_two_timers(give_one_deadline);
    CHECK_STR(trace, "-ba");
}
