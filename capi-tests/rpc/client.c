#include "support.h"

#include <event2/bufferevent_struct.h>

#define CALL_HEAD "POST /.rpc.Echo HTTP/1.1\r\nContent-Length: "

/* The test plays the server. */
static struct evhttp_connection *start_raw(void)
{
    start_pool();
    start_listening();
    return add_connection();
}

TEST(a_call_is_a_post_whose_http_status_is_ignored)
{
    start_raw();
    call_echo("hi");
    accept_peer();
    EXPECT(CALL_HEAD "4\r\n\r\n\1\2hi");
    reply("HTTP/1.1 500 Oops\r\nContent-Length: 4\r\n\r\n\1\2ho");
    AWAIT_TRACE("ok(500,ho)");

    call_echo("");
    EXPECT(CALL_HEAD "0\r\n\r\n");
    finish_rpc();
}

TEST(any_http_failure_is_a_timeout_that_clears_the_reply)
{
    start_raw();
    CHECK_EQ(EVRPC_MAKE_REQUEST(Echo, pool, message("hi"), message("old"), on_reply, NULL), 0);
    accept_peer();
    reply("nonsense\r\n");
    AWAIT_TRACE("timeout(-,)");
    finish_rpc();
}

TEST(a_reply_is_not_cleared_beforehand)
{
    start_rpc();
    CHECK_EQ(EVRPC_MAKE_REQUEST(Echo, pool, message("hi"), message("old"), on_reply, NULL), 0);
    AWAIT_TRACE("bad(200,)");
    finish_rpc();
}

TEST(a_refused_connection_is_a_bad_payload)
{
    start_pool();
    add_connection();
    call_echo("a");
    call_echo("b");
    AWAIT_TRACE("bad(0,) bad(0,)");
    finish_rpc();
}

static int accept_anything(void *reply UNUSED, struct evbuffer *body UNUSED)
{
    return 0;
}

DIFFERENCE(a_refusal_never_passes_for_an_empty_reply)
{
    start_pool();
    add_connection();
    evrpc_send_request_generic(pool, message("a"), message(""), (void *)on_reply, NULL, "Echo",
                               (void *)text_marshal, (void *)text_clear, accept_anything);
    AWAIT_TRACE("bad(0,)");
    finish_rpc();
}

TEST(calls_wait_in_order_and_are_marshalled_in_their_turn)
{
    start_rpc();
    struct text *late = message("early");
    call_echo("a");
    CHECK_EQ(EVRPC_MAKE_REQUEST(Echo, pool, late, message(""), on_reply, NULL), 0);
    call_echo("c");
    strcpy(late->value, "late");
    AWAIT_TRACE("ok(200,a) ok(200,late) ok(200,c)");
    finish_rpc();
}

TEST(a_new_connection_starts_a_waiting_call)
{
    start_rpc();
    call_echo("hold");
    call_echo("b");
    AWAIT(held);
    settle();
    CHECK_TRACE("");
    add_connection();
    AWAIT_TRACE("ok(200,b)");
    echo(held);
    AWAIT_TRACE("ok(200,hold)");
    finish_rpc();
}

DIFFERENCE(a_call_waits_for_the_first_connection)
{
    start_pool();
    start_server();
    call_echo("a");
    settle();
    CHECK_TRACE("");
    add_connection();
    AWAIT_TRACE("ok(200,a)");
    finish_rpc();
}

DIFFERENCE(a_connection_may_already_have_the_pools_base)
{
    start_pool();
    start_server();
    evrpc_pool_add_connection(pool, evhttp_connection_base_new(base, NULL, "127.0.0.1", port));
    call_echo("a");
    AWAIT_TRACE("ok(200,a)");
    finish_rpc();
}

TEST(a_pool_needs_no_base_of_its_own)
{
    start_pool();
    start_server();
    free_pool(NULL);
    pool = evrpc_pool_new(NULL);
    evrpc_pool_set_timeout(pool, 30);
    add_connection();
    call_echo("a");
    AWAIT_TRACE("ok(200,a)");
    finish_rpc();
}

TEST(a_removed_connection_belongs_to_the_program_again)
{
    struct evhttp_connection *removed = start_rpc();
    add_connection();
    evrpc_pool_remove_connection(pool, removed);
    call_echo("a");
    AWAIT_TRACE("ok(200,a)");
    CHECK_EQ(evhttp_connection_get_addr(removed)->sa_family, 0);
    free_pool(NULL);

    connection = removed;
    get("a");
    AWAIT(trace[0]);
    CHECK_CONTAINS(trace, "a(404,");
    finish_rpc();
}

TEST(a_prepared_call_can_be_changed)
{
    start_rpc();
    struct evrpc_pool *other = evrpc_pool_new(base);
    struct evrpc_request_wrapper *call =
        EVRPC_MAKE_CTX(Echo, text, text, other, message("a"), message(""), NULL, NULL);
    CHECK_PTR(evrpc_request_get_pool(call), other);
    evrpc_request_set_pool(call, pool);
    evrpc_request_set_cb(call, (void *)on_reply, NULL);
    evrpc_pool_free(other);
    CHECK_EQ(evrpc_make_request(call), 0);
    AWAIT_TRACE("ok(200,a)");
    finish_rpc();
}

TEST(the_pools_timeout_limits_a_whole_call_but_not_its_wait)
{
    start_raw();
    evrpc_pool_set_timeout(pool, 1);
    double started = now_ms();
    call_echo("a");
    call_echo("b");
    accept_peer();
    EXPECT(CALL_HEAD "3\r\n\r\n\1\1a");
    reply("HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n");
    while (!trace[0]) {
        reply("x");
        run_for(100);
    }
    CHECK(now_ms() - started >= 990);
    CHECK_TRACE("timeout(-,)");
    EXPECT_CLOSE();

    accept_peer();
    EXPECT(CALL_HEAD "3\r\n\r\n\1\1b");
    reply("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n\1\1b");
    AWAIT_TRACE("ok(200,b)");
    finish_rpc();
}

TEST(a_connection_keeps_a_timeout_of_its_own)
{
    start_pool();
    start_listening();
    evrpc_pool_set_timeout(pool, 3600);
    struct evhttp_connection *hasty = evhttp_connection_base_new(NULL, NULL, "127.0.0.1", port);
    evhttp_connection_set_timeout_tv(hasty, MS(100));
    evrpc_pool_add_connection(pool, hasty);
    call_echo("a");
    AWAIT_TRACE("timeout(-,)");
    finish_rpc();
}

DIFFERENCE(a_pool_timeout_of_zero_means_none)
{
    struct evhttp_connection *only = start_rpc();
    evrpc_pool_set_timeout(pool, 0);
    call_echo("hold");
    AWAIT(held);
    struct bufferevent *transport = evhttp_connection_get_bufferevent(only);
    CHECK(!evutil_timerisset(&transport->timeout_read));
    echo(held);
    AWAIT_TRACE("ok(200,hold)");
    finish_rpc();
}

TEST(freeing_a_pool_drops_its_calls)
{
    start_raw();
    call_echo("a");
    call_echo("b");
    accept_peer();
    EXPECT(CALL_HEAD "3\r\n\r\n\1\1a");
    free_pool(NULL);
    EXPECT_CLOSE();
    CHECK_TRACE("");
    finish_rpc();
}

DIFFERENCE(freeing_a_pool_cancels_its_timers)
{
    start_raw();
    evrpc_pool_set_timeout(pool, 3600);
    call_echo("a");
    free_pool(NULL);
    AWAIT(event_base_loop(base, EVLOOP_NONBLOCK) == 1);
    finish_rpc();
}

DIFFERENCE(a_callback_may_free_its_pool)
{
    start_rpc();
    after_reply = free_pool;
    call_echo("a");
    call_echo("b");
    AWAIT_TRACE("ok(200,a)");
    settle();
    CHECK_TRACE("");
    finish_rpc();
}

TEST(a_call_without_memory_still_calls_back)
{
    count_allocations();
    start_rpc();
    fail_allocations_after(0);
    CHECK_EQ(EVRPC_MAKE_REQUEST(Echo, pool, message("a"), message("old"), on_reply, NULL), -1);
    allow_allocations();
    CHECK_TRACE("unstarted(-,old)");
    finish_rpc();
}

DIFFERENCE(a_call_ends_once_wherever_memory_runs_out)
{
    count_allocations();
    capture_log();
    for (long allowed = 0, refused = 1; refused; allowed++) {
        start_rpc();
        evrpc_pool_set_timeout(pool, 1);
        fail_allocations_after(allowed);
        EVRPC_MAKE_REQUEST(Echo, pool, message("a"), message(""), on_reply, NULL);
        AWAIT(trace[0]);
        refused = allow_allocations();
        settle();
        CHECK_PTR(strchr(trace, ' '), NULL);
        if (!refused)
            CHECK_TRACE("ok(200,a)");
        finish_rpc();
    }
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}
