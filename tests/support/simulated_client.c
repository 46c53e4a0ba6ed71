#include "tests/support/simulated_client.h"

#include <stdlib.h>

#include "common/text.h"
#include "scheduler/admin.h"
#include "scheduler/drain.h"
#include "store/job_rows.h"
#include "tests/support/test.h"

struct simulated_call {
    struct request *request; /* of one of these */
    struct submission submission;
    struct amendment amendment;
};

static struct group *group_named(const char *name)
{
    return group_by_name(&simulation.scheduler, name, NULL);
}

static void add_words(struct bytes *words, const char *text)
{
    AUTO_BYTES struct bytes more = {0};

    assert_true(text_split_words(text ? text : "", &more));
    bytes_add(words, more.data, more.size);
}

static void close_group(struct ranges *closed_groups, const char *name)
{
    if (name)
        ranges_add(closed_groups, group_named(name)->state.id, group_named(name)->state.id);
}

static void outline_jobs(struct submission *submission, const struct options *options,
                         int64_t count)
{
    assert_true(outline_add(&submission->outline, options, group_named(options->group)->state.id,
                            count, &submission->request.problem));
}

static void add_job(struct submission *submission, const struct options *shared, const char *words)
{
    size_t start = submission->entries.size;
    AUTO_OPTIONS struct options own;

    add_words(&submission->entries, words);
    strings_add(&submission->entries, "");
    options_read(&own, submission->entries.data + start);
    options_inherit(&own, shared);
    outline_add_outside(&submission->outline, &own, submission->outline.jobs + 1);
    outline_jobs(submission, &own, 1);
}

static void add_jobs(struct submission *submission, const struct submit_call *call)
{
    AUTO_OPTIONS struct options shared;

    options_read(&shared, submission->options.data);
    outline_add_outside(&submission->outline, &shared, 0);
    if (call->jobs) {
        STRINGS_FOREACH(words, call->jobs)
            add_job(submission, &shared, words);
        return;
    }
    for (int64_t i = 0; i < call->items; i++)
        strings_add(&submission->entries, "item");
    outline_jobs(submission, &shared, call->items ? call->items : 1);
}

struct simulated_call *client_submit(const struct submit_call *call)
{
    struct simulated_call *sent = xalloc(sizeof(*sent));
    struct submission *submission = &sent->submission;

    submission->request = (struct request){.kind = REQUEST_SUBMIT, .uid = call->uid};
    submission->context.uid = call->uid;
    submission->form = call->jobs ? FORM_JOBS : call->items ? FORM_ITEMS : FORM_SINGLE;
    submission->max_fails = call->max_fails;
    add_words(&submission->options, "group=default argv=true");
    add_words(&submission->options, call->options);
    close_group(&submission->closed_groups, call->closed_group);
    add_jobs(submission, call);
    scheduler_send(&simulation.scheduler, sent->request = &submission->request);
    return sent;
}

static struct selector selector_of(const struct amend_call *call)
{
    struct selector selector = selector_of_user(call->uid ? call->uid : EVERY_USER);

    if (call->ids.first) {
        ranges_add(&selector.ids, call->ids.first, call->ids.last);
        ranges_add(&selector.unchecked, call->ids.first, call->ids.last);
    }
    if (call->label)
        bytes_add_text(&selector.label, call->label);
    selector.group = call->group ? group_named(call->group)->state.id : 0;
    selector.phases = call->only_queued ? PHASES_QUEUED : PHASES_ALL;
    return selector;
}

struct simulated_call *client_amend(const struct amend_call *call)
{
    struct simulated_call *sent = xalloc(sizeof(*sent));
    struct amendment *amendment = &sent->amendment;
    AUTO_OPTIONS struct options options;

    amendment->request = (struct request){.kind = call->kind, .uid = call->uid};
    amendment->selector = selector_of(call);
    amendment->awaits_ends = call->awaits_ends;
    amendment->ended_before_ms = amendment->next_end_ms = NEVER;
    amendment->keeps = amendment->most_matches = NEVER;
    add_words(&amendment->options, call->options);
    options_read(&options, amendment->options.data);
    outline_add_outside(&amendment->outline, &options, 0);
    amendment->target_group = options.group ? group_named(options.group)->state.id : 0;
    close_group(&amendment->closed_groups, call->closed_group);
    scheduler_send(&simulation.scheduler, sent->request = &amendment->request);
    return sent;
}

struct call_progress client_progress(const struct simulated_call *call)
{
    const struct problem *problem = &call->request->problem;

    return (struct call_progress){
        .has_selected = call->amendment.last_id != 0,
        .has_taken_effect = call->request->durable,
        .first_id = call->submission.ids.first,
        .jobs_refused = call->amendment.refused,
        .is_done = call->request->finished && !problem->kind && !call->request->waits,
        .is_refused = problem->kind != PROBLEM_NONE && !call->request->waits,
        .is_refused_as_cycle = problem->kind && strstr(problem->message, "cycle"),
    };
}

void client_forget(struct simulated_call *call)
{
    submission_free(&call->submission);
    amendment_free(&call->amendment);
    free(call);
}

void client_configure(const char *group, const char *settings)
{
    AUTO_BYTES struct bytes given = {0};

    add_words(&given, settings);
    if (group_named(group))
        admin_set(&simulation.scheduler, group_named(group)->state.id, &given);
    else
        assert_true(admin_add(&simulation.scheduler, group, &given, &(struct problem){0}));
}

void client_pause(const char *group, bool pauses)
{
    (pauses ? admin_pause : admin_resume)(&simulation.scheduler, group_named(group)->state.id,
                                          NULL);
}

void client_shut_down(const char *group, bool keep_queued, int64_t timeout_ms)
{
    drain_request(&simulation.scheduler, group_named(group)->state.id,
                  &(struct shutdown_order){
                      .keep_queued = keep_queued, .quiet_ms = NEVER, .timeout_ms = timeout_ms});
}

bool client_start(const char *group)
{
    return admin_start(&simulation.scheduler, group_named(group)->state.id, &(struct problem){0});
}

struct seen_group client_group(const char *name)
{
    const struct group *group = group_named(name);
    const struct claim *hook = children_for_hooks(group)->claim;
    struct seen_group status = {
        .id = group->state.id,
        .claimed = group->counts.jobs[PHASE_CLAIMED],
        .has_drained = group->drain.closing,
        .has_terminated = group_life(group) == LIFE_TERMINATED,
        .job_of_hook = hook ? hook->job : 0,
    };

    group_count_jobs(group, status.jobs);
    return status;
}

struct job_status client_job(int64_t id)
{
    AUTO_JOB struct job job = {0};
    bool exists = job_rows_load(simulation.store, id, &job);

    return (struct job_status){exists, exists && job.flags & JOB_HELD};
}

/* The scheduler may not know yet that a runner has taken an offer, which is of one slot. */
int client_slots_taken(const char *group, int64_t id)
{
    const struct child *child = children_find_job(group_named(group), id);

    return child ? (int)child->claim->needs.amounts[CAPACITY_CHILDREN] : 1;
}

bool client_sees_suspended(int64_t id)
{
    const struct claim *claim = status_running_job(&simulation.scheduler, 0, id);

    return claim && claim->status.is_suspended;
}

bool client_round_is_under_way(void)
{
    return simulation.scheduler.current;
}

bool client_round_prunes(const struct round *round)
{
    const struct request *request;

    TAILQ_FOREACH(request, &round->requests, link)
        if (request->kind == REQUEST_PRUNE)
            return true;
    return false;
}

int64_t client_next_timer_ms(void)
{
    return simulation.scheduler.check_at_ms - simulation.steady_ms;
}
