/* Callbacks on changes, immediate and deferred. */
#include "support.h"

#include <event2/event.h>

static void check_length(struct evbuffer *buffer, const struct evbuffer_cb_info *info,
                         void *arg UNUSED)
{
    CHECK_EQ(evbuffer_get_length(buffer), info->orig_size + info->n_added - info->n_deleted);
}

static struct evbuffer *traced(const char *text, char *name)
{
    struct evbuffer *buffer = buffer_of(text);
    CHECK(evbuffer_add_cb(buffer, trace_change, name));
    CHECK(evbuffer_add_cb(buffer, check_length, NULL));
    return buffer;
}

TEST(callbacks_run_after_each_change_newest_first)
{
    struct evbuffer *buffer = traced("", "old");
    char out[2];
    evbuffer_add_cb(buffer, trace_change, "new");
    add_text(buffer, "abc");
    CHECK_TRACE("new(0+3-0)old(0+3-0)");
    evbuffer_remove_cb(buffer, trace_change, "new");
    evbuffer_add_printf(buffer, "%d", 42);
    evbuffer_prepend(buffer, "x", 1);
    evbuffer_remove(buffer, out, 2);
    evbuffer_drain(buffer, 1);
    evbuffer_free(buffer);
    CHECK_TRACE("old(3+2-0)old(5+1-0)old(6+0-2)old(4+0-1)");
}

TEST(a_change_of_no_bytes_calls_nothing)
{
    SCOPED struct evbuffer *buffer = traced("abc", ""), *empty = traced("", "");
    char out[4];
    evbuffer_add(buffer, "", 0);
    evbuffer_add_printf(buffer, "%s", "");
    evbuffer_drain(buffer, 0);
    evbuffer_copyout(buffer, out, 3);
    evbuffer_add_buffer(buffer, empty);
    evbuffer_remove_buffer(empty, buffer, 5);
    evbuffer_expand(buffer, 9000);
    CHECK_TRACE("");
}

TEST(a_move_tells_the_source_first_unless_bytes_stay_behind)
{
    SCOPED struct evbuffer *a = traced("abc|def", "a"), *b = traced("", "b");
    evbuffer_remove_buffer(a, b, 4);
    CHECK_TRACE("b(0+4-0)a(6+0-4)");
    evbuffer_remove_buffer(a, b, 2);
    CHECK_TRACE("a(2+0-2)b(4+2-0)");
    evbuffer_add_buffer(a, b);
    CHECK_TRACE("b(6+0-6)a(0+6-0)");
    evbuffer_prepend_buffer(b, a);
    CHECK_TRACE("a(6+0-6)b(0+6-0)");
    evbuffer_add_buffer_reference(a, b);
    CHECK_TRACE("a(0+6-0)");
}

TEST(readln_and_add_iovec_report_each_part)
{
    SCOPED struct evbuffer *buffer = traced("", "");
    struct evbuffer_iovec vectors[] = {{"abc", 3}, {"", 0}, {"\r\n", 2}};
    evbuffer_add_iovec(buffer, vectors, 3);
    CHECK_TRACE("(0+3-0)(3+2-0)");
    free(evbuffer_readln(buffer, NULL, EVBUFFER_EOL_CRLF));
    CHECK_TRACE("(5+0-3)(2+0-2)");
}

static void drain_one(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *name)
{
    trace_change(buffer, info, name);
    evbuffer_drain(buffer, 1);
    TRACE(".");
}

TEST(a_change_made_by_a_callback_nests)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    evbuffer_add_cb(buffer, drain_one, "");
    add_text(buffer, "ab");
    CHECK_TRACE("(0+2-0)(2+0-1)(1+0-1)...");
}

static void remove_self(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *name)
{
    trace_change(buffer, info, name);
    CHECK_EQ(evbuffer_remove_cb(buffer, remove_self, name), 0);
    evbuffer_add_cb(buffer, trace_change, "later");
}

TEST(a_callback_may_remove_itself_and_add_another)
{
    SCOPED struct evbuffer *buffer = traced("", "old");
    evbuffer_add_cb(buffer, remove_self, "once");
    add_text(buffer, "a");
    CHECK_TRACE("once(0+1-0)old(0+1-0)");
    add_text(buffer, "b");
    CHECK_TRACE("later(1+1-0)old(1+1-0)");
}

static void remove_entry(struct evbuffer *buffer, const struct evbuffer_cb_info *info UNUSED,
                         void *entry)
{
    CHECK_EQ(evbuffer_remove_cb_entry(buffer, entry), 0);
}

DIFFERENCE(a_buffer_callback_may_remove_the_next_one)
{
    SCOPED struct evbuffer *buffer = traced("", "kept");
    evbuffer_add_cb(buffer, remove_entry, evbuffer_add_cb(buffer, trace_change, "removed"));
    add_text(buffer, "a");
    CHECK_TRACE("kept(0+1-0)");
}

static void free_on_change(struct evbuffer *buffer UNUSED,
                           const struct evbuffer_cb_info *info UNUSED, void *victim)
{
    evbuffer_free(victim);
}

static void free_on_cleanup(const void *data UNUSED, size_t length UNUSED, void *victim)
{
    evbuffer_free(victim);
}

DIFFERENCE(a_callback_or_cleanup_may_free_the_buffer)
{
    count_allocations();
    struct evbuffer *buffer = traced("", "");
    evbuffer_add_cb(buffer, free_on_change, buffer);
    add_text(buffer, "a");
    CHECK_TRACE("(0+1-0)");

    struct evbuffer *source = buffer_of("abc"), *target = evbuffer_new();
    evbuffer_add_cb(source, free_on_change, target);
    CHECK_EQ(evbuffer_add_buffer(target, source), 0);
    evbuffer_free(source);

    source = evbuffer_new(), target = evbuffer_new();
    evbuffer_add_reference(source, "lent", 4, free_on_cleanup, target);
    evbuffer_add_buffer(target, source);
    CHECK_EQ(evbuffer_drain(target, 4), 0);
    evbuffer_free(source);
    CHECK_EQ(live_allocations(), 0);
}

TEST(a_disabled_callback_misses_changes_for_good)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    struct evbuffer_cb_entry *entry = evbuffer_add_cb(buffer, trace_change, "");
    CHECK_EQ(evbuffer_cb_clear_flags(buffer, entry, EVBUFFER_CB_ENABLED), 0);
    add_text(buffer, "ab");
    CHECK_EQ(evbuffer_cb_set_flags(buffer, entry, EVBUFFER_CB_ENABLED), 0);
    CHECK_TRACE("");
    add_text(buffer, "c");
    CHECK_TRACE("(2+1-0)");
    CHECK_EQ(evbuffer_remove_cb_entry(buffer, entry), 0);
    add_text(buffer, "d");
    CHECK_TRACE("");
}

TEST(remove_cb_takes_the_newest_match)
{
    char twice[] = "twice";
    SCOPED struct evbuffer *buffer = traced("", twice);
    evbuffer_add_cb(buffer, trace_change, "between");
    evbuffer_add_cb(buffer, trace_change, twice);
    CHECK_EQ(evbuffer_remove_cb(buffer, trace_change, NULL), -1);
    CHECK_EQ(evbuffer_remove_cb(buffer, drain_one, twice), -1);
    CHECK_EQ(evbuffer_remove_cb(buffer, trace_change, twice), 0);
    add_text(buffer, "a");
    CHECK_TRACE("between(0+1-0)twice(0+1-0)");
}

static void trace_lengths(struct evbuffer *buffer UNUSED, size_t before, size_t after, void *name)
{
    TRACE("%s(%zu>%zu)", (char *)name, before, after);
}

TEST(setcb_replaces_every_callback)
{
    count_allocations();
    SCOPED struct evbuffer *buffer = traced("a", "gone");
    CHECK_EQ(evbuffer_setcb(buffer, trace_lengths, "first"), 0);
    CHECK_EQ(evbuffer_setcb(buffer, trace_lengths, "second"), 0);
    add_text(buffer, "bc");
    evbuffer_drain(buffer, 1);
    CHECK_TRACE("second(1>3)second(3>2)");

    fail_allocations_after(0);
    CHECK_EQ(evbuffer_setcb(buffer, trace_lengths, "third"), -1);
    allow_allocations();
    evbuffer_add_cb(buffer, trace_change, "gone");
    CHECK_EQ(evbuffer_setcb(buffer, NULL, NULL), 0);
    add_text(buffer, "d");
    CHECK_TRACE("");
}

TEST(deferred_changes_add_up_to_one_call_from_the_loop)
{
    struct event_base *base = event_base_new();
    struct evbuffer *buffer = traced("", "");
    CHECK_EQ(evbuffer_defer_callbacks(buffer, base), 0);
    add_text(buffer, "abc");
    evbuffer_drain(buffer, 1);
    CHECK_TRACE("");
    event_base_dispatch(base);
    CHECK_TRACE("(0+3-1)");
    add_text(buffer, "d");
    event_base_dispatch(base);
    CHECK_TRACE("(2+1-0)");
    evbuffer_free(buffer);
    event_base_free(base);
}

TEST(a_change_made_by_a_deferred_callback_is_deferred_too)
{
    struct event_base *base = event_base_new();
    struct evbuffer *buffer = evbuffer_new();
    evbuffer_add_cb(buffer, drain_one, "");
    evbuffer_defer_callbacks(buffer, base);
    add_text(buffer, "ab");
    event_base_dispatch(base);
    CHECK_TRACE("(0+2-0).(2+0-1).(1+0-1).");
    evbuffer_free(buffer);
    event_base_free(base);
}

TEST(a_queued_call_still_runs_after_the_buffer_is_freed)
{
    struct event_base *base = event_base_new();
    struct evbuffer *buffer = traced("", "");
    evbuffer_defer_callbacks(buffer, base);
    lend(buffer, "abc");
    evbuffer_free(buffer);
    CHECK_TRACE("");
    event_base_dispatch(base);
    CHECK_TRACE("(0+3-0)cleanup(abc)");
    event_base_free(base);
}

static void trace_event(evutil_socket_t fd UNUSED, short what UNUSED, void *name)
{
    TRACE("%s", (char *)name);
}

TEST(a_deferred_call_has_the_default_priority)
{
    struct event_base *base = event_base_new();
    event_base_priority_init(base, 3);
    struct event *high = evtimer_new(base, trace_event, "high");
    struct event *low = evtimer_new(base, trace_event, "low");
    struct evbuffer *buffer = traced("", "");
    event_priority_set(high, 0);
    event_priority_set(low, 2);
    evbuffer_defer_callbacks(buffer, base);
    event_active(low, EV_TIMEOUT, 1);
    add_text(buffer, "a");
    event_active(high, EV_TIMEOUT, 1);
    event_base_dispatch(base);
    CHECK_TRACE("high(0+1-0)low");
    event_free(high);
    event_free(low);
    evbuffer_free(buffer);
    event_base_free(base);
}

DIFFERENCE(a_buffer_whose_deferred_call_is_dropped_does_not_leak)
{
    struct event_base *base = event_base_new();
    struct evbuffer *buffer = traced("", "");
    evbuffer_defer_callbacks(buffer, base);
    lend(buffer, "abc");
    evbuffer_free(buffer);
    event_base_free(base);
    CHECK_TRACE("cleanup(abc)");
}

static void add_to_other(UNUSED struct evbuffer *buffer, UNUSED const struct evbuffer_cb_info *info,
                         void *other)
{
    add_text(other, "d");
}

TEST(a_change_inside_a_move_is_reported_together_with_the_move)
{
    SCOPED struct evbuffer *from = buffer_of("abc"), *to = evbuffer_new();
    evbuffer_add_cb(from, add_to_other, to);
    evbuffer_add_cb(to, trace_change, "to");
    CHECK_EQ(evbuffer_add_buffer(to, from), 0);
    CHECK_TRACE("to(0+4-0)");
}

TEST(a_deferred_report_starts_again_after_a_change_that_nobody_heard)
{
    struct event_base *base = event_base_new();
    struct evbuffer *buffer = evbuffer_new();
    evbuffer_defer_callbacks(buffer, base);
    evbuffer_add_cb(buffer, trace_change, "old");
    add_text(buffer, "a");
    evbuffer_remove_cb(buffer, trace_change, "old");
    add_text(buffer, "bc");
    evbuffer_add_cb(buffer, trace_change, "new");
    add_text(buffer, "defg");
    event_base_dispatch(base);
    CHECK_TRACE("new(3+4-0)");
    evbuffer_free(buffer);
    event_base_free(base);
}

enum { NO_OPS_THAT_NOTIFY = 6, NO_OPS = 12 };

/* Makes one of the calls that can change no bytes. */
static void change_nothing(struct evbuffer *buffer, int call)
{
    SCOPED struct evbuffer *empty = evbuffer_new();
    struct evbuffer_iovec vector = {"", 0};
    char byte;
    switch (call) {
    case 0: evbuffer_add(buffer, "", 0); break;
    case 1: evbuffer_add_printf(buffer, "%s", ""); break;
    case 2: evbuffer_add_iovec(buffer, &vector, 1); break;
    case 3: evbuffer_add_reference(buffer, "", 0, NULL, NULL); break;
    case 4: evbuffer_drain(buffer, 0); break;
    case 5:
        evbuffer_reserve_space(buffer, 5, &vector, 1);
        vector.iov_len = 0;
        evbuffer_commit_space(buffer, &vector, 1);
        break;
    case 6: evbuffer_prepend(buffer, "", 0); break;
    case 7: evbuffer_remove(buffer, &byte, 0); break;
    case 8: evbuffer_commit_space(buffer, &vector, 0); break;
    case 9: evbuffer_add_buffer(buffer, empty); break;
    case 10: evbuffer_remove_buffer(buffer, empty, 0); break;
    default: evbuffer_read(buffer, pattern_file(0), 10); break;
    }
}

TEST(a_change_of_no_bytes_can_take_a_place_among_the_deferred_calls)
{
    struct event_base *base = event_base_new();
    for (int call = 0; call < NO_OPS; call++) {
        SCOPED struct evbuffer *a = evbuffer_new(), *b = buffer_of("x");
        evbuffer_add_cb(a, trace_change, "a");
        evbuffer_add_cb(b, trace_change, "b");
        evbuffer_defer_callbacks(a, base);
        evbuffer_defer_callbacks(b, base);
        change_nothing(b, call);
        event_base_dispatch(base);
        CHECK_TRACE("");
        change_nothing(b, call);
        add_text(a, "y");
        add_text(b, "y");
        event_base_dispatch(base);
        CHECK_TRACE(call < NO_OPS_THAT_NOTIFY ? "b(1+1-0)a(0+1-0)" : "a(0+1-0)b(1+1-0)");
    }
    event_base_free(base);
}

static int no_op;

static void change_nothing_in(UNUSED struct evbuffer *buffer,
                              UNUSED const struct evbuffer_cb_info *info, void *other)
{
    change_nothing(other, no_op);
    TRACE(".");
}

TEST(a_change_of_no_bytes_can_bring_forward_the_news_of_a_move)
{
    for (no_op = 0; no_op < NO_OPS; no_op++) {
        SCOPED struct evbuffer *from = buffer_of("x"), *to = evbuffer_new();
        evbuffer_add_cb(from, change_nothing_in, to);
        evbuffer_add_cb(to, trace_change, "to");
        evbuffer_add_buffer(to, from);
        CHECK_TRACE(no_op < NO_OPS_THAT_NOTIFY ? "to(0+1-0)." : ".to(0+1-0)");
    }
}
