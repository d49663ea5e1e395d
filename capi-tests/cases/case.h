/* What every case shares: verdicts, clocks, loop driving, loopback sockets.
 * Exit status: 0 right, 1 wrong, 2 the case could not set itself up. */
#ifndef CASE_H
#define CASE_H
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include <event2/event.h>

/* Callbacks have fixed prototypes, and few here need every argument. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define COUNT(a) ((int)(sizeof(a) / sizeof((a)[0])))
#define MS(n) (&(struct timeval){(n) / 1000, (n) % 1000 * 1000})
#define END(status, ...) \
	do { printf(__VA_ARGS__); putchar('\n'); fflush(stdout); _exit(status); } while (0)
#define SETUP(cond) \
	do { if (!(cond)) END(2, "setup failed at line %d: %s", __LINE__, #cond); } while (0)
/* CHECK notes a wrong result and goes on; DONE prints the notes, or its own text if none. */
#define CHECK(cond, ...) do { if (!(cond)) note_wrong(__VA_ARGS__); } while (0)
#define DONE(...) do { if (wrong[0]) END(1, "%s", wrong); END(0, __VA_ARGS__); } while (0)

static char wrong[2048];
static const char *volatile hang_text = "no verdict in time\n";

__attribute__((format(printf, 1, 2))) static inline void note_wrong(const char *format, ...)
{
	char text[300];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	for (char *p = text; *p; p++)
		if (*p < ' ' || *p > '~')
			*p = '?';
	size_t used = strlen(wrong);
	snprintf(wrong + used, sizeof wrong - used, "%s%s", used ? "; " : "", text);
}

static void on_fatal_signal(int sig)
{
	const char *text = sig == SIGALRM ? hang_text
	    : sig == SIGABRT ? "crashed: SIGABRT\n"
	    : sig == SIGFPE ? "crashed: SIGFPE\n"
	    : sig == SIGBUS ? "crashed: SIGBUS\n" : "crashed: SIGSEGV\n";
	(void)!write(STDOUT_FILENO, text, strlen(text));
	_exit(1);
}

__attribute__((constructor)) static void case_start(void)
{
	static const int fatal[] = {SIGALRM, SIGABRT, SIGFPE, SIGBUS, SIGSEGV};
	for (int i = 0; i < COUNT(fatal); i++)
		signal(fatal[i], on_fatal_signal);
	signal(SIGPIPE, SIG_IGN);
	alarm(12);
}

static inline double clock_ms(clockid_t id)
{
	struct timespec t;
	clock_gettime(id, &t);
	return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
static inline double now_ms(void) { return clock_ms(CLOCK_MONOTONIC); }
static inline double cpu_ms(void) { return clock_ms(CLOCK_PROCESS_CPUTIME_ID); }

static inline double resident_mb(void)
{
	long pages = 0;
	FILE *f = fopen("/proc/self/statm", "r");
	SETUP(f && fscanf(f, "%*s %ld", &pages) == 1);
	fclose(f);
	return pages * (double)sysconf(_SC_PAGESIZE) / (1 << 20);
}

static inline int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}
static inline double median(double *values, int n)
{
	qsort(values, n, sizeof *values, by_value);
	return values[n / 2];
}

/* An event callback that adds one to the int it is given. */
static inline void count_cb(evutil_socket_t fd, short what, void *counter) { ++*(int *)counter; }

/* Runs the loop until *flag is set (flag may be NULL) or ms have passed; returns the turns taken. */
static inline long run_until(struct event_base *base, const int *flag, int ms)
{
	int expired = 0;
	long turns = 0;
	struct event *limit = evtimer_new(base, count_cb, &expired);
	SETUP(limit && evtimer_add(limit, MS(ms)) == 0);
	for (; !expired && !(flag && *flag); turns++)
		SETUP(event_base_loop(base, EVLOOP_ONCE) >= 0);
	event_free(limit);
	return turns;
}

static inline struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port),
	    .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* A non-blocking socket bound to 127.0.0.1:*port (0 picks one), listening if TCP; -1 if taken. */
static inline int loopback_bind(int type, int *port)
{
	struct sockaddr_in addr = loopback(*port);
	socklen_t len = sizeof addr;
	int fd = socket(AF_INET, type | SOCK_NONBLOCK, 0);
	SETUP(fd >= 0);
	if (bind(fd, (struct sockaddr *)&addr, len) != 0) {
		SETUP(*port != 0);
		close(fd);
		return -1;
	}
	SETUP(getsockname(fd, (struct sockaddr *)&addr, &len) == 0);
	SETUP(type != SOCK_STREAM || listen(fd, 16) == 0);
	*port = ntohs(addr.sin_port);
	return fd;
}

static inline int loopback_connect(int port)
{
	struct sockaddr_in addr = loopback(port);
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	SETUP(fd >= 0 && connect(fd, (struct sockaddr *)&addr, sizeof addr) == 0);
	SETUP(fcntl(fd, F_SETFL, O_NONBLOCK) == 0);
	return fd;
}

/* len bytes, none of them zero, that do not repeat on any power of two. */
static inline char *pattern(size_t len)
{
	char *data = malloc(len);
	SETUP(data);
	for (size_t i = 0; i < len; i++)
		data[i] = (char)(1 + i % 251);
	return data;
}

/* An open file that has no name and holds the data; path_of() names it for this process. */
static inline int temp_file(const void *data, size_t len)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/caseXXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
	int fd = mkstemp(path);
	SETUP(fd >= 0 && unlink(path) == 0 && pwrite(fd, data, len, 0) == (ssize_t)len);
	return fd;
}
static inline const char *path_of(int fd)
{
	static char path[40];
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	return path;
}
#endif
