#include "store/claims.h"

#include "store/attempts.h"
#include "store/batches.h"
#include "store/groups.h"
#include "store/moves.h"
#include "store/outputs.h"

/* A job that a resize or a new chooser has left too big takes what there is. */
static int32_t slots_of(const struct stored_group *group, const struct job *job)
{
    int64_t most = group->chooser ? 1 : group->size;

    return job->slots < most ? job->slots : (int32_t)most;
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
        .slots = slots_of(groups_find(store, job->group), job),
        .priority = job->priority,
        .tries = job->tries + !has_started,
        .flags = job->flags,
        .limits = job->limits,
        .submitted_at_ms = job->submitted_at_ms,
    };
    job_rows_load_details(store, job,
                          (struct job_details){.argv = &claim->argv, .context = &claim->context});
    TAILQ_INSERT_TAIL(&round->claims, claim, link);
    return claim;
}

#define HOOK_COLUMNS "id, grp, job, env"

/* The hook's id, or 0 if there is no further row. */
static int64_t add_hook_claim(struct store *store, struct rows *rows, struct round *round)
{
    AUTO_JOB struct job job = {0};

    if (!rows_next(rows))
        return 0;
    struct claim *claim = xalloc(sizeof(*claim));
    TAILQ_INSERT_TAIL(&round->claims, claim, link);
    claim->ticket.id = rows_integer(rows);
    claim->group = rows_integer(rows);
    claim->job = rows_integer(rows);
    claim->queue = QUEUE_HOOKS;
    claim->slots = 1;
    rows_bytes(rows, &claim->env);
    if (!job_rows_load(store, claim->job, &job) || !groups_find(store, claim->group))
        sql_fail_damaged(&store->sql, "the job of an on_finish command is missing");
    claim->submitted_at_ms = job.submitted_at_ms;
    job_rows_load_details(store, &job, (struct job_details){.context = &claim->context});
    return claim->ticket.id;
}

/* The oldest of the first user, from that uid on, who has any. */
static int64_t claim_first_hook(struct store *store, const struct stored_group *group, int64_t uid)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT " HOOK_COLUMNS " FROM hooks INDEXED BY hooks_by_group "
                  "WHERE grp = ? AND claimed = 0 AND uid >= ? ORDER BY uid, id",
                  INT(group->id), INT(uid));

    return add_hook_claim(store, &rows, store->round);
}

static bool take_hook(struct store *store, struct stored_group *group, struct demand *demand)
{
    int64_t id = claim_first_hook(store, group, group->next_hook_uid);

    demand->slots = 0;
    if (!id && !(id = claim_first_hook(store, group, 0)))
        return false;
    sql_run(&store->sql, "UPDATE hooks SET claimed = 1 WHERE id = ?", INT(id));
    group->next_hook_uid = (int64_t)TAILQ_LAST(&store->round->claims, claim_queue)->context.uid + 1;
    return true;
}

static bool first_ready(struct store *store, const struct account *account, int32_t queue,
                        struct job *job)
{
    if (account->jobs[PHASE_READY] == 0)
        return false;
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT " JOB_COLUMNS " FROM jobs INDEXED BY jobs_ready WHERE account = ? "
                  "AND queue = ? AND " SQL_READY " ORDER BY priority DESC, id LIMIT 1",
                  INT(account->id), INT(queue));
    /* A bulk change holds for its whole selection from its first step on. */
    return job_rows_read(store, &rows, job) && !batches_is_stopping(store, job) &&
           !moves_is_pending(store, job,
                             REQUEST_BIT(REQUEST_CANCEL) | REQUEST_BIT(REQUEST_HOLD) |
                                 REQUEST_BIT(REQUEST_EDIT));
}

/* The first ready job of the next user, after the previous one, who has any. */
static bool next_in_turn(struct store *store, const struct stored_group *group,
                         const struct demand *demand, struct job *job)
{
    size_t count = group->accounts.count, start = 0;

    while (start < count && group->accounts.items[start]->uid <= demand->previous_uid)
        start++;
    for (size_t i = 0; i < count; i++)
        if (first_ready(store, group->accounts.items[(start + i) % count], demand->queue, job))
            return true;
    return false;
}

static bool take(struct demand *demand, void *source)
{
    struct store *store = source;
    struct stored_group *group = groups_find(store, demand->group);
    AUTO_JOB struct job job = {0};

    if (!group)
        return false;
    if (demand->queue == QUEUE_HOOKS)
        return group->hooks > 0 && take_hook(store, group, demand);
    /* Nothing passes a job that waits for several children, so it cannot starve. */
    if (!next_in_turn(store, group, demand, &job) || slots_of(group, &job) > demand->slots)
        return false;
    const struct job before = job;
    outputs_clear_next(store, &job);
    moves_apply(store, &before, &job, PHASE_CLAIMED, NULL);
    demand->slots -= add_claim(store, &job, store->round)->slots;
    demand->previous_uid = job.uid;
    return true;
}

void claims_grant(struct store *store)
{
    round_share(store->round, take, store);
}

bool claims_are_wanted(const struct store *store)
{
    ARRAY_FOREACH(demand, store->round->demands) {
        const struct stored_group *group = groups_find(store, demand->group);

        if (group && demand->queue == QUEUE_HOOKS && group->hooks > 0)
            return true;
        for (size_t i = 0; group && i < group->accounts.count; i++)
            if (group->accounts.items[i]->jobs[PHASE_READY] > 0)
                return true;
    }
    return false;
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

static void load_account(struct store *store, const struct account *account, struct round *snapshot)
{
    AUTO_JOB struct job job = {0};
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT " JOB_COLUMNS " FROM jobs INDEXED BY jobs_by_phase "
                  "WHERE account = ? AND phase IN (?, ?)",
                  INT(account->id), INT(PHASE_CLAIMED), INT(PHASE_RUNNING));

    while (job_rows_read(store, &rows, &job))
        load_start(store, add_claim(store, &job, snapshot));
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
