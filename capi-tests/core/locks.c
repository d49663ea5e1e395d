/* Locks that the program supplies, and lock debugging. */
#include "support.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/thread.h>

/* These count where real ones would exclude: the tests here have one thread. */
struct lock {
    unsigned type;
    int depth;
};

static int live_locks, live_conditions, locks_held, times_locked;

static void *new_lock(unsigned type)
{
    struct lock *lock = malloc(sizeof *lock);
    *lock = (struct lock){type, 0};
    live_locks++;
    return lock;
}

static void free_lock(void *arg, unsigned type)
{
    struct lock *lock = arg;
    CHECK(lock->depth == 0 && lock->type == type);
    live_locks--;
    free(lock);
}

static int take_lock(UNUSED unsigned mode, void *arg)
{
    struct lock *lock = arg;
    CHECK(lock->depth++ == 0 || lock->type & EVTHREAD_LOCKTYPE_RECURSIVE);
    locks_held++;
    times_locked++;
    return 0;
}

static int release_lock(UNUSED unsigned mode, void *arg)
{
    struct lock *lock = arg;
    CHECK(lock->depth-- > 0);
    locks_held--;
    return 0;
}

static void *new_condition(UNUSED unsigned type)
{
    live_conditions++;
    return malloc(1);
}

static void free_condition(void *condition)
{
    live_conditions--;
    free(condition);
}

static int signal_condition(UNUSED void *condition, UNUSED int broadcast)
{
    return 0;
}

static int wait_condition(UNUSED void *condition, UNUSED void *lock,
                          UNUSED const struct timeval *limit)
{
    FAIL("the only thread waits");
}

static unsigned long thread_id(void)
{
    return 1;
}

static const struct evthread_lock_callbacks LOCKS = {
    EVTHREAD_LOCK_API_VERSION,
    EVTHREAD_LOCKTYPE_RECURSIVE,
    new_lock,
    free_lock,
    take_lock,
    release_lock,
};

static const struct evthread_condition_callbacks CONDITIONS = {
    EVTHREAD_CONDITION_API_VERSION, new_condition, free_condition, signal_condition, wait_condition,
};

static void install_callbacks(void)
{
    CHECK_EQ(evthread_set_lock_callbacks(&LOCKS), 0);
    CHECK_EQ(evthread_set_condition_callbacks(&CONDITIONS), 0);
    evthread_set_id_callback(thread_id);
}

static bool base_takes_a_lock(void)
{
    int before = times_locked;
    activate(idle('a'));
    return times_locked > before;
}

TEST(a_base_is_locked_if_callbacks_came_first_and_it_did_not_opt_out)
{
    start();
    install_callbacks();
    CHECK(!base_takes_a_lock());
    start_with_flags(EVENT_BASE_FLAG_NOLOCK);
    CHECK(!base_takes_a_lock());
    start();
    CHECK(base_takes_a_lock());
}

static void check_no_lock_held(UNUSED struct probe *probe)
{
    CHECK_EQ(locks_held, 0);
}

static void run_every_kind_of_event(void)
{
    start();
    then(timer('t', MS(0)), check_no_lock_held, NULL);
    then(watch('r', ready_socket(), EV_READ), check_no_lock_held, NULL);
    then(watch('s', SIGUSR1, EV_SIGNAL), check_no_lock_held, NULL);
    raise(SIGUSR1);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "rts");
}

TEST(no_lock_is_held_in_a_callback_and_all_are_freed_in_the_end)
{
    install_callbacks();
    run_every_kind_of_event();
    CHECK(live_locks > 0 && live_conditions > 0);
    free_base();
    libevent_global_shutdown();
    CHECK(live_locks == 0 && live_conditions == 0);
}

TEST(buffers_and_bufferevents_get_recursive_locks_or_use_the_one_given)
{
    install_callbacks();
    start();
    struct bufferevent *stream = bufferevent_socket_new(base, -1, BEV_OPT_THREADSAFE);
    bufferevent_lock(stream);
    CHECK_EQ(bufferevent_write(stream, "x", 1), 0);
    CHECK_EQ(locks_held, 1);
    bufferevent_unlock(stream);
    bufferevent_free(stream);

    struct lock own = {EVTHREAD_LOCKTYPE_RECURSIVE, 0};
    struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_enable_locking(buffer, &own), 0);
    evbuffer_lock(buffer);
    CHECK_EQ(own.depth, 1);
    evbuffer_unlock(buffer);
    evbuffer_free(buffer);
}

TEST(lock_callbacks_are_copied_and_cannot_be_changed_while_set)
{
    struct evthread_lock_callbacks table = LOCKS;
    table.unlock = NULL;
    CHECK_EQ(evthread_set_lock_callbacks(&table), -1);
    table = LOCKS;
    CHECK_EQ(evthread_set_lock_callbacks(&table), 0);
    table.unlock = take_lock;
    CHECK_WARNS(CHECK_EQ(evthread_set_lock_callbacks(&table), -1));
    CHECK_EQ(evthread_set_lock_callbacks(&LOCKS), 0);
    run_every_kind_of_event();
    free_base();
    libevent_global_shutdown();
    CHECK_EQ(evthread_set_lock_callbacks(NULL), 0);
    start();
    CHECK(!base_takes_a_lock());
}

TEST(incomplete_condition_callbacks_are_ignored)
{
    struct evthread_condition_callbacks table = CONDITIONS;
    table.wait_condition = NULL;
    CHECK_EQ(evthread_set_condition_callbacks(&table), 0);
    CHECK_EQ(evthread_set_condition_callbacks(&CONDITIONS), 0);
    CHECK_EQ(evthread_set_condition_callbacks(&CONDITIONS), 0);
    CHECK_WARNS(CHECK_EQ(evthread_set_condition_callbacks(&table), -1));
    CHECK_EQ(evthread_set_condition_callbacks(NULL), 0);
}

TEST(other_locks_may_be_installed_after_a_global_shutdown)
{
    evthread_enable_lock_debugging();
    CHECK_EQ(evthread_use_pthreads(), 0);
    start();
    free_base();
    libevent_global_shutdown();
    capture_log();
    CHECK_EQ(evthread_set_lock_callbacks(NULL), 0);
    CHECK_EQ(evthread_set_lock_callbacks(&LOCKS), 0);
    start();
    CHECK(base_takes_a_lock());
}

TEST(lock_debugging_works_before_real_locks)
{
    evthread_enable_lock_debugging();
    install_callbacks();
    run_every_kind_of_event();
    CHECK(base_takes_a_lock());
}

TEST(lock_debugging_works_after_real_locks)
{
    install_callbacks();
    evthread_enable_lock_debuging();
    run_every_kind_of_event();
    CHECK(base_takes_a_lock());
}

static int add_while_locked(UNUSED const struct event_base *visited,
                            UNUSED const struct event *event, void *probe)
{
    activate(probe);
    return 1;
}

static void lock_base_twice(void)
{
    capture_log();
    evthread_enable_lock_debugging();
    start();
    event_base_foreach_event(base, add_while_locked, timer('a', AN_HOUR));
}

TEST(lock_debugging_without_real_locks_catches_relocking)
{
    CHECK_ABORTS(lock_base_twice);
}

static struct evbuffer *debugged_buffer(void)
{
    capture_log();
    evthread_enable_lock_debugging();
    struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_enable_locking(buffer, NULL), 0);
    return buffer;
}

static void unlock_unheld_lock(void)
{
    evbuffer_unlock(debugged_buffer());
}

static void free_held_lock(void)
{
    struct evbuffer *buffer = debugged_buffer();
    evbuffer_lock(buffer);
    evbuffer_free(buffer);
}

TEST(lock_debugging_catches_an_unbalanced_lock_or_unlock)
{
    CHECK_ABORTS(unlock_unheld_lock);
    CHECK_ABORTS(free_held_lock);
}
