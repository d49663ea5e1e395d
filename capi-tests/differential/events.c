/* Events and the loop. Every action is also taken from inside callbacks. */
#include "driver.h"

#include <signal.h>

#include <event2/event_struct.h>

enum { SLOTS = 8, CHANNELS = 3, MOST_ONCE = 64, NEVER = -1 };
enum { IO = EV_READ | EV_WRITE | EV_CLOSED, ANYTHING = IO | EV_SIGNAL | EV_TIMEOUT };

static struct slot {
    struct event *event;
    /* As last observed, for use while the loop is polling. */
    int64_t deadline;
    bool is_finalizing, has_common_timeout;
} slots[SLOTS], *running_slot;

/* The loop watches `near`; the driver plays the other side at `far`. */
static struct channel {
    int near, far, duplicate;
    bool is_edge_triggered;
} channels[CHANNELS];

static struct event_base *base;
static const struct timeval *common_timeouts[2];
static int64_t once_deadlines[MOST_ONCE];
static int once_count, callbacks_left, running_signal, signal_to_raise, times_to_raise;

static void act(void);

static int number_of(const struct slot *slot)
{
    return (int)(slot - slots);
}

static void observe(void)
{
    char line[SLOTS * 48] = "", *end = line;
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        slot->deadline = NEVER;
        if (!slot->event)
            continue;
        struct timeval expiry;
        int flags = slot->event->ev_evcallback.evcb_flags;
        int pending = event_pending(slot->event, ANYTHING, &expiry);
        end += sprintf(end, " e%d=%x/%x/p%d", number_of(slot), flags, pending,
                       event_get_priority(slot->event));
        if (flags & EVLIST_TIMEOUT)
            end += sprintf(end, "@%lld", (long long)(slot->deadline = time_of(&expiry)));
    }
    /* libevent counts its own event for a common timeout as active. */
    int active = common_timeouts[0] ? -1 : event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE);
    trace("   %s added %d active %d", line, event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED),
          active);
}

static bool is_due(int64_t deadline)
{
    return deadline != NEVER && deadline <= now_us();
}

static bool is_ready_or_active(const struct event *event)
{
    short what = event->ev_events;
    short wanted = (what & EV_READ ? POLLIN : 0) | (what & EV_WRITE ? POLLOUT : 0) |
                   (what & EV_CLOSED ? POLLRDHUP : 0);
    struct pollfd probe = {wanted ? event->ev_fd : -1, wanted, 0};
    return event->ev_evcallback.evcb_flags & EVLIST_ACTIVE ||
           ppoll(&probe, 1, &(struct timespec){0}, NULL) > 0;
}

/* Looks at the timers that this poll lets expire. */
static void stop_at_timer_differences(void)
{
    int64_t due[SLOTS + MOST_ONCE];
    int count = 0, common = 0;
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        if (!is_due(slot->deadline))
            continue;
        if (is_ready_or_active(slot->event)) {
            /* libevent would report the timeout alone. Another thread could make this call now. */
            trace("e%d loses its timer: %d", number_of(slot), event_remove_timer(slot->event));
            slot->deadline = NEVER;
        } else if (slot->has_common_timeout) {
            common++;
        } else {
            due[count++] = slot->deadline;
        }
    }
    for (int i = 0; i < once_count; i++) {
        if (is_due(once_deadlines[i])) {
            due[count++] = once_deadlines[i];
            once_deadlines[i] = NEVER;
        }
    }
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (due[i] == due[j])
                stop_at("equal deadlines");
    if (common > 0 && (count > 0 || event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE) > 0))
        stop_at("a common timeout behind other callbacks");
}

static void continue_in_callback(void)
{
    observe();
    for (unsigned i = below(4); i > 0 && callbacks_left > 0; i--)
        act();
    if (--callbacks_left <= 0 || stopped())
        event_base_loopbreak(base);
}

static void on_event(evutil_socket_t fd, short what, void *argument)
{
    struct slot *slot = argument;
    /* libevent mixes up an activation made here with the deliveries that are still to come. */
    running_slot = slot;
    running_signal = event_get_events(slot->event) & EV_SIGNAL ? fd : 0;
    trace("  e%d runs at %lld: fd %d, what %x, running %d", number_of(slot), (long long)now_us(),
          fd, what, event_base_get_running_event(base) == slot->event);
    continue_in_callback();
    running_signal = 0;
}

static void on_once(evutil_socket_t fd, short what, void *number)
{
    trace("  once %d runs at %lld: fd %d, what %x", (int)(intptr_t)number, (long long)now_us(), fd,
          what);
    continue_in_callback();
}

static void on_finalized(UNUSED struct event *event, void *argument)
{
    struct slot *slot = argument;
    trace("  e%d is finalized", number_of(slot));
    free(slot->event);
    *slot = (struct slot){.deadline = NEVER};
    if (callbacks_left > 0)
        continue_in_callback();
}

static void on_freed(UNUSED struct event *event, void *slot)
{
    trace("  the former e%d is finalized", number_of(slot));
}

static void assign(struct slot *slot)
{
    int fd = -1;
    short what = ONE_OF(0, 0, EV_PERSIST, EV_PERSIST, EV_PERSIST | EV_TIMEOUT, EV_FINALIZE);
    if (one_in(8)) {
        fd = ONE_OF(SIGUSR1, SIGUSR2);
        what |= EV_SIGNAL;
    } else if (!one_in(3)) {
        struct channel *channel = &PICK(channels);
        fd = one_in(20) ? -1 : channel->near;
        what |= ONE_OF(EV_READ, EV_READ, EV_READ, EV_WRITE, EV_READ | EV_WRITE, EV_CLOSED,
                       EV_READ | EV_CLOSED);
        what |= channel->is_edge_triggered ? EV_ET : 0;
        /* poll and the modelled back ends each lack one of these. */
        if (forced_method())
            what = (what & ~(EV_ET | EV_CLOSED)) | (what & EV_CLOSED ? EV_READ : 0);
    }
    if (slot->event)
        event_assign(slot->event, base, fd, what, on_event, slot);
    else
        slot->event = event_new(base, fd, what, on_event, slot);
    trace("e%d is for fd %d, what %x", number_of(slot), fd, what);
}

static struct slot *any_slot(void)
{
    struct slot *slot = &PICK(slots);
    /* In libevent, deleting one signal event can drop the deliveries of another. */
    if (running_signal && slot->event && event_get_events(slot->event) & EV_SIGNAL)
        slot = running_slot;
    if (!slot->event)
        assign(slot);
    return slot;
}

static struct timeval any_timeout(void)
{
    return duration(1 + below(ONE_OF(2000, 20000, 20000, 5000000)));
}

static void add(void)
{
    struct slot *slot = any_slot();
    if (one_in(2)) {
        trace("add e%d: %d", number_of(slot), event_add(slot->event, NULL));
        return;
    }
    struct timeval timeout =
        event_get_fd(slot->event) < 0 && one_in(8) ? duration(0) : any_timeout();
    slot->has_common_timeout = common_timeouts[0] && one_in(2);
    if (slot->has_common_timeout)
        timeout = *PICK(common_timeouts);
    trace("add e%d for %ld.%06ld: %d", number_of(slot), timeout.tv_sec, timeout.tv_usec,
          event_add(slot->event, &timeout));
}

static void delete(void)
{
    struct slot *slot = any_slot();
    int (*const ways[])(struct event *) = {event_del, event_del_block, event_del_noblock};
    trace("delete e%d: %d", number_of(slot), PICK(ways)(slot->event));
}

static void release(void)
{
    struct slot *slot = any_slot();
    if (slot->is_finalizing)
        return;
    trace("free e%d", number_of(slot));
    event_free(slot->event);
    slot->event = NULL;
}

static void reassign(void)
{
    struct slot *slot = any_slot();
    if (!slot->is_finalizing) {
        event_del(slot->event);
        assign(slot);
    }
}

static void finalize(void)
{
    struct slot *slot = any_slot();
    if (slot->is_finalizing)
        return;
    slot->is_finalizing = one_in(2);
    if (slot->is_finalizing) {
        trace("finalize e%d: %d", number_of(slot), event_finalize(0, slot->event, on_finalized));
    } else {
        trace("finalize and free e%d: %d", number_of(slot),
              event_free_finalize(0, slot->event, on_freed));
        slot->event = NULL;
    }
}

static void activate(void)
{
    struct slot *slot = any_slot();
    int what = ONE_OF(EV_READ, EV_WRITE, EV_TIMEOUT, EV_SIGNAL, 0), calls = below(4);
    if (event_get_fd(slot->event) == running_signal)
        return;
    trace("activate e%d with %x, %d calls", number_of(slot), what, calls);
    event_active(slot->event, what, (short)calls);
}

static void activate_by_number(void)
{
    if (one_in(3) && !running_signal) {
        int number = ONE_OF(SIGUSR1, SIGUSR2);
        trace("activate signal %d", number);
        event_base_active_by_signal(base, number);
    } else {
        int fd = PICK(channels).near, what = ONE_OF(EV_READ, EV_WRITE, IO);
        trace("activate fd %d with %x", fd, what);
        event_base_active_by_fd(base, fd, (short)what);
    }
}

static void set_priority(void)
{
    struct slot *slot = any_slot();
    int priority = below(4);
    trace("priority %d for e%d: %d", priority, number_of(slot),
          event_priority_set(slot->event, priority));
}

static void remove_timer(void)
{
    struct slot *slot = any_slot();
    /* libevent would forget the deliveries. */
    if (event_get_events(slot->event) & EV_SIGNAL &&
        slot->event->ev_evcallback.evcb_flags & EVLIST_ACTIVE)
        return;
    trace("remove the timer of e%d: %d", number_of(slot), event_remove_timer(slot->event));
}

static void once_or_exit(void)
{
    if (once_count == MOST_ONCE)
        return;
    struct timeval delay = any_timeout(), *timeout = one_in(2) ? &delay : NULL;
    int64_t deadline = timeout ? now_us() + delay.tv_sec * 1000000 + delay.tv_usec : NEVER;
    int result = one_in(3) ? event_base_loopexit(base, timeout)
                           : event_base_once(base, -1, EV_TIMEOUT, on_once,
                                             (void *)(intptr_t)once_count, timeout);
    trace("once or exit %d at %lld: %d", once_count, (long long)deadline, result);
    once_deadlines[once_count++] = deadline;
}

static void interrupt_loop(void)
{
    if (one_in(2))
        trace("break: %d", event_base_loopbreak(base));
    else
        trace("continue: %d", event_base_loopcontinue(base));
}

static void raise_signals(void)
{
    while (times_to_raise-- > 0)
        raise(signal_to_raise);
}

static void plan_signals(void)
{
    signal_to_raise = ONE_OF(SIGUSR1, SIGUSR2);
    times_to_raise = 1 + below(3);
    wait_hooks.before_sleep = raise_signals;
    trace("signal %d comes %d times during the next sleep", signal_to_raise, times_to_raise);
}

static void feed(void)
{
    struct channel *channel = &PICK(channels);
    trace("feed fd %d: %zd", channel->near, write(channel->far, "x", 1));
}

static void drain(void)
{
    char bytes[256];
    struct channel *channel = &PICK(channels);
    trace("drain fd %d: %zd", channel->near, read(channel->near, bytes, sizeof bytes));
}

static void hang_up(void)
{
    struct channel *channel = &PICK(channels);
    int how = ONE_OF(SHUT_WR, SHUT_RDWR);
    trace("shut down the peer of fd %d with %d: %d", channel->near, how,
          shutdown(channel->far, how));
}

static void open_channel(struct channel *channel)
{
    int ends[2];
    open_socket_pair(2 * (int)(channel - channels), ends);
    channel->near = ends[0];
    channel->far = ends[1];
}

/* Gives the number to a new socket. The old one may live on, readable, in a duplicate. */
static void reopen(void)
{
    struct channel *channel = &PICK(channels);
    bool closes_first = one_in(3), keeps_duplicate = !closes_first && one_in(2);
    trace("reopen fd %d: closes first %d, keeps a duplicate %d", channel->near, closes_first,
          keeps_duplicate);
    if (keeps_duplicate) {
        close(channel->duplicate);
        channel->duplicate = dup(channel->near);
    }
    if (closes_first)
        close(channel->near);
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++)
        if (slot->event && event_get_fd(slot->event) == channel->near)
            event_del(slot->event);
    open_channel(channel);
}

/* Closes the descriptor, and brings the same socket back under the same number. */
static void close_and_restore(void)
{
    /* kqueue and event ports forget a descriptor at any close. */
    if (forced_method())
        return;
    struct channel *channel = &PICK(channels);
    trace("close and restore fd %d", channel->near);
    int duplicate = dup(channel->near);
    close(channel->near);
    place_fd(duplicate, channel->near - FIRST_DRIVER_FD);
}

static int note_visit(UNUSED const struct event_base *visited, const struct event *event,
                      void *visits)
{
    /* libevent overlooks I/O events that have no descriptor. */
    bool is_overlooked = event_get_fd(event) < 0 && event_get_events(event) & IO;
    if (event_get_callback(event) == on_event && !is_overlooked)
        *(unsigned *)visits += 1u << 4 * number_of(event_get_callback_arg(event));
    return 0;
}

static void inspect(void)
{
    unsigned visits = 0;
    struct timeval cached;
    event_base_foreach_event(base, note_visit, &visits);
    event_base_gettimeofday_cached(base, &cached);
    trace("visits %08x, cached time %lld, break %d, exit %d", visits, (long long)time_of(&cached),
          event_base_got_break(base), event_base_got_exit(base));
}

static void act(void)
{
    static const struct action ACTIONS[] = {
        {24, add},         {6, delete},
        {6, feed},         {5, drain},
        {3, release},      {3, reassign},
        {2, finalize},     {4, activate},
        {4, set_priority}, {2, remove_timer},
        {2, once_or_exit}, {2, interrupt_loop},
        {3, plan_signals}, {1, hang_up},
        {3, reopen},       {1, close_and_restore},
        {2, inspect},      {2, activate_by_number},
    };
    perform_one(ACTIONS, COUNT(ACTIONS));
    observe();
}

static void run_loop(void)
{
    int flags = ONE_OF(0, EVLOOP_ONCE, EVLOOP_NONBLOCK, EVLOOP_ONCE | EVLOOP_NONBLOCK,
                       EVLOOP_NO_EXIT_ON_EMPTY);
    callbacks_left = 1 + below(12);
    trace("loop with flags %d", flags);
    int result = event_base_loop(base, flags);
    callbacks_left = 0;
    trace("loop gives %d at %lld, break %d, exit %d", result, (long long)now_us(),
          event_base_got_break(base), event_base_got_exit(base));
    observe();
}

static void set_up(void)
{
    struct event_config *config = event_config_new();
    if (one_in(4))
        event_config_set_max_dispatch_interval(config, NULL, 1 + below(3), below(3));
    if (one_in(4))
        event_config_set_flag(config, EVENT_BASE_FLAG_NO_CACHE_TIME);
    base = new_base(config);
    event_base_priority_init(base, ONE_OF(1, 1, 2, 3, 4));
    bool has_common_timeouts = one_in(4);
    for (size_t i = 0; i < COUNT(common_timeouts); i++) {
        struct timeval timeout = duration(3100 + 4300 * i);
        common_timeouts[i] =
            has_common_timeouts ? event_base_init_common_timeout(base, &timeout) : NULL;
    }
    for (struct channel *channel = channels; channel < channels + CHANNELS; channel++) {
        *channel = (struct channel){.duplicate = -1, .is_edge_triggered = one_in(4)};
        open_channel(channel);
    }
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
    once_count = 0;
    wait_hooks.after_poll = stop_at_timer_differences;
    observe();
}

static void tear_down(void)
{
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        if (slot->event && !slot->is_finalizing) {
            event_free(slot->event);
            slot->event = NULL;
        }
    }
    trace("free the base");
    event_base_free(base);
    for (struct channel *channel = channels; channel < channels + CHANNELS; channel++) {
        close(channel->near);
        close(channel->far);
        close(channel->duplicate);
    }
}

void play_events(void)
{
    set_up();
    for (int round = 0; round < 8 && !stopped(); round++) {
        for (unsigned i = below(8); i > 0; i--)
            act();
        run_loop();
    }
    tear_down();
}
