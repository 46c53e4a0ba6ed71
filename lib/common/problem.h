/* Why something was refused: a kind that programs act on and a message for people. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum problem_kind {
    PROBLEM_NONE,
    PROBLEM_INVALID,
    PROBLEM_NO_JOB,
    PROBLEM_NO_GROUP,
    PROBLEM_FORBIDDEN,
    PROBLEM_UNAVAILABLE,
    PROBLEM_CONFIGURATION,
    PROBLEM_NO_SCHEDULE,
};

/* Zeroed is no problem. */
struct problem {
    enum problem_kind kind;
    int64_t ordinal; /* which job of a submission is at fault, from 1; 0 if none in particular */
    char message[512];
};

/* Returns false, so that a failing function can end in `return problem_set(...)`. */
bool problem_set(struct problem *problem, enum problem_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The Varlink error of a kind, and back; PROBLEM_NONE for an error that is not ours. */
const char *problem_error_name(enum problem_kind kind);
enum problem_kind problem_kind_of(const char *error_name);
