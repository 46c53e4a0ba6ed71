/* A command's descriptor, from which its parsing, help and completion all come. */
#pragma once

#include <limits.h>

#include "common/memory.h"
#include "ctl/cli/option.h"
#include "ctl/client/client.h"
#include "ctl/client/field.h"
#include "ctl/view/message.h"

enum {
    COMMAND_MAX_TABLES = 4,
    ANY_NUMBER = INT_MAX,
};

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
    bool ends_with_job; /* options stop at the first operand */
    const char *method; /* for a handler that several commands share */
    int (*run)(struct invocation *invocation);
};

struct invocation {
    const struct command *command;
    json_t *given[SECTION_COUNT];
    ARRAY(char *) operands;
    struct client client;
};

/* Every option of a command, ending with NULL. */
struct option_list {
    const struct option_row *rows[OPTION_ROWS_MAX + 1];
    size_t count;
};

/* Just --json. */
extern const struct option_row json_options[];

struct option_list command_options(const struct command *command);

void invocation_init(struct invocation *invocation);
void invocation_free(struct invocation *invocation);
/* Reads the words that follow words[0], or exits with the mistake. */
void invocation_parse(struct invocation *invocation, const struct command *command, int count,
                      char **words);
void invocation_check_operands(const struct invocation *invocation);
_Noreturn void invocation_fail(const struct invocation *invocation, const char *mistake);

/* An option FOR_EXECCTL. */
bool invocation_flag(const struct invocation *invocation, const char *field);
/* The steady time at which --timeout passes, or 0. */
int64_t invocation_deadline(const struct invocation *invocation);
/* The call's parameters, with the group that the operand names, if any, in `field`. */
json_t *invocation_with_group(struct invocation *invocation, const char *field);
