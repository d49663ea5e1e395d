/* A program cannot stand in for a function of a DLL by defining it, so it edits the library's table of imports. */
#include "harness.h"

#include <event2/event.h>

HMODULE library_module(void)
{
    HMODULE library;
    CHECK(GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, event_get_version(), &library));
    return library;
}

void *replace_import(const char *name, void *replacement)
{
    char *image = (char *)library_module();
    IMAGE_NT_HEADERS *headers = (void *)(image + ((IMAGE_DOS_HEADER *)image)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    void *real = NULL;
    /* The library may import a function twice: once itself, and once for Rust's standard library. */
    for (IMAGE_IMPORT_DESCRIPTOR *dll = (void *)(image + imports); dll->Name; dll++) {
        void **slot = (void **)(image + dll->FirstThunk);
        for (ULONG_PTR *entry = (void *)(image + dll->OriginalFirstThunk); *entry; entry++, slot++) {
            if (IMAGE_SNAP_BY_ORDINAL(*entry) || strcmp(((IMAGE_IMPORT_BY_NAME *)(image + *entry))->Name, name) != 0)
                continue;
            CHECK(VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &(DWORD){0}));
            real = *slot;
            *slot = replacement;
        }
    }
    if (!real)
        FAIL("the library does not import %s", name);
    return real;
}
