#include <event2/event-config.h>
#include <event2/visibility.h>

#ifdef _WIN32
/** Defined because evthread_use_windows_threads() exists. */
#define EVTHREAD_USE_WINDOWS_THREADS_IMPLEMENTED 1
#else
/** Defined because evthread_use_pthreads() exists. */
#define EVTHREAD_USE_PTHREADS_IMPLEMENTED 1
#endif
