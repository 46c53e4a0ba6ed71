/* Every command. A new one is a descriptor, named here and listed in commands.c. */
#pragma once

#include "common/ranges.h"
#include "ctl/cli/invocation.h"

extern const struct command submit_command, run_command, rerun_command, status_command,
    list_command, show_command, logs_command, wait_command, cancel_command, retry_command,
    hold_command, release_command, suspend_command, continue_command, signal_command,
    requeue_command, edit_command, prune_command, group_add_command, group_set_command,
    group_remove_command, group_list_command, group_show_command, pause_command, resume_command,
    start_command, shutdown_command, await_command, reload_command, restart_command, events_command,
    top_command, metrics_command, resources_command, usage_command, schedule_add_command,
    schedule_list_command, schedule_show_command, schedule_run_command, schedule_pause_command,
    schedule_resume_command, schedule_remove_command, help_command;

/* execctl itself, whose operands are a command and its words. */
extern const struct command program_command;
/* In the order of the help, ending with NULL. */
extern const struct command *const commands[];

/* The command that the first word or two name, or NULL. */
const struct command *commands_find(char *const *words, size_t count);
/* The same, but exits with the mistake. */
const struct command *commands_require(char *const *words, size_t count);
/* What follows `first` in a two-word name that starts with it, else NULL. */
const char *commands_second_word(const struct command *command, const char *first);
/* Whether it is the first word of two-word names. */
bool commands_is_family(const char *word);

/* submit.c: waits for the jobs, if there are any, and gives the exit code. */
int submit_await(struct invocation *invocation, struct ranges *jobs);
/* Prints the ids in Submit's answer, which may be NULL. Under --wait, it awaits those and
 * `awaited`. */
int submit_report(struct invocation *invocation, const json_t *answer, struct ranges *awaited);
/* schedule.c: --user, and the call's parameters with the name that the first operand gives. */
extern const struct option_row schedule_owner_options[];
json_t *schedule_parameters(struct invocation *invocation);
/* help.c. The overview lists the commands of a family, or all of them for NULL. */
void help_print(const struct command *command);
void help_print_overview(const char *family);
/* complete.c: prints what the last of the words, which follow "execctl", can be completed to. */
void complete_print(char *const *words, size_t count);
