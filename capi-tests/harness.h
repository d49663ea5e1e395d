/*
 * The test harness. A test file includes this header first and has no main; see README.md.
 *
 * Each test runs in a process of its own, in an empty directory, under a time limit and with
 * SIGPIPE ignored. A helper that cannot do its job fails the test, so it needs no CHECK.
 */
#ifndef HARNESS_H
#define HARNESS_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#ifdef _WIN32
#include "windows/posix.h"
#define ON_WINDOWS true
#else
#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#define ON_WINDOWS false
#endif

#if defined(__linux__) && !defined(__GLIBC__)
#define ON_MUSL true
/* A function that replaces one of glibc's has to spell its address parameter in this way. */
#define __SOCKADDR_ARG struct sockaddr *
#define __CONST_SOCKADDR_ARG const struct sockaddr *
#else
#define ON_MUSL false
#endif

/* The same for gettimeofday's second parameter. */
#if defined(__GLIBC__) && __GLIBC_MINOR__ < 31
typedef struct timezone time_zone;
#else
typedef void time_zone;
#endif

#include <event2/event-config.h>

/* ---- Tests ---- */

/* Runs on the reference and on Eventide. */
#define TEST(name) HARNESS_DEFINE(name, HARNESS_TEST)
/* Runs on Eventide alone, and is named in docs/differences.md. */
#define DIFFERENCE(name) HARNESS_DEFINE(name, HARNESS_DIFFERENCE)
/* Tests what the reference lacks. Goes inside #ifdef EVENTIDE_VERSION. */
#define EXTENSION(name) HARNESS_DEFINE(name, HARNESS_EXTENSION)

#define IS_2_2 (EVENT__NUMERIC_VERSION >= 0x02020000)
/* The most that one read of a bufferevent brings by default. */
#define PAGE (IS_2_2 ? 16384u : 4096u)

/* ---- Checks: the first that fails ends the test ---- */

#define FAIL(...) harness_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define CHECK_EQ(a, b) harness_check_eq(HARNESS_AT(a, b), (intmax_t)(a), (intmax_t)(b))
#define CHECK_PTR(a, b) harness_check_ptr(HARNESS_AT(a, b), (uintptr_t)(a), (uintptr_t)(b))
/* Either string may be NULL. */
#define CHECK_STR(a, b) harness_check_str(HARNESS_AT(a, b), (a), (b))
#define CHECK_MEM(a, b, length) harness_check_mem(HARNESS_AT(a, b), (a), (b), (length))
#define CHECK_CONTAINS(text, part) harness_check_contains(HARNESS_AT(text, part), (text), (part))

/* Runs `void function(void)` in a child process, and checks how that ends. */
#define CHECK_EXITS(function, status) CHECK_EQ(outcome_of(function), status)
#define CHECK_ABORTS(function) CHECK_EQ(outcome_of(function), -SIGABRT)
/* The child's exit status (0 if `function` returns), or minus the signal that killed it. */
int outcome_of(void (*function)(void));

/* Ends a test for which this machine lacks something, such as IPv6. */
_Noreturn void skip_test(const char *reason);
#define SKIP_ON_WINDOWS(reason) (ON_WINDOWS ? skip_test(reason) : (void)0)
/* Valgrind is slow, and has its own ideas about resource limits, signals and system calls. */
bool under_valgrind(void);
/* So has qemu-user. */
bool under_qemu(void);
/* So have the sanitizers. */
bool under_sanitizer(void);
/* Whether the back end is `method`, or with NULL any, on a model of another system's kernel. */
bool on_model(const char *method);

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define UNUSED __attribute__((unused))
/* To MinGW's compiler `printf` means Microsoft's formats. */
#ifdef _WIN32
#define PRINTF_LIKE(string, first) __attribute__((format(gnu_printf, string, first)))
#else
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#endif

/* ---- Time and files ---- */

/* The monotonic clock, in milliseconds. */
double now_ms(void);
void sleep_ms(int milliseconds);
/* A `struct timeval *` that lasts until the end of the enclosing block. */
#define MS(milliseconds) (&(struct timeval){(milliseconds) / 1000, (milliseconds) % 1000 * 1000})
/* Creates or replaces a file. The test's directory is removed afterwards. */
void write_file(const char *path, const void *bytes, size_t length);

/* ---- Sockets ---- */

/* The error that the library's last call on a socket left, as a value of errno. */
int socket_errno(void);
void set_socket_errno(int error);
/* How the library describes such an error. */
const char *socket_strerror(int error);
/* Whether `fd` is an open socket or file. */
bool is_open(int fd);
/* The number that the next socket will get. */
int next_socket(void);
/* Two connected stream sockets, both non-blocking: Unix ones, or on Windows TCP ones. */
void socket_pair(int fds[2]);
/* The same over TCP on 127.0.0.1. */
void tcp_pair(int fds[2]);
struct sockaddr_in loopback_address(int port);
/* A blocking TCP socket that listens on 127.0.0.1, at a port that the kernel picks. */
int loopback_listener(int *port);
/* A blocking TCP socket connected to 127.0.0.1. */
int loopback_connect(int port);
/* The port to which an IPv4 or IPv6 socket is bound. */
int local_port(int fd);

/* ---- The library's log ---- */

/* Collects messages in place of printing them, and forgets those collected so far. */
void capture_log(void);
/* The messages since capture_log(), each followed by a newline. */
const char *captured_log(void);
/* The EVENT_LOG_* severity of the last message, or -1 if there was none. */
int captured_severity(void);

/* ---- The library's memory ---- */

/* Installs a counting allocator. Call it before anything else in the library. */
void count_allocations(void);
/* The blocks that the library holds now, and their total size. */
long live_allocations(void);
size_t live_bytes(void);
/* The calls to malloc and realloc so far. */
long total_allocations(void);
/* Lets `count` more allocations succeed, and refuses all that follow. */
void fail_allocations_after(long count);
/* The same, but refuses only one. */
void fail_one_allocation_after(long count);
/* Lets allocations succeed again, and returns how many were refused. */
long allow_allocations(void);

/* ---- What the macros above expand to ---- */

enum harness_kind { HARNESS_TEST, HARNESS_DIFFERENCE, HARNESS_EXTENSION };

struct harness_test {
    const char *name;
    enum harness_kind kind;
    void (*run)(void);
    struct harness_test *next;
};

#define HARNESS_DEFINE(name, kind)                                                                 \
    static void test_##name(void);                                                                 \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static struct harness_test test = {#name, kind, test_##name, NULL};                        \
        harness_register(&test);                                                                   \
    }                                                                                              \
    static void test_##name(void)

struct harness_site {
    const char *file;
    int line;
    const char *operands;
};

#define HARNESS_AT(a, b) ((struct harness_site){__FILE__, __LINE__, #a ", " #b})

void harness_register(struct harness_test *test);
_Noreturn void harness_fail(const char *file, int line, const char *format, ...)
    PRINTF_LIKE(3, 4);
void harness_check_eq(struct harness_site site, intmax_t a, intmax_t b);
void harness_check_ptr(struct harness_site site, uintptr_t a, uintptr_t b);
void harness_check_str(struct harness_site site, const char *a, const char *b);
void harness_check_mem(struct harness_site site, const void *a, const void *b, size_t length);
void harness_check_contains(struct harness_site site, const char *text, const char *part);

#endif
