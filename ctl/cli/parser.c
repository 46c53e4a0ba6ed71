#include "ctl/cli/parser.h"

#include <getopt.h>

#include "ctl/cli/suggest.h"

#define OPERAND 1 /* getopt's code */

struct grammar {
    struct option names[OPTION_ROWS_MAX + 1];
    char letters[2 * OPTION_ROWS_MAX + 3];
};

static void build_grammar(struct grammar *grammar, const struct command *command)
{
    struct option_list list = command_options(command);
    char *letter = stpcpy(grammar->letters,
                          command->options_first && !command->leading_operands ? "+:" : "-:");

    for (size_t i = 0; i < list.count; i++) {
        const struct option_row *row = list.rows[i];

        grammar->names[i] = (struct option){.name = row->name, .has_arg = row->value_name != NULL};
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && row->value_name)
            *letter++ = ':';
    }
}

static _Noreturn void refuse_option(const struct invocation *invocation, const char *word)
{
    struct option_list list = command_options(invocation->command);
    AUTO_FREE char *typed = xformat("%.*s", (int)strcspn(word, "="), word);
    AUTO_FREE char *mistake = xformat("unknown option '%s'", typed);
    struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};

    if (invocation->command->operands == CANDIDATES_GROUPS &&
        (strcmp(typed, "-g") == 0 || strcmp(typed, "--group") == 0))
        fail(EX_USAGE, "%s; usage: execctl %s %s", mistake, invocation->command->name,
             invocation->command->usage);
    for (size_t i = 0; i < list.count; i++)
        suggest_consider(&suggestion, list.rows[i]->name);
    if (!suggestion.best)
        invocation_fail(invocation, mistake);
    fail(EX_USAGE, "%s%s", mistake, suggest_text(&suggestion, "--", ""));
}

/* Two files, names or filters read as "both". A later socket or group for a job overrides. */
static bool takes_one_value(const struct option_row *row)
{
    return row->read == option_text || (row->read == option_group && row->section != FOR_JOB) ||
           (row->read == option_path && strcmp(row->name, "socket") != 0);
}

static void refuse_repetition(const struct invocation *invocation, const struct option_row *row)
{
    const char *earlier =
        json_string_value(json_object_get(invocation->given[row->section], row->field));

    if (earlier && takes_one_value(row) &&
        (row->read == option_path || strcmp(earlier, optarg) != 0))
        fail(EX_USAGE, "--%s is given twice, as '%s' and '%s', and takes one value", row->name,
             earlier, optarg);
}

/* getopt takes abbreviations, which a new option would break in scripts. They find no row. */
static void take_option(struct invocation *invocation, int code, const char *word)
{
    const struct option_row *row =
        command_find_option(invocation->command, word, code == '?' || code == ':' ? optopt : code);
    struct problem problem;

    if (!row)
        refuse_option(invocation, word);
    if (code == ':')
        fail(EX_USAGE, "--%s needs a value: --%s %s", row->name, row->name, row->value_name);
    if (code == '?')
        fail(EX_USAGE, "--%s takes no value", row->name);
    refuse_repetition(invocation, row);
    if (!row->read(row, optarg, invocation->given[row->section], &problem))
        fail(EX_USAGE, "--%s: %s", row->name, problem.message);
}

void parser_read(struct invocation *invocation, const struct command *command, int count,
                 char **words)
{
    struct grammar grammar = {0};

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
            take_option(invocation, code, words[at]);
        if (code == OPERAND && (int)invocation->operands.count == command->leading_operands)
            invocation->leading_operands_stand_apart = optind < count && *words[optind] == '-';
        if (command->options_first && (int)invocation->operands.count > command->leading_operands)
            break;
    }
    invocation->operands_before_dashes = invocation->operands.count;
    for (int at = optind; at < count; at++)
        *ARRAY_ADD(invocation->operands) = words[at];
}

void parser_check_operands(const struct invocation *invocation)
{
    const struct command *command = invocation->command;

    if (invocation->operands.count < (size_t)command->fewest_operands)
        fail(EX_USAGE, "too few arguments; usage: execctl %s %s", command->name, command->usage);
    if (invocation->operands.count > (size_t)command->most_operands)
        fail(EX_USAGE, "unexpected argument '%s'; usage: execctl %s %s",
             invocation->operands.items[command->most_operands], command->name, command->usage);
}
