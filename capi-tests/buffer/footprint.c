/* What a buffer holds on to stays in proportion to its bytes. */
#include "support.h"

enum { MULTIPLE = 8, PER_EXTENT = 256, SLACK = 40 * 1024, BUFFERS = 3, STEPS = 1500 };

static uint32_t seed;

static size_t below(size_t limit)
{
    seed = seed * 1664525 + 1013904223;
    return (seed >> 8) % limit;
}

/* As likely to be a few bytes as many pages. */
static size_t any_size(void)
{
    return 1 + below((size_t)1 << below(20));
}

static void read_some(struct evbuffer *buffer, const int fds[2])
{
    ssize_t count = write(fds[1], pattern(), 1 + any_size() % 4096);
    CHECK_EQ(evbuffer_read(buffer, fds[0], -1), count);
}

/* None of these calls gives the program an address in the buffer. */
static void change(struct evbuffer *buffer, struct evbuffer *other, const int fds[2])
{
    static char out[PATTERN_SIZE];
    size_t length = evbuffer_get_length(buffer), few = below(20);
    size_t most = length > few ? length - few : length;
    switch (below(13)) {
    case 0: evbuffer_add(buffer, pattern(), any_size()); break;
    case 1: evbuffer_add(buffer, pattern(), few); break;
    case 2: evbuffer_prepend(buffer, pattern(), any_size()); break;
    case 3: evbuffer_add_printf(buffer, "%.*s", (int)(any_size() % 9000), pattern()); break;
    case 4: evbuffer_add_reference(buffer, pattern(), few + 1, NULL, NULL); break;
    case 5: read_some(buffer, fds); break;
    case 6: evbuffer_drain(buffer, most); break;
    case 7: evbuffer_drain(buffer, any_size()); break;
    case 8: evbuffer_remove(buffer, out, most % sizeof out); break;
    case 9: evbuffer_remove_buffer(buffer, other, most); break;
    case 10: evbuffer_remove_buffer(buffer, other, any_size()); break;
    case 11: evbuffer_add_buffer(other, buffer); break;
    default: evbuffer_prepend_buffer(other, buffer); break;
    }
}

static size_t allowance(struct evbuffer *buffer)
{
    size_t length = evbuffer_get_length(buffer);
    size_t extents = (size_t)evbuffer_peek(buffer, -1, NULL, NULL, 0);
    return length ? MULTIPLE * length + PER_EXTENT * extents + SLACK : 64;
}

DIFFERENCE(memory_follows_the_bytes_whatever_the_history)
{
    int fds[2];
    socket_pair(fds);
    count_allocations();
    for (uint32_t first = 1; first <= 8; first++) {
        struct evbuffer *buffers[BUFFERS] = {evbuffer_new(), evbuffer_new(), evbuffer_new()};
        seed = first;
        for (int step = 0; step < STEPS; step++) {
            size_t one = below(BUFFERS), allowed = 0;
            change(buffers[one], buffers[(one + 1 + below(BUFFERS - 1)) % BUFFERS], fds);
            for (int i = 0; i < BUFFERS; i++)
                allowed += allowance(buffers[i]);
            if (live_bytes() > allowed)
                FAIL("seed %u, step %d: %zu bytes held, not %zu", first, step, live_bytes(), allowed);
        }
        for (int i = 0; i < BUFFERS; i++)
            evbuffer_free(buffers[i]);
    }
}

DIFFERENCE(leftovers_that_are_moved_into_one_buffer_do_not_bring_their_blocks)
{
    count_allocations();
    SCOPED struct evbuffer *all = evbuffer_new(), *piece = evbuffer_new();
    for (int i = 0; i < 1000; i++) {
        evbuffer_add(piece, pattern(), 8192);
        evbuffer_add(piece, "x", 1);
        evbuffer_drain(piece, 8191);
        (i % 2 ? evbuffer_add_buffer : evbuffer_prepend_buffer)(all, piece);
    }
    CHECK(live_bytes() < 2000 * 100 + SLACK);
}

TEST(reserving_much_and_using_little_wastes_little)
{
    count_allocations();
    for (int size = 1000; size < 100000; size *= 4) {
        for (int count = 1; count <= 2; count++) {
            SCOPED struct evbuffer *buffer = evbuffer_new();
            for (int i = 0; i < 5000; i++) {
                struct evbuffer_iovec room[2];
                CHECK(evbuffer_reserve_space(buffer, size, room, count) >= 1);
                room[0].iov_len = room[0].iov_len < 100 ? room[0].iov_len : 100;
                memset(room[0].iov_base, 'x', room[0].iov_len);
                CHECK_EQ(evbuffer_commit_space(buffer, room, 1), 0);
            }
            CHECK(live_bytes() < 6 * evbuffer_get_length(buffer) + 2 * size);
        }
    }
}

TEST(small_reads_are_packed_together)
{
    int fds[2];
    socket_pair(fds);
    count_allocations();
    for (int size = 300; size <= 4096; size += 350) {
        SCOPED struct evbuffer *buffer = evbuffer_new();
        for (int i = 0; i < 100; i++) {
            CHECK_EQ(write(fds[1], pattern(), size), size);
            CHECK_EQ(evbuffer_read(buffer, fds[0], -1), size);
        }
        CHECK(live_bytes() < 2.1 * evbuffer_get_length(buffer));
    }
}

static const char *address_of_front(struct evbuffer *buffer)
{
    struct evbuffer_iovec first;
    CHECK(evbuffer_peek(buffer, 1, NULL, &first, 1) >= 1);
    return first.iov_base;
}

TEST(bytes_whose_address_the_program_has_stay_put)
{
    enum { SIZE = 200000, LEFT = 5 };
    for (int way = 0; way < 4; way++) {
        SCOPED struct evbuffer *buffer = evbuffer_new(), *other = buffer_of("first");
        struct evbuffer_iovec room;
        const char *start;
        if (way == 0) {
            CHECK_EQ(evbuffer_reserve_space(buffer, SIZE, &room, 1), 1);
            start = memcpy(room.iov_base, pattern(), room.iov_len = SIZE);
            evbuffer_commit_space(buffer, &room, 1);
        } else {
            evbuffer_add(buffer, pattern(), SIZE);
            start = way == 1   ? address_of_front(buffer)
                    : way == 2 ? (char *)evbuffer_pullup(buffer, -1)
                               : (char *)evbuffer_find(buffer, (unsigned char *)pattern(), 9);
        }
        evbuffer_drain(buffer, SIZE - LEFT);
        evbuffer_add_buffer(other, buffer);
        evbuffer_drain(other, strlen("first"));
        CHECK_PTR(address_of_front(other), start + SIZE - LEFT);
    }
}

TEST(room_from_expand_outlasts_a_drain)
{
    count_allocations();
    SCOPED struct evbuffer *buffer = evbuffer_new();
    evbuffer_expand(buffer, 200000);
    add_text(buffer, "abc");
    evbuffer_drain(buffer, 1);
    fail_allocations_after(0);
    CHECK_EQ(evbuffer_add(buffer, pattern(), 190000), 0);
}

TEST(formatted_text_stays_a_c_string_when_it_is_moved)
{
    SCOPED struct evbuffer *text = evbuffer_new(), *other = buffer_of("x");
    evbuffer_add_printf(text, "%d items", 3);
    evbuffer_add_buffer(other, text);
    evbuffer_drain(other, 1);
    CHECK_STR((char *)evbuffer_pullup(other, -1), "3 items");
}
