/* Shell completion. It never complains, and without a daemon it offers what it knows itself. */
#include <inttypes.h>
#include <stdio.h>

#include "common/job_state.h"
#include "common/settings.h"
#include "ctl/commands/commands.h"

enum {
    PATIENCE_MS = 500,
};

/* What the words before the one being typed have established. */
struct context {
    const struct command *command;
    const char *family;
    const char *socket;
    const struct option_row *awaiting; /* the option whose value comes next */
    int operands;
    bool options_ended;
    const char *typed;
};

static void offer(const struct context *context, const char *prefix, const char *word)
{
    AUTO_FREE char *whole = xformat("%s%s", prefix, word);

    if (strncmp(whole, context->typed, strlen(context->typed)) == 0)
        puts(whole);
}

static void ask(const struct context *context, const char *method, json_t *parameters,
                struct reply *reply)
{
    AUTO_FREE char *path = client_choose_socket(context->socket);
    AUTO_CONNECTION struct connection connection = {0};

    connection_open(&connection, path);
    connection_ask(&connection, method, parameters, PATIENCE_MS, reply);
}

static void offer_groups(const struct context *context, const char *prefix)
{
    AUTO_REPLY struct reply reply = {0};

    ask(context, "Status", NULL, &reply);
    ELEMENTS_FOREACH(group, json_object_get(reply.parameters, "groups"))
        offer(context, prefix, field_text(group, "name"));
}

static void offer_jobs(const struct context *context, const char *prefix)
{
    AUTO_REPLY struct reply reply = {0};

    ask(context, "List", NULL, &reply);
    ELEMENTS_FOREACH(job, json_object_get(reply.parameters, "jobs")) {
        AUTO_FREE char *id = xformat("%" PRId64, field_number(job, "id"));

        offer(context, prefix, id);
    }
    offer(context, prefix, "last");
}

static void offer_states(const struct context *context, const char *prefix)
{
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        offer(context, prefix, job_state_name(state));
}

static void offer_choosers(const struct context *context, const char *prefix)
{
    for (enum chooser_kind kind = 0; kind <= CHOOSER_KEY_HASH; kind++)
        offer(context, prefix, chooser_name(kind));
}

static void offer_commands(const struct context *context, const char *prefix)
{
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        AUTO_FREE char *first = xformat("%.*s", (int)strcspn(name, " "), name);
        const char *second =
            context->family ? commands_second_word(*command, context->family) : NULL;
        bool repeated = command > commands && commands_second_word(command[-1], first);

        if (second || (!context->family && !repeated))
            offer(context, prefix, second ? second : first);
    }
}

static void offer_values(const struct context *context, const char *prefix, enum candidates kind)
{
    static void (*const offers[])(const struct context *, const char *) = {
        [CANDIDATES_GROUPS] = offer_groups,     [CANDIDATES_JOBS] = offer_jobs,
        [CANDIDATES_STATES] = offer_states,     [CANDIDATES_CHOOSERS] = offer_choosers,
        [CANDIDATES_COMMANDS] = offer_commands,
    };

    if (offers[kind])
        offers[kind](context, prefix);
}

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

static void offer_options(const struct context *context)
{
    struct option_list list = command_options(context->command);
    const struct option_row *row = find_option(context->command, context->typed);

    if (row && strchr(context->typed, '=')) {
        AUTO_FREE char *prefix = xformat("--%s=", row->name);

        offer_values(context, prefix, row->candidates);
        return;
    }
    for (size_t i = 0; i < list.count; i++)
        offer(context, "--", list.rows[i]->name);
}

static void pass_value(struct context *context, const char *value)
{
    if (strcmp(context->awaiting->name, "socket") == 0)
        context->socket = value;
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

static void pass_operand(struct context *context, char *const *word)
{
    bool naming = context->command->operands == CANDIDATES_COMMANDS;
    const struct command *named = NULL;

    if (context->command == &program_command)
        named = context->family ? commands_find(word - 1, 2) : commands_find(word, 1);
    context->family = naming && !context->family && commands_is_family(*word) ? *word : NULL;
    if (named) {
        context->command = named;
    } else if (!context->family) {
        context->operands += naming ? 2 : 1;
        context->options_ended |= context->command->ends_with_job;
    }
}

void complete_print(char *const *words, size_t count)
{
    struct context context = {.command = &program_command, .typed = count ? words[count - 1] : ""};

    for (size_t i = 0; i + 1 < count; i++) {
        if (context.awaiting)
            pass_value(&context, words[i]);
        else if (words[i][0] == '-' && !context.options_ended)
            pass_option(&context, words[i]);
        else
            pass_operand(&context, &words[i]);
    }
    if (context.awaiting)
        offer_values(&context, "", context.awaiting->candidates);
    else if (context.typed[0] == '-' && !context.options_ended)
        offer_options(&context);
    else if (context.operands == 0 || context.operands < context.command->most_operands)
        offer_values(&context, "", context.command->operands);
}
