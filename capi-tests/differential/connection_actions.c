/* What the program and its peer do to a connection, around the listed differences. */
#include "connection.h"

/* What the program does. */

static short any_directions(void)
{
    return ONE_OF(EV_READ, EV_WRITE, EV_READ | EV_WRITE);
}

static bool has_expired(const struct event *event)
{
    return event->ev_evcallback.evcb_flags & EVLIST_ACTIVE && event->ev_res & EV_TIMEOUT;
}

/* libevent stops watching the descriptor if a timeout is restarted between expiry and callback. */
static bool may_be_used(const struct connection *connection)
{
    struct bufferevent *bev = connection->below ? connection->below : connection->bev;
    return bev && !has_expired(&bev->ev_read) && !has_expired(&bev->ev_write);
}

static bool may_write(const struct connection *connection, size_t size)
{
    /* libevent's TLS adds its write event for output that comes while writing is disabled. */
    if (!may_be_used(connection) || (area == TLS && !(connection->bev->enabled & EV_WRITE)))
        return false;
    size += output_length(connection->bev) + output_length(connection->below);
    return has_room(&connection->peer, connection->peer.fd, size);
}

void write_bytes(size_t size)
{
    if (!may_write(target, size))
        return;
    struct evbuffer *output = bufferevent_get_output(target->bev);
    const void *bytes = next_bytes(&target->written, size);
    note("writes %zu", size);
    /* TLS records follow the output's extents, and only a reference has a fixed extent. */
    if (area == TLS || one_in(5))
        evbuffer_add_reference(output, bytes, size, NULL, NULL);
    else
        evbuffer_add(output, bytes, size);
}

void take_input(size_t size)
{
    static char bytes[1 << 20];
    size = bufferevent_read(target->bev, bytes, smaller(size, sizeof bytes));
    note("takes %zu, hash %04x", size, (unsigned)(hash(bytes, size) >> 48));
}

void pass_input_to(struct connection *receiver)
{
    size_t size = input_length(target->bev);
    if (area == TLS) {
        take_input(size);
        write_bytes(1 + size % LARGEST_BURST);
    } else if (may_write(receiver, size)) {
        bufferevent_write_buffer(receiver->bev, bufferevent_get_input(target->bev));
        note("passes %zu to c%d", size, number_of(receiver));
    }
}

static void write_once(void)
{
    write_bytes(any_size());
}

static void write_from_callbacks(void)
{
    target->owed += below(100000);
    write_bytes(1);
}

static void take_some(void)
{
    take_input(any_size());
}

static void enable(void)
{
    short directions = any_directions();
    /* libevent would make the read callback inside the call. */
    if (input_length(target->below) > 0)
        directions &= ~EV_READ;
    note("enables %x", directions);
    bufferevent_enable(target->bev, directions);
}

void disable_directions(short directions)
{
    bufferevent_disable(target->bev, directions);
    /* Disabling writing makes libevent's TLS filter read below again, and without limit. */
    if (target->below && !(target->bev->enabled & EV_READ))
        bufferevent_disable(target->bev, EV_READ);
    note("has disabled %x", directions);
}

static void disable(void)
{
    disable_directions(any_directions());
}

static void set_watermark(void)
{
    short direction = ONE_OF(EV_READ, EV_WRITE);
    size_t low = ONE_OF(0, 0, 100, 5000), high = one_in(3) ? 0 : low + 500 + any_size();
    /* libevent's TLS reads past a high watermark, and a low one would leave input. */
    if (area == TLS && direction == EV_READ)
        return;
    note("sets watermarks %zu to %zu for %x", low, high, direction);
    bufferevent_setwatermark(target->bev, direction, low, high);
}

/* No timeout is ever cleared, since libevent can bring it back. */
static void set_timeouts(void)
{
    struct timeval reading = any_delay(30, 101 + 6 * number_of(target));
    struct timeval writing = any_delay(30, 337 + 6 * number_of(target));
    short timed = target->timed_directions |= any_directions();
    note("sets timeouts %ld and %ld for %x", (long)reading.tv_usec, (long)writing.tv_usec, timed);
    bufferevent_set_timeouts(target->bev, timed & EV_READ ? &reading : NULL,
                             timed & EV_WRITE ? &writing : NULL);
}

static void set_sizes(void)
{
    /* libevent never reads more than 4096 bytes, and lets a rate limit override these. */
    size_t reading = ONE_OF(700, 4096), writing = ONE_OF(0, 700, 5000, 40000);
    if (area != PLAIN)
        return;
    note("sets sizes %zu and %zu", reading, writing);
    bufferevent_set_max_single_read(target->bev, reading);
    bufferevent_set_max_single_write(target->bev, writing);
}

static void trigger_write_callback(void)
{
    if (target->phase == CONNECTING)
        return;
    note("triggers a deferred write callback");
    bufferevent_trigger(target->bev, EV_WRITE, BEV_TRIG_DEFER_CALLBACKS);
}

void set_priority(void)
{
    int priority = below(event_base_get_npriorities(base));
    note("sets priority %d: %d", priority, bufferevent_priority_set(target->bev, priority));
}

static void change_priority(void)
{
    /* libevent spins if the priority of a queued deferred callback is changed. A filter
     * has such callbacks of its own, which differ between the libraries. */
    if (is_order_fixed && !target->below && event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE) == 0)
        set_priority();
}

static void interrupt_loop(void)
{
    if (!is_order_fixed)
        return;
    bool breaks = !one_in(3);
    note(breaks ? "breaks the loop" : "continues the loop");
    (breaks ? event_base_loopbreak : event_base_loopcontinue)(base);
}

void free_connection(void)
{
    struct bufferevent *bev = target->bev, *below = target->below;
    note("is freed");
    target->bev = target->below = NULL;
    if (group)
        bufferevent_remove_from_rate_limit_group(bev);
    bufferevent_free(bev);
    /* libevent lets what is below a freed filter go on for a while. Behind TLS's deferred callbacks,
     * its teardown can wait a turn for another priority. */
    if (below || (area == TLS && event_base_get_npriorities(base) > 1))
        peer_leaves(&target->peer, false);
}

static void free_sometimes(void)
{
    /* With a deferred read callback queued, libevent would go on reading for a turn. */
    bool may_be_queued = target->options & BEV_OPT_DEFER_CALLBACKS && input_length(target->bev) > 0;
    if (one_in(3) && !may_be_queued)
        free_connection();
}

void set_limit(void)
{
    size_t chosen = below(COUNT(limits) + 1);
    note("gets limit %zu", chosen);
    bufferevent_set_rate_limit(target->bev, chosen < COUNT(limits) ? limits[chosen] : NULL);
}

static void spend_tokens(void)
{
    if (!bufferevent_get_token_bucket_cfg(target->bev))
        return;
    bool is_for_reading = one_in(2);
    ssize_t level =
        (is_for_reading ? bufferevent_get_read_limit : bufferevent_get_write_limit)(target->bev);
    /* libevent fills a bucket without end once it has been given more than its burst. */
    ssize_t amount = level <= 0 && one_in(2) ? level - below(500) : (ssize_t)any_size() / 4;
    note("spends %zd tokens for %s", amount, is_for_reading ? "reading" : "writing");
    (is_for_reading ? bufferevent_decrement_read_limit
                    : bufferevent_decrement_write_limit)(target->bev, amount);
}

void join_or_leave_group(void)
{
    if (!group)
        return;
    bool joins = !one_in(4);
    note(joins ? "joins the group" : "leaves the group");
    if (joins)
        bufferevent_add_to_rate_limit_group(target->bev, group);
    else
        bufferevent_remove_from_rate_limit_group(target->bev);
}

static void show_tokens(void)
{
    note("has tokens %zd and %zd", bufferevent_get_read_limit(target->bev),
         bufferevent_get_write_limit(target->bev));
    if (!group)
        return;
    ev_uint64_t read, written;
    bufferevent_rate_limit_group_get_totals(group, &read, &written);
    note("sees the group at %zd and %zd, having moved %llu and %llu",
         bufferevent_rate_limit_group_get_read_limit(group),
         bufferevent_rate_limit_group_get_write_limit(group), (unsigned long long)read,
         (unsigned long long)written);
}

static void manage_limits(void)
{
    static const struct action ACTIONS[] = {
        {5, set_limit}, {5, spend_tokens}, {5, join_or_leave_group}, {10, show_tokens}};
    if (limits[0])
        perform_one(ACTIONS, COUNT(ACTIONS));
}

/* What the peer does. */

static void send_unsent(size_t limit)
{
    ssize_t sent = peer_sends(&target->peer, limit);
    if (sent != 0)
        note("is sent %zd", sent);
}

void receive_output(size_t limit)
{
    struct reception got = peer_receives(&target->peer, limit);
    if (got.result != -EAGAIN)
        note("has delivered %zd: text %zu, hash %04x", got.result, got.text_length,
             (unsigned)(got.text_hash >> 48));
    if (got.result <= 0 && got.result != -EAGAIN)
        peer_leaves(&target->peer, false);
}

static void say_something(void)
{
    /* libevent's TLS filter would deliver it before it reports the handshake. */
    if (target->below && target->phase == CONNECTING)
        return;
    for (int count = ONE_OF(1, 1, 1, 2, 5); count > 0; count--) {
        size_t size = (any_size() + count - 1) / count;
        peer_says(&target->peer, next_bytes(&target->said, size), size);
    }
    send_unsent(one_in(5) ? any_size() : SIZE_MAX);
}

static void receive_some(void)
{
    receive_output(one_in(2) ? any_size() : SIZE_MAX);
}

static void end_conversation(void)
{
    struct peer *peer = &target->peer;
    if (!one_in(3))
        return;
    /* libevent's TLS reports an end before the data that came with it. */
    if (area == TLS && (unread(peer->near_fd) > 0 || input_length(target->below) > 0 ||
                        BIO_pending(peer->unsent) > 0 || target->phase != OPEN))
        return;
    if (area == TLS && !one_in(4)) {
        note("is sent close_notify");
        SSL_shutdown(peer->ssl);
        send_unsent(SIZE_MAX);
    } else if (area != TLS && one_in(3)) {
        note("is shut down by its peer: %d", shutdown(peer->fd, SHUT_WR));
    } else {
        bool resets = one_in(2);
        note(resets ? "is reset" : "is closed by its peer");
        peer_leaves(peer, resets);
    }
}

void play_peer(void)
{
    static const struct action ACTIONS[] = {
        {10, say_something}, {10, receive_some}, {2, end_conversation}};
    /* libevent can deliver data before it reports a connect. */
    if (target->peer.fd < 0 || (target->phase == CONNECTING && area != TLS))
        return;
    if (target->peer.ssl && !SSL_is_init_finished(target->peer.ssl))
        receive_output(SIZE_MAX);
    if (target->peer.fd < 0)
        return;
    send_unsent(SIZE_MAX);
    perform_one(ACTIONS, COUNT(ACTIONS));
}

void act(void)
{
    static const struct action ACTIONS[] = {
        {12, write_once},     {3, write_from_callbacks},
        {5, take_some},       {6, enable},
        {3, disable},         {3, set_watermark},
        {2, set_timeouts},    {1, set_sizes},
        {1, change_priority}, {1, trigger_write_callback},
        {2, interrupt_loop},  {1, free_sometimes},
        {6, manage_limits},   {8, play_peer},
    };
    /* In libevent, enabling drives a handshake on, and disabling one direction can stall it. */
    if (area == TLS && target->phase == CONNECTING)
        write_once();
    else if (may_be_used(target))
        perform_one(ACTIONS, COUNT(ACTIONS));
}
