/* Setting, triggering and deferring callbacks, and their priority. */
#include "harness.h"

#include "support.h"

TEST(callbacks_can_be_read_back)
{
    bufferevent_data_cb on_read, on_write;
    bufferevent_event_cb on_event;
    void *argument;
    open_socket(0);
    bufferevent_setcb(bev, note_read, note_write, note_event, record);
    bufferevent_getcb(bev, &on_read, &on_write, &on_event, &argument);
    CHECK(on_read == note_read && on_write == note_write && on_event == note_event);
    CHECK_PTR(argument, record);
    bufferevent_getcb(bev, NULL, NULL, NULL, NULL);
    close_all();
}

TEST(the_public_fields_are_current)
{
    open_socket(0);
    bufferevent_setcb(bev, note_read, note_write, note_event, record);
    bufferevent_setwatermark(bev, EV_READ, 1, 2);
    bufferevent_setwatermark(bev, EV_WRITE, 3, 4);
    bufferevent_set_timeouts(bev, MS(5006), MS(7008));
    bufferevent_enable(bev, EV_READ);
    CHECK(bev->ev_base == base && bufferevent_get_base(bev) == base);
    CHECK(bev->input == bufferevent_get_input(bev) && bev->output == bufferevent_get_output(bev));
    CHECK(bev->wm_read.low == 1 && bev->wm_read.high == 2);
    CHECK(bev->wm_write.low == 3 && bev->wm_write.high == 4);
    CHECK(bev->readcb == note_read && bev->writecb == note_write && bev->errorcb == note_event);
    CHECK_PTR(bev->cbarg, record);
    CHECK(bev->timeout_read.tv_sec == 5 && bev->timeout_write.tv_usec == 8000);
    CHECK_EQ(bev->enabled, EV_READ | EV_WRITE);
    CHECK(event_get_fd(&bev->ev_read) == own_fd && event_get_fd(&bev->ev_write) == own_fd);
    close_all();
}

TEST(a_program_may_write_the_fields_and_use_the_events)
{
    open_socket(0);
    bev->readcb = note_and_take;
    bufferevent_enable(bev, EV_READ);
    write_pattern(bev, 3);
    CHECK_EQ(event_del(&bev->ev_read), 0);
    CHECK_EQ(event_del(&bev->ev_write), 0);
    peer_sends(5);
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("");
    CHECK_EQ(event_add(&bev->ev_read, NULL), 0);
    AWAIT_RECORD("r5");
    CHECK_EQ(taken, 5);
    CHECK_EQ(event_add(&bev->ev_write, NULL), 0);
    AWAIT_RECORD("w0");
    close_all();
}

TEST(triggers_call_back_at_once_and_obey_the_low_watermarks)
{
    open_socket(0);
    bufferevent_disable(bev, EV_WRITE);
    bufferevent_trigger(bev, EV_READ | EV_WRITE, 0);
    CHECK_RECORD("r0 w0");
    bufferevent_setwatermark(bev, EV_READ, 1, 0);
    write_pattern(bev, 1);
    bufferevent_trigger(bev, EV_READ | EV_WRITE, 0);
    CHECK_RECORD("");
    bufferevent_trigger(bev, EV_READ | EV_WRITE, BEV_TRIG_IGNORE_WATERMARKS);
    CHECK_RECORD("r0 w1");
    close_all();
}

static void note_bits(UNUSED struct bufferevent *on, short what, UNUSED void *label)
{
    note("%hx", what);
}

TEST(a_triggered_event_keeps_unknown_bits)
{
    open_socket(0);
    bufferevent_setcb(bev, NULL, NULL, note_bits, NULL);
    bufferevent_trigger_event(bev, (short)0xff0c, 0);
    bufferevent_trigger_event(bev, 0x7f00, BEV_TRIG_DEFER_CALLBACKS);
    CHECK_RECORD("ff0c");
    settle();
    CHECK_RECORD("7f00");
    close_all();
}

TEST(deferred_callbacks_come_together_in_a_fixed_order)
{
    open_socket(BEV_OPT_DEFER_CALLBACKS);
    bufferevent_trigger_event(bev, BEV_EVENT_EOF, 0);
    bufferevent_trigger(bev, EV_WRITE, 0);
    bufferevent_trigger(bev, EV_READ, 0);
    bufferevent_trigger(bev, EV_READ, 0);
    set_socket_errno(EDOM);
    bufferevent_trigger_event(bev, BEV_EVENT_CONNECTED | BEV_EVENT_ERROR, 0);
    set_socket_errno(0);
    bufferevent_disable(bev, EV_READ | EV_WRITE);
    CHECK_RECORD("");
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("connected r0 w0 eof|error");
    CHECK_EQ(recorded_errno, EDOM);
    close_all();
}

static void raise_more(struct bufferevent *on, void *label)
{
    note_read(on, label);
    bufferevent_trigger_event(on, BEV_EVENT_CONNECTED | BEV_EVENT_EOF, 0);
    bufferevent_trigger(on, EV_WRITE, 0);
}

TEST(what_a_deferred_callback_raises_joins_the_same_delivery)
{
    open_socket(BEV_OPT_DEFER_CALLBACKS);
    bufferevent_setcb(bev, raise_more, note_write, note_event, NULL);
    bufferevent_trigger(bev, EV_READ, 0);
    settle();
    CHECK_RECORD("r0 w0 eof|connected");
    close_all();
}

TEST(a_delivery_uses_the_callbacks_of_its_own_time)
{
    open_socket(BEV_OPT_DEFER_CALLBACKS);
    bufferevent_setcb(bev, note_read, NULL, NULL, "old:");
    bufferevent_trigger(bev, EV_READ | EV_WRITE, 0);
    bufferevent_trigger_event(bev, BEV_EVENT_EOF, 0);
    note_all(bev, "new:");
    settle();
    CHECK_RECORD("new:r0");
    close_all();
}

static void note_change(UNUSED struct evbuffer *buffer, const struct evbuffer_cb_info *info,
                        UNUSED void *arg)
{
    note("+%zu-%zu", info->n_added, info->n_deleted);
}

TEST(the_callbacks_of_the_buffers_are_not_deferred)
{
    open_socket(BEV_OPT_DEFER_CALLBACKS);
    evbuffer_add_cb(bufferevent_get_output(bev), note_change, NULL);
    write_pattern(bev, 5);
    CHECK_RECORD("+5-0");
    settle();
    CHECK_RECORD("+0-5 w0");
    close_all();
}

TEST(unlocking_callbacks_requires_deferring_them)
{
    open_base();
    capture_log();
    CHECK_PTR(bufferevent_socket_new(base, -1, BEV_OPT_UNLOCK_CALLBACKS), NULL);
    CHECK_CONTAINS(captured_log(), "UNLOCK_CALLBACKS");
    close_all();
}

TEST(the_priority_covers_io_and_deferred_callbacks)
{
    open_base();
    event_base_priority_init(base, 3);
    open_socket(0);
    struct bufferevent *other = bufferevent_socket_new(base, peer_fd, 0);
    note_all(other, "other:");
    CHECK_EQ(bufferevent_get_priority(bev), 1);
    CHECK_EQ(bufferevent_priority_set(bev, 3), -1);
    CHECK_EQ(bufferevent_priority_set(bev, 0), 0);
    CHECK_EQ(bufferevent_get_priority(bev), 0);

    bufferevent_trigger(other, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
    bufferevent_trigger(bev, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
    settle();
    CHECK_RECORD("r0 other:r0");
    write_pattern(other, 1);
    write_pattern(bev, 1);
    settle();
    CHECK_RECORD("w0 other:w0");

    event_active(&bev->ev_read, EV_READ, 1);
    CHECK_EQ(bufferevent_priority_set(bev, 2), -1);
    bufferevent_setfd(bev, own_fd);
    CHECK_EQ(bufferevent_get_priority(bev), 1);
    bufferevent_free(other);
    close_all();
}

TEST(what_was_due_to_a_removed_callback_comes_with_the_next_delivery)
{
    open_socket(BEV_OPT_DEFER_CALLBACKS);
    bufferevent_trigger(bev, EV_READ, 0);
    bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
    settle();
    note_all(bev, NULL);
    settle();
    CHECK_RECORD("");
    bufferevent_trigger(bev, EV_WRITE, 0);
    settle();
    CHECK_RECORD("r0 w0");
    close_all();
}

static void lower_the_watermark(struct bufferevent *on, UNUSED void *label)
{
    bufferevent_setwatermark(on, EV_READ, 0, 4);
    bufferevent_setcb(on, note_and_take, NULL, NULL, NULL);
}

TEST(a_read_callback_that_lowers_the_high_watermark_is_called_again)
{
    open_socket(0);
    bufferevent_setcb(bev, lower_the_watermark, NULL, NULL, NULL);
    bufferevent_enable(bev, EV_READ);
    peer_sends(10);
    AWAIT_RECORD("r10");
    close_all();
}
