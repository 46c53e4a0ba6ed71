#include "model/outline.h"

#include <inttypes.h>

#include "common/limits.h"
#include "model/hash_table.h"

struct outline_key {
    UT_hash_handle hh;
    uint32_t latest; /* ordinal */
    char name[];     /* group:key */
};

static void add_share(struct outline *outline, const struct options *options, int64_t group,
                      int64_t count)
{
    struct share *found = NULL;

    ARRAY_FOREACH(share, outline->shares)
        if (share->group == group)
            found = share;
    if (!found) {
        found = ARRAY_ADD(outline->shares);
        *found = (struct share){.group = group, .ordinal = outline->jobs + 1};
    }
    found->jobs += count;
    if (options->slots > found->slots) {
        found->slots = options->slots;
        found->slots_ordinal = outline->jobs + 1;
    }
}

static void add_key_order(struct outline *outline, const char *key, int64_t group, uint32_t ordinal)
{
    AUTO_FREE char *name = xformat("%" PRId64 ":%s", group, key);
    size_t length = strlen(name);
    struct outline_key *entry;

    HASH_FIND(hh, outline->keys, name, length, entry);
    if (entry) {
        *ARRAY_ADD(outline->edges) = (struct outline_edge){ordinal, entry->latest};
    } else {
        entry = xalloc(sizeof(*entry) + length + 1);
        memcpy(entry->name, name, length + 1);
        HASH_ADD_KEYPTR(hh, outline->keys, entry->name, length, entry);
        outline->key_bytes += sizeof(*entry) + length;
    }
    entry->latest = ordinal;
    outline->has_keys = true;
}

static void add_edges(struct outline *outline, const char *ordinals, uint32_t ordinal)
{
    AUTO_RANGES struct ranges ranges = {0};

    ranges_add_text(&ranges, ordinals);
    ARRAY_FOREACH(range, ranges.list) {
        for (int64_t to = range->first; to <= range->last; to++)
            *ARRAY_ADD(outline->edges) = (struct outline_edge){ordinal, (uint32_t)to};
        outline->looks_forward |= range->last >= ordinal;
    }
}

static int64_t length_of(const char *text)
{
    return text ? (int64_t)strlen(text) : 0;
}

bool outline_add(struct outline *outline, const struct options *options, int64_t group,
                 int64_t count, struct problem *problem)
{
    uint32_t ordinal = (uint32_t)outline->jobs + 1;

    add_share(outline, options, group, count);
    if (options->key && *options->key)
        add_key_order(outline, options->key, group, ordinal);
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        add_edges(outline, options->after_ordinals[kind], ordinal);
    outline->jobs += count;
    outline->text_bytes += count * (length_of(options->name) + 2 * length_of(options->key) +
                                    2 * length_of(options->label)) +
                           (int64_t)options->argv.size;
    if (outline->edges.count + outline->outside.count > LIMIT_SUBMISSION_DEPENDENCIES)
        return problem_set(problem, PROBLEM_INVALID, "a submission takes at most %d dependencies",
                           LIMIT_SUBMISSION_DEPENDENCIES);
    return true;
}

void outline_add_outside(struct outline *outline, const struct options *options, int64_t ordinal)
{
    AUTO_RANGES struct ranges ids = {0};

    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        ranges_add_text(&ids, options->after[kind]);
    ARRAY_FOREACH(range, ids.list)
        *ARRAY_ADD(outline->outside) = (struct outside_dependency){*range, ordinal};
    outline->wants_last |= ids.wants_last;
}

static size_t first_edge(const struct outline *outline, int64_t from)
{
    size_t low = 0, high = outline->edges.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (outline->edges.items[middle].from < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t next_edge(void *graph, struct search_place *place)
{
    const struct outline *outline = graph;

    if (place->stage++ == 0)
        place->cursor = (int64_t)first_edge(outline, place->node);
    size_t index = (size_t)place->cursor++;

    return index < outline->edges.count && outline->edges.items[index].from == place->node
               ? outline->edges.items[index].to
               : 0;
}

bool outline_check_step(struct outline *outline, struct problem *problem)
{
    struct cycle_search *search = &outline->check.search;

    if (!outline->looks_forward ||
        (search->path.count == 0 && outline->check.searched == outline->jobs))
        return false;
    problem->ordinal = search->path.count > 0
                           ? cycle_search_step(search, next_edge, outline)
                           : cycle_search_begin(search, ++outline->check.searched);
    if (problem->ordinal)
        return problem_set(problem, PROBLEM_INVALID,
                           "the job would wait for itself: its dependencies%s form a cycle",
                           outline->has_keys ? " and the order of keys" : "");
    const struct search_place *place = search->path.items + search->path.count;

    if (search->path.count < 2 || place[-1].node <= outline->jobs)
        return true;
    problem->ordinal = place[-2].node;
    return problem_set(problem, PROBLEM_INVALID, "no job is at position %" PRId64,
                       place[-1].node - 1);
}

size_t outline_bytes(const struct outline *outline)
{
    return outline->edges.count * sizeof(struct outline_edge) +
           outline->outside.count * sizeof(struct outside_dependency) + outline->key_bytes;
}

void outline_free(struct outline *outline)
{
    HASH_FREE_ALL(outline->keys, free);
    cycle_search_free(&outline->check.search);
    free(outline->shares.items);
    free(outline->outside.items);
    free(outline->edges.items);
    *outline = (struct outline){0};
}
