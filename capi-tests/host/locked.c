/* What docs/threads.md allows with locks, beyond faults/stress.c. ThreadSanitizer is the main judge. */
#include "support.h"

#include <event2/http.h>
#include <event2/thread.h>

static struct event_base *base;
static struct event *wake_up;
static int wake_ups;

static void *steer(UNUSED void *arg)
{
    for (int i = 0; i < rounds(200); i++) {
        struct timeval now;
        CHECK_EQ(event_base_once(base, -1, EV_TIMEOUT, count_call, &wake_ups, NULL), 0);
        event_add(wake_up, MS(1000));
        event_pending(wake_up, EV_TIMEOUT, &now);
        event_base_loopcontinue(base);
        event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED);
        event_base_gettimeofday_cached(base, &now);
        event_base_got_break(base);
    }
    return NULL;
}

static void *run_until_told(UNUSED void *arg)
{
    CHECK_EQ(event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY), 0);
    return NULL;
}

TEST(any_thread_may_steer_and_query_a_running_loop)
{
    int timeouts = 0;
    CHECK_EQ(evthread_use_pthreads(), 0);
    base = event_base_new();
    wake_up = evtimer_new(base, count_call, &timeouts);
    pthread_t loop = start_thread(run_until_told, NULL);
    on_threads(steer, NULL);
    event_base_loopexit(base, NULL);
    finish_thread(loop);
    event_free(wake_up);
    event_base_dispatch(base);
    CHECK_EQ(wake_ups, THREADS * rounds(200));
    event_base_free(base);
}

static struct evbuffer *reply;
static pthread_t worker;

static void send_reply(UNUSED evutil_socket_t fd, UNUSED short what, void *request)
{
    evhttp_send_reply(request, HTTP_OK, "OK", reply);
}

static void *work_on(void *request)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    evbuffer_add_printf(reply, "%s ", evhttp_request_get_uri(request));
    evbuffer_add_buffer(reply, body);
    event_base_once(base, -1, EV_TIMEOUT, send_reply, request, NULL);
    return NULL;
}

static void pass_to_worker(struct evhttp_request *request, UNUSED void *arg)
{
    worker = start_thread(work_on, request);
}

static void check_reply(struct evhttp_request *request, UNUSED void *arg)
{
    CHECK_MEM(evbuffer_pullup(evhttp_request_get_input_buffer(request), 9), "/job body", 9);
    event_base_loopexit(base, NULL);
}

TEST(a_worker_may_read_a_request_and_pass_its_reply_to_the_loop)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    base = event_base_new();
    reply = evbuffer_new();
    struct evhttp *server = evhttp_new(base);
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(server, "127.0.0.1", 0);
    struct evhttp_connection *client = evhttp_connection_base_new(
        base, NULL, "127.0.0.1", local_port(evhttp_bound_socket_get_fd(bound)));
    evhttp_set_gencb(server, pass_to_worker, NULL);
    for (int i = 0; i < rounds(20); i++) {
        struct evhttp_request *request = evhttp_request_new(check_reply, NULL);
        evbuffer_add(evhttp_request_get_output_buffer(request), "body", 4);
        evhttp_make_request(client, request, EVHTTP_REQ_POST, "/job");
        CHECK_EQ(event_base_dispatch(base), 0);
        finish_thread(worker);
    }
    evhttp_connection_free(client);
    evhttp_free(server);
    evbuffer_free(reply);
    event_base_free(base);
}
