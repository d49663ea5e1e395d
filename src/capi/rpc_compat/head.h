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
