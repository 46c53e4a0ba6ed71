/* The options of a job. An option is one row in a table, which gives execctl its parser, help,
 * completion and batch files, and the daemon its checks and its stored form. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/item.h"

#define OPTION_UNSET INT64_MIN

enum dependency_kind {
    AFTER_ANY,
    AFTER_SUCCESS,
    DEPENDENCY_KINDS,
};

/* Their values. An unset number is OPTION_UNSET, and unset text is NULL. */
struct options {
    struct bytes argv, env;
    bool borrows_argv; /* from the options that it inherited */
    const char *cwd, *group, *name, *label, *key, *leftovers;
    const char *input;                            /* its part of the submission's stored input */
    const char *after[DEPENDENCY_KINDS];          /* ranges of ids */
    const char *after_ordinals[DEPENDENCY_KINDS]; /* ranges of places in the submission, from 1 */
    const char *memory, *gpus, *use;              /* as resources_set takes them */
    int64_t shell, clean_env, hold, first, cores, worker, nul_ended;
    int64_t priority, slots, delay_ms, start_at_ms;
    int64_t timeout_ms, retries, retry_delay_ms;
    struct item_form form; /* only shared options have it */
    struct bytes item;     /* shared options have one only if they are a single job's */
    const char *unique;    /* only one job's have it */
};

enum job_option_type {
    /* Held as int64_t. */
    OPTION_FLAG,
    OPTION_INTEGER,
    OPTION_DURATION,
    OPTION_MOMENT,
    /* Held as const char *. */
    OPTION_TEXT,
    OPTION_GROUP,
    OPTION_PATH,
    OPTION_INPUT, /* a file to execctl, and bytes on the wire */
    OPTION_IDS,
    OPTION_POSITIONS,
    OPTION_AMOUNT,
    OPTION_AMOUNTS, /* a list on the wire */
    /* Held as a string list. */
    OPTION_WORDS,
    OPTION_VARIABLES,
    OPTION_ITEM, /* one value or a list on the wire */
    OPTION_TYPE_COUNT,
};

struct job_option {
    const char *field; /* its name on the wire and in the store */
    enum job_option_type type;
    const char *name;       /* execctl's long option; NULL if users do not write it */
    const char *value_name; /* for --help: N, D, ...; NULL for a flag */
    const char *help;
    size_t offset; /* in struct options */
    int64_t minimum, maximum;
    const char *initial; /* for --help: what a new job has without it; may be NULL */
    char letter;
    bool editable;
    bool schedulable;    /* a schedule's jobs may have it */
    bool is_for_edits;   /* and for nothing else */
    bool is_for_context; /* holds for a submission as a whole, and has no offset */
};

/* In the order of the help, ending with a row whose field is NULL. */
extern const struct job_option job_option_table[];

/* By the first `length` bytes of `field`. NULL if there is no such option. */
const struct job_option *job_option_find(const char *field, size_t length);

static inline bool job_option_is_number(const struct job_option *option)
{
    return option->type < OPTION_TEXT;
}

static inline bool job_option_is_list(const struct job_option *option)
{
    return option->type >= OPTION_WORDS;
}
