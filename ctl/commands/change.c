#include "ctl/commands/change.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/results.h"

int change_apply(struct invocation *invocation, const struct change *change)
{
    json_t *selector = invocation->given[FOR_SELECTOR];
    struct call call = {.method = change->method,
                        .parameters = invocation->given[FOR_CALL],
                        .once = !change->repeatable || selector_has_last(selector)};

    json_object_set(call.parameters, "select", selector);
    json_auto_t *answer = client_demand(&invocation->client, &call);
    int64_t changed = field_number(answer, "changed"), matched = field_number(answer, "matched");

    if (invocation_flag(invocation, "json"))
        results_print_json(answer);
    else if (matched == 0 && changed == 0)
        message("no job matches");
    else if (changed >= matched)
        message("%s %" PRId64 " job%s", change->done, changed, plural(changed));
    else
        message("%s %" PRId64 " of %" PRId64 " job%s; %s", change->done, changed, matched,
                plural(matched), change->others);
    return EXIT_SUCCESS;
}

static int apply_to_named(struct invocation *invocation, const struct change *change)
{
    selector_build(invocation);
    selector_require(invocation);
    return change_apply(invocation, change);
}

static int cancel(struct invocation *invocation)
{
    static const struct change change = {
        .method = "Cancel",
        .done = "cancelled",
        .others = "the rest had ended or were ending",
        .repeatable = true,
    };

    return apply_to_named(invocation, &change);
}

static int hold(struct invocation *invocation)
{
    static const struct change change = {
        .method = "Hold",
        .done = "held",
        .others = "the rest were not queued, or held already",
        .repeatable = true,
    };

    return apply_to_named(invocation, &change);
}

static int release(struct invocation *invocation)
{
    static const struct change change = {
        .method = "Release",
        .done = "released",
        .others = "the rest were not held",
        .repeatable = true,
    };

    return apply_to_named(invocation, &change);
}

static int retry(struct invocation *invocation)
{
    static const struct change change = {
        .method = "Retry",
        .done = "retried",
        .others = "the rest succeeded, are unfinished, are skipped until their dependency is "
                  "retried, or have a --unique name that is in use",
    };
    const json_t *selector = selector_build(invocation);

    if (!field_given(selector, "ids") && !field_given(selector, "label") &&
        !field_given(selector, "since_at_ms"))
        invocation_fail(invocation, "retry needs ids, --label or a time such as --since 1h, so "
                                    "that it does not rerun all history");
    return change_apply(invocation, &change);
}

static int prune(struct invocation *invocation)
{
    static const struct change change = {
        .method = "Prune",
        .done = "pruned",
        .others = "the rest are unfinished, too new or still needed",
    };

    selector_build(invocation);
    return change_apply(invocation, &change);
}

static const struct option_row prune_options[] = {
    {"older-than", "D", "only jobs that ended at least this long ago", option_duration, FOR_CALL,
     .field = "older_than_ms"},
    {0},
};

const struct command cancel_command = {
    .name = "cancel",
    .usage = "JOBS",
    .summary = "Cancel queued jobs and end running ones",
    .details = OWN_JOBS_HELP,
    .example = "execctl cancel -g build --unfinished",
    .options = {selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .run = cancel,
};

const struct command retry_command = {
    .name = "retry",
    .usage = "JOBS",
    .summary = "Queue jobs again that did not succeed",
    .details =
        OWN_JOBS_HELP "\nIt needs ids, --label or --since. Jobs keep their ids and "
                      "dependencies, and\ndependents that were skipped are queued again too.",
    .example = "execctl retry 17-216",
    .options = {selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .run = retry,
};

const struct command hold_command = {
    .name = "hold",
    .usage = "JOBS",
    .summary = "Keep queued jobs from starting",
    .details = OWN_JOBS_HELP,
    .example = "execctl hold --label backup",
    .options = {selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .run = hold,
};

const struct command release_command = {
    .name = "release",
    .usage = "JOBS",
    .summary = "Let held jobs start",
    .details = OWN_JOBS_HELP,
    .example = "execctl release --label backup",
    .options = {selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .run = release,
};

const struct command prune_command = {
    .name = "prune",
    .usage = "[JOBS] [--older-than D]",
    .summary = "Forget finished jobs and their output",
    .details = OWN_JOBS_HELP "\nWhat a job or a waiter still needs is kept.",
    .example = "execctl prune --state succeeded --older-than 7d",
    .options = {prune_options, selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .run = prune,
};
