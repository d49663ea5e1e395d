/*
 * Bulk data through two stacks of filters, joined by a pair or by sockets, under watermarks.
 *
 * How the bytes are grouped into callbacks is free, so callbacks make no choices and print nothing.
 * What counts is that every byte is right, and how many have arrived whenever the loop runs dry.
 */
#include "driver.h"

#include <event2/bufferevent.h>

enum { TALLEST = 3, PERIOD = 251, LARGEST_WRITE = 40000, RECORD = 100 };

static struct side {
    struct bufferevent *layers[TALLEST], *top;
    bool defers[TALLEST];
    int height;
    enum { EVERYTHING, WHOLE_RECORDS, ONE_PAGE, NOTHING, APPETITES } appetite;
    /* `owed` is written piece by piece, from the write callback. */
    size_t sent, owed, consumed, arrived_at_end;
} sides[2];

static struct event_base *base;
static unsigned char pattern[PERIOD + LARGEST_WRITE];
static struct side *target;

static int number_of(const struct side *side)
{
    return (int)(side - sides);
}

static size_t waiting(const struct side *side)
{
    return evbuffer_get_length(bufferevent_get_input(side->top));
}

static void send_bytes(struct side *side, size_t size)
{
    const unsigned char *bytes = pattern + side->sent % PERIOD;
    side->sent += size;
    bufferevent_write(side->top, bytes, size);
}

static void consume(struct side *side, size_t size)
{
    static unsigned char bytes[LARGEST_WRITE];
    struct evbuffer *input = bufferevent_get_input(side->top);
    for (size_t piece; (piece = smaller(smaller(size, waiting(side)), sizeof bytes)) > 0;
         size -= piece) {
        evbuffer_copyout(input, bytes, piece);
        if (memcmp(bytes, pattern + side->consumed % PERIOD, piece) != 0)
            trace("s%d has wrong bytes after %zu", number_of(side), side->consumed);
        side->consumed += piece;
        evbuffer_drain(input, piece);
        note_progress();
    }
}

static void on_read(UNUSED struct bufferevent *bev, void *argument)
{
    struct side *side = argument;
    size_t length = waiting(side);
    const size_t portions[APPETITES] = {length, length - length % RECORD, smaller(length, 4096), 0};
    consume(side, portions[side->appetite]);
}

static void on_write(UNUSED struct bufferevent *bev, void *argument)
{
    struct side *side = argument;
    size_t piece = smaller(side->owed, 3000);
    side->owed -= piece;
    if (piece > 0)
        send_bytes(side, piece);
}

static void on_event(UNUSED struct bufferevent *bev, short what, void *argument)
{
    struct side *side = argument;
    if (what == (BEV_EVENT_READING | BEV_EVENT_EOF))
        side->arrived_at_end = side->consumed + waiting(side);
    else
        trace("s%d has event %x", number_of(side), what);
}

static enum bufferevent_filter_result pass_on(struct evbuffer *from, struct evbuffer *to,
                                              ev_ssize_t limit,
                                              UNUSED enum bufferevent_flush_mode mode,
                                              void *largest_piece)
{
    note_progress();
    size_t size = smaller((size_t)limit, (size_t)largest_piece);
    return evbuffer_remove_buffer(from, to, size) > 0 ? BEV_OK : BEV_NEED_MORE;
}

static void write_at_once(void)
{
    size_t size = 1 + below(ONE_OF(300, 5000, LARGEST_WRITE));
    trace("s%d writes %zu", number_of(target), size);
    send_bytes(target, size);
}

static void write_from_callbacks(void)
{
    target->owed += below(20000);
    trace("s%d writes more from its callback", number_of(target));
    send_bytes(target, 1);
}

static void read_outside(void)
{
    trace("s%d reads", number_of(target));
    consume(target, waiting(target));
}

static void enable_or_disable(void)
{
    short directions = ONE_OF(EV_READ, EV_WRITE, EV_READ | EV_WRITE);
    bool enables = !one_in(3);
    trace("s%d has %x enabled %d", number_of(target), directions, enables);
    (enables ? bufferevent_enable : bufferevent_disable)(target->top, directions);
}

static void set_watermark(struct side *side)
{
    int layer = below(side->height);
    short direction = ONE_OF(EV_READ, EV_WRITE);
    size_t high = ONE_OF(0, 500, 4096, 5000, 30000);
    size_t low = layer == side->height - 1 ? ONE_OF(0, 0, RECORD) : 0;
    /* libevent would call back inside a drain, and garble the stream. */
    if (direction == EV_READ && layer > 0 && !side->defers[layer])
        high = 0;
    trace("s%d layer %d has watermarks %zu to %zu for %x", number_of(side), layer, low, high,
          direction);
    bufferevent_setwatermark(side->layers[layer], direction, low, high);
}

static void report(void)
{
    settle(base);
    for (struct side *side = sides; side < sides + 2; side++)
        trace("s%d has received at least %zu", number_of(side), side->consumed + waiting(side));
}

static void build(struct side *side, struct bufferevent *bottom)
{
    *side =
        (struct side){.layers = {bottom}, .top = bottom, .height = 1, .appetite = below(APPETITES)};
    trace("s%d has appetite %d", number_of(side), side->appetite);
    for (int filters = ONE_OF(0, 0, 1, 1, 2); filters > 0; filters--) {
        bufferevent_filter_cb filter = one_in(3) ? NULL : pass_on;
        /* libevent crashes if a filter's write callback leads straight into the filter above. */
        int options =
            BEV_OPT_CLOSE_ON_FREE | (filters > 1 || one_in(2) ? BEV_OPT_DEFER_CALLBACKS : 0);
        void *largest_piece = (void *)ONE_OF(1000, 100000);
        trace("s%d gets a filter: function %d, options %x", number_of(side), !!filter, options);
        side->top = bufferevent_filter_new(side->top, filter, filter, options, NULL, largest_piece);
        side->defers[side->height] = options & BEV_OPT_DEFER_CALLBACKS;
        side->layers[side->height++] = side->top;
    }
    for (unsigned i = below(4); i > 0; i--)
        set_watermark(side);
    bufferevent_setcb(side->top, on_read, on_write, on_event, side);
    bufferevent_enable(side->top, EV_READ | EV_WRITE);
}

static size_t unsent(const struct side *side)
{
    size_t total = side->owed;
    for (int i = 0; i < side->height; i++)
        total += evbuffer_get_length(bufferevent_get_output(side->layers[i]));
    return total;
}

/* Lets both sides take everything, after which all the bytes must arrive, and then the end of them. */
static void finish(bool is_on_sockets)
{
    for (struct side *side = sides; side < sides + 2; side++) {
        side->appetite = EVERYTHING;
        bufferevent_enable(side->top, EV_READ | EV_WRITE);
        consume(side, waiting(side));
        send_bytes(side, 1);
    }
    report();
    if (!is_on_sockets || unsent(&sides[0]) > 0)
        return;
    shutdown(bufferevent_getfd(sides[0].top), SHUT_WR);
    settle(base);
}

void play_streams(void)
{
    static const struct action ACTIONS[] = {
        {8, write_at_once},
        {3, write_from_callbacks},
        {5, read_outside},
        {4, enable_or_disable},
    };
    if (pattern[1] == 0)
        for (size_t i = 0; i < sizeof pattern; i++)
            pattern[i] = i % PERIOD;
    base = new_base(NULL);
    bool is_on_sockets = !one_in(3);
    int ends[2], options = BEV_OPT_CLOSE_ON_FREE | (one_in(3) ? BEV_OPT_DEFER_CALLBACKS : 0);
    struct bufferevent *bottoms[2];
    trace("on %s with options %x", is_on_sockets ? "sockets" : "a pair", options);
    if (is_on_sockets) {
        open_socket_pair(0, ends);
        for (int i = 0; i < 2; i++)
            bottoms[i] = bufferevent_socket_new(base, ends[i], options);
    } else {
        bufferevent_pair_new(base, options, bottoms);
    }
    for (int i = 0; i < 2; i++)
        build(&sides[i], bottoms[i]);
    for (int step = 0; step < 12; step++) {
        target = &PICK(sides);
        perform_one(ACTIONS, COUNT(ACTIONS));
        if (one_in(2))
            report();
    }
    finish(is_on_sockets);
    trace("before the end came at least %zu", sides[1].arrived_at_end);
    for (int i = 0; i < 2; i++)
        bufferevent_free(sides[i].top);
    settle(base);
    event_base_free(base);
}
