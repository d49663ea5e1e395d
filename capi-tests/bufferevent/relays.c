/*
 * Random programs of one shape, in a loop that runs freely:
 *
 *     source ──socket──▶ inlet → outlet ──socket──▶ sink
 *
 * Each works on libevent whatever the timing. So on either library every byte arrives, in order and
 * before the end; no input passes its high watermark; and a source that refills its output from
 * the write callback is never found with none. A failure names its seed.
 */
#include "harness.h"

#include "support.h"

enum { SEEDS = 60, MOST_RELAYS = 8 };

static unsigned seed;
static uint64_t random_state;

#define EXPECT(condition) ((condition) ? (void)0 : FAIL("seed %u: %s", seed, #condition))

static size_t below(size_t bound)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (random_state >> 33) % bound;
}

#define ONE_OF(...) ((size_t[]){__VA_ARGS__}[below(COUNT_OF(((size_t[]){__VA_ARGS__})))])

static struct {
    size_t relays, total;
    /* The most that one callback of the source adds, and that one of the others takes. */
    size_t refill, inlet_takes, sink_takes;
    /* The inlet is switched off while the outlet holds this much. */
    size_t backlog;
    size_t high_watermark;
    bool tcp, deferred, priorities, rate_limited, acknowledged, interrupted;
} plan;

static void draw_plan(void)
{
    random_state = seed;
    plan.relays = ONE_OF(1, 1, 3, MOST_RELAYS);
    plan.refill = ONE_OF(1000, 16384, 65536, 100000, PATTERN_SIZE);
    plan.inlet_takes = ONE_OF(PAGE, PATTERN_SIZE);
    plan.sink_takes = ONE_OF(PAGE, PAGE + 904, PATTERN_SIZE);
    plan.backlog = ONE_OF(1, 20000, 300000);
    plan.high_watermark = ONE_OF(0, 0, 1000, 16384, 100000);
    /* Small pieces take long, and need few bytes to show what they can. */
    bool is_slow = plan.refill < PAGE || (plan.high_watermark && plan.high_watermark < PAGE);
    plan.total = (is_slow ? 50000 : ONE_OF(70000, 400000, 800000)) / plan.relays;
    plan.tcp = below(2);
    plan.deferred = below(3) == 0;
    plan.priorities = below(4) == 0;
    plan.rate_limited = below(6) == 0;
    plan.acknowledged = below(3) == 0;
    plan.interrupted = below(3) == 0;
}

static struct relay {
    struct bufferevent *source, *inlet, *outlet, *sink;
    size_t sent, received;
    bool inlet_has_ended;
} relays[MOST_RELAYS];

static size_t unfinished;
static struct ev_token_bucket_cfg *rate;
static struct event *inspection;

static void end_output_if_sent(struct bufferevent *of)
{
    if (output_length(of) == 0)
        shutdown(bufferevent_getfd(of), SHUT_WR);
}

static void inspect_sources(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    /* Between a write and its deferred callback the output is empty on libevent too. */
    for (size_t i = 0; i < plan.relays && !plan.deferred; i++)
        EXPECT(relays[i].sent == plan.total || output_length(relays[i].source) > 0);
}

/* What every read callback does first. */
static void look_around(struct bufferevent *reader)
{
    EXPECT(!plan.high_watermark || input_length(reader) <= plan.high_watermark);
    if (plan.interrupted && below(10) == 0)
        below(2) ? event_base_loopbreak(base) : event_base_loopexit(base, NULL);
    if (below(4) == 0)
        event_add(inspection, &(struct timeval){0, 1});
}

static void source_can_write(struct bufferevent *source, void *arg)
{
    struct relay *relay = arg;
    size_t left = plan.total - relay->sent, count = left < plan.refill ? left : plan.refill;
    EXPECT(bufferevent_write(source, pattern() + relay->sent, count) == 0);
    relay->sent += count;
    end_output_if_sent(source);
}

static void source_has_read(struct bufferevent *source, UNUSED void *relay)
{
    look_around(source);
    evbuffer_drain(bufferevent_get_input(source), input_length(source));
}

static void inlet_has_read(struct bufferevent *inlet, void *arg)
{
    struct relay *relay = arg;
    look_around(inlet);
    evbuffer_remove_buffer(bufferevent_get_input(inlet), bufferevent_get_output(relay->outlet),
                           plan.inlet_takes);
    if (output_length(relay->outlet) >= plan.backlog)
        bufferevent_disable(inlet, EV_READ);
    if (plan.acknowledged)
        bufferevent_write(inlet, "k", 1);
}

static void outlet_can_write(struct bufferevent *outlet, void *arg)
{
    struct relay *relay = arg;
    if (relay->inlet_has_ended)
        end_output_if_sent(outlet);
    else
        bufferevent_enable(relay->inlet, EV_READ);
}

static void sink_has_read(struct bufferevent *sink, void *arg)
{
    static char bytes[PATTERN_SIZE];
    struct relay *relay = arg;
    look_around(sink);
    size_t count = bufferevent_read(sink, bytes, plan.sink_takes);
    EXPECT(memcmp(bytes, pattern() + relay->received, count) == 0);
    relay->received += count;
}

static void on_end(struct bufferevent *on, short what, void *arg)
{
    struct relay *relay = arg;
    EXPECT(what == (BEV_EVENT_READING | BEV_EVENT_EOF));
    EXPECT(input_length(on) == 0);
    if (on == relay->inlet) {
        relay->inlet_has_ended = true;
        end_output_if_sent(relay->outlet);
        return;
    }
    EXPECT(on == relay->sink && relay->received == plan.total);
    if (--unfinished == 0)
        event_base_loopbreak(base);
}

static struct bufferevent *open_end(int fd, bufferevent_data_cb on_read,
                                    bufferevent_data_cb on_write, struct relay *relay)
{
    int options = BEV_OPT_CLOSE_ON_FREE | (plan.deferred ? BEV_OPT_DEFER_CALLBACKS : 0);
    struct bufferevent *end = bufferevent_socket_new(base, fd, options);
    EXPECT(end);
    bufferevent_setcb(end, on_read, on_write, on_end, relay);
    bufferevent_setwatermark(end, EV_READ, 0, plan.high_watermark);
    if (plan.priorities)
        EXPECT(bufferevent_priority_set(end, below(3)) == 0);
    if (plan.rate_limited && below(2))
        EXPECT(bufferevent_set_rate_limit(end, rate) == 0);
    bufferevent_enable(end, EV_READ);
    return end;
}

static void open_relay(struct relay *relay)
{
    int first[2], second[2];
    (plan.tcp ? tcp_pair : socket_pair)(first);
    (plan.tcp ? tcp_pair : socket_pair)(second);
    *relay = (struct relay){0};
    relay->source = open_end(first[0], source_has_read, source_can_write, relay);
    relay->inlet = open_end(first[1], inlet_has_read, NULL, relay);
    relay->outlet = open_end(second[0], NULL, outlet_can_write, relay);
    relay->sink = open_end(second[1], sink_has_read, NULL, relay);
    bufferevent_setwatermark(relay->outlet, EV_WRITE, plan.backlog / 2, 0);
    source_can_write(relay->source, relay);
}

static void close_relay(struct relay *relay)
{
    bufferevent_free(relay->source);
    bufferevent_free(relay->inlet);
    bufferevent_free(relay->outlet);
    bufferevent_free(relay->sink);
}

static void give_up(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    FAIL("seed %u: stalled with %zu relays unfinished", seed, unfinished);
}

static void run_plan(void)
{
    open_base();
    if (plan.priorities)
        event_base_priority_init(base, 3);
    struct event *deadline = evtimer_new(base, give_up, NULL);
    inspection = evtimer_new(base, inspect_sources, NULL);
    event_add(deadline, MS(20000));
    for (unfinished = 0; unfinished < plan.relays; unfinished++)
        open_relay(&relays[unfinished]);
    while (unfinished > 0)
        EXPECT(event_base_dispatch(base) == 0);
    for (size_t i = 0; i < plan.relays; i++)
        close_relay(&relays[i]);
    event_free(inspection);
    event_free(deadline);
    settle();
    close_all();
}

TEST(random_relays_deliver_every_byte_before_the_end)
{
    rate = ev_token_bucket_cfg_new(100000, 400000, 100000, 400000, MS(1));
    for (seed = 1; seed <= (under_valgrind() || ON_WINDOWS ? SEEDS / 10 : SEEDS); seed++) {
        draw_plan();
        run_plan();
    }
    ev_token_bucket_cfg_free(rate);
}
