#include <stdarg.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <event2/util.h>

/** An address and a length: `iov_base` and `iov_len`. */
#define evbuffer_iovec iovec
#define EVBUFFER_IOVEC_IS_NATIVE_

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
