/* How much one read brings: a page, unless the program or the operator asks for more. */
#include "harness.h"

#include "support.h"

enum { TOTAL = 150000 };

static size_t largest_offer;

static void take_a_page(struct bufferevent *from, UNUSED void *label)
{
    take_input(from, PAGE);
}

static void measure_and_take(struct bufferevent *from, void *label)
{
    if (input_length(from) > largest_offer)
        largest_offer = input_length(from);
    take_everything(from, label);
}

static void expect_everything_taken(UNUSED struct bufferevent *on, short what, UNUSED void *label)
{
    CHECK_EQ(what, BEV_EVENT_READING | BEV_EVENT_EOF);
    CHECK_EQ(taken, TOTAL);
    note("end");
}

static void start_flood(bufferevent_data_cb on_read)
{
    bufferevent_setcb(bev, on_read, NULL, expect_everything_taken, NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(TOTAL);
}

static void flood_then_end(bufferevent_data_cb on_read)
{
    start_flood(on_read);
    close(peer_fd);
    AWAIT_RECORD("end");
    close_all();
}

TEST(a_page_per_callback_gets_everything_from_a_silent_peer)
{
    open_socket(0);
    start_flood(take_a_page);
    RUN_UNTIL(taken == TOTAL);
    close_all();
}

TEST(a_page_per_callback_gets_everything_before_the_end)
{
    open_socket(0);
    flood_then_end(take_a_page);
}

TEST(a_page_per_deferred_callback_gets_everything)
{
    open_socket(BEV_OPT_DEFER_CALLBACKS);
    flood_then_end(take_a_page);
}

TEST(a_page_per_deferred_callback_gets_everything_on_a_base_with_priorities)
{
    open_base();
    event_base_priority_init(base, 3);
    open_socket(BEV_OPT_DEFER_CALLBACKS);
    flood_then_end(take_a_page);
}

TEST(a_page_per_callback_gets_everything_through_a_filter)
{
    open_socket(0);
    bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
    flood_then_end(take_a_page);
}

static void enable_reading(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    bufferevent_enable(bev, EV_READ);
}

static void take_a_page_and_rest(struct bufferevent *from, void *label)
{
    take_a_page(from, label);
    bufferevent_disable(from, EV_READ);
    event_base_once(base, -1, EV_TIMEOUT, enable_reading, NULL, MS(1));
}

TEST(a_page_per_callback_gets_everything_if_reading_is_switched_off_between)
{
    open_socket(0);
    flood_then_end(take_a_page_and_rest);
}

static void take_a_page_now(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    take_a_page(bev, NULL);
}

static void take_a_page_later(UNUSED struct bufferevent *from, UNUSED void *label)
{
    event_base_once(base, -1, EV_TIMEOUT, take_a_page_now, NULL, NULL);
}

TEST(a_page_per_callback_gets_everything_if_another_event_takes_it)
{
    open_socket(0);
    flood_then_end(take_a_page_later);
}

static int timers_waiting;

static void take_a_page_on_time(evutil_socket_t fd, short what, void *arg)
{
    timers_waiting--;
    take_a_page_now(fd, what, arg);
}

static void take_a_page_much_later(UNUSED struct bufferevent *from, UNUSED void *label)
{
    timers_waiting++;
    event_base_once(base, -1, EV_TIMEOUT, take_a_page_on_time, NULL, MS(20));
}

TEST(a_page_per_callback_may_be_taken_in_a_later_turn)
{
    open_socket(0);
    start_flood(take_a_page_much_later);
    RUN_UNTIL(taken + input_length(bev) == TOTAL && timers_waiting == 0);
    CHECK_EQ(taken, TOTAL);
    close_all();
}

static void take_a_page_and_break(struct bufferevent *from, void *label)
{
    take_a_page(from, label);
    event_base_loopbreak(base);
}

TEST(breaking_the_loop_stops_the_callbacks_after_each_page)
{
    open_socket(0);
    start_flood(take_a_page_and_break);
    for (size_t expected = PAGE; expected < TOTAL; expected += PAGE) {
        CHECK_EQ(event_base_dispatch(base), 0);
        CHECK_EQ(taken, expected);
    }
    close_all();
}

static void slow_down_halfway(struct bufferevent *from, void *label)
{
    if (taken < TOTAL / 2) {
        take_everything(from, label);
        return;
    }
    sleep_ms(40);
    take_a_page(from, label);
    if (taken == TOTAL)
        bufferevent_disable(from, EV_READ);
}

TEST(a_slow_reader_does_not_time_out_while_pages_wait)
{
    open_socket(0);
    bufferevent_set_timeouts(bev, MS(400), NULL);
    start_flood(slow_down_halfway);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(taken, TOTAL);
    close_all();
}

static void refuse_once(struct bufferevent *from, void *label)
{
    static bool has_refused;
    if (taken > 0 && !has_refused) {
        has_refused = true;
        bufferevent_disable(from, EV_READ);
        event_base_once(base, -1, EV_TIMEOUT, enable_reading, NULL, MS(1));
    } else {
        take_everything(from, label);
    }
}

TEST(a_reader_that_stops_is_called_again)
{
    open_socket(0);
    bufferevent_setwatermark(bev, EV_READ, 0, 4 * PAGE);
    flood_then_end(refuse_once);
}

TEST(a_callback_that_takes_nothing_is_called_only_for_new_bytes)
{
    open_socket(0);
    start_flood(note_read);
    settle();
    CHECK_EQ(input_length(bev), TOTAL);
    CHECK_STR(strstr(record, "r150000"), "r150000");
    close_all();
}

TEST(a_limit_that_the_program_sets_binds)
{
    open_socket(0);
    CHECK_EQ(bufferevent_get_max_single_read(bev), 16384);
    CHECK_EQ(bufferevent_set_max_single_read(bev, 1000), 0);
    CHECK_EQ(bufferevent_get_max_single_read(bev), 1000);
    start_flood(measure_and_take);
    settle();
    CHECK_EQ(largest_offer, 1000);
    bufferevent_set_max_single_read(bev, 0);
    CHECK_EQ(bufferevent_get_max_single_read(bev), 16384);
    bufferevent_set_max_single_read(bev, 1000);
    bufferevent_set_max_single_read(bev, (size_t)EV_SSIZE_MAX + 1);
    CHECK_EQ(bufferevent_get_max_single_read(bev), 16384);
    close_all();
}

TEST(reads_stop_at_the_high_watermark)
{
    open_socket(0);
    bufferevent_setwatermark(bev, EV_READ, 10000, 10000);
    start_flood(measure_and_take);
    settle();
    CHECK_EQ(largest_offer, 10000);
    CHECK_EQ(taken, TOTAL);
    close_all();
}

enum { PIECE = 1 << 17 };

static struct bufferevent *relay_in, *relay_out, *sink;
static size_t produced;

static void produce(struct bufferevent *to, UNUSED void *label)
{
    if (produced == PATTERN_SIZE) {
        CHECK_EQ(output_length(to), 0);
        note("drained");
        return;
    }
    CHECK_EQ(bufferevent_write(to, pattern() + produced, PIECE), 0);
    produced += PIECE;
}

static void pass_on(struct bufferevent *from, UNUSED void *label)
{
    bufferevent_write_buffer(relay_out, bufferevent_get_input(from));
}

static void take_until_done(struct bufferevent *from, void *label)
{
    take_everything(from, label);
    if (taken == PATTERN_SIZE)
        event_base_loopexit(base, MS(1));
}

TEST(a_stream_passes_through_a_relay_whole_and_its_producer_hears_of_the_end_once)
{
    int onward[2];
    open_with(tcp_pair, 0);
    tcp_pair(onward);
    relay_in = bufferevent_socket_new(base, peer_fd, 0);
    relay_out = bufferevent_socket_new(base, onward[0], 0);
    sink = bufferevent_socket_new(base, onward[1], 0);
    bufferevent_setcb(bev, NULL, produce, NULL, NULL);
    bufferevent_setcb(relay_in, pass_on, NULL, NULL, NULL);
    bufferevent_setcb(sink, take_until_done, NULL, NULL, NULL);
    bufferevent_enable(bev, EV_WRITE);
    bufferevent_enable(relay_in, EV_READ);
    bufferevent_enable(sink, EV_READ);
    CHECK_EQ(event_base_dispatch(base), 0);
    CHECK_RECORD("drained");
    bufferevent_free(relay_in);
    bufferevent_free(relay_out);
    bufferevent_free(sink);
    close_all();
}

TEST(a_read_brings_no_more_than_a_page)
{
    open_socket(0);
    flood_then_end(measure_and_take);
    CHECK_EQ(largest_offer, PAGE);
}

DIFFERENCE(a_program_can_ask_for_larger_reads)
{
    open_socket(0);
    CHECK_EQ(bufferevent_set_max_single_read(bev, 65536), 0);
    start_flood(note_and_take);
    settle();
    CHECK_RECORD("r65536 r65536 r18928");

    CHECK_EQ(bufferevent_set_max_single_read(bev, 0), 0);
    taken = 0;
    start_flood(measure_and_take);
    settle();
    CHECK_EQ(largest_offer, PAGE);
    close_all();
}

TEST(the_highest_limit_on_reads_costs_no_memory)
{
    count_allocations();
    open_socket(0);
    CHECK_EQ(bufferevent_set_max_single_read(bev, INT32_MAX), 0);
    bufferevent_enable(bev, EV_READ);
    peer_sends(10);
    settle();
    CHECK_RECORD("r10");
    CHECK(live_bytes() < 100000);
    close_all();
}

static void open_datagrams(void)
{
    int fds[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds), 0);
    open_on(fds[0], 0);
    peer_fd = fds[1];
    bufferevent_enable(bev, EV_READ);
}

DIFFERENCE(a_datagram_arrives_whole_or_as_an_error)
{
    open_datagrams();
    bufferevent_setcb(bev, note_and_take, NULL, note_event, NULL);
    bufferevent_setwatermark(bev, EV_READ, 0, 100);
    peer_sends(16384);
    peer_sends(16385);
    settle();
    CHECK_RECORD("r16384 reading|error");
    CHECK_EQ(recorded_errno, EMSGSIZE);

    taken = 0;
    bufferevent_set_max_single_read(bev, 65536);
    bufferevent_enable(bev, EV_READ);
    /* The pair is UDP on Windows, which takes no more than this. */
    peer_sends(ON_WINDOWS ? 65507 : 65536);
    settle();
    CHECK_RECORD(ON_WINDOWS ? "r65507" : "r65536");
    close_all();
}

#ifdef EVENTIDE_VERSION
EXTENSION(an_operator_can_set_the_default_of_both_limits)
{
    CHECK_EQ(setenv("EVENTIDE_MAX_TRANSFER", "100000", 1), 0);
    open_socket(0);
    bufferevent_set_max_single_read(bev, 10);
    bufferevent_set_max_single_read(bev, 0);
    CHECK_EQ(bufferevent_get_max_single_read(bev), 100000);
    CHECK_EQ(bufferevent_get_max_to_write(bev), 100000);
    CHECK_EQ(evbuffer_get_max_read(bufferevent_get_input(bev)), 100000);
    start_flood(note_and_take);
    settle();
    CHECK_RECORD("r100000 r50000");
    write_pattern(bev, TOTAL);
    run_one_turn();
    CHECK_EQ(peer_has_received(), 100000);
    close_all();
}

static void check_bad_max_transfer(void)
{
    capture_log();
    for (int i = 0; i < 2; i++) {
        open_socket(0);
        CHECK_EQ(bufferevent_get_max_single_write(bev), 16384);
        close_all();
    }
    const char *warning = strstr(captured_log(), "EVENTIDE_MAX_TRANSFER");
    CHECK(warning && !strstr(warning + 1, "EVENTIDE_MAX_TRANSFER") && !strchr(warning, '\033'));
}

EXTENSION(a_bad_default_is_ignored_with_one_warning)
{
    static const char *const values[] = {"", "0", "-1", "64k", "2147483648", "\033[2J"};
    /* On Windows a variable cannot be empty. */
    for (size_t i = ON_WINDOWS; i < COUNT_OF(values); i++) {
        CHECK_EQ(setenv("EVENTIDE_MAX_TRANSFER", values[i], 1), 0);
        CHECK_EXITS(check_bad_max_transfer, 0);
    }
}

EXTENSION(a_base_that_ignores_the_environment_keeps_the_usual_limits)
{
    struct event_config *config = event_config_new();
    CHECK_EQ(setenv("EVENTIDE_MAX_TRANSFER", "100000", 1), 0);
    event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
    base = event_base_new_with_config(config);
    event_config_free(config);
    open_socket(0);
    CHECK_EQ(bufferevent_get_max_single_read(bev), 16384);
    close_all();
}

EXTENSION(the_limit_of_the_input_buffer_binds)
{
    open_socket(0);
    CHECK_EQ(evbuffer_get_max_read(bufferevent_get_input(bev)), 16384);
    bufferevent_set_max_single_read(bev, 7000);
    CHECK_EQ(evbuffer_get_max_read(bufferevent_get_input(bev)), 7000);
    evbuffer_set_max_read(bufferevent_get_input(bev), 5000);
    start_flood(measure_and_take);
    settle();
    CHECK_EQ(largest_offer, 5000);
    close_all();
}

EXTENSION(an_idle_bufferevent_is_one_small_block)
{
    enum { CONNECTIONS = 100 };
    struct bufferevent *all[CONNECTIONS];
    long blocks = 0;
    size_t bytes = 0;
    count_allocations();
    for (int i = 0; i < CONNECTIONS; i++) {
        if (i == 1)
            blocks = live_allocations(), bytes = live_bytes();
        open_socket(BEV_OPT_CLOSE_ON_FREE);
        all[i] = bev;
        bufferevent_enable(bev, EV_READ);
        peer_sends(100);
        settle();
        bufferevent_write_buffer(bev, bufferevent_get_input(bev));
        settle();
    }
    /* wepoll has a request for each socket, which the kernel writes to. */
    bool is_wepoll = strcmp(event_base_get_method(base), "wepoll") == 0;
    CHECK(live_allocations() - blocks < CONNECTIONS * (1 + is_wepoll) + 5);
    CHECK(live_bytes() - bytes < CONNECTIONS * (ON_WINDOWS ? 900u + 300 * is_wepoll : 800u));
    for (int i = 0; i < CONNECTIONS - 1; i++)
        bufferevent_free(all[i]);
    close_all();
}
#endif
