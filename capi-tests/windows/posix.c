/* The calls that posix.h declares. A name in parentheses is Windows's own function. */
#include "harness.h"

#include <stdarg.h>

#define SAME(name) {WSA##name, name}
#define OTHER(winsock, name) {winsock, name}

static const struct {
    int winsock, posix;
} errors[] = {
    SAME(EADDRINUSE), SAME(EAFNOSUPPORT), SAME(ECONNABORTED), SAME(ECONNREFUSED), SAME(ECONNRESET),
    SAME(EINTR), SAME(EINVAL), SAME(EMFILE), SAME(EMSGSIZE), SAME(ENETUNREACH), SAME(ENOTCONN),
    SAME(EOPNOTSUPP), SAME(ETIMEDOUT),
    OTHER(WSAEWOULDBLOCK, EAGAIN), OTHER(WSAENOTSOCK, EBADF), OTHER(WSAESHUTDOWN, EPIPE),
    OTHER(WSAEACCES, EPERM), OTHER(WSA_NOT_ENOUGH_MEMORY, ENOMEM), OTHER(ERROR_IO_DEVICE, EIO),
};

int socket_errno(void)
{
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].winsock == WSAGetLastError())
            return errors[i].posix;
    return WSAGetLastError();
}

void set_socket_errno(int error)
{
    WSASetLastError(error);
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].posix == error)
            WSASetLastError(errors[i].winsock);
}

int with_errno(int result)
{
    if (result == -1)
        errno = socket_errno();
    return result;
}

int lacking(const char *reason, ...)
{
    skip_test(reason);
}

/* ---- Sockets and files ---- */

static int option_of(int fd, int name)
{
    int value = 0;
    return getsockopt(fd, SOL_SOCKET, name, &value, &(int){sizeof value}) == 0 ? value : -1;
}

static bool is_socket(int fd)
{
    return option_of(fd, SO_TYPE) != -1;
}

static int set_mode(int fd, bool is_nonblocking)
{
    return with_errno(ioctlsocket(fd, FIONBIO, &(u_long){is_nonblocking}));
}

static int with_mode(SOCKET fd, int flags)
{
    if (with_errno((int)fd) != -1)
        CHECK_EQ(set_mode((int)fd, flags & SOCK_NONBLOCK), 0);
    return (int)fd;
}

int posix_socket(int family, int type, int protocol)
{
    SOCKET fd = (socket)(family, type & ~SOCK_NONBLOCK, protocol);
    if (fd == INVALID_SOCKET && family == AF_UNIX)
        skip_test("Wine has no Unix sockets");
    return with_mode(fd, type);
}

/* Over TCP or UDP on loopback. */
int posix_socketpair(UNUSED int family, int type, UNUSED int protocol, int fds[2])
{
    if ((type & ~SOCK_NONBLOCK) == SOCK_STREAM) {
        tcp_pair(fds);
        for (int i = 0; i < 2; i++) {
            CHECK_EQ(setsockopt(fds[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), 0);
            /* About what a Unix socket holds. TCP's buffers would grow to megabytes. */
            CHECK_EQ(setsockopt(fds[i], SOL_SOCKET, SO_SNDBUF, &(int){106496}, sizeof(int)), 0);
            CHECK_EQ(set_mode(fds[i], type & SOCK_NONBLOCK), 0);
        }
        return 0;
    }
    if ((type & ~SOCK_NONBLOCK) != SOCK_DGRAM)
        skip_test("it has no SOCK_SEQPACKET");
    for (int i = 0; i < 2; i++) {
        struct sockaddr_in address = loopback_address(0);
        fds[i] = socket(AF_INET, type, 0);
        CHECK_EQ(bind(fds[i], (struct sockaddr *)&address, sizeof address), 0);
    }
    for (int i = 0; i < 2; i++) {
        struct sockaddr_in other = loopback_address(local_port(fds[1 - i]));
        CHECK_EQ(connect(fds[i], (struct sockaddr *)&other, sizeof other), 0);
    }
    return 0;
}

int posix_accept(int fd, struct sockaddr *from, socklen_t *length, int flags)
{
    return with_mode((accept)(fd, from, length), flags);
}

/* Winsock has no MSG_DONTWAIT, so ask first. */
static bool would_wait(int fd, short direction, int flags)
{
    if (!(flags & MSG_DONTWAIT) || poll(&(struct pollfd){fd, direction, 0}, 1, 0) != 0)
        return false;
    errno = EAGAIN;
    return true;
}

ssize_t posix_recv(int fd, void *bytes, size_t length, int flags)
{
    if (would_wait(fd, POLLIN, flags))
        return -1;
    if (!(flags & MSG_WAITALL))
        return with_errno((recv)(fd, bytes, (int)length, flags & ~MSG_DONTWAIT));
    /* Wine ignores that flag. */
    size_t total = 0;
    for (ssize_t count = 1; total < length && count > 0; total += count)
        if ((count = posix_recv(fd, (char *)bytes + total, length - total, 0)) < 0)
            return -1;
    return total;
}

ssize_t posix_send(int fd, const void *bytes, size_t length, int flags)
{
    enum { FITS_IF_WRITABLE = 4096 };
    if (would_wait(fd, POLLOUT, flags))
        return -1;
    if (flags & MSG_DONTWAIT && length > FITS_IF_WRITABLE)
        length = FITS_IF_WRITABLE;
    return with_errno((send)(fd, bytes, (int)length, flags & ~MSG_DONTWAIT));
}

ssize_t posix_read(int fd, void *bytes, size_t length)
{
    ssize_t count = posix_recv(fd, bytes, length, 0);
    return count == -1 && errno == EBADF ? _read(fd, bytes, (unsigned)length) : count;
}

ssize_t posix_write(int fd, const void *bytes, size_t length)
{
    ssize_t count = posix_send(fd, bytes, length, 0);
    return count == -1 && errno == EBADF ? _write(fd, bytes, (unsigned)length) : count;
}

ssize_t pread(int fd, void *bytes, size_t length, off_t offset)
{
    long before = _tell(fd);
    _lseek(fd, offset, SEEK_SET);
    ssize_t count = _read(fd, bytes, (unsigned)length);
    _lseek(fd, before, SEEK_SET);
    return count;
}

int posix_close(int fd)
{
    return is_socket(fd) ? with_errno(closesocket(fd)) : _close(fd);
}

int posix_dup(int fd)
{
    WSAPROTOCOL_INFOW description;
    if (!is_socket(fd))
        return _dup(fd);
    CHECK_EQ(WSADuplicateSocketW(fd, GetCurrentProcessId(), &description), 0);
    return with_errno((int)WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO,
                                      &description, 0, WSA_FLAG_OVERLAPPED));
}

int posix_dup2(int fd, int number)
{
    if (is_socket(fd))
        skip_test("a program cannot choose the number of a socket");
    return _dup2(fd, number) == 0 ? number : -1;
}

/* No call tells a socket's mode, so see how a read ends when there is nothing to read. */
static bool is_nonblocking(int fd)
{
    int usual = option_of(fd, SO_RCVTIMEO);
    CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(int){1}, sizeof(int)), 0);
    int error = recv(fd, &(char){0}, 1, MSG_PEEK) == -1 ? errno : 0;
    CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &usual, sizeof usual), 0);
    if (error != EAGAIN && error != ETIMEDOUT)
        skip_test("it does not tell whether a socket blocks");
    return error == EAGAIN;
}

int fcntl(int fd, int command, ...)
{
    if (command == F_GETFL)
        return O_RDWR | (is_nonblocking(fd) ? O_NONBLOCK : 0);
    if (command == F_GETFD) {
        DWORD flags;
        HANDLE handle = (HANDLE)(is_socket(fd) ? fd : _get_osfhandle(fd));
        if (handle == INVALID_HANDLE_VALUE || !GetHandleInformation(handle, &flags))
            return -1;
        return flags & HANDLE_FLAG_INHERIT ? 0 : FD_CLOEXEC;
    }
    va_list arguments;
    va_start(arguments, command);
    int flags = va_arg(arguments, int);
    va_end(arguments);
    return set_mode(fd, flags & O_NONBLOCK);
}

int open_handles(void)
{
    /* Winsock makes a handle of its own at a thread's first use. */
    int count = 0, fds[2];
    tcp_pair(fds);
    CHECK(close(fds[0]) == 0 && close(fds[1]) == 0);
    for (uintptr_t handle = 4; handle < 1024; handle += 4)
        count += GetHandleInformation((HANDLE)handle, &(DWORD){0}) != 0;
    return count;
}

/* ---- The rest of the C library ---- */

int setenv(const char *name, const char *value, UNUSED int overwrite)
{
    /* To the C runtime, an empty value means none. */
    return _putenv_s(name, value) == 0 && SetEnvironmentVariableA(name, value) ? 0 : -1;
}

int unsetenv(const char *name)
{
    SetEnvironmentVariableA(name, NULL);
    return _putenv_s(name, "") == 0 ? 0 : -1;
}

LONG NTAPI NtDelayExecution(BOOLEAN alertable, const LARGE_INTEGER *time);

int posix_usleep(unsigned microseconds)
{
    /* In tenths of a microsecond. A negative time counts from now. */
    return NtDelayExecution(FALSE, &(LARGE_INTEGER){.QuadPart = -10LL * microseconds});
}

clock_t posix_clock(void)
{
    struct timespec used;
    CHECK_EQ(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used), 0);
    return (clock_t)(used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (1000000000 / CLOCKS_PER_SEC));
}

char *stpcpy(char *to, const char *from)
{
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

void *memmem(const void *bytes, size_t length, const void *part, size_t part_length)
{
    for (size_t at = 0; at + part_length <= length; at++)
        if (memcmp((const char *)bytes + at, part, part_length) == 0)
            return (char *)bytes + at;
    return NULL;
}

int posix_rand_r(unsigned *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return (int)((*seed ^ *seed >> 16) >> 1);
}
