/*
 * The forms that the message macros of event2/rpc.h had in libevent 1.4.
 *
 * Generated from src/capi/rpc_compat/ by `make headers`.
 */

#ifndef EVENT2_RPC_COMPAT_H_INCLUDED_
#define EVENT2_RPC_COMPAT_H_INCLUDED_

#ifdef __cplusplus
extern "C" {
#endif

/* These pass on any number of arguments, which needs GNU C. */
#if defined(__GNUC__) && !defined(__STRICT_ANSI__)
#undef EVTAG_ASSIGN
#undef EVTAG_GET
#define EVTAG_ASSIGN(msg, member, args...) (msg)->base->member##_assign((msg), ##args)
#define EVTAG_GET(msg, member, args...) (msg)->base->member##_get((msg), ##args)
#define EVTAG_ADD(msg, member, args...) (msg)->base->member##_add((msg), ##args)
#endif

/** The number of elements in an array. */
#define EVTAG_LEN(msg, member) ((msg)->member##_length)

#ifdef __cplusplus
}
#endif

#endif
