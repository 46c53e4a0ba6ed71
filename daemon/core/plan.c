#include "core/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uthash.h>

#include "common/limits.h"

struct plan_key {
    UT_hash_handle hh;
    uint32_t latest; /* ordinal */
    char name[];     /* group:key */
};

static void add_share(struct plan *plan, const struct options *options, int64_t group,
                      int64_t count)
{
    struct share *found = NULL;

    ARRAY_FOREACH(share, plan->shares)
        if (share->group == group)
            found = share;
    if (!found) {
        found = ARRAY_ADD(plan->shares);
        *found = (struct share){.group = group, .ordinal = plan->jobs + 1};
    }
    found->jobs += count;
    if (options->slots > found->slots) {
        found->slots = options->slots;
        found->slots_ordinal = plan->jobs + 1;
    }
}

static void add_key_order(struct plan *plan, const char *key, int64_t group, uint32_t ordinal)
{
    AUTO_FREE char *name = xformat("%" PRId64 ":%s", group, key);
    size_t length = strlen(name);
    struct plan_key *entry;

    HASH_FIND(hh, plan->keys, name, length, entry);
    if (entry) {
        *ARRAY_ADD(plan->edges) = (struct plan_edge){ordinal, entry->latest};
    } else {
        entry = xalloc(sizeof(*entry) + length + 1);
        memcpy(entry->name, name, length + 1);
        HASH_ADD_KEYPTR(hh, plan->keys, entry->name, length, entry);
        plan->key_bytes += sizeof(*entry) + length;
    }
    entry->latest = ordinal;
    plan->has_keys = true;
}

static void add_edges(struct plan *plan, const char *ordinals, uint32_t ordinal)
{
    AUTO_RANGES struct ranges ranges = {0};
    struct problem unused;

    ranges_parse(&ranges, ordinals ? ordinals : "", &unused);
    ARRAY_FOREACH(range, ranges.list) {
        for (int64_t to = range->first; to <= range->last; to++)
            *ARRAY_ADD(plan->edges) = (struct plan_edge){ordinal, (uint32_t)to};
        plan->looks_forward |= range->last >= ordinal;
    }
}

static int64_t length_of(const char *text)
{
    return text ? (int64_t)strlen(text) : 0;
}

bool plan_add(struct plan *plan, const struct options *options, int64_t group, int64_t count,
              struct problem *problem)
{
    uint32_t ordinal = (uint32_t)plan->jobs + 1;

    add_share(plan, options, group, count);
    if (options->key && *options->key)
        add_key_order(plan, options->key, group, ordinal);
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        add_edges(plan, options->after_ordinals[kind], ordinal);
    plan->jobs += count;
    plan->text_bytes += count * (length_of(options->name) + 2 * length_of(options->key) +
                                 2 * length_of(options->label)) +
                        (int64_t)options->argv.size;
    if (plan->edges.count + plan->outside.count > LIMIT_SUBMISSION_DEPENDENCIES)
        return problem_set(problem, PROBLEM_INVALID, "a submission takes at most %d dependencies",
                           LIMIT_SUBMISSION_DEPENDENCIES);
    return true;
}

void plan_add_outside(struct plan *plan, const struct options *options, int64_t ordinal)
{
    AUTO_RANGES struct ranges ids = {0};
    struct problem unused;

    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        ranges_parse(&ids, options->after[kind] ? options->after[kind] : "", &unused);
    ARRAY_FOREACH(range, ids.list)
        *ARRAY_ADD(plan->outside) = (struct outside_dependency){*range, ordinal};
    plan->wants_last |= ids.wants_last;
}

static size_t first_edge(const struct plan *plan, int64_t from)
{
    size_t low = 0, high = plan->edges.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (plan->edges.items[middle].from < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t next_edge(void *graph, struct search_place *place)
{
    const struct plan *plan = graph;

    if (place->stage++ == 0)
        place->cursor = (int64_t)first_edge(plan, place->node);
    size_t index = (size_t)place->cursor++;

    return index < plan->edges.count && plan->edges.items[index].from == place->node
               ? plan->edges.items[index].to
               : 0;
}

bool plan_check_step(struct plan *plan, struct problem *problem)
{
    struct cycle_search *search = &plan->check.search;

    if (!plan->looks_forward || (search->path.count == 0 && plan->check.searched == plan->jobs))
        return false;
    problem->ordinal = search->path.count > 0 ? cycle_search_step(search, next_edge, plan)
                                              : cycle_search_begin(search, ++plan->check.searched);
    if (problem->ordinal)
        return problem_set(problem, PROBLEM_INVALID,
                           "the job would wait for itself: its dependencies%s form a cycle",
                           plan->has_keys ? " and the order of keys" : "");
    const struct search_place *place = search->path.items + search->path.count;

    if (search->path.count < 2 || place[-1].node <= plan->jobs)
        return true;
    problem->ordinal = place[-2].node;
    return problem_set(problem, PROBLEM_INVALID, "no job is at position %" PRId64,
                       place[-1].node - 1);
}

size_t plan_bytes(const struct plan *plan)
{
    return plan->edges.count * sizeof(struct plan_edge) +
           plan->outside.count * sizeof(struct outside_dependency) + plan->key_bytes;
}

void plan_free(struct plan *plan)
{
    struct plan_key *key = plan->keys;

    HASH_CLEAR(hh, plan->keys);
    for (struct plan_key *next; key; key = next) {
        next = key->hh.next;
        free(key);
    }
    cycle_search_free(&plan->check.search);
    free(plan->shares.items);
    free(plan->outside.items);
    free(plan->edges.items);
    *plan = (struct plan){0};
}
