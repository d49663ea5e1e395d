#include <event2/event-config.h>
#include <event2/visibility.h>

/** Defined because evthread_use_pthreads() exists. */
#define EVTHREAD_USE_PTHREADS_IMPLEMENTED 1
