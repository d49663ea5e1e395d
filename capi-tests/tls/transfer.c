/* Reading and writing: records, watermarks, timeouts and rate limits. */
#include "support.h"

static size_t received, largest_input;

/* Checks and drains the input, as a program that keeps up would. */
static void consume(struct link *link)
{
    struct evbuffer *input = bufferevent_get_input(link->bev);
    size_t length = evbuffer_get_length(input);
    CHECK_MEM(evbuffer_pullup(input, -1), pattern() + received, length);
    received += length;
    largest_input = length > largest_input ? length : largest_input;
    evbuffer_drain(input, length);
}

static void stream_from_peer(struct link *link, size_t length)
{
    received = largest_input = 0;
    link->after_read = consume;
    RUN_UNTIL(link, SSL_write(link->peer, pattern(), length) > 0 || link->events);
    RUN_UNTIL(link, received == length || link->events);
    CHECK_EQ(link->event, 0);
}

TEST(a_megabyte_passes_each_way_with_callbacks_direct_or_deferred)
{
    FOR_EACH_KIND(kind) {
        for (int deferred = 0; deferred < 2; deferred++) {
            struct link link = {kind, .options = deferred ? BEV_OPT_DEFER_CALLBACKS : 0};
            open_link(&link);
            bufferevent_write(link.bev, pattern(), MEGABYTE);
            peer_expects(&link, MEGABYTE);
            stream_from_peer(&link, MEGABYTE);
            close_link(&link);
        }
    }
}

TEST(reads_deliver_whole_records)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        largest_input = 0;
        stream_from_peer(&link, 40000);
        /* Below a filter, the last of 2.2's larger reads completes two records. */
        bool joins_two = IS_2_2 && bufferevent_get_underlying(link.bev);
        CHECK_EQ(link.reads, joins_two ? 2 : 3);
        CHECK_EQ(largest_input, joins_two ? 40000 - RECORD : RECORD);
        close_link(&link);
    }
}

static void break_loop(struct link *link)
{
    event_base_loopbreak(link->base);
}

TEST(breaking_the_loop_stops_the_records)
{
    struct link link = {.after_read = break_loop};
    open_link(&link);
    peer_sends(&link, 0, 3 * RECORD);
    event_base_dispatch(link.base);
    CHECK_EQ(link.reads, 1);
    close_link(&link);
}

TEST(a_socket_reads_one_record_in_each_turn)
{
    struct link link = {.after_read = consume};
    open_link(&link);
    peer_sends(&link, 0, 2 * RECORD + 10);
    peer_sends(&link, 2 * RECORD + 10, 10);
    for (int turns = 1; turns <= 4; turns++) {
        CHECK_EQ(event_base_loop(link.base, EVLOOP_ONCE), 0);
        CHECK_EQ(link.reads, turns);
    }
    CHECK_EQ(received, 2 * RECORD + 20);
    close_link(&link);
}

TEST(a_socket_writes_all_that_fits_in_one_turn)
{
    struct link link = {0};
    open_link(&link);
    for (size_t at = 0; at < 4 * RECORD; at += RECORD)
        evbuffer_add_reference(bufferevent_get_output(link.bev), pattern() + at, RECORD, NULL, NULL);
    CHECK_EQ(event_base_loop(link.base, EVLOOP_ONCE), 0);
    CHECK_EQ(output_length(&link), 0);
    CHECK_EQ(link.writes, 1);
    peer_expects(&link, 4 * RECORD);
    close_link(&link);
}

TEST(the_write_callback_is_deferred_and_follows_only_output)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        bufferevent_enable(link.bev, EV_WRITE);
        settle(&link);
        bufferevent_write(link.bev, pattern(), 10);
        CHECK_EQ(output_length(&link), kind == ON_SOCKET ? 10 : 0);
        CHECK_EQ(link.writes, 0);
        settle(&link);
        CHECK_EQ(link.writes, 1);
        close_link(&link);
    }
}

TEST(a_disabled_direction_waits_until_it_is_enabled)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        bufferevent_disable(link.bev, EV_READ | EV_WRITE);
        bufferevent_write(link.bev, pattern(), 10);
        peer_sends(&link, 0, 20);
        settle(&link);
        CHECK_EQ(output_length(&link), 10);
        CHECK_EQ(input_length(&link), 0);
        bufferevent_enable(link.bev, EV_READ | EV_WRITE);
        peer_expects(&link, 10);
        settle(&link);
        take_input(&link, 20);
        close_link(&link);
    }
}

TEST(output_that_is_taken_back_leaves_nothing_pending)
{
    struct link link = {0};
    open_link(&link);
    bufferevent_disable(link.bev, EV_READ);
    bufferevent_write(link.bev, "never mind", 10);
    evbuffer_drain(bufferevent_get_output(link.bev), 10);
    CHECK_EQ(event_base_dispatch(link.base), 1);
    CHECK_EQ(link.writes, 0);
    close_link(&link);
}

TEST(the_buffers_are_not_frozen)
{
    struct link link = {0};
    open_link(&link);
    CHECK_EQ(evbuffer_add(bufferevent_get_input(link.bev), "x", 1), 0);
    CHECK_EQ(evbuffer_prepend(bufferevent_get_output(link.bev), pattern(), 5), 0);
    peer_expects(&link, 5);
    close_link(&link);
}

TEST(file_data_is_encrypted_like_any_other)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        write_file("data", pattern(), 100000);
        open_link(&link);
        evbuffer_add_file(bufferevent_get_output(link.bev), open("data", O_RDONLY), 0, 100000);
        peer_expects(&link, 100000);
        close_link(&link);
    }
}

TEST(the_read_callback_waits_for_the_low_watermark)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        bufferevent_setwatermark(link.bev, EV_READ, 100, 0);
        peer_sends(&link, 0, 99);
        settle(&link);
        CHECK_EQ(link.reads, 0);
        peer_sends(&link, 99, 1);
        RUN_UNTIL(&link, link.reads);
        take_input(&link, 100);
        close_link(&link);
    }
}

DIFFERENCE(tls_input_stops_at_the_high_watermark_and_none_is_stranded)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        bufferevent_setwatermark(link.bev, EV_READ, 0, 1000);
        stream_from_peer(&link, 40000);
        CHECK_EQ(largest_input, 1000);

        /* The same, drained from outside any callback. */
        received = 0;
        bufferevent_setcb(link.bev, NULL, NULL, on_event, &link);
        peer_sends(&link, 0, 5000);
        while (received < 5000) {
            settle(&link);
            CHECK_EQ(input_length(&link), 1000);
            consume(&link);
        }
        close_link(&link);
    }
}

TEST(a_filter_keeps_to_the_high_write_watermark_below)
{
    struct link link = {.kind = AS_FILTER};
    open_link(&link);
    bufferevent_setwatermark(link.below, EV_WRITE, 0, 1000);
    bufferevent_write(link.bev, pattern(), 50000);
    CHECK_EQ(evbuffer_get_length(bufferevent_get_output(link.below)), 1000);
    peer_expects(&link, 50000);
    close_link(&link);
}

DIFFERENCE(tls_runs_over_a_plain_filter)
{
    int fds[2];
    struct link link = {AS_FILTER, .base = event_base_new()};
    socket_pair(fds);
    struct bufferevent *bottom = bufferevent_socket_new(link.base, fds[0], BEV_OPT_CLOSE_ON_FREE);
    link.below = bufferevent_filter_new(bottom, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
    link.serving = true;
    make_our_end(&link);
    make_peer(&link, fds[1]);
    bufferevent_enable(link.bev, EV_READ);
    shake_hands(&link);
    check_traffic(&link);
    stream_from_peer(&link, 100000);
    close_link(&link);
}

DIFFERENCE(a_blocking_tls_socket_is_used_only_when_it_is_ready)
{
    SKIP_ON_WINDOWS("it has no MSG_DONTWAIT, so a write to a blocking socket may block");
    struct link link = {.max_version = TLS1_2_VERSION};
    open_link(&link);
    CHECK_EQ(fcntl(link.fd, F_SETFL, 0), 0);
    peer_sends(&link, 0, RECORD);
    settle(&link);
    take_input(&link, RECORD);
    for (size_t at = 0; at < MEGABYTE; at += RECORD)
        evbuffer_add_reference(bufferevent_get_output(link.bev), pattern() + at, RECORD, NULL, NULL);
    settle(&link);
    peer_expects(&link, MEGABYTE);
    close_link(&link);
}

TEST(a_read_timeout_repeats_on_a_socket_and_disables_a_filter)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        bufferevent_set_timeouts(link.bev, MS(10), NULL);
        RUN_UNTIL(&link, link.events >= (kind == ON_SOCKET ? 3 : 1));
        CHECK_EQ(link.event, BEV_EVENT_TIMEOUT | BEV_EVENT_READING);
        CHECK_EQ(bufferevent_get_enabled(link.bev) & EV_READ, kind == ON_SOCKET ? EV_READ : 0);
        close_link(&link);
    }
}

TEST(a_peer_that_does_not_read_causes_a_write_timeout)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        bufferevent_set_timeouts(link.bev, NULL, MS(20));
        bufferevent_write(link.bev, pattern(), MEGABYTE);
        RUN_UNTIL(&link, link.events);
        CHECK_EQ(link.event, BEV_EVENT_TIMEOUT | BEV_EVENT_WRITING);
        close_link(&link);
    }
}

TEST(first_output_restarts_a_write_timer_that_is_running)
{
    struct timeval before, after;
    struct link link = {.kind = ON_SOCKET};
    open_link(&link);
    bufferevent_set_timeouts(link.bev, NULL, MS(60000));
    bufferevent_enable(link.bev, EV_WRITE);
    CHECK(event_pending(&link.bev->ev_write, EV_TIMEOUT, &before));
    sleep_ms(30);
    bufferevent_write(link.bev, "a", 1);
    CHECK(event_pending(&link.bev->ev_write, EV_TIMEOUT, &after));
    CHECK((after.tv_sec - before.tv_sec) * 1000000 + after.tv_usec - before.tv_usec > 15000);
    close_link(&link);
}

TEST(data_restarts_the_read_timer)
{
    FOR_EACH_KIND(kind) {
        struct timeval before, after;
        struct link link = {.kind = kind};
        open_link(&link);
        bufferevent_set_timeouts(link.bev, MS(60000), NULL);
        CHECK(event_pending(&link.bev->ev_read, EV_TIMEOUT, &before));
        sleep_ms(30);
        check_traffic(&link);
        CHECK(event_pending(&link.bev->ev_read, EV_TIMEOUT, &after));
        evutil_timersub(&after, &before, &after);
        CHECK(evutil_timercmp(&after, MS(15), >));
        close_link(&link);
    }
}

TEST(rate_limits_count_the_bytes_on_the_wire)
{
    FOR_EACH_KIND(kind) {
        ev_uint64_t read_total, written_total;
        struct link link = {.kind = kind};
        struct ev_token_bucket_cfg *config =
            ev_token_bucket_cfg_new(MEGABYTE, MEGABYTE, MEGABYTE, MEGABYTE, NULL);
        make_link(&link);
        struct bufferevent_rate_limit_group *group =
            bufferevent_rate_limit_group_new(link.base, config);
        bufferevent_add_to_rate_limit_group(link.bev, group);
        shake_hands(&link);
        bufferevent_enable(link.bev, EV_READ);
        check_traffic(&link);
        bufferevent_rate_limit_group_get_totals(group, &read_total, &written_total);
        CHECK_EQ(read_total, BIO_number_written(SSL_get_wbio(link.peer)));
        CHECK_EQ(written_total, BIO_number_read(SSL_get_rbio(link.peer)));
        bufferevent_remove_from_rate_limit_group(link.bev);
        bufferevent_rate_limit_group_free(group);
        ev_token_bucket_cfg_free(config);
        close_link(&link);
    }
}

DIFFERENCE(a_tls_rate_limit_is_overdrawn_by_one_whole_record)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        struct ev_token_bucket_cfg *config = ev_token_bucket_cfg_new(100, 100, 100, 100, MS(3600000));
        open_link(&link);
        bufferevent_set_rate_limit(link.bev, config);
        bufferevent_write(link.bev, pattern(), 3 * RECORD);
        peer_sends(&link, 0, 3 * RECORD);
        settle(&link);
        /* Mbed TLS 3.6 puts a byte less in a record. */
        CHECK_EQ(output_length(&link) & ~1, 2 * RECORD);
        CHECK_EQ(input_length(&link), kind == ON_SOCKET ? RECORD : 0);
        close_link(&link);
        ev_token_bucket_cfg_free(config);
    }
}

TEST(a_rate_limit_slows_both_directions)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        struct ev_token_bucket_cfg *config = ev_token_bucket_cfg_new(8000, 8000, 8000, 8000, MS(10));
        open_link(&link);
        bufferevent_set_rate_limit(link.bev, config);
        double start = now_ms();
        for (size_t at = 0; at < 120000; at += 4000)
            evbuffer_add_reference(bufferevent_get_output(link.bev), pattern() + at, 4000, NULL, NULL);
        peer_expects(&link, 120000);
        CHECK(now_ms() - start > 80);
        start = now_ms();
        stream_from_peer(&link, 120000);
        CHECK(now_ms() - start > 80);
        close_link(&link);
        ev_token_bucket_cfg_free(config);
    }
}

#ifdef EVENTIDE_VERSION
EXTENSION(batching_joins_small_extents_into_one_record)
{
    FOR_EACH_KIND(kind) {
        for (int batching = 0; batching < 2; batching++) {
            char record[1000];
            struct link link = {.kind = kind};
            open_link(&link);
            if (batching)
                bufferevent_ssl_set_flags(link.bev, BUFFEREVENT_SSL_BATCH_WRITE);
            bufferevent_disable(link.bev, EV_WRITE);
            for (size_t at = 0; at < 1000; at += 100)
                evbuffer_add_reference(bufferevent_get_output(link.bev), pattern() + at, 100, NULL,
                                       NULL);
            bufferevent_enable(link.bev, EV_WRITE);
            settle(&link);
            int length = SSL_read(link.peer, record, sizeof record);
            CHECK_EQ(length, batching ? 1000 : 100);
            CHECK_MEM(record, pattern(), length);
            close_link(&link);
        }
    }
}

EXTENSION(flags_are_set_and_cleared_and_give_their_earlier_value)
{
    const ev_uint64_t dirty = BUFFEREVENT_SSL_DIRTY_SHUTDOWN, batch = BUFFEREVENT_SSL_BATCH_WRITE;
    struct link link = {.kind = AS_FILTER};
    make_link(&link);
    CHECK_EQ(bufferevent_ssl_set_flags(link.bev, dirty | 0x100), 0);
    CHECK_EQ(tls_get_allow_dirty_shutdown(link.bev), 1);
    CHECK_EQ(bufferevent_ssl_set_flags(link.bev, batch), dirty);
    CHECK_EQ(bufferevent_ssl_clear_flags(link.bev, dirty), dirty | batch);
    CHECK_EQ(bufferevent_ssl_set_flags(link.bev, 0x100), EV_UINT64_MAX);
    CHECK_EQ(bufferevent_ssl_clear_flags(link.bev, 0), EV_UINT64_MAX);
    CHECK_EQ(bufferevent_ssl_get_flags(link.bev), batch);
    CHECK_EQ(bufferevent_ssl_get_flags(link.below), EV_UINT64_MAX);
    CHECK_EQ(bufferevent_ssl_set_flags(link.below, dirty), EV_UINT64_MAX);
    CHECK_EQ(bufferevent_ssl_clear_flags(link.below, dirty), EV_UINT64_MAX);
    close_link(&link);
}
#endif
