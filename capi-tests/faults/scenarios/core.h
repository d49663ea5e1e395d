/* Events of every kind, and a buffer of every kind of extent. */
#include "../scenario.h"

#include <event2/watch.h>

static int ends[2];
static struct event *events[4];
static struct evwatch *watcher;

static void close_ends(void)
{
    close(ends[0]);
    close(ends[1]);
    ends[0] = ends[1] = -1;
}

static void on_any_event(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg)
{
    deliver_result();
    end_callback();
}

static void on_finalized(UNUSED struct event *event, UNUSED void *arg)
{
    on_any_event(-1, 0, NULL);
}

static void on_prepare(UNUSED struct evwatch *self,
                       UNUSED const struct evwatch_prepare_cb_info *info, UNUSED void *arg)
{
    end_callback();
}

static void start_events(void)
{
    socket_pair(ends);
    NEED(event_base_priority_init(base, 2) == 0);
    const struct timeval *common = event_base_init_common_timeout(base, &(struct timeval){0, 1});
    NEED(common && (watcher = evwatch_prepare_new(base, on_prepare, NULL)));
    NEED(events[0] = event_new(base, ends[0], EV_WRITE, on_any_event, NULL));
    NEED(events[1] = evtimer_new(base, on_any_event, NULL));
    NEED(events[2] = evtimer_new(base, on_any_event, NULL));
    NEED(events[3] = evsignal_new(base, SIGUSR1, on_any_event, NULL));
    NEED(event_add(events[0], NULL) == 0 && event_add(events[1], MS(1)) == 0);
    NEED(event_add(events[2], common) == 0 && event_add(events[3], NULL) == 0);
    NEED(raise(SIGUSR1) == 0);
    NEED(event_base_once(base, ends[1], EV_WRITE, on_any_event, NULL, NULL) == 0);
    struct event *doomed = evtimer_new(base, on_any_event, NULL);
    NEED(doomed && event_free_finalize(0, doomed, on_finalized) == 0);
}

static void stop_events(void)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        RELEASE(event_free, events[i]);
    RELEASE(evwatch_free, watcher);
    close_ends();
}

static struct evbuffer *outgoing, *incoming;
static struct evbuffer_file_segment *segment;

static void on_reference_released(UNUSED const void *data, UNUSED size_t size, UNUSED void *arg)
{
    end_callback();
}

static void on_buffer_change(struct evbuffer *buffer, UNUSED const struct evbuffer_cb_info *info,
                             UNUSED void *arg)
{
    if (buffer == incoming && results == 0 && holds_payload(incoming)) {
        NEED(evbuffer_pullup(incoming, -1));
        deliver_result();
    }
    end_callback();
}

static void on_ready_to_move(evutil_socket_t fd, short what, UNUSED void *arg)
{
    int moved = what & EV_READ ? evbuffer_read(incoming, fd, -1) : evbuffer_write(outgoing, fd);
    NEED(moved > 0 || socket_errno() == EINTR || socket_errno() == EAGAIN);
    if (outgoing && evbuffer_get_length(outgoing) == 0)
        event_del(events[0]);
}

static void start_buffers(void)
{
    const char *bytes = payload();
    socket_pair(ends);
    NEED((outgoing = evbuffer_new()) && (incoming = evbuffer_new()));
    NEED(evbuffer_set_flags(outgoing, EVBUFFER_FLAG_DRAINS_TO_FD) == 0);
    NEED(evbuffer_defer_callbacks(incoming, base) == 0);
    NEED(evbuffer_add_cb(incoming, on_buffer_change, NULL));
    NEED(evbuffer_add_cb(outgoing, on_buffer_change, NULL));
    NEED(evbuffer_add_printf(outgoing, "%.10s", bytes + 10) == 10);
    NEED(evbuffer_prepend(outgoing, bytes, 10) == 0);
    NEED(evbuffer_add(outgoing, bytes + 20, 4980) == 0);
    NEED(evbuffer_add_reference(outgoing, bytes + 5000, 5000, on_reference_released, NULL) == 0);
    int file = open("payload", O_RDONLY);
    NEED(file >= 0);
    if (!(segment = evbuffer_file_segment_new(file, 10000, 10000, EVBUF_FS_CLOSE_ON_FREE)))
        close(file);
    NEED(segment);
    /* A call that fails releases the segment. */
    if (evbuffer_add_file_segment(outgoing, segment, 0, -1) != 0)
        segment = NULL;
    NEED(segment);
    NEED(events[0] = event_new(base, ends[0], EV_WRITE | EV_PERSIST, on_ready_to_move, NULL));
    NEED(events[1] = event_new(base, ends[1], EV_READ | EV_PERSIST, on_ready_to_move, NULL));
    NEED(event_add(events[0], NULL) == 0 && event_add(events[1], NULL) == 0);
}

static void stop_buffers(void)
{
    stop_events();
    RELEASE(evbuffer_free, outgoing);
    RELEASE(evbuffer_free, incoming);
    RELEASE(evbuffer_file_segment_free, segment);
}
