#include "store/claims.h"

#include "scheduler/planner.h"
#include "store/attempts.h"
#include "store/batches.h"
#include "store/claimed.h"
#include "store/groups.h"
#include "store/outputs.h"
#include "store/transitions.h"

static void load_command(struct store *store, const struct job *job, struct claim *claim,
                         struct claim *previous)
{
    claim->batch = job_rows_is_like_its_batch(store, job) ? job->batch : 0;
    bool shares = previous && claim->batch && claim->batch == previous->batch;

    if (shares)
        claim_share_context(claim, previous);
    job_rows_load_details(store, job,
                          (struct job_details){.argv = &claim->argv,
                                               .context = shares ? NULL : &claim->context,
                                               .item = claim->worker ? &claim->item : NULL});
}

static struct claim *add_claim(struct store *store, const struct job *job, struct round *round)
{
    struct claim *claim = xalloc(sizeof(*claim));
    bool has_started = job->phase == PHASE_RUNNING;

    *claim = (struct claim){
        .ticket = {.id = job->id, .attempt = job->attempts + !has_started, .child = ANY_CHILD},
        .job = job->id,
        .group = job->group,
        .queue = job->queue,
        .needs = needs_of_job(&round->plan.ledger, job),
        .resources = bytes_copy(&job->resources),
        .devices = bytes_copy(&job->devices),
        .priority = job->priority,
        .tries = job->tries + !has_started,
        .flags = job->flags,
        .limits = job->limits,
        .worker = job_rows_worker(store, job),
        .submitted_at_ms = job->submitted_at_ms,
    };
    claim->limits.timeout_ms =
        job_limits_resolve(job->limits, group_state_limits(&groups_find(store, job->group)->state))
            .timeout_ms;
    if (claim->needs.gpu_parts)
        needs_add_devices(&claim->needs, bytes_text(&job->devices));
    load_command(store, job, claim, TAILQ_LAST(&round->claims, claim_queue));
    TAILQ_INSERT_TAIL(&round->claims, claim, link);
    return claim;
}

#define HOOK_COLUMNS "id, grp, job, env"

/* False if there is no further row. */
static bool add_hook_claim(struct store *store, struct rows *rows, struct round *round)
{
    AUTO_JOB struct job job = {0};

    if (!rows_next(rows))
        return false;
    struct claim *claim = xalloc(sizeof(*claim));
    TAILQ_INSERT_TAIL(&round->claims, claim, link);
    claim->ticket.id = rows_integer(rows);
    claim->group = rows_integer(rows);
    claim->job = rows_integer(rows);
    claim->queue = QUEUE_HOOKS;
    claim->kind = CLAIM_HOOK;
    claim->needs = needs_of_hook(claim->group);
    rows_bytes(rows, &claim->env);
    if (!job_rows_load(store, claim->job, &job) || !groups_find(store, claim->group))
        sql_fail_damaged(&store->sql, "the job of an on_finish command is missing");
    claim->submitted_at_ms = job.submitted_at_ms;
    job_rows_load_details(store, &job, (struct job_details){.context = &claim->context});
    claim->context.input = (struct stored_input){0};
    return true;
}

static bool first_hook(struct store *store, int64_t group, int64_t uid, struct candidate *candidate)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT id, uid FROM hooks INDEXED BY hooks_by_group "
                  "WHERE grp = ? AND claimed = 0 AND uid >= ? ORDER BY uid, id",
                  INT(group), INT(uid));

    if (!rows_next(&rows))
        return false;
    *candidate = (struct candidate){rows_integer(&rows), .needs = needs_of_hook(group)};
    candidate->uid = (uint32_t)rows_integer(&rows);
    return true;
}

static void take_hook(struct store *store, int64_t id)
{
    sql_run(&store->sql, "UPDATE hooks SET claimed = 1 WHERE id = ?", INT(id));
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT " HOOK_COLUMNS " FROM hooks WHERE id = ?", INT(id));

    add_hook_claim(store, &rows, store->round);
}

/* A bulk change holds for its whole selection from its first step on. */
static bool is_being_changed(struct store *store, const struct job *job)
{
    return batches_is_stopping(store, job) ||
           transitions_is_pending(store, job,
                                  REQUEST_BIT(REQUEST_CANCEL) | REQUEST_BIT(REQUEST_HOLD) |
                                      REQUEST_BIT(REQUEST_EDIT));
}

struct source {
    struct store *store;
    struct job job; /* the latest that was read, as it is most often the next to be taken */
    /* While `account` is set, the query stands at `job`, which has this shape. */
    struct rows rows;
    const struct account *account;
    int32_t shape;
};

/* A line is most often read on from the job that was just taken, and that needs no new search. */
static bool read_ready(struct source *source, const struct account *account, int32_t queue,
                       int32_t shape)
{
    if (source->account != account || source->job.queue != queue || source->shape != shape ||
        source->job.phase != PHASE_CLAIMED) {
        rows_close(&source->rows);
        source->rows = sql_query(
            &source->store->sql,
            "SELECT " JOB_COLUMNS ", shape FROM jobs INDEXED BY jobs_ready WHERE account = ? "
            "AND queue = ? AND shape >= ? AND " SQL_READY " AND NOT is_claimed(id) "
            "ORDER BY shape, priority DESC, id",
            INT(account->id), INT(queue), INT(shape));
    }
    source->account = job_rows_read(source->store, &source->rows, &source->job) ? account : NULL;
    if (source->account)
        source->shape = (int32_t)rows_integer(&source->rows);
    return source->account;
}

/* Reads the first job of the lowest shape from `shape` on. */
static bool first_ready(struct source *source, const struct account *account, int32_t queue,
                        int32_t shape)
{
    for (; account->jobs[PHASE_READY] > 0 && read_ready(source, account, queue, shape);
         shape = source->shape + 1)
        if (!is_being_changed(source->store, &source->job))
            return true;
    return false;
}

static bool first(void *argument, int64_t id, int32_t queue, int64_t line,
                  struct candidate *candidate)
{
    struct source *source = argument;
    const struct stored_group *group = groups_find(source->store, id);
    int64_t uid = line / LINES_PER_USER;

    if (group && queue == QUEUE_HOOKS)
        return group->hooks > 0 && first_hook(source->store, id, uid, candidate);
    for (size_t i = 0; group && group->queued > 0 && i < group->accounts.count; i++) {
        const struct account *account = group->accounts.items[i];

        int32_t shape = SHAPE_LOWEST + (account->uid == uid ? (int32_t)(line % LINES_PER_USER) : 0);

        if (account->uid < uid || !first_ready(source, account, queue, shape))
            continue;
        source->job.worker = job_rows_worker(source->store, &source->job);
        *candidate = planner_candidate(&source->store->round->plan, &source->job, source->shape);
        return true;
    }
    return false;
}

/* It is stored with the claim, so that a later daemon books the same. */
static void store_booking(struct store *store, struct job *job, const struct needs *needs)
{
    uint32_t stored_flags = job->flags;

    job->flags &= ~(uint32_t)JOB_CLAIMED_REMOTE;
    job->flags |= job->resources.size && !needs_book_resources(needs) ? JOB_CLAIMED_REMOTE : 0;
    if (!needs->gpu_parts && job->devices.size == 0 && job->flags == stored_flags)
        return;
    bytes_clear(&job->devices);
    NEEDS_FOREACH(need, needs)
        if (need.kind == CAPACITY_GPU)
            bytes_format(&job->devices, "%s%s", job->devices.size ? "," : "",
                         ledger_row(&store->round->plan.ledger, 0, need).name);
    job_rows_update_booking(store, job);
}

static void take(void *argument, const struct candidate *candidate)
{
    struct source *source = argument;
    struct store *store = source->store;
    struct job *job = &source->job;

    if (candidate->needs.child == QUEUE_HOOKS) {
        take_hook(store, candidate->id);
        return;
    }
    if (job->id != candidate->id) {
        source->account = NULL;
        if (!job_rows_load(store, candidate->id, job))
            return;
    }
    store_booking(store, job, &candidate->needs);
    outputs_clear_next(store, job);
    transitions_claim(store, job);
    add_claim(store, job, store->round);
}

void claims_grant(struct store *store)
{
    struct source source = {.store = store};

    planner_run(&store->round->plan, &(struct candidates){first, take, &source});
    rows_close(&source.rows);
    job_free(&source.job);
}

static void recall(struct store *store, int64_t id)
{
    AUTO_JOB struct job job = {0};

    if (!job_rows_load(store, id, &job) || job.phase != PHASE_READY)
        sql_fail_damaged(&store->sql, "a claimed job is missing");
    job.phase = PHASE_CLAIMED;
    claimed_note(store, &job);
}

void claims_recall(struct store *store)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT ids FROM tallies WHERE ids IS NOT NULL");
    AUTO_RANGES struct ranges ids = {0};

    while (rows_read(&rows, TO(ids)))
        ARRAY_FOREACH(range, ids.list)
            for (int64_t id = range->first; id <= range->last && !store->sql.error; id++)
                recall(store, id);
}

static void load_start(struct store *store, struct claim *claim)
{
    AUTO_BYTES struct bytes partners = {0};
    struct attempt_record attempt;
    struct problem unused;

    if (!attempts_load(store, claim->job, claim->ticket.attempt, &attempt, &partners))
        return;
    claim->started_at_ms = attempt.result.started_at_ms;
    claim->ticket.child = attempt.child;
    ranges_parse(&claim->partners, bytes_text(&partners), &unused);
}

static void load_claim(struct store *store, const struct job *job, struct round *snapshot)
{
    ledger_set_limit(&snapshot->plan.ledger, CAPACITY_CHILDREN, job->group, NEVER)->is_remote =
        job->flags & JOB_CLAIMED_REMOTE;
    load_start(store, add_claim(store, job, snapshot));
}

static void load_account(struct store *store, const struct account *account, struct round *snapshot)
{
    AUTO_JOB struct job job = {0};
    AUTO_ROWS struct rows rows = sql_query(&store->sql, "SELECT " JOB_COLUMNS " " SQL_IN_PHASE,
                                           INT(account->id), INT(PHASE_RUNNING));

    for (int64_t id = 0; (id = claimed_seek(store, account, id + 1, false));)
        load_claim(store, claimed_find(store, id), snapshot);
    while (job_rows_read(store, &rows, &job))
        load_claim(store, &job, snapshot);
}

void claims_load(struct store *store, struct round *snapshot)
{
    ARRAY_FOREACH(account, store->accounts)
        if ((*account)->jobs[PHASE_CLAIMED] + (*account)->jobs[PHASE_RUNNING] > 0)
            load_account(store, *account, snapshot);
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT " HOOK_COLUMNS " FROM hooks WHERE claimed = 1");
    while (add_hook_claim(store, &rows, snapshot))
        ;
}
