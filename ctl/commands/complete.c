#include "ctl/commands/complete.h"

#include "ctl/commands/commands.h"
#include "ctl/commands/completion_words.h"

/* What the words before the one being typed have established. */
struct context {
    const struct command *command;
    const struct option_row *awaiting; /* the option whose value comes next */
    int operands;
    bool options_ended;
    struct completion completion;
};

static const struct option_row *find_option(const struct command *command, const char *word)
{
    struct option_list list = command_options(command);

    for (size_t i = 0; i < list.count; i++) {
        const struct option_row *row = list.rows[i];
        size_t length = strlen(row->name);

        if (word[1] == '-'
                ? strcspn(word + 2, "=") == length && !strncmp(word + 2, row->name, length)
                : word[1] && word[1] == row->letter && !word[2])
            return row;
    }
    return NULL;
}

static void print_options(const struct command *command, struct completion completion)
{
    struct option_list list = command_options(command);
    const struct option_row *row = find_option(command, completion.typed);

    if (row && strchr(completion.typed, '=')) {
        AUTO_FREE char *prefix = xformat("--%s=", row->name);

        completion.prefix = prefix;
        completion_print_candidates(&completion, row->candidates);
        return;
    }
    completion.prefix = "--";
    for (size_t i = 0; i < list.count; i++)
        completion_print_word(&completion, list.rows[i]->name);
}

static void pass_value(struct context *context, const char *value)
{
    if (strcmp(context->awaiting->name, "socket") == 0)
        context->completion.socket = value;
    context->awaiting = NULL;
}

static void pass_option(struct context *context, const char *word)
{
    const struct option_row *row = find_option(context->command, word);
    const char *equals = strchr(word, '=');

    context->options_ended = strcmp(word, "--") == 0;
    context->awaiting = row && row->value_name ? row : NULL;
    if (context->awaiting && equals)
        pass_value(context, equals + 1);
}

/* A command's name counts as one operand, though it may have two words. */
static void pass_operand(struct context *context, char *const *word)
{
    bool is_second_word = context->completion.family != NULL;
    const struct command *named = NULL;

    if (context->command->operands == CANDIDATES_COMMANDS && !is_second_word &&
        commands_is_family(*word)) {
        context->completion.family = *word;
        return;
    }
    context->completion.family = NULL;
    if (context->command == &program_command && context->operands == 0)
        named = is_second_word ? commands_find(word - 1, 2) : commands_find(word, 1);
    if (named) {
        context->command = named;
        return;
    }
    context->operands++;
    context->options_ended |= context->command->options_first;
}

/* What follows the name of a command or a program is of another kind. */
static bool takes_another_operand(const struct context *context)
{
    const struct command *command = context->command;

    if (command->operands == CANDIDATES_COMMANDS || command->operands == CANDIDATES_PROGRAMS)
        return context->operands == 0;
    return context->operands < command->most_operands;
}

void complete_print(char *const *words, size_t count)
{
    const char *typed = count ? words[count - 1] : "";
    struct context context = {.command = &program_command,
                              .completion = {.typed = typed, .prefix = ""}};

    for (size_t i = 0; i + 1 < count; i++) {
        if (context.awaiting)
            pass_value(&context, words[i]);
        else if (words[i][0] == '-' && !context.options_ended)
            pass_option(&context, words[i]);
        else
            pass_operand(&context, &words[i]);
    }
    if (context.awaiting)
        completion_print_candidates(&context.completion, context.awaiting->candidates);
    else if (typed[0] == '-' && !context.options_ended)
        print_options(context.command, context.completion);
    else if (takes_another_operand(&context))
        completion_print_candidates(&context.completion, context.command->operands);
}
