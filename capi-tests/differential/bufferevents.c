/*
 * Stacks of filters on the two ends of a pair, or on a socket whose peer is the driver.
 * Every action is also taken from inside callbacks, and every callback and filter call is traced.
 * Bulk data, and the watermarks under which libevent strands bytes, are left to streams.c.
 */
#include "driver.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>

enum { TALLEST = 3 };

struct filter {
    struct stack *stack;
    int number;
    enum { AS_OFFERED, THREE_AT_A_TIME, IN_FOURS, DOUBLING, FILTER_KINDS } kind;
};

static struct stack {
    struct bufferevent *layers[TALLEST];
    int options[TALLEST], height, filters_writing;
    /* The numbers of the filters whose contexts were freed, in order, as decimal digits. */
    unsigned long freed;
} stacks[2];

static struct event_base *base;
static int stack_count, ends[2], actions_left, filters_made, depth;
static unsigned bytes_made;
static bool is_on_socket, has_timeouts;
/* libevent may keep a freed bufferevent at work until the loop has run, so nothing is done
 * meanwhile. */
static bool is_freeing;

static void act(void);

static int number_of(const struct stack *stack)
{
    return (int)(stack - stacks);
}

static struct bufferevent *top_of(const struct stack *stack)
{
    return stack->layers[stack->height - 1];
}

static bool ends_in_undeferred_filter(const struct stack *stack)
{
    return stack->height > 1 && !(stack->options[stack->height - 1] & BEV_OPT_DEFER_CALLBACKS);
}

static size_t input_length(struct bufferevent *bev)
{
    return evbuffer_get_length(bufferevent_get_input(bev));
}

static void observe(void)
{
    char line[400] = "", *end = line;
    if (is_freeing)
        return;
    for (struct stack *stack = stacks; stack < stacks + stack_count; stack++) {
        end += sprintf(end, " s%d", number_of(stack));
        for (int i = 0; i < stack->height; i++) {
            struct bufferevent *bev = stack->layers[i];
            end += sprintf(end, " [in %zu out %zu on %x]", input_length(bev),
                           evbuffer_get_length(bufferevent_get_output(bev)),
                           bufferevent_get_enabled(bev));
        }
    }
    trace("   %s", line);
}

static const char *fresh_bytes(size_t size)
{
    static char bytes[64];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)('a' + bytes_made++ % 26);
    return bytes;
}

static void take_input(struct stack *stack, size_t size)
{
    char bytes[1024];
    size_t taken = bufferevent_read(top_of(stack), bytes, size);
    trace("s%d reads %zu: %s", number_of(stack), size, shown(bytes, taken));
}

static void continue_in_callback(void)
{
    observe();
    depth++;
    for (unsigned i = below(3); i > 0 && actions_left > 0 && depth < 3; i--, actions_left--)
        act();
    depth--;
}

static bool is_full(struct bufferevent *bev)
{
    return bev->wm_read.high > 0 && input_length(bev) >= bev->wm_read.high;
}

static void on_read(struct bufferevent *bev, void *argument)
{
    struct stack *stack = argument;
    trace("  s%d can read %s", number_of(stack), shown_buffer(bufferevent_get_input(bev)));
    if (is_full(bev) || one_in(2))
        take_input(stack, one_in(2) ? 1024 : 1 + below(10));
    continue_in_callback();
}

static void on_write(UNUSED struct bufferevent *bev, void *argument)
{
    struct stack *stack = argument;
    bool is_inside_filter = ends_in_undeferred_filter(stack);
    trace("  s%d has written", number_of(stack));
    stack->filters_writing += is_inside_filter;
    continue_in_callback();
    stack->filters_writing -= is_inside_filter;
}

static void on_event(UNUSED struct bufferevent *bev, short what, void *stack)
{
    trace("  s%d has event %x at %lld", number_of(stack), what, (long long)now_us());
    continue_in_callback();
}

static void set_callbacks(struct stack *stack)
{
    bool reads = !one_in(8), writes = !one_in(4), has_events = !one_in(8);
    trace("s%d has callbacks %d %d %d", number_of(stack), reads, writes, has_events);
    bufferevent_setcb(top_of(stack), reads ? on_read : NULL, writes ? on_write : NULL,
                      has_events ? on_event : NULL, stack);
}

static enum bufferevent_filter_result transform(struct evbuffer *from, struct evbuffer *to,
                                                ev_ssize_t limit, enum bufferevent_flush_mode mode,
                                                void *context)
{
    struct filter *filter = context;
    size_t length = evbuffer_get_length(from);
    if (!is_freeing)
        trace("  filter %d has %zu, limit %zd, mode %d", filter->number, length, limit, mode);
    if (filter->kind == AS_OFFERED && limit >= 0 && length > (size_t)limit)
        length = limit;
    if (filter->kind == THREE_AT_A_TIME && length > 3)
        length = 3;
    if (filter->kind == IN_FOURS && mode == BEV_NORMAL)
        length -= length % 4;
    char bytes[2 * length + 1];
    if (length == 0 || evbuffer_remove(from, bytes, length) < 0)
        return BEV_NEED_MORE;
    memcpy(bytes + length, bytes, length);
    evbuffer_add(to, bytes, filter->kind == DOUBLING && length < 30 ? 2 * length : length);
    return BEV_OK;
}

static void free_filter(void *context)
{
    struct filter *filter = context;
    filter->stack->freed = 100 * filter->stack->freed + filter->number;
    free(filter);
}

static int any_options(void)
{
    return (one_in(2) ? BEV_OPT_CLOSE_ON_FREE : 0) | (one_in(3) ? BEV_OPT_DEFER_CALLBACKS : 0);
}

/* The directions in which bytes wait for a filter. libevent leaves them there when it is enabled. */
static short waiting_directions(struct bufferevent *bev)
{
    struct bufferevent *under = bufferevent_get_underlying(bev);
    if (!under)
        return 0;
    return (input_length(under) > 0 ? EV_READ : 0) |
           (evbuffer_get_length(bufferevent_get_output(bev)) > 0 ? EV_WRITE : 0);
}

static void push_filter(struct stack *stack)
{
    /* libevent crashes if a filter's write callback leads straight into the filter above. */
    if (stack->height == TALLEST || ends_in_undeferred_filter(stack) ||
        waiting_directions(top_of(stack)))
        return;
    /* The new filter pauses the layer below, whose read timer libevent would start all the same. */
    if (timerisset(&top_of(stack)->timeout_read) && !(is_on_socket && stack->height == 1))
        return;
    bufferevent_setwatermark(top_of(stack), EV_READ, 0, 0);
    struct filter *filter = malloc(sizeof *filter);
    *filter = (struct filter){stack, ++filters_made, below(FILTER_KINDS)};
    int options = stack->options[stack->height] = any_options();
    bufferevent_filter_cb on_input = one_in(4) ? NULL : transform,
                          on_output = one_in(4) ? NULL : transform;
    trace("s%d gets filter %d of kind %d, for %d %d, options %x", number_of(stack), filter->number,
          filter->kind, !!on_input, !!on_output, options);
    stack->layers[stack->height] =
        bufferevent_filter_new(top_of(stack), on_input, on_output, options, free_filter, filter);
    stack->height++;
    set_callbacks(stack);
}

static void free_top(struct stack *stack)
{
    struct bufferevent *bev = top_of(stack);
    bool had_filter = stack->height > 1 || is_freeing;
    trace("s%d frees layer %d", number_of(stack), --stack->height);
    while (stack->height > 0 && stack->options[stack->height] & BEV_OPT_CLOSE_ON_FREE)
        stack->height--;
    for (struct stack *other = stacks; other < stacks + stack_count && stack->height == 0; other++)
        if (!is_on_socket && other->height > 1 && had_filter &&
            evbuffer_get_length(bufferevent_get_output(top_of(other))) > 0)
            stop_at("bytes on their way to a freed end of a pair");
    bufferevent_free(bev);
    is_freeing = true;
}

static void finish_freeing(void)
{
    for (int i = 0; is_freeing && i < stack_count; i++) {
        trace("s%d has freed filters %lu", i, stacks[i].freed);
        if (stacks[i].height > 0)
            set_callbacks(&stacks[i]);
    }
    is_freeing = false;
}

/* The stack that the present action is for. */
static struct stack *target;

static short any_directions(void)
{
    return ONE_OF(EV_READ, EV_WRITE, EV_READ | EV_WRITE);
}

static void write_bytes(void)
{
    size_t size = below(24);
    struct stack *stack = target;
    trace("s%d writes %zu", number_of(stack), size);
    struct evbuffer *bytes = evbuffer_new();
    evbuffer_add(bytes, fresh_bytes(size), size);
    struct bufferevent *bev = top_of(stack);
    trace("written: %d", one_in(2) ? bufferevent_write_buffer(bev, bytes)
                                   : bufferevent_write(bev, evbuffer_pullup(bytes, -1), size));
    evbuffer_free(bytes);
}

static void read_bytes(void)
{
    take_input(target, one_in(3) ? 1024 : below(12));
}

static void enable(void)
{
    struct bufferevent *bev = top_of(target);
    short directions = any_directions() & ~waiting_directions(bev);
    trace("s%d enables %x", number_of(target), directions);
    trace("enabled: %d", bufferevent_enable(bev, directions));
}

static void disable(void)
{
    short directions = any_directions();
    trace("s%d disables %x: %d", number_of(target), directions,
          bufferevent_disable(top_of(target), directions));
}

static void set_watermark(void)
{
    int layer = one_in(3) ? (int)below(target->height) : target->height - 1;
    short directions = layer == target->height - 1 ? any_directions() : EV_WRITE;
    size_t low = one_in(2) ? 0 : below(10), high = one_in(3) ? 0 : low + below(20);
    /* libevent runs the timer of a pair whose reading is paused. */
    if (directions & EV_READ && (layer > 0 || (has_timeouts && !is_on_socket)))
        high = 0;
    trace("s%d layer %d has watermarks %zu to %zu for %x", number_of(target), layer, low, high,
          directions);
    bufferevent_setwatermark(target->layers[layer], directions, low, high);
}

static void set_timeouts(void)
{
    if (!has_timeouts)
        return;
    struct timeval reading = duration(1000 + below(50000)), writing = duration(1000 + below(50000));
    bool reads = !one_in(3), writes = (is_on_socket || target->height > 1) && !one_in(3);
    /* In libevent, a socket's timeout that is cleared while it is not running comes back. */
    if (is_on_socket && target->height == 1) {
        reads |= !event_pending(&top_of(target)->ev_read, EV_READ, NULL);
        writes |= !event_pending(&top_of(target)->ev_write, EV_WRITE, NULL);
    }
    trace("s%d has timeouts %ld and %ld", number_of(target), reads ? reading.tv_usec : 0,
          writes ? writing.tv_usec : 0);
    bufferevent_set_timeouts(top_of(target), reads ? &reading : NULL, writes ? &writing : NULL);
}

static void flush(void)
{
    /* libevent would start the timer of a disabled direction, or let the output filter be
     * re-entered. */
    if (has_timeouts || target->filters_writing > 0)
        return;
    short directions = any_directions();
    int mode = ONE_OF(BEV_NORMAL, BEV_FLUSH, BEV_FINISHED);
    trace("s%d flushes %x in mode %d", number_of(target), directions, mode);
    trace("flushed: %d", bufferevent_flush(top_of(target), directions, mode));
}

static void trigger(void)
{
    int options =
        (one_in(2) ? BEV_TRIG_IGNORE_WATERMARKS : 0) | (one_in(2) ? BEV_TRIG_DEFER_CALLBACKS : 0);
    bool is_event = one_in(3);
    short what =
        is_event ? ONE_OF(BEV_EVENT_CONNECTED, BEV_EVENT_ERROR, BEV_EVENT_EOF) : any_directions();
    trace("s%d triggers %x with options %x", number_of(target), what, options);
    (is_event ? bufferevent_trigger_event : bufferevent_trigger)(top_of(target), what, options);
}

static void change_callbacks(void)
{
    set_callbacks(target);
}

static void grow(void)
{
    push_filter(target);
}

static void free_stack(void)
{
    /* libevent lets a freed pair go on sending until the loop has run. */
    for (int i = 0; i < target->height && !is_on_socket; i++)
        if (evbuffer_get_length(bufferevent_get_output(target->layers[i])) > 0)
            return;
    while (target->height > 0)
        free_top(target);
}

static void play_peer(void)
{
    char bytes[4096];
    size_t size = 1 + below(40);
    if (!is_on_socket)
        return;
    if (one_in(20)) {
        int how = ONE_OF(SHUT_WR, SHUT_WR, SHUT_RD);
        trace("the peer shuts down with %d: %d", how, shutdown(ends[1], how));
    } else if (one_in(3)) {
        ssize_t received = read(ends[1], bytes, sizeof bytes);
        trace("the peer receives %zd %s", received, shown(bytes, received > 0 ? received : 0));
    } else {
        trace("the peer sends %zd", write(ends[1], fresh_bytes(size), size));
    }
}

static void act(void)
{
    static const struct action ACTIONS[] = {
        {12, write_bytes},     {6, read_bytes},   {8, enable},     {4, disable},
        {4, set_watermark},    {3, set_timeouts}, {3, flush},      {2, trigger},
        {1, change_callbacks}, {1, grow},         {1, free_stack}, {12, play_peer},
    };
    target = &stacks[below(stack_count)];
    if (target->height == 0 || is_freeing)
        return;
    perform_one(ACTIONS, COUNT(ACTIONS));
    observe();
}

static void set_up(void)
{
    base = new_base(NULL);
    is_on_socket = one_in(2);
    has_timeouts = one_in(3);
    stack_count = is_on_socket ? 1 : 2;
    filters_made = bytes_made = actions_left = 0;
    is_freeing = false;
    int options = any_options();
    struct bufferevent *bottoms[2];
    trace("on %s with options %x", is_on_socket ? "a socket" : "a pair", options);
    if (is_on_socket) {
        open_socket_pair(0, ends);
        bottoms[0] = bufferevent_socket_new(base, ends[0], options);
    } else {
        bufferevent_pair_new(base, options, bottoms);
    }
    for (int i = 0; i < stack_count; i++) {
        stacks[i] = (struct stack){.layers = {bottoms[i]}, .options = {options}, .height = 1};
        set_callbacks(&stacks[i]);
        for (int filters = ONE_OF(0, 0, 1, 2); filters > 0; filters--)
            push_filter(&stacks[i]);
    }
}

static void tear_down(void)
{
    actions_left = 0;
    for (int i = 0; i < stack_count; i++) {
        while (stacks[i].height > 0) {
            settle(base);
            free_top(&stacks[i]);
        }
    }
    event_base_free(base);
    finish_freeing();
    if (is_on_socket) {
        trace("closing the socket gives %d", close(ends[0]));
        close(ends[1]);
    }
}

void play_bufferevents(void)
{
    set_up();
    for (int round = 0; round < 12 && !stopped(); round++) {
        actions_left = 8;
        for (unsigned i = 1 + below(4); i > 0; i--)
            act();
        trace("loop");
        settle(base);
        if (has_timeouts && one_in(2)) {
            trace("wait");
            event_base_loop(base, EVLOOP_ONCE);
            settle(base);
        }
        struct stack *stack = &stacks[below(stack_count)];
        if (!is_freeing && stack->height > 1 && one_in(15)) {
            free_top(stack);
            settle(base);
        }
        finish_freeing();
        observe();
    }
    tear_down();
}
