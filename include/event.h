/* libevent 1.4's main header: events, buffers, bufferevents and tags, with their layouts. */
#ifndef EVENT1_EVENT_H_INCLUDED_
#define EVENT1_EVENT_H_INCLUDED_

#include <evutil.h>

#include <event2/event.h>
#include <event2/event_compat.h>
#include <event2/event_struct.h>

#include <event2/buffer.h>
#include <event2/buffer_compat.h>

#include <event2/bufferevent.h>
#include <event2/bufferevent_compat.h>
#include <event2/bufferevent_struct.h>

#include <event2/tag.h>
#include <event2/tag_compat.h>

#endif
