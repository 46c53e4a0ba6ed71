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

/* A section of the overview. It lasts until the next one's first command. */
struct task {
    const char *title;
    const struct command *first;
    const struct command *first_brief; /* from this one on, commands are only named */
};

static const struct task tasks[] = {
    {"Run jobs", &submit_command, NULL},
    {"Follow jobs", &status_command, NULL},
    {"Change jobs", &cancel_command, &hold_command},
    {"Repeat jobs", &schedule_add_command, &schedule_list_command},
    {"Manage groups", &group_add_command, &group_remove_command},
    {"Drain and restart", &shutdown_command, NULL},
    {"Watch the machine", &events_command, NULL},
    {NULL, &help_command, NULL},
};

static void print_summary(const struct command *command)
{
    printf("  %-17s%s\n", command->name, command->summary);
}

/* Names them on one line, a family as "group list|show". */
static void print_names(const struct command *const *first, const struct command *end)
{
    for (const struct command *const *command = first; *command != end; command++) {
        const char *name = (*command)->name;
        size_t shared = strcspn(name, " ") + 1;

        if (command > first && strncmp(name, command[-1]->name, shared) == 0)
            printf("|%s", name + shared);
        else
            printf("%s%s", command == first ? "  also: " : ", ", name);
    }
    putchar('\n');
}

static void print_task(const struct task *task)
{
    const struct command *const *command = commands, *end = task[1].first;

    while (*command != task->first)
        command++;
    printf("\n%s:\n", task->title);
    while (*command != end && *command != task->first_brief)
        print_summary(*command++);
    if (*command != end)
        print_names(command, end);
}

/* Each of these two returns an example. */
static const char *print_tasks(void)
{
    for (const struct task *task = tasks; task->title; task++)
        print_task(task);
    print_options(&program_command);
    return tasks->first->example;
}

static const char *print_family(const char *family)
{
    const char *example = NULL;

    puts("\nCommands:");
    for (const struct command *const *command = commands; *command; command++) {
        if (!commands_second_word(*command, family))
            continue;
        print_summary(*command);
        example = example ? example : (*command)->example;
    }
    return example;
}

void help_print_overview(const char *family)
{
    puts("Usage: execctl [--socket PATH] COMMAND ...\n\n"
         "Queues, schedules and watches the jobs of an execgroupd.");
    const char *example = family ? print_family(family) : print_tasks();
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
