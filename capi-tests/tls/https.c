/* HTTP over TLS: how replies become records, and how connections end. */
#include "https_support.h"

static void connect_to_https(struct link *link)
{
    struct sockaddr_in address = loopback_address(start_https(link));
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    link->serving = true;
    make_peer(link, fd);
    RUN_UNTIL(link, SSL_do_handshake(link->peer) == 1);
}

static void ask(struct link *link, const char *request)
{
    CHECK_EQ(SSL_write(link->peer, request, strlen(request)), strlen(request));
}

/* Returns how many bytes came before the end, and stores SSL_get_error's word for that. */
static size_t read_to_the_end(struct link *link, int *ending)
{
    static char record[RECORD];
    for (size_t total = 0;; turn(link)) {
        int count = SSL_read(link->peer, record, sizeof record);
        *ending = SSL_get_error(link->peer, count);
        if (count > 0)
            total += count;
        else if (*ending != SSL_ERROR_WANT_READ)
            return total;
    }
}

static void stop_https(struct link *link)
{
    if (https)
        evhttp_free(https);
    close(link->peer_fd);
    close_link(link);
}

DIFFERENCE(a_small_https_reply_is_one_record)
{
    FOR_EACH_KIND(kind) {
        struct link link = {.kind = kind};
        connect_to_https(&link);
        for (int i = 0; i < 3; i++) {
            char record[RECORD];
            int count;
            ask(&link, "GET /5000 HTTP/1.1\r\n\r\n");
            RUN_UNTIL(&link, (count = SSL_read(link.peer, record, sizeof record)) > 0);
            CHECK(count > 5000);
            CHECK_MEM(record, "HTTP/1.1 200", 12);
            CHECK_MEM(record + count - 5000, pattern(), 5000);
        }
        stop_https(&link);
    }
}

DIFFERENCE(an_https_server_closes_with_close_notify)
{
    enum { LAST_REPLY, IDLE_TIMEOUT, CLIENT_SAYS_GOODBYE, SERVER_FREED, CAUSES };
    FOR_EACH_KIND(kind) {
        for (int cause = 0; cause < CAUSES; cause++) {
            int ending;
            struct link link = {.kind = kind};
            connect_to_https(&link);
            ask(&link, cause == LAST_REPLY ? "GET /900000 HTTP/1.0\r\n\r\n" : "GET /9 HTTP/1.1\r\n\r\n");
            if (cause != LAST_REPLY)
                RUN_UNTIL(&link, SSL_peek(link.peer, &(char){0}, 1) > 0);
            settle(&link);
            if (cause == IDLE_TIMEOUT) {
                bufferevent_set_timeouts(last_transport, MS(10), NULL);
            } else if (cause == CLIENT_SAYS_GOODBYE) {
                SSL_shutdown(link.peer);
            } else if (cause == SERVER_FREED) {
                evhttp_free(https);
                https = NULL;
            }
            CHECK(read_to_the_end(&link, &ending) > (cause == LAST_REPLY ? 900000 : 9));
            CHECK_EQ(ending, SSL_ERROR_ZERO_RETURN);
            stop_https(&link);
        }
    }
}

static struct evhttp_request *unfinished;

static void start_endless_reply(struct evhttp_request *request, UNUSED void *argument)
{
    evhttp_send_reply_start(unfinished = request, HTTP_OK, NULL);
}

TEST(a_reply_that_is_cut_short_gets_no_close_notify)
{
    FOR_EACH_KIND(kind) {
        int ending;
        struct link link = {.kind = kind};
        connect_to_https(&link);
        evhttp_set_gencb(https, start_endless_reply, NULL);
        ask(&link, "GET / HTTP/1.0\r\n\r\n");
        RUN_UNTIL(&link, SSL_peek(link.peer, &(char){0}, 1) > 0);
        settle(&link);
        evhttp_connection_free(evhttp_request_get_connection(unfinished));
        read_to_the_end(&link, &ending);
        CHECK_EQ(ending, SSL_ERROR_SSL);
        ERR_clear_error();
        stop_https(&link);
    }
}

static int chunks_left;

static void send_chunk(UNUSED struct evhttp_connection *connection, void *request)
{
    if (chunks_left-- == 0)
        return;
    struct evbuffer *chunk = evbuffer_new();
    evbuffer_add(chunk, pattern(), 1000);
    evhttp_send_reply_chunk_with_cb(request, chunk, send_chunk, request);
    evbuffer_free(chunk);
}

static void send_some_chunks(struct evhttp_request *request, void *argument)
{
    start_endless_reply(request, argument);
    chunks_left = 20;
    send_chunk(NULL, request);
}

DIFFERENCE(a_streamed_reply_outlives_the_clients_close_notify_until_it_falls_idle)
{
    FOR_EACH_KIND(kind) {
        int ending;
        struct link link = {.kind = kind};
        connect_to_https(&link);
        evhttp_set_gencb(https, send_some_chunks, NULL);
        ask(&link, "GET / HTTP/1.1\r\n\r\n");
        SSL_shutdown(link.peer);
        CHECK(read_to_the_end(&link, &ending) > 20 * 1000);
        ERR_clear_error();
        evhttp_send_reply_end(unfinished);
        stop_https(&link);
    }
}

static void ignore_response(UNUSED struct evhttp_request *request, UNUSED void *argument)
{
}

DIFFERENCE(an_https_client_sends_a_small_request_in_one_record_and_closes_with_close_notify)
{
    FOR_EACH_KIND(kind) {
        static const char reply[] = "HTTP/1.1 204 OK\r\nConnection: close\r\n\r\n";
        char record[RECORD];
        int count, port, listener = loopback_listener(&port);
        struct link link = {kind, .fd = -1};
        make_our_end(&link);
        struct evhttp_connection *connection =
            evhttp_connection_base_bufferevent_new(link.base, NULL, link.bev, "127.0.0.1", port);
        struct evhttp_request *request = evhttp_request_new(ignore_response, NULL);
        evbuffer_add_reference(evhttp_request_get_output_buffer(request), pattern(), 500, NULL, NULL);
        CHECK_EQ(evhttp_make_request(connection, request, EVHTTP_REQ_POST, "/"), 0);
        settle(&link);
        make_peer(&link, accept(listener, NULL, NULL));
        RUN_UNTIL(&link, (count = SSL_read(link.peer, record, sizeof record)) > 0);
        CHECK(count > 500);
        CHECK_MEM(record + count - 500, pattern(), 500);
        ask(&link, reply);
        peer_expects_close_notify(&link);
        evhttp_connection_free(connection);
        link.bev = NULL;
        close_link(&link);
    }
}
