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

/* A job in a depth-first search that keeps its path in the nodes, as chains can be very deep. */
struct node {
    uint32_t next_edge;
    uint32_t came_from;
    enum {
        UNSEEN,
        ON_PATH,
        CLEARED
    } mark;
};

/* The ordinal of a job on a cycle that can be reached from `start`, or 0. */
static uint32_t search(const struct plan *plan, struct node *nodes, uint32_t start)
{
    for (uint32_t at = start; at != 0;) {
        struct node *node = &nodes[at];

        node->mark = ON_PATH;
        if (node->next_edge >= plan->edges.count || plan->edges.items[node->next_edge].from != at) {
            node->mark = CLEARED;
            at = node->came_from;
            continue;
        }
        uint32_t to = plan->edges.items[node->next_edge++].to;
        if (nodes[to].mark == ON_PATH)
            return to;
        if (nodes[to].mark == UNSEEN) {
            nodes[to].came_from = at;
            at = to;
        }
    }
    return 0;
}

bool plan_check(const struct plan *plan, struct problem *problem)
{
    if (!plan->looks_forward)
        return true;
    AUTO_FREE struct node *nodes = xalloc((size_t)(plan->jobs + 1) * sizeof(*nodes));
    for (size_t i = plan->edges.count; i-- > 0;) {
        const struct plan_edge *edge = &plan->edges.items[i];

        nodes[edge->from].next_edge = (uint32_t)i;
        if (edge->to > plan->jobs) {
            problem->ordinal = edge->from;
            return problem_set(problem, PROBLEM_INVALID, "no job is at position %" PRIu32,
                               edge->to - 1);
        }
    }
    for (uint32_t start = 1; start <= plan->jobs; start++)
        if (nodes[start].mark == UNSEEN && (problem->ordinal = search(plan, nodes, start)))
            return problem_set(problem, PROBLEM_INVALID,
                               "the job would wait for itself: "
                               "its dependencies%s form a cycle",
                               plan->has_keys ? " and the order of keys" : "");
    return true;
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
    free(plan->shares.items);
    free(plan->outside.items);
    free(plan->edges.items);
    *plan = (struct plan){0};
}
