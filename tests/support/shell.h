/* Shell commands, run by `sh -e` in the sandbox, with what is expected of them. */
#pragma once

#include "tests/support/process.h"

#define ANY_STATUS (-1)
#define ANY_FAILURE (-2)

struct shell_options {
    const char *command;
    uid_t uid;        /* needs root; shares the sandbox */
    int64_t limit_ms; /* PATIENCE_MS by default */
    int status;
    const char *out, *err; /* the whole of it */
    const char *out_has, *err_has;
    const char *out_lacks;
    const char *json; /* a pattern (see pattern.h) for stdout */
    const char *rows; /* the same for an array of stdout's lines */
};

/* Runs a command and checks it: sh("execctl wait 9", .status = 66, .err_has = "9"). */
#define sh(...) shell_run(HERE, (struct shell_options){.command = __VA_ARGS__})
/* The same in two steps, with the command in the background in between. */
#define sh_start(...) shell_start((struct shell_options){.command = __VA_ARGS__})
#define sh_finish(process, ...)                                                                    \
    shell_finish(HERE, process, (struct shell_options){.command = NULL, __VA_ARGS__})
/* Repeats a command until it meets the expectations. */
#define sh_until(...) shell_until(HERE, (struct shell_options){.command = __VA_ARGS__})
/* The number that a command prints. */
#define sh_number(...) shell_number(HERE, (struct shell_options){.command = __VA_ARGS__})

struct process *shell_run(struct place place, struct shell_options options);
struct process *shell_start(struct shell_options options);
struct process *shell_finish(struct place place, struct process *process,
                             struct shell_options options);
struct process *shell_until(struct place place, struct shell_options options);
int64_t shell_number(struct place place, struct shell_options options);
