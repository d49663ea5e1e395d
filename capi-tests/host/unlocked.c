/* What docs/threads.md allows without locks. ThreadSanitizer is the main judge. */
#include "support.h"

#include <event2/dns.h>
#include <event2/http.h>
#include <event2/util.h>

static void *exchange_on_thread(void *base)
{
    exchange_on(base);
    return NULL;
}

TEST(a_base_may_change_threads_with_all_that_is_on_it)
{
    struct event_base *base = event_base_new();
    int calls = 0;
    struct event *timer = evtimer_new(base, count_call, &calls);
    for (int i = 0; i < 5; i++) {
        evtimer_add(timer, MS(0));
        finish_thread(start_thread(exchange_on_thread, base));
    }
    CHECK_EQ(calls, 5);
    event_free(timer);
    event_base_free(base);
}

/* ---- Objects that are made for a loop that is running on another thread ---- */

struct parcel {
    struct bufferevent *bev;
    struct event *event;
    struct evbuffer *buffer;
};

static int handover[2], activations;

static void free_after_call(UNUSED evutil_socket_t fd, UNUSED short what, void *event)
{
    activations++;
    event_free(event);
}

static void on_parcel(evutil_socket_t fd, UNUSED short what, void *base)
{
    struct parcel parcel;
    if (read(fd, &parcel, sizeof parcel) != sizeof parcel) {
        event_base_loopexit(base, NULL);
        return;
    }
    CHECK_EQ(bufferevent_write_buffer(parcel.bev, parcel.buffer), 0);
    bufferevent_free(parcel.bev);
    evbuffer_free(parcel.buffer);
    event_active(parcel.event, EV_TIMEOUT, 1);
}

static void *run_loop(void *base)
{
    event_base_dispatch(base);
    return NULL;
}

TEST(objects_may_be_made_for_a_loop_on_another_thread_and_handed_over)
{
    struct event_base *base = event_base_new();
    CHECK_EQ(ON_WINDOWS ? socketpair(AF_UNIX, SOCK_STREAM, 0, handover) : pipe(handover), 0);
    struct event *mail = event_new(base, handover[0], EV_READ | EV_PERSIST, on_parcel, base);
    event_add(mail, NULL);
    pthread_t worker = start_thread(run_loop, base);
    for (int i = 0; i < rounds(3000); i++) {
        struct parcel parcel = {bufferevent_socket_new(base, -1, 0),
                                evtimer_new(base, free_after_call, event_self_cbarg()),
                                evbuffer_new()};
        evbuffer_add(parcel.buffer, "hello", 5);
        CHECK_EQ(write(handover[1], &parcel, sizeof parcel), sizeof parcel);
    }
    close(handover[1]);
    finish_thread(worker);
    CHECK_EQ(activations, rounds(3000));
    event_free(mail);
    event_base_free(base);
}

/* ---- Buffers ---- */

static const char page_text[] = "<p>first extent, second extent, and a file</p>";
static struct evbuffer *page;

static void *read_the_page(UNUSED void *arg)
{
    for (int i = 0; i < rounds(300); i++) {
        char copy[sizeof page_text] = "";
        struct evbuffer_iovec extents[3];
        struct evbuffer_ptr at;
        CHECK_EQ(evbuffer_get_length(page), strlen(page_text));
        CHECK_EQ(evbuffer_get_contiguous_space(page), 16);
        CHECK_EQ(evbuffer_copyout(page, copy, sizeof copy), strlen(page_text));
        CHECK_STR(copy, page_text);
        CHECK_EQ(evbuffer_peek(page, -1, NULL, extents, 3), 3);
        CHECK_MEM(extents[2].iov_base, page_text + 31, extents[2].iov_len);
        CHECK_EQ(evbuffer_ptr_set(page, &at, 20, EVBUFFER_PTR_SET), 0);
        CHECK_EQ(evbuffer_copyout_from(page, &at, copy, 3), 3);
        CHECK_EQ(evbuffer_search(page, "</p>", 4, &at).pos, strlen(page_text) - 4);
        CHECK_EQ(evbuffer_search_eol(page, NULL, NULL, EVBUFFER_EOL_LF).pos, -1);
        CHECK_MEM(evbuffer_pullup(page, 16), page_text, 16);
    }
    return NULL;
}

TEST(threads_may_read_one_buffer_at_once)
{
    page = evbuffer_new();
    write_file("page", page_text, strlen(page_text));
    evbuffer_add(page, page_text, 16);
    evbuffer_add_reference(page, page_text + 16, 15, NULL, NULL);
    CHECK_EQ(evbuffer_add_file(page, open("page", O_RDONLY), 31, strlen(page_text) - 31), 0);
    on_threads(read_the_page, NULL);
    evbuffer_free(page);
}

#ifdef EVENTIDE_VERSION
/* The reference does not guard the counts and the few variables that these have in common. */

static void answer(struct evhttp_request *request, UNUSED void *arg)
{
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void stop_at_reply(struct evhttp_request *request, void *base)
{
    CHECK_EQ(evhttp_request_get_response_code(request), HTTP_OK);
    event_base_loopexit(base, NULL);
}

static void *use_every_layer(UNUSED void *arg)
{
    for (int i = 0; i < rounds(20); i++) {
        struct event_base *base = event_base_new();
        exchange_on(base);
        struct evdns_base *resolver = evdns_base_new(base, 0);
        struct evhttp *server = evhttp_new(base);
        struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(server, "127.0.0.1", 0);
        int port = local_port(evhttp_bound_socket_get_fd(bound));
        struct evhttp_connection *client =
            evhttp_connection_base_new(base, resolver, "127.0.0.1", port);
        evhttp_set_gencb(server, answer, NULL);
        evhttp_make_request(client, evhttp_request_new(stop_at_reply, base), EVHTTP_REQ_GET, "/");
        CHECK_EQ(event_base_dispatch(base), 0);
        evhttp_connection_free(client);
        evhttp_free(server);
        evdns_base_free(resolver, 0);
        event_base_free(base);
    }
    return NULL;
}

EXTENSION(each_thread_may_have_a_base_of_its_own)
{
    on_threads(use_every_layer, NULL);
}

static void *use_a_copy(void *copy)
{
    CHECK_EQ(evbuffer_add(copy, "!", 1), 0);
    size_t length = evbuffer_get_length(copy);
    CHECK_MEM(evbuffer_pullup(copy, -1) + length - 5, "text!", 5);
    evbuffer_free(copy);
    return NULL;
}

static atomic_int cleanups;

static void count_cleanup(UNUSED const void *data, UNUSED size_t length, UNUSED void *arg)
{
    cleanups++;
}

EXTENSION(buffers_that_share_bytes_or_a_file_may_be_on_different_threads)
{
    write_file("text", "text", 4);
    for (int i = 0; i < rounds(50); i++) {
        struct evbuffer *source = evbuffer_new();
        struct evbuffer_file_segment *segment =
            evbuffer_file_segment_new(open("text", O_RDONLY), 0, 4, EVBUF_FS_CLOSE_ON_FREE);
        void *copies[THREADS];
        evbuffer_add(source, "own", 3);
        evbuffer_add_reference(source, "lent", 4, count_cleanup, NULL);
        for (int k = 0; k < THREADS; k++) {
            CHECK_EQ(evbuffer_add_buffer_reference(copies[k] = evbuffer_new(), source), 0);
            CHECK_EQ(evbuffer_add_file_segment(copies[k], segment, 0, -1), 0);
        }
        evbuffer_file_segment_free(segment);
        evbuffer_free(source);
        on_threads(use_a_copy, copies);
        CHECK_EQ(cleanups, i + 1);
    }
}

static void *use_utilities(UNUSED void *arg)
{
    for (int i = 0; i < rounds(100); i++) {
        char text[64];
        struct sockaddr_storage address;
        struct evhttp_uri *uri = evhttp_uri_parse("http://example.org/a?b");
        CHECK_STR(evhttp_uri_get_query(uri), "b");
        evhttp_uri_free(uri);
        evutil_secure_rng_get_bytes(text, sizeof text);
        CHECK(evutil_date_rfc1123(text, sizeof text, NULL) > 0);
        CHECK_EQ(evutil_parse_sockaddr_port("127.0.0.1:80", (struct sockaddr *)&address,
                                            &(int){sizeof address}), 0);
        CHECK(event_get_supported_methods()[0]);
    }
    return NULL;
}

EXTENSION(any_thread_may_call_the_functions_that_take_no_object)
{
    on_threads(use_utilities, NULL);
}
#endif
