/*
 * The bodies of the printf functions, which stable Rust cannot define. variadic.rs exports them.
 * build.rs compiles this file with hidden visibility.
 */
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

int eventide_vsnprintf(char *buf, size_t buflen, const char *format, va_list arguments)
{
    if (buflen == 0)
        return 0;
    int length = vsnprintf(buf, buflen, format, arguments);
    /* C promises no terminator after an error. */
    buf[buflen - 1] = '\0';
    return length;
}

int eventide_snprintf(char *buf, size_t buflen, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = eventide_vsnprintf(buf, buflen, format, arguments);
    va_end(arguments);
    return length;
}
