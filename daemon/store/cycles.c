#include "store/cycles.h"

#include <inttypes.h>

#include "store/dependencies.h"
#include "store/job_scan.h"
#include "store/wait_graph.h"

/* How many of a job's broken dependencies a retry brings back. */
struct retried_parents {
    UT_hash_handle hh;
    int64_t job, count;
};

struct cycle_check {
    struct wait_graph graph;
    struct cycle_search search;
    struct id_set selected;
    struct retried_parents *retried_parents;
    ARRAY(int64_t) jobs; /* those that are to change */
    bool has_selected;
    size_t expanded, searched; /* of `jobs` */
    int64_t cursor;
};

static void check_free(struct cycle_check *check)
{
    HASH_FREE_ALL(check->retried_parents, free);
    id_set_free(&check->selected);
    wait_graph_free(&check->graph);
    cycle_search_free(&check->search);
    free(check->jobs.items);
    free(check);
}

static bool changes_waits(const struct amendment *amendment)
{
    AUTO_OPTIONS struct options options;

    options_read(&options, amendment->options.data);
    return amendment->request.kind == REQUEST_RETRY || amendment->target_group ||
           options_have_dependencies(&options);
}

/* Keys only point back, so a cycle needs a dependency that points forward. */
static bool may_make_cycle(struct store *store, const struct amendment *amendment)
{
    return amendment->outline.outside.count > 0 ||
           sql_integer(&store->sql, "SELECT 1 FROM dependencies INDEXED BY dependencies_forward "
                                    "WHERE parent > child");
}

/* A check holds only while nothing else changes what the same user's jobs wait for. */
static bool has_conflict(const struct store *store, const struct amendment *own, bool needs_check)
{
    ARRAY_FOREACH(other, store->amendments)
        if ((*other)->is_changing_waits && !request_is_over(&(*other)->request) &&
            (needs_check || (*other)->check) &&
            (own->selector.uid == EVERY_USER ||
             selector_covers_user(&(*other)->selector, own->selector.uid)))
            return true;
    return false;
}

static struct cycle_check *check_new(struct store *store, const struct amendment *amendment)
{
    struct cycle_check *check = xalloc(sizeof(*check));
    struct wait_graph *graph = &check->graph;
    AUTO_OPTIONS struct options options;

    options_read(&options, amendment->options.data);
    graph->store = store;
    graph->revives = amendment->request.kind == REQUEST_RETRY;
    graph->target_group = amendment->target_group;
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        graph->replaces[kind] = options.after[kind] != NULL;
    ARRAY_FOREACH(outside, amendment->outline.outside)
        ranges_add(&graph->new_parents, outside->ids.first, outside->ids.last);
    ranges_merge(&graph->new_parents);
    return check;
}

static bool begin(struct store *store, struct amendment *amendment)
{
    if (!dependencies_are_settled(store, amendment->selector.uid))
        return false;
    bool needs_check = may_make_cycle(store, amendment);

    if (has_conflict(store, amendment, needs_check))
        return false;
    amendment->is_changing_waits = true;
    amendment->check = needs_check ? check_new(store, amendment) : NULL;
    amendment->free_check = check_free;
    return true;
}

static void add_change(struct cycle_check *check, const struct job *job)
{
    wait_graph_add_change(&check->graph, job);
    *ARRAY_ADD(check->jobs) = job->id;
}

static bool add_selected(struct store *store, struct amendment *amendment)
{
    struct cycle_check *check = amendment->check;
    AUTO_SCAN struct job_scan scan = {store, &amendment->selector, amendment_phases(amendment),
                                      .at = check->cursor, .until = amendment->last_id};

    while (job_scan_next(&scan)) {
        if (!amendment_applies(amendment, &scan.job))
            continue;
        id_set_add(&check->selected, scan.job.id);
        if (scan.job.broken == 0)
            add_change(check, &scan.job);
    }
    /* A job may have failed since the check began, and its dependents must know. */
    check->has_selected =
        scan.is_complete && dependencies_are_settled(store, amendment->selector.uid);
    check->cursor = check->has_selected ? 0 : scan.at;
    return check->has_selected;
}

/* Counts one more of its broken dependencies as retried. True if that was the last. */
static bool count_retried_parent(struct cycle_check *check, const struct job *job)
{
    struct retried_parents *entry;

    if (job->broken <= 1)
        return true;
    HASH_FIND(hh, check->retried_parents, &job->id, sizeof(job->id), entry);
    if (!entry) {
        entry = xalloc(sizeof(*entry));
        entry->job = job->id;
        HASH_ADD(hh, check->retried_parents, job, sizeof(entry->job), entry);
    }
    return ++entry->count >= job->broken;
}

/* A job with broken dependencies comes back only if the retry brings back all of those. */
static void follow_parent(struct store *store, struct cycle_check *check, int64_t parent,
                          int64_t id)
{
    AUTO_JOB struct job job = {0};

    if (!id_set_contains(&check->graph.changed, id) && job_rows_load(store, id, &job) &&
        (job.phase == PHASE_SKIPPED || id_set_contains(&check->selected, id)) &&
        sql_integer(&store->sql,
                    "SELECT 1 FROM dependencies WHERE parent = ? AND child = ? AND must_succeed",
                    INT(parent), INT(id)) &&
        count_retried_parent(check, &job))
        add_change(check, &job);
}

static bool add_revived(struct store *store, struct cycle_check *check)
{
    while (check->graph.revives && check->expanded < check->jobs.count) {
        if (slice_is_over(store))
            return false;
        check->cursor = sql_integer(
            &store->sql, "SELECT min(child) FROM dependencies WHERE parent = ? AND child > ?",
            INT(check->jobs.items[check->expanded]), INT(check->cursor));
        check->expanded += check->cursor == 0;
        if (check->cursor)
            follow_parent(store, check, check->jobs.items[check->expanded], check->cursor);
    }
    return true;
}

static bool search(struct store *store, struct cycle_check *check, struct problem *problem)
{
    while (check->search.path.count > 0 || check->searched < check->jobs.count) {
        if (slice_is_over(store))
            return false;
        if (check->search.path.count > 0
                ? cycle_search_step(&check->search, wait_graph_next_edge, &check->graph)
                : cycle_search_begin(&check->search, check->jobs.items[check->searched++]))
            return problem_set(problem, PROBLEM_INVALID,
                               "job %" PRId64 " would wait for itself: dependencies, with the "
                               "order of keys, would form a cycle",
                               check->jobs.items[check->searched - 1]);
    }
    return !check->graph.joiners.error ||
           problem_set(problem, PROBLEM_UNAVAILABLE, "cannot check for cycles: %s",
                       check->graph.joiners.cause);
}

bool cycles_check(struct store *store, struct amendment *amendment)
{
    if (!amendment->is_changing_waits && changes_waits(amendment) && !begin(store, amendment))
        return false;
    struct cycle_check *check = amendment->check;

    return !check ||
           ((check->has_selected || add_selected(store, amendment)) && add_revived(store, check) &&
            search(store, check, &amendment->request.problem));
}

bool cycles_cover(const struct amendment *amendment, int64_t job)
{
    const struct cycle_check *check = amendment->check;

    return !check || id_set_contains(&check->selected, job) ||
           id_set_contains(&check->graph.changed, job);
}
