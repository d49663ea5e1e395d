/* Choosing among all six back ends, and waking each. */
#include "../core/support.h"

#include <event2/thread.h>
#include <pthread.h>

static const struct {
    const char *name, *veto;
    int features;
} METHODS[] = {
    {"evport", "EVENT_NOEVPORT", 0},
    {"kqueue", "EVENT_NOKQUEUE", EV_FEATURE_ET | EV_FEATURE_O1 | EV_FEATURE_FDS},
    {"epoll", "EVENT_NOEPOLL", EV_FEATURE_ET | EV_FEATURE_O1 | EV_FEATURE_EARLY_CLOSE},
    {"devpoll", "EVENT_NODEVPOLL", EV_FEATURE_O1 | EV_FEATURE_FDS},
    {"poll", "EVENT_NOPOLL", EV_FEATURE_FDS | EV_FEATURE_EARLY_CLOSE},
    {"select", "EVENT_NOSELECT", EV_FEATURE_FDS},
};

EXTENSION(the_suite_runs_on_the_model_that_it_names)
{
    start();
    CHECK_STR(event_base_get_method(base), getenv("TEST_MODEL"));
}

EXTENSION(each_variable_passes_the_choice_to_the_next_method)
{
    for (size_t i = 0; i < COUNT_OF(METHODS); i++)
        unsetenv(METHODS[i].veto);
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        CHECK_STR(event_get_supported_methods()[i], METHODS[i].name);
        start();
        CHECK_STR(event_base_get_method(base), METHODS[i].name);
        CHECK_EQ(event_base_get_features(base), METHODS[i].features);
        setenv(METHODS[i].veto, "", 1);
    }
    CHECK_STR(event_get_supported_methods()[COUNT_OF(METHODS)], NULL);
}

static void *activate_later(void *probe)
{
    sleep_ms(5);
    return activate(probe);
}

static void check_that_a_thread_wakes_the_loop(void)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    start();
    timer('t', AN_HOUR);
    for (int round = 0; round < 3; round++) {
        pthread_t thread;
        CHECK_EQ(pthread_create(&thread, NULL, activate_later, idle('a')), 0);
        CHECK_EQ(run_once(), 0);
        CHECK_EQ(pthread_join(thread, NULL), 0);
    }
    CHECK_STR(trace, "aaa");
}

EXTENSION(a_thread_wakes_the_loop_again_and_again)
{
    check_that_a_thread_wakes_the_loop();
}

EXTENSION(a_kqueue_without_user_events_can_be_woken_too)
{
    setenv("MODEL_OLD_KQUEUE", "1", 1);
    check_that_a_thread_wakes_the_loop();
}
