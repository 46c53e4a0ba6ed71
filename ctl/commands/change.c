#include "ctl/commands/change.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/ranges.h"
#include "common/text.h"
#include "ctl/client/jobs.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/results.h"

/* Root's filters show everyone's jobs, but change only its own. */
static void explain_no_match(const json_t *selector)
{
    if (geteuid() == 0 && !field_given(selector, "ids") && !field_given(selector, "user"))
        message("no job matches among your own; add --user all for those of other users");
    else
        message("no job matches");
}

/* What Show answers, if the selector names exactly one job. Else NULL. */
static json_t *peek_named(const struct client *client, const json_t *selector)
{
    int64_t id;

    if (field_is(selector, "ids", "last") && !field_given(selector, "user"))
        return client_peek(client->socket_path, "Show", NULL);
    if (!text_to_integer(field_text(selector, "ids"), 1, JOB_ID_MAX, &id))
        return NULL;
    return jobs_peek(client->socket_path, id);
}

/* Says why the one job that was named is unchanged. False if it cannot. */
static bool explain_one(const struct invocation *invocation, const struct change *change)
{
    static const char *const phrases[JOB_STATE_COUNT] = {
        [JOB_QUEUED] = "is queued",        [JOB_RUNNING] = "is running",
        [JOB_SUCCEEDED] = "has succeeded", [JOB_FAILED] = "has failed",
        [JOB_TIMED_OUT] = "has timed out", [JOB_CANCELLED] = "was cancelled",
        [JOB_SKIPPED] = "was skipped",     [JOB_INTERRUPTED] = "was interrupted",
    };
    json_auto_t *answer = peek_named(&invocation->client, invocation->given[FOR_SELECTOR]);
    const json_t *job = json_object_get(answer, "job");
    enum job_state state;

    if (!job_state_parse(field_text(job, "state"), &state))
        return false;
    const char *more = change->if_state[state];
    if (!more && job_state_is_final(state))
        more = change->if_ended;
    message("%s nothing: job %" PRId64 " %s%s", change->done, field_number(job, "id"),
            phrases[state], more ? more : "");
    return true;
}

int change_apply(struct invocation *invocation, const struct change *change)
{
    json_t *selector = invocation->given[FOR_SELECTOR];
    struct call call = {.method = change->method,
                        .parameters = invocation->given[FOR_CALL],
                        .once = !change->repeatable || selector_has_last(selector)};

    json_object_set(call.parameters, "select", selector);
    json_auto_t *answer = client_demand(&invocation->client, &call);
    int64_t changed = field_number(answer, "changed"), matched = field_number(answer, "matched");

    int64_t left_skipped = field_number(answer, "left_skipped");

    if (invocation_flag(invocation, "json"))
        results_print_json(answer);
    else if (matched == 0 && changed == 0)
        explain_no_match(selector);
    else if (changed >= matched)
        message("%s %" PRId64 " job%s", change->done, changed, plural(changed));
    else if (field_given(answer, "reason"))
        message("%s %" PRId64 " of %" PRId64 " job%s; %s", change->done, changed, matched,
                plural(matched), field_text(answer, "reason"));
    else if (matched > 1 || !explain_one(invocation, change))
        message("%s %" PRId64 " of %" PRId64 " job%s; %s", change->done, changed, matched,
                plural(matched), change->others);
    if (left_skipped > 0)
        message("%" PRId64 " dependent job%s stayed skipped, because of --max-fails or the rules "
                "of a queue; 'execctl retry ID' queues one or says why it cannot",
                left_skipped, plural(left_skipped));
    return field_number(answer, "refused") + left_skipped > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int change_named_jobs(struct invocation *invocation)
{
    selector_build(invocation);
    selector_require(invocation);
    return change_apply(invocation, invocation->command->change);
}

static const struct change cancel_change = {
    .method = "Cancel",
    .done = "cancelled",
    .others = "the rest had ended or were ending",
    .if_ended = "; 'execctl prune' forgets finished jobs",
    .repeatable = true,
};

static const struct change hold_change = {
    .method = "Hold",
    .done = "held",
    .others = "the rest were not queued, or held already",
    .if_state = {[JOB_QUEUED] = " and held already", [JOB_RUNNING] = "; 'execctl cancel' ends it"},
    .repeatable = true,
};

static const struct change release_change = {
    .method = "Release",
    .done = "released",
    .others = "the rest were not held",
    .if_state = {[JOB_QUEUED] = " and not held; 'execctl show' says what it waits for"},
    .repeatable = true,
};

static int retry(struct invocation *invocation)
{
    static const struct change change = {
        .method = "Retry",
        .done = "retried",
        .others = "the rest succeeded, are unfinished, are skipped until their dependency is "
                  "retried, were in a removed group, or have a --unique name that is in use",
        .if_state = {[JOB_QUEUED] = "; 'execctl show' says what it waits for",
                     [JOB_RUNNING] = "; wait for it or cancel it first",
                     [JOB_SUCCEEDED] = "; to repeat it, submit it again",
                     [JOB_SKIPPED] = "; retry the dependency that did not succeed"},
        .if_ended = ", but an unfinished job has its --unique name",
    };
    const json_t *selector = selector_build(invocation);

    if (!field_given(selector, "ids") && !field_given(selector, "label") &&
        !field_given(selector, "name") && !field_given(selector, "since_at_ms"))
        invocation_fail(invocation,
                        "retry needs ids, --label, --name or a time such as --since 1h, "
                        "so that it does not rerun all history");
    return change_apply(invocation, &change);
}

static int prune(struct invocation *invocation)
{
    bool is_dry_run = field_flag(invocation->given[FOR_CALL], "dry_run");
    const struct change change = {
        .method = "Prune",
        .done = is_dry_run ? "would prune" : "pruned",
        .repeatable = is_dry_run,
        .others = "the rest are unfinished, too new or still needed",
        .if_state = {[JOB_QUEUED] = "; cancel it first", [JOB_RUNNING] = "; cancel it first"},
        .if_ended = ", but is too new, or a job or a waiter still needs it",
    };

    selector_build(invocation);
    return change_apply(invocation, &change);
}

static const struct option_row prune_options[] = {
    {"older-than", "D", "only jobs that ended at least this long ago", option_age, FOR_CALL,
     .field = "older_than_ms"},
    {"dry-run", NULL, "say how many jobs would go, and delete none", option_flag, FOR_CALL,
     .field = "dry_run"},
    {0},
};

static const struct option_row cancel_options[] = {
    {"wait", NULL, "return once the running ones have ended", option_flag, FOR_CALL,
     .field = "wait"},
    {0},
};

const struct command cancel_command = {
    .name = "cancel",
    .usage = "JOBS",
    .summary = "Cancel queued jobs and end running ones",
    .details = OWN_JOBS_HELP,
    .example = "execctl cancel -g build --unfinished",
    .options = {cancel_options, selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .change = &cancel_change,
    .run = change_named_jobs,
};

const struct command retry_command = {
    .name = "retry",
    .usage = "JOBS",
    .summary = "Queue jobs again that did not succeed",
    .details = OWN_JOBS_HELP
    "\nIt needs ids, --label, --name or --since. A filter passes over jobs that someone\n"
    "cancelled, unless you give --state cancelled. Jobs keep their ids, holds, times\n"
    "and dependencies, and dependents that were skipped are queued again too.",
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
    .change = &hold_change,
    .run = change_named_jobs,
};

const struct command release_command = {
    .name = "release",
    .usage = "JOBS",
    .summary = "Let held jobs start",
    .details = OWN_JOBS_HELP,
    .example = "execctl release --label backup",
    .options = {selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .change = &release_change,
    .run = change_named_jobs,
};

const struct command prune_command = {
    .name = "prune",
    .usage = "[JOBS] [--older-than D] [--dry-run]",
    .summary = "Forget finished jobs and their output",
    .details = OWN_JOBS_HELP "\nWhat a job or a waiter still needs is kept.",
    .example = "execctl prune --state succeeded --older-than 7d",
    .options = {prune_options, selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .run = prune,
};
