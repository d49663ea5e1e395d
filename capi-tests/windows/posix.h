/*
 * The POSIX calls with which the tests play the library's peers, made from Winsock and the C runtime.
 *
 * A socket's handle has 32 significant bits, so an int holds it. These calls set errno. The library
 * leaves Winsock's codes, which socket_errno() translates. A call for which Windows has nothing
 * skips the test, and says why.
 */
#ifndef WINDOWS_POSIX_H
#define WINDOWS_POSIX_H

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <winsock2.h>

#include <afunix.h>
#include <io.h>
#include <malloc.h>
#include <time.h>
#include <ws2tcpip.h>

#include <netioapi.h>

/* ---- Constants ---- */

/* harness.h has another use for this name. */
#undef DIFFERENCE

#define SOCK_NONBLOCK 0x800
#define O_NONBLOCK 0x800000
#define MSG_DONTWAIT 0x1000000
#define SHUT_RD SD_RECEIVE
#define SHUT_WR SD_SEND
#define SHUT_RDWR SD_BOTH
#define s6_addr16 u.Word
#define TCP_KEEPIDLE 3
#define TCP_KEEPCNT 16
#define TCP_KEEPINTVL 17
enum { F_GETFD, F_GETFL, F_SETFL };
enum { FD_CLOEXEC = 1 };

/* Signals that the C runtime can raise, for the tests to which any will do. */
#define SIGUSR1 SIGTERM
#define SIGUSR2 SIGBREAK

/* ---- Sockets and files ---- */

int posix_socket(int family, int type, int protocol);
int posix_socketpair(int family, int type, int protocol, int fds[2]);
int posix_accept(int fd, struct sockaddr *from, socklen_t *length, int flags);
ssize_t posix_recv(int fd, void *bytes, size_t length, int flags);
ssize_t posix_send(int fd, const void *bytes, size_t length, int flags);
ssize_t posix_read(int fd, void *bytes, size_t length);
ssize_t posix_write(int fd, const void *bytes, size_t length);
ssize_t pread(int fd, void *bytes, size_t length, off_t offset);
int posix_close(int fd);
int posix_dup(int fd);
int posix_dup2(int fd, int number);
int fcntl(int fd, int command, ...);
/* Of all kinds, among the first few hundred. */
int open_handles(void);
/* Passes on the result of a Winsock call, and sets errno if it is -1. */
int with_errno(int result);

#define socket(...) posix_socket(__VA_ARGS__)
#define socketpair(...) posix_socketpair(__VA_ARGS__)
#define accept(...) posix_accept(__VA_ARGS__, 0)
#define accept4(...) posix_accept(__VA_ARGS__)
#define recv(...) posix_recv(__VA_ARGS__)
#define send(...) posix_send(__VA_ARGS__)
#define read(...) posix_read(__VA_ARGS__)
#define write(...) posix_write(__VA_ARGS__)
#define close(fd) posix_close(fd)
#define dup(fd) posix_dup(fd)
#define dup2(fd, number) posix_dup2(fd, number)
#define poll(...) with_errno(WSAPoll(__VA_ARGS__))
#define recvfrom(fd, bytes, ...) with_errno(recvfrom(fd, (void *)(bytes), __VA_ARGS__))
#define sendto(fd, bytes, ...) with_errno(sendto(fd, (const void *)(bytes), __VA_ARGS__))
#define getsockopt(fd, level, name, ...) with_errno(getsockopt(fd, level, name, (void *)__VA_ARGS__))
#define setsockopt(fd, level, name, ...) with_errno(setsockopt(fd, level, name, (const void *)__VA_ARGS__))

/* ---- The rest of the C library ---- */

int setenv(const char *name, const char *value, int overwrite);
int unsetenv(const char *name);
/* MinGW's rounds down to whole milliseconds. */
int posix_usleep(unsigned microseconds);
/* MinGW's counts the time on the wall. */
clock_t posix_clock(void);
char *stpcpy(char *to, const char *from);
void *memmem(const void *bytes, size_t length, const void *part, size_t part_length);
int posix_rand_r(unsigned *seed);
const char *strsignal(int number);

#undef rand_r
#define rand_r(seed) posix_rand_r(seed)
#define usleep(microseconds) posix_usleep(microseconds)
#define clock() posix_clock()
#define timegm(time) _mkgmtime(time)
#define evthread_use_pthreads evthread_use_windows_threads

static inline size_t malloc_usable_size(void *block)
{
    return block ? _msize(block) : 0;
}

/* ---- Standing in for the system ---- */

HMODULE library_module(void);
/* Sends the library's calls of a function of Windows to `replacement`. Returns the real one. */
void *replace_import(const char *name, void *replacement);

static inline FILETIME file_time_of(int64_t microseconds_since_1970)
{
    uint64_t ticks = (uint64_t)(microseconds_since_1970 + INT64_C(11644473600000000)) * 10;
    return (FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)};
}

/* ---- What Windows lacks ---- */

/* Skips the test. The other arguments are only there to count as used. */
int lacking(const char *reason, ...);

struct rlimit {
    unsigned long rlim_cur, rlim_max;
};
typedef unsigned long rlim_t;

#define getrlimit(resource, ...) lacking("it has no resource limits", __VA_ARGS__)
#define setrlimit(resource, ...) lacking("it has no resource limits", __VA_ARGS__)
#define pipe(fds) lacking("its pipes are not sockets", fds)
#define pipe2(fds, flags) pipe(fds)
#define setegid(group) lacking("it has no setgid programs")

#endif
