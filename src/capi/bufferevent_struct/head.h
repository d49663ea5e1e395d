#include <event2/event-config.h>

#include <sys/types.h>

#include <event2/util.h>
#include <event2/event_struct.h>
#include <event2/bufferevent.h>

struct bufferevent_ops;

/** See bufferevent_setwatermark(). */
struct event_watermark {
    size_t low;
    size_t high;
};

struct bufferevent {
    struct event_base *ev_base;
    /** Private to the library. */
    const struct bufferevent_ops *be_ops;

    /** On a descriptor these wait for it; for a pair or filter they are only timers. */
    struct event ev_read;
    struct event ev_write;

    struct evbuffer *input;
    struct evbuffer *output;

    struct event_watermark wm_read;
    struct event_watermark wm_write;

    bufferevent_data_cb readcb;
    bufferevent_data_cb writecb;
    /** The event callback. */
    bufferevent_event_cb errorcb;
    void *cbarg;

    /** Zero for none. */
    struct timeval timeout_read;
    struct timeval timeout_write;

    /** EV_READ, EV_WRITE, both or neither. */
    short enabled;
};
