/**
 * Appends text, formatted as by printf(). A NUL follows it in memory, outside the buffer's length.
 *
 * Returns the number of bytes added, or -1 if the end is frozen, memory runs out or the format
 * is bad.
 */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_printf(struct evbuffer *buf, const char *fmt, ...) EVUTIL_PRINTF_FORMAT_(2, 3);
