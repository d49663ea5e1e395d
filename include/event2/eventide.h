/*
 * Calls that Eventide has and libevent lacks. Test for them with `#ifdef EVENTIDE_VERSION`.
 *
 * Generated from src/capi/eventide/ by `make headers`.
 */

#ifndef EVENT2_EVENTIDE_H_INCLUDED_
#define EVENT2_EVENTIDE_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Returns Eventide's own version, as a static string. `event_get_version` gives libevent's. */
const char *eventide_version(void);

#ifdef __cplusplus
}
#endif

#endif
