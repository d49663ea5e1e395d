/* The scenarios run under a filter made from the manual's list of system calls. */
/* Not on Windows: it has no seccomp. */
#include "harness.h"

#ifdef EVENTIDE_VERSION
#include "scenarios.h"

#include <libgen.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <event2/eventide.h>
#include <event2/thread.h>

#define CALL(name) {#name, SYS_##name}

static const struct {
    const char *name;
    int number;
} numbers[] = {
#ifdef __x86_64__
    CALL(accept4), CALL(bind), CALL(brk), CALL(clock_gettime), CALL(close), CALL(connect),
    CALL(epoll_create1), CALL(epoll_ctl), CALL(epoll_wait), CALL(eventfd2), CALL(fcntl),
    CALL(futex), CALL(getegid), CALL(geteuid), CALL(getgid), CALL(getpid),
    CALL(getrandom), CALL(getsockname), CALL(getsockopt), CALL(gettimeofday), CALL(getuid),
    CALL(ioctl), CALL(listen), CALL(pread64), CALL(madvise), CALL(mmap), CALL(mprotect),
    CALL(mremap), CALL(munmap), CALL(newfstatat), CALL(fstat), CALL(openat), CALL(pipe2),
    CALL(poll), CALL(pselect6), CALL(read), CALL(recvfrom), CALL(recvmsg), CALL(rt_sigaction),
    CALL(rt_sigprocmask), CALL(rt_sigreturn), CALL(sendfile), CALL(sendmsg), CALL(sendto),
    CALL(setsockopt), CALL(shutdown), CALL(signalfd4), CALL(socket), CALL(socketpair),
    CALL(timerfd_create), CALL(timerfd_settime), CALL(uname), CALL(write), CALL(writev),
#endif
    /* What the test itself needs, to raise a signal and to end. */
    CALL(gettid), CALL(tgkill), CALL(exit_group),
};
enum { CALLS_OF_THE_TEST = 3 };

/* A row of the manual's table. */
struct row {
    char title[100];
    bool lists[COUNT_OF(numbers)];
};

static struct row rows[20];
static size_t row_count;

static size_t index_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (strcmp(numbers[i].name, name) == 0)
            return i;
    FAIL("the manual lists %s, which this test does not know", name);
}

static void read_manual(void)
{
    char here[] = __FILE__, path[sizeof here + 40], line[1000];
    snprintf(path, sizeof path, "%s/../../docs/compatibility.md", dirname(here));
    FILE *manual = fopen(path, "r");
    CHECK(manual);
    for (bool in_section = false; fgets(line, sizeof line, manual);) {
        if (strncmp(line, "## ", 3) == 0)
            in_section = strcmp(line, "## System calls\n") == 0;
        if (!in_section || strncmp(line, "| ", 2) != 0 || !strchr(line, '`'))
            continue;
        CHECK(row_count < COUNT_OF(rows));
        struct row *row = &rows[row_count++];
        snprintf(row->title, sizeof row->title, "%s", strtok(line + 2, "|"));
        for (char *name; strtok(NULL, "`") && (name = strtok(NULL, "`"));)
            row->lists[index_of(name)] = true;
    }
    fclose(manual);
    CHECK(row_count > 0);
}

static bool allowed[COUNT_OF(numbers)];

static void allow(const char *title)
{
    for (size_t row = 0; row < row_count; row++)
        if (strncmp(rows[row].title, title, strlen(title)) == 0)
            for (size_t i = 0; i < COUNT_OF(numbers); i++)
                allowed[i] |= rows[row].lists[i];
}

/* Any other call raises SIGSYS. The filter binds only this process, a child of the test. */
static void confine(void)
{
    struct sock_filter steps[2 * COUNT_OF(numbers) + 2], *next = steps;
    *next++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                                           offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (allowed[i] || i + CALLS_OF_THE_TEST >= COUNT_OF(numbers)) {
            *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, numbers[i].number, 0, 1);
            *next++ = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
        }
    }
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_TRAP);
    struct sock_fprog program = {(unsigned short)(next - steps), steps};
    CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

enum { DENIED = 77 };
static bool expects_denial;

static void on_denial(UNUSED int signal, siginfo_t *info, UNUSED void *context)
{
    if (!expects_denial)
        dprintf(STDERR_FILENO, "system call %d is not in the manual\n", info->si_syscall);
    _exit(DENIED);
}

static void prepare(void)
{
    if (COUNT_OF(numbers) == CALLS_OF_THE_TEST)
        skip_test("the manual names the calls of x86-64");
    if (under_sanitizer())
        skip_test("the tool makes calls of its own");
    struct sigaction action = {.sa_sigaction = on_denial, .sa_flags = SA_SIGINFO};
    CHECK_EQ(sigaction(SIGSYS, &action, NULL), 0);
    prepare_scenarios();
    read_manual();
}

static void play_all(void)
{
    FOR_EACH_SCENARIO(scenario)
        CHECK(play(scenario, PATIENT));
}

static void play_events_with(const char *first_variable, const char *second_variable)
{
    CHECK(setenv(first_variable, "1", 1) == 0 && setenv(second_variable, "1", 1) == 0);
    CHECK(play(&scenarios[0], PATIENT));
    CHECK(unsetenv(first_variable) == 0 && unsetenv(second_variable) == 0);
}

static void on_closed(int error, UNUSED void *arg)
{
    CHECK_EQ(error, 0);
}

static int connected[2];

/* What no scenario does. */
static void use_the_rest(void)
{
    struct event_base *own = event_base_new();
    int fds[2], file = open("payload", O_RDONLY);
    struct bufferevent *bev = bufferevent_socket_new(own, connected[0], BEV_OPT_CLOSE_ON_FREE);
    CHECK_EQ(evbuffer_add_reference(bufferevent_get_output(bev), payload(), 9000, NULL, NULL), 0);
    CHECK_EQ(evbuffer_add_reference(bufferevent_get_output(bev), payload(), 9000, NULL, NULL), 0);
    CHECK_EQ(eventide_bufferevent_close(bev, MS(PATIENT), on_closed, NULL), 0);
    CHECK_EQ(event_base_dispatch(own), 1);

    struct evbuffer *buffer = evbuffer_new();
    struct evbuffer_file_segment *copied =
        evbuffer_file_segment_new(file, 1, 10, EVBUF_FS_DISABLE_MMAP | EVBUF_FS_DISABLE_SENDFILE);
    CHECK_EQ(evbuffer_add_file_segment(buffer, copied, 0, -1), 0);
    CHECK_EQ(evbuffer_add_file(buffer, file, 0, -1), 0);
    CHECK_EQ(evutil_socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    CHECK_EQ(evutil_make_socket_nonblocking(fds[0]), 0);
    CHECK_EQ(evbuffer_write(buffer, open("/dev/null", O_WRONLY)), 10 + PAYLOAD_SIZE);

    write_file("empty", "", 0);
    CHECK_EQ(evdns_base_resolv_conf_parse(evdns_base_new(own, 0), DNS_OPTION_SEARCH, "empty"), 0);
    struct evutil_addrinfo *found, hints = {.ai_flags = EVUTIL_AI_ADDRCONFIG | EVUTIL_AI_PASSIVE};
    CHECK_EQ(evutil_getaddrinfo(NULL, "80", &hints, &found), 0);
}

static void on_writable(UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *arg) {}

/* On a busy machine the scenarios' timers are due before the first poll, and need no timerfd. */
static void wait_precisely(void)
{
    struct event_config *config = event_config_new();
    CHECK_EQ(event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER), 0);
    struct event_base *own = event_base_new_with_config(config);
    CHECK_EQ(event_base_once(own, connected[1], EV_WRITE, on_writable, NULL, MS(PATIENT)), 0);
    CHECK_EQ(event_base_dispatch(own), 1);
}

static void use_everything(void)
{
    tcp_pair(connected);
    confine();
    CHECK_EQ(evthread_use_pthreads(), 0);
    play_events_with("EVENT_PRECISE_TIMER", "EVENT_USE_SIGNALFD");
    play_events_with("EVENT_NOEPOLL", "EVENT_NOSELECT");
    play_events_with("EVENT_NOEPOLL", "EVENT_NOPOLL");
    wait_precisely();
    play_all();
    use_the_rest();
    _exit(0);
}

EXTENSION(every_layer_keeps_to_the_calls_in_the_manual)
{
    prepare();
    allow("");
    CHECK_EXITS(use_everything, 0);
}

EXTENSION(every_call_in_the_manual_is_made)
{
    prepare();
    expects_denial = true;
    allow("The C library");
    bool is_optional[COUNT_OF(numbers)];
    memcpy(is_optional, allowed, sizeof allowed);
    allow("");
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (allowed[i] && !is_optional[i]) {
            allowed[i] = false;
            /* Inside a signal handler SIGSYS is blocked, and so kills. */
            int outcome = outcome_of(use_everything);
            if (outcome != DENIED && outcome != -SIGSYS)
                FAIL("nothing calls %s", numbers[i].name);
            allowed[i] = true;
        }
    }
}

static void use_events_and_dns(void)
{
    confine();
    FOR_EACH_SCENARIO(scenario)
        if (scenario->start == start_events || scenario->start == start_dns)
            CHECK(play(scenario, PATIENT));
    _exit(0);
}

EXTENSION(a_default_base_and_the_resolver_need_only_their_own_rows)
{
    prepare();
    allow("The C library");
    allow("A default base");
    allow("Sockets");
    allow("DNS");
    CHECK_EXITS(use_events_and_dns, 0);
}
#endif
