#include "ctl/cli/command.h"

#include <assert.h>
#include <getopt.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/settings.h"
#include "ctl/cli/suggest.h"

enum {
    OPERAND = 1, /* getopt's codes */
    FIRST_LONG_OPTION = 256,
    /* Even with --timeout 0, the daemon needs a moment to say that the wait is over. */
    SHORTEST_TIMEOUT_MS = 100,
};

const struct option_row json_options[] = {
    {"json", NULL, "print JSON", option_flag, .field = "json"},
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

void invocation_init(struct invocation *invocation)
{
    *invocation = (struct invocation){0};
    for (enum section section = 0; section < SECTION_COUNT; section++)
        invocation->given[section] = json_object();
}

void invocation_free(struct invocation *invocation)
{
    client_close(&invocation->client);
    for (enum section section = 0; section < SECTION_COUNT; section++)
        json_decref(invocation->given[section]);
    free(invocation->operands.items);
}

void invocation_fail(const struct invocation *invocation, const char *mistake)
{
    const char *name = invocation->command->name;

    fail(EX_USAGE, "%s; see 'execctl %s%s--help'", mistake, name, *name ? " " : "");
}

struct grammar {
    struct option_list list;
    struct option names[OPTION_ROWS_MAX + 1];
    char letters[2 * OPTION_ROWS_MAX + 3];
};

static void build_grammar(struct grammar *grammar, const struct command *command)
{
    *grammar = (struct grammar){.list = command_options(command)};
    char *letter = stpcpy(grammar->letters, command->ends_with_job ? "+:" : "-:");

    for (size_t i = 0; i < grammar->list.count; i++) {
        const struct option_row *row = grammar->list.rows[i];

        grammar->names[i] = (struct option){.name = row->name,
                                            .has_arg = row->value_name != NULL,
                                            .val = FIRST_LONG_OPTION + (int)i};
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && row->value_name)
            *letter++ = ':';
    }
}

/* getopt takes abbreviations, which a new option would break in scripts. They find no row. */
static const struct option_row *find_row(const struct option_list *list, int code, const char *word)
{
    if (code >= FIRST_LONG_OPTION) {
        const struct option_row *row = list->rows[code - FIRST_LONG_OPTION];

        return strcspn(word + 2, "=") == strlen(row->name) ? row : NULL;
    }
    for (size_t i = 0; i < list->count; i++)
        if (code && list->rows[i]->letter == code)
            return list->rows[i];
    return NULL;
}

static _Noreturn void refuse_option(const struct invocation *invocation,
                                    const struct option_list *list, const char *word)
{
    AUTO_FREE char *typed = xformat("%.*s", (int)strcspn(word, "="), word);
    AUTO_FREE char *mistake = xformat("unknown option '%s'", typed);
    struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};

    if (invocation->command->operands == CANDIDATES_GROUPS &&
        (strcmp(typed, "-g") == 0 || strcmp(typed, "--group") == 0))
        fail(EX_USAGE, "%s; usage: execctl %s %s", mistake, invocation->command->name,
             invocation->command->usage);
    for (size_t i = 0; i < list->count; i++)
        suggest_consider(&suggestion, list->rows[i]->name);
    if (!suggestion.best)
        invocation_fail(invocation, mistake);
    fail(EX_USAGE, "%s%s", mistake, suggest_text(&suggestion, "--", ""));
}

static void take_option(struct invocation *invocation, const struct option_list *list, int code,
                        const char *word)
{
    const struct option_row *row = find_row(list, code == '?' || code == ':' ? optopt : code, word);
    struct problem problem;

    if (!row)
        refuse_option(invocation, list, word);
    if (code == ':')
        fail(EX_USAGE, "--%s needs a value: --%s %s", row->name, row->name, row->value_name);
    if (code == '?')
        fail(EX_USAGE, "--%s takes no value", row->name);
    if (!row->read(row, optarg, invocation->given[row->section], &problem))
        fail(EX_USAGE, "--%s: %s", row->name, problem.message);
}

void invocation_parse(struct invocation *invocation, const struct command *command, int count,
                      char **words)
{
    struct grammar grammar;

    build_grammar(&grammar, command);
    invocation->command = command;
    invocation->operands.count = 0;
    optind = 0;
    for (int at = 1, code;
         (code = getopt_long(count, words, grammar.letters, grammar.names, NULL)) != -1;
         at = optind) {
        if (code == OPERAND)
            *ARRAY_ADD(invocation->operands) = optarg;
        else
            take_option(invocation, &grammar.list, code, words[at]);
    }
    for (int at = optind; at < count; at++)
        *ARRAY_ADD(invocation->operands) = words[at];
}

void invocation_check_operands(const struct invocation *invocation)
{
    const struct command *command = invocation->command;

    if (invocation->operands.count < (size_t)command->fewest_operands)
        fail(EX_USAGE, "too few arguments; usage: execctl %s %s", command->name, command->usage);
    if (invocation->operands.count > (size_t)command->most_operands)
        fail(EX_USAGE, "unexpected argument '%s'; usage: execctl %s %s",
             invocation->operands.items[command->most_operands], command->name, command->usage);
}

bool invocation_flag(const struct invocation *invocation, const char *field)
{
    return field_flag(invocation->given[FOR_EXECCTL], field);
}

int64_t invocation_deadline(const struct invocation *invocation)
{
    int64_t timeout = field_number(invocation->given[FOR_EXECCTL], "timeout");

    if (!field_given(invocation->given[FOR_EXECCTL], "timeout"))
        return 0;
    return clock_steady_ms() + (timeout > SHORTEST_TIMEOUT_MS ? timeout : SHORTEST_TIMEOUT_MS);
}

json_t *invocation_with_group(struct invocation *invocation, const char *field)
{
    struct option_row operand = {.field = field};
    json_t *parameters = invocation->given[FOR_CALL];
    struct problem problem;

    if (invocation->operands.count > 0 &&
        !option_group(&operand, invocation->operands.items[0], parameters, &problem))
        fail(EX_USAGE, "%s", problem.message);
    return parameters;
}
