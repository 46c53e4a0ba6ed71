#include "store/edits.h"

#include <inttypes.h>

#include "store/accounts.h"
#include "store/dependencies.h"
#include "store/groups.h"
#include "store/moves.h"
#include "store/walk.h"

/* Every new dependency ends at one of `parents`, so a cycle leads from there to an edited job. */
static bool check_cycles(struct store *store, struct amendment *amendment,
                         const struct ranges *parents)
{
    AUTO_RANGES struct ranges ancestors = {0};
    AUTO_JOB struct job job = {0};

    ARRAY_FOREACH(range, parents->list)
        dependencies_ancestors(store, *range, &ancestors);
    ARRAY_FOREACH(ancestor, ancestors.list) {
        if (!selector_reaches(&amendment->selector, ancestor->first, ancestor->first) ||
            !job_rows_load(store, ancestor->first, &job))
            continue;
        const struct job_facts facts = job_facts(&job);
        if (phase_in(job.phase, PHASES_WAITING) && selector_matches(&amendment->selector, &facts))
            return problem_set(&amendment->request.problem, PROBLEM_INVALID,
                               "job %" PRId64 " would wait for itself: that is a cycle", job.id);
    }
    return true;
}

static int64_t most_selected(struct store *store, const struct selector *selector)
{
    int64_t most = accounts_sum(store, selector, PHASES_WAITING), named = 0;

    ARRAY_FOREACH(range, selector->ids.list)
        named += range->last - range->first + 1;
    if (selector->label.size > 0 && named == 0)
        named = sql_integer(&store->sql, "SELECT count(*) FROM jobs WHERE label = ?",
                            BLOB(&selector->label));
    return named > 0 && named < most ? named : most;
}

bool edits_check(struct store *store, struct amendment *amendment)
{
    AUTO_OPTIONS struct options options;
    AUTO_RANGES struct ranges parents = {0};
    struct problem *problem = &amendment->request.problem;

    options_read(&options, amendment->options.data);
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        ranges_parse(&parents, options.after[kind] ? options.after[kind] : "", problem);
    if (parents.wants_last) {
        amendment->last = walk_last_of(store, amendment->request.uid);
        ranges_add(&parents, amendment->last, amendment->last);
    }
    ARRAY_FOREACH(range, parents.list)
        if (!walk_check_range(store, *range,
                              amendment->request.uid ? amendment->request.uid : EVERY_USER,
                              problem))
            return false;
    ranges_merge(&parents);
    int64_t jobs = most_selected(store, &amendment->selector);
    struct dependency_count count = {0};
    ARRAY_FOREACH(range, parents.list)
        if (!dependencies_check_count(store, *range, jobs, &count, problem) ||
            !walk_check_unpruned(store, *range, problem))
            return false;
    amendment->next_id = store->last_id + 1;
    return check_cycles(store, amendment, &parents);
}

/* Whether, once its row is in the new group, a later job of its key is among its ancestors, or it
 * is among those of an earlier one. */
static bool breaks_key_order(struct store *store, const struct job *job)
{
    AUTO_RANGES struct ranges ancestors = {0};
    struct ranges after[DEPENDENCY_KINDS] = {0};

    /* Keys only point back, so a cycle needs a dependency that points forward. */
    if (!sql_integer(&store->sql, "SELECT 1 FROM dependencies INDEXED BY dependencies_forward "
                                  "WHERE parent > child AND verdict = 0"))
        return false;
    int64_t previous =
        sql_integer(&store->sql,
                    "SELECT max(id) FROM jobs INDEXED BY jobs_by_key WHERE account = ? AND key = ? "
                    "AND id < ? AND " SQL_UNFINISHED,
                    INT(job_rows_account(store, job)->id), BLOB(&job->key), INT(job->id));
    dependencies_ancestors(store, (struct range){previous, previous}, &ancestors);
    dependencies_list(store, job, after);
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++) {
        ARRAY_FOREACH(range, after[kind].list)
            dependencies_ancestors(store, *range, &ancestors);
        ranges_free(&after[kind]);
    }
    ranges_merge(&ancestors);
    return ranges_contain(&ancestors, job->id);
}

static void replace_dependencies(struct store *store, const struct amendment *amendment,
                                 const struct options *options, struct job *job)
{
    const struct dependency_scope scope = {amendment->request.uid, amendment->last,
                                           amendment->next_id};

    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        if (options->after[kind])
            dependencies_drop(store, job, kind);
    dependencies_add(store, job, options, &scope);
    dependencies_count(store, job);
}

bool edits_apply(struct store *store, struct amendment *amendment, struct job *job)
{
    struct problem *problem = &amendment->request.problem;
    AUTO_OPTIONS struct options options;
    AUTO_JOB struct job before = {0};

    options_read(&options, amendment->options.data);
    if (options.label && space_for_submissions(store->space) <= 0)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "the disk of the state folder is full");
    if (!job_rows_load(store, job->id, &before))
        return false;
    options_apply(&options, job, store->round->now_ms);
    bool moves = amendment->target_group && amendment->target_group != job->group;
    if (moves) {
        job->group = amendment->target_group;
        job->lane = LANE_SHARED;
        job->has_turn = false;
    }
    if ((moves || job->slots != before.slots) &&
        !groups_check_slots(groups_find(store, job->group), job->slots, problem))
        return false;
    if (moves && !accounts_check_group_room(groups_find(store, job->group), 1, problem))
        return false;
    job_rows_update_options(store, job);
    if (moves && job->key.size > 0 && breaks_key_order(store, job)) {
        job_rows_update_options(store, &before);
        return problem_set(problem, PROBLEM_INVALID,
                           "job %" PRId64 " would wait for itself in that group: its dependencies "
                           "and the order of its key form a cycle",
                           job->id);
    }
    if (options_have_dependencies(&options))
        replace_dependencies(store, amendment, &options, job);
    moves_apply(store, &before, job, PHASE_AS_FITS, NULL);
    return true;
}
