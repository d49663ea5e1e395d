/* What buffers cost, and what happens when memory runs out. */
#include "support.h"

#include <time.h>

#include <event2/event.h>

TEST(nothing_is_outstanding_once_the_buffers_are_freed)
{
    count_allocations();
    struct evbuffer *buffer = buffer_of("ab|cd"), *copy = evbuffer_new();
    evbuffer_add_cb(buffer, trace_change, "");
    evbuffer_add_buffer_reference(copy, buffer);
    evbuffer_expand(copy, 100000);
    evbuffer_add_file(buffer, pattern_file(10), 0, 10);
    lend(buffer, "");
    evbuffer_free(buffer);
    evbuffer_free(copy);
    CHECK_EQ(live_allocations(), 0);
}

TEST(a_drained_buffer_holds_no_extent)
{
    count_allocations();
    SCOPED struct evbuffer *buffer = evbuffer_new();
    evbuffer_add(buffer, pattern(), 50000);
    evbuffer_expand(buffer, 100000);
    evbuffer_drain(buffer, 50000);
    CHECK_EQ(live_allocations(), 1);
}

TEST(new_hooks_supply_the_very_next_extent)
{
    evbuffer_free(buffer_of("leaves a block|or two in reserve"));
    count_allocations();
    struct evbuffer *buffer = evbuffer_new();
    add_text(buffer, "a");
    CHECK_EQ(live_allocations(), 2);
    evbuffer_free(buffer);
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}

TEST(bytes_that_trickle_in_take_little_memory)
{
    count_allocations();
    SCOPED struct evbuffer *buffer = evbuffer_new();
    int fds[2];
    socket_pair(fds);
    for (int i = 0; i < 500; i++) {
        CHECK_EQ(write(fds[1], "x", 1), 1);
        CHECK_EQ(evbuffer_read(buffer, fds[0], -1), 1);
    }
    CHECK(live_bytes() < 2048);
}

TEST(readln_drains_nothing_when_memory_runs_out)
{
    count_allocations();
    SCOPED struct evbuffer *buffer = buffer_of("line\n");
    size_t length = 99;
    capture_log();
    fail_allocations_after(0);
    CHECK_PTR(evbuffer_readln(buffer, &length, EVBUFFER_EOL_LF), NULL);
    CHECK_PTR(evbuffer_new(), NULL);
    CHECK_EQ(length, 0);
    CHECK_HOLDS(buffer, "line\n");
}

/* A descriptor from which evbuffer_read() can take that many bytes. On Windows only a socket will do. */
static int source_of(size_t length)
{
    if (!ON_WINDOWS)
        return pattern_file(length);
    int fds[2];
    socket_pair(fds);
    CHECK_EQ(write(fds[1], pattern(), length), length);
    return fds[0];
}

/* Tries one of the calls that allocate. Returns whether it succeeded, or -1 after the last. */
static int attempt(int call, struct evbuffer *buffer, struct evbuffer *other)
{
    struct evbuffer_iovec vectors[] = {{"x", 1}, {(char *)pattern(), 3000}};
    switch (call) {
    case 0: return evbuffer_add(buffer, pattern(), 3000) == 0;
    case 1: return evbuffer_prepend(buffer, pattern(), 3000) == 0;
    case 2: return evbuffer_add_printf(buffer, "%.3000s", pattern()) == 3000;
    case 3: return evbuffer_add_iovec(buffer, vectors, 2) == 3001;
    case 4: return lend(buffer, "lent") == 0;
    case 5: return lend(buffer, "") == 0;
    case 6: return evbuffer_add_buffer_reference(buffer, other) == 0;
    case 7: return evbuffer_remove_buffer(other, buffer, 2000) == 2000;
    case 8: return evbuffer_pullup(other, -1) != NULL;
    case 9: return evbuffer_expand(buffer, 3000) == 0;
    case 10: return evbuffer_reserve_space(buffer, 3000, vectors, 2) == 2;
    case 11: return evbuffer_add_file(buffer, pattern_file(10), 0, 10) == 0;
    case 12: return evbuffer_read(buffer, source_of(3000), -1) == 3000;
    case 13: return evbuffer_add_cb(buffer, trace_change, "") != NULL;
    default: return -1;
    }
}

DIFFERENCE(a_buffer_call_that_runs_out_of_memory_changes_nothing)
{
    count_allocations();
    for (int call = 0, allowed = 0, result = 0; result >= 0;) {
        struct evbuffer *buffer = buffer_of("kept"), *other = evbuffer_new();
        char copy[3010];
        add_extent(other, pattern(), 10);
        add_extent(other, pattern() + 10, 3000);
        trace[0] = '\0';
        fail_allocations_after(allowed);
        result = attempt(call, buffer, other);
        long refused = allow_allocations();
        if (result == 0) {
            CHECK(refused > 0);
            CHECK_TRACE("");
            CHECK_HOLDS(buffer, "kept");
            CHECK_EQ(evbuffer_copyout(other, copy, SIZE_MAX), sizeof copy);
            CHECK_MEM(copy, pattern(), sizeof copy);
            allowed++;
        } else {
            CHECK(allowed > 0 || result < 0);
            call++;
            allowed = 0;
        }
        evbuffer_free(buffer);
        evbuffer_free(other);
        CHECK_EQ(live_allocations(), 0);
    }
}

/* The processor time that `work` needs for a buffer of `count` extents, at best. */
static double cost(void (*work)(struct evbuffer *, int count), int count)
{
    double least = 1e9;
    for (int round = 0; round < 3; round++) {
        SCOPED struct evbuffer *buffer = evbuffer_new();
        for (int i = 0; i < count; i++)
            evbuffer_add_reference(buffer, "a\n", 2, NULL, NULL);
        clock_t start = clock();
        work(buffer, count);
        double spent = (double)(clock() - start);
        least = spent < least ? spent : least;
    }
    return least;
}

static void search_for_each(struct evbuffer *buffer, int count)
{
    struct evbuffer_ptr at = position(buffer, 0);
    for (int i = 0; i < count; i++) {
        at = evbuffer_search(buffer, "a\n", 2, &at);
        at = evbuffer_search_eol(buffer, &at, NULL, EVBUFFER_EOL_CRLF);
        CHECK_EQ(evbuffer_peek(buffer, 1, &at, NULL, 0), 1);
        CHECK_EQ(evbuffer_ptr_set(buffer, &at, 1, EVBUFFER_PTR_ADD), 0);
    }
}

static void rotate_each(struct evbuffer *buffer, int count)
{
    SCOPED struct evbuffer *piece = evbuffer_new();
    for (int i = 0; i < count; i++) {
        CHECK_EQ(evbuffer_remove_buffer(buffer, piece, 2), 2);
        CHECK_EQ(evbuffer_add_buffer(buffer, piece), 0);
    }
}

static void pull_up_more_and_more(struct evbuffer *buffer, int count)
{
    for (int i = 1; i <= count; i++)
        CHECK(evbuffer_pullup(buffer, 2 * i));
}

TEST(time_grows_in_proportion_to_the_number_of_extents)
{
    SKIP_ON_WINDOWS("it counts processor time in whole ticks");
    void (*const works[])(struct evbuffer *, int) = {search_for_each, rotate_each,
                                                     pull_up_more_and_more};
    if (under_valgrind())
        skip_test("times mean little under valgrind");
    /* Sixteen times the extents would be 256 times the work if it were quadratic. */
    for (size_t i = 0; i < COUNT_OF(works); i++)
        CHECK(cost(works[i], 32000) < 80 * cost(works[i], 2000));
}
