/* Reading from and writing to descriptors. */
#include "support.h"

#include <limits.h>

TEST(a_read_takes_at_most_4096_bytes)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    int fds[2];
    socket_pair(fds);
    CHECK_EQ(write(fds[1], pattern(), 9000), 9000);
    CHECK_EQ(evbuffer_read(buffer, fds[0], 0), 0);
    CHECK_EQ(evbuffer_read(buffer, fds[0], 10), 10);
    CHECK_EQ(evbuffer_read(buffer, fds[0], -1), 4096);
    CHECK_EQ(evbuffer_read(buffer, fds[0], 100000), 4096);
    CHECK_EQ(evbuffer_read(buffer, fds[0], -1), 798);
    CHECK_MEM(evbuffer_pullup(buffer, 9000), pattern(), 9000);
}

TEST(a_read_reports_errors_and_the_end_of_file)
{
    SCOPED struct evbuffer *buffer = buffer_of("kept");
    int fds[2];
    socket_pair(fds);
    evbuffer_add_cb(buffer, trace_change, "");
    CHECK_EQ(evbuffer_read(buffer, fds[0], -1), -1);
    CHECK_EQ(socket_errno(), EAGAIN);
    close(fds[1]);
    CHECK_EQ(evbuffer_read(buffer, fds[0], -1), 0);
    CHECK_EQ(evbuffer_read(buffer, fds[1], -1), -1);
    CHECK_EQ(socket_errno(), EBADF);
    CHECK_TRACE("");
    CHECK_HOLDS(buffer, "kept");
}

TEST(pipes_and_files_work_like_sockets)
{
    SCOPED struct evbuffer *buffer = buffer_of("through |a pipe");
    int fds[2];
    CHECK_EQ(pipe(fds), 0);
    evbuffer_add_cb(buffer, trace_change, "");
    CHECK_EQ(evbuffer_write(buffer, fds[1]), 14);
    CHECK_EQ(evbuffer_read(buffer, fds[0], -1), 14);
    CHECK_HOLDS(buffer, "through a pipe");
    CHECK_EQ(evbuffer_read(buffer, pattern_file(6), -1), 6);
    CHECK_TRACE("(14+0-14)(0+14-0)(14+6-0)");
}

TEST(a_read_takes_one_datagram_and_a_write_sends_one)
{
    SCOPED struct evbuffer *out = buffer_of("o|ne"), *in = evbuffer_new();
    int fds[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds), 0);
    CHECK_EQ(evbuffer_write(out, fds[0]), 3);
    CHECK_EQ(write(fds[0], "two", 3), 3);
    CHECK_EQ(evbuffer_read(in, fds[1], -1), 3);
    CHECK_HOLDS(in, "one");
}

TEST(a_write_obeys_its_limit)
{
    SCOPED struct evbuffer *buffer = buffer_of("abc|def|ghi");
    char received[16];
    int fds[2];
    socket_pair(fds);
    CHECK_EQ(evbuffer_write_atmost(buffer, fds[0], 1), 1);
    CHECK_EQ(evbuffer_write_atmost(buffer, fds[0], 4), 4);
    CHECK_HOLDS(buffer, "fghi");
    CHECK_EQ(evbuffer_write_atmost(buffer, fds[0], 99), 4);
    CHECK_EQ(read(fds[1], received, sizeof received), 9);
    CHECK_MEM(received, "abcdefghi", 9);
}

TEST(a_write_takes_at_most_128_extents)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    int fds[2];
    socket_pair(fds);
    for (int size = 1; size <= 100; size *= 100) {
        for (int i = 0; i < 200; i++)
            add_extent(buffer, pattern(), size);
        CHECK_EQ(evbuffer_write_atmost(buffer, fds[0], -1), 128 * size);
        CHECK_EQ(evbuffer_write(buffer, fds[0]), 72 * size);
    }
}

TEST(writing_nothing_fails_and_leaves_errno_alone)
{
    SCOPED struct evbuffer *empty = evbuffer_new(), *full = buffer_of("full");
    set_socket_errno(EDOM);
    CHECK_EQ(evbuffer_write(empty, STDERR_FILENO), -1);
    CHECK_EQ(evbuffer_write_atmost(full, STDERR_FILENO, 0), -1);
    CHECK_EQ(socket_errno(), EDOM);
}

TEST(short_writes_lose_nothing)
{
    SCOPED struct evbuffer *out = evbuffer_new(), *in = evbuffer_new();
    int fds[2];
    socket_pair(fds);
    for (int offset = 0; offset < PATTERN_SIZE; offset += 1 << 15)
        add_extent(out, pattern() + offset, 1 << 15);
    while (evbuffer_get_length(out) > 0) {
        /* TCP has room again only once the acknowledgement has come. */
        CHECK(evbuffer_write(out, fds[0]) > 0 || (ON_WINDOWS && socket_errno() == EAGAIN));
        while (evbuffer_read(in, fds[1], -1) > 0)
            continue;
    }
    CHECK_MEM(evbuffer_pullup(in, PATTERN_SIZE), pattern(), PATTERN_SIZE);
}

#ifndef _WIN32 /* it has no SIGPIPE */
static volatile sig_atomic_t raised;

static void note_signal(int number)
{
    raised = number;
}

/* Writes one extent, several, and a file left on disk. Returns how many raised SIGPIPE. */
static int signals_from_writing_to(int fd)
{
    struct evbuffer *buffers[] = {buffer_of("kept"), buffer_of("ke|pt"), buffer_of("kept"),
                                  evbuffer_new()};
    int signals = 0;
    add_extent(buffers[2], pattern(), 9000);
    evbuffer_set_flags(buffers[3], EVBUFFER_FLAG_DRAINS_TO_FD);
    evbuffer_add_file(buffers[3], pattern_file(9000), 0, 9000);
    signal(SIGPIPE, note_signal);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        size_t length = evbuffer_get_length(buffers[i]);
        raised = 0;
        CHECK_EQ(evbuffer_write(buffers[i], fd), -1);
        CHECK_EQ(errno, EPIPE);
        CHECK_EQ(evbuffer_get_length(buffers[i]), length);
        signals += raised == SIGPIPE;
        evbuffer_free(buffers[i]);
    }
    return signals;
}

TEST(writing_to_a_closed_pipe_raises_sigpipe_and_keeps_the_bytes)
{
    int fds[2];
    CHECK_EQ(pipe(fds), 0);
    close(fds[0]);
    CHECK_EQ(signals_from_writing_to(fds[1]), 4);
}

DIFFERENCE(writing_to_a_closed_socket_raises_no_sigpipe)
{
    int fds[2];
    sigset_t sigpipe, set;
    socket_pair(fds);
    close(fds[1]);
    CHECK_EQ(signals_from_writing_to(fds[0]), 0);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && !sigismember(&set, SIGPIPE));

    /* A program that blocks the signal finds none waiting, and keeps one of its own. */
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &sigpipe, NULL);
    for (int own = 0; own <= 1; own++) {
        if (own)
            raise(SIGPIPE);
        CHECK_EQ(signals_from_writing_to(fds[0]), 0);
        CHECK(sigpending(&set) == 0 && sigismember(&set, SIGPIPE) == own);
    }
}
#endif

#ifdef EVENTIDE_VERSION
EXTENSION(the_cap_on_a_read_can_be_changed)
{
    SKIP_ON_WINDOWS("its files are not sockets");
    SCOPED struct evbuffer *buffer = evbuffer_new();
    int fd = pattern_file(50000);
    CHECK_EQ(evbuffer_get_max_read(buffer), 4096);
    CHECK_EQ(evbuffer_set_max_read(buffer, 20000), 0);
    CHECK_EQ(evbuffer_set_max_read(buffer, (size_t)INT_MAX + 1), -1);
    CHECK_EQ(evbuffer_get_max_read(buffer), 20000);
    CHECK_EQ(evbuffer_read(buffer, fd, -1), 20000);
    CHECK_EQ(evbuffer_set_max_read(buffer, 5), 0);
    CHECK_EQ(evbuffer_read(buffer, fd, 100), 5);
    CHECK_EQ(evbuffer_set_max_read(buffer, INT_MAX), 0);
    CHECK_EQ(evbuffer_read(buffer, fd, -1), 29995);
    CHECK_MEM(evbuffer_pullup(buffer, 50000), pattern(), 50000);
}
#endif
