/* Usage: expand BUILT_FOLDER <PAGE.scd
 * Copies a man page's source, and replaces each line of `directives` with what it stands for. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/settings.h"
#include "ctl/cli/job_option_rows.h"
#include "ctl/cli/selector.h"
#include "ctl/commands/change.h"
#include "ctl/commands/commands.h"
#include "ctl/submit/request.h"

static const char *built_folder;

/* Tables that several commands take. The page has each once, and commands refer to it. */
static const struct shared_table {
    const struct option_row *rows;
    const char *reference;
} shared_tables[] = {
    {request_options, "Takes the *JOB OPTIONS*."},
    {selector_options, "Takes the filters of *SELECTING JOBS*."},
    {selector_name_options, ""},
    {json_options, "Takes *--json*."},
};

static void print_escaped(const char *text, const char *special)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_text(const char *text)
{
    print_escaped(text, "\\*_-.#;[]|`+");
}

static void print_literal(const char *text)
{
    puts("```");
    print_escaped(text, "\\`");
    puts(text[strlen(text) - 1] == '\n' ? "```\n" : "\n```\n");
}

static void print_help(const char *help, const char *initial)
{
    print_text(help);
    if (initial)
        printf(" (default: %s)", initial);
}

static void print_options(const struct option_row *rows)
{
    for (const struct option_row *row = rows; row->name; row++) {
        if (row->letter)
            printf("*-%c*, ", row->letter);
        printf("*--%s*", row->name);
        if (row->value_name)
            printf(" _%s_", row->value_name);
        fputs("\n\t", stdout);
        print_help(row->help, row->initial);
        puts("\n");
    }
}

static const char *reference_to(const struct option_row *rows)
{
    for (size_t i = 0; i < LENGTH(shared_tables); i++)
        if (shared_tables[i].rows == rows)
            return shared_tables[i].reference;
    return NULL;
}

/* SELECTING JOBS says it once. */
static const char *past_jobs_help(const char *details)
{
    static const char *const starts[] = {OWN_JOBS_HELP, JOBS_HELP};

    for (size_t i = 0; i < LENGTH(starts); i++)
        if (strncmp(details, starts[i], strlen(starts[i])) == 0)
            return details + strlen(starts[i]) + strspn(details + strlen(starts[i]), "\n");
    return details;
}

/* A line that starts with a blank was laid out by hand. */
static void print_details(const char *details)
{
    if (!*details)
        return;
    if (strstr(details, "\n ")) {
        print_literal(details);
        return;
    }
    print_text(details);
    puts("\n");
}

static void print_references(const struct command *command)
{
    if (command == &group_set_command)
        puts("Takes the options of *group add*.");
    for (size_t i = 0; i < COMMAND_MAX_TABLES; i++) {
        const char *reference = reference_to(command->options[i]);
        bool is_in_usage = command->options[i] == json_options && strstr(command->usage, "--json");

        if (reference && *reference && !is_in_usage)
            puts(reference);
    }
}

static void print_command(const struct command *command)
{
    printf("## %s%s%s\n\n", command->name, *command->usage ? " " : "", command->usage);
    print_text(command->summary);
    puts(".");
    print_references(command);
    putchar('\n');
    if (command->details)
        print_details(past_jobs_help(command->details));
    if (command->derive_options && command->derive_options != job_option_rows_all &&
        command->derive_options != job_option_rows_for_copy && command != &group_set_command)
        print_options(command->derive_options());
    for (size_t i = 0; i < COMMAND_MAX_TABLES; i++)
        if (command->options[i] && !reference_to(command->options[i]))
            print_options(command->options[i]);
    puts("Example:\n");
    print_literal(command->example);
}

static void expand_commands(const char *unused)
{
    (void)unused;
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
}

static void expand_options(const char *which)
{
    bool is_job = strcmp(which, "job") == 0;

    print_options(is_job ? job_option_rows_all() : selector_name_options);
    print_options(is_job ? request_options : selector_options);
}

static void expand_settings(const char *section)
{
    const struct setting *row =
        strcmp(section, "group") == 0 ? group_setting_table : daemon_setting_table;

    for (; row->key; row++) {
        putchar('*');
        print_text(row->key);
        printf("* = _%s_\n\t", row->value_name);
        print_help(row->help, row->initial);
        if (row->maximum > 0 && row->maximum < INT32_MAX)
            printf("; from %" PRId64 " to %" PRId64, row->minimum, row->maximum);
        puts(row->accumulates ? "; may be repeated\n" : "\n");
    }
}

static void expand_file(const char *path)
{
    FILE *file = fopen(path, "re");
    AUTO_FREE char *text = NULL;
    size_t capacity = 0;

    if (!file || getdelim(&text, &capacity, '\0', file) <= 0)
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    print_literal(text);
}

static void expand_built(const char *name)
{
    AUTO_FREE char *path = xformat("%s/%s", built_folder, name);

    expand_file(path);
}

static const struct directive {
    const char *start;
    void (*expand)(const char *rest);
} directives[] = {
    {"@commands", expand_commands},  {"@options ", expand_options}, {"@file ", expand_file},
    {"@settings ", expand_settings}, {"@built ", expand_built},
};

static void expand(const char *line)
{
    for (size_t i = 0; i < LENGTH(directives); i++) {
        size_t length = strlen(directives[i].start);

        if (strncmp(line, directives[i].start, length) == 0) {
            directives[i].expand(line + length);
            return;
        }
    }
    errx(EXIT_FAILURE, "unknown directive '%s'", line);
}

int main(int count, char **words)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;

    if (count != 2)
        errx(EXIT_FAILURE, "usage: expand BUILT_FOLDER <PAGE.scd");
    built_folder = words[1];
    while (getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        if (*line == '@')
            expand(line);
        else
            puts(line);
    }
    return fflush(stdout) != 0;
}
