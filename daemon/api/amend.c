/* The methods that change or forget selected jobs. */
#include <stdlib.h>

#include "api/job_options.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "common/duration.h"

struct amender {
    struct amendment amendment;
    struct call *call;
};

static void finish(struct amender *amender)
{
    const struct amendment *amendment = &amender->amendment;

    amender->call->server->changes_under_way--;
    if (amendment->request.problem.kind)
        call_fail(amender->call, &amendment->request.problem);
    else
        call_reply(
            amender->call,
            json_pack("{s:I,s:I,s:I,s:o*}", "changed", (json_int_t)amendment->changed, "matched",
                      (json_int_t)amendment->matched, "refused", (json_int_t)amendment->refused,
                      "left_skipped",
                      amendment->left_skipped ? json_integer(amendment->left_skipped) : NULL));
    amendment_free(&amender->amendment);
    free(amender);
}

/* It is carried through even if its client has gone. */
static void carry_on(struct request *request)
{
    struct amender *amender = CONTAINER_OF(request, struct amender, amendment.request);

    if (request_is_over(request))
        finish(amender);
    else
        scheduler_send(amender->call->server->scheduler, request);
}

/* If it fails, the call has ended. */
static struct amendment *begin(struct call *call, enum request_kind kind, json_t *select)
{
    struct selector selector;

    if (!select && kind != REQUEST_PRUNE) {
        parameters_refuse(call, "select");
        return NULL;
    }
    if (!parameters_selector(call, select, SELECT_TO_CHANGE, &selector))
        return NULL;
    struct amender *amender = xalloc(sizeof(*amender));
    amender->call = call;
    amender->amendment = (struct amendment){
        .request = {.kind = kind, .uid = call->caller->uid, .stepped = carry_on},
        .selector = selector,
    };
    /* Or the restart might never come. */
    if (call->server->restart_is_due && !selector_single_id(&selector))
        problem_set(&amender->amendment.request.problem, PROBLEM_UNAVAILABLE,
                    "the daemon is about to restart; try again in a moment");
    call->server->changes_under_way++;
    if (kind == REQUEST_RETRY)
        GROUP_STATES_FOREACH(group, call->server->scheduler)
            job_options_note_closed(call, group, &amender->amendment.closed_groups);
    return &amender->amendment;
}

static void amend(struct call *call, json_t *parameters, enum request_kind kind)
{
    json_t *select = NULL;
    struct amendment *amendment;

    if (parameters_read(call, parameters, OBJECT("select", &select)) &&
        (amendment = begin(call, kind, select)))
        carry_on(&amendment->request);
}

void amend_cancel(struct call *call, json_t *parameters)
{
    json_t *select = NULL;
    bool waits = false;
    struct amendment *amendment;

    if (!parameters_read(call, parameters, OBJECT("select", &select), BOOL("wait", &waits)) ||
        !(amendment = begin(call, REQUEST_CANCEL, select)))
        return;
    amendment->awaits_ends = waits;
    carry_on(&amendment->request);
}

void amend_retry(struct call *call, json_t *parameters)
{
    amend(call, parameters, REQUEST_RETRY);
}

void amend_hold(struct call *call, json_t *parameters)
{
    amend(call, parameters, REQUEST_HOLD);
}

void amend_release(struct call *call, json_t *parameters)
{
    amend(call, parameters, REQUEST_RELEASE);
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
    outline_add_outside(&amendment->outline, &options, 0);
    amendment->outline.terminal = identity_terminal(call->caller);
    job_options_note_closed(call, group, &amendment->closed_groups);
    amendment->target_group = group ? group->id : 0;
}

void amend_edit(struct call *call, json_t *parameters)
{
    json_t *select = NULL, *set = NULL;
    struct amendment *amendment;

    if (!parameters_read(call, parameters, OBJECT("select", &select), OBJECT("set", &set)) ||
        !(amendment = begin(call, REQUEST_EDIT, select)))
        return;
    read_edits(call, set, amendment);
    carry_on(&amendment->request);
}

void amend_prune(struct call *call, json_t *parameters)
{
    json_t *select = NULL;
    int64_t age_ms = 0;
    struct amendment *amendment;

    if (!parameters_read(call, parameters, OBJECT("select", &select),
                         INTEGER("older_than_ms", &age_ms, 0, DURATION_MAX_MS)) ||
        !(amendment = begin(call, REQUEST_PRUNE, select)))
        return;
    amendment->ended_before_ms = age_ms ? clock_wall_ms() - age_ms : NEVER;
    amendment->keeps = amendment->most_matches = amendment->next_end_ms = NEVER;
    carry_on(&amendment->request);
}
