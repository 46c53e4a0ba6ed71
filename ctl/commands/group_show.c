/* `group list` and `group show`. */
#include <stdlib.h>

#include "common/settings.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/results.h"
#include "ctl/view/table.h"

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
            results_print_json(group);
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
        results_print_json(group);
        return EXIT_SUCCESS;
    }
    for (const struct setting *setting = group_setting_table; setting->key; setting++)
        add_setting(&table, group, setting);
    table_print(&table);
    return EXIT_SUCCESS;
}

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
