/* Freeing, references, changing the descriptor or base, and running out of memory. */
#include "harness.h"

#include "support.h"

#include <event2/bufferevent_compat.h>
#include <event2/event_compat.h>

static void note_cleanup(UNUSED const void *data, UNUSED size_t length, UNUSED void *arg)
{
    note("cleanup");
}

TEST(freeing_discards_the_output_and_the_loop_tears_down)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    evbuffer_add_reference(bufferevent_get_output(bev), pattern(), 5, note_cleanup, NULL);
    free_bev();
    CHECK(is_open(own_fd));
    CHECK_RECORD("");
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK(!is_open(own_fd));
    CHECK_RECORD("cleanup");
    CHECK_EQ(peer_has_received(), 0);
    close_all();
}

TEST(freeing_the_base_tears_down_too)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    bufferevent_free(bev);
    event_base_free(base);
    CHECK(!is_open(own_fd));
}

DIFFERENCE(a_bufferevent_may_be_freed_after_its_base)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    bufferevent_enable(bev, EV_READ);
    write_pattern(bev, 5);
    event_base_free(base);
    free_bev();
    CHECK(!is_open(own_fd));
}

TEST(the_descriptor_stays_open_unless_asked)
{
    open_socket(0);
    close_all();
    CHECK(is_open(own_fd));
}

TEST(no_deferred_callback_runs_after_freeing)
{
    open_socket(BEV_OPT_DEFER_CALLBACKS);
    bufferevent_trigger(bev, EV_READ | EV_WRITE, 0);
    bufferevent_trigger_event(bev, BEV_EVENT_EOF, 0);
    free_bev();
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("");
    close_all();
}

static void free_and_look(struct bufferevent *on, void *label)
{
    free_bev();
    note_read(on, label);
}

static void free_on_event(struct bufferevent *on, UNUSED short what, void *label)
{
    free_and_look(on, label);
}

TEST(any_callback_may_free)
{
    for (int options = 0; options <= BEV_OPT_DEFER_CALLBACKS; options += BEV_OPT_DEFER_CALLBACKS) {
        for (int which = 0; which < 3; which++) {
            open_socket(options | BEV_OPT_CLOSE_ON_FREE);
            bufferevent_setcb(bev, which == 0 ? free_and_look : NULL,
                              which == 1 ? free_and_look : NULL, free_on_event, NULL);
            bufferevent_enable(bev, EV_READ | EV_WRITE);
            peer_sends(1);
            shutdown(peer_fd, SHUT_WR);
            CHECK_EQ(event_base_dispatch(base), 1);
            CHECK(strlen(record) == 2 && !is_open(own_fd));
            record[0] = '\0';
        }
    }
    close_all();
}

static void free_on_change(UNUSED struct evbuffer *buffer,
                           UNUSED const struct evbuffer_cb_info *info, UNUSED void *arg)
{
    if (bev)
        free_bev();
}

TEST(a_callback_of_either_buffer_may_free)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    evbuffer_add_cb(bufferevent_get_input(bev), free_on_change, NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(1);
    CHECK_EQ(event_base_dispatch(base), 1);

    open_socket(BEV_OPT_CLOSE_ON_FREE);
    write_pattern(bev, 1);
    evbuffer_add_cb(bufferevent_get_output(bev), free_on_change, NULL);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("");
    close_all();
}

TEST(a_reference_keeps_a_freed_bufferevent_working)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    bufferevent_incref(bev);
    bufferevent_incref(bev);
    write_pattern(bev, 5);
    bufferevent_free(bev);
    settle();
    CHECK_EQ(peer_has_received(), 5);
    CHECK_RECORD("");
    CHECK_EQ(bufferevent_decref(bev), 0);
    CHECK_EQ(bufferevent_decref(bev), 1);
    bev = NULL;
    settle();
    CHECK(!is_open(own_fd));
    close_all();
}

TEST(each_free_gives_up_one_reference)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    bufferevent_incref(bev);
    bufferevent_free(bev);
    settle();
    CHECK(is_open(own_fd));
    close_all();
    CHECK(!is_open(own_fd));
}

TEST(locking_holds_a_reference)
{
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    bufferevent_lock(bev);
    bufferevent_free(bev);
    settle();
    CHECK(is_open(own_fd));
    bufferevent_unlock(bev);
    bev = NULL;
    settle();
    CHECK(!is_open(own_fd));
    close_all();
}

TEST(a_new_descriptor_takes_over_the_buffers_and_the_enabled_directions)
{
    int other[2];
    open_socket(BEV_OPT_CLOSE_ON_FREE);
    bufferevent_enable(bev, EV_READ);
    peer_sends(2);
    AWAIT_RECORD("r2");
    write_pattern(bev, 5);
    CHECK_EQ(bufferevent_setfd(bev, -1), 0);
    CHECK_EQ(event_base_dispatch(base), 1);

    socket_pair(other);
    peer_fd = other[1];
    CHECK_EQ(bufferevent_setfd(bev, other[0]), 0);
    CHECK_EQ(bufferevent_getfd(bev), other[0]);
    AWAIT_RECORD("w0");
    CHECK_EQ(peer_has_received(), 5);
    peer_sends(1);
    AWAIT_RECORD("r3");
    bufferevent_setfd(bev, other[0]);
    AWAIT_RECORD("w0");
    close_all();
    CHECK(is_open(own_fd) && !is_open(other[0]));
}

TEST(an_idle_socket_bufferevent_can_move_to_another_base)
{
    struct event_base *first = event_base_new();
    base = first;
    open_socket(0);
    base = event_base_new();
    CHECK_EQ(bufferevent_base_set(base, bev), 0);
    CHECK_PTR(bufferevent_get_base(bev), base);
    write_pattern(bev, 5);
    AWAIT_RECORD("w0");
    bufferevent_enable(bev, EV_READ);
    peer_sends(1);
    AWAIT_RECORD("r1");
    CHECK_EQ(bufferevent_base_set(first, bev), -1);
    close_all();
    event_base_free(first);
}

TEST(the_old_constructor_uses_the_current_base_and_seconds)
{
    int fds[2];
    socket_pair(fds);
    base = event_init();
    bev = bufferevent_new(fds[0], note_read, note_write, note_event, "old:");
    CHECK_PTR(bufferevent_get_base(bev), NULL);
    bufferevent_settimeout(bev, 7, 0);
    CHECK(bev->timeout_read.tv_sec == 7 && bev->timeout_write.tv_sec == 0);
    evbuffer_add(EVBUFFER_OUTPUT(bev), "x", 1);
    AWAIT_RECORD("old:w0");
    CHECK_EQ(bufferevent_base_set(base, bev), 0);
    CHECK_PTR(bufferevent_get_base(bev), base);
    close_all();
    CHECK(is_open(fds[0]));
}

DIFFERENCE(the_old_constructor_needs_no_current_base)
{
    int fds[2];
    socket_pair(fds);
    bufferevent_free(bufferevent_new(fds[0], NULL, NULL, NULL, NULL));
    bev = bufferevent_new(fds[0], note_read, note_write, note_event, NULL);
    CHECK_EQ(bufferevent_getfd(bev), fds[0]);
    write_pattern(bev, 5);
    open_base();
    CHECK_EQ(bufferevent_base_set(base, bev), 0);
    AWAIT_RECORD("w0");
    close_all();
}

#ifdef EVENTIDE_VERSION
EXTENSION(replacing_the_descriptor_closes_the_old_one)
{
    int other[2];
    struct bufferevent *pair[2];
    open_socket(0);
    socket_pair(other);
    write_pattern(bev, 5);
    CHECK_EQ(bufferevent_replacefd(bev, other[0]), 0);
    CHECK(!is_open(own_fd));
    AWAIT_RECORD("w0");

    close(other[0]);
    CHECK_EQ(bufferevent_replacefd(bev, other[1]), -1);
    CHECK_EQ(bufferevent_getfd(bev), other[0]);
    bufferevent_pair_new(base, 0, pair);
    CHECK_EQ(bufferevent_replacefd(pair[0], other[1]), -1);
    bufferevent_free(pair[0]);
    bufferevent_free(pair[1]);
    close_all();
}

/* Sends 10000 bytes through a filter on a limited socket, and says whether they all arrived. */
static bool relay(int fds[2], struct ev_token_bucket_cfg *limit)
{
    struct bufferevent *below = bufferevent_socket_new(base, fds[0], 0), *pair[2];
    if (!below)
        return false;
    bev = bufferevent_filter_new(below, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
    bool ok = bev && bufferevent_set_rate_limit(below, limit) == 0 &&
              bufferevent_enable(bev, EV_READ) == 0 && bufferevent_pair_new(base, 0, pair) == 0;
    if (ok) {
        CHECK_EQ(write(fds[1], pattern(), 10000), 10000);
        settle();
        bufferevent_enable(pair[1], EV_READ);
        bufferevent_write_buffer(pair[0], bufferevent_get_input(bev));
        ok = input_length(pair[1]) == 10000;
        bufferevent_free(pair[0]);
        bufferevent_free(pair[1]);
    }
    bufferevent_free(bev ? bev : below);
    bev = NULL;
    return ok;
}

EXTENSION(running_out_of_memory_at_any_point_leaks_nothing)
{
    count_allocations();
    for (long allowed = 0, refused = 1; refused > 0; allowed++) {
        int fds[2];
        socket_pair(fds);
        open_base();
        struct ev_token_bucket_cfg *limit = ev_token_bucket_cfg_new(1e6, 1e6, 1e6, 1e6, NULL);
        fail_allocations_after(allowed);
        bool ok = relay(fds, limit);
        refused = allow_allocations();
        CHECK(ok || refused > 0);
        ev_token_bucket_cfg_free(limit);
        close_all();
        libevent_global_shutdown();
        CHECK_EQ(live_allocations(), 0);
        close(fds[0]);
        close(fds[1]);
    }
}
#endif
