/* The calls of <event2/eventide.h> for servers: deadlines, workers, reports and draining. */
#include "server_support.h"

#ifdef EVENTIDE_VERSION
#include <event2/eventide.h>
#include <event2/thread.h>
#include <pthread.h>

#define LAST_REPLY OK DATE "Content-Length: 0\r\n" HTML CLOSE "\r\n"

/* ---- The deadline for a head ---- */

static bool server_has_spoken(void)
{
    return recv(peer, &(char){0}, 1, MSG_PEEK) >= 0;
}

EXTENSION(a_client_that_drips_its_head_gets_408)
{
    start_server(hold);
    evhttp_set_timeout(server, 5);
    eventide_http_set_head_deadline(server, MS(150));
    double began = now_ms();
    connect_peer();
    say(GET "Name: ");
    for (; !server_has_spoken(); run_for(10))
        say("x");
    CHECK(now_ms() - began > 140);
    EXPECT("HTTP/1.1 408 ");
    stop_server();
}

EXTENSION(the_head_deadline_closes_a_silent_connection_silently)
{
    start_server(hold);
    eventide_http_set_head_deadline(server, MS(50));
    connect_peer();
    say("\r\n");
    EXPECT_CLOSE();
    stop_server();
}

EXTENSION(the_head_deadline_spares_the_body_and_the_handler_and_starts_again)
{
    start_server(hold);
    eventide_http_set_head_deadline(server, MS(200));
    connect_peer();
    say(POST "Content-Length: 1\r\n\r\n");
    run_for(250);
    ask_again("x");
    run_for(250);
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    say("GET /");
    CHECK_EQ(receive_status_and_close(), 408);
    stop_server();
}

/* ---- Reports ---- */

static struct eventide_http_summary summary;

static void on_finished(struct evhttp_request *request, const struct eventide_http_summary *given, void *arg)
{
    const char *target = evhttp_request_get_uri(request);
    summary = *given;
    note("%s:%d%s", target ? target : "-", given->status, given->complete ? "" : ":cut");
    if (arg) {
        evhttp_free(server);
        server = NULL;
    }
}

static void start_reporting(void (*handler)(struct evhttp_request *, void *))
{
    start_server(handler);
    eventide_http_set_finished_cb(server, on_finished, NULL);
}

EXTENSION(each_exchange_is_reported_with_its_own_figures)
{
    start_reporting(hold);
    ask(CHUNKED_POST "3\r\nabc\r\n0\r\n\r\n");
    run_for(30);
    evhttp_send_reply_start(held, 200, "OK");
    send_chunk("hi");
    evhttp_send_reply_end(held);
    AWAIT_TRACE("/:200");
    CHECK_EQ(summary.body_received, 3);
    CHECK_EQ(summary.bytes_sent, strlen(STREAM_HEAD "2\r\nhi\r\n0\r\n\r\n"));
    CHECK(summary.microseconds >= 30000);

    double began = now_ms();
    ask_again("GET /b HTTP/1.1\r\n\r\n\r\n");
    answer_ok();
    AWAIT_TRACE("/b:200");
    CHECK_EQ(summary.body_received, 0);
    CHECK_EQ(summary.bytes_sent, strlen(EMPTY_REPLY));
    CHECK(summary.microseconds <= (now_ms() - began) * 1000 + 1);
    stop_server();
}

EXTENSION(the_servers_own_refusals_are_reported_but_an_unused_connection_is_not)
{
    start_reporting(NULL);
    connect_peer();
    say("\r\n");
    settle();
    hang_up();
    CHECK_EQ(REFUSAL_OF("nonsense\r\n"), 400);
    CHECK_EQ(REFUSAL_OF("POST /a HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi"), 404);
    CHECK_EQ(summary.body_received, 2);
    evhttp_set_max_connections(server, 1);
    connect_peer();
    CHECK_EQ(REFUSAL_OF(""), 503);
    CHECK_TRACE("-:400 /a:404 -:503");
    stop_server();
}

EXTENSION(an_exchange_that_is_cut_short_is_reported_once)
{
    start_reporting(hold);
    connect_peer();
    say(POST "Content-Length: 5\r\n\r\nab");
    settle();
    reset_peer();
    AWAIT_TRACE("/:0:cut");
    CHECK_EQ(summary.body_received, 2);

    ask(GET "\r\n");
    evhttp_send_reply_start(held, 206, NULL);
    reset_peer();
    AWAIT_TRACE("/:206:cut");
    evhttp_send_reply_end(held);

    evhttp_set_timeout_tv(server, MS(100));
    ask(GET "\r\n");
    answer_at_length();
    AWAIT_TRACE("/:200:cut");
    CHECK(summary.bytes_sent > 0 && summary.bytes_sent < LARGE);

    ask(GET "\r\n");
    evhttp_free(server);
    server = NULL;
    CHECK_TRACE("/:0:cut");
    stop_server();
}

EXTENSION(a_report_may_free_the_server)
{
    start_and_ask(GET "\r\n" GET "\r\n");
    eventide_http_set_finished_cb(server, on_finished, "free");
    answer_ok();
    EXPECT_LAST_REPLY(EMPTY_REPLY);
    CHECK_TRACE("/:200");
    stop_server();
}

/* ---- Workers ---- */

static void hand_off(struct evhttp_request *request, void *unused UNUSED)
{
    hold(request, NULL);
    CHECK_EQ(eventide_http_hand_off(request), 0);
    CHECK_EQ(eventide_http_hand_off(request), -1);
}

static void start_with_workers(const char *request)
{
    count_allocations();
    CHECK_EQ(evthread_use_pthreads(), 0);
    start_reporting(hand_off);
    ask(request);
}

static void *echo(void *request)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "a/b");
    evhttp_send_reply(request, 201, "Made", evhttp_request_get_input_buffer(request));
    return NULL;
}

static void *refuse(void *request)
{
    evhttp_send_error(request, 403, "Not today");
    return NULL;
}

static void *drop(void *request)
{
    evhttp_request_free(request);
    return NULL;
}

static pthread_t start_worker(void *(*work)(void *))
{
    pthread_t worker;
    CHECK_EQ(pthread_create(&worker, NULL, work, held), 0);
    return worker;
}

static void work(void *(*function)(void *))
{
    pthread_join(start_worker(function), NULL);
}

static void stop_with_nothing_left(void)
{
    stop_server();
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}

static void stop_loop(struct evhttp_request *request UNUSED, void *unused UNUSED)
{
    event_base_loopbreak(base);
}

EXTENSION(a_workers_reply_wakes_the_loop_and_keeps_the_connection)
{
    start_with_workers(POST "Content-Length: 2\r\n\r\nhi" GET "\r\n");
    evhttp_request_set_on_complete_cb(held, stop_loop, NULL);
    pthread_t worker = start_worker(echo);
    event_base_dispatch(base);
    pthread_join(worker, NULL);
    EXPECT_REPLY("HTTP/1.1 201 Made\r\nContent-Type: a/b\r\n" DATE "Content-Length: 2\r\n\r\nhi");
    CHECK_EQ(held->type, EVHTTP_REQ_GET);
    work(refuse);
    CHECK_CONTAINS(receive_to_close(), "HTTP/1.1 403 Not today\r\n");
    CHECK_TRACE("/:201 /:403");
    stop_with_nothing_left();
}

EXTENSION(a_worker_that_frees_its_request_closes_the_connection)
{
    start_with_workers(GET "\r\n");
    work(drop);
    EXPECT_CLOSE();
    CHECK_TRACE("/:0:cut");
    stop_with_nothing_left();
}

EXTENSION(a_worker_may_answer_a_client_that_has_left)
{
    start_with_workers(GET "\r\n");
    reset_peer();
    settle();
    work(echo);
    AWAIT_TRACE("/:201:cut");
    CHECK_EQ(evhttp_get_connection_count(server), 0);

    ask(GET "\r\n");
    free_connection(NULL);
    work(echo);
    AWAIT_TRACE("/:201:cut");
    stop_with_nothing_left();
}

EXTENSION(a_worker_may_outlast_the_server_and_the_loop)
{
    start_with_workers(GET "\r\n");
    pthread_t worker = start_worker(echo);
    evhttp_free(server);
    server = NULL;
    pthread_join(worker, NULL);
    stop_with_nothing_left();
}

EXTENSION(a_base_without_locks_hands_nothing_off)
{
    start_and_ask(GET "\r\n");
    CHECK_EQ(eventide_http_hand_off(held), -1);
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    stop_server();
}

/* ---- Draining ---- */

static void on_drained(struct evhttp *drained, int remaining, void *unused UNUSED)
{
    CHECK_PTR(drained, server);
    note("drained(%d)", remaining);
    evhttp_free(server);
    server = NULL;
}

static void drain(const struct timeval *deadline)
{
    CHECK_EQ(eventide_http_drain(server, deadline, on_drained, NULL), 0);
    CHECK_EQ(eventide_http_drain(server, deadline, on_drained, NULL), -1);
    CHECK_TRACE("");
}

EXTENSION(an_unused_server_drains_at_once_and_stops_listening)
{
    start_server(hold);
    drain(NULL);
    struct sockaddr_in address = loopback_address(port);
    CHECK_EQ(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof address), -1);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_TRACE("drained(0)");
    stop_server();
}

EXTENSION(a_drain_finishes_requests_and_closes_idle_connections)
{
    start_server(hold);
    connect_peer();
    int idle = peer;
    connect_peer();
    say(GET);
    int slow = peer;
    ask(GET "\r\n");
    int busy = peer;
    drain(NULL);

    peer = idle;
    EXPECT_CLOSE();
    peer = busy;
    answer_ok();
    EXPECT_LAST_REPLY(LAST_REPLY);
    peer = slow;
    ask_again("\r\n");
    CHECK_TRACE("");
    answer_ok();
    EXPECT_LAST_REPLY(LAST_REPLY);
    AWAIT_TRACE("drained(0)");
    stop_server();
}

EXTENSION(a_drain_serves_a_request_that_was_on_its_way)
{
    for (int is_in_backlog = 0; is_in_backlog < 2; is_in_backlog++) {
        start_server(hold);
        connect_peer();
        if (!is_in_backlog)
            AWAIT(evhttp_get_connection_count(server) == 1);
        drain(NULL);
        ask_again(GET "\r\n");
        answer_ok();
        EXPECT_LAST_REPLY(LAST_REPLY);
        AWAIT_TRACE("drained(0)");
        stop_server();
    }
}

EXTENSION(a_drain_lets_a_reply_that_has_begun_finish)
{
    start_and_ask(GET "\r\n");
    answer_at_length();
    drain(NULL);
    CHECK(download(0) > LARGE);
    AWAIT_TRACE("drained(0)");
    stop_server();
}

EXTENSION(a_drain_waits_for_a_stalled_client_only_until_its_deadline)
{
    start_and_ask(GET "\r\n");
    answer_at_length();
    ask(GET "\r\n");
    answer_at_length();
    drain(MS(300));
    reset_peer();
    AWAIT_TRACE("drained(1)");
    stop_server();
}

static void *echo_late(void *request)
{
    sleep_ms(50);
    return echo(request);
}

EXTENSION(a_drain_keeps_the_loop_running_for_a_worker)
{
    start_with_workers(GET "\r\n");
    drain(NULL);
    pthread_t worker = start_worker(echo_late);
    event_base_dispatch(base);
    pthread_join(worker, NULL);
    CHECK_TRACE("/:201 drained(0)");
    stop_with_nothing_left();
}

EXTENSION(freeing_the_server_abandons_its_drain)
{
    start_and_ask(GET "\r\n");
    drain(MS(1));
    evhttp_free(server);
    server = NULL;
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_TRACE("");
    stop_server();
}
#endif
