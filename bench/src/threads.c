/* A loop on each of one or two threads, each on its own CPU. The loops pass messages through pairs
 * of bufferevents, so nearly all the time is the library's. If bases share nothing, a message
 * costs the same in both rows. */
#include "bench.h"
#include API
#include <event2/bufferevent.h>
#include <pthread.h>

enum { PAIRS = 16, MESSAGES = 200000 };
static long message_len;

/* Takes the message, and sends a new one back while any are left. */
static void on_message(struct bufferevent *bev, void *arg)
{
    char message[256];
    long *left = arg;
    CHECK((long)bufferevent_read(bev, message, sizeof message) == message_len);
    check_ends(message, message_len, 0);
    if (--*left >= PAIRS)
        bufferevent_write(bev, message, message_len);
    else if (*left == 0)
        event_base_loopbreak(bufferevent_get_base(bev));
}

static void *run_loop(void *is_second)
{
    long left = MESSAGES;
    if (is_second)
        use_other_cpu();
    struct event_base *own = event_base_new();
    for (int i = 0; i < PAIRS; i++) {
        struct bufferevent *pair[2];
        CHECK(own && bufferevent_pair_new(own, 0, pair) == 0);
        for (int end = 0; end < 2; end++) {
            bufferevent_setcb(pair[end], on_message, NULL, NULL, &left);
            bufferevent_set_timeouts(pair[end], &(struct timeval){60, 0}, NULL);
            bufferevent_enable(pair[end], EV_READ);
        }
        bufferevent_write(pair[0], pattern, message_len);
    }
    CHECK(event_base_dispatch(own) == 0 && left == 0);
    return NULL;
}

static void loops(long count)
{
    pthread_t threads[count];
    message_len = vary(128);
    CHECK(evthread_use_pthreads() == 0);
    int64_t start = cpu_ns();
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, run_loop, (void *)i) == 0);
    for (long i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    report(cpu_ns() - start, count * MESSAGES);
}

const struct workload thread_workloads[] = {
    {"threads-1", "ns/message", loops, 1},
    {"threads-2", "ns/message", loops, 2},
    {0},
};
