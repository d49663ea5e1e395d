/* The life of one event: assigning, adding, activating and deleting it. */
#include "simulated_time.h"

TEST(assigning_fills_the_public_fields_and_allocates_nothing)
{
    count_allocations();
    start();
    struct event event;
    struct probe probe;
    memset(&event, 0xa5, sizeof event);
    long allocations = total_allocations();
    CHECK_EQ(event_assign(&event, base, 7, EV_READ | EV_PERSIST, record, &probe), 0);
    CHECK_EQ(total_allocations(), allocations);
    CHECK_EQ(event.ev_fd, 7);
    CHECK_EQ(event.ev_events, EV_READ | EV_PERSIST);
    CHECK_EQ(event.ev_res, 0);
    CHECK_PTR(event.ev_base, base);
    CHECK_EQ(event.ev_evcallback.evcb_flags, EVLIST_INIT);
    CHECK_PTR(event.ev_evcallback.evcb_cb_union.evcb_callback, record);
    CHECK_PTR(event.ev_evcallback.evcb_arg, &probe);
    CHECK_EQ(event_get_struct_event_size(), sizeof event);
}

TEST(accessors_return_what_was_assigned)
{
    start();
    struct probe *probe = new_probe('a', 9, EV_WRITE | EV_TIMEOUT);
    const struct event *event = &probe->event;
    CHECK_EQ(event_get_fd(event), 9);
    CHECK_EQ(event_get_events(event), EV_WRITE | EV_TIMEOUT);
    CHECK_PTR(event_get_base(event), base);
    CHECK_PTR(event_get_callback(event), record);
    CHECK_PTR(event_get_callback_arg(event), probe);

    struct event_base *its_base;
    evutil_socket_t fd;
    short what;
    event_callback_fn callback;
    void *arg;
    event_get_assignment(event, NULL, NULL, NULL, NULL, NULL);
    event_get_assignment(event, &its_base, &fd, &what, &callback, &arg);
    CHECK(its_base == base && fd == 9 && what == (EV_WRITE | EV_TIMEOUT));
    CHECK(callback == record && arg == probe);
}

static void check_idle(struct probe *probe)
{
    CHECK_EQ(flags_of(probe), EVLIST_INIT);
    CHECK_EQ(pending(probe), 0);
}

TEST(flags_follow_the_state)
{
    start();
    struct probe *probe = then(new_probe('a', quiet_socket(), EV_READ), check_idle, NULL);
    CHECK_EQ(flags_of(timer('t', AN_HOUR)), 0x81);
    CHECK_EQ(flags_of(add(probe, NULL)), 0x82);
    CHECK_EQ(flags_of(add(probe, AN_HOUR)), 0x83);
    CHECK_EQ(flags_of(activate(probe)), 0x8b);
    CHECK_EQ(probe->event.ev_res, EV_READ);
    turn();
    CHECK_STR(trace, "a");
    check_idle(probe);
}

static void check_other_timed_out(struct probe *probe)
{
    CHECK_EQ(flags_of(probe->other), 0x88);
    CHECK_EQ(pending(probe->other), EV_TIMEOUT);
}

TEST(an_expired_event_is_only_active)
{
    start();
    struct probe *second = add(new_probe('b', quiet_socket(), EV_READ), MS(2));
    then(timer('a', MS(1)), check_other_timed_out, second);
    advance_ms(2);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "ab");
}

TEST(an_idle_event_may_be_moved)
{
    start();
    struct probe *probe = add(new_probe('a', ready_socket(), EV_READ), MS(5));
    delete(probe);
    struct event moved = probe->event;
    memset(&probe->event, 0xa5, sizeof probe->event);
    CHECK_EQ(event_add(&moved, MS(50)), 0);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "a");
}

TEST(the_descriptor_and_bits_may_be_written_between_delete_and_add)
{
    start();
    struct probe *probe = watch('a', quiet_socket(), EV_READ);
    delete(probe);
    int fd = probe->event.ev_fd = quiet_socket();
    probe->event.ev_events = EV_WRITE;
    add(probe, NULL);
    CHECK_EQ(run(), 1);
    CHECK(probe->fd == fd && probe->what == EV_WRITE);
}

static struct event *doomed[4];

static void free_all_doomed(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    note('x');
    for (size_t i = 0; i < COUNT_OF(doomed); i++) {
        event_del(doomed[i]);
        memset(doomed[i], 0xa5, sizeof *doomed[i]);
        free(doomed[i]);
    }
}

TEST(a_callback_may_free_its_own_event_and_others_that_are_ready)
{
    start();
    int fd = ready_socket();
    const short kinds[] = {EV_READ, EV_WRITE | EV_PERSIST, 0, EV_PERSIST};
    for (size_t i = 0; i < COUNT_OF(doomed); i++) {
        doomed[i] = event_new(base, fd, kinds[i], free_all_doomed, NULL);
        CHECK_EQ(event_add(doomed[i], MS(1)), 0);
    }
    advance_ms(1);
    timer('t', MS(100));
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "xt");
}

static void free_self(UNUSED evutil_socket_t fd, UNUSED short what, void *self)
{
    CHECK_PTR(self, event_base_get_running_event(base));
    note('f');
    event_free(self);
}

TEST(an_event_can_be_its_own_argument)
{
    start();
    CHECK_EQ(evtimer_add(evtimer_new(base, free_self, event_self_cbarg()), MS(1)), 0);
    struct event *by_hand = malloc(sizeof *by_hand);
    CHECK_EQ(event_assign(by_hand, base, -1, EV_PERSIST, free_self, event_self_cbarg()), 0);
    CHECK_EQ(event_add(by_hand, MS(1)), 0);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "ff");
}

TEST(an_all_zero_event_is_refused_with_warnings)
{
    struct event event = {0};
    CHECK(!event_initialized(&event));
    CHECK_WARNS(CHECK_EQ(event_add(&event, NULL), -1));
    CHECK_WARNS(CHECK_EQ(event_del(&event), -1));
    CHECK_WARNS(CHECK_EQ(event_pending(&event, ALL_BITS, NULL), 0));
    CHECK_WARNS(event_active(&event, EV_READ, 1));
    CHECK_WARNS(CHECK_EQ(event_remove_timer(&event), -1));
    event.ev_evcallback.evcb_flags = EVLIST_INIT;
    CHECK_EQ(event_initialized(&event), 1);
}

TEST(a_signal_cannot_be_mixed_with_io)
{
    start();
    const short io[] = {EV_READ, EV_WRITE, EV_CLOSED};
    for (size_t i = 0; i < COUNT_OF(io); i++) {
        struct event event;
        CHECK_WARNS(CHECK_EQ(event_assign(&event, base, 1, EV_SIGNAL | io[i], record, NULL), -1));
        CHECK_WARNS(CHECK_PTR(event_new(base, 1, EV_SIGNAL | io[i], record, NULL), NULL));
    }
}

TEST(adding_with_nothing_to_wait_for_leaves_the_event_idle)
{
    start();
    check_idle(watch('a', quiet_socket(), EV_TIMEOUT | EV_PERSIST));
    CHECK_EQ(run(), 1);
}

TEST(an_io_event_on_a_negative_descriptor_is_pending_and_can_time_out)
{
    start();
    struct probe *probe = watch('a', -1, EV_READ);
    CHECK_EQ(pending(probe), EV_READ);
    CHECK_EQ(turn(), 0);
    add(probe, MS(5));
    CHECK_EQ(run(), 1);
    CHECK(probe->fd == -1 && probe->what == EV_TIMEOUT);
}

TEST(adding_again_replaces_the_timeout_unless_it_is_null)
{
    start();
    struct probe *probe = add(new_probe('a', quiet_socket(), EV_READ), MS(100));
    CHECK_EQ(ms_left(add(probe, MS(700))), 700);
    CHECK_EQ(ms_left(add(probe, MS(30))), 30);
    CHECK_EQ(ms_left(add(probe, NULL)), 30);
    CHECK_EQ(run(), 1);
    CHECK_EQ(elapsed_ms(), 30);
}

TEST(an_event_that_is_only_active_does_not_become_pending)
{
    start();
    struct probe *probe = add(activate(new_probe('a', ready_socket(), EV_READ | EV_PERSIST)), NULL);
    CHECK_EQ(run(), 1);
    CHECK_EQ(probe->calls, 1);
    check_idle(probe);
}

TEST(a_new_timeout_cancels_an_activation_by_timeout)
{
    start();
    struct probe *probe = idle('a');
    event_active(&probe->event, EV_TIMEOUT, 1);
    add(probe, MS(20));
    add(activate(idle('b')), MS(20));
    turn();
    CHECK_STR(trace, "b");
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "ba");
}

TEST(deleting_cancels_the_wait_and_the_activation)
{
    start();
    struct probe *probe = activate(add(new_probe('a', ready_socket(), EV_READ), MS(1)));
    delete(probe);
    delete(probe);
    check_idle(probe);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "");
}

TEST(activations_merge_and_keep_their_place)
{
    start();
    struct probe *first = idle('a'), *second = idle('b');
    event_active(&first->event, EV_WRITE, 1);
    evuser_trigger(&second->event);
    event_active(&first->event, EV_SIGNAL | 0x100, 5);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "ab");
    CHECK_EQ(first->what, EV_WRITE | EV_SIGNAL | 0x100);
    CHECK_EQ(second->what, 0);
}

TEST(deleting_and_activating_again_goes_to_the_back_of_the_queue)
{
    start();
    struct probe *first = activate(idle('a')), *second = activate(idle('b'));
    activate(idle('c'));
    for (int i = 0; i < 1000; i++) {
        delete(second);
        activate(second);
        delete(first);
        activate(first);
    }
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "cba");
}

TEST(pending_reports_the_bits_asked_for)
{
    start();
    struct probe *probe = add(new_probe('a', -1, EV_READ | EV_CLOSED | EV_PERSIST | EV_ET), MS(80));
    CHECK_EQ(event_pending(&probe->event, -1, NULL), EV_READ | EV_CLOSED | EV_TIMEOUT);
    event_active(&probe->event, EV_WRITE, 1);
    struct timeval deadline = {1, 2};
    CHECK_EQ(event_pending(&probe->event, EV_WRITE | EV_SIGNAL, &deadline), EV_WRITE);
    CHECK_EQ(microseconds(&deadline), 1000002);
    CHECK_EQ(evtimer_pending(&probe->event, &deadline), EV_TIMEOUT);
    CHECK_EQ(microseconds(&deadline), wall_clock() + 80000);
}

TEST(removing_the_timer_keeps_the_io_and_forgets_the_interval)
{
    start();
    struct probe *probe = add(new_probe('a', ready_socket(), EV_READ | EV_PERSIST), MS(10));
    CHECK_EQ(event_remove_timer(&probe->event), 0);
    CHECK_EQ(event_remove_timer(&probe->event), 0);
    turn();
    CHECK_EQ(probe->calls, 1);
    CHECK_EQ(pending(probe), EV_READ);
}

TEST(only_an_idle_event_moves_to_another_base)
{
    start();
    struct event_base *other = event_base_new();
    CHECK_EQ(event_base_priority_init(other, 6), 0);
    struct probe *probe = timer('a', MS(1));
    CHECK_EQ(event_base_set(other, &probe->event), -1);
    delete(probe);
    CHECK_EQ(event_base_set(other, &probe->event), 0);
    CHECK_EQ(event_get_priority(&probe->event), 3);
    add(probe, MS(1));
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "");
    CHECK_EQ(event_base_dispatch(other), 1);
    CHECK_STR(trace, "a");
    event_base_free(other);
}
