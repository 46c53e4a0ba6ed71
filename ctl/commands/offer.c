#include "ctl/commands/offer.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/job_state.h"
#include "common/settings.h"
#include "common/text.h"
#include "ctl/client/locate.h"
#include "ctl/commands/commands.h"

enum {
    PATIENCE_MS = 500
};

static bool begins_as_typed(const struct offer *offer, const char *word)
{
    return strncmp(word, offer->typed, strlen(offer->typed)) == 0;
}

void offer_word(const struct offer *offer, const char *word)
{
    AUTO_FREE char *whole = xformat("%s%s", offer->prefix, word);

    if (begins_as_typed(offer, whole))
        puts(whole);
}

static void ask(const struct offer *offer, const char *method, json_t *parameters,
                struct reply *reply)
{
    AUTO_FREE char *path = locate_socket(offer->socket);
    AUTO_CONNECTION struct connection connection = {0};

    connection_open(&connection, path);
    connection_ask(&connection, method, parameters, PATIENCE_MS, reply);
}

static void offer_groups(const struct offer *offer)
{
    AUTO_REPLY struct reply reply = {0};

    ask(offer, "Status", NULL, &reply);
    ELEMENTS_FOREACH(group, json_object_get(reply.parameters, "groups"))
        offer_word(offer, field_text(group, "name"));
}

static void offer_jobs(const struct offer *offer)
{
    AUTO_REPLY struct reply reply = {0};

    ask(offer, "ListBrief", NULL, &reply);
    ELEMENTS_FOREACH(job, json_object_get(reply.parameters, "jobs")) {
        AUTO_FREE char *id = xformat("%" PRId64, field_number(job, "id"));

        offer_word(offer, id);
    }
    offer_word(offer, "last");
}

static void offer_states(const struct offer *offer)
{
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        offer_word(offer, job_state_name(state));
}

static void offer_choosers(const struct offer *offer)
{
    for (enum chooser_kind kind = 0; kind <= CHOOSER_KEY_HASH; kind++)
        offer_word(offer, chooser_name(kind));
}

static void offer_commands(const struct offer *offer)
{
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        AUTO_FREE char *first = xformat("%.*s", (int)strcspn(name, " "), name);
        const char *second = offer->family ? commands_second_word(*command, offer->family) : NULL;
        bool repeated = command > commands && commands_second_word(command[-1], first);

        if (second || (!offer->family && !repeated))
            offer_word(offer, second ? second : first);
    }
}

/* bash inserts a candidate as it is, so a name that would need quotes is left out. */
static void offer_programs_in(const struct offer *offer, const char *path)
{
    DIR *folder = opendir(path);
    struct stat status;

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (begins_as_typed(offer, entry->d_name) && text_is_shell_word(entry->d_name) &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            faccessat(dirfd(folder), entry->d_name, X_OK, 0) == 0)
            offer_word(offer, entry->d_name);
    closedir(folder);
}

/* A job's command is found through PATH, and is never one of the shell's aliases or functions. */
static void offer_programs(const struct offer *offer)
{
    AUTO_FREE char *path = xstrdup(getenv("PATH"));

    for (char *rest = path, *folder; (folder = strsep(&rest, ":"));)
        offer_programs_in(offer, *folder ? folder : ".");
}

void offer_candidates(const struct offer *offer, enum candidates kind)
{
    static void (*const offers[])(const struct offer *) = {
        [CANDIDATES_GROUPS] = offer_groups,     [CANDIDATES_JOBS] = offer_jobs,
        [CANDIDATES_STATES] = offer_states,     [CANDIDATES_CHOOSERS] = offer_choosers,
        [CANDIDATES_COMMANDS] = offer_commands, [CANDIDATES_PROGRAMS] = offer_programs,
    };

    if (offers[kind])
        offers[kind](offer);
}
