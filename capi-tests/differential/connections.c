/*
 * Bufferevents on TCP and Unix sockets under `event_base_dispatch`: plain, with rate limits, and
 * with TLS. Each callback is traced with its turn and the lengths of both buffers.
 *
 * The order between descriptors in a turn is free. So each connection makes its own choices, and a
 * turn's lines are printed connection by connection. What lets one connection affect another, such
 * as breaking the loop, is kept for the seeds in which the order is fixed.
 */
#include "connection.h"

#include <event2/bufferevent_ssl.h>
#include <stdarg.h>

enum { STEPS = 30, ACTIONS_IN_CALLBACKS = 25 };

struct connection connections[MOST_CONNECTIONS], *target;
int connection_count;
enum area area;
bool is_order_fixed;
struct event_base *base;
struct ev_token_bucket_cfg *limits[LIMITS];
struct bufferevent_rate_limit_group *group;

static struct event *stepper;
static int steps_left;
static bool is_over;
/* Turns are counted from the last sleep, since a library may wake up early for its own reasons. */
static int64_t turn_time;
static int turn;

#define FOR_EACH(connection)                                                                       \
    for (struct connection *connection = connections; connection < connections + connection_count; \
         connection++)

/* The trace. */

static void print_lines(void)
{
    FOR_EACH (connection) {
        if (connection->lines_length > 0)
            trace("%.*s", (int)connection->lines_length - 1, connection->lines);
        connection->lines_length = 0;
    }
}

void note(const char *format, ...)
{
    char text[300], *end = text;
    va_list arguments;
    va_start(arguments, format);
    end += vsprintf(end, format, arguments);
    va_end(arguments);
    struct bufferevent *bev = target->bev, *below = target->below;
    if (bev)
        end += sprintf(end, " [in %zu out %zu on %x]", input_length(bev), output_length(bev),
                       bufferevent_get_enabled(bev));
    if (below && target->phase == OPEN)
        end += sprintf(end, " over [out %zu]", output_length(below));
    require(target->lines_length + 2 * sizeof text < sizeof target->lines, "a turn without end");
    target->lines_length +=
        sprintf(target->lines + target->lines_length, "%d ms, turn %d: c%d %s\n",
                (int)(turn_time / MILLISECOND), turn, number_of(target), text);
    if (is_order_fixed)
        print_lines();
}

static void await_deliveries(void)
{
    print_lines();
    FOR_EACH (connection)
        await_delivery(&connection->peer);
}

/* The libraries' own refill timers make polls too, so the driver's patience ends at different times. */
static void stop_at_trickle(void)
{
    print_lines();
    stop_at("a long trickle with no callback");
}

static void begin_turn(void)
{
    /* epoll and poll sleep for whole milliseconds, and select is made to. */
    pass_time((MILLISECOND - now_us() % MILLISECOND) % MILLISECOND);
    turn = now_us() == turn_time ? turn + 1 : 1;
    turn_time = now_us();
}

/* Callbacks. A filter's can run inside a call that another callback makes. */

static struct connection *enter(struct connection *connection)
{
    struct connection *outer = target;
    target = connection;
    if (outer != connection)
        swap_random_state(&connection->random_state);
    return outer;
}

static void leave(struct connection *outer)
{
    if (outer != target)
        swap_random_state(&target->random_state);
    target = outer;
}

static void act_in_callback(void)
{
    for (int count = ONE_OF(0, 0, 0, 1, 2); count > 0 && target->actions_left > 0; count--) {
        target->actions_left--;
        act();
    }
}

static void on_read(struct bufferevent *bev, void *connection)
{
    struct connection *outer = enter(connection);
    size_t length = input_length(bev);
    note("READ");
    if (target->appetite == RELAY && is_order_fixed)
        pass_input_to(&connections[(number_of(target) + 1) % connection_count]);
    else if (target->appetite >= ECHO)
        pass_input_to(target);
    else if (target->appetite != NOTHING)
        take_input((size_t[]){length, 4096, any_size()}[target->appetite]);
    act_in_callback();
    /* libevent spins on a full input that is left alone. */
    if (target->bev && bev->wm_read.high > 0 && input_length(bev) >= bev->wm_read.high)
        take_input(input_length(bev) - input_length(bev) / 3);
    leave(outer);
}

static void on_write(UNUSED struct bufferevent *bev, void *connection)
{
    struct connection *outer = enter(connection);
    note("WRITE");
    size_t piece = smaller(target->owed, ONE_OF(3000, 16384, LARGEST_BURST));
    target->owed -= piece;
    if (piece > 0)
        write_bytes(piece);
    act_in_callback();
    leave(outer);
}

/* After an error, the libraries leave OpenSSL in different states. After close_notify, libevent
 * strands the output that it has, and its filter repeats the event whenever it is enabled. */
static bool can_go_on_with_tls(short what)
{
    return what & BEV_EVENT_TIMEOUT ||
           (what & BEV_EVENT_EOF && !target->below && output_length(target->bev) == 0);
}

static void on_event(struct bufferevent *bev, short what, void *connection)
{
    int error = what & BEV_EVENT_ERROR && area != TLS ? errno : 0;
    struct connection *outer = enter(connection);
    /* libevent leaves the records that went just before a failure in the output. */
    if (area == TLS && what & BEV_EVENT_WRITING && !(what & BEV_EVENT_TIMEOUT))
        evbuffer_drain(bufferevent_get_output(bev), SIZE_MAX);
    note("EVENT %x, errno %d", what, error);
    if (what & BEV_EVENT_CONNECTED) {
        target->phase = OPEN;
        /* Not sooner, as connecting resets the priority. A filter may have a callback queued. */
        if (!target->below)
            set_priority();
    } else if (one_in(3) || (area == TLS && !can_go_on_with_tls(what))) {
        free_connection();
    } else if (what & BEV_EVENT_TIMEOUT) {
        /* That of TLS would repeat without end. */
        disable_directions(EV_READ | EV_WRITE);
    }
    act_in_callback();
    leave(outer);
}

static void on_change(UNUSED struct evbuffer *buffer, const struct evbuffer_cb_info *change,
                      void *connection)
{
    struct connection *outer = enter(connection);
    if (target->bev && change->n_added + change->n_deleted > 0)
        note("has a buffer go from %zu by +%zu -%zu", change->orig_size, change->n_added,
             change->n_deleted);
    leave(outer);
}

/* A timer, which keeps things moving: in the next turn, or after the loop has slept. */
static void step(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *argument)
{
    FOR_EACH (connection) {
        struct connection *outer = enter(connection);
        if (connection->phase == CONNECTING || !one_in(4))
            play_peer();
        if (one_in(2))
            act();
        leave(outer);
    }
    if (one_in(20))
        event_base_loopbreak(base);
    struct timeval delay = one_in(2) ? duration(0) : any_delay(10, 719);
    if (--steps_left > 0)
        event_add(stepper, &delay);
}

/* A group's timer would keep the loop running. */
static void end_seed(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *argument)
{
    is_over = true;
    event_base_loopbreak(base);
}

/* A seed. */

static bool connect_to_peer(UNUSED int fd)
{
    accept_peer(&target->peer);
    return true;
}

static struct bufferevent *new_tls_bufferevent(int fd)
{
    int version = ONE_OF(TLS1_2_VERSION, TLS1_3_VERSION);
    bool connects = one_in(2), is_filter = one_in(3);
    enum bufferevent_ssl_state role =
        connects ? BUFFEREVENT_SSL_CONNECTING : BUFFEREVENT_SSL_ACCEPTING;
    note("speaks TLS %x as a %s, %s", version, connects ? "client" : "server",
         is_filter ? "in a filter" : "on the socket");
    start_peer_tls(&target->peer, version, connects);
    target->options |= BEV_OPT_CLOSE_ON_FREE;
    if (!is_filter)
        return bufferevent_openssl_socket_new(base, fd, new_ssl(version), role, target->options);
    target->below = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
    return bufferevent_openssl_filter_new(base, target->below, new_ssl(version), role,
                                          target->options);
}

static void open_connection(void)
{
    bool is_tcp = one_in(2), connects = is_tcp && area != TLS && one_in(3);
    target->peer = new_peer(2 * number_of(target), is_tcp);
    target->options =
        (one_in(4) ? 0 : BEV_OPT_CLOSE_ON_FREE) | (one_in(3) ? BEV_OPT_DEFER_CALLBACKS : 0);
    /* How many records libevent reads in a turn depends on the extents that the input has kept. */
    target->appetite = area == TLS ? ONE_OF(EVERYTHING, ECHO) : below(APPETITES);
    target->phase = connects || area == TLS ? CONNECTING : OPEN;
    target->actions_left = ACTIONS_IN_CALLBACKS;
    note("is on %s, with options %x and appetite %d", is_tcp ? "TCP" : "a Unix socket",
         target->options, target->appetite);
    if (is_tcp && !connects)
        accept_peer(&target->peer);
    int fd = target->peer.near_fd;
    struct bufferevent *bev = target->bev =
        area == TLS ? new_tls_bufferevent(fd) : bufferevent_socket_new(base, fd, target->options);
    bufferevent_setcb(bev, on_read, one_in(8) ? NULL : on_write, on_event, target);
    if (area != TLS && one_in(3)) {
        evbuffer_add_cb(bufferevent_get_input(bev), on_change, target);
        evbuffer_add_cb(bufferevent_get_output(bev), on_change, target);
    }
    if (connects)
        note("connects: %d",
             bufferevent_socket_connect(bev, (const struct sockaddr *)peer_address(),
                                        sizeof *peer_address()));
    else if (area != TLS)
        set_priority();
    if (limits[0]) {
        set_limit();
        join_or_leave_group();
    }
    if (area == TLS || !one_in(8))
        bufferevent_enable(bev, EV_READ);
}

static struct ev_token_bucket_cfg *new_limit(const struct timeval *tick)
{
    size_t reading = ONE_OF(500, 3000, 10000, 50000), writing = ONE_OF(500, 3000, 10000, 50000);
    size_t burst = ONE_OF(1, 2, 5);
    trace("a limit of %zu and %zu, with bursts of %zu ticks", reading, writing, burst);
    return ev_token_bucket_cfg_new(reading, burst * reading, writing, burst * writing, tick);
}

static void set_up_limits(void)
{
    struct timeval tick = duration(ONE_OF(4, 7, 20) * MILLISECOND), length = duration(200853);
    trace("ticks of %ld", (long)tick.tv_usec);
    for (size_t i = 0; i < COUNT(limits); i++)
        limits[i] = new_limit(&tick);
    if (is_order_fixed && one_in(2)) {
        /* Its timer must never have the deadline of a member's. */
        tick.tv_usec++;
        struct ev_token_bucket_cfg *limit = new_limit(&tick);
        group = bufferevent_rate_limit_group_new(base, limit);
        ev_token_bucket_cfg_free(limit);
    }
    event_base_once(base, -1, EV_TIMEOUT, end_seed, NULL, &length);
}

static void set_up(void)
{
    base = new_base(NULL);
    event_base_priority_init(base, ONE_OF(1, 1, 2, 3));
    connection_count = 1 + below(area == TLS ? 2 : MOST_CONNECTIONS);
    /* waiting.c can make poll and select report one descriptor at a time. That needs the libraries
     * to watch the same ones in each turn, and their TLS handshakes do not. */
    bool can_fix_order = strcmp(event_base_get_method(base), "epoll") != 0 && area != TLS;
    is_order_fixed = connection_count == 1 || (can_fix_order && !one_in(3));
    trace("%d connections, %d priorities, order fixed %d", connection_count,
          event_base_get_npriorities(base), is_order_fixed);
    wait_hooks = (struct wait_hooks){.before_poll = await_deliveries,
                                     .after_poll = begin_turn,
                                     .at_spin = area == RATE_LIMITED ? stop_at_trickle : NULL,
                                     .connects = connect_to_peer,
                                     .takes_any_order = !is_order_fixed};
    turn_time = turn = 0;
    is_over = false;
    if (area == RATE_LIMITED)
        set_up_limits();
    FOR_EACH (connection)
        *connection = (struct connection){.random_state = below(UINT32_MAX)};
    FOR_EACH (connection) {
        struct connection *outer = enter(connection);
        open_connection();
        leave(outer);
    }
    steps_left = STEPS;
    stepper = evtimer_new(base, step, NULL);
    event_priority_set(stepper, below(event_base_get_npriorities(base)));
    /* The loop sleeps first, by when every handshake has begun. */
    event_add(stepper, &(struct timeval){0, 719});
}

static void tear_down(void)
{
    event_free(stepper);
    FOR_EACH (connection) {
        struct connection *outer = enter(connection);
        if (connection->peer.fd >= 0)
            receive_output(SIZE_MAX);
        if (connection->bev)
            free_connection();
        leave(outer);
    }
    print_lines();
    if (group)
        bufferevent_rate_limit_group_free(group);
    group = NULL;
    settle(base);
    event_base_free(base);
    FOR_EACH (connection)
        free_peer(&connection->peer);
    for (size_t i = 0; i < COUNT(limits) && limits[i]; i++) {
        ev_token_bucket_cfg_free(limits[i]);
        limits[i] = NULL;
    }
}

static void play(void)
{
    set_up();
    /* It gives 0 after a break, 1 with nothing left, and -1 where it would sleep for ever. */
    for (int result = 0; result == 0 && !is_over;) {
        bool runs_once = now_us() > 0 && one_in(8);
        unsigned long before = progress();
        result = runs_once ? event_base_loop(base, EVLOOP_ONCE) : event_base_dispatch(base);
        print_lines();
        /* libevent's TLS filter keeps the loop alive by reading below when it need not, and takes a
         * silent turn to be freed. */
        if (area != TLS || result != 0 || progress() != before)
            trace("the loop gives %d", area == TLS ? abs(result) : result);
    }
    tear_down();
}

void play_sockets(void)
{
    area = PLAIN;
    play();
}

void play_rate_limits(void)
{
    area = RATE_LIMITED;
    play();
}

void play_tls(void)
{
    area = TLS;
    play();
}
