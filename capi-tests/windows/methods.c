/* Choosing a back end on Windows, and what each can hold. */
#include "../core/support.h"

#define HAS_WEPOLL (LIBEVENT_VERSION_NUMBER >= 0x02020000)

/* The method that `config` selects, or NULL. Frees `config`. */
static const char *method_of(struct event_config *config)
{
    capture_log();
    struct event_base *made = event_base_new_with_config(config);
    const char *method = made ? event_base_get_method(made) : NULL;
    if (made)
        event_base_free(made);
    event_config_free(config);
    return method;
}

EXTENSION(win32_comes_first_and_only_2_2_has_wepoll)
{
    const char **methods = event_get_supported_methods();
    CHECK_STR(methods[0], "win32");
    CHECK_STR(methods[1], HAS_WEPOLL ? "wepoll" : NULL);
    CHECK_STR(methods[1 + HAS_WEPOLL], NULL);
    ON_EACH(ANY_BACKEND) {
        CHECK_STR(event_base_get_method(base), method_name(backend));
        CHECK_EQ(event_base_get_features(base), backend == WEPOLL ? EV_FEATURE_O1 | EV_FEATURE_EARLY_CLOSE : 0);
    }
}

EXTENSION(wepoll_is_used_when_win32_is_ruled_out)
{
    const char *second = HAS_WEPOLL ? "wepoll" : NULL;
    unsetenv("EVENT_NOWIN32");
    CHECK_STR(method_of(event_config_new()), "win32");
    struct event_config *config = event_config_new();
    event_config_avoid_method(config, "win32");
    CHECK_STR(method_of(config), second);
    event_config_require_features(config = event_config_new(), EV_FEATURE_O1);
    CHECK_STR(method_of(config), second);
    setenv("EVENT_NOWIN32", "1", 1);
    CHECK_STR(method_of(event_config_new()), second);
    setenv("EVENT_NOWEPOLL", "1", 1);
    CHECK_STR(method_of(event_config_new()), NULL);
}

EXTENSION(the_iocp_flag_changes_neither_the_method_nor_the_events)
{
    const char *usual = method_of(event_config_new());
    start_with_flags(EVENT_BASE_FLAG_STARTUP_IOCP);
    CHECK_STR(event_base_get_method(base), usual);
    watch('a', ready_socket(), EV_READ);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "a");
}

static void count_call(UNUSED evutil_socket_t fd, UNUSED short what, void *calls)
{
    ++*(int *)calls;
}

EXTENSION(fd_setsize_is_no_limit)
{
    enum { SOCKETS = 5 * FD_SETSIZE };
    int reads = 0, writes = 0;
    start();
    for (int i = 0; i < SOCKETS; i++) {
        int fd = ready_socket();
        CHECK_EQ(event_base_once(base, fd, EV_READ, count_call, &reads, NULL), 0);
        CHECK_EQ(event_base_once(base, fd, EV_WRITE, count_call, &writes, NULL), 0);
    }
    CHECK_EQ(run(), 1);
    CHECK(reads == SOCKETS && writes == SOCKETS);
}

EXTENSION(a_failed_connect_wakes_the_writer)
{
    struct sockaddr_in address = loopback_address(0);
    int refusing = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    CHECK_EQ(bind(refusing, (struct sockaddr *)&address, sizeof address), 0);
    address = loopback_address(local_port(refusing));
    CHECK_EQ(connect(fd, (struct sockaddr *)&address, sizeof address), -1);
    CHECK_EQ(EVUTIL_SOCKET_ERROR(), WSAEWOULDBLOCK);
    start();
    struct probe *probe = watch('a', fd, EV_WRITE);
    CHECK_EQ(run(), 1);
    CHECK_EQ(probe->what, EV_WRITE);
    EVUTIL_SET_SOCKET_ERROR(WSAEWOULDBLOCK);
    CHECK_EQ(evutil_socket_geterror(fd), WSAECONNREFUSED);
}
