/* Bufferevents with locks. */
#include "harness.h"

#include "support.h"

#include <event2/thread.h>

#include <pthread.h>
#include <stdatomic.h>

static void use_checked_locks(void)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    evthread_enable_lock_debugging();
}

TEST(without_lock_callbacks_only_a_filter_can_ask_for_a_lock)
{
    struct bufferevent *ends[2];
    open_socket(0);
    CHECK_PTR(bufferevent_socket_new(base, -1, BEV_OPT_THREADSAFE), NULL);
    CHECK_EQ(bufferevent_pair_new(base, BEV_OPT_THREADSAFE, ends), -1);
    bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_THREADSAFE | BEV_OPT_CLOSE_ON_FREE, NULL,
                                 NULL);
    CHECK(bev);
    close_all();
}

static atomic_bool got_through;
static pthread_t prober;

static void *lock_the_output(void *of)
{
    evbuffer_lock(bufferevent_get_output(of));
    got_through = true;
    evbuffer_unlock(bufferevent_get_output(of));
    return NULL;
}

static void expect_locked(UNUSED struct bufferevent *on, void *probed)
{
    pthread_create(&prober, NULL, lock_the_output, probed);
    sleep_ms(30);
    CHECK(!got_through);
    note("locked");
}

static void expect_unlocked(UNUSED struct bufferevent *on, void *probed)
{
    pthread_create(&prober, NULL, lock_the_output, probed);
    pthread_join(prober, NULL);
    note("unlocked");
}

TEST(the_lock_is_shared_with_the_buffers_and_held_during_callbacks)
{
    use_checked_locks();
    open_socket(BEV_OPT_THREADSAFE);
    bufferevent_setcb(bev, NULL, expect_locked, NULL, bev);
    write_pattern(bev, 1);
    AWAIT_RECORD("locked");
    pthread_join(prober, NULL);
    close_all();
}

TEST(callbacks_can_run_unlocked)
{
    use_checked_locks();
    open_socket(BEV_OPT_THREADSAFE | BEV_OPT_DEFER_CALLBACKS | BEV_OPT_UNLOCK_CALLBACKS);
    bufferevent_setcb(bev, NULL, expect_unlocked, NULL, bev);
    write_pattern(bev, 1);
    AWAIT_RECORD("unlocked");
    close_all();
}

TEST(a_pair_shares_one_lock)
{
    struct bufferevent *ends[2];
    use_checked_locks();
    open_base();
    CHECK_EQ(bufferevent_pair_new(base, BEV_OPT_THREADSAFE, ends), 0);
    bufferevent_lock(ends[0]);
    expect_locked(NULL, ends[1]);
    bufferevent_unlock(ends[0]);
    pthread_join(prober, NULL);
    bufferevent_free(ends[0]);
    bufferevent_free(ends[1]);
    close_all();
}

enum { PIECE = 100, TOTAL = 200000 };

static void *write_in_pieces(UNUSED void *arg)
{
    for (size_t at = 0; at < TOTAL; at += PIECE)
        CHECK_EQ(bufferevent_write(bev, pattern() + at, PIECE), 0);
    return NULL;
}

static void take_until_done(struct bufferevent *from, void *label)
{
    take_everything(from, label);
    if (taken == TOTAL)
        event_base_loopbreak(base);
}

TEST(another_thread_can_write_while_the_loop_sleeps)
{
    pthread_t writer;
    use_checked_locks();
    pattern();
    open_socket(BEV_OPT_THREADSAFE);
    bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
    struct bufferevent *reader = bufferevent_socket_new(base, peer_fd, 0);
    bufferevent_setcb(reader, take_until_done, NULL, NULL, NULL);
    bufferevent_enable(reader, EV_READ);
    pthread_create(&writer, NULL, write_in_pieces, NULL);
    CHECK_EQ(event_base_dispatch(base), 0);
    pthread_join(writer, NULL);
    bufferevent_free(reader);
    close_all();
}

static void *run_the_loop(UNUSED void *arg)
{
    event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY);
    return NULL;
}

static void echo(struct bufferevent *on, UNUSED void *label)
{
    bufferevent_write_buffer(on, bufferevent_get_input(on));
}

TEST(another_thread_can_free_busy_members_of_a_group)
{
    pthread_t loop;
    use_checked_locks();
    open_base();
    struct ev_token_bucket_cfg *limit = ev_token_bucket_cfg_new(20000, 20000, 20000, 20000, MS(1));
    struct bufferevent_rate_limit_group *group = bufferevent_rate_limit_group_new(base, limit);
    pthread_create(&loop, NULL, run_the_loop, NULL);
    for (int round = 0; round < 30; round++) {
        int deferral = round % 2 ? BEV_OPT_DEFER_CALLBACKS : 0;
        open_socket(BEV_OPT_THREADSAFE | BEV_OPT_CLOSE_ON_FREE | deferral);
        bufferevent_setcb(bev, echo, NULL, NULL, NULL);
        bufferevent_add_to_rate_limit_group(bev, group);
        bufferevent_enable(bev, EV_READ);
        peer_sends(50000);
        await_readable(peer_fd);
        free_bev();
    }
    event_base_loopexit(base, NULL);
    pthread_join(loop, NULL);
    run_one_turn();
    bufferevent_rate_limit_group_free(group);
    ev_token_bucket_cfg_free(limit);
    close_all();
}
