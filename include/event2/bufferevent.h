/*
 * Bufferevents: buffered I/O with callbacks.
 *
 * A bufferevent has an input and an output buffer, and moves bytes between them and a socket,
 * another bufferevent or a filter whenever it can. The read callback says that input has arrived,
 * the write callback that the output has drained, and the event callback reports everything else.
 *
 * Generated from src/capi/bufferevent/ by `make headers`.
 */

#ifndef EVENT2_BUFFEREVENT_H_INCLUDED_
#define EVENT2_BUFFEREVENT_H_INCLUDED_

#include <event2/visibility.h>
#include <event2/event-config.h>

#include <sys/types.h>

#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bufferevent;
struct bufferevent_rate_limit_group;
struct ev_token_bucket_cfg;
struct evbuffer;
struct evdns_base;
struct event_base;
struct evutil_addrinfo;
struct sockaddr;
struct timeval;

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

/** The event concerns reading. */
#define BEV_EVENT_READING 0x01

/** The event concerns writing. */
#define BEV_EVENT_WRITING 0x02

/** The stream has ended. */
#define BEV_EVENT_EOF 0x10

/** Something failed; `errno` says what. */
#define BEV_EVENT_ERROR 0x20

/** A timeout expired, and that direction has been disabled. */
#define BEV_EVENT_TIMEOUT 0x40

/** The connection has been made. */
#define BEV_EVENT_CONNECTED 0x80

/** A read or write callback. */
typedef void (*bufferevent_data_cb)(struct bufferevent *bev, void *ctx);

/** An event callback. `what` is a combination of the BEV_EVENT_* bits. */
typedef void (*bufferevent_event_cb)(struct bufferevent *bev, short what, void *ctx);

/**
 * Transforms bytes from the front of `src` onto the end of `dst`, adding about `dst_limit` at
 * most, or any number if that is -1.
 */
typedef enum bufferevent_filter_result (*bufferevent_filter_cb)(struct evbuffer *src,
                                                                struct evbuffer *dst,
                                                                ev_ssize_t dst_limit,
                                                                enum bufferevent_flush_mode mode,
                                                                void *ctx);

/**
 * Frees a bufferevent. No callback runs afterwards, and it is safe to call from one.
 *
 * Unsent output is discarded; see eventide_bufferevent_close() to send it first. With
 * BEV_OPT_CLOSE_ON_FREE the descriptor is closed shortly afterwards, by the loop or by
 * event_base_free().
 *
 * Requires: `bev` is a live bufferevent.
 */
void bufferevent_free(struct bufferevent *bev);

/**
 * Takes a reference, which keeps the bufferevent working even after bufferevent_free().
 *
 * Requires: `bev` is a live bufferevent.
 */
void bufferevent_incref(struct bufferevent *bev);

/**
 * Gives up a reference. Returns 1 if it was the last, and otherwise 0.
 *
 * Requires: `bev` is a live bufferevent, and the caller has a reference to it.
 */
int bufferevent_decref(struct bufferevent *bev);

/**
 * Takes the bufferevent's recursive lock, if it has one, and a reference.
 *
 * Requires: `bev` is a live bufferevent.
 */
void bufferevent_lock(struct bufferevent *bev);

/**
 * Undoes one bufferevent_lock().
 *
 * Requires: This thread has locked `bev`.
 */
void bufferevent_unlock(struct bufferevent *bev);

/**
 * Replaces the three callbacks, any of which may be NULL, and their last argument.
 *
 * Requires: `bev` is a live bufferevent, and the callbacks may be called with `cbarg`.
 */
void bufferevent_setcb(struct bufferevent *bev,
                       bufferevent_data_cb readcb,
                       bufferevent_data_cb writecb,
                       bufferevent_event_cb eventcb,
                       void *cbarg);

/**
 * Stores the callbacks and their argument through those pointers that are not NULL.
 *
 * Requires: `bev` is a live bufferevent, and each other pointer is NULL or writable.
 */
void bufferevent_getcb(struct bufferevent *bev,
                       bufferevent_data_cb *readcb_ptr,
                       bufferevent_data_cb *writecb_ptr,
                       bufferevent_event_cb *eventcb_ptr,
                       void **cbarg_ptr);

/**
 * Calls the read callback (EV_READ), the write callback (EV_WRITE) or both, enabled or not, if the
 * low watermarks allow.
 *
 * `options` are BEV_TRIG_* bits. Unless they or the bufferevent ask for deferral, the calls are
 * made before this returns.
 *
 * Requires: `bev` is a live bufferevent.
 */
void bufferevent_trigger(struct bufferevent *bev, short iotype, int options);

/**
 * Calls the event callback with `what`. `options` are as for bufferevent_trigger().
 *
 * Requires: `bev` is a live bufferevent.
 */
void bufferevent_trigger_event(struct bufferevent *bev, short what, int options);

/**
 * Enables reading (EV_READ), writing (EV_WRITE) or both, and restarts their timeouts. A new
 * bufferevent has only writing enabled.
 *
 * Returns 0, or -1 if the descriptor cannot be watched.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_enable(struct bufferevent *bev, short event);

/**
 * Disables reading (EV_READ), writing (EV_WRITE) or both. A connect in progress goes on.
 *
 * Returns 0 or -1.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_disable(struct bufferevent *bev, short event);

/**
 * Returns the enabled directions. Pauses for watermarks, rate limits and lookups do not show.
 *
 * Requires: `bev` is a live bufferevent.
 */
short bufferevent_get_enabled(struct bufferevent *bev);

/**
 * Sets how long reading and writing may go without progress, and restarts the running timers. NULL
 * or zero means for ever. The write timeout also limits connecting.
 *
 * On expiry that direction is disabled and the event callback gets BEV_EVENT_TIMEOUT. Returns 0 or
 * -1.
 *
 * Requires: `bev` is a live bufferevent, and each timeout is NULL or readable.
 */
int bufferevent_set_timeouts(struct bufferevent *bev,
                             const struct timeval *timeout_read,
                             const struct timeval *timeout_write);

/**
 * Sets the watermarks for reading (EV_READ), writing (EV_WRITE) or both. A high mark of 0 is none.
 *
 * The read callback waits until the input holds `lowmark` bytes, and reading pauses while it holds
 * `highmark`. The write callback waits until the output is down to `lowmark` bytes, and a filter
 * stacked on top pauses while it holds `highmark`.
 *
 * Requires: `bev` is a live bufferevent.
 */
void bufferevent_setwatermark(struct bufferevent *bev,
                              short events,
                              size_t lowmark,
                              size_t highmark);

/**
 * Stores one direction's watermarks through those pointers that are not NULL.
 *
 * Returns 0, or -1 unless `events` is exactly EV_READ or EV_WRITE.
 *
 * Requires: `bev` is a live bufferevent, and each other pointer is NULL or writable.
 */
int bufferevent_getwatermark(struct bufferevent *bev,
                             short events,
                             size_t *lowmark,
                             size_t *highmark);

/**
 * Sets the priority of the I/O and of deferred callbacks. Setting a descriptor or connecting
 * resets it.
 *
 * Returns 0, or -1 for a pair or filter, for a priority that the base lacks, or while the I/O is
 * active.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_priority_set(struct bufferevent *bev, int pri);

/**
 * Returns the priority.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_get_priority(const struct bufferevent *bev);

/**
 * Moves a socket bufferevent to `base`.
 *
 * Returns 0, or -1 for another kind or while I/O is pending.
 *
 * Requires: `base` and `bev` are live.
 */
int bufferevent_base_set(struct event_base *base, struct bufferevent *bev);

/**
 * Returns the base, or NULL if none has been named since bufferevent_new().
 *
 * Requires: `bev` is a live bufferevent.
 */
struct event_base *bufferevent_get_base(struct bufferevent *bev);

/**
 * Returns the input buffer, which the bufferevent owns. Take from its front, and do not add to it.
 *
 * Requires: `bev` is a live bufferevent.
 */
struct evbuffer *bufferevent_get_input(struct bufferevent *bev);

/**
 * Returns the output buffer, which the bufferevent owns. Add to its end, and do not take from it.
 *
 * Requires: `bev` is a live bufferevent.
 */
struct evbuffer *bufferevent_get_output(struct bufferevent *bev);

/**
 * Copies `size` bytes to the end of the output. The loop sends them later.
 *
 * Returns 0, or -1 if memory runs out.
 *
 * Requires: `bev` is a live bufferevent, and `data` has `size` bytes.
 */
int bufferevent_write(struct bufferevent *bev, const void *data, size_t size);

/**
 * Moves all of `buf` to the end of the output, without copying. Returns 0 or -1.
 *
 * Requires: `bev` and `buf` are live.
 */
int bufferevent_write_buffer(struct bufferevent *bev, struct evbuffer *buf);

/**
 * Moves up to `size` bytes from the front of the input to `data`, and returns how many.
 *
 * Requires: `bev` is a live bufferevent, and `data` has room for `size` bytes.
 */
size_t bufferevent_read(struct bufferevent *bev, void *data, size_t size);

/**
 * Moves all of the input to the end of `buf`, without copying. Returns 0 or -1.
 *
 * Requires: `bev` and `buf` are live.
 */
int bufferevent_read_buffer(struct bufferevent *bev, struct evbuffer *buf);

/**
 * Makes a filter or pair pass on what it holds for reading (EV_READ), writing (EV_WRITE) or both.
 * It does nothing to a socket.
 *
 * Returns 1 if a filter made progress, -1 if a pair has lost its partner, and otherwise 0.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_flush(struct bufferevent *bev, short iotype, enum bufferevent_flush_mode mode);

/**
 * Looks up `hostname` and connects to it as bufferevent_socket_connect() does. `family` is AF_INET,
 * AF_INET6 or AF_UNSPEC.
 *
 * If an address fails or times out, the next is tried, with the whole timeout again. If the last
 * fails too, `errno` is that of the first. A socket that the program gave is used for every address
 * of its family. One that the library made keeps its number, but not its options, when the family
 * changes.
 *
 * I/O and timeouts wait for the lookup, which blocks if `evdns_base` is NULL. If it fails, the
 * event callback gets BEV_EVENT_ERROR, perhaps before this returns, and
 * bufferevent_socket_get_dns_error() tells why. Freeing the bufferevent or giving it a descriptor
 * cancels the lookup.
 *
 * Returns 0, or -1 for another family, a port outside 1 to 65535, or want of memory.
 *
 * Requires: `bev` is a live bufferevent, `evdns_base` a live resolver or NULL, and `hostname` a C string.
 */
int bufferevent_socket_connect_hostname(struct bufferevent *bev,
                                        struct evdns_base *evdns_base,
                                        int family,
                                        const char *hostname,
                                        int port);

/**
 * Like bufferevent_socket_connect_hostname(), with the hints of evdns_getaddrinfo().
 *
 * Requires: As for that function, and `hints` is readable.
 */
int bufferevent_socket_connect_hostname_hints(struct bufferevent *bev,
                                              struct evdns_base *evdns_base,
                                              const struct evutil_addrinfo *hints,
                                              const char *hostname,
                                              int port);

/**
 * Makes a bufferevent on a socket, pipe or terminal, or on none yet if `fd` is -1. The descriptor
 * should be non-blocking. `options` are BEV_OPT_* bits.
 *
 * Returns NULL if memory runs out, or if the options need locks that have not been set up.
 *
 * Requires: `base` is a live base, or NULL for the current one.
 */
struct bufferevent *bufferevent_socket_new(struct event_base *base,
                                           evutil_socket_t fd,
                                           int options);

/**
 * Starts to connect, on a new non-blocking socket if the bufferevent has none. The event callback
 * then gets BEV_EVENT_CONNECTED or BEV_EVENT_ERROR. Output written meanwhile is sent once
 * connected.
 *
 * A NULL `address` says that the program has called connect() itself. Returns 0, or -1 with
 * `errno` set and no callback to come.
 *
 * Requires: `bev` is a live bufferevent, and `address` is NULL or has `socklen` bytes.
 */
int bufferevent_socket_connect(struct bufferevent *bev,
                               const struct sockaddr *address,
                               int socklen);

/**
 * Returns the EVUTIL_EAI_* code of the last attempt to connect by host name, or 0 if the name was
 * found.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_socket_get_dns_error(struct bufferevent *bev);

/**
 * Returns the descriptor, which for a filter is the underlying one's, or -1 if there is none.
 *
 * Requires: `bev` is a live bufferevent.
 */
evutil_socket_t bufferevent_getfd(struct bufferevent *bev);

/**
 * Goes on with another descriptor, or with none if `fd` is -1. Both buffers are kept, and the old
 * descriptor stays open.
 *
 * Returns 0, or -1 for a pair.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_setfd(struct bufferevent *bev, evutil_socket_t fd);

/**
 * Like bufferevent_setfd(), but closes the old descriptor, whatever the options.
 *
 * Returns 0, or -1 for a pair or if closing fails; the descriptor is then not replaced.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_replacefd(struct bufferevent *bev, evutil_socket_t fd);

/**
 * Makes two bufferevents, each of which reads what the other writes, and stores them in `pair[0]`
 * and `pair[1]`. Their callbacks are always deferred.
 *
 * Returns 0 or -1.
 *
 * Requires: `base` is a live base, and `pair` has room for two pointers.
 */
int bufferevent_pair_new(struct event_base *base, int options, struct bufferevent **pair);

/**
 * Returns the other end of a pair, or NULL if that has been freed or this is another kind.
 *
 * Requires: `bev` is a live bufferevent.
 */
struct bufferevent *bufferevent_pair_get_partner(struct bufferevent *bev);

/**
 * Stacks a bufferevent on `underlying`, whose callbacks it takes over. What that one reads passes
 * through `input_filter`, and what is written to the new one through `output_filter`. A NULL
 * filter leaves the bytes as they are.
 *
 * `free_context`, unless NULL, is called with `ctx` after the filter has been freed. Returns NULL
 * on failure, without calling it.
 *
 * Requires: `underlying` is a live bufferevent, and the functions may be called with `ctx`.
 */
struct bufferevent *bufferevent_filter_new(struct bufferevent *underlying,
                                           bufferevent_filter_cb input_filter,
                                           bufferevent_filter_cb output_filter,
                                           int options,
                                           void (*free_context)(void*),
                                           void *ctx);

/**
 * Returns the bufferevent that this one is stacked on, or NULL.
 *
 * Requires: `bev` is a live bufferevent.
 */
struct bufferevent *bufferevent_get_underlying(struct bufferevent *bev);

/**
 * Describes a rate limit: a bucket for each direction that gains its rate, in bytes, at every tick
 * and holds at most its burst. A NULL `tick_len` is one second.
 *
 * Returns NULL if a rate is 0 or above its burst, a burst is above EV_RATE_LIMIT_MAX, or the tick
 * is under a millisecond or over 24 days.
 *
 * Requires: `tick_len` is NULL or readable.
 */
struct ev_token_bucket_cfg *ev_token_bucket_cfg_new(size_t read_rate,
                                                    size_t read_burst,
                                                    size_t write_rate,
                                                    size_t write_burst,
                                                    const struct timeval *tick_len);

/**
 * Frees a description. Bufferevents that use it keep their limit.
 *
 * Requires: `cfg` is NULL or has not been freed.
 */
void ev_token_bucket_cfg_free(struct ev_token_bucket_cfg *cfg);

/**
 * Limits a socket or TLS bufferevent to `cfg`, or lifts the limit if that is NULL. A new bucket
 * starts with one tick's worth; an existing one keeps its level, up to the new burst.
 *
 * Returns 0 or -1.
 *
 * Requires: `bev` is a live bufferevent, and `cfg` is NULL or live.
 */
int bufferevent_set_rate_limit(struct bufferevent *bev, struct ev_token_bucket_cfg *cfg);

/**
 * Returns the description given to bufferevent_set_rate_limit(), or NULL.
 *
 * Requires: `bev` is a live bufferevent.
 */
const struct ev_token_bucket_cfg *bufferevent_get_token_bucket_cfg(const struct bufferevent *bev);

/**
 * Lets each read take up to `size` bytes, which may be more than the default. 0, or a size above
 * EV_SSIZE_MAX, restores the default. A longer datagram is an error, with errno EMSGSIZE.
 *
 * Returns 0 or -1.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_set_max_single_read(struct bufferevent *bev, size_t size);

/**
 * Returns the limit on each read, which is 16384 by default.
 *
 * Requires: `bev` is a live bufferevent.
 */
ev_ssize_t bufferevent_get_max_single_read(struct bufferevent *bev);

/**
 * Returns the level of the read bucket, which may be negative, or EV_SSIZE_MAX if there is no rate
 * limit.
 *
 * Requires: `bev` is a live bufferevent.
 */
ev_ssize_t bufferevent_get_read_limit(struct bufferevent *bev);

/**
 * Returns how many bytes the bucket, or else the limit on each read, and the group allow now.
 *
 * Requires: `bev` is a live bufferevent.
 */
ev_ssize_t bufferevent_get_max_to_read(struct bufferevent *bev);

/**
 * Takes `decr` from the read bucket, or adds to it if negative, and pauses or resumes to suit.
 *
 * Returns 0, or -1 if there is no rate limit.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_decrement_read_limit(struct bufferevent *bev, ev_ssize_t decr);

/**
 * Lets each write send up to `size` bytes, which may be more than the default. 0, or a size above
 * EV_SSIZE_MAX, restores the default.
 *
 * Returns 0 or -1.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_set_max_single_write(struct bufferevent *bev, size_t size);

/**
 * Returns the limit on each write, which is 16384 by default.
 *
 * Requires: `bev` is a live bufferevent.
 */
ev_ssize_t bufferevent_get_max_single_write(struct bufferevent *bev);

/**
 * Returns the level of the write bucket, which may be negative, or EV_SSIZE_MAX if there is no
 * rate limit.
 *
 * Requires: `bev` is a live bufferevent.
 */
ev_ssize_t bufferevent_get_write_limit(struct bufferevent *bev);

/**
 * Returns how many bytes the bucket, or else the limit on each write, and the group allow now.
 *
 * Requires: `bev` is a live bufferevent.
 */
ev_ssize_t bufferevent_get_max_to_write(struct bufferevent *bev);

/**
 * Takes `decr` from the write bucket, or adds to it if negative, and pauses or resumes to suit.
 *
 * Returns 0, or -1 if there is no rate limit.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_decrement_write_limit(struct bufferevent *bev, ev_ssize_t decr);

/**
 * Makes a group whose members share one rate limit, with a copy of `cfg`. Its timer keeps the loop
 * alive until it is freed.
 *
 * Returns NULL if memory runs out.
 *
 * Requires: `base` and `cfg` are live.
 */
struct bufferevent_rate_limit_group *bufferevent_rate_limit_group_new(struct event_base *base,
                                                                      const struct ev_token_bucket_cfg *cfg);

/**
 * Frees a group. Aborts unless every member has been removed or freed.
 *
 * Requires: `grp` is a live group.
 */
void bufferevent_rate_limit_group_free(struct bufferevent_rate_limit_group *grp);

/**
 * Gives the group a copy of `cfg`. The levels are kept, up to the new bursts. Returns 0 or -1.
 *
 * Requires: `grp` and `cfg` are live.
 */
int bufferevent_rate_limit_group_set_cfg(struct bufferevent_rate_limit_group *grp,
                                         const struct ev_token_bucket_cfg *cfg);

/**
 * Sets the least that a member may move at a time, however many share the bucket. It is 64 at
 * first, and counts for no more than the lower of the two rates.
 *
 * Returns 0, or -1 if `share` is above EV_SSIZE_MAX.
 *
 * Requires: `grp` is a live group.
 */
int bufferevent_rate_limit_group_set_min_share(struct bufferevent_rate_limit_group *grp,
                                               size_t share);

/**
 * Returns the level of the group's read bucket, which may be negative.
 *
 * Requires: `grp` is a live group.
 */
ev_ssize_t bufferevent_rate_limit_group_get_read_limit(struct bufferevent_rate_limit_group *grp);

/**
 * Takes `decr` from the group's read bucket, or adds to it if negative, and pauses or resumes the
 * members to suit. Returns 0.
 *
 * Requires: `grp` is a live group.
 */
int bufferevent_rate_limit_group_decrement_read(struct bufferevent_rate_limit_group *grp,
                                                ev_ssize_t decr);

/**
 * Returns the level of the group's write bucket, which may be negative.
 *
 * Requires: `grp` is a live group.
 */
ev_ssize_t bufferevent_rate_limit_group_get_write_limit(struct bufferevent_rate_limit_group *grp);

/**
 * Takes `decr` from the group's write bucket, or adds to it if negative, and pauses or resumes the
 * members to suit. Returns 0.
 *
 * Requires: `grp` is a live group.
 */
int bufferevent_rate_limit_group_decrement_write(struct bufferevent_rate_limit_group *grp,
                                                 ev_ssize_t decr);

/**
 * Stores the bytes that members have read and written through those pointers that are not NULL.
 *
 * Requires: `grp` is a live group, and each other pointer is NULL or writable.
 */
void bufferevent_rate_limit_group_get_totals(struct bufferevent_rate_limit_group *grp,
                                             uint64_t *total_read_out,
                                             uint64_t *total_written_out);

/**
 * Sets both totals to 0.
 *
 * Requires: `grp` is a live group.
 */
void bufferevent_rate_limit_group_reset_totals(struct bufferevent_rate_limit_group *grp);

/**
 * Makes the bufferevent a member of `grp`, and of no other group. A limit of its own still
 * applies.
 *
 * Returns 0 or -1.
 *
 * Requires: `bev` and `grp` are live.
 */
int bufferevent_add_to_rate_limit_group(struct bufferevent *bev,
                                        struct bufferevent_rate_limit_group *grp);

/**
 * Takes the bufferevent out of its group, if it is in one. Returns 0.
 *
 * Requires: `bev` is a live bufferevent.
 */
int bufferevent_remove_from_rate_limit_group(struct bufferevent *bev);

#ifdef __cplusplus
}
#endif

#endif
