/* What only OpenSSL has: BIOs, options, modes and the error queue. */
#include "support.h"

TEST(the_ssl_shows_its_descriptor_and_accepts_moving_writes)
{
    struct link link = {0};
    make_link(&link);
    BIO *bio = SSL_get_rbio(link.ssl);
    CHECK(SSL_get_mode(link.ssl) & SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    CHECK_EQ(SSL_get_fd(link.ssl), link.fd);
    CHECK_EQ(BIO_method_type(bio), BIO_TYPE_SOCKET);
    CHECK_EQ(BIO_get_fd(bio, NULL), link.fd);
    CHECK_EQ(BIO_get_close(bio), BIO_NOCLOSE);
    close_link(&link);
}

/* Shakes hands with an SSL and a socket that stay the test's. `prepare` sees the SSL first. */
static void open_lent_link(struct link *link, int (*prepare)(SSL *, int fd))
{
    int fds[2];
    socket_pair(fds);
    *link = (struct link){.base = event_base_new(), .ssl = new_ssl(), .fd = fds[0]};
    CHECK(!prepare || prepare(link->ssl, link->fd));
    wrap(link, BUFFEREVENT_SSL_CONNECTING, 0);
    make_peer(link, fds[1]);
    shake_hands(link);
    bufferevent_enable(link->bev, EV_READ);
    settle(link);
}

static void close_lent_link(struct link *link)
{
    close_link(link);
    SSL_free(link->ssl);
}

TEST(an_ssl_goes_on_working_after_its_bufferevent)
{
    char text[10];
    struct link link;
    open_lent_link(&link, NULL);
    free_bev(&link);
    settle(&link);
    CHECK_EQ(SSL_write(link.ssl, pattern(), 10), 10);
    peer_expects(&link, 10);
    peer_sends(&link, 0, 10);
    close(link.peer_fd);
    CHECK_EQ(SSL_read(link.ssl, text, sizeof text), 10);
    CHECK_EQ(SSL_get_error(link.ssl, SSL_read(link.ssl, text, sizeof text)), SSL_ERROR_SSL);
    CHECK_EQ(ERR_GET_REASON(ERR_get_error()), SSL_R_UNEXPECTED_EOF_WHILE_READING);
    close_lent_link(&link);
}

#ifndef _WIN32 /* it has no SIGPIPE */
DIFFERENCE(a_socket_bio_of_the_program_raises_no_signal_and_knows_a_dirty_shutdown)
{
    signal(SIGPIPE, SIG_DFL);
    for (int writing = 0; writing < 2; writing++) {
        struct link link;
        open_lent_link(&link, SSL_set_fd);
        bufferevent_openssl_set_allow_dirty_shutdown(link.bev, !writing);
        close(link.peer_fd);
        if (writing) {
            bufferevent_disable(link.bev, EV_READ);
            bufferevent_write(link.bev, "lost", 4);
        }
        expect_event(&link, writing ? BEV_EVENT_WRITING | BEV_EVENT_ERROR : READ_EOF);
        close_lent_link(&link);
    }
}
#endif

static int ask_for_kernel_tls(SSL *ssl, UNUSED int fd)
{
    return SSL_set_options(ssl, SSL_OP_ENABLE_KTLS) != 0;
}

TEST(an_ssl_that_asks_for_kernel_tls_gets_the_bio_that_can_do_it)
{
    struct link link;
    open_lent_link(&link, ask_for_kernel_tls);
    CHECK_STR(BIO_method_name(SSL_get_wbio(link.ssl)), "socket");
    check_traffic(&link);
    close_lent_link(&link);
}

static uint64_t options_seen;

static void note_options(const SSL *ssl, UNUSED int where, UNUSED int value)
{
    options_seen |= SSL_get_options(ssl);
}

TEST(options_and_shutdown_flags_stay_the_programs)
{
    struct link link = {0};
    make_link(&link);
    const uint64_t options = SSL_get_options(link.ssl);
    SSL_set_info_callback(link.ssl, note_options);
    bufferevent_enable(link.bev, EV_READ);
    shake_hands(&link);
    close(link.peer_fd);
    expect_event(&link, READ_ERROR);
    CHECK_EQ(options_seen, options);
    CHECK_EQ(SSL_get_shutdown(link.ssl), 0);
    close_link(&link);
}

TEST(an_extent_stays_in_the_output_until_all_of_it_is_sent)
{
    struct link link = {0};
    open_link(&link);
    bufferevent_write(link.bev, pattern(), 1000000);
    settle(&link);
    CHECK_EQ(output_length(&link), 1000000);
    peer_expects(&link, 1000000);
    close_link(&link);
}

TEST(the_descriptor_of_the_ssl_is_used_if_none_is_given)
{
    int fds[2];
    struct link link = {.base = event_base_new(), .ssl = new_ssl(), .fd = -1};
    socket_pair(fds);
    SSL_set_fd(link.ssl, fds[0]);
    CHECK_PTR(bufferevent_openssl_socket_new(link.base, fds[1], link.ssl, BUFFEREVENT_SSL_OPEN, 0),
              NULL);
    wrap(&link, BUFFEREVENT_SSL_CONNECTING, BEV_OPT_CLOSE_ON_FREE);
    CHECK_EQ(bufferevent_getfd(link.bev), fds[0]);
    make_peer(&link, fds[1]);
    shake_hands(&link);
    close_link(&link);
}

TEST(a_write_that_must_read_does_so_with_reading_disabled)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind, .max_version = TLS1_2_VERSION};
        open_link(&link);
        bufferevent_disable(link.bev, EV_READ);
        CHECK(SSL_renegotiate(link.ssl));
        bufferevent_write(link.bev, pattern(), 300);
        peer_expects(&link, 300);
        CHECK_EQ(SSL_total_renegotiations(link.ssl), 1);
        close_link(&link);
    }
}

TEST(openssl_can_be_told_to_overlook_a_dirty_shutdown)
{
    struct link link = {0};
    open_link(&link);
    SSL_set_options(link.ssl, SSL_OP_IGNORE_UNEXPECTED_EOF);
    close(link.peer_fd);
    expect_event(&link, READ_EOF);
    close_link(&link);
}

TEST(stale_entries_in_the_error_queue_do_no_harm)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        CHECK_EQ(write(link.peer_fd, "\x17", 1), 1);
        ERR_raise(ERR_LIB_USER, 1);
        settle(&link);
        CHECK_EQ(link.event, 0);
        close_link(&link);
    }
}

static int ssls_freed;

static void count_freed_ssl(UNUSED void *ssl, UNUSED void *data, UNUSED CRYPTO_EX_DATA *all,
                            UNUSED int index, UNUSED long number, UNUSED void *pointer)
{
    ssls_freed++;
}

static void count_freed_ssls(void)
{
    CHECK(SSL_get_ex_new_index(0, NULL, NULL, NULL, count_freed_ssl) >= 0);
}

TEST(the_ssl_is_freed_from_the_loop)
{
    count_freed_ssls();
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        ssls_freed = 0;
        free_bev(&link);
        CHECK_EQ(ssls_freed, 0);
        settle(&link);
        CHECK_EQ(ssls_freed, 1);
        close_link(&link);
    }
}

TEST(a_failed_creation_frees_the_ssl_only_if_it_was_to_own_it)
{
    struct event_base *base = event_base_new();
    SSL *ssl = new_ssl();
    count_freed_ssls();
    CHECK_PTR(bufferevent_openssl_filter_new(base, NULL, ssl, BUFFEREVENT_SSL_OPEN, 0), NULL);
    CHECK_EQ(ssls_freed, 0);
    CHECK_PTR(bufferevent_openssl_filter_new(base, NULL, ssl, BUFFEREVENT_SSL_OPEN,
                                             BEV_OPT_CLOSE_ON_FREE), NULL);
    CHECK_EQ(ssls_freed, 1);
    event_base_free(base);
}

DIFFERENCE(records_that_openssl_read_ahead_are_delivered)
{
    struct link link = {0};
    open_link(&link);
    SSL_set_read_ahead(link.ssl, 1);
    for (int i = 0; i < 50; i++)
        peer_sends(&link, i * 10, 10);
    RUN_UNTIL(&link, input_length(&link) == 500);
    take_input(&link, 500);
    close_link(&link);
}

DIFFERENCE(partial_writes_send_every_byte_once)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        open_link(&link);
        SSL_set_mode(link.ssl, SSL_MODE_ENABLE_PARTIAL_WRITE);
        SSL_set_max_send_fragment(link.ssl, 3000);
        for (size_t at = 0; at < MEGABYTE; at += MEGABYTE / 32)
            evbuffer_add_reference(bufferevent_get_output(link.bev), pattern() + at, MEGABYTE / 32,
                                   NULL, NULL);
        settle(&link);
        peer_expects(&link, MEGABYTE);
        close_link(&link);
    }
}

static int bio_calls;

static long count_bio_call(UNUSED BIO *bio, int operation, UNUSED const char *data,
                           UNUSED size_t length, UNUSED int number, UNUSED long argument,
                           int result, UNUSED size_t *processed)
{
    bio_calls += operation == BIO_CB_READ || operation == BIO_CB_WRITE;
    return result;
}

TEST(a_bio_of_the_program_does_the_io_and_is_never_polled)
{
    struct link link = {0};
    make_link(&link);
    BIO *bio = BIO_new_socket(link.fd, BIO_NOCLOSE);
    BIO_set_callback_ex(bio, count_bio_call);
    SSL_set_bio(link.ssl, bio, bio);
    bufferevent_enable(link.bev, EV_READ);
    bufferevent_write(link.bev, pattern(), MEGABYTE);
    for (int stage = 0; stage < 2; stage++) {
        /* Windows's socket pairs are TCP's, whose window goes on opening for a while. */
        for (int round = 0; round < (ON_WINDOWS ? 10 : 2); round++) {
            sleep_ms(ON_WINDOWS ? 100 : 0);
            settle(&link);
        }
        int before = bio_calls;
        CHECK(before > 0);
        settle(&link);
        CHECK_EQ(bio_calls, before);
        if (stage == 0)
            shake_hands(&link);
    }
    peer_expects(&link, MEGABYTE);
    close_link(&link);
}
