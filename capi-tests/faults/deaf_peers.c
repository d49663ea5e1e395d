/* A peer sends requests without end and never reads. What the server holds has to stay small. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "scenarios.h"

enum { MOST_MEMORY = 2 << 20, TURNS_OF_SILENCE = 20 };

static void shrink_kernel_buffers(int fd)
{
    int size = 4096;
    CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof size), 0);
    CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof size), 0);
}

/* A listener whose connections have little room in the kernel, so that the library's shows. */
static struct evconnlistener *start_listening(void)
{
    count_allocations();
    CHECK(base = event_base_new());
    struct evconnlistener *made = listen_on_loopback(NULL);
    shrink_kernel_buffers(evconnlistener_get_fd(made));
    return made;
}

static void flood(struct evconnlistener *target, const char *greeting, const char *request,
                  size_t size)
{
    char batch[4096];
    size_t batch_size = sizeof batch / size * size, sent = 0;
    for (size_t i = 0; i < batch_size; i++)
        batch[i] = request[i % size];
    int fd = loopback_connect(local_port(evconnlistener_get_fd(target)));
    shrink_kernel_buffers(fd);
    CHECK_EQ(write(fd, greeting, strlen(greeting)), strlen(greeting));
    size_t most_sent = under_valgrind() ? MOST_MEMORY / 16 : MOST_MEMORY * 2;
    for (int silence = 0; silence < TURNS_OF_SILENCE && sent < most_sent;) {
        size_t offset = sent % batch_size;
        ssize_t count = send(fd, batch + offset, batch_size - offset, MSG_DONTWAIT);
        silence = count > 0 ? 0 : silence + 1;
        sent += count > 0 ? count : 0;
        sleep_ms(silence);
        CHECK(event_base_loop(base, EVLOOP_NONBLOCK) >= 0);
        if (live_bytes() > MOST_MEMORY)
            FAIL("%zu bytes are held after %zu were sent", live_bytes(), sent);
    }
    CHECK(sent > batch_size);
    close(fd);
}

static void finish(void)
{
    stop_http();
    event_base_free(base);
    CHECK_EQ(live_allocations(), 0);
}

static void flood_http(void (*handler)(struct evhttp_request *, void *), const char *greeting,
                       const char *request, size_t size)
{
    struct evconnlistener *target = start_listening();
    CHECK(http = evhttp_new(base));
    CHECK(evhttp_bind_listener(http, target));
    evhttp_set_gencb(http, handler, NULL);
    flood(target, greeting, request, size);
    finish();
}

static void reply(struct evhttp_request *request, UNUSED void *arg)
{
    evbuffer_add(evhttp_request_get_output_buffer(request), payload(), 1000);
    evhttp_send_reply(request, HTTP_OK, NULL, NULL);
}

EXTENSION(unread_http_replies_do_not_pile_up)
{
    static const char request[] = "GET / HTTP/1.1\r\n\r\n";
    flood_http(reply, "", request, strlen(request));
}

EXTENSION(unread_pongs_do_not_pile_up)
{
    static const char ping[6 + 125] = "\x89\xfd";
    flood_http(upgrade, upgrade_request, ping, sizeof ping);
}

EXTENSION(unread_dns_answers_do_not_pile_up)
{
    static const char query[] = "\0\x16" "\0\1\1\0\0\1\0\0\0\0\0\0" "\4test\0" "\0\1\0\1";
    struct evconnlistener *target = start_listening();
    CHECK(tcp_port = evdns_add_server_port_with_listener(base, target, 0, on_question, NULL));
    flood(target, "", query, sizeof query - 1);
    finish();
}
#endif
