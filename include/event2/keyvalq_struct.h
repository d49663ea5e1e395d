/*
 * The layout of a list of headers or query parameters.
 *
 * It is a tail queue as in <sys/queue.h>, whose macros work on it; its link field is `next`.
 * Each entry, key and value is a separate block from the library's allocator.
 *
 * Generated from src/capi/keyvalq_struct/ by `make headers`.
 */

#ifndef EVENT2_KEYVALQ_STRUCT_H_INCLUDED_
#define EVENT2_KEYVALQ_STRUCT_H_INCLUDED_

#ifdef __cplusplus
extern "C" {
#endif

/** One name and its value. */
struct evkeyval {
    struct {
        struct evkeyval *tqe_next;
        struct evkeyval **tqe_prev;
    } next;

    char *key;
    char *value;
};

/** The head of the list. Prepare one of your own with TAILQ_INIT(). */
struct evkeyvalq {
    struct evkeyval *tqh_first;
    struct evkeyval **tqh_last;
};

#ifdef __cplusplus
}
#endif

#endif
