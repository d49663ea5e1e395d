/* Two measures: how the cost of a job grows with its size, and what a refusal may cost. */
#ifndef LIMITS_SUPPORT_H
#define LIMITS_SUPPORT_H

#include "harness.h"

#include <time.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

/* In processor time, which other processes do not stretch as they do the clock's. */
static inline double cost_of(void (*job)(int size), int size)
{
    /* Windows counts it in ticks, of which the measure needs several. */
    clock_t least = ON_WINDOWS ? CLOCKS_PER_SEC / 20 : 0, start = clock();
    int runs = 0;
    do
        job(size), runs++;
    while (clock() - start < least);
    return (double)(clock() - start) / runs;
}

/* Ten times the size may cost thirty times as much. If the job were quadratic it would be 100. */
static inline void check_linear(void (*job)(int size), int size)
{
    enum { ATTEMPTS = 4, MOST_RATIO = 30 };
    if (under_valgrind())
        skip_test("times mean little under valgrind");
    /* The first run also pays for binding symbols and touching pages. */
    job(size);
    double ratio = 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        double small = cost_of(job, size);
        ratio = cost_of(job, 10 * size) / small;
        if (ratio < MOST_RATIO)
            return;
    }
    FAIL("size %d cost %.0f times as much as size %d", 10 * size, ratio, size);
}

/* Ends the test with SIGXCPU if it works for far longer than any refusal needs. */
static inline void cap_processor_time(void)
{
    if (!under_valgrind() && !ON_WINDOWS)
        CHECK_EQ(setrlimit(RLIMIT_CPU, &(struct rlimit){10, 11}), 0);
}

/* Returns `count` copies of `unit` between `start` and `end`, valid until the next call. */
static inline const char *repeated(const char *start, const char *unit, int count, const char *end)
{
    static char *text;
    CHECK(text = realloc(text, strlen(start) + count * strlen(unit) + strlen(end) + 1));
    char *at = stpcpy(text, start);
    for (int i = 0; i < count; i++)
        at = stpcpy(at, unit);
    strcpy(at, end);
    return text;
}

#endif
