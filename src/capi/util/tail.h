/**
 * Formats like snprintf(), writing at most `buflen` bytes, the last of them a NUL.
 *
 * Returns the length of the whole text, so `buflen` or more if it was cut short, or a negative
 * number for a bad format. Unlike snprintf(), it returns 0 when `buflen` is 0.
 */
EVENT2_EXPORT_SYMBOL
int evutil_snprintf(char *buf, size_t buflen, const char *format, ...) EVUTIL_PRINTF_FORMAT_(3, 4);

/** evutil_snprintf() with its arguments in a va_list. */
EVENT2_EXPORT_SYMBOL
int evutil_vsnprintf(char *buf, size_t buflen, const char *format, va_list ap)
    EVUTIL_PRINTF_FORMAT_(3, 0);
