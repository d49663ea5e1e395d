/* How long a small exchange takes while the same loop echoes a bulk stream as fast as it can.
 * The client has a CPU of its own and never sleeps. */
#include "client.h"

enum { WARM_UP = 100, SAMPLES = 1500, IN_FLIGHT = 1024 * 1024, MOST_STEPS_BETWEEN = 4 };
static struct connection bulk;

static void connect_bulk(void)
{
    struct sockaddr_in address;
    int listener = listen_on_loopback(&address);
    bulk = (struct connection){.fd = tcp_socket(0), .expected = INT64_MAX};
    CHECK(connect(bulk.fd, (struct sockaddr *)&address, sizeof address) == 0);
    CHECK((bulk_socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0);
    close(listener);
}

/* Offer the server more of the stream, and take what it has sent back. */
static void step_bulk(void)
{
    static char data[BACKLOG];
    long room = MIN(IN_FLIGHT - (bulk.sent - bulk.got), (long)BACKLOG);
    long len = send(bulk.fd, pattern_at(bulk.sent), room, MSG_DONTWAIT);
    CHECK(len >= 0 || errno == EAGAIN);
    bulk.sent += len > 0 ? len : 0;
    len = recv(bulk.fd, data, sizeof data, MSG_DONTWAIT);
    CHECK(len > 0 || (len < 0 && errno == EAGAIN));
    if (len > 0) {
        check_ends(data, len, bulk.got);
        bulk.got += len;
    }
}

/* Whether a reply is waiting, and if so when it came. The kernel's time stamp leaves out
 * whatever the client was doing meanwhile; the first few packets may have none. */
static bool has_arrived(int fd, int64_t *when)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
    struct iovec first = {&(char){0}, 1};
    struct msghdr message = {.msg_iov = &first, .msg_iovlen = 1};
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    if (recvmsg(fd, &message, MSG_PEEK | MSG_DONTWAIT) < 0) {
        CHECK(errno == EAGAIN);
        return false;
    }
    struct timespec stamp = {0};
    if (CMSG_FIRSTHDR(&message))
        memcpy(&stamp, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof stamp);
    *when = stamp.tv_sec * 1000000000L + stamp.tv_nsec;
    return true;
}

static int64_t time_exchange(struct connection *c)
{
    for (int steps = 1 + below(MOST_STEPS_BETWEEN); steps > 0; steps--)
        step_bulk();
    int64_t asked = clock_ns(CLOCK_REALTIME), answered;
    send_request(c);
    do {
        while (!has_arrived(c->fd, &answered))
            step_bulk();
    } while (!receive(c));
    return answered - asked;
}

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void latency(enum service which, long percentile)
{
    static int64_t samples[SAMPLES];
    message_size = reply_size = vary(128);
    connect_bulk();
    start_server(which);
    use_other_cpu();
    struct connection *c = connect_all(1);
    CHECK(setsockopt(c->fd, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int)) == 0);
    for (int warm = 0; warm < WARM_UP;)
        warm += time_exchange(c) > 0;
    long bulk_before = bulk.got;
    for (int i = 0; i < SAMPLES; i++)
        CHECK((samples[i] = time_exchange(c)) > 0);
    CHECK(bulk.got - bulk_before > SAMPLES * KIB); /* nor did the small exchanges starve the stream */
    qsort(samples, SAMPLES, sizeof *samples, ascending);
    report(samples[SAMPLES * percentile / 100] / 1e3, 1);
    stop_server();
}

static void echo(long percentile) { latency(ECHO, percentile); }
static void http(long percentile) { latency(HTTP, percentile); }

const struct workload latency_workloads[] = {
    {"latency-echo-median", "us", echo, 50},
    {"latency-echo-p99", "us", echo, 99},
    {"latency-http-median", "us", http, 50},
    {"latency-http-p99", "us", http, 99},
    {0},
};
