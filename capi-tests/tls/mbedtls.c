/* The whole suite again with Mbed TLS at our end, and what only that library has. */
#define USE_MBEDTLS
#include "conversation.c"
#include "ending.c"
#include "handshake.c"
#include "https.c"
#include "pace.c"
#include "transfer.c"

#include <mbedtls/net_sockets.h>
#include <sys/mman.h>

EXTENSION(each_library_answers_only_for_its_own_bufferevents)
{
    struct link link = {0};
    open_link(&link);
    close(link.peer_fd);
    RUN_UNTIL(&link, link.events);
    struct bufferevent *other =
        bufferevent_openssl_socket_new(link.base, -1, new_ssl(), BUFFEREVENT_SSL_OPEN, BEV_OPT_CLOSE_ON_FREE);
    CHECK_PTR(bufferevent_mbedtls_get_ssl(other), NULL);
    CHECK_PTR(bufferevent_openssl_get_ssl(link.bev), NULL);
    CHECK_EQ(bufferevent_get_openssl_error(link.bev), 0);
    CHECK_EQ(tls_get_error(link.bev), MBEDTLS_ERR_SSL_CONN_EOF);
    bufferevent_free(other);
    close_link(&link);
}

EXTENSION(a_context_comes_from_the_allocation_hooks_and_goes_with_its_owner)
{
    count_allocations();
    fail_allocations_after(0);
    CHECK_PTR(tls_new(false, 0), NULL);
    allow_allocations();
    CHECK_PTR(bufferevent_mbedtls_dyncontext_new(NULL), NULL);
    tls_free(NULL);
    tls_connection *context = tls_new(false, 0);
    CHECK_EQ(live_allocations(), 1);
    tls_free(context);
    CHECK_EQ(live_allocations(), 0);
}

EXTENSION(a_context_of_the_program_can_say_goodbye_and_go_just_after_the_free)
{
    FOR_EACH_KIND(kind) {
        int fds[2];
        mbedtls_ssl_context context;
        socket_pair(fds);
        struct link link = {kind, .base = event_base_new(), .ssl = &context, .fd = fds[0]};
        mbedtls_ssl_init(&context);
        CHECK_EQ(mbedtls_ssl_setup(&context, config_for(false, 0)), 0);
        if (kind == AS_FILTER)
            link.below = bufferevent_socket_new(link.base, link.fd, 0);
        wrap(&link, BUFFEREVENT_SSL_CONNECTING, 0);
        make_peer(&link, fds[1]);
        shake_hands(&link);
        free_bev(&link);
        CHECK_EQ(mbedtls_ssl_close_notify(&context), 0);
        mbedtls_ssl_free(&context);
        memset(&context, 0xff, sizeof context);
        peer_expects_close_notify(&link);
        if (kind == AS_FILTER)
            bufferevent_free(link.below);
        close_link(&link);
    }
}

static void free_both(struct link *link)
{
    free_bev(link);
    mbedtls_ssl_free(link->ssl);
    CHECK_EQ(mprotect(link->ssl, sizeof *link->ssl, PROT_NONE), 0);
}

EXTENSION(a_read_callback_may_free_the_bufferevent_and_then_its_own_context)
{
    FOR_EACH_KIND(kind) {
        int fds[2];
        socket_pair(fds);
        struct link link = {kind, .base = event_base_new(), .fd = fds[0], .after_read = free_both};
        link.ssl = mmap(NULL, sizeof *link.ssl, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mbedtls_ssl_init(link.ssl);
        CHECK_EQ(mbedtls_ssl_setup(link.ssl, config_for(false, 0)), 0);
        if (kind == AS_FILTER)
            link.below = bufferevent_socket_new(link.base, link.fd, 0);
        wrap(&link, BUFFEREVENT_SSL_CONNECTING, 0);
        make_peer(&link, fds[1]);
        shake_hands(&link);
        bufferevent_setwatermark(link.bev, EV_READ, 0, 100);
        bufferevent_enable(link.bev, EV_READ);
        peer_sends(&link, 0, 1000);
        RUN_UNTIL(&link, link.reads);
        settle(&link);
        CHECK_EQ(link.reads, 1);
        if (kind == AS_FILTER)
            bufferevent_free(link.below);
        close_link(&link);
    }
}

static int transfers;

static int counting_send(void *fd, const unsigned char *bytes, size_t length)
{
    transfers++;
    return mbedtls_net_send(fd, bytes, length);
}

EXTENSION(the_program_can_put_in_its_own_socket_functions)
{
    struct link link = {0};
    make_link(&link);
    mbedtls_ssl_set_bio(link.ssl, &link.fd, counting_send, mbedtls_net_recv, NULL);
    bufferevent_enable(link.bev, EV_READ);
    shake_hands(&link);
    transfers = 0;
    check_traffic(&link);
    CHECK_EQ(transfers, 1);
    close(link.peer_fd);
    expect_event(&link, READ_ERROR);
    CHECK_EQ(tls_get_error(link.bev), MBEDTLS_ERR_SSL_CONN_EOF);
    close_link(&link);
}

EXTENSION(a_config_with_its_own_cipher_suites_still_leads_to_the_library)
{
    static const int suites[] = {MBEDTLS_TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, 0};
    struct link link = {.max_version = TLS1_2_VERSION};
    mbedtls_ssl_conf_ciphersuites(config_for(false, TLS1_2_VERSION), suites);
    open_link(&link);
    CHECK_EQ(SSL_CIPHER_get_protocol_id(SSL_get_current_cipher(link.peer)), suites[0]);
    close_link(&link);
}
