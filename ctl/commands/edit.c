/* `edit`: changes the options of queued jobs, and the time limit of running ones. */
#include "ctl/cli/job_option_rows.h"
#include "ctl/commands/change.h"
#include "ctl/commands/commands.h"

static const struct option_row options[] = {
    {"to-group", "GROUP", "move the jobs to this group", option_group, FOR_JOB, "to_group",
     .candidates = CANDIDATES_GROUPS},
    {0},
};

static void move_field(json_t *from, const char *field, json_t *to, const char *new_field)
{
    if (field_given(from, field))
        json_object_set(to, new_field, json_object_get(from, field));
    json_object_del(from, field);
}

/* -g and --label can be filters or new values. Without ids they are filters, unless a -g beside
 * another filter is the only thing that could be a change. */
static void separate_filters(json_t *changes, json_t *selector)
{
    move_field(changes, "label", selector, "label");
    if (json_object_size(changes) > 1 || json_object_size(selector) == 0)
        move_field(changes, "group", selector, "group");
}

static int run(struct invocation *invocation)
{
    static const struct change change = {
        .method = "Edit",
        .done = "edited",
        .others = "the rest were not queued",
        .if_state = {[JOB_RUNNING] = "; only its --timeout can be edited"},
        .if_ended = "; only a queued job can be edited",
    };
    json_t *changes = invocation->given[FOR_JOB], *selector = selector_build(invocation);

    if (!field_given(selector, "ids"))
        separate_filters(changes, selector);
    move_field(changes, "to_group", changes, "group");
    selector_require(invocation);
    if (json_object_size(changes) == 0)
        invocation_fail(invocation, "say what to change, such as --priority 10");
    job_option_rows_warn_of_past(changes);
    json_object_set(invocation->given[FOR_CALL], "set", changes);
    return change_apply(invocation, &change);
}

const struct command edit_command = {
    .name = "edit",
    .usage = "JOBS OPTIONS",
    .summary = "Change queued jobs, or the time limit of running ones",
    .details = OWN_JOBS_HELP
    "\nWith ids, -g and --label give new values. Without ids they select "
    "jobs, and\n--to-group moves them. --after '' removes dependencies.\n"
    "--timeout alone also reaches running jobs, and counts from the attempt's start.",
    .example = "execctl edit 42 --priority 10",
    .derive_options = job_option_rows_editable,
    .options = {options, selector_options, json_options},
    TAKES_JOBS,
    .run = run,
};
