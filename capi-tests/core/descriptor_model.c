/* Random adding, deleting, closing and reusing of descriptors, checked against what is ready. */
/* Not on Windows: a program cannot choose the number of a socket. */
#include "support.h"

enum { SOCKETS = 4, EVENTS_PER_SOCKET = 2, TURNS = 2000 };

static struct channel {
    int fd, peer;
    /* A copy that keeps an earlier, readable file of this number open; or -1. */
    int ghost;
    bool is_readable;
    struct watcher {
        struct event event;
        struct channel *channel;
        bool is_pending;
        /* It was pending and ready at the poll, and has not run or been deleted since. */
        bool is_owed_a_call;
    } watchers[EVENTS_PER_SOCKET];
} channels[SOCKETS];

static int calls;

static void cancel(struct watcher *watcher)
{
    CHECK_EQ(event_del(&watcher->event), 0);
    watcher->is_pending = watcher->is_owed_a_call = false;
}

static void arm(struct watcher *watcher)
{
    CHECK_EQ(event_add(&watcher->event, NULL), 0);
    watcher->is_pending = true;
}

static void set_readable(struct channel *channel, bool readable)
{
    if (readable && !channel->is_readable)
        send_byte(channel->peer);
    if (!readable && channel->is_readable)
        receive_byte(channel->fd);
    channel->is_readable = readable;
}

static void replace_file(struct channel *channel, bool leave_ghost)
{
    for (int i = 0; i < EVENTS_PER_SOCKET; i++)
        cancel(&channel->watchers[i]);
    if (channel->ghost >= 0)
        close(channel->ghost);
    channel->ghost = leave_ghost ? dup(channel->fd) : -1;
    int fds[2];
    socket_pair(fds);
    CHECK_EQ(dup2(fds[0], channel->fd), channel->fd);
    close(fds[0]);
    close(channel->peer);
    channel->peer = fds[1];
    channel->is_readable = false;
}

static void on_ready(evutil_socket_t fd, short what, void *arg);

static void assign(struct watcher *watcher)
{
    short what = (random_below(5) ? EV_READ : EV_WRITE) | (random_below(3) ? 0 : EV_PERSIST);
    CHECK_EQ(event_assign(&watcher->event, base, watcher->channel->fd, what, on_ready, watcher), 0);
}

/* Whether a closed file may stay open elsewhere, which the changelist cannot cope with. */
static bool allows_ghosts;

static void disturb(struct channel *channel)
{
    struct watcher *watcher = &channel->watchers[random_below(4) == 0];
    uint64_t choice = random_below(12);
    if (choice == 0) {
        replace_file(channel, allows_ghosts && random_below(2));
    } else if (choice == 1) {
        cancel(watcher);
        assign(watcher);
    } else if (choice <= 3) {
        cancel(watcher);
    } else if (choice <= 7) {
        set_readable(channel, choice > 4);
    } else {
        arm(watcher);
    }
}

static void on_ready(evutil_socket_t fd, short what, void *arg)
{
    struct watcher *watcher = arg;
    short asked = event_get_events(&watcher->event);
    CHECK(watcher->is_owed_a_call && fd == watcher->channel->fd && what == (asked & ~EV_PERSIST));
    watcher->is_owed_a_call = false;
    watcher->is_pending = asked & EV_PERSIST;
    calls++;
    for (uint64_t changes = random_below(3); changes > 0; changes--)
        disturb(random_below(4) ? watcher->channel : &channels[random_below(SOCKETS)]);
}

static struct watcher *nth_watcher(int n)
{
    return &channels[n / EVENTS_PER_SOCKET].watchers[n % EVENTS_PER_SOCKET];
}

static void check_one_turn(void)
{
    for (int n = 0; n < SOCKETS * EVENTS_PER_SOCKET; n++) {
        struct watcher *watcher = nth_watcher(n);
        bool is_ready = watcher->channel->is_readable || watcher->event.ev_events & EV_WRITE;
        watcher->is_owed_a_call = watcher->is_pending && is_ready;
    }
    CHECK(turn() >= 0);
    for (int n = 0; n < SOCKETS * EVENTS_PER_SOCKET; n++)
        CHECK(!nth_watcher(n)->is_owed_a_call);
}

TEST(exactly_the_events_that_are_pending_and_ready_run)
{
    capture_log();
    ON_EACH(ANY_BACKEND) {
        random_state = backend;
        allows_ghosts = backend != CHANGELIST;
        calls = 0;
        for (int i = 0; i < SOCKETS; i++) {
            int fds[2];
            socket_pair(fds);
            channels[i] = (struct channel){.fd = fds[0], .peer = fds[1], .ghost = -1};
        }
        for (int n = 0; n < SOCKETS * EVENTS_PER_SOCKET; n++) {
            nth_watcher(n)->channel = &channels[n / EVENTS_PER_SOCKET];
            assign(nth_watcher(n));
        }
        for (int i = 0; i < TURNS; i++) {
            for (uint64_t changes = random_below(4); changes > 0; changes--)
                disturb(&channels[random_below(SOCKETS)]);
            check_one_turn();
        }
        CHECK(calls > TURNS / 4);
    }
    CHECK_STR(captured_log(), "");
}
