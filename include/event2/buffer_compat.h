/*
 * The buffer functions of libevent 1.4. New programs have better ones in `event2/buffer.h`.
 *
 * Generated from src/capi/buffer_compat/ by `make headers`.
 */

#ifndef EVENT2_BUFFER_COMPAT_H_INCLUDED_
#define EVENT2_BUFFER_COMPAT_H_INCLUDED_

#include <event2/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evbuffer;

/** The number of bytes in a buffer. Unlike libevent 1.4's, it cannot be assigned to. */
#define EVBUFFER_LENGTH(x) evbuffer_get_length(x)
/** All of a buffer's bytes, made contiguous, or NULL if it is empty. */
#define EVBUFFER_DATA(x) evbuffer_pullup((x), -1)

/** Runs after a buffer's bytes change. */
typedef void (*evbuffer_cb)(struct evbuffer *buffer, size_t old_len, size_t new_len, void *arg);

/**
 * evbuffer_readln() with `EVBUFFER_EOL_ANY`. The caller frees the line.
 *
 * Requires: `buffer` is a live buffer.
 */
char *evbuffer_readline(struct evbuffer *buffer);

/**
 * Removes all of a buffer's callbacks, even a bufferevent's own, and then adds `cb` unless it is
 * NULL. Returns 0, or -1 if memory runs out.
 *
 * Requires: `buffer` is a live buffer.
 */
int evbuffer_setcb(struct evbuffer *buffer, evbuffer_cb cb, void *cbarg);

/**
 * Finds the `len` bytes at `what`, and makes the buffer contiguous up to their end.
 *
 * Returns the address of the first match, or NULL.
 *
 * Requires: `buffer` is a live buffer, and `what` points to `len` bytes.
 */
unsigned char *evbuffer_find(struct evbuffer *buffer, const unsigned char *what, size_t len);

#ifdef __cplusplus
}
#endif

#endif
