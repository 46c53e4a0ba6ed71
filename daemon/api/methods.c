#include "api/methods.h"

#include "api/parameters.h"
#include "common/wire.h"
#include "scheduler/admin.h"

#define OURS(name) WIRE_INTERFACE "." name
#define SERVICE "org.varlink.service"
#define SHOWS_USERS .shows_user = true, .shows_others = true
#define MANAGES .needs_admin = true, .needs_store = true

static const struct method methods[] = {
    {OURS("Submit"), .handle = submit_submit, .overlaps = true},
    {OURS("Stage"), .handle = submit_stage},
    {OURS("LockSubmissions"), .handle = submit_lock_take},
    {OURS("FindUnique"), .handle = unique_names_find},
    {OURS("GiveInput"), .handle = input_give},
    {OURS("Status"), .handle = status_get},
    {OURS("DiskUsage"), .handle = disk_usage_get},
    {OURS("Resources"), .handle = resources_get, .shows_everyone = true},
    {OURS("Usage"), .handle = resources_get_usage, .shows_everyone = true},
    {OURS("List"), .handle = list_jobs, SHOWS_USERS},
    {OURS("ListBrief"), .handle = list_jobs, .is_brief = true, SHOWS_USERS},
    {OURS("ListCommands"), .handle = list_jobs, .lists_commands = true, .shows_user = true},
    {OURS("Show"), .handle = inspect_show, SHOWS_USERS},
    {OURS("GetOptions"), .handle = job_copy_get_options, .sends_descriptors = true},
    {OURS("Output"), .handle = inspect_output, .shows_user = true, .sends_descriptors = true},
    {OURS("Logs"), .handle = inspect_logs, .shows_user = true, .sends_descriptors = true},
    {OURS("ListOutput"), .handle = list_output},
    {OURS("Wait"), .handle = wait_for_jobs, .shows_user = true},
    {OURS("Cancel"), .handle = amend_cancel, .request = REQUEST_CANCEL},
    {OURS("Retry"), .handle = amend_state, .request = REQUEST_RETRY},
    {OURS("Hold"), .handle = amend_state, .request = REQUEST_HOLD},
    {OURS("Release"), .handle = amend_state, .request = REQUEST_RELEASE},
    {OURS("Suspend"), .handle = amend_state, .request = REQUEST_SUSPEND},
    {OURS("Continue"), .handle = amend_state, .request = REQUEST_CONTINUE},
    {OURS("Signal"), .handle = amend_signal, .request = REQUEST_SIGNAL},
    {OURS("Requeue"), .handle = amend_state, .request = REQUEST_REQUEUE},
    {OURS("Edit"), .handle = amend_edit, .request = REQUEST_EDIT},
    {OURS("Prune"), .handle = amend_prune, .request = REQUEST_PRUNE},
    {OURS("AddSchedule"), schedule_methods_add, REQUEST_SCHEDULE_ADD, .shows_user = true,
     .overlaps = true},
    {OURS("ShowSchedule"), schedule_methods_act, REQUEST_SCHEDULE_SHOW, SHOWS_USERS},
    {OURS("ListSchedules"), schedule_methods_list, REQUEST_SCHEDULE_LIST, SHOWS_USERS},
    {OURS("RemoveSchedule"), .handle = schedule_methods_act, .request = REQUEST_SCHEDULE_REMOVE},
    {OURS("PauseSchedule"), .handle = schedule_methods_act, .request = REQUEST_SCHEDULE_PAUSE},
    {OURS("ResumeSchedule"), .handle = schedule_methods_act, .request = REQUEST_SCHEDULE_RESUME},
    {OURS("RunSchedule"), .handle = schedule_methods_run, .request = REQUEST_SCHEDULE_RUN},
    {OURS("AddGroup"), .handle = manage_add, MANAGES},
    {OURS("SetGroup"), .handle = manage_set, MANAGES},
    {OURS("RemoveGroup"), .handle = manage_act, .action = admin_remove, MANAGES},
    {OURS("Pause"), .handle = manage_act, .action = admin_pause, MANAGES},
    {OURS("Resume"), .handle = manage_act, .action = admin_resume, MANAGES},
    {OURS("Start"), .handle = manage_act, .action = admin_start, MANAGES},
    {OURS("RequestShutdown"), .handle = lifecycle_shutdown, .needs_admin = true},
    {OURS("Await"), .handle = lifecycle_await},
    {OURS("Reload"), .handle = lifecycle_reload, MANAGES},
    {OURS("Restart"), .handle = lifecycle_restart, .needs_admin = true},
    {OURS("Events"), .handle = events_subscribe},
    {SERVICE ".GetInfo", .handle = service_get_info},
    {SERVICE ".GetInterfaceDescription", .handle = service_describe},
};

const struct method *methods_find(const json_t *message)
{
    const char *name = json_string_value(json_object_get(message, "method"));

    for (const struct method *method = methods; method < methods + LENGTH(methods); method++)
        if (strcmp(method->name, name) == 0)
            return method;
    return NULL;
}

static void add_allowed_names(json_t *changes, struct bytes *names)
{
    struct group_settings settings;
    struct problem unused;
    const char *key;
    json_t *value;

    settings_init(group_setting_table, &settings);
    json_object_foreach(changes, key, value)
        if (json_is_string(value))
            settings_set(group_setting_table, &settings, key, json_string_value(value), &unused);
    bytes_add(names, settings.allow.data, settings.allow.size);
    settings_free(group_setting_table, &settings);
}

/* Only an administrator can have names of their choosing looked up. */
bool methods_have_names(const struct method *method, struct connection *connection)
{
    json_t *parameters = json_object_get(connection->held, "parameters");
    json_t *changes = json_object_get(parameters, "settings");
    json_t *select = json_object_get(parameters, "select");
    const char *user = json_string_value(json_object_get(select ? select : parameters, "user"));
    struct lookups *lookups = &connection->server->lookups;
    struct lookup_waiter *waiter = &connection->name_waiter;
    uint32_t uid = connection->identity.uid;
    AUTO_BYTES struct bytes names = {0};

    if (user && uid != 0 && !lookups_await_user(lookups, waiter, uid, true))
        return false;
    if (method && method->shows_everyone && !lookups_await_user(lookups, waiter, EVERY_USER, false))
        return false;
    if (method && method->shows_user &&
        !lookups_await_user(lookups, waiter, uid == 0 && method->shows_others ? EVERY_USER : uid,
                            false))
        return false;
    if (user && uid == 0 && strcmp(user, "all") != 0)
        strings_add(&names, user);
    if (changes && identity_is_admin(&connection->identity))
        add_allowed_names(changes, &names);
    return names.size == 0 || lookups_await_names(lookups, waiter, &names);
}

static void refuse_unknown(struct call *call, const char *name)
{
    const char *dot = strrchr(name, '.');
    AUTO_FREE char *interface = xformat("%.*s", dot ? (int)(dot - name) : 0, name);

    if (!dot || strcmp(interface, WIRE_INTERFACE) == 0 || strcmp(interface, SERVICE) == 0)
        call_error(call, SERVICE ".MethodNotFound", json_pack("{s:s}", "method", name));
    else
        call_error(call, SERVICE ".InterfaceNotFound", json_pack("{s:s}", "interface", interface));
}

void methods_run(const struct method *method, struct call *call, json_t *message)
{
    const struct scheduler *scheduler = call->server->scheduler;
    json_t *parameters = json_object_get(message, "parameters");

    call->method = method;
    call->overlaps = method && method->overlaps;
    if (!method)
        refuse_unknown(call, json_string_value(json_object_get(message, "method")));
    else if (parameters && !json_is_object(parameters) && !json_is_null(parameters))
        parameters_refuse(call, "parameters");
    else if (method->needs_admin && !identity_is_admin(call->caller))
        call_refuse(call, PROBLEM_FORBIDDEN,
                    "only root and the daemon's owner may manage groups and the daemon; use sudo, "
                    "or start your own with 'execgroupd --daemonize'");
    else if (method->needs_store && status_of_daemon(scheduler).store_fails)
        call_fail(call, status_of_daemon(scheduler).storage);
    else
        method->handle(call, parameters);
}
