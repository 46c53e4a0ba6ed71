/* The commands that make and change groups. */
#include <stdlib.h>

#include "common/setting_types.h"
#include "common/text.h"
#include "ctl/commands/commands.h"

enum {
    NAME_SIZE = 32
};

static bool check_setting(const char *key, const char *value, struct problem *problem)
{
    struct group_settings trial;

    settings_init(group_setting_table, &trial);
    bool valid = settings_set(group_setting_table, &trial, key, value, problem);
    settings_free(group_setting_table, &trial);
    /* The message starts with the key, which the caller names as an option. */
    return valid || problem_set(problem, problem->kind, "%s", problem->message + strlen(key) + 2);
}

static bool read_setting(const struct option_row *row, const char *text, json_t *settings,
                         struct problem *problem)
{
    const struct setting *setting = settings_find(group_setting_table, row->field);
    AUTO_BYTES struct bytes value = {0};

    /* The shell has taken off the quotes that the file's form needs. */
    if (*text && setting->type == &setting_assignments)
        text_shell_quote(&value, text);
    else
        bytes_add_text(&value, text);
    if (!check_setting(row->field, bytes_text(&value), problem))
        return false;
    if (!setting->accumulates)
        json_object_del(settings, row->field);
    option_join(settings, row->field, " ", bytes_text(&value));
    return true;
}

static const char *with_dashes(const char *key, char name[NAME_SIZE])
{
    for (size_t at = 0; key[at] && at + 1 < NAME_SIZE; at++)
        name[at] = (char)(key[at] == '_' ? '-' : key[at]);
    return name;
}

/* The keys of a [group] section, as options. */
static const struct option_row *setting_rows(void)
{
    static struct option_row rows[OPTION_ROWS_MAX];
    static char names[OPTION_ROWS_MAX][NAME_SIZE];

    for (size_t i = 0; group_setting_table[i].key; i++) {
        const struct setting *setting = &group_setting_table[i];

        rows[i] = (struct option_row){
            .name = with_dashes(setting->key, names[i]),
            .value_name = setting->value_name,
            .help = setting->help,
            .read = read_setting,
            .section = FOR_SETTINGS,
            .field = setting->key,
            .candidates = setting->type == &setting_chooser ? CANDIDATES_CHOOSERS : CANDIDATES_NONE,
        };
    }
    return rows;
}

static int call_with_name(struct invocation *invocation)
{
    struct call call = {.method = invocation->command->method,
                        .parameters = invocation_with_group(invocation, "name"),
                        .once = true};
    json_auto_t *answer = client_demand(&invocation->client, &call);

    if (field_flag(answer, "from_file"))
        message("group %s is in the configuration file, whose values return at the next start or "
                "reload",
                field_text(call.parameters, "name"));
    return EXIT_SUCCESS;
}

static int add(struct invocation *invocation)
{
    json_object_set(invocation->given[FOR_CALL], "settings", invocation->given[FOR_SETTINGS]);
    return call_with_name(invocation);
}

static int set(struct invocation *invocation)
{
    if (json_object_size(invocation->given[FOR_SETTINGS]) == 0)
        invocation_fail(invocation, "say what to change, such as --children 4");
    return add(invocation);
}

static int resume(struct invocation *invocation)
{
    int exit_code = call_with_name(invocation);
    const char *name = invocation->operands.items[0];
    json_auto_t *status =
        client_peek(invocation->client.socket_path, "Status", json_pack("{s:s}", "group", name));

    if (field_is(json_array_get(json_object_get(status, "groups"), 0), "state", "terminated"))
        message("group '%s' has terminated; 'execctl start %s' opens it again", name, name);
    return exit_code;
}

const struct command group_add_command = {
    .name = "group add",
    .usage = "NAME [OPTIONS]",
    .summary = "Make a group",
    .example = "execctl group add gpu --gpus 1 --timeout 12h",
    .derive_options = setting_rows,
    .fewest_operands = 1,
    .most_operands = 1,
    .method = "AddGroup",
    .run = add,
};

const struct command group_set_command = {
    .name = "group set",
    .usage = "NAME OPTIONS",
    .summary = "Change a group's settings while it runs",
    .details = "An empty value restores the default. Shrinking a group ends no job.",
    .example = "execctl group set build --children 8",
    .derive_options = setting_rows,
    TAKES_GROUP,
    .method = "SetGroup",
    .run = set,
};

const struct command group_remove_command = {
    .name = "group remove",
    .usage = "NAME",
    .summary = "Remove a group that has no unfinished jobs",
    .example = "execctl group remove gpu",
    TAKES_GROUP,
    .method = "RemoveGroup",
    .run = call_with_name,
};

const struct command pause_command = {
    .name = "pause",
    .usage = "GROUP",
    .summary = "Start no more jobs in a group; running ones go on",
    .example = "execctl pause build",
    TAKES_GROUP,
    .method = "Pause",
    .run = call_with_name,
};

const struct command resume_command = {
    .name = "resume",
    .usage = "GROUP",
    .summary = "Let a paused group start jobs again",
    .example = "execctl resume build",
    TAKES_GROUP,
    .method = "Resume",
    .run = resume,
};

const struct command start_command = {
    .name = "start",
    .usage = "GROUP",
    .summary = "Start a group that was shut down",
    .example = "execctl start build",
    TAKES_GROUP,
    .method = "Start",
    .run = call_with_name,
};
