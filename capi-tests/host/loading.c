/* A host loads and unloads the library, as it does with a plug-in that is linked against it.
 * This program has the library already, so it loads a copy of the file. */
/* Not on Windows: the test is written for dlopen; windows/loading.c stands in for it. */
#include "support.h"

#ifdef EVENTIDE_VERSION
#include <dlfcn.h>
#include <sys/sendfile.h>

static const char PLUG_IN[] = "./plug-in.so";
static void *plug_in;

#define CALL(function, ...) ((__typeof__(&function))dlsym(plug_in, #function))(__VA_ARGS__)

static void copy_the_library(void)
{
    Dl_info library;
    CHECK(dladdr(event_get_version(), &library));
    int from = open(library.dli_fname, O_RDONLY), to = open(PLUG_IN, O_WRONLY | O_CREAT, 0700);
    while (sendfile(to, from, NULL, 1 << 30) > 0)
        continue;
    close(from);
    close(to);
}

static void *use_the_plug_in(UNUSED void *arg)
{
    int calls = 0;
    struct event_base *base = CALL(event_base_new);
    struct event *signal = CALL(event_new, base, SIGUSR1, EV_SIGNAL, count_call, &calls);
    struct evbuffer *buffer = CALL(evbuffer_new);
    CHECK_EQ(CALL(evbuffer_add_printf, buffer, "%5000d", 1), 5000);
    CHECK_EQ(CALL(event_add, signal, NULL), 0);
    raise(SIGUSR1);
    CHECK_EQ(CALL(event_base_dispatch, base), 1);
    CHECK_EQ(calls, 1);
    CALL(evbuffer_free, buffer);
    CALL(event_free, signal);
    CALL(event_base_free, base);
    return NULL;
}

static void load_use_and_unload(bool on_a_thread)
{
    if (!(plug_in = dlopen(PLUG_IN, RTLD_LAZY)))
        FAIL("%s", dlerror());
    CHECK(CALL(event_get_version) != event_get_version());
    if (on_a_thread)
        finish_thread(start_thread(use_the_plug_in, NULL));
    else
        use_the_plug_in(NULL);
    CHECK_EQ(dlclose(plug_in), 0);
    CHECK(!dlopen(PLUG_IN, RTLD_LAZY | RTLD_NOLOAD));
}

static void do_nothing(void)
{
}

EXTENSION(a_thousand_loads_and_unloads_leave_nothing_behind)
{
    struct sigaction action;
    if (ON_MUSL)
        skip_test("musl never unloads a library");
    use_one_arena();
    copy_the_library();
    for (int i = 0; i < 20; i++)
        load_use_and_unload(i % 10 == 0);
    long heap = heap_in_use();
    int descriptors = open_descriptors();
    /* Valgrind reads the debugging information each time. */
    for (int i = 0; i < (under_valgrind() ? 0 : 1000); i++)
        load_use_and_unload(i % 10 == 0);
    CHECK(heap_in_use() - heap < 16000);
    CHECK_EQ(open_descriptors(), descriptors);

    /* No signal handler or fork handler is left to lead into code that has gone. */
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    CHECK_EXITS(do_nothing, 0);
}
#endif
