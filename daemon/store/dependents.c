#include "store/dependents.h"

#include "store/accounts.h"
#include "store/transitions.h"

struct edge {
    int64_t parent, child;
    int64_t must_succeed;
    enum verdict old, new;
};

/* One that is not admitted stays skipped, and the retries under way count it. */
static void revive(struct store *store, struct job *job, const struct ranges *closed_groups)
{
    struct problem refusal = {0};

    if (job_rows_batch_has_failed(store, job))
        problem_set(&refusal, PROBLEM_UNAVAILABLE, "its batch has reached max_fails");
    if (!refusal.kind && !job_rows_name_is_taken(store, job) &&
        accounts_admit(
            store, &(struct arrival){job->group, job->uid, 1, 1, .closed_groups = closed_groups},
            &refusal)) {
        transitions_revive(store, job, closed_groups);
        return;
    }
    transitions_update(store, job);
    ARRAY_FOREACH(each, store->amendments)
        if (refusal.kind && (*each)->request.kind == REQUEST_RETRY && (*each)->changed > 0 &&
            selector_covers_user(&(*each)->selector, job->uid))
            (*each)->left_skipped++;
}

/* Whether an edit may have dropped dependencies of the job that are yet to be deleted. */
static bool may_lose_dependencies(struct store *store, const struct job *job)
{
    return store->has_dependency_changes && space_allows_starts(store->space) &&
           sql_integer(&store->sql, "SELECT 1 FROM dependency_changes WHERE uid IN (0, ?)",
                       INT(job->uid));
}

/* False if it must wait, for a cancel or an edit of the dependent to be carried out. */
static bool update_edge(struct store *store, const struct edge *edge,
                        const struct ranges *closed_groups)
{
    AUTO_JOB struct job job = {0};
    bool exists = job_rows_load(store, edge->child, &job);
    bool breaks = edge->new == VERDICT_BROKEN;
    bool was_broken = job.broken > 0;

    if (exists && (transitions_is_pending(store, &job, REQUEST_BIT(REQUEST_CANCEL)) ||
                   (breaks && may_lose_dependencies(store, &job))))
        return false;
    sql_run(&store->sql,
            "UPDATE OR FAIL dependencies SET verdict = ? "
            "WHERE parent = ? AND child = ? AND must_succeed = ?",
            INT(edge->new), INT(edge->parent), INT(edge->child), INT(edge->must_succeed));
    job.unmet += (edge->new == VERDICT_UNMET) - (edge->old == VERDICT_UNMET);
    job.broken += breaks - (edge->old == VERDICT_BROKEN);
    store->side_effects += exists;
    if (exists && job.phase == PHASE_SKIPPED && job.broken == 0 && was_broken)
        revive(store, &job, closed_groups);
    else if (exists)
        transitions_update(store, &job);
    return true;
}

/* Moves on to the parent's next dependent. */
static bool next_edge(struct store *store, struct edge *edge)
{
    return rows_first(
        sql_query(&store->sql,
                  "SELECT child, must_succeed, verdict, "
                  "judge((SELECT phase FROM jobs WHERE id = ?1), must_succeed) FROM dependencies "
                  "WHERE parent = ?1 AND (child, must_succeed) > (?2, ?3) "
                  "ORDER BY child, must_succeed LIMIT 1",
                  INT(edge->parent), INT(edge->child), INT(edge->must_succeed)),
        TO(edge->child), TO(edge->must_succeed), TO(edge->old), TO(edge->new));
}

static bool next_parent(struct store *store, uint32_t uid, struct edge *edge,
                        struct ranges *closed_groups)
{
    edge->must_succeed = -1;
    return rows_first(sql_query(&store->sql,
                                "SELECT parent, child, closed_groups FROM pending_dependents "
                                "WHERE uid = ? ORDER BY parent LIMIT 1",
                                INT(uid)),
                      TO(edge->parent), TO(edge->child), TO(*closed_groups));
}

void dependents_update(struct store *store, uint32_t uid)
{
    AUTO_RANGES struct ranges closed_groups = {0};
    struct edge edge;

    while (store->has_pending_dependents && next_parent(store, uid, &edge, &closed_groups)) {
        while (next_edge(store, &edge)) {
            if (slice_is_over(store) ||
                (edge.old != edge.new && !update_edge(store, &edge, &closed_groups))) {
                sql_run(&store->sql, "UPDATE pending_dependents SET child = ? WHERE parent = ?",
                        INT(edge.child), INT(edge.parent));
                return;
            }
        }
        sql_run(&store->sql, "DELETE FROM pending_dependents WHERE parent = ?", INT(edge.parent));
    }
}
