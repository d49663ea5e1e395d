/* Shared by every workload: checks, seeded randomness, clocks, reporting. */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

/* Callbacks have fixed prototypes, and few here need every argument. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define CHECK(c) (__builtin_expect(!!(c), 1) ? (void)0 : fail(__FILE__, __LINE__, #c))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define KIB 1024L
#define MIB (KIB * KIB)

struct workload {
    const char *name, *unit;
    void (*run)(long arg);
    long arg;
};
/* Each table ends with an empty entry. */
extern const struct workload loop_workloads[], buffer_workloads[], net_workloads[];
extern const struct workload poll_workloads[], latency_workloads[], tls_workloads[];
extern const struct workload dns_workloads[], thread_workloads[], ws_workloads[];

_Noreturn void fail(const char *file, int line, const char *what);
void report(double total_cost, double operations);
void *zalloc(size_t count, size_t size);
/* Move the calling thread off the CPU the process is pinned to, if there is another. */
void use_other_cpu(void);

extern uint64_t rng_state;

/* Uniform in [0, n). */
static inline uint32_t below(uint32_t n)
{
    rng_state = rng_state * 6364136223846793005u + 1442695040888963407u;
    return (rng_state >> 32) * n >> 32;
}

/* n, give or take a tenth. */
static inline long vary(long n) { return n - n / 10 + below(n / 5 + 1); }

static inline int64_t clock_ns(clockid_t id)
{
    struct timespec t;
    CHECK(clock_gettime(id, &t) == 0);
    return t.tv_sec * 1000000000L + t.tv_nsec;
}

static inline int64_t cpu_ns(void) { return clock_ns(CLOCK_PROCESS_CPUTIME_ID); }

/* An endless seeded byte stream; PATTERN_SPAN bytes can be read from any offset. */
enum { PATTERN_PERIOD = 65521, PATTERN_SPAN = 1280 * 1024 };
extern char pattern[PATTERN_PERIOD + PATTERN_SPAN];
static inline char *pattern_at(uint64_t offset) { return pattern + offset % PATTERN_PERIOD; }

/* Compare both ends of a piece of the stream: cheap enough for the side under test. */
static inline void check_ends(const char *data, size_t len, uint64_t offset)
{
    CHECK(len == 0 || (data[0] == *pattern_at(offset) && data[len - 1] == *pattern_at(offset + len - 1)));
}

/* What client.c asks of a server. A proxy joins connections in pairs, in order of arrival. */
enum service { ECHO, SINK, SOURCE, PROXY, HTTP, WEBSOCKET };
enum { BLOCK = 64 * 1024, BACKLOG = 256 * 1024 };
extern long flow_bytes, reply_size, post_size;
/* Whether a libevent server asks for reads and writes as large as those the other servers make. */
extern bool large_transfers;
/* Only the libevent server has these: TLS on every connection; a further socket to echo on;
 * threads that make its HTTP replies. */
extern struct ssl_ctx_st *server_tls;
extern int bulk_socket, reply_threads;
/* Runs until the process is killed. */
void serve(enum service service, int listener);
struct event_base;
void accept_websockets(struct event_base *base, int listener);
