/* The methods that change or forget selected jobs. */

#include <inttypes.h>
#include <signal.h>

#include "api/job_options.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "common/duration.h"

static void release(struct call *call)
{
    call->server->changes_under_way--;
    amendment_free(call->state);
}

/* NULL if there is none. */
static json_t *render_refusal(struct refusal refusal)
{
    static const char *const reasons[STEERING_OUTCOMES] = {
        [STEERING_TOO_LATE] = "has just ended, or is being ended",
        [STEERING_UNKNOWN_ORDER] = "was started by an older version, whose runner cannot do that",
        [STEERING_NO_MAIN_PROCESS] = "has no main process any more",
        [STEERING_IS_SUSPENDED] = "is suspended; continue it instead",
        [STEERING_NOT_PERMITTED] = "has a process that the daemon's user may not signal",
        [STEERING_SHUTTING_DOWN] = "is in a group that is shutting down",
        [STEERING_UNANSWERED] = "has a runner that does not answer, and may yet do as asked",
    };

    if (!refusal.job)
        return NULL;
    return json_sprintf("job %" PRId64 " %s", refusal.job,
                        refusal.outcome < STEERING_OUTCOMES ? reasons[refusal.outcome] : "refused");
}

static void reply(struct call *call)
{
    const struct amendment *amendment = call->state;

    call_reply(call,
               json_pack("{s:I,s:I,s:I,s:o*,s:o*}", "changed", (json_int_t)amendment->changed,
                         "matched", (json_int_t)amendment->matched, "refused",
                         (json_int_t)amendment->refused, "left_skipped",
                         amendment->left_skipped ? json_integer(amendment->left_skipped) : NULL,
                         "reason", render_refusal(amendment->refusal)));
}

static struct amendment *begin(struct call *call)
{
    struct amendment *amendment = call_add_state(call, sizeof(*amendment), release);

    call->server->changes_under_way++;
    amendment->request.kind = call->method->request;
    return amendment;
}

/* If it fails, the call has ended. */
static bool read_selector(struct call *call, json_t *select)
{
    struct amendment *amendment = call->state;

    if (!select && amendment->request.kind != REQUEST_PRUNE)
        return parameters_refuse(call, "select");
    return parameters_selector(call, select, SELECT_TO_CHANGE, &amendment->selector);
}

/* A restart waits for the changes under way, so no long one may begin before it. */
static void send_change(struct call *call)
{
    struct amendment *amendment = call->state;

    if (amendment->request.problem.kind)
        call_fail(call, &amendment->request.problem);
    else if (call->server->restart_is_due && !selector_single_id(&amendment->selector))
        call_refuse(call, PROBLEM_UNAVAILABLE,
                    "the daemon is about to restart; try again in a moment");
    else
        call_send(call, &amendment->request, reply);
}

void amend_state(struct call *call, json_t *parameters)
{
    struct amendment *amendment = begin(call);
    json_t *select = NULL;

    if (amendment->request.kind == REQUEST_RETRY)
        GROUP_STATES_FOREACH(group, call->server->scheduler)
            job_options_note_closed(call, group, &amendment->closed_groups);
    if (parameters_read(call, parameters, OBJECT("select", &select)) && read_selector(call, select))
        send_change(call);
}

void amend_cancel(struct call *call, json_t *parameters)
{
    struct amendment *amendment = begin(call);
    json_t *select = NULL;

    if (parameters_read(call, parameters, OBJECT("select", &select),
                        BOOL("wait", &amendment->awaits_ends)) &&
        read_selector(call, select))
        send_change(call);
}

void amend_signal(struct call *call, json_t *parameters)
{
    struct amendment *amendment = begin(call);
    json_t *select = NULL;

    if (parameters_read(call, parameters, OBJECT("select", &select),
                        INTEGER("signal", &amendment->signal, 1, SIGRTMAX)) &&
        (amendment->signal || parameters_refuse(call, "signal")) && read_selector(call, select))
        send_change(call);
}

static void read_edits(const struct call *call, json_t *set, struct amendment *amendment)
{
    struct problem *problem = &amendment->request.problem;
    const char *name = json_string_value(json_object_get(set, "group"));

    if (!job_options_encode(set, OPTIONS_TO_EDIT, &amendment->options, NULL, problem))
        return;
    if (amendment->options.size == 0)
        problem_set(problem, PROBLEM_INVALID, "the edit changes nothing");
    const struct group_state *group =
        name ? status_group_by_name(call->server->scheduler, name, problem) : NULL;
    AUTO_OPTIONS struct options options;

    options_read(&options, amendment->options.data);
    if (options.first == 1 && !identity_is_admin(call->caller))
        problem_set(problem, PROBLEM_FORBIDDEN, "only an administrator may put jobs first");
    outline_add_outside(&amendment->outline, &options, 0);
    amendment->outline.terminal = identity_terminal(call->caller);
    job_options_note_closed(call, group, &amendment->closed_groups);
    amendment->target_group = group ? group->id : 0;
}

void amend_edit(struct call *call, json_t *parameters)
{
    struct amendment *amendment = begin(call);
    json_t *select = NULL, *set = NULL;

    if (!parameters_read(call, parameters, OBJECT("select", &select), OBJECT("set", &set)) ||
        !read_selector(call, select))
        return;
    read_edits(call, set, amendment);
    send_change(call);
}

void amend_prune(struct call *call, json_t *parameters)
{
    struct amendment *amendment = begin(call);
    json_t *select = NULL;
    int64_t age_ms = 0;

    if (!parameters_read(call, parameters, OBJECT("select", &select),
                         INTEGER("older_than_ms", &age_ms, 0, DURATION_MAX_MS),
                         BOOL("dry_run", &amendment->is_dry_run)) ||
        !read_selector(call, select))
        return;
    amendment->ended_before_ms = age_ms ? clock_wall_ms() - age_ms : NEVER;
    amendment->keeps = amendment->most_matches = amendment->next_end_ms = NEVER;
    send_change(call);
}
