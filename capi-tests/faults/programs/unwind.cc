// Unwinds out of a callback, by "exception" or by "exit", and prints what became of the loop.
#include <cstdio>
#include <cstring>
#include <pthread.h>

#include <event2/event.h>

static void throw_number(evutil_socket_t, short, void *)
{
    throw 1;
}

static void exit_thread(evutil_socket_t, short, void *)
{
    pthread_exit(nullptr);
}

static void *dispatch(void *base)
{
    try {
        event_base_dispatch(static_cast<event_base *>(base));
    } catch (int) {
        return base;
    }
    return nullptr;
}

int main(int, char **argv)
{
    bool throws = std::strcmp(argv[1], "exception") == 0;
    event_base *base = event_base_new();
    event_base_once(base, -1, EV_TIMEOUT, throws ? throw_number : exit_thread, nullptr, nullptr);
    pthread_t thread;
    void *result;
    if (pthread_create(&thread, nullptr, dispatch, base) || pthread_join(thread, &result))
        return 1;
    std::printf("%s, ", result ? "caught" : "exited");
    std::puts(event_base_dispatch(base) == 1 ? "runs again" : "still marked as running");
    event_base_free(base);
}
