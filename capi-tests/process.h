/* What harness.c needs of a system in order to give each test a process of its own. */
#ifndef PROCESS_H
#define PROCESS_H

#include "harness.h"

/* Shared with the test's process, so that leaving early with status 0 does not count as a pass. */
extern volatile enum progress { RUNNING, FINISHED, SKIPPED, CHECK_FAILED } *progress;

struct ending {
    bool timed_out;
    /* As outcome_of() gives it. */
    int outcome;
};

/* ---- In harness.c ---- */

/* In seconds. */
int time_limit(void);
const struct harness_test *test_named(const char *name);

/* ---- In process.c, or windows/process.c ---- */

/* The first thing that main does. It sets `progress`. */
void prepare_process(void);
struct ending run_in_child(const struct harness_test *test);
/* The file from which the library was loaded. */
const char *library_path(void);

#endif
