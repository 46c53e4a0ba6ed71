/* A command's descriptor, from which its parsing, help and completion all come. */
#pragma once

#include <limits.h>

#include "ctl/cli/option.h"

enum {
    COMMAND_MAX_TABLES = 5,
    ANY_NUMBER = INT_MAX,
};

#define TAKES_GROUP .fewest_operands = 1, .most_operands = 1, .operands = CANDIDATES_GROUPS
#define TAKES_SCHEDULE .fewest_operands = 1, .most_operands = 1, .operands = CANDIDATES_SCHEDULES
#define MAY_TAKE_GROUP .most_operands = 1, .operands = CANDIDATES_GROUPS

struct invocation;

struct command {
    const char *name; /* one word, or two as in "group add" */
    const char *usage;
    const char *summary;
    const char *details; /* may be NULL */
    const char *example;
    const struct option_row *options[COMMAND_MAX_TABLES];
    const struct option_row *(*derive_options)(void); /* rows made from another table */
    int fewest_operands, most_operands;
    enum candidates operands;
    enum candidates first_operand; /* if it is of another kind */
    bool options_first;   /* they stop at the first operand, which begins another command line */
    int leading_operands; /* those that come before that command line, among the options */
    /* For a handler that several commands share. */
    const char *method;
    const struct change *change;
    int (*run)(struct invocation *invocation);
};

/* Every option of a command, ending with NULL. */
struct option_list {
    const struct option_row *rows[OPTION_ROWS_MAX + 1];
    size_t count;
};

/* --json, and the --timeout of a command that waits. */
extern const struct option_row json_options[], deadline_options[];

struct option_list command_options(const struct command *command);
/* By the whole name in `word` if that is --name or --name=value, else by `letter`. Or NULL. */
const struct option_row *command_find_option(const struct command *command, const char *word,
                                             int letter);
