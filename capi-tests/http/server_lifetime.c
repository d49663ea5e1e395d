/* When requests and connections end, and what the program hears of it. */
#include "server_support.h"

#include <pthread.h>

#include <event2/bufferevent_struct.h>

static struct bufferevent *transport(void)
{
    return evhttp_connection_get_bufferevent(connection);
}

static void on_released(const void *data UNUSED, size_t length UNUSED, void *unused UNUSED)
{
    note("freed");
}

/* Shows in the trace when the held request is freed. */
static void trace_everything(void)
{
    trace_the_end();
    CHECK_EQ(evbuffer_add_reference(held->input_buffer, "x", 1, on_released, NULL), 0);
}

TEST(a_reply_is_written_from_the_loop_and_then_completes)
{
    start_and_ask(GET CLOSE "\r\n");
    trace_everything();
    evhttp_request_own(held);
    answer_ok();
    CHECK(read(peer, &(char){0}, 1) == -1 && errno == EAGAIN);
    CHECK_TRACE("");
    AWAIT_TRACE("complete freed close");
    stop_server();
}

static void answer_and_stop(struct evhttp_request *request, void *at_once)
{
    hold(request, NULL);
    trace_the_end();
    answer_ok();
    if (at_once)
        event_base_loopbreak(base);
    else
        event_base_loopexit(base, NULL);
}

static void serve_one_request(void (*handler)(struct evhttp_request *, void *), void *argument)
{
    evhttp_set_gencb(server, handler, argument);
    connect_peer();
    say(GET "\r\n");
    event_base_dispatch(base);
}

TEST(a_handler_that_breaks_the_loop_leaves_its_reply_unwritten)
{
    start_server(NULL);
    serve_one_request(answer_and_stop, "at once");
    CHECK_TRACE("");
    AWAIT_TRACE("complete");
    stop_server();
}

TEST(a_handler_that_asks_the_loop_to_exit_leaves_its_reply_unwritten)
{
    start_server(NULL);
    serve_one_request(answer_and_stop, NULL);
    CHECK_TRACE("");
    AWAIT_TRACE("complete");
    stop_server();
}

static void note_and_stop(struct evhttp_request *request UNUSED, void *unused UNUSED)
{
    note("second");
    event_base_loopbreak(base);
}

static void answer_held_and_own(struct evhttp_request *request, void *unused UNUSED)
{
    answer_ok();
    evhttp_request_set_on_complete_cb(request, note_and_stop, NULL);
    evhttp_send_reply(request, 200, "OK", NULL);
}

TEST(replies_are_written_in_the_order_in_which_they_were_sent)
{
    SKIP_ON_WINDOWS("select, unlike epoll, reports sockets in no set order");
    start_and_ask(GET "\r\n");
    trace_the_end();
    serve_one_request(answer_held_and_own, NULL);
    CHECK_TRACE("complete second");
    stop_server();
}

TEST(a_waiting_request_is_left_alone)
{
    start_and_ask(GET "\r\n");
    evhttp_connection_set_timeout_tv(connection, MS(50));
    trace_everything();
    CHECK_EQ(bufferevent_get_enabled(transport()), 0);
    hang_up();
    run_for(100);
    CHECK_TRACE("");
    CHECK_PTR(evhttp_request_get_connection(held), connection);
    answer_at_length();
    AWAIT_TRACE("close freed");
    stop_server();
}

static void *fill_in_reply(void *request)
{
    add_body(request, evhttp_request_get_uri(request));
    return NULL;
}

TEST(another_thread_may_fill_in_a_waiting_request)
{
    pthread_t worker;
    start_and_ask("GET /from/afar HTTP/1.0\r\n\r\n");
    CHECK_EQ(pthread_create(&worker, NULL, fill_in_reply, held), 0);
    settle();
    pthread_join(worker, NULL);
    answer_ok();
    CHECK_CONTAINS(receive_to_close(), "\r\n\r\n/from/afar");
    stop_server();
}

static void check_attached(struct evhttp_connection *closing, void *unused UNUSED)
{
    CHECK_PTR(evhttp_request_get_connection(held), closing);
    on_close(closing, NULL);
}

static void answer_and_free(struct evhttp_request *request, void *whole_server)
{
    hold(request, NULL);
    CHECK_EQ(bufferevent_get_enabled(transport()), 0);
    trace_everything();
    evhttp_connection_set_closecb(connection, check_attached, NULL);
    answer_ok();
    if (whole_server) {
        evhttp_free(server);
        server = NULL;
    } else {
        evhttp_connection_free(connection);
    }
    CHECK_CONTAINS(trace, "close");
}

TEST(a_handler_may_free_its_connection_or_its_server)
{
    start_server(answer_and_free);
    ask(GET "\r\n");
    CHECK_TRACE("close freed");
    EXPECT_CLOSE();

    evhttp_set_gencb(server, answer_and_free, server);
    ask(GET "\r\n");
    CHECK_TRACE("close freed");
    EXPECT_CLOSE();
    stop_server();
}

TEST(freeing_the_server_closes_idle_and_busy_connections)
{
    start_and_ask(GET "\r\n");
    trace_the_end();
    answer_ok();
    AWAIT_TRACE("complete");
    ask(GET "\r\n");
    trace_everything();
    evhttp_free(server);
    server = NULL;
    CHECK_TRACE("close close freed");
    stop_server();
}

DIFFERENCE(an_owned_request_that_outlives_its_connection_has_none)
{
    start_and_ask(GET "\r\n");
    evhttp_request_own(held);
    evhttp_connection_free(connection);
    CHECK_PTR(evhttp_request_get_connection(held), NULL);
    answer_ok();
    stop_server();
}

static void check_peer(struct evhttp_connection *closing, void *client_port)
{
    const struct sockaddr_in *address = (const void *)evhttp_connection_get_addr(closing);
    const char *host;
    ev_uint16_t number;
    evhttp_connection_get_peer(closing, (void *)&host, &number);
    CHECK_STR(host, "127.0.0.1");
    CHECK_EQ(number, *(int *)client_port);
    CHECK_EQ(address->sin_family, AF_INET);
    CHECK_EQ(ntohs(address->sin_port), number);
    CHECK(fcntl(bufferevent_getfd(transport()), F_GETFD) != -1);
    on_close(closing, NULL);
}

TEST(the_close_callback_outlasts_its_request_and_knows_the_peer)
{
    start_and_ask(GET "\r\n");
    int client_port = local_port(peer);
    CHECK_PTR(evhttp_connection_get_server(connection), server);
    CHECK_PTR(evhttp_connection_get_base(connection), base);
    evhttp_connection_set_closecb(connection, check_peer, &client_port);
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    hang_up();
    AWAIT_TRACE("close");
    stop_server();
}

TEST(the_client_sees_the_close_despite_a_duplicate_descriptor)
{
    start_and_ask(GET "\r\n");
    int duplicate = dup(bufferevent_getfd(transport()));
    evhttp_connection_free(connection);
    EXPECT_CLOSE();
    close(duplicate);
    stop_server();
}

TEST(pipelined_requests_wait_for_the_reply_before_them)
{
    start_and_ask("GET /1 HTTP/1.1\r\n\r\nGET /2 HTTP/1.1\r\n\r\nGET /3 HT");
    answer_ok();
    await_request();
    CHECK_STR(held->uri, "/2");
    EXPECT_REPLY(EMPTY_REPLY);
    answer_ok();
    ask_again("TP/1.1\r\n\r\n");
    CHECK_STR(held->uri, "/3");
    stop_server();
}

static size_t served;

static void serve_with_no_content(struct evhttp_request *request, void *unused UNUSED)
{
    CHECK(evbuffer_get_length(bufferevent_get_input(transport())) < 512 * 1024);
    served++;
    evhttp_send_reply(request, 204, "", NULL);
}

DIFFERENCE(pipelined_requests_cannot_pile_up)
{
    char unit[1025];
    sprintf(unit, GET "A: %01001d\r\n\r\n", 0);
    start_and_ask(GET "\r\n");
    evhttp_send_reply_start(held, 200, "OK");
    size_t sent = flood(unit, 64 << 20);
    CHECK(sent < 16 << 20);

    evhttp_set_gencb(server, serve_with_no_content, NULL);
    evhttp_send_reply_end(held);
    AWAIT((recv(peer, unit, sizeof unit, 0), served == sent / 1024));
    stop_server();
}

TEST(a_timeout_measures_silence_and_closes_without_a_word)
{
    start_server(hold);
    evhttp_set_timeout_tv(server, MS(1500));
    connect_peer();
    say(GET);
    for (double end = now_ms() + 1700; now_ms() < end; run_for(20))
        say("A: 1\r\n");
    ask_again("\r\n");
    evhttp_connection_set_timeout_tv(connection, MS(100));
    answer_ok();
    EXPECT_LAST_REPLY(EMPTY_REPLY);

    evhttp_set_timeout_tv(server, MS(20));
    connect_peer();
    EXPECT_CLOSE();
    stop_server();
}

TEST(a_timeout_is_the_bufferevents_own_and_can_be_unset)
{
    static const int seconds[] = {7, 0, 7, -1};
    start_server(hold);
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        evhttp_set_timeout(server, seconds[i]);
        ask(GET "\r\n");
        CHECK_EQ(transport()->timeout_read.tv_sec, seconds[i] > 0 ? 7 : 0);
        CHECK_EQ(transport()->timeout_write.tv_sec, seconds[i] > 0 ? 7 : 0);
    }
    stop_server();
}

TEST(a_client_that_stops_reading_times_out)
{
    start_and_ask(GET "\r\n");
    trace_everything();
    evhttp_connection_set_timeout_tv(connection, MS(50));
    answer_at_length();
    AWAIT_TRACE("close freed");
    stop_server();
}

DIFFERENCE(a_download_that_makes_progress_does_not_time_out)
{
    start_and_ask(GET CLOSE "\r\n");
    evhttp_connection_set_timeout_tv(connection, MS(1000));
    answer_at_length();
    CHECK(download(70) > LARGE);
    stop_server();
}

DIFFERENCE(a_client_that_half_closes_gets_its_replies)
{
    start_and_ask(GET "\r\n" GET "\r\n");
    shutdown(peer, SHUT_WR);
    answer_at_length();
    evhttp_set_gencb(server, serve_with_no_content, NULL);
    CHECK(download(0) > LARGE);
    CHECK_EQ(served, 1);
    stop_server();
}

static void echo(struct bufferevent *tunnel, void *unused UNUSED)
{
    bufferevent_write_buffer(tunnel, bufferevent_get_input(tunnel));
}

static void take_over(struct evhttp_request *request, void *unused UNUSED)
{
    hold(request, NULL);
    bufferevent_setcb(transport(), echo, NULL, NULL, NULL);
    bufferevent_enable(transport(), EV_READ | EV_WRITE);
    echo(transport(), NULL);
}

TEST(a_handler_may_take_the_bufferevent_over_and_give_it_back)
{
    size_t low, high;
    start_server(take_over);
    ask(GET "\r\nearly");
    CHECK_EQ(bufferevent_getwatermark(transport(), EV_READ, &low, &high), 0);
    CHECK(low == 0 && high == 0);
    EXPECT("early");
    say("late");
    EXPECT("late");

    trace_the_end();
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    AWAIT_TRACE("complete");
    ask_again(GET "\r\n");
    evhttp_connection_free(connection);
    EXPECT_CLOSE();
    stop_server();
}

TEST(enabling_reading_shows_that_a_waiting_client_has_left)
{
    start_and_ask(GET "\r\n");
    trace_everything();
    bufferevent_enable(transport(), EV_READ);
    hang_up();
    AWAIT_TRACE("close");
    CHECK_PTR(evhttp_request_get_connection(held), NULL);
    evhttp_send_error(held, 500, NULL);
    CHECK_TRACE("freed");
    stop_server();
}

DIFFERENCE(bytes_that_arrive_while_a_request_waits_are_kept)
{
    start_and_ask(GET "\r\n");
    bufferevent_enable(transport(), EV_READ);
    say("GET /next HTTP/1.1\r\n\r\n");
    AWAIT(evbuffer_get_length(bufferevent_get_input(transport())) > 0);
    answer_ok();
    await_request();
    CHECK_STR(held->uri, "/next");
    stop_server();
}

TEST(the_program_may_disable_and_enable_around_its_reply)
{
    start_and_ask(GET "\r\n");
    bufferevent_disable(transport(), EV_READ);
    answer_ok();
    bufferevent_enable(transport(), EV_READ | EV_WRITE);
    EXPECT_REPLY(EMPTY_REPLY);
    ask_again(GET "\r\n");
    stop_server();
}

TEST(cancelling_a_waiting_request_answers_it_with_400)
{
    start_and_ask(GET "\r\n");
    trace_everything();
    evhttp_cancel_request(held);
    CHECK_EQ(receive_status_and_close(), 400);
    CHECK_TRACE("complete freed close");
    stop_server();
}
