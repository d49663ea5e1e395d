/* Each system call of each scenario goes wrong in turn. This program's functions replace libc's. */
/* Not on Windows: these are Linux's system calls. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "scenarios.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include <event2/thread.h>

enum call { STREAM = 1, DATAGRAM = 2, ACCEPT = 4, WAIT = 8, OPEN = 16, WATCH = 32, OTHER = 64 };
enum { SHORTEN = -1, CANCEL = -2 };

struct fault {
    const char *name;
    int calls;
    /* An errno, SHORTEN or CANCEL. */
    int effect;
    /* Whether the work has to succeed all the same. */
    bool is_harmless;
};

static const struct fault *fault;
static long calls_seen, victim;

static void cancel_this_thread(void)
{
    /* AddressSanitizer has to be told of frames that will not return. */
    void (*forget_frames)(void) = dlsym(RTLD_DEFAULT, "__asan_handle_no_return");
    if (forget_frames)
        forget_frames();
    pthread_cancel(pthread_self());
}

/* Says whether this call fails, and may shorten it instead. */
static bool strikes(enum call call, size_t *length)
{
    if (!fault || !(fault->calls & call) || calls_seen++ != victim)
        return false;
    if (fault->effect == CANCEL)
        cancel_this_thread();
    else if (fault->effect == SHORTEN)
        *length = (*length + 1) / 2;
    else
        errno = fault->effect;
    return fault->effect > 0;
}

/* Files, pipes and counters do not fail as sockets do. */
static enum call call_on(int fd)
{
    int type;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0)
        return OTHER;
    return type == SOCK_STREAM ? STREAM : DATAGRAM;
}

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define REPLACE(type, name, parameters, call, length, arguments)                                   \
    type name parameters                                                                           \
    {                                                                                              \
        return strikes(call, length) ? -1 : REAL(name) arguments;                                  \
    }

REPLACE(ssize_t, read, (int fd, void *to, size_t n), call_on(fd), &n, (fd, to, n))
REPLACE(ssize_t, write, (int fd, const void *from, size_t n), call_on(fd), &n, (fd, from, n))
REPLACE(ssize_t, recv, (int fd, void *to, size_t n, int f), call_on(fd), &n, (fd, to, n, f))
REPLACE(ssize_t, send, (int fd, const void *p, size_t n, int f), call_on(fd), &n, (fd, p, n, f))
REPLACE(ssize_t, sendfile, (int fd, int in, off_t *at, size_t n), STREAM, &n, (fd, in, at, n))
REPLACE(ssize_t, recvfrom, (int fd, void *p, size_t n, int f, __SOCKADDR_ARG a, socklen_t *size),
        call_on(fd), &n, (fd, p, n, f, a, size))
REPLACE(ssize_t, sendto,
        (int fd, const void *p, size_t n, int f, __CONST_SOCKADDR_ARG a, socklen_t size),
        call_on(fd), &n, (fd, p, n, f, a, size))
REPLACE(int, accept4, (int fd, __SOCKADDR_ARG a, socklen_t *size, int f), ACCEPT, NULL,
        (fd, a, size, f))
REPLACE(int, epoll_wait, (int fd, struct epoll_event *p, int n, int ms), WAIT, NULL, (fd, p, n, ms))
REPLACE(int, poll, (struct pollfd *fds, nfds_t n, int ms), WAIT, NULL, (fds, n, ms))
REPLACE(int, select, (int n, fd_set *r, fd_set *w, fd_set *e, struct timeval *limit), WAIT, NULL,
        (n, r, w, e, limit))
REPLACE(int, epoll_ctl, (int fd, int op, int target, struct epoll_event *event),
        op == EPOLL_CTL_ADD ? WATCH : OTHER, NULL, (fd, op, target, event))
REPLACE(int, socket, (int family, int type, int protocol), OPEN, NULL, (family, type, protocol))
REPLACE(int, epoll_create1, (int flags), OPEN, NULL, (flags))
REPLACE(int, eventfd, (unsigned count, int flags), OPEN, NULL, (count, flags))
REPLACE(int, pipe2, (int fds[2], int flags), OPEN, NULL, (fds, flags))

ssize_t writev(int fd, const struct iovec *parts, int count)
{
    size_t first = parts->iov_len;
    if (strikes(call_on(fd), &first))
        return -1;
    return first < parts->iov_len ? write(fd, parts->iov_base, first)
                                  : REAL(writev)(fd, parts, count);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    size_t first = message->msg_iov->iov_len;
    if (strikes(call_on(fd), &first))
        return -1;
    return first < message->msg_iov->iov_len ? send(fd, message->msg_iov->iov_base, first, flags)
                                             : REAL(sendmsg)(fd, message, flags);
}

static void *work(void *scenario)
{
    begin(scenario);
    run_for_at_most(fault->is_harmless || victim < 0 ? PATIENT : IMPATIENT);
    return NULL;
}

static bool play_with(const struct fault *wanted, const struct scenario *scenario, long position)
{
    pthread_t thread;
    fault = wanted;
    victim = position;
    calls_seen = 0;
    CHECK_EQ(pthread_create(&thread, NULL, work, (void *)scenario), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    fault = NULL;
    return end();
}

static void sweep(struct fault wanted)
{
    count_allocations();
    prepare_scenarios();
    int descriptors = open_descriptors();
    long total = 0;
    FOR_EACH_SCENARIO(scenario) {
        CHECK(play_with(&wanted, scenario, -1));
        for (long calls = calls_seen, position = 0; position < calls; position++) {
            if (!play_with(&wanted, scenario, position) && wanted.is_harmless)
                FAIL("%s fails with %s at %ld: %s", scenario->name, wanted.name, position,
                     captured_log());
            check_nothing_is_left(descriptors, wanted.name, position);
            total++;
        }
    }
    CHECK(total > 0);
    printf("%s: %ld calls\n", wanted.name, total);
}

EXTENSION(any_call_may_be_interrupted)
{
    sweep((struct fault){"EINTR", STREAM | DATAGRAM | ACCEPT | WAIT, EINTR, true});
}

EXTENSION(poll_may_be_interrupted)
{
    CHECK_EQ(setenv("EVENT_NOEPOLL", "1", 1), 0);
    sweep((struct fault){"EINTR", WAIT, EINTR, true});
}

EXTENSION(select_may_be_interrupted)
{
    CHECK(setenv("EVENT_NOEPOLL", "1", 1) == 0 && setenv("EVENT_NOPOLL", "1", 1) == 0);
    sweep((struct fault){"EINTR", WAIT, EINTR, true});
}

EXTENSION(any_readiness_may_be_false)
{
    sweep((struct fault){"EAGAIN", STREAM | DATAGRAM | ACCEPT, EAGAIN, true});
}

EXTENSION(any_read_or_write_may_be_short)
{
    sweep((struct fault){"a short count", STREAM, SHORTEN, true});
}

EXTENSION(any_connection_may_be_reset)
{
    sweep((struct fault){"ECONNRESET", STREAM | DATAGRAM | ACCEPT, ECONNRESET, false});
}

EXTENSION(descriptors_may_run_out_at_any_point)
{
    sweep((struct fault){"EMFILE", OPEN | ACCEPT, EMFILE, false});
}

EXTENSION(the_kernel_may_refuse_to_watch_any_descriptor)
{
    sweep((struct fault){"ENOSPC", WATCH, ENOSPC, false});
}

EXTENSION(a_listener_that_could_not_be_watched_tries_again)
{
    capture_log();
    CHECK(base = event_base_new());
    fault = &(struct fault){"ENOSPC", WATCH, ENOSPC, true};
    CHECK(http = evhttp_new(base));
    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
    CHECK_CONTAINS(captured_log(), "will keep trying");
    int fd = loopback_connect(local_port(evhttp_bound_socket_get_fd(bound)));
    CHECK_EQ(write(fd, "GET / HTTP/1.0\r\n\r\n", 18), 18);
    while (recv(fd, &(char){0}, 1, MSG_DONTWAIT) != 1)
        CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    evhttp_free(http);
    event_base_free(base);
}

EXTENSION(a_dns_answer_that_found_no_room_goes_with_the_base)
{
    count_allocations();
    prepare_scenarios();
    int descriptors = open_descriptors();
    begin(&(struct scenario){"an answer", start_name_service, stop_dns, 1});
    CHECK(evdns_base_resolve_ipv4(resolver, "name.test", 0, on_addresses, NULL));
    /* The server's first call takes the question, and its second sends the answer. */
    fault = &(struct fault){"EAGAIN", DATAGRAM, EAGAIN, true};
    victim = 1;
    CHECK_EQ(event_base_loop(base, EVLOOP_ONCE), 0);
    CHECK(!end());
    check_nothing_is_left(descriptors, "EAGAIN", victim);
}

EXTENSION(a_thread_may_be_cancelled_in_any_transfer_or_wait)
{
#ifdef __SANITIZE_THREAD__
    skip_test("ThreadSanitizer misses the unlocks of a thread that was cancelled in poll");
#elif defined(__arm__)
    skip_test("glibc's epoll_wait has no unwind table on this processor");
#endif
    CHECK_EQ(evthread_use_pthreads(), 0);
    stream_options |= BEV_OPT_THREADSAFE;
    sweep((struct fault){"cancellation", STREAM | DATAGRAM | ACCEPT | WAIT, CANCEL, false});
}
#endif
