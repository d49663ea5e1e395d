/* Prints which libevent it runs on, then its arguments. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#include <event2/event.h>

int main(int argc, char **argv)
{
    Dl_info library;
    if (!dladdr(event_get_version(), &library))
        return 1;
    puts(library.dli_fname);
    for (int i = 0; i < argc; i++)
        puts(argv[i]);
    return 0;
}
