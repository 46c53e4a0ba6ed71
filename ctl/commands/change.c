/* The commands that change selected jobs. */
#include <inttypes.h>
#include <stdlib.h>

#include "ctl/cli/job_rows.h"
#include "ctl/cli/selector.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"

#define OWN_JOBS_HELP JOBS_HELP "\nFilters and last reach only your own jobs."

struct change {
    const char *done;
    const char *others; /* why matches were passed over */
    bool repeatable;
};

static int apply(struct invocation *invocation, struct change change)
{
    json_t *selector = invocation->given[FOR_SELECTOR];
    struct call call = {.method = invocation->command->method,
                        .parameters = invocation->given[FOR_CALL],
                        .once = !change.repeatable || selector_has_last(selector)};

    json_object_set(call.parameters, "select", selector);
    json_auto_t *answer = client_demand(&invocation->client, &call);
    int64_t changed = field_number(answer, "changed"), matched = field_number(answer, "matched");

    if (invocation_flag(invocation, "json"))
        print_json(answer);
    else if (matched == 0 && changed == 0)
        message("no job matches");
    else if (changed >= matched)
        message("%s %" PRId64 " job%s", change.done, changed, plural(changed));
    else
        message("%s %" PRId64 " of %" PRId64 " job%s; %s", change.done, changed, matched,
                plural(matched), change.others);
    return EXIT_SUCCESS;
}

static int apply_to_named(struct invocation *invocation, struct change change)
{
    selector_build(invocation);
    selector_require(invocation);
    return apply(invocation, change);
}

static int cancel(struct invocation *invocation)
{
    return apply_to_named(invocation,
                          (struct change){"cancelled", "the rest had ended or were ending", true});
}

static int hold(struct invocation *invocation)
{
    return apply_to_named(
        invocation, (struct change){"held", "the rest were not queued, or held already", true});
}

static int release(struct invocation *invocation)
{
    return apply_to_named(invocation, (struct change){"released", "the rest were not held", true});
}

static int retry(struct invocation *invocation)
{
    const json_t *selector = selector_build(invocation);

    if (!field_given(selector, "ids") && !field_given(selector, "label") &&
        !field_given(selector, "since_at_ms"))
        invocation_fail(invocation, "retry needs ids, --label or a time such as --since 1h, so "
                                    "that it does not rerun all history");
    return apply(invocation,
                 (struct change){"retried",
                                 "the rest succeeded, are unfinished, are skipped until their "
                                 "dependency is retried, or have a --unique name that is in use",
                                 false});
}

static int prune(struct invocation *invocation)
{
    selector_build(invocation);
    return apply(
        invocation,
        (struct change){"pruned", "the rest are unfinished, too new or still needed", false});
}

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

static int edit(struct invocation *invocation)
{
    json_t *changes = invocation->given[FOR_JOB], *selector = selector_build(invocation);

    if (!field_given(selector, "ids"))
        separate_filters(changes, selector);
    move_field(changes, "to_group", changes, "group");
    selector_require(invocation);
    if (json_object_size(changes) == 0)
        invocation_fail(invocation, "say what to change, such as --priority 10");
    json_object_set(invocation->given[FOR_CALL], "set", changes);
    return apply(invocation, (struct change){"edited", "the rest were not queued", false});
}

static const struct option_row edit_options[] = {
    {"to-group", "GROUP", "move the jobs to this group", option_group, FOR_JOB, "to_group",
     .candidates = CANDIDATES_GROUPS},
    {0},
};

static const struct option_row prune_options[] = {
    {"older-than", "D", "only jobs that ended at least this long ago", option_duration, FOR_CALL,
     .field = "older_than_ms"},
    {0},
};

#define TAKES_JOBS .most_operands = ANY_NUMBER, .operands = CANDIDATES_JOBS
#define TAKES_ONLY_JOBS                                                                            \
    TAKES_JOBS, .usage = "JOBS", .options = {selector_name_options, selector_options, json_options}

const struct command cancel_command = {
    .name = "cancel",
    .summary = "Cancel queued jobs and end running ones",
    .details = OWN_JOBS_HELP,
    .example = "execctl cancel -g build --unfinished",
    TAKES_ONLY_JOBS,
    .method = "Cancel",
    .run = cancel,
};

const struct command retry_command = {
    .name = "retry",
    .summary = "Queue jobs again that did not succeed",
    .details =
        OWN_JOBS_HELP "\nIt needs ids, --label or --since. Jobs keep their ids and "
                      "dependencies, and\ndependents that were skipped are queued again too.",
    .example = "execctl retry 17-216",
    TAKES_ONLY_JOBS,
    .method = "Retry",
    .run = retry,
};

const struct command hold_command = {
    .name = "hold",
    .summary = "Keep queued jobs from starting",
    .details = OWN_JOBS_HELP,
    .example = "execctl hold --label backup",
    TAKES_ONLY_JOBS,
    .method = "Hold",
    .run = hold,
};

const struct command release_command = {
    .name = "release",
    .summary = "Let held jobs start",
    .details = OWN_JOBS_HELP,
    .example = "execctl release --label backup",
    TAKES_ONLY_JOBS,
    .method = "Release",
    .run = release,
};

const struct command edit_command = {
    .name = "edit",
    .usage = "JOBS OPTIONS",
    .summary = "Change queued jobs",
    .details = OWN_JOBS_HELP "\nWith ids, -g and --label give new values. Without ids they select "
                             "jobs, and\n--to-group moves them. --after '' removes dependencies.",
    .example = "execctl edit 42 --priority 10",
    .derive_options = job_rows_editable,
    .options = {edit_options, selector_options, json_options},
    TAKES_JOBS,
    .method = "Edit",
    .run = edit,
};

const struct command prune_command = {
    .name = "prune",
    .usage = "[JOBS] [--older-than D]",
    .summary = "Forget finished jobs and their output",
    .details = OWN_JOBS_HELP "\nWhat a job or a waiter still needs is kept.",
    .example = "execctl prune --state succeeded --older-than 7d",
    .options = {prune_options, selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .method = "Prune",
    .run = prune,
};
