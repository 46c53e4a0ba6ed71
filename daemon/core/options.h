/* The options of a job. They travel and are stored as a string list of name=value, in which an
 * empty string ends one job's. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/bytes.h"
#include "core/job.h"

#define OPTION_UNSET INT64_MIN

enum dependency_kind {
    AFTER_ANY,
    AFTER_SUCCESS,
    DEPENDENCY_KINDS,
};

/* Text points into the list that was read, and is NULL when unset. */
struct options {
    struct bytes argv, env;
    bool borrows_argv; /* from the options that it inherited */
    const char *cwd, *group, *name, *label, *key;
    const char *after[DEPENDENCY_KINDS];          /* ranges of ids */
    const char *after_ordinals[DEPENDENCY_KINDS]; /* ranges of places in the submission, from 1 */
    int64_t shell, clean_env, hold, umask;
    int64_t priority, slots, delay_ms, start_at_ms;
    struct job_limits limits;
};

enum option_type {
    OPTION_FLAG,
    OPTION_INTEGER,
    OPTION_TEXT,
    OPTION_PATH,
    OPTION_IDS,
    OPTION_POSITIONS,
    OPTION_LIST,
};

struct option_row {
    const char *name;
    size_t offset;
    int64_t minimum, maximum;
    enum option_type type;
    bool editable;
};

#define AUTO_OPTIONS __attribute__((cleanup(options_free)))

const struct option_row *option_find(const char *name, size_t length);

/* Reads one job's options from `list`, which may be NULL, and returns what follows them. */
const char *options_read(struct options *options, const char *list);
/* Fills what `options` leaves unset from `shared`, except dependencies, cwd and env, of which both
 * sets count. */
void options_inherit(struct options *options, const struct options *shared);
/* Sets the fields of a job that are given, other than group and dependencies. */
void options_apply(const struct options *options, struct job *job, int64_t now_ms);
bool options_have_dependencies(const struct options *options);
void options_free(struct options *options);
