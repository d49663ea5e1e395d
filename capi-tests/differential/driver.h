/*
 * The driver plays random, valid call sequences and prints what a program can observe.
 * Each area is one function, which plays one seed and leaves nothing behind.
 */
#ifndef DIFFERENTIAL_DRIVER_H
#define DIFFERENTIAL_DRIVER_H

#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/event.h>

#define UNUSED __attribute__((unused))
#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline size_t smaller(size_t one, size_t other)
{
    return one < other ? one : other;
}

void play_events(void);
void play_buffers(void);
void play_bufferevents(void);
void play_streams(void);
void play_sockets(void);
void play_rate_limits(void);
void play_tls(void);
void play_http_server(void);
void play_http_client(void);
void play_uris(void);
void play_dns_resolver(void);
void play_dns_server(void);

/* Choices, all drawn from the seed. */

unsigned below(unsigned limit);
bool one_in(unsigned odds);

/* Exchanges the generator's state with `*state`, so that a part can have a sequence of its own. */
void swap_random_state(uint64_t *state);

#define PICK(array) ((array)[below(COUNT(array))])
#define ONE_OF(...) PICK(((const long[]){__VA_ARGS__}))
#define ANY_TEXT(...) PICK(((const char *const[]){__VA_ARGS__}))

struct action {
    unsigned weight;
    void (*perform)(void);
};

/* Performs one action. Each seed leaves out some of the rare ones, so that the rest go deeper. */
void perform_one(const struct action *actions, size_t count);

/* The trace. Where a line ends in "at least N", Eventide's number may be the larger. */

void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Tracing counts as progress too. A loop that makes none for long is taken to be spinning. */
void note_progress(void);
unsigned long progress(void);
uint64_t hash(const void *bytes, size_t length);
/* Bytes as printable text, or as a hash if they are many. Good for the next few calls. */
const char *shown(const void *bytes, size_t length);
const char *shown_text(const char *text_or_null);
const char *shown_buffer(struct evbuffer *buffer);

/* Ends this seed's trace, because it has reached a difference that differences.md lists. */
void stop_at(const char *difference);
bool stopped(void);

/* Time stands still until the loop waits with nothing ready; then it jumps. See waiting.c. */

void reset_waiting(void);
int64_t now_us(void);
int64_t time_of(const struct timeval *wall_clock);
void pass_time(int64_t microseconds);
struct timeval duration(int64_t microseconds);

struct wait_hooks {
    /* The loop is about to ask the kernel what is ready. */
    void (*before_poll)(void);
    /* The loop is about to sleep. */
    void (*before_sleep)(void);
    /* The loop has been told what is ready, which begins a turn. */
    void (*after_poll)(void);
    /* The loop has polled many times with nothing to show, and is about to be ended. */
    void (*at_spin)(void);
    /* Stands in for a TCP connect: puts a connected socket at `fd`, or refuses. */
    bool (*connects)(int fd);
    /* The area copes with any order between descriptors, so poll and select may report them all. */
    bool takes_any_order;
};
extern struct wait_hooks wait_hooks;

/* Descriptors. The libraries' own differ in number, so the driver keeps to high ones. */

enum { FIRST_DRIVER_FD = 100 };

/* Moves `fd` to the number `FIRST_DRIVER_FD + index`, and makes it non-blocking. */
int place_fd(int fd, int index);
/* Connects the descriptors `index` and `index + 1`. */
void open_socket_pair(int index, int ends[2]);
/* Ends the driver if its own set-up failed. */
void require(bool condition, const char *what);

/* A base on a random back end. */
struct event_base *new_base(struct event_config *config_or_null);
/* The back end of every base, when a modelled one is compared with libevent's poll. Else NULL. */
const char *forced_method(void);
/* Runs the loop until it has nothing to do without waiting. */
void settle(struct event_base *base);

#endif
