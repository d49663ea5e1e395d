/* `stderr` is a macro, which each C library defines in its own way. */
#include <stdio.h>

FILE *eventide_stderr(void)
{
    return stderr;
}
