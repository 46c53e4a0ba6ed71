#include "ctl/commands/completion_words.h"

#include <inttypes.h>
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

static bool begins_as_typed(const struct completion *completion, const char *word)
{
    return strncmp(word, completion->typed, strlen(completion->typed)) == 0;
}

void completion_print_word(const struct completion *completion, const char *word)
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
        completion_print_word(completion, field_text(group, "name"));
}

static void print_jobs(const struct completion *completion)
{
    AUTO_REPLY struct reply reply = {0};

    ask(completion, "ListBrief", NULL, &reply);
    ELEMENTS_FOREACH(job, json_object_get(reply.parameters, "jobs")) {
        AUTO_FREE char *id = xformat("%" PRId64, field_number(job, "id"));

        completion_print_word(completion, id);
    }
    completion_print_word(completion, "last");
}

static void print_states(const struct completion *completion)
{
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        completion_print_word(completion, job_state_name(state));
}

static void print_choosers(const struct completion *completion)
{
    for (enum chooser_kind kind = 0; kind <= CHOOSER_KEY_HASH; kind++)
        completion_print_word(completion, chooser_name(kind));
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
            completion_print_word(completion, second ? second : first);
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
            completion_print_word(completion, name);
}

/* A job's command is found through PATH, and is never one of the shell's aliases or functions. */
static void print_programs(const struct completion *completion)
{
    AUTO_FREE char *path = xstrdup(getenv("PATH"));

    for (char *rest = path, *folder; (folder = strsep(&rest, ":"));)
        print_programs_in(completion, *folder ? folder : ".");
}

void completion_print_candidates(const struct completion *completion, enum candidates kind)
{
    static void (*const printers[])(const struct completion *) = {
        [CANDIDATES_GROUPS] = print_groups,     [CANDIDATES_JOBS] = print_jobs,
        [CANDIDATES_STATES] = print_states,     [CANDIDATES_CHOOSERS] = print_choosers,
        [CANDIDATES_COMMANDS] = print_commands, [CANDIDATES_PROGRAMS] = print_programs,
    };

    if (printers[kind])
        printers[kind](completion);
}
