/* The methods that manage groups. */
#include "api/methods.h"
#include "api/parameters.h"
#include "api/user_names.h"
#include "scheduler/admin.h"

static void conclude(struct call *call, const struct problem *problem)
{
    if (problem->kind)
        call_fail(call, problem);
    else
        call_reply_when_stored(call);
}

static bool find_group(struct call *call, const char *name, const struct group_state **group)
{
    return (name || parameters_refuse(call, "name")) && parameters_group(call, name, group) &&
           *group;
}

/* Replaces `given` with the result of the changes. */
static bool change_settings(struct call *call, json_t *changes, struct bytes *given,
                            struct problem *problem)
{
    struct group_settings settings;
    const char *key;
    json_t *value;

    settings_init(group_setting_table, &settings);
    settings_load(group_setting_table, &settings, given, problem);
    json_object_foreach(changes, key, value) {
        if (!json_is_string(value))
            problem_set(problem, PROBLEM_INVALID, "the value of '%.100s' must be a string", key);
        if (problem->kind ||
            !settings_set(group_setting_table, &settings, key, json_string_value(value), problem))
            break;
    }
    if (!problem->kind && json_object_get(changes, "allow"))
        user_names_check_list(&call->server->names, &settings.allow, problem);
    bytes_free(given);
    *given = bytes_copy(&settings.given);
    settings_free(group_setting_table, &settings);
    return !problem->kind;
}

void manage_add(struct call *call, json_t *parameters)
{
    const char *name = "";
    json_t *changes = NULL;
    AUTO_BYTES struct bytes given = {0};
    struct problem problem = {0};

    if (!parameters_read(call, parameters, TEXT("name", &name), OBJECT("settings", &changes)))
        return;
    if (change_settings(call, changes, &given, &problem))
        admin_add(call->server->scheduler, name, &given, &problem);
    conclude(call, &problem);
}

void manage_set(struct call *call, json_t *parameters)
{
    const char *name = NULL;
    json_t *changes = NULL;
    const struct group_state *group = NULL;
    struct problem problem = {0};

    if (!parameters_read(call, parameters, TEXT("name", &name), OBJECT("settings", &changes)) ||
        !find_group(call, name, &group))
        return;
    AUTO_BYTES struct bytes given = bytes_copy(&group->settings.given);
    if (change_settings(call, changes, &given, &problem))
        admin_set(call->server->scheduler, group->id, &given);
    call->prepared = json_pack("{s:b}", "from_file", group->from_file);
    conclude(call, &problem);
}

void manage_act(struct call *call, json_t *parameters)
{
    const char *name = NULL;
    const struct group_state *group = NULL;
    struct problem problem = {0};

    if (!parameters_read(call, parameters, TEXT("name", &name)) || !find_group(call, name, &group))
        return;
    call->method->action(call->server->scheduler, group->id, &problem);
    conclude(call, &problem);
}
