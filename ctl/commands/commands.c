#include "ctl/commands/commands.h"

#include <stdio.h>

#include "ctl/cli/suggest.h"

static const struct option_row program_options[] = {
    {"version", NULL, "show the version", option_flag, .field = "version"},
    {0},
};

const struct command program_command = {
    .name = "",
    .options = {program_options},
    .operands = CANDIDATES_COMMANDS,
    .options_first = true,
};

const struct command *const commands[] = {
    &submit_command,
    &run_command,
    &rerun_command,
    &status_command,
    &list_command,
    &show_command,
    &logs_command,
    &wait_command,
    &cancel_command,
    &retry_command,
    &hold_command,
    &release_command,
    &edit_command,
    &suspend_command,
    &continue_command,
    &signal_command,
    &requeue_command,
    &prune_command,
    &schedule_add_command,
    &schedule_list_command,
    &schedule_show_command,
    &schedule_run_command,
    &schedule_pause_command,
    &schedule_resume_command,
    &schedule_remove_command,
    &group_add_command,
    &group_set_command,
    &group_remove_command,
    &group_list_command,
    &group_show_command,
    &pause_command,
    &resume_command,
    &start_command,
    &shutdown_command,
    &await_command,
    &reload_command,
    &restart_command,
    &events_command,
    &top_command,
    &metrics_command,
    &resources_command,
    &usage_command,
    &help_command,
    NULL,
};

const char *commands_second_word(const struct command *command, const char *first)
{
    size_t length = strlen(first);
    bool starts = strncmp(command->name, first, length) == 0 && command->name[length] == ' ';

    return starts ? command->name + length + 1 : NULL;
}

bool commands_is_family(const char *word)
{
    for (const struct command *const *command = commands; *command; command++)
        if (commands_second_word(*command, word))
            return true;
    return false;
}

const struct command *commands_find(char *const *words, size_t count)
{
    for (const struct command *const *command = commands; *command; command++) {
        const char *second = commands_second_word(*command, words[0]);

        if (second ? count > 1 && strcmp(second, words[1]) == 0
                   : !strchr(words[0], ' ') && strcmp((*command)->name, words[0]) == 0)
            return *command;
    }
    return NULL;
}

const struct command *commands_require(char *const *words, size_t count)
{
    const struct command *found = commands_find(words, count);

    if (found)
        return found;
    bool family = commands_is_family(words[0]);
    if (family && count == 1)
        fail(EX_USAGE, "'%s' needs a second word; see 'execctl help %s'", words[0], words[0]);
    AUTO_FREE char *typed = family ? xformat("%s %s", words[0], words[1]) : xstrdup(words[0]);
    struct suggestion suggestion = {.typed = typed};

    for (const struct command *const *command = commands; *command; command++)
        suggest_consider(&suggestion, (*command)->name);
    suggest_consider(&suggestion, "group");
    suggest_consider(&suggestion, "schedule");
    char help[64] = "; see 'execctl --help'";

    if (family)
        snprintf(help, sizeof(help), "; see 'execctl help %s'", words[0]);

    fail(EX_USAGE, "unknown command '%s'%s", typed, suggest_text(&suggestion, "", help));
}
