/* `help` and --help, from the descriptors of the commands. */
#include <stdio.h>
#include <stdlib.h>

#include "ctl/commands/commands.h"

enum {
    FEW_OPTIONS = 24 /* more of a job's are listed by topic */
};

/* The heading that starts at this row, or NULL. */
static const char *topic_from(const struct command *command, const struct option_row *row)
{
    static const char *const topics[][2] = {
        {"after", "When it starts"},
        {"timeout", "Time limit, retries and order"},
        {"slots", "Resources"},
        {"cwd", "How it runs"},
        {"request-id", "Submitting only once"},
        {"each", "Batches"},
        {"cron", "The schedule"},
    };

    for (size_t i = 0; i < LENGTH(topics); i++)
        if (strcmp(topics[i][0], row->name) == 0)
            return topics[i][1];
    for (size_t i = 0; i < COMMAND_MAX_TABLES; i++)
        if (row == command->options[i])
            return "Other options";
    return NULL;
}

static void print_options(const struct command *command)
{
    struct option_list list = command_options(command);
    const bool has_topics = list.count > FEW_OPTIONS && command->operands == CANDIDATES_PROGRAMS;
    const char *topic = "Options";

    printf("\n%s:\n", topic);
    for (size_t i = 0; i < list.count; i++) {
        const struct option_row *row = list.rows[i];
        AUTO_BYTES struct bytes form = {0};
        const char *next = has_topics ? topic_from(command, row) : NULL;

        if (next && strcmp(next, topic) != 0)
            printf("\n%s:\n", topic = next);
        if (row->letter)
            bytes_format(&form, "-%c, ", row->letter);
        bytes_format(&form, "--%s %s", row->name, row->value_name ? row->value_name : "");
        printf("  %-20s%s", form.data, row->help);
        if (row->initial)
            printf(" (default: %s)", row->initial);
        putchar('\n');
    }
}

void help_print(const struct command *command)
{
    printf("Usage: execctl %s%s%s\n\n%s.\n", command->name, *command->usage ? " " : "",
           command->usage, command->summary);
    if (command->details)
        printf("\n%s\n", command->details);
    print_options(command);
    printf("\nExample:\n  %s\n", command->example);
}

/* The overview's heading before the command that starts each task. */
static void print_task(const struct command *command)
{
    static const struct {
        const struct command *first;
        const char *title;
    } tasks[] = {
        {&submit_command, "Run jobs"},          {&status_command, "Follow jobs"},
        {&cancel_command, "Change jobs"},       {&schedule_add_command, "Repeat jobs"},
        {&group_add_command, "Manage groups"},  {&shutdown_command, "Drain and restart"},
        {&events_command, "Watch the machine"}, {&help_command, "Learn more"},
    };

    for (size_t i = 0; i < LENGTH(tasks); i++)
        if (tasks[i].first == command)
            printf("\n%s:\n", tasks[i].title);
}

void help_print_overview(const char *family)
{
    const char *example = NULL;

    puts("Usage: execctl [--socket PATH] COMMAND ...\n\n"
         "Runs commands on the executor groups of an execgroupd.");
    for (const struct command *const *command = commands; *command; command++) {
        if (family && !commands_second_word(*command, family))
            continue;
        print_task(*command);
        printf("  %-17s%s\n", (*command)->name, (*command)->summary);
        example = example ? example : (*command)->example;
    }
    if (!family)
        print_options(&program_command);
    printf(
        "\nExample:\n  %s\n\n'execctl help COMMAND' tells more. Durations (D) read 500ms, 90s or "
        "1h30m.\n",
        example);
}

static int run(struct invocation *invocation)
{
    char **words = invocation->operands.items;
    size_t count = invocation->operands.count;

    if (count == 0 || (count == 1 && commands_is_family(words[0])))
        help_print_overview(count ? words[0] : NULL);
    else
        help_print(commands_require(words, count));
    return EXIT_SUCCESS;
}

const struct command help_command = {
    .name = "help",
    .usage = "[COMMAND]",
    .summary = "Explain a command",
    .example = "execctl help group add",
    .most_operands = 2,
    .operands = CANDIDATES_COMMANDS,
    .run = run,
};
