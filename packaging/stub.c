/* A filter library, such as libevent_core: see shared-libraries, which writes stub_names.h. */
#include <stdio.h>
#include <stdlib.h>

/* The loader comes here only if the filtered library lacks the function, as libevent's own may. */
__attribute__((noreturn, cold)) static void refuse(void)
{
    fputs("eventide: Eventide's " SONAME " was loaded beside another libevent. "
          "Start the program with `eventide PROGRAM`, or relink it.\n",
          stderr);
    abort();
}

#define FUNCTION(name) \
    void name(void)    \
    {                  \
        refuse();      \
    }

#define VARIABLE(name) void *name;

/* A program with a static TLS library exports only the functions that its shared libraries refer to. */
#define IMPORT(name, attribute)                 \
    __attribute__((attribute)) void name(void); \
    __attribute__((used)) static void (*const import_##name)(void) = name;

#include "stub_names.h"
