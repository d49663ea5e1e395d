/* Token buckets, for one bufferevent and for a group. */
#include "harness.h"

#include "support.h"

/* A tick of 23 days: a bucket with it changes only when it is used. */
#define NEVER (&(struct timeval){2000000, 0})

static struct ev_token_bucket_cfg *configs[4];
static size_t config_count;
static struct bufferevent_rate_limit_group *group;

static struct ev_token_bucket_cfg *config(size_t rate, size_t burst, const struct timeval *tick)
{
    configs[config_count] = ev_token_bucket_cfg_new(rate, burst, rate, burst, tick);
    CHECK(configs[config_count]);
    return configs[config_count++];
}

static void open_limited(size_t rate, size_t burst, const struct timeval *tick)
{
    open_socket(0);
    bufferevent_setcb(bev, NULL, NULL, note_event, NULL);
    CHECK_EQ(bufferevent_set_rate_limit(bev, config(rate, burst, tick)), 0);
}

static void open_member(void)
{
    open_socket(0);
    bufferevent_setcb(bev, NULL, NULL, note_event, NULL);
    CHECK_EQ(bufferevent_add_to_rate_limit_group(bev, group), 0);
}

static void open_group(size_t rate, size_t burst, const struct timeval *tick)
{
    open_base();
    group = bufferevent_rate_limit_group_new(base, config(rate, burst, tick));
    CHECK(group);
    open_member();
}

static void close_limited(void)
{
    if (bev)
        free_bev();
    run_one_turn();
    if (group)
        bufferevent_rate_limit_group_free(group);
    close_all();
    while (config_count > 0)
        ev_token_bucket_cfg_free(configs[--config_count]);
}

TEST(a_config_needs_rates_between_one_and_the_burst)
{
    const size_t huge = (size_t)EV_RATE_LIMIT_MAX + 1;
    CHECK_PTR(ev_token_bucket_cfg_new(0, 1, 1, 1, NULL), NULL);
    CHECK_PTR(ev_token_bucket_cfg_new(1, 1, 0, 1, NULL), NULL);
    CHECK_PTR(ev_token_bucket_cfg_new(2, 1, 1, 1, NULL), NULL);
    CHECK_PTR(ev_token_bucket_cfg_new(1, 1, 2, 1, NULL), NULL);
    CHECK_PTR(ev_token_bucket_cfg_new(1, huge, 1, 1, NULL), NULL);
    CHECK_PTR(ev_token_bucket_cfg_new(1, 1, 1, huge, NULL), NULL);
    open_limited(EV_RATE_LIMIT_MAX, EV_RATE_LIMIT_MAX, MS(1));
    sleep_ms(20);
    CHECK_EQ(bufferevent_get_read_limit(bev), EV_RATE_LIMIT_MAX);
    close_limited();
}

DIFFERENCE(a_tick_must_be_a_millisecond_or_more)
{
    static const struct timeval ticks[] = {{0, 0}, {0, 999}, {-1, 0}, {INT32_MAX / 1000 + 1, 0}};
    for (size_t i = 0; i < COUNT_OF(ticks); i++)
        CHECK_PTR(ev_token_bucket_cfg_new(1, 1, 1, 1, &ticks[i]), NULL);
}

TEST(a_bucket_starts_at_the_rate_and_fills_to_the_burst)
{
    open_limited(100, 250, NEVER);
    CHECK(bufferevent_get_read_limit(bev) == 100 && bufferevent_get_write_limit(bev) == 100);
    free_bev();
    open_limited(100, 250, MS(10));
    sleep_ms(50);
    CHECK(bufferevent_get_read_limit(bev) == 250 && bufferevent_get_write_limit(bev) == 250);
    close_limited();
}

DIFFERENCE(buckets_go_on_filling_after_the_tick_length_changes)
{
    open_group(100, 100, NEVER);
    bufferevent_set_rate_limit(bev, configs[0]);
    bufferevent_set_rate_limit(bev, config(100, 250, MS(5)));
    bufferevent_rate_limit_group_set_cfg(group, configs[1]);
    RUN_UNTIL(bufferevent_get_read_limit(bev) == 250);
    RUN_UNTIL(bufferevent_rate_limit_group_get_read_limit(group) == 250);
    close_limited();
}

DIFFERENCE(a_tick_brings_an_overfull_bucket_back_to_its_burst)
{
    open_limited(100, 250, MS(5));
    bufferevent_decrement_read_limit(bev, -1000);
    RUN_UNTIL(bufferevent_get_read_limit(bev) == 250);
    close_limited();
}

TEST(a_new_config_clips_the_levels_and_none_lifts_the_limit)
{
    open_limited(100, 100, NEVER);
    CHECK_PTR(bufferevent_get_token_bucket_cfg(bev), configs[0]);
    bufferevent_decrement_read_limit(bev, 90);
    bufferevent_set_rate_limit(bev, config(20, 30, NEVER));
    CHECK(bufferevent_get_read_limit(bev) == 10 && bufferevent_get_write_limit(bev) == 30);

    write_pattern(bev, 1000);
    settle();
    CHECK_EQ(peer_has_received(), 30);
    CHECK_EQ(bufferevent_set_rate_limit(bev, NULL), 0);
    CHECK_PTR(bufferevent_get_token_bucket_cfg(bev), NULL);
    CHECK_EQ(bufferevent_get_write_limit(bev), EV_SSIZE_MAX);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(peer_has_received(), 1000);
    close_limited();
}

TEST(an_empty_bucket_pauses_the_direction_and_its_timer)
{
    open_limited(100, 100, NEVER);
    bufferevent_set_timeouts(bev, MS(60000), NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(1000);
    settle();
    CHECK_EQ(input_length(bev), 100);
    CHECK(!is_pending(&bev->ev_read));
    CHECK_EQ(bufferevent_get_enabled(bev), EV_READ | EV_WRITE);

    CHECK_EQ(bufferevent_decrement_read_limit(bev, 50), 0);
    CHECK(bufferevent_get_read_limit(bev) == -50 && bufferevent_get_max_to_read(bev) == 0);
    CHECK_EQ(bufferevent_decrement_read_limit(bev, -70), 0);
    CHECK(is_pending(&bev->ev_read));
    settle();
    CHECK_EQ(input_length(bev), 120);
    close_limited();
}

TEST(taking_the_tokens_holds_back_output_that_was_about_to_leave)
{
    open_limited(100, 100, NEVER);
    write_pattern(bev, 10);
    CHECK_EQ(bufferevent_decrement_write_limit(bev, 100), 0);
    run_for(5);
    CHECK_EQ(peer_has_received(), 0);
    close_limited();
}

TEST(a_debt_is_repaid_before_the_next_transfer)
{
    double start = now_ms();
    open_limited(100, 100, MS(20));
    bufferevent_decrement_write_limit(bev, 500);
    write_pattern(bev, 10);
    RUN_UNTIL(peer_has_received() == 10);
    CHECK(now_ms() - start >= 70);
    close_limited();
}

TEST(both_directions_keep_to_the_rate)
{
    double start = now_ms();
    open_limited(2000, 2000, MS(20));
    bufferevent_enable(bev, EV_READ);
    write_pattern(bev, 16000);
    peer_sends(16000);
    while (peer_has_received() < 16000 || input_length(bev) < 16000) {
        run_for(2);
        size_t allowed = 2000 * (size_t)((now_ms() - start) / 20 + 3);
        CHECK(peer_has_received() <= allowed && input_length(bev) <= allowed);
    }
    close_limited();
}

DIFFERENCE(file_data_keeps_to_the_rate)
{
    write_file("body", pattern(), 100000);
    open_limited(3000, 3000, NEVER);
    evbuffer_add_file(bufferevent_get_output(bev), open("body", O_RDONLY), 0, 100000);
    settle();
    CHECK_EQ(peer_has_received(), 3000);
    close_limited();
}

TEST(the_next_transfer_is_limited_by_the_level_or_else_the_single_limit)
{
    open_socket(0);
    bufferevent_set_max_single_write(bev, 500);
    CHECK(bufferevent_get_max_to_read(bev) == 16384 && bufferevent_get_max_to_write(bev) == 500);
    bufferevent_set_rate_limit(bev, config(50000, 50000, NEVER));
    CHECK(bufferevent_get_max_to_read(bev) == 50000 && bufferevent_get_max_to_write(bev) == 50000);
    close_limited();
}

TEST(pairs_and_filters_use_no_tokens)
{
    struct bufferevent *ends[2];
    open_base();
    bufferevent_pair_new(base, 0, ends);
    bev = bufferevent_filter_new(ends[0], NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
    bufferevent_set_rate_limit(bev, config(10, 10, NEVER));
    bufferevent_set_rate_limit(ends[0], configs[0]);
    bufferevent_enable(ends[1], EV_READ);
    write_pattern(bev, 1000);
    CHECK_EQ(input_length(ends[1]), 1000);
    CHECK(bufferevent_get_write_limit(bev) == 10 && bufferevent_get_write_limit(ends[0]) == 10);
    bufferevent_free(ends[1]);
    close_limited();
}

TEST(members_share_the_level_down_to_a_minimum)
{
    open_group(1000, 1000, NEVER);
    struct bufferevent *first = bev;
    CHECK_EQ(bufferevent_get_max_to_read(first), 1000);
    open_member();
    CHECK_EQ(bufferevent_get_max_to_read(first), 500);
    CHECK_EQ(bufferevent_rate_limit_group_decrement_read(group, 990), 0);
    CHECK_EQ(bufferevent_rate_limit_group_get_read_limit(group), 10);
    CHECK_EQ(bufferevent_get_max_to_read(first), 64);
    CHECK_EQ(bufferevent_rate_limit_group_set_min_share(group, 5000), 0);
    CHECK_EQ(bufferevent_get_max_to_read(first), 1000);
    CHECK_EQ(bufferevent_rate_limit_group_set_min_share(group, SIZE_MAX), -1);
    bufferevent_rate_limit_group_set_min_share(group, 1);

    bufferevent_free(first);
    CHECK_EQ(bufferevent_get_max_to_read(bev), 5);
    run_one_turn();
    CHECK_EQ(bufferevent_get_max_to_read(bev), 10);
    bufferevent_set_rate_limit(bev, config(7, 7, NEVER));
    CHECK_EQ(bufferevent_get_max_to_read(bev), 7);
    close_limited();
}

TEST(an_empty_group_pauses_all_members_and_newcomers)
{
    open_group(100, 100, NEVER);
    struct bufferevent *first = bev;
    write_pattern(first, 1000);
    settle();
    CHECK_EQ(output_length(first), 900);
    open_member();
    write_pattern(bev, 1000);
    settle();
    CHECK(output_length(bev) == 1000 && bufferevent_get_max_to_write(bev) == 0);

    CHECK_EQ(bufferevent_rate_limit_group_decrement_write(group, -128), 0);
    settle();
    CHECK(output_length(first) == 836 && output_length(bev) == 936);
    CHECK_EQ(bufferevent_remove_from_rate_limit_group(bev), 0);
    CHECK_EQ(bufferevent_remove_from_rate_limit_group(bev), 0);
    settle();
    CHECK(output_length(first) == 836 && output_length(bev) == 0);
    bufferevent_free(first);
    close_limited();
}

TEST(a_group_refills_and_serves_every_member)
{
    struct bufferevent *members[4];
    ev_uint64_t read, written;
    double start = now_ms();
    open_group(2000, 2000, MS(20));
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        write_pattern(members[i] = bev, 4000);
        open_member();
    }
    bufferevent_enable(bev, EV_READ);
    peer_sends(70);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        RUN_UNTIL(output_length(members[i]) == 0);
        bufferevent_free(members[i]);
    }
    CHECK(now_ms() - start >= 100);
    bufferevent_rate_limit_group_get_totals(group, &read, &written);
    CHECK(read == 70 && written == 16000);
    bufferevent_rate_limit_group_reset_totals(group);
    bufferevent_rate_limit_group_get_totals(group, NULL, &written);
    CHECK_EQ(written, 0);
    close_limited();
}

TEST(a_group_copies_its_config_and_keeps_the_loop_alive)
{
    open_group(1000, 1000, NEVER);
    CHECK_EQ(settle(), 0);
    CHECK_EQ(bufferevent_rate_limit_group_set_cfg(group, config(10, 300, NEVER)), 0);
    ev_token_bucket_cfg_free(configs[--config_count]);
    CHECK_EQ(bufferevent_rate_limit_group_get_write_limit(group), 300);
    close_limited();
}

TEST(joining_a_group_leaves_the_last_one)
{
    open_group(1000, 1000, NEVER);
    struct bufferevent_rate_limit_group *old = group;
    bufferevent_rate_limit_group_decrement_write(old, 1000);
    group = bufferevent_rate_limit_group_new(base, config(200, 200, NEVER));
    bufferevent_add_to_rate_limit_group(bev, group);
    bufferevent_add_to_rate_limit_group(bev, group);
    bufferevent_rate_limit_group_free(old);
    CHECK_EQ(bufferevent_get_max_to_write(bev), 200);
    close_limited();
}

static void free_a_group_in_use(void)
{
    capture_log();
    open_group(1000, 1000, NEVER);
    bufferevent_rate_limit_group_free(group);
}

TEST(freeing_a_group_that_has_members_aborts)
{
    CHECK_ABORTS(free_a_group_in_use);
}

DIFFERENCE(a_group_can_be_freed_straight_after_its_members)
{
    open_group(1000, 1000, NEVER);
    free_bev();
    bufferevent_rate_limit_group_free(group);
    group = NULL;
    CHECK_EQ(event_base_dispatch(base), 1);
    close_limited();
}
