#include "ctl/cli/command.h"

#include <assert.h>
#include <string.h>

const struct option_row json_options[] = {
    {"json", NULL, "print JSON", option_flag, .field = "json"},
    {0},
};

const struct option_row deadline_options[] = {
    {"timeout", "D", "give up after this time, with exit code 75", option_duration,
     .field = "timeout"},
    {0},
};

static const struct option_row common_options[] = {
    {"socket", "PATH", "the daemon's socket (default: $EXECGROUP_SOCKET)", option_path,
     .field = "socket"},
    {"help", NULL, "show this help", option_flag, .field = "help", .letter = 'h'},
    {0},
};

static void list_table(struct option_list *list, const struct option_row *table)
{
    for (const struct option_row *row = table; row && row->name; row++) {
        assert(list->count < OPTION_ROWS_MAX);
        list->rows[list->count++] = row;
    }
}

struct option_list command_options(const struct command *command)
{
    struct option_list list = {0};

    if (command->derive_options)
        list_table(&list, command->derive_options());
    for (size_t i = 0; i < COMMAND_MAX_TABLES; i++)
        list_table(&list, command->options[i]);
    list_table(&list, common_options);
    return list;
}

const struct option_row *command_find_option(const struct command *command, const char *word,
                                             int letter)
{
    struct option_list list = command_options(command);
    size_t length = strcspn(word, "=");

    for (const struct option_row **row = list.rows; *row; row++)
        if (strncmp(word, "--", 2) == 0
                ? length == 2 + strlen((*row)->name) && !strncmp(word + 2, (*row)->name, length - 2)
                : letter && (*row)->letter == letter)
            return *row;
    return NULL;
}
