/* libevent 1.4's header for HTTP. */
#ifndef EVENT1_EVHTTP_H_INCLUDED_
#define EVENT1_EVHTTP_H_INCLUDED_

#include <event.h>

#include <event2/http.h>
#include <event2/http_compat.h>
#include <event2/http_struct.h>

#endif
