#include "store/attempts.h"

#include "store/groups.h"
#include "store/job_rows.h"
#include "store/transitions.h"

static void save(struct store *store, const struct report *report,
                 const struct attempt_record *attempt)
{
    const struct result *result = &attempt->result;

    sql_run(
        &store->sql,
        "REPLACE INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "?, ?, ?, ?)",
        INT(report->job), INT(attempt->number), INT(attempt->state), INT(attempt->child),
        INT(result->started_at_ms), INT(result->finished_at_ms), INT(result->cpu_ms),
        INT(result->peak_memory_kb), INT(result->output_bytes[STREAM_STDOUT]),
        INT(result->output_bytes[STREAM_STDERR]), INT(result->exit_code), INT(result->signal),
        INT(result->stop), INT(result->failed_step), INT(result->launch_error),
        INT(result->output_error), BLOB(&report->partners), STRING(result->leftovers),
        INT(result->lacked_input), INT(result->memory_kill), INT(result->has_no_files),
        INT(result->worker_fault), STRING(result->worker_answer), BLOB(&result->short_output));
}

static const struct attempt_record no_attempt = {.child = -1, .result.exit_code = -1};

static bool load(struct store *store, int64_t job, int32_t number, struct attempt_record *attempt,
                 struct bytes *partners)
{
    struct result *result = &attempt->result;
    AUTO_BYTES struct bytes unwanted = {0};

    *attempt = no_attempt;
    partners = partners ? partners : &unwanted;
    bool exists =
        rows_first(sql_query(&store->sql, "SELECT * FROM attempts WHERE job = ? AND number = ?",
                             INT(job), INT(number)),
                   TO(job), TO(attempt->number), TO(attempt->state), TO(attempt->child),
                   TO(result->started_at_ms), TO(result->finished_at_ms), TO(result->cpu_ms),
                   TO(result->peak_memory_kb), TO(result->output_bytes[STREAM_STDOUT]),
                   TO(result->output_bytes[STREAM_STDERR]), TO(result->exit_code),
                   TO(result->signal), TO(result->stop), TO(result->failed_step),
                   TO(result->launch_error), TO(result->output_error), TO(*partners),
                   TO(result->leftovers), TO(result->lacked_input), TO(result->memory_kill),
                   TO(result->has_no_files), TO(result->worker_fault), TO(result->worker_answer));
    attempt->state %= JOB_STATE_COUNT;
    return exists;
}

bool attempts_load(struct store *store, int64_t job, int32_t number, struct attempt_record *attempt,
                   struct bytes *partners)
{
    *attempt = no_attempt;
    return number > 0 && load(store, job, number, attempt, partners);
}

bool attempts_load_failed_hook(struct store *store, int64_t job, struct attempt_record *attempt)
{
    return load(store, job, 0, attempt, NULL);
}

static struct attempt_record attempt_of(const struct report *report, enum job_state state)
{
    return (struct attempt_record){
        .number = report->ticket.attempt,
        .child = report->ticket.child,
        .state = state,
        .result = report->result,
    };
}

/* A quick job starts and ends within a round, and is then written only once. */
static void start(struct store *store, struct job *job, const struct report *report, bool ends_too)
{
    struct attempt_record attempt = attempt_of(report, JOB_RUNNING);

    attempt.result.exit_code = -1;
    transitions_start(store, job, &attempt);
    if (ends_too)
        return;
    save(store, report, &attempt);
    job_rows_update(store, job);
}

/* For a job that is to wait again, without having used a try. */
static void set_back(struct store *store, struct job *job, const struct attempt_record *attempt)
{
    job->tries -= job->phase == PHASE_RUNNING;
    if (!(job->flags & JOB_CANCEL_ASKED) && job_rows_batch_has_failed(store, job))
        job->flags |= JOB_CANCEL_ASKED | JOB_BATCH_STOPPED;
    transitions_enter(store, job, PHASE_AS_FITS, attempt);
}

static void end(struct store *store, struct job *job, const struct report *report)
{
    const struct attempt_record attempt = attempt_of(report, result_state(&report->result));
    bool retries = report->retry_delay_ms != NO_RETRY && !job_rows_batch_has_failed(store, job);

    if (retries && report->retry_delay_ms > 0) {
        job->due_at_ms = report->result.finished_at_ms + 1 + report->retry_delay_ms;
        job->flags |= JOB_BACKS_OFF | JOB_DUE_IS_DELAY;
    }
    save(store, report, &attempt);
    if (report->result.stop == STOP_REQUEUE)
        set_back(store, job, &attempt);
    else
        transitions_enter(store, job, retries ? PHASE_AS_FITS : phase_of_final_state(attempt.state),
                          &attempt);
}

static void withdraw(struct store *store, struct job *job)
{
    if (job->phase == PHASE_RUNNING) {
        sql_run(&store->sql, "DELETE FROM attempts WHERE job = ? AND number = ?", INT(job->id),
                INT(job->attempts));
        job->attempts--;
    }
    set_back(store, job, NULL);
}

static void save_hook_result(struct store *store, const struct report *report)
{
    const struct attempt_record attempt = attempt_of(report, result_state(&report->result));

    if (attempt.state == JOB_SUCCEEDED)
        sql_run(&store->sql, "DELETE FROM attempts WHERE job = ? AND number = 0", INT(report->job));
    else
        save(store, report, &attempt);
}

static void apply_to_hook(struct store *store, const struct report *report)
{
    struct stored_group *group = groups_find(store, report->group);

    if (report->kind == REPORT_WITHDRAWN) {
        sql_run(&store->sql, "UPDATE hooks SET claimed = 0 WHERE id = ?", INT(report->ticket.id));
    } else if (group) {
        sql_run(&store->sql, "DELETE FROM hooks WHERE id = ?", INT(report->ticket.id));
        if (sqlite3_changes(store->sql.connection) == 0)
            return;
        save_hook_result(store, report);
        group->hooks--;
        group->counts_changed = true;
    }
}

/* The index of the next report on the same attempt, or 0. */
static size_t find_next_report(const struct round *round, size_t index)
{
    const struct ticket ticket = round->reports.items[index].ticket;

    for (size_t later = index + 1; later < round->reports.count; later++)
        if (ticket_equals(round->reports.items[later].ticket, ticket))
            return later;
    return 0;
}

/* `jobs` has a place for each report, which an earlier one may have filled. */
static void apply_to_job(struct store *store, size_t index, struct job *jobs)
{
    const struct report *report = &store->round->reports.items[index];
    size_t next = report->kind == REPORT_STARTED ? find_next_report(store->round, index) : 0;
    struct job *job = &jobs[next ? next : index];

    if (!job->id && !job_rows_load(store, report->ticket.id, job))
        sql_fail_damaged(&store->sql, "a running job is missing");
    if (store->sql.error)
        return;
    if (report->kind == REPORT_STARTED)
        start(store, job, report, next != 0);
    else if (report->kind == REPORT_ENDED)
        end(store, job, report);
    else
        withdraw(store, job);
}

void attempts_apply_reports(struct store *store)
{
    size_t count = store->round->reports.count;
    AUTO_FREE struct job *jobs = xalloc(count * sizeof(*jobs));

    for (size_t index = 0; index < count; index++) {
        if (store->round->reports.items[index].claim_kind == CLAIM_HOOK)
            apply_to_hook(store, &store->round->reports.items[index]);
        else
            apply_to_job(store, index, jobs);
        job_free(&jobs[index]);
    }
}
