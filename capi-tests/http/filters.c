/* HTTP through a filter, which takes all output at once and leaves it waiting below. */
#include "server_support.h"

static int filter_options = BEV_OPT_CLOSE_ON_FREE;
static struct bufferevent *below;

static struct bufferevent *make_filter(struct event_base *unused UNUSED, void *argument UNUSED)
{
    below = bufferevent_socket_new(base, -1, filter_options);
    return bufferevent_filter_new(below, NULL, NULL, filter_options, NULL, NULL);
}

static void start_filtering_server(void)
{
    start_server(hold);
    evhttp_set_bevcb(server, make_filter, NULL);
}

DIFFERENCE(a_server_can_reply_through_a_filter)
{
    start_filtering_server();
    ask(GET "\r\n");
    answer_ok();
    EXPECT_REPLY(EMPTY_REPLY);
    ask_again(GET CLOSE "\r\n");
    answer_at_length();
    CHECK(download(0) > LARGE);
    stop_server();
}

DIFFERENCE(a_filter_that_owns_nothing_sends_all_of_the_last_reply)
{
    filter_options = 0;
    start_filtering_server();
    ask(GET CLOSE "\r\n");
    answer_at_length();
    CHECK(download(0) > LARGE);
    bufferevent_free(below);
    stop_server();
}

DIFFERENCE(a_reply_is_not_complete_while_it_waits_below_a_filter)
{
    start_filtering_server();
    ask(GET "\r\n");
    trace_the_end();
    answer_at_length();
    shutdown(peer, SHUT_WR);
    settle();
    CHECK_TRACE("");
    CHECK(download(0) > LARGE);
    CHECK_TRACE("complete close");
    stop_server();
}

DIFFERENCE(a_download_through_a_filter_times_out_only_if_it_stalls)
{
    start_filtering_server();
    evhttp_set_timeout_tv(server, MS(250));
    ask(GET CLOSE "\r\n");
    answer_at_length();
    CHECK(download(40) > LARGE);
    hang_up();

    ask(GET "\r\n");
    trace_the_end();
    answer_at_length();
    AWAIT_TRACE("close");
    stop_server();
}

/* Takes twice the timeout of 400 ms, but is never silent for long. */
static void trickle_16_bytes(void)
{
    for (int i = 0; i < 16; i++) {
        run_for(50);
        say("x");
    }
}

DIFFERENCE(a_slow_upload_through_a_filter_does_not_time_out)
{
    start_filtering_server();
    evhttp_set_timeout_tv(server, MS(400));
    connect_peer();
    say(POST "Expect: 100-continue\r\nContent-Length: 16\r\n\r\n");
    EXPECT("HTTP/1.1 100 Continue\r\n\r\n");
    trickle_16_bytes();
    AWAIT(held);
    CHECK_EQ(strlen(held_body()), 16);
    stop_server();
}

DIFFERENCE(a_slow_response_through_a_filter_does_not_time_out)
{
    start_without_connection();
    start_listening();
    struct bufferevent *filter = make_filter(base, NULL);
    use_connection(evhttp_connection_base_bufferevent_new(base, NULL, filter, "127.0.0.1", port));
    evhttp_connection_set_timeout_tv(connection, MS(400));
    get("a");
    ACCEPT_GET("a");
    reply(OK "Content-Length: 16\r\n\r\n");
    trickle_16_bytes();
    AWAIT_TRACE("a(200,xxxxxxxxxxxxxxxx)");
    finish();
}
