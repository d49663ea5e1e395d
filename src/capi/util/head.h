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
