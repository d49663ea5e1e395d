#include <event2/visibility.h>
#include <event2/event-config.h>

#include <sys/types.h>

#include <event2/util.h>

/** The largest rate or burst of a token bucket. */
#define EV_RATE_LIMIT_MAX EV_SSIZE_MAX

/** Options for creating a bufferevent. */
enum bufferevent_options {
    /** Freeing it also closes its descriptor, or frees the bufferevent that it is stacked on. */
    BEV_OPT_CLOSE_ON_FREE = (1 << 0),
    /** It has a lock, so that several threads may use it. The lock is held during callbacks. */
    BEV_OPT_THREADSAFE = (1 << 1),
    /** Its callbacks are queued for the loop, never made from inside another call. */
    BEV_OPT_DEFER_CALLBACKS = (1 << 2),
    /** Its callbacks run without the lock. Needs BEV_OPT_DEFER_CALLBACKS. */
    BEV_OPT_UNLOCK_CALLBACKS = (1 << 3)
};

/** How hard bufferevent_flush() and a filter should try. */
enum bufferevent_flush_mode {
    /** As in ordinary running. */
    BEV_NORMAL = 0,
    /** Pass on everything that can be. */
    BEV_FLUSH = 1,
    /** Pass on everything: the stream ends here. */
    BEV_FINISHED = 2
};

/** Options for bufferevent_trigger() and bufferevent_trigger_event(). */
enum bufferevent_trigger_options {
    /** Call back whatever the low watermarks say. */
    BEV_TRIG_IGNORE_WATERMARKS = (1 << 16),
    /** Call back from the loop. */
    BEV_TRIG_DEFER_CALLBACKS = BEV_OPT_DEFER_CALLBACKS
};

/** What a filter function returns. */
enum bufferevent_filter_result {
    /** It made progress, and may be called again at once. */
    BEV_OK = 0,
    /** It can do nothing until more bytes come. */
    BEV_NEED_MORE = 1,
    /** It failed. This stops the filtering, and is not reported to the event callback. */
    BEV_ERROR = 2
};
