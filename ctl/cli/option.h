/* Options as table rows. A row reads its text straight into a field of the request. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "common/problem.h"

enum {
    OPTION_ROWS_MAX = 80 /* of one command */
};

/* The object that an option's field belongs to. */
enum section {
    FOR_EXECCTL, /* never sent */
    FOR_CALL,    /* the method's parameters */
    FOR_SELECTOR,
    FOR_JOB,
    FOR_SETTINGS,
    SECTION_COUNT,
};

/* What a shell can complete a word to. */
enum candidates {
    CANDIDATES_NONE,
    CANDIDATES_GROUPS,
    CANDIDATES_JOBS,
    CANDIDATES_STATES,
    CANDIDATES_CHOOSERS,
    CANDIDATES_COMMANDS,
    CANDIDATES_PROGRAMS,
    CANDIDATES_SIGNALS,
    CANDIDATES_SCHEDULES,
};

struct option_row;

/* Checks `text` (NULL for a flag) and puts it in the row's field of `object`. */
typedef bool option_reader(const struct option_row *row, const char *text, json_t *object,
                           struct problem *problem);

/* A table ends with a row whose name is NULL. */
struct option_row {
    const char *name;
    const char *value_name; /* NULL for a flag */
    const char *help;
    option_reader *read;
    enum section section;
    const char *field;
    char letter;
    int64_t minimum, maximum; /* of a number */
    enum candidates candidates;
    const char *initial; /* for the help: what holds without the option; may be NULL */
};

/* Given twice, the last value counts, unless the parser refuses the second. */
option_reader option_flag, option_number, option_duration, option_moment, option_ago, option_age,
    option_text, option_group, option_path, option_folder;
/* Given twice, these add up. */
option_reader option_ids, option_states, option_variable;

/* Refuses a list such as "$a,$b" that has an empty part, as after a submit that failed. */
bool option_check_gaps(const char *ids, struct problem *problem);
/* Adds `text` to a text field, after `separator` if it already has a value. */
void option_join(json_t *object, const char *field, const char *separator, const char *text);
