#include <event2/buffer.h>

/** The number of bytes in a buffer. Unlike libevent 1.4's, it cannot be assigned to. */
#define EVBUFFER_LENGTH(x) evbuffer_get_length(x)
/** All of a buffer's bytes, made contiguous, or NULL if it is empty. */
#define EVBUFFER_DATA(x) evbuffer_pullup((x), -1)
