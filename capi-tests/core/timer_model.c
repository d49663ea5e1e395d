/* Random work on many timers, checked against a plain table of deadlines. */
#include "simulated_time.h"

enum { TIMERS = 200, STEPS = 6000 };

static struct model {
    /* NULL unless the timer is pending. Each is freed as soon as that is allowed. */
    struct event *event;
    int64_t deadline;
    int64_t period;
} timers[TIMERS];

/* When the loop last began to run, and the deadline of the last timer that fired since. */
static int64_t entered_at, last_deadline;
static int fired;

/* Spread evenly over the powers of two, up to 2^`most_bits` microseconds. */
static int64_t random_duration(int most_bits)
{
    return (int64_t)random_below(UINT64_C(1) << random_below(most_bits + 1));
}

static void discard(struct model *timer)
{
    if (timer->event)
        event_free(timer->event);
    timer->event = NULL;
}

static void change_a_timer(void);

static void on_timer(UNUSED evutil_socket_t fd, short what, void *arg)
{
    struct model *timer = arg;
    CHECK(timer->event && what == EV_TIMEOUT);
    CHECK(timer->deadline <= elapsed);
    CHECK(timer->deadline >= last_deadline);
    /* The loop may oversleep only by rounding its wait up to a millisecond. */
    CHECK(elapsed == entered_at || elapsed - timer->deadline < 1000);
    last_deadline = timer->deadline;
    fired++;

    if (timer->period == 0)
        discard(timer);
    else if (timer->deadline + timer->period >= elapsed)
        timer->deadline += timer->period;
    else
        timer->deadline = elapsed + timer->period;
    if (random_below(4) == 0)
        change_a_timer();
}

static void arm(struct model *timer, int64_t timeout)
{
    if (!timer->event)
        timer->event = event_new(base, -1, random_below(8) ? 0 : EV_PERSIST, on_timer, timer);
    CHECK_EQ(event_add(timer->event, &(struct timeval){timeout / 1000000, timeout % 1000000}), 0);
    timer->deadline = elapsed + timeout;
    timer->period = event_get_events(timer->event) & EV_PERSIST ? timeout : 0;
}

static void change_a_timer(void)
{
    struct model *timer = &timers[random_below(TIMERS)];
    int64_t left = timer->event && timer->deadline > elapsed ? timer->deadline - elapsed : 0;
    switch (random_below(8)) {
    case 0:
        discard(timer);
        break;
    case 1:
        arm(timer, left + random_duration(24));
        break;
    case 2:
        arm(timer, (int64_t)random_below(left + 1));
        break;
    case 3:
        /* Up to nine years. */
        arm(timer, random_duration(48));
        break;
    case 4:
        if (timer->event)
            CHECK_EQ(event_del(timer->event), 0);
        arm(timer, random_below(2) ? left + random_duration(24) : random_duration(28));
        break;
    case 5:
        /* The new event is likely to get the old one's address. */
        discard(timer);
        arm(timer, left + random_duration(24));
        break;
    default:
        arm(timer, random_duration(28));
    }
}

/* Checks what the library says of every timer, and returns the earliest deadline. */
static int64_t check_pending_timers(void)
{
    int count = 0;
    int64_t earliest = INT64_MAX;
    for (const struct model *timer = timers; timer < timers + TIMERS; timer++) {
        struct timeval deadline;
        if (!timer->event)
            continue;
        CHECK_EQ(event_pending(timer->event, EV_TIMEOUT, &deadline), EV_TIMEOUT);
        CHECK_EQ(microseconds(&deadline) - wall_start, timer->deadline);
        earliest = timer->deadline < earliest ? timer->deadline : earliest;
        count++;
    }
    CHECK_EQ(count_added(), count);
    return earliest;
}

static void run_loop(void)
{
    /* Waiting for years would take the loop very many polls. */
    bool waits = check_pending_timers() < elapsed + INT64_C(86400000000) && random_below(2);
    entered_at = elapsed;
    last_deadline = 0;
    int fired_before = fired;
    CHECK((waits ? run_once() : turn()) >= 0);
    CHECK(!waits || fired > fired_before);
    /* Only a timer that a callback has just added can be due now. */
    CHECK(check_pending_timers() >= elapsed);
}

/* `longest_jump_bits` bounds the steps by which time passes while the loop is not running. */
static void exercise(uint64_t seed, int longest_jump_bits)
{
    random_state = seed;
    start();
    for (int step = 0; step < STEPS; step++) {
        uint64_t choice = random_below(20);
        if (choice == 0)
            elapsed += random_duration(longest_jump_bits);
        else if (choice <= 3)
            run_loop();
        else
            change_a_timer();
    }
    CHECK(fired > STEPS / 10);
    for (int i = 0; i < TIMERS; i++)
        discard(&timers[i]);
    CHECK_EQ(run(), 1);
}

TEST(timers_match_the_model_while_time_creeps)
{
    exercise(1, 10);
}

TEST(timers_match_the_model_across_pauses_of_minutes)
{
    exercise(2, 28);
}

TEST(timers_match_the_model_across_pauses_of_years)
{
    /* With 32 bits, the wall clock has to stay before 2038. */
    exercise(3, sizeof(MS(0)->tv_sec) < 8 ? 42 : 47);
}
