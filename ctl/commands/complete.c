/* Shell completion. It never complains, and without a daemon it offers what it knows itself. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/job_state.h"
#include "common/settings.h"
#include "common/text.h"
#include "ctl/client/locate.h"
#include "ctl/commands/commands.h"

enum {
    PATIENCE_MS = 500
};

struct completion {
    const char *typed;
    const char *prefix; /* goes before each word, as in --group= */
    const char *socket; /* from --socket, or NULL */
    const char *family; /* the first word of a command's two, or NULL */
};

static bool begins_as_typed(const struct completion *completion, const char *word)
{
    return strncmp(word, completion->typed, strlen(completion->typed)) == 0;
}

static void print_word(const struct completion *completion, const char *word)
{
    AUTO_FREE char *whole = xformat("%s%s", completion->prefix, word);

    if (begins_as_typed(completion, whole))
        puts(whole);
}

static void ask(const struct completion *completion, const char *method, json_t *parameters,
                struct reply *reply)
{
    AUTO_FREE char *path = locate_socket(completion->socket);
    AUTO_CONNECTION struct connection connection = {0};

    connection_open(&connection, path);
    connection_ask(&connection, method, parameters, PATIENCE_MS, reply);
}

static void print_groups(const struct completion *completion)
{
    AUTO_REPLY struct reply reply = {0};

    ask(completion, "Status", NULL, &reply);
    ELEMENTS_FOREACH(group, json_object_get(reply.parameters, "groups"))
        print_word(completion, field_text(group, "name"));
}

static void print_jobs(const struct completion *completion)
{
    AUTO_REPLY struct reply reply = {0};

    ask(completion, "ListBrief", NULL, &reply);
    ELEMENTS_FOREACH(job, json_object_get(reply.parameters, "jobs")) {
        AUTO_FREE char *id = xformat("%" PRId64, field_number(job, "id"));

        print_word(completion, id);
    }
    print_word(completion, "last");
}

static void print_schedules(const struct completion *completion)
{
    AUTO_REPLY struct reply reply = {0};

    ask(completion, "ListSchedules", NULL, &reply);
    ELEMENTS_FOREACH(schedule, json_object_get(reply.parameters, "schedules"))
        if (field_number(schedule, "uid") == geteuid() &&
            text_is_shell_word(field_text(schedule, "name")))
            print_word(completion, field_text(schedule, "name"));
}

static void print_states(const struct completion *completion)
{
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        print_word(completion, job_state_name(state));
}

static void print_choosers(const struct completion *completion)
{
    for (enum chooser_kind kind = 0; kind <= CHOOSER_KEY_HASH; kind++)
        print_word(completion, chooser_name(kind));
}

static void print_signals(const struct completion *completion)
{
    for (int signal = 1; signal < SIGRTMIN; signal++)
        if (sigabbrev_np(signal))
            print_word(completion, sigabbrev_np(signal));
}

static void print_commands(const struct completion *completion)
{
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        AUTO_FREE char *first = xformat("%.*s", (int)strcspn(name, " "), name);
        const char *second =
            completion->family ? commands_second_word(*command, completion->family) : NULL;
        bool repeated = command > commands && commands_second_word(command[-1], first);

        if (second || (!completion->family && !repeated))
            print_word(completion, second ? second : first);
    }
}

/* bash inserts a candidate as it is, so a name that would need quotes is left out. */
static void print_programs_in(const struct completion *completion, const char *path)
{
    AUTO_CLOSE int folder = folder_open(AT_FDCWD, path);
    AUTO_BYTES struct bytes names = {0};
    struct stat status;

    folder_list(folder, ".", &names);
    STRINGS_FOREACH(name, &names)
        if (begins_as_typed(completion, name) && text_is_shell_word(name) &&
            fstatat(folder, name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            faccessat(folder, name, X_OK, 0) == 0)
            print_word(completion, name);
}

/* A job's command is found through PATH, and is never one of the shell's aliases or functions. */
static void print_programs(const struct completion *completion)
{
    AUTO_FREE char *path = xstrdup(getenv("PATH"));

    for (char *rest = path, *folder; (folder = strsep(&rest, ":"));)
        print_programs_in(completion, *folder ? folder : ".");
}

static void print_candidates(const struct completion *completion, enum candidates kind)
{
    static void (*const printers[])(const struct completion *) = {
        [CANDIDATES_GROUPS] = print_groups,     [CANDIDATES_JOBS] = print_jobs,
        [CANDIDATES_STATES] = print_states,     [CANDIDATES_CHOOSERS] = print_choosers,
        [CANDIDATES_COMMANDS] = print_commands, [CANDIDATES_PROGRAMS] = print_programs,
        [CANDIDATES_SIGNALS] = print_signals,   [CANDIDATES_SCHEDULES] = print_schedules,
    };

    if (printers[kind])
        printers[kind](completion);
}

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
    return command_find_option(command, word, strlen(word) == 2 ? word[1] : 0);
}

static void print_options(const struct command *command, struct completion completion)
{
    struct option_list list = command_options(command);
    const struct option_row *row = find_option(command, completion.typed);

    if (row && strchr(completion.typed, '=')) {
        AUTO_FREE char *prefix = xformat("--%s=", row->name);

        completion.prefix = prefix;
        print_candidates(&completion, row->candidates);
        return;
    }
    completion.prefix = "--";
    for (size_t i = 0; i < list.count; i++)
        print_word(&completion, list.rows[i]->name);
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
    context->options_ended |=
        context->command->options_first && context->operands > context->command->leading_operands;
}

/* What follows the name of a command or a program is of another kind. */
static bool takes_another_operand(const struct context *context)
{
    const struct command *command = context->command;

    if (command->operands == CANDIDATES_COMMANDS || command->operands == CANDIDATES_PROGRAMS)
        return context->operands == command->leading_operands;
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
        print_candidates(&context.completion, context.awaiting->candidates);
    else if (typed[0] == '-' && !context.options_ended)
        print_options(context.command, context.completion);
    else if (context.operands == 0 && context.command->first_operand)
        print_candidates(&context.completion, context.command->first_operand);
    else if (takes_another_operand(&context))
        print_candidates(&context.completion, context.command->operands);
}
