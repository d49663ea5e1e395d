/* Timeouts, persistent ones and common ones. */
#include "simulated_time.h"

#include <limits.h>

TEST(timers_fire_at_their_deadlines_in_order)
{
    start();
    const int deadlines[] = {1, 64, 65, 4097, 300000, 86400000};
    for (int i = COUNT_OF(deadlines) - 1; i >= 0; i--)
        timer((char)('a' + i), MS(deadlines[i]));
    for (size_t i = 0; i < COUNT_OF(deadlines); i++) {
        CHECK_EQ(run_once(), 0);
        CHECK_EQ(elapsed_ms(), deadlines[i]);
    }
    CHECK_STR(trace, "abcdef");
}

TEST(deadlines_a_microsecond_apart_keep_their_order)
{
    start();
    timer('c', &(struct timeval){0, 503});
    timer('a', &(struct timeval){0, 501});
    timer('b', &(struct timeval){0, 502});
    run();
    CHECK_STR(trace, "abc");
}

TEST(of_two_equal_timers_the_first_added_fires_first)
{
    start();
    timer('a', MS(0));
    timer('b', MS(0));
    run();
    timer('c', MS(500));
    timer('d', MS(500));
    run();
    CHECK_STR(trace, "abcd");
}

static void rearm_in_reverse(struct probe *self)
{
    add(self->other + 1, SECONDS(20));
    add(self->other, SECONDS(20));
}

DIFFERENCE(equal_timers_fire_in_the_order_added)
{
    start();
    struct probe *first = timer('a', SECONDS(10));
    timer('b', SECONDS(10));
    then(timer('-', MS(0)), rearm_in_reverse, first);
    run();
    CHECK_STR(trace, "-ba");

    const int timeouts[] = {0, 3, 500, 100000};
    for (size_t i = 0; i < COUNT_OF(timeouts); i++) {
        start();
        for (char name = 'a'; name <= 'h'; name++)
            timer(name, MS(timeouts[i]));
        run();
        CHECK_STR(trace, "abcdefgh");
    }
}

TEST(the_memory_of_a_deleted_timer_is_the_programs_at_once)
{
    start();
    timer('a', MS(100));
    struct probe *gone = timer('b', MS(100));
    timer('c', MS(101));
    CHECK_EQ(event_del(&gone->event), 0);
    unsigned char pattern[sizeof gone->event];
    memset(pattern, 0xa5, sizeof pattern);
    memcpy(&gone->event, pattern, sizeof pattern);
    run();
    CHECK_STR(trace, "ac");
    CHECK(memcmp(&gone->event, pattern, sizeof pattern) == 0);
}

static void shuffle_timers(struct probe *self)
{
    struct probe *first = self + 1;
    CHECK_EQ(event_del(&first->event), 0);
    timer('x', MS(450));
    CHECK_EQ(event_add(&first->event, MS(460)), 0);
    CHECK_EQ(event_add(&first[1].event, MS(5)), 0);
}

TEST(a_timer_can_come_back_after_another_has_taken_its_room)
{
    for (int count = 2; count <= 40; count++) {
        start();
        struct probe *shuffler = timer('s', MS(0));
        shuffler->action = shuffle_timers;
        CHECK_EQ(event_del(&shuffler->event), 0);
        for (int i = 1; i <= count; i++)
            timer('t', MS(10 * i));
        event_active(&shuffler->event, EV_TIMEOUT, 1);
        run();
        CHECK_EQ(strlen(trace), count + 2);
    }
}

TEST(an_event_goes_to_its_own_base_as_others_come_and_go)
{
    struct event_base *bases[3];
    struct event events[COUNT_OF(bases)];
    for (size_t i = 0; i < COUNT_OF(bases); i++)
        CHECK(bases[i] = event_base_new());
    for (size_t round = 0; round <= COUNT_OF(bases); round++) {
        for (size_t i = 0; i < COUNT_OF(bases); i++) {
            event_assign(&events[i], bases[i], -1, 0, NULL, NULL);
            event_active(&events[i], EV_TIMEOUT, 1);
        }
        for (size_t i = 0; i < COUNT_OF(bases); i++) {
            CHECK_EQ(event_base_get_num_events(bases[i], EVENT_BASE_COUNT_ACTIVE), 1);
            CHECK_EQ(event_del(&events[i]), 0);
        }
        event_base_free(bases[round % COUNT_OF(bases)]);
        CHECK(bases[round % COUNT_OF(bases)] = event_base_new());
    }
    for (size_t i = 0; i < COUNT_OF(bases); i++)
        event_base_free(bases[i]);
}

TEST(a_negative_timeout_fires_at_once)
{
    start();
    timer('b', MS(0));
    timer('a', SECONDS(-5));
    CHECK_EQ(turn(), 0);
    CHECK_STR(trace, "ab");
}

DIFFERENCE(excess_microseconds_carry_into_seconds)
{
    start();
    timer('b', SECONDS(4));
    timer('a', &(struct timeval){0, 3500000});
    run_once();
    CHECK_STR(trace, "a");
    CHECK_EQ(elapsed_ms(), 3500);
}

DIFFERENCE(a_timeout_too_large_to_represent_never_fires)
{
    start();
    struct probe *endless = timer('x', &(struct timeval){LONG_MAX, 999999});
    event_base_loopexit(base, SECONDS(1000000));
    CHECK_EQ(run(), 0);
    CHECK_STR(trace, "");
    CHECK_EQ(pending(endless), EV_TIMEOUT);
}

DIFFERENCE(readiness_and_an_expired_timeout_are_reported_together)
{
    start();
    struct probe *ready = add(new_probe('r', ready_socket(), EV_READ), MS(1));
    struct probe *by_hand = activate(timer('h', MS(1)));
    advance_ms(1);
    run();
    CHECK_STR(trace, "hr");
    CHECK_EQ(ready->what, EV_READ | EV_TIMEOUT);
    CHECK_EQ(by_hand->what, EV_READ | EV_TIMEOUT);
}

static void add_again_at_once(struct probe *probe)
{
    if (probe->calls < 3)
        add(probe, MS(0));
}

TEST(a_zero_timeout_is_due_after_the_very_next_poll)
{
    start();
    event_base_priority_init(base, 2);
    activate(idle('b'));
    then(at_priority(0, timer('a', MS(0))), add_again_at_once, NULL);
    run();
    CHECK_STR(trace, "aaab");
    CHECK_EQ(elapsed, 0);
}

/* ---- Persistence, which holds for plain and common timeouts alike ---- */

static struct probe *start_periodic(bool is_common, short what)
{
    start();
    const struct timeval *period = MS(100);
    if (is_common)
        period = event_base_init_common_timeout(base, period);
    return add(new_probe('p', quiet_socket(), what | EV_PERSIST), period);
}

static void check_rearmed_then_stop(struct probe *probe)
{
    CHECK_EQ(pending(probe), EV_READ | EV_TIMEOUT);
    CHECK_EQ(ms_left(probe), 100);
    delete_after_three_calls(probe);
}

TEST(a_persistent_event_is_rearmed_before_its_callback)
{
    for (int is_common = 0; is_common < 2; is_common++) {
        then(start_periodic(is_common, EV_READ), check_rearmed_then_stop, NULL);
        CHECK_EQ(run(), 1);
        CHECK_STR(trace, "ppp");
    }
}

TEST(a_late_period_does_not_drift_and_missed_ones_are_dropped)
{
    for (int is_common = 0; is_common < 2; is_common++) {
        struct probe *probe = start_periodic(is_common, 0);
        advance_ms(130);
        turn();
        CHECK_EQ(ms_left(probe), 70);
        advance_ms(555);
        event_base_loop(base, EVLOOP_NONBLOCK);
        CHECK_EQ(ms_left(probe), 100);
        CHECK_STR(trace, "pp");
    }
}

TEST(any_other_activation_restarts_the_period)
{
    for (int is_common = 0; is_common < 2; is_common++) {
        struct probe *probe = start_periodic(is_common, EV_READ);
        advance_ms(60);
        activate(probe);
        turn();
        CHECK_EQ(ms_left(probe), 100);
    }
}

TEST(a_period_of_zero_does_not_repeat)
{
    start();
    struct probe *probe = add(new_probe('a', quiet_socket(), EV_READ | EV_PERSIST), MS(0));
    CHECK_EQ(run(), 1);
    CHECK_EQ(probe->calls, 1);
}

TEST(the_period_survives_deletion_but_not_assignment)
{
    struct probe *probe = start_periodic(false, EV_WRITE);
    delete(probe);
    CHECK_EQ(pending(add(probe, NULL)), EV_WRITE);
    turn();
    CHECK_EQ(ms_left(probe), 100);

    delete(probe);
    event_assign(&probe->event, base, probe->fd, EV_WRITE | EV_PERSIST, record, probe);
    add(probe, NULL);
    turn();
    CHECK_EQ(pending(probe), EV_WRITE);
}

/* ---- Common timeouts ---- */

TEST(a_common_timeout_encodes_its_index)
{
    start();
    const struct timeval *first = event_base_init_common_timeout(base, &(struct timeval){1, 500});
    const struct timeval *second = event_base_init_common_timeout(base, MS(20));
    CHECK(first->tv_sec == 1 && first->tv_usec == 0x500001f4);
    CHECK(second->tv_sec == 0 && second->tv_usec == (0x50100000 | 20000));
    CHECK_PTR(event_base_init_common_timeout(base, &(struct timeval){0, 1000500}), first);
    CHECK_PTR(event_base_init_common_timeout(base, second), second);
}

TEST(a_base_has_256_common_timeouts_that_never_move)
{
    start();
    const struct timeval *first = event_base_init_common_timeout(base, MS(1));
    for (int i = 2; i <= 256; i++)
        CHECK(event_base_init_common_timeout(base, MS(i)));
    CHECK_WARNS(CHECK_PTR(event_base_init_common_timeout(base, MS(257)), NULL));
    CHECK_PTR(event_base_init_common_timeout(base, MS(1)), first);
    CHECK_EQ(ms_left(timer('a', event_base_init_common_timeout(base, MS(256)))), 256);
}

TEST(a_copy_of_a_common_timeout_works_wherever_a_timeout_does)
{
    start();
    struct timeval copy = *event_base_init_common_timeout(base, MS(1250));
    CHECK_EQ(ms_left(timer('a', &copy)), 1250);
    CHECK_EQ(event_base_once(base, -1, EV_TIMEOUT, record, idle('b'), &copy), 0);
    CHECK_EQ(event_base_loopexit(base, &copy), 0);
    CHECK_EQ(run(), 0);
    CHECK_STR(trace, "ab");
    CHECK_EQ(elapsed_ms(), 1250);
}

TEST(events_that_share_a_common_timeout_fire_in_the_order_added)
{
    start();
    const struct timeval *common = event_base_init_common_timeout(base, MS(50));
    struct probe *first = timer('a', common), *second = timer('b', common);
    for (char name = 'c'; name <= 'g'; name++)
        timer(name, common);
    add(first, common);
    add(second, MS(70));
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "cdefgab");
}

TEST(a_common_timeout_follows_what_earlier_callbacks_of_its_turn_activate)
{
    start();
    then(timer('a', MS(10)), activate_other, idle('x'));
    timer('c', event_base_init_common_timeout(base, MS(20)));
    then(timer('b', MS(30)), activate_other, idle('y'));
    advance_ms(40);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "abxcy");
}

TEST(readiness_restarts_a_common_timeout_that_expired_in_the_same_turn)
{
    start();
    struct probe *reader = new_probe('r', ready_socket(), EV_READ | EV_PERSIST);
    add(reader, event_base_init_common_timeout(base, MS(10)));
    advance_ms(20);
    run_once();
    CHECK(reader->calls == 1 && reader->what == EV_READ);
    CHECK_EQ(ms_left(reader), 10);
}

TEST(ev_timeout_holds_the_deadline_and_the_tag_of_a_token)
{
    start();
    const struct timeval *token = event_base_init_common_timeout(base, SECONDS(7));
    struct timeval now;
    CHECK_EQ(event_gettime_monotonic(base, &now), 0);
    struct probe *probe = timer('t', SECONDS(5));
    const struct timeval *field = &probe->event.ev_timeout;
    CHECK(field->tv_sec == now.tv_sec + 5 && field->tv_usec == now.tv_usec);
    add(probe, token);
    CHECK(field->tv_sec == now.tv_sec + 7 && field->tv_usec == (now.tv_usec | token->tv_usec));
}

DIFFERENCE(common_timeouts_that_are_due_together_run_by_deadline)
{
    start();
    const struct timeval *brief = event_base_init_common_timeout(base, MS(10));
    timer('a', brief);
    timer('b', event_base_init_common_timeout(base, MS(20)));
    advance_ms(15);
    timer('c', brief);
    advance_ms(15);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "abc");
}
