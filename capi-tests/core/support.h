/* What the core's tests share: one base, and probes, which are events that record their calls. */
#ifndef CORE_SUPPORT_H
#define CORE_SUPPORT_H

#include "harness.h"

#include <event2/event.h>
#include <event2/event_struct.h>

#define ALL_BITS (EV_TIMEOUT | EV_READ | EV_WRITE | EV_SIGNAL | EV_CLOSED)
#define SECONDS(seconds) (&(struct timeval){(seconds), 0})
/* A timeout that no test waits for. */
#define AN_HOUR SECONDS(3600)

/* ---- The base ---- */

/* Freed when the test ends. */
static struct event_base *base;

struct probe {
    struct event event;
    char name;
    int calls;
    /* The arguments of the last call. */
    evutil_socket_t fd;
    short what;
    /* Runs at the end of each call, with `other` for its own use. */
    void (*action)(struct probe *);
    struct probe *other;
};

static struct probe probes[64];
static size_t probes_used;
/* The names of the probes that have run, in order. */
static char trace[4096];

__attribute__((destructor)) static inline void free_base(void)
{
    if (base)
        event_base_free(base);
    base = NULL;
}

/* Makes `fresh` the test's base, and forgets the old one with its probes and trace. */
static inline void start_on(struct event_base *fresh)
{
    CHECK(fresh);
    free_base();
    base = fresh;
    probes_used = 0;
    trace[0] = '\0';
}

/* Starts on the back end that the environment picks. */
static inline void start(void)
{
    start_on(event_base_new());
}

static inline void start_with_config(struct event_config *config)
{
    start_on(event_base_new_with_config(config));
    event_config_free(config);
}

static inline void start_with_flags(int flags)
{
    struct event_config *config = event_config_new();
    CHECK_EQ(event_config_set_flag(config, flags), 0);
    start_with_config(config);
}

enum backend {
    EPOLL = 1,
    CHANGELIST = 2,
    POLL = 4,
    SELECT = 8,
    /* These three exist only on the models. */
    KQUEUE = 16,
    EVPORT = 32,
    DEVPOLL = 64,
    /* These two exist only on Windows. */
    WIN32_SELECT = 128,
    WEPOLL = 256,
    ANY_BACKEND = 511,
};

static inline const char *method_name(enum backend backend)
{
    static const char *const names[] = {"epoll",  "epoll",  "poll",   "select",
                                        "kqueue", "evport", "devpoll", "win32", "wepoll"};
    return names[__builtin_ctz(backend)];
}

static inline bool start_backend(enum backend backend)
{
    if (backend < WIN32_SELECT)
        SKIP_ON_WINDOWS("it has no epoll");
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
    if (backend == CHANGELIST)
        event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);
    for (const char **method = event_get_supported_methods(); *method; method++)
        if (strcmp(*method, method_name(backend)) != 0)
            event_config_avoid_method(config, *method);
    start_with_config(config);
    return true;
}

static inline bool is_under_test(enum backend backend)
{
    if (ON_WINDOWS)
        return backend == WIN32_SELECT || (backend == WEPOLL && LIBEVENT_VERSION_NUMBER >= 0x02020000);
    return on_model(NULL) ? on_model(method_name(backend)) : backend <= SELECT;
}

/* Runs the next statement on a new base for each of `backends`, whatever EVENT_NO* says. */
#define ON_EACH(backends)                                                                          \
    for (enum backend backend = EPOLL; backend <= WEPOLL; backend *= 2)                           \
        if ((backend & (backends)) && is_under_test(backend) && start_backend(backend))

static inline int run(void)
{
    return event_base_dispatch(base);
}

/* Waits until something has run. */
static inline int run_once(void)
{
    return event_base_loop(base, EVLOOP_ONCE);
}

/* Runs what is ready now. */
static inline int turn(void)
{
    return event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

static inline int count_added(void)
{
    return event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED);
}

/* ---- Probes ---- */

static inline void note(char name)
{
    size_t length = strlen(trace);
    if (length + 1 < sizeof trace)
        memcpy(trace + length, (char[]){name, '\0'}, 2);
}

/* The callback of every probe. */
static inline void record(evutil_socket_t fd, short what, void *arg)
{
    struct probe *probe = arg;
    probe->calls++;
    probe->fd = fd;
    probe->what = what;
    note(probe->name);
    if (probe->action)
        probe->action(probe);
}

/* An idle probe. It lasts as long as the base. */
static inline struct probe *new_probe(char name, evutil_socket_t fd, short what)
{
    CHECK(probes_used < COUNT_OF(probes));
    struct probe *probe = &probes[probes_used++];
    *probe = (struct probe){.name = name};
    CHECK_EQ(event_assign(&probe->event, base, fd, what, record, probe), 0);
    return probe;
}

static inline struct probe *add(struct probe *probe, const struct timeval *timeout)
{
    CHECK_EQ(event_add(&probe->event, timeout), 0);
    return probe;
}

static inline void delete(struct probe *probe)
{
    CHECK_EQ(event_del(&probe->event), 0);
}

static inline struct probe *activate(struct probe *probe)
{
    event_active(&probe->event, EV_READ, 1);
    return probe;
}

/* A probe that only event_active() or a timeout can run. */
static inline struct probe *idle(char name)
{
    return new_probe(name, -1, 0);
}

static inline struct probe *timer(char name, const struct timeval *timeout)
{
    return add(idle(name), timeout);
}

static inline struct probe *watch(char name, evutil_socket_t fd, short what)
{
    return add(new_probe(name, fd, what), NULL);
}

static inline struct probe *at_priority(int priority, struct probe *probe)
{
    CHECK_EQ(event_priority_set(&probe->event, priority), 0);
    return probe;
}

static inline struct probe *then(struct probe *probe, void (*action)(struct probe *),
                                 struct probe *other)
{
    probe->action = action;
    probe->other = other;
    return probe;
}

static inline int pending(const struct probe *probe)
{
    return event_pending(&probe->event, ALL_BITS, NULL);
}

static inline int flags_of(const struct probe *probe)
{
    return probe->event.ev_evcallback.evcb_flags;
}

/* ---- Actions ---- */

static inline void break_loop(UNUSED struct probe *probe)
{
    CHECK_EQ(event_base_loopbreak(base), 0);
}

static inline void activate_other(struct probe *probe)
{
    activate(probe->other);
}

static inline void delete_other(struct probe *probe)
{
    delete(probe->other);
}

static inline void delete_after_three_calls(struct probe *probe)
{
    if (probe->calls == 3)
        delete(probe);
}

/* ---- Descriptors ---- */

static inline void send_byte(int fd)
{
    CHECK_EQ(write(fd, "x", 1), 1);
}

static inline void receive_byte(int fd)
{
    CHECK_EQ(read(fd, &(char){0}, 1), 1);
}

/* A socket with nothing to read. Its peer stays open until the test ends. */
static inline int quiet_socket(void)
{
    int fds[2];
    socket_pair(fds);
    return fds[0];
}

/* A socket that is both readable and writable. */
static inline int ready_socket(void)
{
    int fds[2];
    socket_pair(fds);
    send_byte(fds[1]);
    return fds[0];
}

/* ---- Repeatable randomness ---- */

static uint64_t random_state;

static inline uint64_t random_below(uint64_t limit)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (random_state >> 16) % limit;
}

/* ---- Time and the log ---- */

static inline int64_t microseconds(const struct timeval *time)
{
    return time->tv_sec * INT64_C(1000000) + time->tv_usec;
}

static inline int64_t wall_clock(void)
{
    struct timeval now;
    CHECK_EQ(gettimeofday(&now, NULL), 0);
    return microseconds(&now);
}

/* How long the probe's timeout has yet to run, to the nearest millisecond. */
static inline int64_t ms_left(const struct probe *probe)
{
    struct timeval deadline;
    CHECK_EQ(event_pending(&probe->event, EV_TIMEOUT, &deadline), EV_TIMEOUT);
    return (microseconds(&deadline) - wall_clock() + 500) / 1000;
}

/* Checks that the library warns while `statement` runs. */
#define CHECK_WARNS(statement)                                                                     \
    do {                                                                                           \
        capture_log();                                                                             \
        statement;                                                                                 \
        CHECK_EQ(captured_severity(), EVENT_LOG_WARN);                                             \
    } while (0)

#endif
