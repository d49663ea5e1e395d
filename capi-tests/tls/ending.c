/* How a TLS connection ends: closes, failures, the error queue, and freeing. */
#include "support.h"

#ifdef USE_MBEDTLS
#include <mbedtls/net_sockets.h>
#define UNEXPECTED_EOF MBEDTLS_ERR_SSL_CONN_EOF
#define RESET MBEDTLS_ERR_NET_CONN_RESET
#define UNTRUSTED MBEDTLS_ERR_X509_CERT_VERIFY_FAILED
#else
#define UNEXPECTED_EOF 0x0a000126
#define RESET SSL_ERROR_SYSCALL
#define UNTRUSTED 0x0a000086
#endif

/* Checks the codes that a failure left. OpenSSL's packed ones come with SSL_ERROR_SSL. */
static void check_errors(struct link *link, long newest)
{
    CHECK_EQ(tls_get_error(link->bev), newest);
    if (newest > SSL_ERROR_SYSCALL)
        CHECK_EQ(tls_get_error(link->bev), SSL_ERROR_SSL);
    CHECK_EQ(tls_get_error(link->bev), 0);
}

static void check_idle(struct link *link)
{
    CHECK(!has_pending_io(link));
    CHECK_EQ(bufferevent_get_enabled(link->bev), EV_READ | EV_WRITE);
}

TEST(close_notify_is_end_of_file_and_writing_may_go_on)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind, .after_event = check_idle};
        open_link(&link);
        SSL_shutdown(link.peer);
        expect_event(&link, READ_EOF);
        CHECK_EQ(tls_get_error(link.bev), 0);
        link.event = 0;
        bufferevent_write(link.bev, pattern(), 50);
        peer_expects(&link, 50);
        close_link(&link);
    }
}

static void echo(struct link *link)
{
    bufferevent_write_buffer(link->bev, bufferevent_get_input(link->bev));
}

TEST(data_that_comes_with_close_notify_can_be_answered)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind, .after_read = echo};
        char answer[100];
        open_link(&link);
        peer_sends(&link, 0, sizeof answer);
        SSL_shutdown(link.peer);
        RUN_UNTIL(&link, SSL_read(link.peer, answer, sizeof answer) > 0);
        CHECK_MEM(answer, pattern(), sizeof answer);
        close_link(&link);
    }
}

TEST(a_dirty_shutdown_is_an_error_by_default)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind, .after_event = check_idle};
        open_link(&link);
        CHECK_EQ(tls_get_allow_dirty_shutdown(link.bev), 0);
        close(link.peer_fd);
        expect_event(&link, kind == ON_SOCKET ? READ_ERROR : BEV_EVENT_ERROR);
        check_errors(&link, kind == ON_SOCKET ? UNEXPECTED_EOF : 0);
        close_link(&link);
    }
}

DIFFERENCE(an_allowed_dirty_shutdown_is_end_of_file)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        tls_set_allow_dirty_shutdown(link.bev, 7);
        CHECK_EQ(tls_get_allow_dirty_shutdown(link.bev), 1);
        close(link.peer_fd);
        expect_event(&link, kind == ON_SOCKET ? READ_EOF : BEV_EVENT_EOF);
        close_link(&link);
    }
}

DIFFERENCE(a_peer_that_half_closes_gets_no_alert)
{
    struct link link = {0};
    open_link(&link);
    shutdown(link.peer_fd, SHUT_WR);
    expect_event(&link, READ_ERROR);
    CHECK_EQ(read(link.peer_fd, &(char){0}, 1), -1);
    link.event = 0;
    bufferevent_write(link.bev, pattern(), 50);
    peer_expects(&link, 50);
    close_link(&link);
}

TEST(a_reset_counts_as_a_dirty_shutdown)
{
    SKIP_ON_WINDOWS("Wine reports a reset as the end of the stream");
    for (int allowed = 0; allowed < 2; allowed++) {
        struct link link = {0};
        open_link(&link);
        tls_set_allow_dirty_shutdown(link.bev, allowed);
        bufferevent_write(link.bev, "unread", 6);
        settle(&link);
        close(link.peer_fd);
        expect_event(&link, allowed ? READ_EOF : READ_ERROR);
        CHECK_EQ(link.event_errno, ECONNRESET);
        check_errors(&link, RESET);
        close_link(&link);
    }
}

TEST(a_failed_write_keeps_the_output)
{
    SKIP_ON_WINDOWS("over TCP a first write to a closed peer succeeds");
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        bufferevent_disable(link.bev, EV_READ);
        close(link.peer_fd);
        bufferevent_write(link.bev, "lost", 4);
        expect_event(&link, BEV_EVENT_WRITING | BEV_EVENT_ERROR);
        CHECK_EQ(link.event_errno, EPIPE);
        CHECK_EQ(output_length(&link), kind == ON_SOCKET ? 4 : 0);
        close_link(&link);
    }
}

static void close_peer(UNUSED struct evbuffer *output, const struct evbuffer_cb_info *change, void *link)
{
    if (change->n_deleted > 0)
        close(((struct link *)link)->peer_fd);
}

DIFFERENCE(a_record_leaves_the_output_as_soon_as_it_is_sent)
{
    SKIP_ON_WINDOWS("over TCP a first write to a closed peer succeeds");
    struct link link = {.kind = ON_SOCKET};
    open_link(&link);
    bufferevent_disable(link.bev, EV_READ);
    struct evbuffer *output = bufferevent_get_output(link.bev);
    evbuffer_add_reference(output, "sent", 4, NULL, NULL);
    evbuffer_add_reference(output, "unsent", 6, NULL, NULL);
    struct evbuffer_cb_entry *closer = evbuffer_add_cb(output, close_peer, &link);
    expect_event(&link, BEV_EVENT_WRITING | BEV_EVENT_ERROR);
    CHECK_EQ(output_length(&link), 6);
    evbuffer_remove_cb_entry(output, closer);
    close_link(&link);
}

#ifndef _WIN32 /* it has no SIGPIPE */
DIFFERENCE(a_tls_write_to_a_closed_socket_raises_no_signal)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        signal(SIGPIPE, SIG_DFL);
        bufferevent_disable(link.bev, EV_READ);
        close(link.peer_fd);
        bufferevent_write(link.bev, "lost", 4);
        expect_event(&link, BEV_EVENT_WRITING | BEV_EVENT_ERROR);
        CHECK_EQ(link.event_errno, EPIPE);
        tls_close_notify(link.ssl);
        close_link(&link);
    }
}
#endif

TEST(a_peer_that_does_not_speak_tls_is_an_error_with_a_reason)
{
    static const char request[] = "GET / HTTP/1.1\r\n\r\n";
    FOR_EACH_KIND(kind) {
        struct link link = {kind, .serving = true};
        make_link(&link);
        CHECK(write(link.peer_fd, request, sizeof request) > 0);
        expect_event(&link, READ_ERROR);
#ifdef USE_MBEDTLS
        CHECK(tls_get_error(link.bev) < 0);
#else
        check_errors(&link, ERR_PACK(ERR_LIB_SSL, 0, SSL_R_HTTP_REQUEST));
        CHECK_EQ(ERR_peek_error(), 0);
#endif
        CHECK_EQ(link.connects, 0);
        close_link(&link);
    }
}

TEST(an_untrusted_certificate_fails_the_handshake)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        make_link(&link);
        /* Settings made after creation apply, because the handshake starts from the loop. */
#ifdef USE_MBEDTLS
        static mbedtls_x509_crt nobody;
        mbedtls_ssl_conf_ca_chain(config_for(false, 0), &nobody, NULL);
        mbedtls_ssl_conf_authmode(config_for(false, 0), MBEDTLS_SSL_VERIFY_REQUIRED);
        CHECK_EQ(mbedtls_ssl_set_hostname(link.ssl, "localhost"), 0);
#else
        SSL_set_verify(link.ssl, SSL_VERIFY_PEER, NULL);
#endif
        RUN_UNTIL(&link, SSL_do_handshake(link.peer) == 1 || link.events);
        CHECK_EQ(link.event, READ_ERROR);
        check_errors(&link, UNTRUSTED);
        close_link(&link);
    }
}

TEST(a_timeout_below_a_filter_is_passed_on)
{
    struct link link = {.kind = AS_FILTER};
    open_link(&link);
    bufferevent_set_timeouts(link.below, MS(10), NULL);
    expect_event(&link, BEV_EVENT_READING | BEV_EVENT_TIMEOUT);
    close_link(&link);
}

static void end_with_close_notify(struct link *link)
{
    SSL_shutdown(link->peer);
    close(link->peer_fd);
}

static void end_with_hang_up(struct link *link)
{
    close(link->peer_fd);
}

static void end_with_damaged_record(struct link *link)
{
    static const char record[5 + 32] = "\x17\x03\x03\x00\x20";
    CHECK_EQ(write(link->peer_fd, record, sizeof record), sizeof record);
}

static size_t drained;

static void take_all(struct link *link)
{
    drained += input_length(link);
    evbuffer_drain(bufferevent_get_input(link->bev), -1);
}

DIFFERENCE(all_data_comes_before_the_end_of_a_tls_stream)
{
    static void (*const endings[])(struct link *) = {end_with_close_notify, end_with_hang_up,
                                                     end_with_damaged_record};
    FOR_EACH_KIND(kind) {
        for (size_t variant = 0; variant < 2 * COUNT_OF(endings); variant++) {
            struct link link = {.kind = kind, .after_read = take_all, .after_event = free_bev};
            open_link(&link);
            bufferevent_setwatermark(link.bev, EV_READ, 0, variant % 2 * 300);
            drained = 0;
            peer_sends(&link, 0, 5000);
            peer_sends(&link, 5000, 2000);
            endings[variant / 2](&link);
            RUN_UNTIL(&link, link.events);
            CHECK_EQ(drained, 7000);
            CHECK_EQ(link.event == READ_EOF, variant / 2 == 0);
            close_link(&link);
        }
    }
}

/* ---- Freeing ---- */

TEST(freeing_closes_the_socket_and_says_nothing)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        free_bev(&link);
        settle(&link);
        CHECK_EQ(read(link.peer_fd, &(char){0}, 1), 0);
        close_link(&link);
    }
}

TEST(a_read_callback_may_free_its_bufferevent)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind, .after_read = free_bev};
        open_link(&link);
        peer_sends(&link, 0, 3 * RECORD);
        RUN_UNTIL(&link, link.reads);
        settle(&link);
        CHECK_EQ(link.reads, 1);
        close_link(&link);
    }
}

TEST(an_open_connection_can_move_to_a_new_bufferevent_at_once)
{
    FOR_EACH_KIND(kind) {
        int fds[2];
        socket_pair(fds);
        struct link link = {kind, .base = event_base_new(), .ssl = tls_new(false, 0), .fd = fds[0]};
        if (kind == AS_FILTER)
            link.below = bufferevent_socket_new(link.base, link.fd, BEV_OPT_CLOSE_ON_FREE);
        wrap(&link, BUFFEREVENT_SSL_CONNECTING, 0);
        make_peer(&link, fds[1]);
        shake_hands(&link);
        free_bev(&link);
        wrap(&link, BUFFEREVENT_SSL_OPEN, BEV_OPT_CLOSE_ON_FREE);
        bufferevent_enable(link.bev, EV_READ);
        check_traffic(&link);
        CHECK_EQ(link.connects, 1);
        close_link(&link);
    }
}

#ifdef EVENTIDE_VERSION
#include <event2/eventide.h>

static void note_close(int error, void *result)
{
    *(int *)result = error;
}

EXTENSION(a_graceful_close_sends_everything_and_then_close_notify)
{
    FOR_EACH_KIND(kind) {
        for (int early = 0; early < 2; early++) {
            int result = -1;
            struct link link = {.kind = kind};
            (early ? make_link : open_link)(&link);
            if (kind == AS_FILTER)
                bufferevent_setwatermark(link.below, EV_WRITE, 0, RECORD);
            bufferevent_write(link.bev, pattern(), 1000000);
            CHECK_EQ(eventide_bufferevent_close(link.bev, NULL, note_close, &result), 0);
            link.bev = NULL;
            peer_expects(&link, 1000000);
            peer_expects_close_notify(&link);
            RUN_UNTIL(&link, result != -1);
            CHECK_EQ(result, 0);
            close_link(&link);
        }
    }
}

EXTENSION(close_notify_waits_for_room)
{
    SKIP_ON_WINDOWS("over TCP a socket cannot be filled to the last byte");
    FOR_EACH_KIND(kind) {
        int result = -1;
        size_t filler = 0;
        struct link link = {.kind = kind};
        open_link(&link);
        while (write(link.fd, "x", 1) == 1)
            filler++;
        if (kind == AS_FILTER)
            bufferevent_setwatermark(link.below, EV_WRITE, 0, 4);
        CHECK_EQ(eventide_bufferevent_close(link.bev, NULL, note_close, &result), 0);
        link.bev = NULL;
        settle(&link);
        CHECK_EQ(result, -1);
        while (filler--)
            CHECK_EQ(read(link.peer_fd, &(char){0}, 1), 1);
        peer_expects_close_notify(&link);
        RUN_UNTIL(&link, result != -1);
        CHECK_EQ(result, 0);
        close_link(&link);
    }
}

EXTENSION(running_out_of_memory_at_creation_leaks_nothing)
{
    count_allocations();
    FOR_EACH_KIND(kind) {
        for (long allowed = 0, refused = 1; refused; allowed++) {
            struct event_base *base = event_base_new();
            struct bufferevent *below = bufferevent_socket_new(base, -1, 0), *bev;
            const enum bufferevent_ssl_state state = BUFFEREVENT_SSL_CONNECTING;
            tls_connection *ssl = tls_new(false, 0);
            fail_allocations_after(allowed);
            bev = kind == ON_SOCKET
                ? tls_socket_new(base, -1, ssl, state, BEV_OPT_CLOSE_ON_FREE)
                : tls_filter_new(base, below, ssl, state, BEV_OPT_CLOSE_ON_FREE);
            refused = allow_allocations();
            if (bev)
                bufferevent_free(bev);
            if (!bev || kind == ON_SOCKET)
                bufferevent_free(below);
            event_base_free(base);
            CHECK_EQ(live_allocations(), 0);
        }
    }
}

EXTENSION(a_record_that_finds_no_memory_is_an_error_and_is_not_lost)
{
    count_allocations();
    struct link link = {0};
    open_link(&link);
    peer_sends(&link, 0, 5000);
    fail_allocations_after(0);
    RUN_UNTIL(&link, link.events);
    allow_allocations();
    CHECK_EQ(link.event, READ_ERROR);
    CHECK_EQ(link.event_errno, ENOMEM);
    bufferevent_enable(link.bev, EV_READ);
    RUN_UNTIL(&link, link.reads);
    take_input(&link, 5000);
    close_link(&link);
}
#endif
