/* Files and file segments. */
#include "support.h"

enum { FILE_SIZE = 10000 };

static void check_pattern(struct evbuffer *buffer, size_t offset, size_t length)
{
    CHECK_EQ(evbuffer_get_length(buffer), length);
    CHECK_MEM(evbuffer_pullup(buffer, -1), pattern() + offset, length);
}

static struct evbuffer *buffer_for_sendfile(void)
{
    struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_set_flags(buffer, EVBUFFER_FLAG_DRAINS_TO_FD), 0);
    return buffer;
}

static void check_received(int fd, size_t offset, size_t length)
{
    static char received[FILE_SIZE + 1];
    CHECK_EQ(read(fd, received, sizeof received), length);
    CHECK_MEM(received, pattern() + offset, length);
}

static struct evbuffer_file_segment *watched;

static void trace_segment(const struct evbuffer_file_segment *segment, int flags, void *fd)
{
    CHECK_PTR(segment, watched);
    TRACE("gone(%d, %s)", flags, is_open(*(int *)fd) ? "open" : "closed");
}

static struct evbuffer_file_segment *watched_segment(int *fd, int length, unsigned flags)
{
    watched = evbuffer_file_segment_new(*fd, 0, length, flags);
    CHECK(watched);
    evbuffer_file_segment_add_cleanup_cb(watched, trace_segment, fd);
    return watched;
}

TEST(add_file_owns_the_descriptor_until_the_bytes_are_gone)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    int fd = pattern_file(FILE_SIZE);
    CHECK_EQ(evbuffer_add_file(buffer, fd, 5000, 100), 0);
    check_pattern(buffer, 5000, 100);
    evbuffer_drain(buffer, 99);
    CHECK(is_open(fd));
    evbuffer_drain(buffer, 1);
    CHECK(!is_open(fd));
}

TEST(a_segment_reads_the_same_however_it_is_loaded)
{
    int fd = pattern_file(FILE_SIZE);
    lseek(fd, 77, SEEK_SET);
    for (unsigned flags = 0; flags < 16; flags += EVBUF_FS_DISABLE_MMAP) {
        SCOPED struct evbuffer *buffer = evbuffer_new();
        struct evbuffer_file_segment *segment = evbuffer_file_segment_new(fd, 4097, 5000, flags);
        CHECK_EQ(evbuffer_add_file_segment(buffer, segment, 3, 1000), 0);
        CHECK_EQ(evbuffer_add_file_segment(buffer, segment, 1003, -1), 0);
        evbuffer_file_segment_free(segment);
        CHECK_EQ(evbuffer_search(buffer, pattern() + 5090, 400, NULL).pos, 990);
        check_pattern(buffer, 4100, 4997);
        CHECK_EQ(lseek(fd, 0, SEEK_CUR), 77);
    }
}

TEST(a_bad_range_makes_no_segment_and_leaves_the_file_open)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    int fd = pattern_file(FILE_SIZE);
    CHECK_PTR(evbuffer_file_segment_new(fd, -1, 10, EVBUF_FS_CLOSE_ON_FREE), NULL);
    CHECK_PTR(evbuffer_file_segment_new(fd, 0, -2, EVBUF_FS_CLOSE_ON_FREE), NULL);
    CHECK_PTR(evbuffer_file_segment_new(fd, 1, INT64_MAX, EVBUF_FS_CLOSE_ON_FREE), NULL);
    CHECK_PTR(evbuffer_file_segment_new(-1, 0, -1, 0), NULL);
    unsigned at_once = EVBUF_FS_CLOSE_ON_FREE | EVBUF_FS_DISABLE_MMAP | EVBUF_FS_DISABLE_SENDFILE;
    capture_log();
    CHECK_PTR(evbuffer_file_segment_new(fd, 1, FILE_SIZE, at_once), NULL);
    CHECK_EQ(evbuffer_add_file(buffer, fd, -1, 10), -1);
    CHECK(is_open(fd));
}

TEST(a_length_of_minus_one_is_the_whole_file)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(FILE_SIZE), 0, -1), 0);
    check_pattern(buffer, 0, FILE_SIZE);
}

DIFFERENCE(a_length_of_minus_one_is_the_rest_of_the_file)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(FILE_SIZE), FILE_SIZE, -1), 0);
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(FILE_SIZE), FILE_SIZE + 1, -1), -1);
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(FILE_SIZE), 1000, -1), 0);
    check_pattern(buffer, 1000, FILE_SIZE - 1000);
}

TEST(a_segment_goes_with_its_last_user)
{
    SCOPED struct evbuffer *one = evbuffer_new(), *other = buffer_for_sendfile();
    int fd = pattern_file(FILE_SIZE);
    struct evbuffer_file_segment *segment =
        watched_segment(&fd, 100, EVBUF_FS_CLOSE_ON_FREE | EVBUF_FS_DISABLE_LOCKING);
    evbuffer_add_file_segment(one, segment, 0, 10);
    evbuffer_add_file_segment(other, segment, 10, 10);
    evbuffer_file_segment_free(segment);
    evbuffer_drain(one, 10);
    CHECK_TRACE("");
    evbuffer_drain(other, 10);
    CHECK_TRACE("gone(9, closed)");
}

TEST(a_failed_add_gives_up_the_callers_reference)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    int fd = pattern_file(FILE_SIZE);
    CHECK_EQ(evbuffer_add_file_segment(buffer, watched_segment(&fd, 100, 0), 50, 51), -1);
    CHECK_TRACE("gone(0, open)");
    CHECK_EQ(evbuffer_add_file_segment(buffer, watched_segment(&fd, 100, 0), 101, -1), -1);
    CHECK_TRACE("gone(0, open)");
    evbuffer_freeze(buffer, AT_END);
    CHECK_EQ(evbuffer_add_file(buffer, fd, 0, 10), -1);
    CHECK(!is_open(fd));
}

DIFFERENCE(a_file_that_cannot_be_loaded_is_closed)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    int fd = open("unreadable", O_WRONLY | O_CREAT, 0600);
    CHECK_EQ(write(fd, "abc", 3), 3);
    capture_log();
    CHECK_EQ(evbuffer_add_file(buffer, fd, 0, 3), -1);
    CHECK_CONTAINS(captured_log(), ON_WINDOWS ? "cannot load" : strerror(EBADF));
    CHECK(!is_open(fd));
}

DIFFERENCE(a_range_beyond_the_end_of_the_file_is_refused)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    capture_log();
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(FILE_SIZE), 1, FILE_SIZE), -1);
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(FILE_SIZE), 0, 1LL << 40), -1);
    CHECK_HOLDS(buffer, "");
}

TEST(an_empty_file_can_be_added_only_where_it_is_not_loaded)
{
    SCOPED struct evbuffer *buffer = evbuffer_new(), *output = buffer_for_sendfile();
    capture_log();
    CHECK_EQ(evbuffer_add_file(output, pattern_file(0), 0, -1), 0);
    CHECK_STR(captured_log(), "");
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(0), 0, -1), -1);
    CHECK(*captured_log());
}

TEST(a_huge_file_for_sendfile_is_not_loaded)
{
    SCOPED struct evbuffer *buffer = buffer_for_sendfile(), *other = evbuffer_new();
    const int64_t huge = sizeof(size_t) < 8 ? EV_SSIZE_MAX : 1LL << 50;
    int fds[2];
    socket_pair(fds);
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(FILE_SIZE), 0, huge), 0);
    CHECK_EQ(evbuffer_drain(buffer, 1000), 0);
    CHECK_EQ(evbuffer_add_buffer(other, buffer), 0);
    CHECK_EQ(evbuffer_get_length(other), huge - 1000);
    CHECK_EQ(evbuffer_write(other, fds[0]), FILE_SIZE - 1000);
    check_received(fds[1], 1000, FILE_SIZE - 1000);
}

TEST(unloaded_file_data_goes_in_a_write_of_its_own)
{
    SCOPED struct evbuffer *buffer = buffer_for_sendfile();
    int fds[2], fd = pattern_file(FILE_SIZE);
    socket_pair(fds);
    evbuffer_add(buffer, pattern(), 10);
    evbuffer_add_file(buffer, dup(fd), 10, 20);
    evbuffer_add(buffer, pattern() + 30, 30);
    for (int length = 10; length <= 30; length += 10)
        CHECK_EQ(evbuffer_write(buffer, fds[0]), length);
    check_received(fds[1], 0, 60);
    CHECK_EQ(lseek(fd, 0, SEEK_CUR), 0);
}

TEST(loaded_file_data_is_written_with_its_neighbours)
{
    SCOPED struct evbuffer *buffer = buffer_for_sendfile();
    int fds[2], fd = pattern_file(FILE_SIZE);
    struct evbuffer_file_segment *segment =
        evbuffer_file_segment_new(fd, 10, 20, EVBUF_FS_DISABLE_SENDFILE);
    socket_pair(fds);
    evbuffer_add(buffer, pattern(), 10);
    evbuffer_add_file_segment(buffer, segment, 0, -1);
    evbuffer_file_segment_free(segment);
    CHECK_EQ(evbuffer_clear_flags(buffer, EVBUFFER_FLAG_DRAINS_TO_FD), 0);
    evbuffer_add_file(buffer, fd, 30, 30);
    CHECK_EQ(evbuffer_write(buffer, fds[0]), 60);
    check_received(fds[1], 0, 60);
}

DIFFERENCE(sendfile_obeys_the_limit_and_reports_eagain)
{
    SCOPED struct evbuffer *buffer = buffer_for_sendfile();
    int fds[2], written;
    socket_pair(fds);
    evbuffer_add_file(buffer, pattern_file(PATTERN_SIZE), 0, -1);
    CHECK_EQ(evbuffer_write_atmost(buffer, fds[0], 100), 100);
    check_received(fds[1], 0, 100);
    CHECK_EQ(setsockopt(fds[0], SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int)), 0);
    while ((written = evbuffer_write(buffer, fds[0])) > 0)
        continue;
    CHECK_EQ(written, -1);
    CHECK_EQ(socket_errno(), EAGAIN);
}

DIFFERENCE(unloaded_file_data_is_loaded_when_it_is_needed)
{
    SKIP_ON_WINDOWS("its files are not sockets");
    SCOPED struct evbuffer *buffer = buffer_for_sendfile(), *part = evbuffer_new();
    int log = open("log", O_RDWR | O_CREAT | O_APPEND, 0600);
    evbuffer_add_file(buffer, pattern_file(FILE_SIZE), 0, -1);
    CHECK_EQ(evbuffer_remove_buffer(buffer, part, 100), 100);
    check_pattern(part, 0, 100);

    /* The kernel refuses sendfile for a descriptor that appends. */
    CHECK_EQ(evbuffer_write(buffer, log), FILE_SIZE - 100);
    lseek(log, 0, SEEK_SET);
    check_received(log, 100, FILE_SIZE - 100);
}

DIFFERENCE(unloaded_file_data_that_cannot_be_read_gives_errors)
{
    SCOPED struct evbuffer *buffer = buffer_for_sendfile();
    char out[16];
    add_text(buffer, "head");
    evbuffer_add_file(buffer, pattern_file(5), 0, 10);
    add_text(buffer, "\n");
    CHECK_EQ(evbuffer_remove(buffer, out, sizeof out), -1);
    CHECK_PTR(evbuffer_pullup(buffer, -1), NULL);
    CHECK_PTR(evbuffer_readline(buffer), NULL);
    CHECK_EQ(evbuffer_get_length(buffer), 15);
    CHECK_EQ(evbuffer_remove(buffer, out, 4), 4);
}

static void count_release(UNUSED const struct evbuffer_file_segment *segment, UNUSED int flags, void *count)
{
    ++*(int *)count;
}

TEST(moving_part_of_a_mapped_file_does_not_keep_its_segment)
{
    SCOPED struct evbuffer *buffer = evbuffer_new(), *other = evbuffer_new();
    struct evbuffer_file_segment *segment = evbuffer_file_segment_new(pattern_file(FILE_SIZE), 0, FILE_SIZE, 0);
    int releases = 0;
    evbuffer_file_segment_add_cleanup_cb(segment, count_release, &releases);
    CHECK_EQ(evbuffer_add_file_segment(buffer, segment, 0, FILE_SIZE), 0);
    evbuffer_file_segment_free(segment);
    CHECK_EQ(evbuffer_remove_buffer(buffer, other, 1000), 1000);
    CHECK_EQ(evbuffer_drain(buffer, FILE_SIZE), 0);
    CHECK_EQ(releases, 1);
    CHECK_MEM(evbuffer_pullup(other, -1), pattern(), 1000);
}
