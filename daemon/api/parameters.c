#include "api/parameters.h"

#include <inttypes.h>

#include "api/message.h"
#include "api/user_names.h"
#include "common/text.h"

bool parameters_refuse(struct call *call, const char *name)
{
    call_error(call, "org.varlink.service.InvalidParameter",
               json_pack("{s:o}", "parameter", message_text(name)));
    return false;
}

static bool read_one(struct call *call, const struct parameter *parameter, json_t *value)
{
    json_int_t number = json_integer_value(value);

    if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) != parameter->type)
        return parameters_refuse(call, parameter->name);
    if (number < parameter->minimum || number > parameter->maximum) {
        call_refuse(call, PROBLEM_INVALID, "%s must be from %" PRId64 " to %" PRId64,
                    parameter->name, parameter->minimum, parameter->maximum);
        return false;
    }
    if (parameter->type == JSON_TRUE)
        *(bool *)parameter->target = json_is_true(value);
    else if (parameter->type == JSON_INTEGER)
        *(int64_t *)parameter->target = number;
    else if (parameter->type == JSON_STRING)
        *(const char **)parameter->target = json_string_value(value);
    else
        *(json_t **)parameter->target = value;
    return true;
}

bool parameters_read_table(struct call *call, json_t *object, const struct parameter *table,
                           size_t count)
{
    const char *name;
    json_t *value;

    json_object_foreach(object, name, value) {
        size_t i = 0;

        while (i < count && strcmp(table[i].name, name) != 0)
            i++;
        if (i == count)
            return parameters_refuse(call, name);
        if (!json_is_null(value) && !read_one(call, &table[i], value))
            return false;
    }
    return true;
}

bool parameters_group(struct call *call, const char *name, const struct group_state **group)
{
    struct problem problem = {0};

    *group = name ? status_group_by_name(call->server->scheduler, name, &problem) : NULL;
    if (problem.kind)
        call_fail(call, &problem);
    return !problem.kind;
}

static bool read_ids(struct call *call, const char *text, struct selector *selector,
                     struct problem *problem)
{
    if (!text)
        return true;
    if (!ranges_parse(&selector->unchecked, text, problem))
        return false;
    selector->ids = ranges_copy(&selector->unchecked);
    ranges_merge(&selector->ids);
    /* Both lists, here and in a pin. */
    call_charge(call, 4 * selector->ids.list.capacity * sizeof(struct range));
    return !selector_is_checked(selector) ||
           problem_set(problem, PROBLEM_INVALID, "the list of job ids is empty");
}

static bool read_states(json_t *states, struct selector *selector, struct problem *problem)
{
    size_t index;
    json_t *value;

    if (states)
        selector->phases = 0;
    json_array_foreach(states, index, value) {
        const char *name = json_is_string(value) ? json_string_value(value) : "";
        enum job_state state;

        if (!job_state_parse(name, &state))
            return problem_set(problem, PROBLEM_INVALID, "'%.100s' is not a state of a job", name);
        selector->phases |= phases_of_state(state);
    }
    return true;
}

bool parameters_user(struct call *call, const char *user, uint32_t *uid, struct problem *problem)
{
    struct user_names **names = &call->server->names;
    uint32_t caller = call->caller->uid;
    int64_t number;

    if (!user)
        return true;
    /* Others must not be able to make the daemon look up names of their choosing. */
    if (caller != 0)
        return strcmp(user, user_names_of_user(names, caller)) == 0 ||
               text_to_integer(user, caller, caller, &number) ||
               problem_set(problem, PROBLEM_FORBIDDEN,
                           "only root may select other users' jobs and schedules");
    *uid = EVERY_USER;
    return strcmp(user, "all") == 0 ||
           (*user != '@' && user_names_resolve(names, user, uid, problem)) ||
           problem_set(problem, PROBLEM_INVALID, "this system has no user '%.100s'", user);
}

static bool read_user(struct call *call, const char *user, struct selector *selector,
                      struct problem *problem)
{
    if (!parameters_user(call, user, &selector->uid, problem))
        return false;
    if (selector->uid != EVERY_USER)
        selector->owner_of_last = selector->uid;
    return true;
}

bool parameters_selector(struct call *call, json_t *object, enum selection purpose,
                         struct selector *selector)
{
    const char *ids = NULL, *group_name = NULL, *label = NULL, *name = NULL, *user = NULL;
    json_t *states = NULL;
    const struct group_state *group;
    struct problem problem = {0};

    *selector = selector_of_user(call->caller->uid);
    if (!parameters_read(call, object, TEXT("ids", &ids), TEXT("group", &group_name),
                         TEXT("label", &label), TEXT("name", &name), LIST("states", &states),
                         TEXT("user", &user),
                         INTEGER("since_at_ms", &selector->since_at_ms, INT64_MIN, INT64_MAX)) ||
        !parameters_group(call, group_name, &group))
        return false;
    selector->group = group ? group->id : 0;
    bytes_add_text(&selector->label, label ? label : "");
    bytes_add_text(&selector->name, name ? name : "");
    if (call->caller->uid == 0 && (ids || purpose == SELECT_TO_READ))
        selector->uid = EVERY_USER;
    if ((label && !*label) || (name && !*name))
        problem_set(&problem, PROBLEM_INVALID, "the %s to select by is empty",
                    label && !*label ? "label" : "name");
    else if (read_ids(call, ids, selector, &problem) && read_states(states, selector, &problem) &&
             read_user(call, user, selector, &problem))
        return true;
    call_fail(call, &problem);
    return false;
}

struct selector parameters_one_job(const struct call *call, int64_t id)
{
    struct selector selector = selector_of_user(call->caller->uid);

    if (call->caller->uid == 0)
        selector.uid = EVERY_USER;
    selector.unchecked.wants_last = id == 0;
    if (id)
        ranges_add(&selector.ids, id, id);
    return selector;
}
