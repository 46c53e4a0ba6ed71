#include "common/problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/memory.h"

static const char *const error_names[] = {
    [PROBLEM_NONE] = "",
    [PROBLEM_INVALID] = "io.execgroup.InvalidRequest",
    [PROBLEM_NO_JOB] = "io.execgroup.NoSuchJob",
    [PROBLEM_NO_GROUP] = "io.execgroup.NoSuchGroup",
    [PROBLEM_FORBIDDEN] = "io.execgroup.NotPermitted",
    [PROBLEM_UNAVAILABLE] = "io.execgroup.Unavailable",
    [PROBLEM_CONFIGURATION] = "io.execgroup.BadConfiguration",
    [PROBLEM_NO_SCHEDULE] = "io.execgroup.NoSuchSchedule",
};

bool problem_set(struct problem *problem, enum problem_kind kind, const char *format, ...)
{
    va_list arguments;
    char message[sizeof(problem->message)]; /* the arguments may include the old message */

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    memcpy(problem->message, message, strlen(message) + 1);
    problem->kind = kind;
    return false;
}

const char *problem_error_name(enum problem_kind kind)
{
    return error_names[kind];
}

enum problem_kind problem_kind_of(const char *error_name)
{
    for (size_t kind = 0; kind < LENGTH(error_names); kind++)
        if (strcmp(error_names[kind], error_name) == 0)
            return (enum problem_kind)kind;
    return PROBLEM_NONE;
}
