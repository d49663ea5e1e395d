/*
 * The bodies of the printf functions, which stable Rust cannot define. variadic.rs exports them.
 * build.rs compiles this file with hidden visibility.
 */
#include <errno.h>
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

struct evbuffer;

/* In variadic.rs. Declaring them hidden keeps the linker from exporting them. */
#ifndef _WIN32
#pragma GCC visibility push(hidden)
#endif
void eventide_log_text(int is_warning, const char *text, int error);
void eventide_exit_with_text(int code, const char *text, int error);
int eventide_add_plain(struct evbuffer *buffer, const char *format, va_list *arguments);
int eventide_add_any(struct evbuffer *buffer, const char *format, va_list *arguments);
#ifndef _WIN32
#pragma GCC visibility pop
#endif

enum { NO_ERROR = -1, LOG_LINE_SIZE = 1024 };

/* Formats the calling function's variable arguments into a new array, `text`. */
#define FORMAT_INTO(text, format)                                                                  \
    char text[LOG_LINE_SIZE];                                                                      \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    if (!format || vsnprintf(text, sizeof text, format, arguments) < 0)                            \
        text[0] = '\0';                                                                            \
    va_end(arguments)

void eventide_msgx(const char *format, ...)
{
    FORMAT_INTO(text, format);
    eventide_log_text(0, text, NO_ERROR);
}

void eventide_warnx(const char *format, ...)
{
    FORMAT_INTO(text, format);
    eventide_log_text(1, text, NO_ERROR);
}

void eventide_warn(const char *format, ...)
{
    int error = errno;
    FORMAT_INTO(text, format);
    eventide_log_text(1, text, error);
}

void eventide_errx(int code, const char *format, ...)
{
    FORMAT_INTO(text, format);
    eventide_exit_with_text(code, text, NO_ERROR);
}

void eventide_err(int code, const char *format, ...)
{
    int error = errno;
    FORMAT_INTO(text, format);
    eventide_exit_with_text(code, text, error);
}

/* How eventide_add_plain takes its arguments. */
int eventide_next_int(va_list *arguments)
{
    return va_arg(*arguments, int);
}

long eventide_next_long(va_list *arguments)
{
    return va_arg(*arguments, long);
}

size_t eventide_next_size(va_list *arguments)
{
    return va_arg(*arguments, size_t);
}

long long eventide_next_long_long(va_list *arguments)
{
    return va_arg(*arguments, long long);
}

const char *eventide_next_string(va_list *arguments)
{
    return va_arg(*arguments, const char *);
}

/* Leaves `arguments` unread, so that eventide_add_any can try again with more room. */
int eventide_vsnprintf_again(char *into, size_t size, const char *format, va_list *arguments)
{
    va_list copy;
    va_copy(copy, *arguments);
    int length = vsnprintf(into, size, format, copy);
    va_end(copy);
    return length;
}

int eventide_buffer_vprintf(struct evbuffer *buffer, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int length = eventide_add_plain(buffer, format, &copy);
    va_end(copy);
    if (length >= 0)
        return length;
    va_copy(copy, arguments);
    length = eventide_add_any(buffer, format, &copy);
    va_end(copy);
    return length;
}

/* This does not call the above, since copying a list that has just been started stalls the processor. */
int eventide_buffer_printf(struct evbuffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = eventide_add_plain(buffer, format, &arguments);
    va_end(arguments);
    if (length >= 0)
        return length;
    va_start(arguments, format);
    length = eventide_add_any(buffer, format, &arguments);
    va_end(arguments);
    return length;
}
