/* A host loads and unloads the library. This program has it already, so it loads a copy of the file. */
#include "../host/support.h"

static HMODULE plug_in;

#define CALL(function, ...) ((__typeof__(&function))(void *)GetProcAddress(plug_in, #function))(__VA_ARGS__)

static void *use_the_plug_in(UNUSED void *arg)
{
    int calls = 0;
    struct event_base *base = CALL(event_base_new);
    struct event *signal = CALL(event_new, base, SIGTERM, EV_SIGNAL, count_call, &calls);
    CHECK_EQ(CALL(event_add, signal, NULL), 0);
    raise(SIGTERM);
    CHECK_EQ(CALL(event_base_dispatch, base), 1);
    CHECK_EQ(calls, 1);
    CALL(event_free, signal);
    CALL(event_base_free, base);
    return NULL;
}

static void load_use_and_unload(void)
{
    CHECK(plug_in = LoadLibraryA(".\\plug-in.dll"));
    CHECK(CALL(event_get_version) != event_get_version());
    use_the_plug_in(NULL);
    finish_thread(start_thread(use_the_plug_in, NULL));
    CHECK(FreeLibrary(plug_in));
    CHECK(!GetModuleHandleA("plug-in.dll"));
}

EXTENSION(loads_and_unloads_leave_no_handle_or_handler_behind)
{
    char path[MAX_PATH];
    CHECK(GetModuleFileNameA(library_module(), path, sizeof path) && CopyFileA(path, "plug-in.dll", TRUE));
    load_use_and_unload();
    int handles = open_descriptors();
    for (int i = 0; i < 10; i++)
        load_use_and_unload();
    CHECK_EQ(open_descriptors(), handles);
    CHECK_PTR(signal(SIGTERM, SIG_DFL), SIG_DFL);
}
