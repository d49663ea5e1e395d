/* Windows delivers Ctrl-C on a thread of its own, which has to wake the loop. */
#include "../core/support.h"

#include <event2/thread.h>

static DWORD WINAPI interrupt_soon(UNUSED void *arg)
{
    sleep_ms(20);
    return raise(SIGINT);
}

EXTENSION(a_signal_on_another_thread_wakes_a_loop_that_has_no_locks)
{
    start();
    watch('a', SIGINT, EV_SIGNAL | EV_PERSIST);
    /* The C runtime forgets a handler each time that it calls it. */
    for (int round = 0; round < 2; round++) {
        CHECK(CreateThread(NULL, 0, interrupt_soon, NULL, 0, NULL));
        CHECK_EQ(run_once(), 0);
    }
    CHECK_STR(trace, "aa");
}

static DWORD WINAPI activate_soon(void *probe)
{
    sleep_ms(20);
    activate(probe);
    return 0;
}

EXTENSION(with_windows_threads_another_thread_wakes_a_loop_that_has_no_sockets)
{
    CHECK_EQ(evthread_use_windows_threads(), !EVTHREAD_USE_WINDOWS_THREADS_IMPLEMENTED);
    start();
    HANDLE thread = CreateThread(NULL, 0, activate_soon, timer('a', AN_HOUR), 0, NULL);
    CHECK_EQ(run(), 1);
    CHECK_STR(trace, "a");
    CHECK_EQ(WaitForSingleObject(thread, INFINITE), WAIT_OBJECT_0);
}
