/*
 * What the models of kqueue, event ports and /dev/poll share: a queue of watched descriptors.
 *
 * The models make one library, which is preloaded so that it sees `close` and `fork`. Each wait is
 * one call of `poll`, so a test that simulates time by replacing `poll` controls them too.
 */
#ifndef MODELS_MODEL_H
#define MODELS_MODEL_H

#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
/* libc's own version of a function that a model replaces. */
#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

struct watch {
    /* These two name it. `filter` is kqueue's, and 0 elsewhere. */
    int fd, filter;
    /* What `poll` is asked: `fd`, a descriptor of the model's own that stands for it, or -1. */
    int polled;
    short events;
    /* What the last `poll` found. */
    short revents;
    /* Events that are reported whatever `poll` finds. */
    short queued;
    unsigned flags, fflags;
    void *user;
    /* Its place in the `poll` that is under way, or 0 if it has none. */
    size_t slot;
};

struct queue;

struct interface {
    const char *name;
    /* Whether closing a descriptor ends its watches. */
    bool sees_close;
    /* Whether a child of `fork` gets the queue's descriptor. */
    bool is_inherited;
    /* Runs before each `poll`, for each watch. May be NULL. */
    void (*refresh)(struct watch *);
    /* Stores the report of a watch that is ready as `reports[index]`, or declines to. */
    bool (*report)(struct watch *, void *reports, int index);
};

struct queue {
    const struct interface *interface;
    /* An eventfd, which also tells a waiting thread that the watches have changed. */
    int fd;
    pid_t owner;
    bool has_waiter;
    /* Sorted by descriptor. */
    struct watch *watches;
    size_t count;
    /* Where the next search for reports begins. */
    size_t cursor;
    struct queue *next;
};

/* Ends the process. It is for calls that a kernel would refuse, or would punish in silence. */
_Noreturn void misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Sets `errno` and returns -1. */
int fail_with(int error);
/* -1 for NULL, and rounded up otherwise. */
int to_milliseconds(const struct timespec *timeout);
/* Which of `events` hold now, found without `poll`. */
short current_events(int fd, short events);

/* Returns the new queue's descriptor, or -1. */
int queue_open(const struct interface *);
/* Takes the lock and returns the queue, or returns NULL if `fd` is not one of that kind. */
struct queue *queue_lock(const struct interface *, int fd);
/* Releases the lock, and returns `result`. */
int queue_unlock(int result);

struct watch *watch_find(struct queue *, int fd, int filter);
/* Finds the watch or makes it. Either way, a `poll` that is under way no longer counts for it. */
struct watch *watch_open(struct queue *, int fd, int filter);
void watch_close(struct queue *, struct watch *);

/* Releases the lock and waits. Returns how many reports were stored, or -1. */
int queue_wait(struct queue *, void *reports, int room, int timeout_ms);

#endif
