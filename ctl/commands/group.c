/* The commands that make, change and show groups. */
#include <stdlib.h>

#include "common/settings.h"
#include "common/text.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/table.h"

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
    AUTO_BYTES struct bytes value = {0};

    if (*text && strcmp(row->field, "env") == 0)
        text_shell_quote(&value, text);
    else
        bytes_add_text(&value, text);
    if (!check_setting(row->field, bytes_text(&value), problem))
        return false;
    if (!settings_find(group_setting_table, row->field)->accumulates)
        json_object_del(settings, row->field);
    option_join(settings, row->field, " ", bytes_text(&value));
    return true;
}

static const struct option_row *setting_options(void)
{
    static struct option_row rows[OPTION_ROWS_MAX];
    static char names[OPTION_ROWS_MAX][32];

    for (size_t i = 0; group_setting_table[i].key; i++) {
        const struct setting *setting = &group_setting_table[i];
        bool is_chooser = strcmp(setting->key, "chooser") == 0;

        for (size_t at = 0; setting->key[at] && at + 1 < sizeof(names[i]); at++)
            names[i][at] = (char)(setting->key[at] == '_' ? '-' : setting->key[at]);
        rows[i] =
            (struct option_row){names[i],
                                setting->value_name,
                                setting->help,
                                read_setting,
                                FOR_SETTINGS,
                                setting->key,
                                .candidates = is_chooser ? CANDIDATES_CHOOSERS : CANDIDATES_NONE};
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

static json_t *fetch_groups(struct invocation *invocation)
{
    json_t *parameters = invocation_with_group(invocation, "group");
    json_auto_t *status = client_query(&invocation->client, "Status", json_incref(parameters));

    return json_incref(json_object_get(status, "groups"));
}

static void add_summary(struct table *table, const json_t *group)
{
    AUTO_BYTES struct bytes others = {0};
    const char *state = describe_group_state(group), *key;
    json_t *value;

    json_object_foreach(json_object_get(group, "settings"), key, value) {
        if (strcmp(key, "children") == 0 || strcmp(key, "chooser") == 0 || !json_is_string(value))
            continue;
        bytes_format(&others, "%s%s = %s", others.size ? "; " : "", key, json_string_value(value));
    }
    table_add(table, field_text(group, "name"));
    table_add_colored(table, describe_color(state), state);
    table_add_number(table, field_number(group, "size"));
    table_add(table, field_text(group, "chooser"));
    table_add(table, field_flag(group, "from_file") ? "file" : "");
    table_add(table, bytes_text(&others));
}

static int list(struct invocation *invocation)
{
    static const struct column columns[] = {
        {.title = "GROUP"},
        {.title = "STATE"},
        {"CHILDREN", .to_right = true},
        {.title = "CHOOSER"},
        {.title = "FROM"},
        {"SETTINGS", .elastic = true},
        {0},
    };
    AUTO_TABLE struct table table = {.columns = columns};
    json_auto_t *groups = fetch_groups(invocation);

    ELEMENTS_FOREACH(group, groups) {
        if (invocation_flag(invocation, "json"))
            print_json(group);
        else
            add_summary(&table, group);
    }
    table_print(&table);
    return EXIT_SUCCESS;
}

static void add_setting(struct table *table, const json_t *group, const struct setting *setting)
{
    const char *given = field_text(json_object_get(group, "settings"), setting->key);

    table_add(table, setting->key);
    if (strcmp(setting->key, "children") == 0)
        table_add_number(table, field_number(group, "size"));
    else
        table_add(table, *given ? given : setting->initial ? setting->initial : "-");
    table_add(table, *given ? "" : "default");
}

static int show(struct invocation *invocation)
{
    static const struct column columns[] = {
        {.title = "SETTING"}, {.title = "VALUE"}, {.title = ""}, {0}};
    AUTO_TABLE struct table table = {.columns = columns};
    json_auto_t *groups = fetch_groups(invocation);
    const json_t *group = json_array_get(groups, 0);

    if (invocation_flag(invocation, "json")) {
        print_json(group);
        return EXIT_SUCCESS;
    }
    for (const struct setting *setting = group_setting_table; setting->key; setting++)
        add_setting(&table, group, setting);
    table_print(&table);
    return EXIT_SUCCESS;
}

#define TAKES_GROUP .fewest_operands = 1, .most_operands = 1, .operands = CANDIDATES_GROUPS

const struct command group_add_command = {
    .name = "group add",
    .usage = "NAME [OPTIONS]",
    .summary = "Make a group",
    .example = "execctl group add gpu --children 2 --env 'CUDA_VISIBLE_DEVICES={child}'",
    .derive_options = setting_options,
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
    .derive_options = setting_options,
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

const struct command group_list_command = {
    .name = "group list",
    .usage = "[--json]",
    .summary = "List the groups and what is set for them",
    .example = "execctl group list",
    .options = {json_options},
    .run = list,
};

const struct command group_show_command = {
    .name = "group show",
    .usage = "NAME",
    .summary = "Show every setting of a group",
    .example = "execctl group show default",
    .options = {json_options},
    TAKES_GROUP,
    .run = show,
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
    .run = call_with_name,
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
