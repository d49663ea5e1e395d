/* The helpers that harness.h declares: time, files, sockets, the log and the allocator. */
#include "harness.h"

#include <malloc.h>
#include <stdatomic.h>
#include <time.h>

#include <event2/event.h>

double now_ms(void)
{
    struct timespec now;
    CHECK_EQ(clock_gettime(CLOCK_MONOTONIC, &now), 0);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void sleep_ms(int milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) < 0)
        CHECK_EQ(errno, EINTR);
}

void write_file(const char *path, const void *bytes, size_t length)
{
    FILE *file = fopen(path, "wb");
    CHECK(file);
    CHECK_EQ(fwrite(bytes, 1, length, file), length);
    CHECK_EQ(fclose(file), 0);
}

#ifndef _WIN32
int socket_errno(void)
{
    return errno;
}

void set_socket_errno(int error)
{
    errno = error;
}
#endif

int next_socket(void)
{
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK_EQ(close(fd), 0);
    return fd;
}

const char *socket_strerror(int error)
{
    set_socket_errno(error);
    return evutil_socket_error_to_string(EVUTIL_SOCKET_ERROR());
}

bool is_open(int fd)
{
    return fcntl(fd, F_GETFD) != -1;
}

void socket_pair(int fds[2])
{
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
}

void tcp_pair(int fds[2])
{
    int port, listener = loopback_listener(&port);
    fds[0] = loopback_connect(port);
    fds[1] = accept(listener, NULL, NULL);
    close(listener);
    CHECK_EQ(fcntl(fds[0], F_SETFL, O_NONBLOCK), 0);
    CHECK_EQ(fcntl(fds[1], F_SETFL, O_NONBLOCK), 0);
}

struct sockaddr_in loopback_address(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
}

int loopback_listener(int *port)
{
    struct sockaddr_in address = loopback_address(0);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    CHECK_EQ(listen(fd, SOMAXCONN), 0);
    *port = local_port(fd);
    return fd;
}

int loopback_connect(int port)
{
    struct sockaddr_in address = loopback_address(port);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

int local_port(int fd)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address;
    CHECK_EQ(getsockname(fd, &address.any, &(socklen_t){sizeof address}), 0);
    return ntohs(address.any.sa_family == AF_INET6 ? address.v6.sin6_port : address.v4.sin_port);
}

static char log_text[1 << 16];
static int log_severity = -1;

static void collect_message(int severity, const char *message)
{
    size_t used = strlen(log_text);
    snprintf(log_text + used, sizeof log_text - used, "%s\n", message);
    log_severity = severity;
}

void capture_log(void)
{
    log_text[0] = '\0';
    log_severity = -1;
    event_set_log_callback(collect_message);
}

const char *captured_log(void)
{
    return log_text;
}

int captured_severity(void)
{
    return log_severity;
}

enum { UNLIMITED = -1 };
static atomic_long blocks, requests, refusals, allowance = UNLIMITED;
static atomic_size_t bytes_held;
static atomic_bool refuses_only_one;

static bool may_allocate(void)
{
    requests++;
    if (allowance == 0) {
        refusals++;
        if (refuses_only_one)
            allowance = UNLIMITED;
        errno = ENOMEM;
        return false;
    }
    if (allowance != UNLIMITED)
        allowance--;
    return true;
}

static void *counting_realloc(void *old, size_t size)
{
    size_t old_size = malloc_usable_size(old);
    bool is_new = old == NULL;
    /* Asking for at least one byte keeps realloc from freeing the block. */
    void *block = may_allocate() ? realloc(old, size > 0 ? size : 1) : NULL;
    if (block) {
        blocks += is_new;
        bytes_held += malloc_usable_size(block) - old_size;
    }
    return block;
}

static void *counting_malloc(size_t size)
{
    return counting_realloc(NULL, size);
}

static void counting_free(void *block)
{
    blocks -= block != NULL;
    bytes_held -= malloc_usable_size(block);
    free(block);
}

void count_allocations(void)
{
    event_set_mem_functions(counting_malloc, counting_realloc, counting_free);
}

long live_allocations(void)
{
    return blocks;
}

size_t live_bytes(void)
{
    return bytes_held;
}

long total_allocations(void)
{
    return requests;
}

void fail_allocations_after(long count)
{
    refusals = 0;
    refuses_only_one = false;
    allowance = count;
}

void fail_one_allocation_after(long count)
{
    fail_allocations_after(count);
    refuses_only_one = true;
}

long allow_allocations(void)
{
    allowance = UNLIMITED;
    return refusals;
}
