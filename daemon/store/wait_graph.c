#include "store/wait_graph.h"

#include <sys/param.h>

#include "scheduler/planner.h"
#include "store/dependencies.h"
#include "store/groups.h"

/* Besides the jobs there are these nodes: one that waits for all the new parents, and the negated
 * id of a job that is to leave its group, for its place in its key's order there. */
#define NEW_PARENTS INT64_MAX

/* A job's edges in order, after one stage for its dependencies of each verdict. */
enum stage {
    STAGE_NEW_PARENTS = VERDICT_BROKEN + 1,
    STAGE_EARLIER_OF_KEY,
    STAGE_JOINER_OF_KEY,
    STAGE_HOLDER_OF_KEY,
    STAGE_COUNT,
};

static bool is_changed(const struct wait_graph *graph, int64_t id)
{
    return id_set_contains(&graph->changed, id);
}

static int64_t future_group(const struct wait_graph *graph, const struct job *job)
{
    return graph->target_group && is_changed(graph, job->id) ? graph->target_group : job->group;
}

void wait_graph_add_change(struct wait_graph *graph, const struct job *job)
{
    struct sql *sql = &graph->joiners;

    id_set_add(&graph->changed, job->id);
    if (job->key.size == 0 || (!graph->revives && future_group(graph, job) == job->group))
        return;
    if (!sql->connection) {
        sqlite3_open(":memory:", &sql->connection);
        sql_script(sql, "CREATE TABLE joiners (grp, uid, key, id, PRIMARY KEY (grp, uid, key, id)) "
                        "WITHOUT ROWID; BEGIN");
    }
    sql_run(sql, "INSERT INTO joiners VALUES (?, ?, ?, ?)", INT(future_group(graph, job)),
            INT(job->uid), BLOB(&job->key), INT(job->id));
}

static int64_t joiner_before(struct wait_graph *graph, const struct job *job)
{
    if (!graph->joiners.connection)
        return 0;
    return sql_integer(&graph->joiners,
                       "SELECT max(id) FROM joiners WHERE grp = ? AND uid = ? AND key = ? "
                       "AND id < ?",
                       INT(job->group), INT(job->uid), BLOB(&job->key), INT(job->id));
}

static int64_t earlier_of_key(struct wait_graph *graph, const struct job *job)
{
    int64_t id =
        sql_integer(&graph->store->sql,
                    "SELECT max((SELECT max(id) FROM jobs INDEXED BY jobs_by_key "
                    "WHERE account = ? AND key = ? AND holds_key = column1 AND id < ? "
                    "AND " SQL_UNFINISHED ")) FROM (VALUES (0), (1))",
                    INT(job_rows_account(graph->store, job)->id), BLOB(&job->key), INT(job->id));
    bool leaves = graph->target_group && graph->target_group != job->group && is_changed(graph, id);

    return leaves ? -id : id;
}

/* Whether the job is to keep its dependency on this parent. */
static bool stays(struct wait_graph *graph, int64_t job, int64_t parent)
{
    return !is_changed(graph, job) ||
           sql_integer(&graph->store->sql,
                       "SELECT 1 FROM dependencies WHERE parent = ? AND child = ? "
                       "AND NOT iif(must_succeed, ?, ?)",
                       INT(parent), INT(job), INT(graph->replaces[AFTER_SUCCESS]),
                       INT(graph->replaces[AFTER_ANY]));
}

/* No job has this id, so an edge to it leads nowhere. */
#define NOWHERE (NEW_PARENTS - 1)

static int64_t next_of_stage(struct wait_graph *graph, const struct job *job,
                             struct search_place *place)
{
    if (place->stage < STAGE_NEW_PARENTS) {
        if (place->stage == VERDICT_UNMET || graph->revives)
            place->cursor = dependencies_next(graph->store, job->id, place->stage, place->cursor);
        place->stage += place->cursor == 0;
        return !place->cursor || stays(graph, job->id, place->cursor) ? place->cursor : NOWHERE;
    }
    enum stage stage = place->stage++;

    if (stage == STAGE_NEW_PARENTS)
        return is_changed(graph, job->id) ? NEW_PARENTS : 0;
    if (job->key.size == 0)
        return 0;
    if (stage == STAGE_HOLDER_OF_KEY)
        return graph->search && !job->holds_key ? job_rows_first_of_key(graph->store, job, true)
                                                : 0;
    return stage == STAGE_EARLIER_OF_KEY ? earlier_of_key(graph, job) : joiner_before(graph, job);
}

static int64_t next_new_parent(const struct wait_graph *graph, struct search_place *place)
{
    const struct range *range = ranges_seek(&graph->new_parents, place->cursor + 1);

    return range ? place->cursor = MAX(range->first, place->cursor + 1) : 0;
}

static bool waits(const struct wait_graph *graph, const struct job *job)
{
    return phase_in(job->phase, graph->search ? PHASES_WAITING : PHASES_UNFINISHED) ||
           (graph->revives && is_changed(graph, job->id));
}

static bool is_stuck(const struct wait_graph *graph, const struct job *job)
{
    const struct stored_group *group = groups_find(graph->store, job->group);

    return stuck_search_calls_stuck(graph->search, job) ||
           (job->phase == PHASE_READY && group && group->planned &&
            planner_is_behind_for_good(&graph->store->round->plan, group->planned, job,
                                       &graph->search->ledger));
}

int64_t wait_graph_next_edge(void *argument, struct search_place *place)
{
    struct wait_graph *graph = argument;
    AUTO_JOB struct job job = {0};
    int64_t next = 0;

    if (place->node == NEW_PARENTS)
        return next_new_parent(graph, place);
    if (!job_rows_load(graph->store, MAX(place->node, -place->node), &job))
        return 0;
    if (place->node < 0)
        return place->stage++ ? 0 : earlier_of_key(graph, &job);
    if (graph->search && is_stuck(graph, &job))
        return job.id;
    job.group = future_group(graph, &job);
    while (waits(graph, &job) && !next && place->stage < STAGE_COUNT)
        next = next_of_stage(graph, &job, place);
    return next;
}

void wait_graph_free(struct wait_graph *graph)
{
    id_set_free(&graph->changed);
    ranges_free(&graph->new_parents);
    sql_close(&graph->joiners);
}
