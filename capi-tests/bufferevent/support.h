/*
 * A base, a bufferevent under test, and callbacks that write down what they are told.
 *
 * The record has one word for each callback: "r" or "w" with the length of the input or output,
 * or the names of the event's bits joined by "|".
 */
#ifndef BUFFEREVENT_SUPPORT_H
#define BUFFEREVENT_SUPPORT_H

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>
#include <event2/event.h>

#include <stdarg.h>

static struct event_base *base;
/* The bufferevent under test; a test that frees it sets this to NULL. */
static struct bufferevent *bev;
/* Its descriptor, and the other end of that. */
static int own_fd = -1, peer_fd = -1;

static char record[4096];
static int recorded_errno;

static inline PRINTF_LIKE(1, 2) void note(const char *format, ...)
{
    size_t used = strlen(record);
    if (used > sizeof record - 100)
        return;
    if (used > 0)
        record[used++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(record + used, sizeof record - used, format, arguments);
    va_end(arguments);
}

/* Checks the record, and starts a new one. */
#define CHECK_RECORD(expected) (CHECK_STR(record, expected), record[0] = '\0')

static inline size_t input_length(struct bufferevent *of)
{
    return evbuffer_get_length(bufferevent_get_input(of));
}

static inline size_t output_length(struct bufferevent *of)
{
    return evbuffer_get_length(bufferevent_get_output(of));
}

/* In each callback, `label` is NULL or a prefix that tells bufferevents apart. */
static inline void note_read(struct bufferevent *on, void *label)
{
    note("%sr%zu", label ? (char *)label : "", input_length(on));
}

static inline void note_write(struct bufferevent *on, void *label)
{
    note("%sw%zu", label ? (char *)label : "", output_length(on));
}

static inline void note_event(UNUSED struct bufferevent *on, short what, void *label)
{
    static const char *const names[] = {"reading", "writing", "4",       "8",
                                        "eof",     "error",   "timeout", "connected"};
    char text[80] = "";
    recorded_errno = socket_errno();
    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (what & 1 << bit)
            strcat(strcat(text, text[0] ? "|" : ""), names[bit]);
    note("%s%s", label ? (char *)label : "", text);
}

static inline void note_all(struct bufferevent *on, const char *label)
{
    bufferevent_setcb(on, note_read, note_write, note_event, (void *)label);
}

static inline void open_base(void)
{
    if (!base)
        base = event_base_new();
    CHECK(base);
}

/* For a test of an order that batched sends are allowed to change. */
static inline void send_singly(void)
{
    CHECK_EQ(unsetenv("EVENTIDE_IO_URING"), 0);
}

static inline void open_on(int fd, int options)
{
    open_base();
    bev = bufferevent_socket_new(base, fd, options);
    CHECK(bev);
    note_all(bev, NULL);
}

static inline void open_with(void (*make_pair)(int[2]), int options)
{
    int fds[2];
    make_pair(fds);
    own_fd = fds[0];
    peer_fd = fds[1];
    open_on(own_fd, options);
}

static inline void open_socket(int options)
{
    open_with(socket_pair, options);
}

static inline void free_bev(void)
{
    bufferevent_free(bev);
    bev = NULL;
}

static inline void close_all(void)
{
    if (bev)
        free_bev();
    /* The reference leaks a bufferevent whose deferred callback is still queued. */
    event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
    event_base_free(base);
    base = NULL;
}

/* ---- Running the loop ---- */

static inline int run_one_turn(void)
{
    return event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

/* Runs whatever can run without waiting. */
static inline int settle(void)
{
    return event_base_loop(base, EVLOOP_NONBLOCK);
}

static inline void run_for(int milliseconds)
{
    CHECK_EQ(event_base_loopexit(base, MS(milliseconds)), 0);
    CHECK_EQ(event_base_dispatch(base), 0);
}

#define RUN_UNTIL(condition)                                                                       \
    for (double limit_ = now_ms() + 8000; !(condition); run_for(1))                                \
        if (now_ms() > limit_)                                                                     \
            FAIL("never true: %s (record: %s)", #condition, record)

#define AWAIT_RECORD(expected)                                                                     \
    do {                                                                                           \
        RUN_UNTIL(strlen(record) >= strlen(expected));                                             \
        CHECK_RECORD(expected);                                                                    \
    } while (0)

/* ---- Data ---- */

enum { PATTERN_SIZE = 4 << 20 };

/* Bytes in which a loss, repeat or swap shows. */
static inline const char *pattern(void)
{
    static char bytes[PATTERN_SIZE];
    if (!bytes[0])
        for (uint32_t i = 0; i < PATTERN_SIZE; i++)
            bytes[i] = (char)(1 + (i * 2654435761u >> 24));
    return bytes;
}

static inline void write_pattern(struct bufferevent *to, size_t length)
{
    CHECK_EQ(bufferevent_write(to, pattern(), length), 0);
}

static inline void peer_sends(size_t length)
{
    CHECK_EQ(write(peer_fd, pattern(), length), length);
}

/* Reads what has reached the peer, checks that it continues the pattern, and returns the total. */
static inline size_t peer_has_received(void)
{
    static char bytes[65536];
    static size_t total;
    for (ssize_t count; (count = read(peer_fd, bytes, sizeof bytes)) > 0; total += count)
        CHECK_MEM(bytes, pattern() + total, count);
    return total;
}

/* Takes up to `most` bytes of input, and checks that they continue the pattern. */
static size_t taken;
static inline void take_input(struct bufferevent *from, size_t most)
{
    size_t count = most < input_length(from) ? most : input_length(from);
    if (count > 0)
        CHECK_MEM(evbuffer_pullup(bufferevent_get_input(from), count), pattern() + taken, count);
    taken += count;
    CHECK_EQ(evbuffer_drain(bufferevent_get_input(from), count), 0);
}

static inline void take_everything(struct bufferevent *from, UNUSED void *label)
{
    take_input(from, SIZE_MAX);
}

static inline void note_and_take(struct bufferevent *from, void *label)
{
    note_read(from, label);
    take_everything(from, label);
}

/* Writes to a non-blocking descriptor until it takes no more. */
static inline void fill_up(int fd)
{
    while (write(fd, pattern(), 4096) > 0)
        continue;
    /* On Windows every pair is TCP, where a late acknowledgement makes room again. */
    if (ON_WINDOWS && (sleep_ms(100), write(fd, pattern(), 4096) > 0))
        fill_up(fd);
}

static inline void reset_connection(int fd)
{
    struct linger at_once = {1, 0};
    CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once), 0);
    CHECK_EQ(close(fd), 0);
}

static inline void await_readable(int fd)
{
    CHECK_EQ(poll(&(struct pollfd){fd, POLLIN, 0}, 1, 8000), 1);
}

static inline bool is_pending(struct event *event)
{
    return event_pending(event, EV_READ | EV_WRITE | EV_TIMEOUT, NULL);
}

#endif
