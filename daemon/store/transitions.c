#include "store/transitions.h"

#include <inttypes.h>

#include "scheduler/planner.h"
#include "store/accounts.h"
#include "store/activity.h"
#include "store/batch_progress.h"
#include "store/claimed.h"
#include "store/groups.h"
#include "store/scheduled_jobs.h"

static bool is_final(const struct job *job)
{
    return phase_in(job->phase, PHASES_FINAL);
}

static bool is_out(const struct job *job)
{
    return phase_in(job->phase, PHASES_OUT);
}

static struct job_facts owned_facts(const struct job *job)
{
    struct job_facts facts = job_facts(job);

    facts.label = xstrdup(facts.label);
    facts.name = xstrdup(facts.name);
    return facts;
}

static void note_change(struct store *store, const struct job *before, const struct job *job,
                        const struct attempt_record *attempt)
{
    bool has_ended = attempt && attempt->state != JOB_RUNNING;
    bool has_booked = attempt && job->resources.size > 0;

    if (before && phase_state(before->phase) == phase_state(job->phase) &&
        before->group == job->group && bytes_equal(&before->label, &job->label))
        return;
    *ARRAY_ADD(store->round->changes) = (struct change){
        .before = before ? owned_facts(before) : (struct job_facts){0},
        .after = owned_facts(job),
        .at_ms = !attempt    ? store->round->now_ms
                 : has_ended ? attempt->result.finished_at_ms
                             : attempt->result.started_at_ms,
        .child = attempt ? attempt->child : -1,
        .exit_code = has_ended ? attempt->result.exit_code : -1,
        .signal = has_ended ? attempt->result.signal : 0,
        .resources = has_booked ? bytes_copy(&job->resources) : (struct bytes){0},
        .devices = has_booked ? bytes_copy(&job->devices) : (struct bytes){0},
    };
}

/* Sets the phase and the fields that go with it. */
static void enter(struct store *store, struct job *job, enum phase phase,
                  const struct attempt_record *attempt)
{
    struct stored_group *group = groups_find(store, job->group);

    job->phase = phase == PHASE_AS_FITS ? job_waiting_phase(job) : phase;
    if (job->phase == PHASE_READY) {
        job->queue = group->planned ? planner_choose_queue(group->planned, job) : QUEUE_SHARED;
        group->top_priority =
            job->priority > group->top_priority ? job->priority : group->top_priority;
    } else if (job->phase != PHASE_CLAIMED) {
        job->queue = QUEUE_SHARED;
    }
    if (!is_final(job))
        job->finished_at_ms = 0;
    else if (!job->finished_at_ms)
        job->finished_at_ms = attempt ? attempt->result.finished_at_ms : store->round->now_ms;
    if (is_final(job))
        activity_note(store, job->id, job->finished_at_ms);
    job->holds_key &= !is_final(job);
    if (job->due_at_ms && job->due_at_ms < store->next_due_ms)
        store->next_due_ms = job->due_at_ms;
    accounts_count(job_rows_account(store, job), job->phase, 1);
}

/* False if the job is claimed or running, and so keeps what it has. */
static bool set_key_holder(struct store *store, int64_t id, bool holds_key)
{
    AUTO_JOB struct job job = {0};

    if (!job_rows_load(store, id, &job) || is_out(&job))
        return false;
    job.holds_key = holds_key;
    store->side_effects++;
    transitions_enter(store, &job, PHASE_AS_FITS, NULL);
    return true;
}

/* Gives a key to its lowest unfinished id, unless another is running with it. */
static void settle_key(struct store *store, const struct job *job)
{
    int64_t next = job_rows_first_of_key(store, job, false);
    int64_t holder = next ? job_rows_first_of_key(store, job, true) : 0;

    if (next && (!holder || (next < holder && set_key_holder(store, holder, false))))
        set_key_holder(store, next, true);
}

static void queue_dependents(struct store *store, const struct job *job,
                             const struct ranges *closed_groups)
{
    AUTO_BYTES struct bytes text = {0};

    if (job->id > store->last_parent ||
        !sql_integer(&store->sql, "SELECT 1 FROM dependencies WHERE parent = ?", INT(job->id)))
        return;
    ranges_format(closed_groups, &text);
    sql_run(&store->sql,
            "INSERT INTO pending_dependents VALUES (?1, 0, ?2, ?3) ON CONFLICT DO UPDATE "
            "SET child = 0, uid = ?2, closed_groups = ifnull(?3, closed_groups)",
            INT(job->id), INT(job->uid), BLOB(&text));
    store->has_pending_dependents = true;
}

static void add_variable(struct bytes *env, const char *name, int64_t value, bool is_set)
{
    bytes_format(env, "EXECGROUP_%s=", name);
    if (is_set)
        bytes_format(env, "%" PRId64, value);
    bytes_add(env, "", 1);
}

static void queue_hook(struct store *store, const struct job *job,
                       const struct attempt_record *attempt)
{
    struct stored_group *group = groups_find(store, job->group);
    const struct attempt_record none = {.child = -1, .result.exit_code = -1};
    AUTO_BYTES struct bytes env = {0};

    if (group->state.settings.on_finish.size == 0)
        return;
    attempt = attempt ? attempt : &none;
    bytes_format(&env, "EXECGROUP_STATE=%s%cEXECGROUP_LABEL=%s%c",
                 job_state_name(phase_state(job->phase)), '\0', bytes_text(&job->label), '\0');
    add_variable(&env, "EXIT_CODE", attempt->result.exit_code, attempt->result.exit_code >= 0);
    add_variable(&env, "SIGNAL", attempt->result.signal, attempt->result.signal != 0);
    add_variable(&env, "CHILD", attempt->child, attempt->child >= 0);
    add_variable(&env, "ATTEMPT", job->attempts, true);
    sql_run(&store->sql, "INSERT INTO hooks VALUES (NULL, ?, ?, 0, ?, ?)", INT(group->state.id),
            INT(job->id), BLOB(&env), INT(job->uid));
    group->hooks++;
}

static void count_failure(struct store *store, const struct job *job)
{
    if (!(job->flags & JOB_COUNTS_FAILS) ||
        (job->phase != PHASE_FAILED && job->phase != PHASE_TIMED_OUT))
        return;
    sql_run(&store->sql,
            "UPDATE batches SET fails = fails + 1, stopping = fails + 1 >= max_fails WHERE id = ?",
            INT(job->batch));
    store->has_stopping_batches = true;
}

static void follow_end(struct store *store, const struct job *job,
                       const struct attempt_record *attempt)
{
    queue_dependents(store, job, &(struct ranges){0});
    queue_hook(store, job, attempt);
    count_failure(store, job);
}

void transitions_create(struct store *store, struct job *job, const struct job_command *command)
{
    const char *name = command->name && *command->name ? command->name : command->unique;

    if (name && *name)
        bytes_add_text(&job->name, name);
    job->queue = QUEUE_SHARED;
    job->holds_key = job->key.size > 0 && !job_rows_first_of_key(store, job, true);
    enter(store, job, PHASE_AS_FITS, NULL);
    job_rows_insert(store, job, command);
    activity_note(store, job->id, job->submitted_at_ms);
    batch_progress_count(store, NULL, job, NULL);
    note_change(store, NULL, job, NULL);
    for (int i = 1; command->is_run && i < JOB_RUN_LENGTH; i++) {
        job->id++;
        accounts_count(job_rows_account(store, job), job->phase, 1);
        note_change(store, NULL, job, NULL);
    }
    activity_note(store, job->id, job_facts(job).active_at_ms);
    if (is_final(job))
        follow_end(store, job, NULL);
}

static void move(struct store *store, const struct job *before, struct job *job, enum phase phase,
                 const struct attempt_record *attempt)
{
    accounts_count(job_rows_account(store, before), before->phase, -1);
    enter(store, job, phase, attempt);
    if (!phase_may_follow(before->phase, job->phase))
        sql_fail_damaged(&store->sql, "a job is not in the state that it should be in");
    note_change(store, before, job, attempt);
    batch_progress_count(store, before, job, attempt);
}

void transitions_claim(struct store *store, struct job *job)
{
    const struct job before = *job;

    move(store, &before, job, PHASE_CLAIMED, NULL);
    claimed_note(store, job);
}

void transitions_start(struct store *store, struct job *job, const struct attempt_record *attempt)
{
    const struct job before = *job;

    job->attempts++;
    job->tries++;
    move(store, &before, job, PHASE_RUNNING, attempt);
}

void transitions_apply(struct store *store, const struct job *before, struct job *job,
                       enum phase phase, const struct attempt_record *attempt)
{
    move(store, before, job, phase, attempt);
    job_rows_update(store, job);

    bool ended_or_revived = is_final(before) != is_final(job);
    if (job->key.size > 0 && before->group != job->group)
        settle_key(store, before);
    if (job->key.size > 0 &&
        (ended_or_revived || before->group != job->group || (is_out(before) && !is_out(job))))
        settle_key(store, job);
    if (ended_or_revived && job->flags & JOB_SCHEDULED)
        scheduled_jobs_note_move(store, job);
    if (ended_or_revived && is_final(job))
        follow_end(store, job, attempt);
}

void transitions_enter(struct store *store, struct job *job, enum phase phase,
                       const struct attempt_record *attempt)
{
    const struct job before = *job;

    transitions_apply(store, &before, job, phase, attempt);
}

void transitions_update(struct store *store, struct job *job)
{
    transitions_enter(store, job, phase_in(job->phase, PHASES_WAITING) ? PHASE_AS_FITS : job->phase,
                      NULL);
}

void transitions_revive(struct store *store, struct job *job, const struct ranges *closed_groups)
{
    transitions_enter(store, job, PHASE_AS_FITS, NULL);
    queue_dependents(store, job, closed_groups);
}

bool transitions_is_pending(const struct store *store, const struct job *job, uint32_t kinds)
{
    ARRAY_FOREACH(each, store->amendments)
        if (REQUEST_BIT((*each)->request.kind) & kinds && amendment_is_pending(*each, job))
            return true;
    return false;
}

void transitions_cancel(struct store *store, struct job *job, uint32_t extra_flags)
{
    job->flags |= JOB_CANCEL_ASKED | extra_flags;
    transitions_enter(store, job, is_out(job) ? job->phase : PHASE_AS_FITS, NULL);
    if (is_out(job))
        *ARRAY_ADD(store->round->cancels) = (struct job_address){job->group, job->id};
}
