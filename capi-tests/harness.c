/* The main function of every test program, and the checks. */
#include "process.h"

#include <stdarg.h>

#ifdef EVENTIDE_VERSION
static const bool built_for_eventide = true;
#else
static const bool built_for_eventide = false;
#endif

enum { DEFAULT_TIME_LIMIT_SECONDS = 30, FAILED_CHECK_STATUS = 101 };

volatile enum progress *progress;

static struct harness_test *tests, **tests_end = &tests;

void harness_register(struct harness_test *test)
{
    *tests_end = test;
    tests_end = &test->next;
}

void harness_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    fflush(stdout);
    fprintf(stderr, "%s:%d: check failed: ", file, line);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    *progress = CHECK_FAILED;
    _exit(FAILED_CHECK_STATUS);
}

#define FAIL_AT(site, format, ...)                                                                 \
    harness_fail(site.file, site.line, "%s: " format, site.operands, __VA_ARGS__)

void harness_check_eq(struct harness_site site, intmax_t a, intmax_t b)
{
    if (a != b)
        FAIL_AT(site, "%jd is not %jd", a, b);
}

void harness_check_ptr(struct harness_site site, uintptr_t a, uintptr_t b)
{
    if (a != b)
        FAIL_AT(site, "%#jx is not %#jx", (uintmax_t)a, (uintmax_t)b);
}

void harness_check_str(struct harness_site site, const char *a, const char *b)
{
    if (a && b ? strcmp(a, b) != 0 : a != b)
        FAIL_AT(site, "\"%s\" is not \"%s\"", a ? a : "(NULL)", b ? b : "(NULL)");
}

void harness_check_mem(struct harness_site site, const void *a, const void *b, size_t length)
{
    const unsigned char *left = a, *right = b;
    if (length > 0 && !(left && right))
        FAIL_AT(site, "%s is NULL", left ? "the second" : "the first");
    for (size_t i = 0; i < length; i++)
        if (left[i] != right[i])
            FAIL_AT(site, "at byte %zu, 0x%02x is not 0x%02x", i, left[i], right[i]);
}

void harness_check_contains(struct harness_site site, const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        FAIL_AT(site, "\"%s\" lacks \"%s\"", text ? text : "(NULL)", part);
}

void skip_test(const char *reason)
{
    fprintf(stderr, "skipping: %s\n", reason);
    *progress = SKIPPED;
    _exit(0);
}

bool under_qemu(void)
{
    const char *emulator = getenv("TEST_EMULATOR");
    return emulator && strncmp(emulator, "qemu-", 5) == 0;
}

bool under_valgrind(void)
{
    return getenv("TEST_UNDER_VALGRIND") != NULL;
}

bool on_model(const char *method)
{
    const char *model = getenv("TEST_MODEL");
    return model && (!method || strcmp(model, method) == 0);
}

int time_limit(void)
{
    const char *seconds = getenv("TEST_TIME_LIMIT");
    return seconds ? atoi(seconds) : DEFAULT_TIME_LIMIT_SECONDS;
}

/* Runs a test, and prints the verdict. */
static bool passes(const struct harness_test *test)
{
    *progress = RUNNING;
    struct ending ending = run_in_child(test);
    bool passed = *progress == FINISHED && ending.outcome == 0;
    if (passed)
        printf("ok %s\n", test->name);
    else if (*progress == SKIPPED)
        printf("skip %s\n", test->name);
    else if (ending.timed_out)
        printf("FAIL %s (still running after %d s)\n", test->name, time_limit());
    else if (*progress == CHECK_FAILED)
        printf("FAIL %s\n", test->name);
    else if (ending.outcome < 0)
        printf("FAIL %s (%s)\n", test->name, strsignal(-ending.outcome));
    else
        printf("FAIL %s (exit status %d)\n", test->name, ending.outcome);
    return passed || *progress == SKIPPED;
}

/* Says whose headers this program was built with, and which file provides its library. */
static int identify(void)
{
    printf("%s %s\n", built_for_eventide ? "eventide" : "reference", library_path());
    return 0;
}

static int list(void)
{
    static const char *const kinds[] = {"test", "difference", "extension"};
    for (const struct harness_test *test = tests; test; test = test->next)
        printf("%s %s\n", kinds[test->kind], test->name);
    return 0;
}

const struct harness_test *test_named(const char *name)
{
    for (const struct harness_test *test = tests; test; test = test->next)
        if (strcmp(test->name, name) == 0)
            return test;
    fprintf(stderr, "no test is named %s; --list shows them\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    prepare_process();
    if (argc == 2 && strcmp(argv[1], "--list") == 0)
        return list();
    if (argc == 2 && strcmp(argv[1], "--identify") == 0)
        return identify();

    int failures = 0;
    for (int i = 1; i < argc; i++)
        failures += !passes(test_named(argv[i]));
    if (argc == 1)
        for (const struct harness_test *test = tests; test; test = test->next)
            if (built_for_eventide || test->kind == HARNESS_TEST)
                failures += !passes(test);
    return failures > 0;
}
