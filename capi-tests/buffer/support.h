/* Helpers for the tests of buffers. */
#ifndef BUFFER_SUPPORT_H
#define BUFFER_SUPPORT_H

#include "harness.h"

#include <event2/buffer.h>
#include <event2/buffer_compat.h>

enum { AT_END, AT_FRONT };

/* Frees a buffer at the end of its block. */
#define SCOPED __attribute__((cleanup(free_scoped)))

static inline void free_scoped(struct evbuffer **buffer)
{
    evbuffer_free(*buffer);
}

static inline void add_text(struct evbuffer *buffer, const char *text)
{
    CHECK_EQ(evbuffer_add(buffer, text, strlen(text)), 0);
}

/* Appends bytes as an extent of their own. */
static inline void add_extent(struct evbuffer *buffer, const void *bytes, size_t length)
{
    SCOPED struct evbuffer *piece = evbuffer_new();
    CHECK_EQ(evbuffer_add(piece, bytes, length), 0);
    CHECK_EQ(evbuffer_add_buffer(buffer, piece), 0);
}

/* A new buffer that holds `text`, in which each '|' starts a new extent. */
static inline struct evbuffer *buffer_of(const char *text)
{
    struct evbuffer *buffer = evbuffer_new();
    while (*text) {
        size_t length = strcspn(text, "|");
        add_extent(buffer, text, length);
        text += length + (text[length] == '|');
    }
    return buffer;
}

/* The bytes of a short buffer, with `separator` between extents. Good until the next call. */
static inline const char *joined(struct evbuffer *buffer, const char *separator)
{
    static char text[8192];
    struct evbuffer_iovec extents[64];
    int count = evbuffer_peek(buffer, -1, NULL, extents, COUNT_OF(extents));
    char *end = text;
    CHECK(evbuffer_get_length(buffer) < sizeof text / 2);
    for (int i = 0; i < count; i++) {
        if (extents[i].iov_len > 0)
            end = mempcpy(stpcpy(end, end == text ? "" : separator), extents[i].iov_base,
                          extents[i].iov_len);
    }
    *end = '\0';
    return text;
}

#define CHECK_HOLDS(buffer, text)                                                                  \
    (CHECK_STR(joined(buffer, ""), text), CHECK_EQ(evbuffer_get_length(buffer), strlen(text)))
#define CHECK_EXTENTS(buffer, text) CHECK_STR(joined(buffer, "|"), text)

enum { PATTERN_SIZE = 1 << 20 };

/* Bytes that show it when any are lost, repeated or reordered. */
static inline const char *pattern(void)
{
    static char bytes[PATTERN_SIZE];
    if (!bytes[0]) {
        for (unsigned i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)('a' + (i * 2654435761u >> 13) % 26);
    }
    return bytes;
}

/* An open file that holds the first `length` bytes of the pattern. */
static inline int pattern_file(size_t length)
{
    /* Windows cannot remove a file that is still open, so there the last one serves again. */
    static size_t last_length;
    if (unlink("pattern") == 0 || errno == ENOENT)
        write_file("pattern", pattern(), last_length = length);
    CHECK_EQ(last_length, length);
    int fd = open("pattern", O_RDONLY);
    CHECK(fd >= 0);
    return fd;
}

static inline struct evbuffer_ptr position(struct evbuffer *buffer, size_t offset)
{
    struct evbuffer_ptr at;
    CHECK_EQ(evbuffer_ptr_set(buffer, &at, offset, EVBUFFER_PTR_SET), 0);
    return at;
}

/* What callbacks have been called, in order. */
static char trace[1024] UNUSED;

#define TRACE(...) snprintf(strchr(trace, 0), sizeof trace - strlen(trace), __VA_ARGS__)
#define CHECK_TRACE(text) (CHECK_STR(trace, text), trace[0] = '\0')

/* Traces "name(length before + added - removed)". */
static inline void trace_change(struct evbuffer *buffer UNUSED, const struct evbuffer_cb_info *info,
                                void *name)
{
    TRACE("%s(%zu+%zu-%zu)", (char *)name, info->orig_size, info->n_added, info->n_deleted);
}

/* Traces "cleanup(the bytes)". */
static inline void trace_cleanup(const void *data, size_t length, void *arg UNUSED)
{
    TRACE("cleanup(%.*s)", (int)length, data ? (const char *)data : "");
}

/* Appends `text` by reference, with a cleanup that is traced. */
static inline int lend(struct evbuffer *buffer, const char *text)
{
    return evbuffer_add_reference(buffer, text, strlen(text), trace_cleanup, NULL);
}

#endif
