/*
 * Buffers: queues of bytes that are cheap to add to at the end and to take from at the front.
 *
 * The bytes lie in a chain of contiguous runs called extents, which can move from one buffer to
 * another, refer to the program's memory, or stand for part of a file, all without copying.
 *
 * A call that fails leaves its buffers as they were. Callbacks may change or free the buffer.
 *
 * Generated from src/capi/buffer/ by `make headers`.
 */

#ifndef EVENT2_BUFFER_H_INCLUDED_
#define EVENT2_BUFFER_H_INCLUDED_

#include <stdarg.h>
#include <sys/types.h>
#ifndef _WIN32
#include <sys/uio.h>
#endif

#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evbuffer;
struct evbuffer_cb_entry;
struct evbuffer_file_segment;
struct event_base;

/** An address and a length: `iov_base` and `iov_len`. */
#ifdef _WIN32
struct evbuffer_iovec {
    void *iov_base;
    size_t iov_len;
};
#else
#define evbuffer_iovec iovec
#define EVBUFFER_IOVEC_IS_NATIVE_
#endif

/**
 * A position in a buffer, from evbuffer_ptr_set() or a search.
 *
 * It may be copied, and needs no release. It survives appends; set it again after any other change.
 */
struct evbuffer_ptr {
    /** The offset from the front, or -1 for "not found". Do not assign to it. */
    ev_ssize_t pos;
    struct {
        void *chain;
        size_t pos_in_chain;
    } internal_;
};

/**
 * Promises that the buffer's bytes will only be written to a descriptor, so that files added to
 * it can stay on disk and go out through `sendfile`.
 */
#define EVBUFFER_FLAG_DRAINS_TO_FD 1

/** The callback runs. While this flag is clear it misses changes for good. */
#define EVBUFFER_CB_ENABLED 1

/** Close the descriptor when the segment goes. */
#define EVBUF_FS_CLOSE_ON_FREE 0x01

/** Load the segment by reading it. A file that shrinks while it is mapped raises SIGBUS. */
#define EVBUF_FS_DISABLE_MMAP 0x02

/** Load the segment at once, and never use `sendfile`. */
#define EVBUF_FS_DISABLE_SENDFILE 0x04

/** Says that only one thread uses the segment. It has no effect, as a segment needs no lock. */
#define EVBUF_FS_DISABLE_LOCKING 0x08

/** How evbuffer_ptr_set() takes its position. */
enum evbuffer_ptr_how {
    /** From the front of the buffer. The pointer need not be initialised. */
    EVBUFFER_PTR_SET,
    /** From where the pointer is now. */
    EVBUFFER_PTR_ADD
};

/** What ends a line. */
enum evbuffer_eol_style {
    /** Any run of CRs and LFs. Empty lines vanish, unless the run arrives in two parts. */
    EVBUFFER_EOL_ANY,
    /** An LF, with the CR before it if there is one. */
    EVBUFFER_EOL_CRLF,
    /** A CR and then an LF. */
    EVBUFFER_EOL_CRLF_STRICT,
    /** An LF. */
    EVBUFFER_EOL_LF,
    /** A zero byte. */
    EVBUFFER_EOL_NUL
};

/** Tells the program that a buffer has finished with memory that it lent. */
typedef void (*evbuffer_ref_cleanup_cb)(const void *data, size_t datalen, void *extra);

/** How a buffer has changed since its callbacks last ran. */
struct evbuffer_cb_info {
    /** Its length before the change. */
    size_t orig_size;
    /** The number of bytes added. */
    size_t n_added;
    /** The number of bytes removed. */
    size_t n_deleted;
};

/**
 * Runs after bytes are added to or removed from `buffer`. If it changes the buffer in turn, the
 * callbacks run again before that call returns.
 */
typedef void (*evbuffer_cb_func)(struct evbuffer *buffer,
                                 const struct evbuffer_cb_info *info,
                                 void *arg);

/** Tells the program that a segment has gone. `flags` are those that it was made with. */
typedef void (*evbuffer_file_segment_cleanup_cb)(const struct evbuffer_file_segment *seg,
                                                 int flags,
                                                 void *arg);

/** Returns a new, empty buffer for evbuffer_free(), or NULL if memory runs out. */
struct evbuffer *evbuffer_new(void);

/**
 * Frees a buffer and its bytes. Cleanup functions run, but change callbacks do not, except for
 * a deferred call that is already queued.
 *
 * Requires: `buf` is NULL or a live buffer, and is not used again.
 */
void evbuffer_free(struct evbuffer *buf);

/**
 * Makes a buffer safe to use from several threads. Its callbacks then run with the lock held.
 *
 * `lock` stays the caller's to free; with NULL the buffer makes its own. Returns 0, or -1 if the
 * buffer has a lock already or no lock callbacks are installed.
 *
 * Requires: `buf` is a live buffer. `lock` is NULL, or a recursive lock that outlives it.
 */
int evbuffer_enable_locking(struct evbuffer *buf, void *lock);

/**
 * Takes the buffer's lock, if it has one, so that several calls act as one.
 *
 * Requires: `buf` is a live buffer.
 */
void evbuffer_lock(struct evbuffer *buf);

/**
 * Undoes one evbuffer_lock().
 *
 * Requires: `buf` is a live buffer that this thread has locked.
 */
void evbuffer_unlock(struct evbuffer *buf);

/**
 * Turns on `EVBUFFER_FLAG_*` flags. Returns 0.
 *
 * Requires: `buf` is a live buffer.
 */
int evbuffer_set_flags(struct evbuffer *buf, uint64_t flags);

/**
 * Turns off `EVBUFFER_FLAG_*` flags. Returns 0.
 *
 * Requires: `buf` is a live buffer.
 */
int evbuffer_clear_flags(struct evbuffer *buf, uint64_t flags);

/**
 * Returns the number of bytes in the buffer.
 *
 * Requires: `buf` is a live buffer.
 */
size_t evbuffer_get_length(const struct evbuffer *buf);

/**
 * Returns the number of bytes in the first extent, which evbuffer_pullup() need not copy.
 *
 * Requires: `buf` is a live buffer.
 */
size_t evbuffer_get_contiguous_space(const struct evbuffer *buf);

/**
 * Makes calls fail that would add at the end or, if `at_front` is not 0, that would add, remove
 * or copy at the front. Freezing twice is the same as once. Returns 0.
 *
 * Requires: `buf` is a live buffer.
 */
int evbuffer_freeze(struct evbuffer *buf, int at_front);

/**
 * Undoes evbuffer_freeze() for the same end. Returns 0.
 *
 * Requires: `buf` is a live buffer.
 */
int evbuffer_unfreeze(struct evbuffer *buf, int at_front);

/**
 * Appends a copy of `datlen` bytes. Returns 0, or -1 if the end is frozen or memory runs out.
 *
 * Requires: `buf` is a live buffer, and `data` points to `datlen` bytes.
 */
int evbuffer_add(struct evbuffer *buf, const void *data, size_t datlen);

/**
 * Puts a copy of `size` bytes at the front. Returns 0, or -1 if the front is frozen or memory
 * runs out.
 *
 * Requires: `buf` is a live buffer, and `data` points to `size` bytes.
 */
int evbuffer_prepend(struct evbuffer *buf, const void *data, size_t size);

/**
 * Appends a copy of each vector's bytes. Returns the number of bytes added, which is 0 if the
 * end is frozen or memory runs out.
 *
 * Requires: `buffer` is a live buffer, and `vec` points to `n_vec` vectors of readable memory.
 */
size_t evbuffer_add_iovec(struct evbuffer *buffer, struct evbuffer_iovec *vec, int n_vec);

/**
 * evbuffer_add_printf() with its arguments in a va_list.
 *
 * Requires: `buf` is a live buffer, and `ap` is a `va_list` that suits the format.
 */
int evbuffer_add_vprintf(struct evbuffer *buf, const char *fmt, va_list ap);

/**
 * Moves all of `inbuf` to the end of `outbuf`, in constant time and without copying.
 *
 * Returns 0, or -1 if the front of `inbuf` or the end of `outbuf` is frozen.
 *
 * Requires: Both are live buffers.
 */
int evbuffer_add_buffer(struct evbuffer *outbuf, struct evbuffer *inbuf);

/**
 * Moves all of `src` to the front of `dst`, in constant time and without copying.
 *
 * Returns 0, or -1 if the front of either is frozen.
 *
 * Requires: Both are live buffers.
 */
int evbuffer_prepend_buffer(struct evbuffer *dst, struct evbuffer *src);

/**
 * Appends to `outbuf` the bytes that `inbuf` holds now, sharing their memory. Afterwards either
 * buffer may be changed or freed without affecting the other.
 *
 * Returns 0, or -1 if the end of `outbuf` is frozen, memory runs out, the two are the same, or
 * `inbuf` holds file data or bytes that it got from this function.
 *
 * Requires: Both are live buffers.
 */
int evbuffer_add_buffer_reference(struct evbuffer *outbuf, struct evbuffer *inbuf);

/**
 * Appends `datlen` bytes of the program's memory without copying them.
 *
 * `cleanupfn`, if not NULL, runs once when no buffer needs them any more. Returns 0, or -1,
 * without the cleanup, if the end is frozen or memory runs out.
 *
 * Requires: `outbuf` is a live buffer. The bytes stay readable until the cleanup would run.
 */
int evbuffer_add_reference(struct evbuffer *outbuf,
                           const void *data,
                           size_t datlen,
                           evbuffer_ref_cleanup_cb cleanupfn,
                           void *cleanupfn_arg);

/**
 * evbuffer_add_reference() for the `datlen` bytes at `data + offset`. The cleanup gets `data`
 * and `offset + datlen`. From libevent 2.2.
 *
 * Requires: `outbuf` is a live buffer. The bytes stay readable until the cleanup would run.
 */
int evbuffer_add_reference_with_offset(struct evbuffer *outbuf,
                                       const void *data,
                                       size_t offset,
                                       size_t datlen,
                                       evbuffer_ref_cleanup_cb cleanupfn,
                                       void *cleanupfn_arg);

/**
 * Sets aside contiguous room, so that adding `datlen` bytes needs no more memory.
 *
 * Returns 0, or -1 if memory runs out.
 *
 * Requires: `buf` is a live buffer.
 */
int evbuffer_expand(struct evbuffer *buf, size_t datlen);

/**
 * Describes room for at least `size` bytes at the end of the buffer, to be written to and then
 * passed to evbuffer_commit_space(). With one vector the room is contiguous.
 *
 * Any other change to the buffer cancels the reservation. Returns the number of vectors used, or
 * -1 if the end is frozen, memory runs out, `size` is negative or `n_vec` is below 1.
 *
 * Requires: `buf` is a live buffer, and `vec` has room for `n_vec` vectors.
 */
int evbuffer_reserve_space(struct evbuffer *buf,
                           ev_ssize_t size,
                           struct evbuffer_iovec *vec,
                           int n_vec);

/**
 * Appends room from evbuffer_reserve_space(). Shorten each `iov_len` to what was written, and
 * leave out any vectors at the end that were not used.
 *
 * Returns 0, or -1 if the end is frozen or the vectors do not match the reservation.
 *
 * Requires: `buf` is a live buffer, and `vec` points to `n_vecs` vectors whose bytes have been written.
 */
int evbuffer_commit_space(struct evbuffer *buf,
                          struct evbuffer_iovec *vec,
                          int n_vecs);

/**
 * Adds a callback, which runs before those added earlier.
 *
 * Returns a handle that is good until the callback is removed or the buffer is freed, or NULL if
 * `cb` is NULL or memory runs out.
 *
 * Requires: `buffer` is a live buffer.
 */
struct evbuffer_cb_entry *evbuffer_add_cb(struct evbuffer *buffer,
                                          evbuffer_cb_func cb,
                                          void *cbarg);

/**
 * Removes a callback by its handle. Returns 0, or -1 if the buffer has no such callback.
 *
 * Requires: `buffer` is a live buffer.
 */
int evbuffer_remove_cb_entry(struct evbuffer *buffer, struct evbuffer_cb_entry *ent);

/**
 * Removes the newest callback with this function and argument. Returns 0, or -1 if there is none.
 *
 * Requires: `buffer` is a live buffer.
 */
int evbuffer_remove_cb(struct evbuffer *buffer, evbuffer_cb_func cb, void *cbarg);

/**
 * Turns on `EVBUFFER_CB_*` flags of a callback. Returns 0.
 *
 * Requires: `buffer` is a live buffer, and `cb` is one of its callbacks.
 */
int evbuffer_cb_set_flags(struct evbuffer *buffer, struct evbuffer_cb_entry *cb, uint32_t flags);

/**
 * Turns off `EVBUFFER_CB_*` flags of a callback. Returns 0.
 *
 * Requires: `buffer` is a live buffer, and `cb` is one of its callbacks.
 */
int evbuffer_cb_clear_flags(struct evbuffer *buffer, struct evbuffer_cb_entry *cb, uint32_t flags);

/**
 * Makes the buffer's callbacks run from the loop of `base`, once for all the changes since they
 * last ran. Returns 0, or -1 if `base` is NULL or memory runs out.
 *
 * Requires: `buffer` is a live buffer, and `base` is NULL or a live base.
 */
int evbuffer_defer_callbacks(struct evbuffer *buffer, struct event_base *base);

/**
 * Appends `length` bytes of a file from `offset`, or the rest of it if `length` is -1.
 *
 * The buffer closes `fd` when it has finished with it. Returns 0, or -1 if the range is invalid,
 * the file cannot be loaded, the end is frozen or memory runs out. After a failure `fd` is
 * closed too, unless evbuffer_file_segment_new() would have returned NULL.
 *
 * Requires: `outbuf` is a live buffer.
 */
int evbuffer_add_file(struct evbuffer *outbuf, int fd, ev_off_t offset, ev_off_t length);

/**
 * Makes a segment, which any number of buffers can hold: `length` bytes of a file from `offset`,
 * or the rest of it if `length` is -1. `flags` are `EVBUF_FS_*`.
 *
 * Returns a reference for evbuffer_file_segment_free(). Returns NULL, leaving `fd` open, if the
 * range is invalid, memory runs out, or the segment is to be loaded at once and cannot be.
 */
struct evbuffer_file_segment *evbuffer_file_segment_new(int fd,
                                                        ev_off_t offset,
                                                        ev_off_t length,
                                                        unsigned int flags);

/**
 * Gives up the caller's reference. The segment goes when no buffer holds it either.
 *
 * Requires: `seg` is NULL, or a segment to which the caller has a reference.
 */
void evbuffer_file_segment_free(struct evbuffer_file_segment *seg);

/**
 * Sets the one function that runs when the segment has gone and its descriptor is closed.
 *
 * Requires: `seg` is a live segment.
 */
void evbuffer_file_segment_add_cleanup_cb(struct evbuffer_file_segment *seg,
                                          evbuffer_file_segment_cleanup_cb cb,
                                          void *arg);

/**
 * Appends `length` bytes from `offset` in a segment, or the rest of it if `length` is negative.
 *
 * Returns 0, or -1 if the range is not in the segment, the file cannot be loaded, the end is
 * frozen or memory runs out. A failure gives up the caller's reference to `seg`.
 *
 * Requires: `buf` is a live buffer, and `seg` is a segment to which the caller has a reference.
 */
int evbuffer_add_file_segment(struct evbuffer *buf,
                              struct evbuffer_file_segment *seg,
                              ev_off_t offset,
                              ev_off_t length);

/**
 * Reads once from any kind of descriptor, and appends the bytes. It asks for `howmuch`, or for
 * evbuffer_get_max_read() if that is less or `howmuch` is negative.
 *
 * Returns their number, 0 at end of file, or -1 with `errno` set or if the end is frozen.
 *
 * Requires: `buffer` is a live buffer.
 */
int evbuffer_read(struct evbuffer *buffer, evutil_socket_t fd, int howmuch);

/**
 * Writes once to any kind of descriptor, and removes what was written.
 *
 * Returns the number of bytes, or -1 with `errno` set. It also returns -1, leaving `errno` alone,
 * if the buffer is empty or its front is frozen. A write to a socket never raises `SIGPIPE`.
 *
 * Requires: `buffer` is a live buffer.
 */
int evbuffer_write(struct evbuffer *buffer, evutil_socket_t fd);

/**
 * evbuffer_write() for at most `howmuch` bytes, unless that is negative. 0 gives -1.
 *
 * Requires: `buffer` is a live buffer.
 */
int evbuffer_write_atmost(struct evbuffer *buffer, evutil_socket_t fd, ev_ssize_t howmuch);

/**
 * Sets the most that one evbuffer_read() takes. Returns 0, or -1 if `max` is above `INT_MAX` or
 * memory runs out. From libevent 2.2.
 *
 * Requires: `buf` is a live buffer.
 */
int evbuffer_set_max_read(struct evbuffer *buf, size_t max);

/**
 * Returns the most that one evbuffer_read() takes: at first 4096, or 16384 for a bufferevent's
 * input. From libevent 2.2.
 *
 * Requires: `buf` is a live buffer.
 */
size_t evbuffer_get_max_read(struct evbuffer *buf);

/**
 * Removes `len` bytes from the front, or all of them if there are fewer.
 *
 * Returns 0, or -1 if the front is frozen.
 *
 * Requires: `buf` is a live buffer.
 */
int evbuffer_drain(struct evbuffer *buf, size_t len);

/**
 * Copies up to `datlen` bytes from the front to `data`, and removes them.
 *
 * Returns their number, or -1 if the front is frozen.
 *
 * Requires: `buf` is a live buffer, and `data` has room for the bytes.
 */
int evbuffer_remove(struct evbuffer *buf, void *data, size_t datlen);

/**
 * Copies up to `datlen` bytes from the front to `data_out`, and leaves them in the buffer.
 *
 * Returns their number, or -1 if the front is frozen.
 *
 * Requires: `buf` is a live buffer, and `data_out` has room for the bytes.
 */
ev_ssize_t evbuffer_copyout(struct evbuffer *buf, void *data_out, size_t datlen);

/**
 * evbuffer_copyout() from `pos`, or from the front if that is NULL. It also returns -1 for a
 * position that was not found.
 *
 * Requires: `buf` is a live buffer, `pos` is NULL or a position in it, and `data_out` has room.
 */
ev_ssize_t evbuffer_copyout_from(struct evbuffer *buf,
                                 const struct evbuffer_ptr *pos,
                                 void *data_out,
                                 size_t datlen);

/**
 * Moves up to `datlen` bytes from the front of `src` to the end of `dst`. Only a last, partial
 * extent is copied.
 *
 * Returns their number, or -1 if either of those ends is frozen or memory runs out.
 *
 * Requires: Both are live buffers.
 */
int evbuffer_remove_buffer(struct evbuffer *src, struct evbuffer *dst, size_t datlen);

/**
 * Makes the first `size` bytes contiguous, or all of them if `size` is negative, and returns
 * their address. It is good until they are removed, or the next pullup copies them.
 *
 * Returns NULL if that is no bytes or more than there are, or if memory runs out.
 *
 * Requires: `buf` is a live buffer.
 */
unsigned char *evbuffer_pullup(struct evbuffer *buf, ev_ssize_t size);

/**
 * Describes in `vec_out` the extents that hold `len` bytes from `start_at`, or from the front if
 * that is NULL. The last may reach further. Do not write to them.
 *
 * Returns the number of extents, which may be more than the `n_vec` that were described. If `len`
 * is negative it describes as many as fit and returns that number, or counts all if `n_vec` is 0.
 *
 * Requires: `buffer` is a live buffer, `start_at` is NULL or a position in it, and `vec_out` has room for
 * `n_vec` vectors.
 */
int evbuffer_peek(struct evbuffer *buffer,
                  ev_ssize_t len,
                  struct evbuffer_ptr *start_at,
                  struct evbuffer_iovec *vec_out,
                  int n_vec);

/**
 * Moves `ptr` to a position up to and including the buffer's length.
 *
 * Returns 0, or -1 if that is beyond the end; `ptr->pos` is then -1.
 *
 * Requires: `buffer` is a live buffer. `ptr` is writable, and for `EVBUFFER_PTR_ADD` is a position in it.
 */
int evbuffer_ptr_set(struct evbuffer *buffer,
                     struct evbuffer_ptr *ptr,
                     size_t position,
                     enum evbuffer_ptr_how how);

/**
 * Finds the `len` bytes at `what`, from `start` or from the front if that is NULL.
 *
 * Returns the position of the first match, or one whose `pos` is -1.
 *
 * Requires: `buffer` is a live buffer, `what` points to `len` bytes, and `start` is NULL or a position.
 */
struct evbuffer_ptr evbuffer_search(struct evbuffer *buffer,
                                    const char *what,
                                    size_t len,
                                    const struct evbuffer_ptr *start);

/**
 * evbuffer_search() for a match that ends at or before `end`, unless that is NULL.
 *
 * Requires: As for evbuffer_search(), and `end` is NULL or a position.
 */
struct evbuffer_ptr evbuffer_search_range(struct evbuffer *buffer,
                                          const char *what,
                                          size_t len,
                                          const struct evbuffer_ptr *start,
                                          const struct evbuffer_ptr *end);

/**
 * Finds the end of a line, from `start` or from the front if that is NULL.
 *
 * Returns the position of the terminator, and stores its length in `eol_len_out` unless that is
 * NULL. If there is none, `pos` is -1 and the length is 0.
 *
 * Requires: `buffer` is a live buffer, and `start` is NULL or a position in it.
 */
struct evbuffer_ptr evbuffer_search_eol(struct evbuffer *buffer,
                                        struct evbuffer_ptr *start,
                                        size_t *eol_len_out,
                                        enum evbuffer_eol_style eol_style);

/**
 * Removes a line and its terminator, and returns the line as a C string for the caller to free.
 * Its length is stored in `n_read_out` unless that is NULL.
 *
 * Returns NULL, with a length of 0, if there is no whole line yet, the front is frozen or memory
 * runs out.
 *
 * Requires: `buffer` is a live buffer.
 */
char *evbuffer_readln(struct evbuffer *buffer,
                      size_t *n_read_out,
                      enum evbuffer_eol_style eol_style);

/**
 * Appends text, formatted as by printf(). A NUL follows it in memory, outside the buffer's length.
 *
 * Returns the number of bytes added, or -1 if the end is frozen, memory runs out or the format
 * is bad.
 */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_printf(struct evbuffer *buf, const char *fmt, ...) EVUTIL_PRINTF_FORMAT_(2, 3);

#ifdef __cplusplus
}
#endif

#endif
