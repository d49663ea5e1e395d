/*
 * A scenario is a piece of real work, written as a careful program would write it: any call may
 * fail. Both ends of each conversation run on one base, so a fault can strike either.
 */
#ifndef FAULTS_SCENARIO_H
#define FAULTS_SCENARIO_H

#include "harness.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/event_struct.h>
#include <event2/listener.h>

struct scenario {
    const char *name;
    /* Sets the work going, and keeps whatever `stop` has to free. */
    void (*start)(void);
    void (*stop)(void);
    /* How many results it delivers when all goes well. */
    int results;
};

static struct event_base *base;
static const struct scenario *playing;
static int results;
static bool gave_up;
/* For each bufferevent that a scenario makes. */
static int stream_options = BEV_OPT_CLOSE_ON_FREE;
/* Every callback calls this last, when the scenario has no loose ends. */
static void (*at_callback)(void);

static inline void end_callback(void)
{
    if (at_callback)
        at_callback();
}

static inline void give_up(void)
{
    gave_up = true;
    event_base_loopbreak(base);
}

static inline void deliver_result(void)
{
    if (++results == playing->results)
        event_base_loopbreak(base);
}

#define NEED(condition)                                                                            \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            give_up();                                                                             \
            return;                                                                                \
        }                                                                                          \
    } while (0)

#define RELEASE(function, pointer) ((pointer) ? (void)function(pointer) : (void)0, (pointer) = NULL)

enum { PAYLOAD_SIZE = 20000 };

/* Bytes in which a loss, a repeat or a swap shows. */
static inline const char *payload(void)
{
    static char bytes[PAYLOAD_SIZE];
    if (!bytes[1])
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)(i + i / 251);
    return bytes;
}

/* A fault may cut the payload short, but what arrives has to be right. */
static inline bool holds_payload(struct evbuffer *buffer)
{
    static char bytes[PAYLOAD_SIZE + 1];
    ev_ssize_t length = evbuffer_copyout(buffer, bytes, sizeof bytes);
    CHECK(length >= 0 && length <= PAYLOAD_SIZE);
    CHECK(memcmp(bytes, payload(), length) == 0);
    return length == PAYLOAD_SIZE;
}

static inline void give_up_at_end(UNUSED struct bufferevent *bev, short what, UNUSED void *arg)
{
    if (!(what & BEV_EVENT_CONNECTED))
        give_up();
    end_callback();
}

static inline struct evconnlistener *listen_on_loopback(evconnlistener_cb on_accept)
{
    struct sockaddr_in any_port = loopback_address(0);
    int options = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_REUSEABLE;
    if (stream_options & BEV_OPT_THREADSAFE)
        options |= LEV_OPT_THREADSAFE;
    return evconnlistener_new_bind(base, on_accept, NULL, options, -1,
                                   (struct sockaddr *)&any_port, sizeof any_port);
}

static inline void on_impatience(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    event_base_loopbreak(base);
}

static struct event impatience;

static inline void run_for_at_most(int milliseconds)
{
    if (base && !gave_up && results < playing->results &&
        evtimer_add(&impatience, MS(milliseconds)) == 0)
        event_base_dispatch(base);
}

/* How long to wait for work that has to succeed, and for work that a fault may have stranded. */
enum { PATIENT = 25000, IMPATIENT = 30 };

static inline void begin(const struct scenario *scenario)
{
    playing = scenario;
    results = 0;
    gave_up = false;
    capture_log();
    if ((base = event_base_new())) {
        CHECK_EQ(evtimer_assign(&impatience, base, on_impatience, NULL), 0);
        scenario->start();
    }
}

/* Frees everything, and says whether the work was done. */
static inline bool end(void)
{
    bool succeeded = !gave_up && results == playing->results;
    if (base)
        playing->stop();
    RELEASE(event_base_free, base);
    return succeeded;
}

static inline bool play(const struct scenario *scenario, int patience)
{
    begin(scenario);
    run_for_at_most(patience);
    return end();
}

static inline int open_descriptors(void)
{
#ifdef _WIN32
    return open_handles();
#else
    int count = 0;
    for (int fd = 0; fd < 64; fd++)
        count += is_open(fd);
    return count;
#endif
}

/* For after `end`, in a test that began with count_allocations(). */
static inline void check_nothing_is_left(int descriptors, const char *fault, long position)
{
    int extra = open_descriptors() - descriptors;
    if (live_allocations() != 0 || extra != 0)
        FAIL("%s, with %s at %ld, left %ld blocks and %d descriptors", playing->name, fault,
             position, live_allocations(), extra);
}

#endif
