/* Choosing a back end. */
#include "support.h"

#include <event2/thread.h>
#ifdef EVENTIDE_VERSION
#include <event2/eventide.h>
#endif

static void require_linux_methods(void)
{
    if (on_model(NULL))
        skip_test("this build has more methods, which models/choosing.c tests");
    SKIP_ON_WINDOWS("it has other methods, which windows/methods.c tests");
}

/* The runner picks back ends through these. */
static void clear_environment(void)
{
    require_linux_methods();
    unsetenv("EVENT_NOEPOLL");
    unsetenv("EVENT_NOPOLL");
    unsetenv("EVENT_NOSELECT");
    unsetenv("EVENT_EPOLL_USE_CHANGELIST");
}

/* The method that `config` selects, or NULL. The name outlives the base. */
static const char *method_of(const struct event_config *config)
{
    struct event_base *made = event_base_new_with_config(config);
    if (!made)
        return NULL;
    const char *method = event_base_get_method(made);
    event_base_free(made);
    return method;
}

TEST(the_supported_methods_do_not_depend_on_the_environment)
{
    require_linux_methods();
    setenv("EVENT_NOEPOLL", "1", 1);
    const char **methods = event_get_supported_methods();
    CHECK_STR(methods[0], "epoll");
    CHECK_STR(methods[1], "poll");
    CHECK_STR(methods[2], "select");
    CHECK_STR(methods[3], NULL);
}

TEST(each_back_end_has_its_name_and_features)
{
    require_linux_methods();
    const char *const names[] = {
        [EPOLL] = "epoll",
        [CHANGELIST] = "epoll (with changelist)",
        [POLL] = "poll",
        [SELECT] = "select",
    };
    const int features[] = {[EPOLL] = 0x0b, [CHANGELIST] = 0x0b, [POLL] = 0x0c, [SELECT] = 0x04};
    ON_EACH(ANY_BACKEND) {
        CHECK_STR(event_base_get_method(base), names[backend]);
        CHECK_EQ(event_base_get_features(base), features[backend]);
    }
}

TEST(avoided_methods_are_passed_over)
{
    clear_environment();
    CHECK_STR(method_of(NULL), "epoll");
    struct event_config *config = event_config_new();
    CHECK_EQ(event_config_avoid_method(config, "EPOLL"), 0);
    CHECK_EQ(event_config_set_num_cpus_hint(config, 4), 0);
    CHECK_EQ(event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST), 0);
    CHECK_EQ(event_config_set_flag(config, EVENT_BASE_FLAG_STARTUP_IOCP), 0);
    CHECK_STR(method_of(config), "epoll (with changelist)");
    CHECK_EQ(event_config_avoid_method(config, "epoll"), 0);
    CHECK_STR(method_of(config), "poll");
    CHECK_EQ(event_config_avoid_method(config, "poll"), 0);
    CHECK_STR(method_of(config), "select");
    CHECK_EQ(event_config_avoid_method(config, "select"), 0);
    CHECK_WARNS(CHECK_STR(method_of(config), NULL));
    event_config_free(config);
}

TEST(required_features_replace_those_required_before)
{
    clear_environment();
    struct event_config *config = event_config_new();
    CHECK_EQ(event_config_require_features(config, EV_FEATURE_FDS), 0);
    CHECK_STR(method_of(config), "poll");
    CHECK_EQ(event_config_require_features(config, EV_FEATURE_ET | EV_FEATURE_O1), 0);
    CHECK_STR(method_of(config), "epoll");
    CHECK_EQ(event_config_require_features(config, EV_FEATURE_ET | EV_FEATURE_FDS), 0);
    CHECK_WARNS(CHECK_STR(method_of(config), NULL));
    event_config_free(config);
}

TEST(a_null_config_cannot_be_changed)
{
    CHECK_EQ(event_config_set_flag(NULL, EVENT_BASE_FLAG_NOLOCK), -1);
    CHECK_EQ(event_config_require_features(NULL, EV_FEATURE_ET), -1);
    CHECK_EQ(event_config_set_num_cpus_hint(NULL, 1), -1);
}

TEST(environment_variables_act_by_being_set)
{
    clear_environment();
    setenv("EVENT_EPOLL_USE_CHANGELIST", "0", 1);
    CHECK_STR(method_of(NULL), "epoll (with changelist)");
    setenv("EVENT_NOEPOLL", "", 1);
    CHECK_STR(method_of(NULL), "poll");
    setenv("EVENT_NOPOLL", "0", 1);
    CHECK_STR(method_of(NULL), "select");
    setenv("EVENT_NOSELECT", "no", 1);
    CHECK_WARNS(CHECK_STR(method_of(NULL), NULL));
    start_with_flags(EVENT_BASE_FLAG_IGNORE_ENV);
    CHECK_STR(event_base_get_method(base), "epoll");
}

TEST(the_method_is_shown_on_request)
{
    require_linux_methods();
    setenv("EVENT_SHOW_METHOD", "", 1);
    capture_log();
    start_with_flags(EVENT_BASE_FLAG_IGNORE_ENV);
    CHECK_STR(captured_log(), "libevent using: epoll\n");
    CHECK_EQ(captured_severity(), EVENT_LOG_MSG);
}

TEST(a_setgid_program_ignores_the_environment)
{
    clear_environment();
    setenv("EVENT_NOEPOLL", "1", 1);
    if (setegid(getgid() + 1) < 0)
        skip_test("changing the effective group takes privileges");
    CHECK_STR(method_of(NULL), "epoll");
}

/* Counts the open descriptors, or only those that a program started by exec would inherit. */
static int count_descriptors(bool only_inherited)
{
    int count = 0;
    for (int fd = 0; fd < 256; fd++) {
        int flags = fcntl(fd, F_GETFD);
        count += flags >= 0 && !(only_inherited && flags & FD_CLOEXEC);
    }
    return count;
}

TEST(a_base_has_few_descriptors_and_passes_none_on)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    int all = count_descriptors(false), inherited = count_descriptors(true);
    setenv("EVENT_PRECISE_TIMER", "1", 1);
    start();
    watch('s', SIGUSR1, EV_SIGNAL);
    timer('t', MS(1));
    int before_running = count_descriptors(false);
    CHECK(before_running <= all + 5);
    run_once();
    CHECK_EQ(count_descriptors(false), before_running);
    CHECK_EQ(count_descriptors(true), inherited);
    free_base();
    CHECK_EQ(count_descriptors(false), all);
}

TEST(the_version_is_the_one_in_the_headers)
{
    CHECK_STR(event_get_version(), LIBEVENT_VERSION);
    CHECK_EQ(event_get_version_number(), LIBEVENT_VERSION_NUMBER);
}

#ifdef EVENTIDE_VERSION
EXTENSION(eventide_reports_the_version_of_its_headers)
{
    CHECK_STR(eventide_version(), EVENTIDE_VERSION);
}
#endif
