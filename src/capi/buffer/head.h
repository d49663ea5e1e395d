#include <stdarg.h>
#include <sys/types.h>
#ifndef _WIN32
#include <sys/uio.h>
#endif

#include <event2/util.h>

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
