/* evutil_getaddrinfo(). Every host here is numeric, so no name server is asked. */
#include "harness.h"

#include <event2/util.h>

static void check_same_as_libc(const char *node, const char *service, const struct addrinfo *hints)
{
    struct addrinfo *ours = NULL, *libcs = NULL, zero = {0};
    int result = evutil_getaddrinfo(node, service, hints, &ours);
    CHECK_EQ(result, getaddrinfo(node, service, hints ? hints : &zero, &libcs));
    if (result != 0)
        return;
    const struct addrinfo *a = ours, *b = libcs;
    for (; a && b; a = a->ai_next, b = b->ai_next) {
        CHECK(a->ai_socktype == b->ai_socktype && a->ai_protocol == b->ai_protocol);
        CHECK(a->ai_family == b->ai_family && a->ai_addrlen == b->ai_addrlen);
        CHECK_MEM(a->ai_addr, b->ai_addr, a->ai_addrlen);
        CHECK_STR(a->ai_canonname, b->ai_canonname);
    }
    CHECK(!a && !b);
    /* Programs mix the two pairs of functions. */
    freeaddrinfo(ours);
    evutil_freeaddrinfo(libcs);
}

TEST(lookups_give_the_results_and_errors_of_libc)
{
    check_same_as_libc("192.0.2.1", "80", NULL);
    check_same_as_libc("2001:db8::1", NULL, &(struct addrinfo){.ai_flags = EVUTIL_AI_CANONNAME});
    check_same_as_libc(
        NULL, "53", &(struct addrinfo){.ai_flags = EVUTIL_AI_PASSIVE, .ai_socktype = SOCK_DGRAM});
    check_same_as_libc(NULL, NULL, NULL);
    check_same_as_libc("name", "80", &(struct addrinfo){.ai_flags = EVUTIL_AI_NUMERICHOST});
    check_same_as_libc("192.0.2.1", "http", &(struct addrinfo){.ai_flags = EVUTIL_AI_NUMERICSERV});
    check_same_as_libc("192.0.2.1", "80", &(struct addrinfo){.ai_family = AF_UNIX});
}

static void free_no_list(void)
{
    evutil_freeaddrinfo(NULL);
}

DIFFERENCE(freeing_a_null_address_list_does_nothing)
{
    CHECK_EXITS(free_no_list, 0);
}

TEST(errors_have_the_texts_of_libevent)
{
    CHECK_STR(evutil_gai_strerror(0), "No error");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_CANCEL), "Request canceled");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_ADDRFAMILY),
              "address family for nodename not supported");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_AGAIN), "temporary failure in name resolution");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_BADFLAGS), "invalid value for ai_flags");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_FAIL), "non-recoverable failure in name resolution");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_FAMILY), "ai_family not supported");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_MEMORY), "memory allocation failure");
    /* Windows has one code for this and the next. */
    if (!ON_WINDOWS)
        CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_NODATA), "no address associated with nodename");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_NONAME),
              "nodename nor servname provided, or not known");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_SERVICE), "servname not supported for ai_socktype");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_SOCKTYPE), "ai_socktype not supported");
    CHECK_STR(evutil_gai_strerror(EVUTIL_EAI_SYSTEM), "system error");
#ifndef _WIN32
    CHECK_STR(evutil_gai_strerror(EAI_OVERFLOW), gai_strerror(EAI_OVERFLOW));
#endif
}
