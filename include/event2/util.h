/*
 * Portable types, and helpers for sockets, addresses, text, time and randomness.
 *
 * Generated from src/capi/util/ by `make headers`.
 */

#ifndef EVENT2_UTIL_H_INCLUDED_
#define EVENT2_UTIL_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/visibility.h>

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>
#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <netdb.h>
#include <sys/socket.h>
#endif
#ifdef EVENT__HAVE_SYS_TIME_H
#include <sys/time.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct evutil_addrinfo;
struct timeval;
struct timezone;
struct tm;

/* Portable type names. They are macros, not typedefs: programs test them with #ifdef. */
#define ev_uint8_t uint8_t
#define ev_uint16_t uint16_t
#define ev_uint32_t uint32_t
#define ev_uint64_t uint64_t
#define ev_uintptr_t uintptr_t
#define ev_int8_t int8_t
#define ev_int16_t int16_t
#define ev_int32_t int32_t
#define ev_int64_t int64_t
#define ev_intptr_t intptr_t
#define evutil_addrinfo addrinfo
#ifdef _WIN32
#define ev_ssize_t intptr_t
#define ev_socklen_t int
#define evutil_socket_t intptr_t
#else
#define ev_ssize_t ssize_t
#define ev_socklen_t socklen_t
#define evutil_socket_t int
#endif

/** A file offset, 64 bits wide whatever the program's _FILE_OFFSET_BITS. */
#define ev_off_t ev_int64_t

/* The limits of those types. */
#define EV_UINT8_MAX UINT8_MAX
#define EV_UINT16_MAX UINT16_MAX
#define EV_UINT32_MAX UINT32_MAX
#define EV_UINT64_MAX UINT64_MAX
#define EV_INT8_MIN INT8_MIN
#define EV_INT8_MAX INT8_MAX
#define EV_INT16_MIN INT16_MIN
#define EV_INT16_MAX INT16_MAX
#define EV_INT32_MIN INT32_MIN
#define EV_INT32_MAX INT32_MAX
#define EV_INT64_MIN INT64_MIN
#define EV_INT64_MAX INT64_MAX
#define EV_SIZE_MAX SIZE_MAX
#define EV_SSIZE_MIN PTRDIFF_MIN
#define EV_SSIZE_MAX PTRDIFF_MAX

#define evutil_offsetof(type, field) offsetof(type, field)

#define EVUTIL_CLOSESOCKET(s) evutil_closesocket(s)
#ifdef _WIN32
/* Sockets are Winsock's handles, and their errors are Winsock's codes. */
#define EVUTIL_INVALID_SOCKET INVALID_SOCKET
#define EVUTIL_SOCKET_ERROR() WSAGetLastError()
#define EVUTIL_SET_SOCKET_ERROR(errcode) do { WSASetLastError(errcode); } while (0)
#else
/* Sockets are plain descriptors, and their errors are in errno. */
#define EVUTIL_INVALID_SOCKET -1
#define EVUTIL_SOCKET_ERROR() (errno)
#define EVUTIL_SET_SOCKET_ERROR(errcode) do { errno = (errcode); } while (0)
#define evutil_socket_geterror(sock) (errno)
#define evutil_socket_error_to_string(errcode) (strerror(errcode))
#endif

/* On Windows this is a function of the library. */
#ifndef _WIN32
#define evutil_gettimeofday(tv, tz) gettimeofday((tv), (tz))
#endif

/* Arithmetic on pointers to struct timeval. Arguments are evaluated more than once. */
#define evutil_timerclear(tvp) ((tvp)->tv_sec = (tvp)->tv_usec = 0)
#define evutil_timerisset(tvp) ((tvp)->tv_sec != 0 || (tvp)->tv_usec != 0)

/** Whether `*tvp cmp *uvp` holds, where `cmp` is any comparison operator. */
#define evutil_timercmp(tvp, uvp, cmp) \
    ((tvp)->tv_sec != (uvp)->tv_sec ? (tvp)->tv_sec cmp (uvp)->tv_sec \
                                    : (tvp)->tv_usec cmp (uvp)->tv_usec)

/** `*vvp = *tvp + *uvp`. The result may be one of the operands. */
#define evutil_timeradd(tvp, uvp, vvp) do { \
    long evutil_usec_ = (tvp)->tv_usec + (uvp)->tv_usec; \
    int evutil_carry_ = evutil_usec_ >= 1000000; \
    (vvp)->tv_sec = (tvp)->tv_sec + (uvp)->tv_sec + evutil_carry_; \
    (vvp)->tv_usec = evutil_usec_ - evutil_carry_ * 1000000; \
} while (0)

/** `*vvp = *tvp - *uvp`. The result may be one of the operands. */
#define evutil_timersub(tvp, uvp, vvp) do { \
    long evutil_usec_ = (tvp)->tv_usec - (uvp)->tv_usec; \
    int evutil_borrow_ = evutil_usec_ < 0; \
    (vvp)->tv_sec = (tvp)->tv_sec - (uvp)->tv_sec - evutil_borrow_; \
    (vvp)->tv_usec = evutil_usec_ + evutil_borrow_ * 1000000; \
} while (0)

/*
 * Flags and errors of evutil_getaddrinfo() and evdns_getaddrinfo(). They are the system's, written
 * as numbers because its headers hide some of them, as from a program compiled as strict ISO C.
 */
#define EVUTIL_AI_PASSIVE 0x0001
#define EVUTIL_AI_CANONNAME 0x0002
#define EVUTIL_AI_NUMERICHOST 0x0004
#ifdef _WIN32
#define EVUTIL_AI_NUMERICSERV 0x0008
#define EVUTIL_AI_ALL 0x0100
#define EVUTIL_AI_ADDRCONFIG 0x0400
#define EVUTIL_AI_V4MAPPED 0x0800

#define EVUTIL_EAI_BADFLAGS 10022
#define EVUTIL_EAI_NONAME 11001
#define EVUTIL_EAI_AGAIN 11002
#define EVUTIL_EAI_FAIL 11003
#define EVUTIL_EAI_FAMILY 10047
#define EVUTIL_EAI_SOCKTYPE 10044
#define EVUTIL_EAI_SERVICE 10109
#define EVUTIL_EAI_MEMORY 8
#define EVUTIL_EAI_SYSTEM -911
#else
#define EVUTIL_AI_V4MAPPED 0x0008
#define EVUTIL_AI_ALL 0x0010
#define EVUTIL_AI_ADDRCONFIG 0x0020
#define EVUTIL_AI_NUMERICSERV 0x0400

#define EVUTIL_EAI_BADFLAGS -1
#define EVUTIL_EAI_NONAME -2
#define EVUTIL_EAI_AGAIN -3
#define EVUTIL_EAI_FAIL -4
#define EVUTIL_EAI_FAMILY -6
#define EVUTIL_EAI_SOCKTYPE -7
#define EVUTIL_EAI_SERVICE -8
#define EVUTIL_EAI_MEMORY -10
#define EVUTIL_EAI_SYSTEM -11
#endif
/** The request was cancelled. libc has no such error. */
#define EVUTIL_EAI_CANCEL -90001

/* Two GNU errors. Without _GNU_SOURCE they keep libevent's placeholders, which no call returns. */
#ifdef EAI_ADDRFAMILY
#define EVUTIL_EAI_ADDRFAMILY EAI_ADDRFAMILY
#define EVUTIL_EAI_NODATA EAI_NODATA
#elif defined(_WIN32)
#define EVUTIL_EAI_ADDRFAMILY -901
#define EVUTIL_EAI_NODATA EVUTIL_EAI_NONAME
#else
#define EVUTIL_EAI_ADDRFAMILY -901
#define EVUTIL_EAI_NODATA -907
#endif

struct addrinfo;
struct sockaddr;

/** A clock that never runs backwards; see evutil_monotonic_timer_new(). */
struct evutil_monotonic_timer;

/** Has the compiler check the format in argument `string` against those from `first` on. */
#if defined(__MINGW32__) && !defined(__clang__)
/* To MinGW's compiler `printf` means Microsoft's formats. The library has C99's. */
#define EVUTIL_PRINTF_FORMAT_(string, first) __attribute__((format(gnu_printf, string, first)))
#elif defined(__GNUC__)
#define EVUTIL_PRINTF_FORMAT_(string, first) __attribute__((format(printf, string, first)))
#else
#define EVUTIL_PRINTF_FORMAT_(string, first)
#endif

/** For evutil_configure_monotonic_time(): read the exact clock, not the cheaper one that ticks. */
#define EV_MONOT_PRECISE 1

/** For evutil_configure_monotonic_time(): read the wall clock, and leave out its steps back. */
#define EV_MONOT_FALLBACK 2

/**
 * Writes the `AF_INET` or `AF_INET6` address at `src` as text.
 *
 * Returns `dst`, or NULL for another family or if the text and its NUL exceed `len` bytes.
 *
 * Requires: `src` is a `struct in_addr` or `in6_addr` as `af` says, and `dst` has room for `len` bytes.
 */
const char *evutil_inet_ntop(int af,
                             const void *src,
                             char *dst,
                             size_t len);

/**
 * Parses an `AF_INET` or `AF_INET6` address into `dst`. Leading zeros do not mean octal.
 *
 * Returns 1, 0 if `src` is no such address, or -1 for another family.
 *
 * Requires: `src` is a C string, and `dst` is a `struct in_addr` or `struct in6_addr` as `af` says.
 */
int evutil_inet_pton(int af, const char *src, void *dst);

/**
 * evutil_inet_pton() that also takes a zone after an IPv6 address, as in `fe80::1%eth0`.
 *
 * The zone is an interface's name or number; with an unknown name the result is 0. Stores its
 * index in `indexp`, or 0 if there is no zone.
 *
 * Requires: As for evutil_inet_pton(), and `indexp` is writable.
 */
int evutil_inet_pton_scope(int af, const char *src, void *dst, unsigned int *indexp);

/**
 * Parses `1.2.3.4`, `1.2.3.4:80`, `::1`, `[::1]` or `[::1]:80`. It resolves no names.
 *
 * A missing port is 0. `*outlen` is the room in `out`, and becomes the length of the address.
 *
 * Returns 0, or -1 for a bad address, a port outside 1 to 65535, or too little room.
 *
 * Requires: `text` is a C string, and `out` has room for `*outlen` bytes.
 */
int evutil_parse_sockaddr_port(const char *text, struct sockaddr *out, int *outlen);

/**
 * Compares two addresses by family, then host, then port if `include_port` is not 0.
 *
 * Returns 0 if they are equal, and otherwise a sign that is consistent but not numeric order.
 * Two addresses of one family other than `AF_INET` and `AF_INET6` give 1.
 *
 * Requires: Each is a whole address of the family that it names.
 */
int evutil_sockaddr_cmp(const struct sockaddr *sa1, const struct sockaddr *sa2, int include_port);

/**
 * Looks up a host and a service with getaddrinfo(), which may block; evdns_getaddrinfo() does not.
 *
 * NULL hints mean hints that are all zero. Returns 0 and stores a list in `res`, to be freed
 * with evutil_freeaddrinfo(), or returns an `EVUTIL_EAI_*` error.
 *
 * Requires: Each name is NULL or a C string, and `res` is writable.
 */
int evutil_getaddrinfo(const char *nodename,
                       const char *servname,
                       const struct evutil_addrinfo *hints,
                       struct evutil_addrinfo **res);

/**
 * Frees a list from evutil_getaddrinfo() or evdns_getaddrinfo(). NULL is ignored.
 *
 * Requires: The list is not used again.
 */
void evutil_freeaddrinfo(struct evutil_addrinfo *ai);

/** Describes an `EVUTIL_EAI_*` error. The string is static. */
const char *evutil_gai_strerror(int err);

/**
 * Fills `buf` with `n` random bytes fit for keys. It needs no set-up, and is safe across fork().
 *
 * Requires: `buf` has room for `n` bytes.
 */
void evutil_secure_rng_get_bytes(void *buf, size_t n);

/** Checks that random numbers can be had. Returns 0, or -1 if the kernel refuses them. */
int evutil_secure_rng_init(void);

/** Returns -1: the generator is the kernel's, and cannot be seeded from the file `fname`. */
int evutil_secure_rng_set_urandom_device_file(char *fname);

/** Does nothing: the kernel's generator needs no entropy from the program. */
void evutil_secure_rng_add_bytes(const char *dat, size_t datlen);

/**
 * Makes two connected sockets, exactly as socketpair() does. Returns 0, or -1 and sets `errno`.
 *
 * On Windows `family` is AF_INET or AF_UNIX, and either gives sockets on the loopback interface.
 *
 * Requires: `sv` has room for two descriptors.
 */
int evutil_socketpair(int family, int kind, int protocol, evutil_socket_t *sv);

/** Closes a socket. Returns 0, or -1 and sets `errno`. */
int evutil_closesocket(evutil_socket_t sock);

/** Sets `O_NONBLOCK` on any descriptor. Returns 0, or warns and returns -1. */
int evutil_make_socket_nonblocking(evutil_socket_t sock);

/** Sets `FD_CLOEXEC` on any descriptor. Returns 0, or warns and returns -1. */
int evutil_make_socket_closeonexec(evutil_socket_t sock);

/**
 * Lets a listener bind an address that one before it has just left (`SO_REUSEADDR`).
 * Windows needs no option for that, so there it does nothing.
 *
 * Returns 0, or -1 and sets `errno`.
 */
int evutil_make_listen_socket_reuseable(evutil_socket_t sock);

/**
 * Lets several listeners bind one port and share its connections (`SO_REUSEPORT`).
 *
 * Returns 0, or -1 and sets `errno`.
 */
int evutil_make_listen_socket_reuseable_port(evutil_socket_t sock);

/**
 * Makes an IPv6 listener leave IPv4 connections to another socket (`IPV6_V6ONLY`).
 *
 * Returns 0, or -1 and sets `errno`.
 */
int evutil_make_listen_socket_ipv6only(evutil_socket_t sock);

/**
 * Makes an IPv6 listener accept IPv4 connections too. New in libevent 2.2.
 *
 * Returns 0, or -1 and sets `errno`.
 */
int evutil_make_listen_socket_not_ipv6only(evutil_socket_t sock);

/**
 * Makes a TCP listener hold each connection back until the client has sent data.
 *
 * Returns 0, or -1 and sets `errno`.
 */
int evutil_make_tcp_listen_socket_deferred(evutil_socket_t sock);

/**
 * Turns TCP keep-alive on or off. New in libevent 2.2.
 *
 * Probes start after `timeout` idle seconds, and three that go unanswered over as long again end
 * the connection. With a `timeout` of 0 or less nothing changes, even if `on` is 0.
 *
 * Returns 0, or -1 and sets `errno`.
 */
int evutil_set_tcp_keepalive(evutil_socket_t sock, int on, int timeout);

#if defined(_WIN32)
/**
 * Returns the error of the last call on `sock`: this thread's last error or, if that is
 * `WSAEWOULDBLOCK` and the socket has an error of its own, that one.
 */
int evutil_socket_geterror(evutil_socket_t sock);
#endif

#if defined(_WIN32)
/** Describes a socket error. The string is static. */
const char *evutil_socket_error_to_string(int errcode);
#endif

/**
 * Reads a number as strtoll() does, with the same results, `endptr` and `errno`.
 *
 * Requires: `s` is a C string, and `endptr` is NULL or writable.
 */
int64_t evutil_strtoll(const char *s, char **endptr, int base);

/**
 * Compares two strings with ASCII letters folded to lower case, whatever the locale.
 *
 * Returns -1, 0 or 1 as `str1` sorts before, with or after `str2`.
 *
 * Requires: Both are C strings.
 */
int evutil_ascii_strcasecmp(const char *str1, const char *str2);

/**
 * evutil_ascii_strcasecmp() on no more than the first `n` bytes.
 *
 * Requires: Each string is terminated, or at least `n` bytes long.
 */
int evutil_ascii_strncasecmp(const char *str1, const char *str2, size_t n);

/**
 * Writes a date such as `Sun, 06 Nov 1994 08:49:37 GMT`, in any locale. A NULL `tm` means now.
 *
 * Returns as evutil_snprintf() does, or -1 if `tm_wday` or `tm_mon` is out of range.
 *
 * Requires: `date` has room for `datelen` bytes.
 */
int evutil_date_rfc1123(char *date, size_t datelen, const struct tm *tm);

/**
 * Makes a timer for evutil_gettime_monotonic(), to be freed with evutil_monotonic_timer_free().
 *
 * Returns NULL when out of memory.
 */
struct evutil_monotonic_timer *evutil_monotonic_timer_new(void);

/**
 * Frees a timer. NULL is ignored.
 *
 * Requires: `timer` is not used again.
 */
void evutil_monotonic_timer_free(struct evutil_monotonic_timer *timer);

/**
 * Chooses a timer's clock by `EV_MONOT_*` flags; with none, it ticks every 1 to 10 ms. Returns 0.
 *
 * Requires: `timer` is a live timer that no other thread is using.
 */
int evutil_configure_monotonic_time(struct evutil_monotonic_timer *timer, int flags);

/**
 * Stores the time since an arbitrary start in `tp`. It is never less than the last. Returns 0.
 *
 * Requires: `timer` is a live timer that no other thread is using.
 */
int evutil_gettime_monotonic(struct evutil_monotonic_timer *timer, struct timeval *tp);

#if defined(_WIN32)
/**
 * Stores the time since 1970 in `tv`, and ignores `tz`. Returns 0, or -1 if `tv` is NULL.
 *
 * Requires: `tv` is NULL or writable.
 */
int evutil_gettimeofday(struct timeval *tv, struct timezone *tz);
#endif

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

#ifdef __cplusplus
}
#endif

#endif
