/*
 * Using the library from several threads.
 *
 * Call `evthread_use_pthreads` or `evthread_use_windows_threads`, or install callbacks of your own,
 * before making any base or object that threads will share.
 *
 * Generated from src/capi/thread/ by `make headers`.
 */

#ifndef EVENT2_THREAD_H_INCLUDED_
#define EVENT2_THREAD_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct event_base;
struct timeval;

#ifdef _WIN32
/** Defined because evthread_use_windows_threads() exists. */
#define EVTHREAD_USE_WINDOWS_THREADS_IMPLEMENTED 1
#else
/** Defined because evthread_use_pthreads() exists. */
#define EVTHREAD_USE_PTHREADS_IMPLEMENTED 1
#endif

/** A lock mode for writing to a read-write lock. The library never uses it. */
#define EVTHREAD_WRITE 0x04

/** A lock mode for reading from a read-write lock. The library never uses it. */
#define EVTHREAD_READ 0x08

/** A lock mode: give up, with a result other than 0, instead of waiting. */
#define EVTHREAD_TRY 0x10

/** A kind of lock that its holder may take again. */
#define EVTHREAD_LOCKTYPE_RECURSIVE 1

/** A kind of lock that readers may share. The library never asks for one. */
#define EVTHREAD_LOCKTYPE_READWRITE 2

/** The value for `lock_api_version`. */
#define EVTHREAD_LOCK_API_VERSION 1

/** The value for `condition_api_version`. */
#define EVTHREAD_CONDITION_API_VERSION 1

/** A flag of `evthread_use_pthreads_with_flags`: make mutexes that inherit priority. */
#define EVTHREAD_PTHREAD_PRIO_INHERIT 0x01

/** How to make and use locks. */
struct evthread_lock_callbacks {
    int lock_api_version;
    /** The `EVTHREAD_LOCKTYPE_*` bits that `alloc` understands; recursive locks are needed. */
    unsigned int supported_locktypes;
    /** Returns a new lock, or NULL. */
    void *(*alloc)(unsigned int locktype);
    void (*free)(void *lock, unsigned int locktype);
    /** Returns 0 once the lock is held. */
    int (*lock)(unsigned int mode, void *lock);
    int (*unlock)(unsigned int mode, void *lock);
};

/** How to make and use condition variables. */
struct evthread_condition_callbacks {
    int condition_api_version;
    /** Returns a new condition, or NULL. `condtype` is 0. */
    void *(*alloc_condition)(unsigned int condtype);
    void (*free_condition)(void *cond);
    /** Wakes one waiter, or all of them if `broadcast`. */
    int (*signal_condition)(void *cond, int broadcast);
    /** Releases `lock` while it waits; a NULL `timeout` is no limit. */
    int (*wait_condition)(void *cond, void *lock, const struct timeval *timeout);
};

#if !defined(_WIN32)
/** Makes the library use POSIX threads. Returns 0, or -1 if other callbacks are installed. */
int evthread_use_pthreads(void);
#endif

#if !defined(_WIN32)
/** Like `evthread_use_pthreads`, with `EVTHREAD_PTHREAD_*` flags. Only the first call's count. */
int evthread_use_pthreads_with_flags(int flags);
#endif

#if defined(_WIN32)
/** Makes the library use Windows threads. Returns 0, or -1 if other callbacks are installed. */
int evthread_use_windows_threads(void);
#endif

/**
 * Copies in the functions that make locks; NULL removes them.
 *
 * Returns 0, or -1 if one is missing or different ones are installed.
 *
 * Requires: `table` is NULL, or readable and its functions work as described.
 */
int evthread_set_lock_callbacks(const struct evthread_lock_callbacks *table);

/**
 * Copies in the functions that make conditions; NULL removes them.
 *
 * Returns 0, or -1 if different ones are installed. Otherwise an incomplete table is ignored.
 *
 * Requires: `table` is NULL, or readable and its functions work as described.
 */
int evthread_set_condition_callbacks(const struct evthread_condition_callbacks *table);

/**
 * Sets how threads are told apart; NULL means by the system's own numbers.
 *
 * Requires: `id_fn` can be called at any time, and gives each thread a number of its own.
 */
void evthread_set_id_callback(unsigned long (*id_fn)(void));

/** Makes locks that are created from now on abort when they are misused. */
void evthread_enable_lock_debugging(void);

/** The older spelling of `evthread_enable_lock_debugging`. */
void evthread_enable_lock_debuging(void);

/**
 * Lets other threads wake a base's loop, as they always can for a base with a lock.
 *
 * Returns 0, or -1 for NULL or if no descriptor is left.
 *
 * Requires: `base` is NULL or live.
 */
int evthread_make_base_notifiable(struct event_base *base);

#ifdef __cplusplus
}
#endif

#endif
