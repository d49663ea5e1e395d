/* Frames: lengths, fragments, pings, and what is refused. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "support.h"

#define LIMIT (10 << 20)

static char filler[LIMIT];

EXTENSION(messages_of_each_length_form_pass_both_ways)
{
    static const size_t lengths[] = {0, 1, 125, 126, 65535, 65536, 300001};
    struct site site = {0};
    for (size_t i = 0; i < 300001; i++)
        filler[i] = i % 251;
    open_site(&site);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        send_frame(&site, FINAL | BINARY, filler, lengths[i]);
        expect_message(&site, WS_BINARY_FRAME, filler, lengths[i]);
        evws_send_binary(site.socket, filler, lengths[i]);
        expect_frame(&site, BINARY, filler, lengths[i]);
    }
    evws_send_text(site.socket, "grüß");
    expect_frame(&site, TEXT, "grüß", 6);
    close_site(&site);
}

EXTENSION(a_frame_may_arrive_a_byte_at_a_time)
{
    /* The example of RFC 6455, section 5.7. */
    static const char frame[] = "\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58";
    struct site site = {0};
    open_site(&site);
    for (size_t i = 0; i < sizeof frame - 1; i++) {
        CHECK_EQ(site.messages, 0);
        client_writes(&site, frame + i, 1);
        turn(&site);
    }
    expect_message(&site, WS_TEXT_FRAME, "Hello", 5);
    close_site(&site);
}

DIFFERENCE(fragments_are_joined_and_pings_between_them_are_answered)
{
    struct site site = {0};
    open_site(&site);
    send_frame(&site, TEXT, "5 \xe2\x82", 4);
    send_frame(&site, FINAL | PING, "\xff there?", 8);
    expect_frame(&site, PONG, "\xff there?", 8);
    send_frame(&site, FINAL | PONG, "unasked", 7);
    send_frame(&site, CONTINUATION, "", 0);
    send_frame(&site, FINAL | CONTINUATION, "\xac", 1);
    expect_message(&site, WS_TEXT_FRAME, "5 €", 5);
    close_site(&site);
}

static void ping_without_reading(struct site site)
{
    open_site(&site);
    struct bufferevent *bev = evws_connection_get_bufferevent(site.socket);
    if (site.make_transport)
        bev = bufferevent_get_underlying(bev);
    bufferevent_disable(bev, EV_WRITE);
    evws_send_binary(site.socket, filler, 100000);
    size_t backlog = evbuffer_get_length(bufferevent_get_output(bev));
    for (int i = 0; i < 100; i++)
        send_frame(&site, FINAL | PING, &i, sizeof i);
    send_frame(&site, FINAL | TEXT, "done", 4);
    expect_message(&site, WS_TEXT_FRAME, "done", 4);
    CHECK_EQ(evbuffer_get_length(bufferevent_get_output(bev)), backlog);
    bufferevent_enable(bev, EV_WRITE);
    expect_frame(&site, BINARY, filler, 100000);
    expect_frame(&site, PONG, &(int){99}, sizeof(int));
    close_site(&site);
}

static struct bufferevent *make_filter(struct event_base *base, void *unused UNUSED)
{
    struct bufferevent *below = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    return bufferevent_filter_new(below, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
}

EXTENSION(a_client_that_does_not_read_gets_only_its_last_pong)
{
    ping_without_reading((struct site){0});
    ping_without_reading((struct site){.make_transport = make_filter});
}

DIFFERENCE(bad_frames_are_refused_with_the_status_that_names_the_fault)
{
    static const struct {
        /* If not 0, a frame with this first byte goes before. */
        int before;
        int first_byte;
        const char *payload;
        uint64_t length;
        int status;
    } cases[] = {
        {0, FINAL | 3, "", 0, 1002},
        {0, FINAL | 11, "", 0, 1002},
        {0, FINAL | 0x40 | TEXT, "", 0, 1002},
        {0, PING, "", 0, 1002},
        {0, FINAL | PING, filler, 126, 1002},
        {0, FINAL | CONTINUATION, "a", 1, 1002},
        {TEXT, FINAL | TEXT, "a", 1, 1002},
        {0, FINAL | BINARY, NULL, 1ULL << 63, 1002},
        {0, FINAL | CLOSE, "\x03", 1, 1002},
        {0, FINAL | CLOSE, "\x03\xed", 2, 1002},
        {0, FINAL | CLOSE, "\x03\xe8\xff", 3, 1007},
        {0, FINAL | TEXT, "\xed\xa0\x80", 3, 1007},
        {0, TEXT, "\xff", 1, 1007},
        {TEXT, FINAL | CONTINUATION, "\xe2\x82", 2, 1007},
        {0, FINAL | BINARY, NULL, LIMIT + 1, 1009},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct site site = {0};
        open_site(&site);
        if (cases[i].before)
            send_frame(&site, cases[i].before, "a", 1);
        send_frame(&site, cases[i].first_byte, cases[i].payload, cases[i].length);
        shutdown(site.client, SHUT_WR);
        expect_close(&site, cases[i].status);
        close_site(&site);
    }
}

DIFFERENCE(an_unmasked_frame_is_refused)
{
    struct site site = {0};
    open_site(&site);
    client_writes(&site, "\x81\x02hi", 4);
    expect_close(&site, WS_CR_PROTO_ERR);
    close_site(&site);
}

DIFFERENCE(the_size_limit_applies_to_the_whole_message)
{
    struct site site = {0};
    open_site(&site);
    send_frame(&site, BINARY, filler, LIMIT - 1);
    send_frame(&site, FINAL | CONTINUATION, filler, 1);
    expect_message(&site, WS_BINARY_FRAME, filler, LIMIT);
    send_frame(&site, BINARY, filler, 1);
    send_frame(&site, FINAL | CONTINUATION, NULL, LIMIT);
    expect_close(&site, WS_CR_DATA_TOO_BIG);
    close_site(&site);
}

EXTENSION(a_refused_client_may_finish_sending_before_it_reads_why)
{
    struct site site = {0};
    open_site(&site);
    send_frame(&site, FINAL | BINARY, NULL, 2 * LIMIT);
    client_writes(&site, filler, LIMIT);
    client_writes(&site, filler, LIMIT);
    expect_close(&site, WS_CR_DATA_TOO_BIG);
    close_site(&site);
}

EXTENSION(memory_follows_the_bytes_received_not_the_length_announced)
{
    count_allocations();
    struct site site = {0};
    open_site(&site);
    size_t idle = live_bytes();
    send_frame(&site, FINAL | BINARY, filler, 1 << 20);
    expect_message(&site, WS_BINARY_FRAME, filler, 1 << 20);
    evbuffer_drain(site.message, -1);
    send_frame(&site, FINAL | BINARY, NULL, LIMIT);
    client_writes(&site, filler, 100);
    event_base_loop(site.base, EVLOOP_ONCE);
    CHECK(live_bytes() < idle + 10000);
    close_site(&site);
}
#endif
