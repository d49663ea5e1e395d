/* Files in ordinary buffers, which libevent maps: large ones, and ones that change meanwhile. */
#include "support.h"

static char out[PATTERN_SIZE];

/* The whole pattern from a file. The descriptor is the buffer's, or else is closed already. */
static struct evbuffer *buffer_of_file(bool is_closed)
{
    struct evbuffer *buffer = evbuffer_new();
    int fd = pattern_file(PATTERN_SIZE);
    struct evbuffer_file_segment *segment =
        evbuffer_file_segment_new(fd, 0, -1, is_closed ? 0 : EVBUF_FS_CLOSE_ON_FREE);
    CHECK_EQ(evbuffer_add_file_segment(buffer, segment, 0, -1), 0);
    evbuffer_file_segment_free(segment);
    if (is_closed) {
        close(fd);
        CHECK_EQ(open(ON_WINDOWS ? "NUL" : "/dev/zero", O_RDONLY), fd);
    }
    return buffer;
}

TEST(every_call_sees_the_file_even_once_its_descriptor_is_reused)
{
    SKIP_ON_WINDOWS("its files are not sockets");
    for (int is_closed = 0; is_closed <= 1; is_closed++) {
        SCOPED struct evbuffer *buffer = buffer_of_file(is_closed), *part = evbuffer_new();
        struct evbuffer_ptr at = position(buffer, 500000);
        CHECK_EQ(evbuffer_copyout_from(buffer, &at, out, 200000), 200000);
        CHECK_MEM(out, pattern() + 500000, 200000);
        CHECK_MEM(evbuffer_pullup(buffer, 10), pattern(), 10);
        CHECK_EQ(evbuffer_remove(buffer, out, 100), 100);
        CHECK_EQ(evbuffer_remove(buffer, out + 100, 299900), 299900);
        CHECK_EQ(evbuffer_remove_buffer(buffer, part, 100000), 100000);
        CHECK_EQ(evbuffer_remove(part, out + 300000, 100000), 100000);
        CHECK_MEM(out, pattern(), 400000);
        int copy = open("copy", O_RDWR | O_CREAT | O_TRUNC, 0600);
        CHECK_EQ(evbuffer_write_atmost(buffer, copy, 300000), 300000);
        CHECK_EQ(pread(copy, out, sizeof out, 0), 300000);
        CHECK_MEM(out, pattern() + 400000, 300000);
        CHECK(evbuffer_search(buffer, pattern() + 900000, 100000, NULL).pos >= 0);
        CHECK_MEM(evbuffer_pullup(buffer, -1), pattern() + 700000, PATTERN_SIZE - 700000);
    }
}

TEST(taking_a_large_file_in_pieces_needs_little_memory)
{
    enum { LINE = 1000 };
    for (size_t i = 0; i < sizeof out; i++)
        out[i] = i % LINE == LINE - 1 ? '\n' : 'x';
    write_file("lines", out, sizeof out);
    count_allocations();
    SCOPED struct evbuffer *buffer = buffer_of("head\n");
    CHECK_EQ(evbuffer_add_file(buffer, open("lines", O_RDONLY), 0, sizeof out), 0);
    CHECK_EQ(evbuffer_remove(buffer, out, 5 + LINE), 5 + LINE);
    while (evbuffer_get_length(buffer) > 2 * LINE) {
        CHECK_EQ(evbuffer_copyout(buffer, out, LINE), LINE);
        CHECK_EQ(evbuffer_pullup(buffer, LINE)[LINE - 1], '\n');
        CHECK_EQ(evbuffer_remove(buffer, out, LINE), LINE);
        CHECK(live_bytes() < sizeof out / 4);
    }
}

DIFFERENCE(a_file_that_has_shrunk_gives_errors)
{
    SKIP_ON_WINDOWS("a mapped file cannot shrink");
    enum { LEFT = 10000 };
    for (int is_closed = 0; is_closed <= 1; is_closed++) {
        SCOPED struct evbuffer *buffer = buffer_of_file(is_closed);
        struct evbuffer_iovec first;
        int fds[2];
        socket_pair(fds);
        CHECK_EQ(truncate("pattern", LEFT), 0);
        CHECK_EQ(evbuffer_copyout(buffer, out, LEFT), LEFT);
        CHECK_MEM(out, pattern(), LEFT);
        CHECK_EQ(evbuffer_drain(buffer, 2 * LEFT), 0);
        CHECK_EQ(evbuffer_copyout(buffer, out, 1), -1);
        CHECK_EQ(evbuffer_remove(buffer, out, 1), -1);
        CHECK_EQ(evbuffer_remove(buffer, out, sizeof out), -1);
        CHECK_PTR(evbuffer_pullup(buffer, 1), NULL);
        CHECK_PTR(evbuffer_pullup(buffer, -1), NULL);
        CHECK_PTR(evbuffer_readline(buffer), NULL);
        CHECK_EQ(evbuffer_peek(buffer, -1, NULL, &first, 1), 0);
        CHECK_EQ(evbuffer_search(buffer, "?", 1, NULL).pos, -1);
        CHECK_EQ(evbuffer_write_atmost(buffer, fds[0], 1), -1);
        CHECK_EQ(evbuffer_get_length(buffer), PATTERN_SIZE - 2 * LEFT);
    }
}

DIFFERENCE(the_lost_end_of_a_page_is_not_written_as_zeros)
{
    SKIP_ON_WINDOWS("a mapped file cannot shrink");
    SCOPED struct evbuffer *buffer = buffer_of("head");
    int fds[2];
    socket_pair(fds);
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(100), 0, 100), 0);
    CHECK_EQ(truncate("pattern", 50), 0);
    CHECK_EQ(evbuffer_write(buffer, fds[0]), 4);
    CHECK_EQ(evbuffer_write(buffer, fds[0]), -1);
}
