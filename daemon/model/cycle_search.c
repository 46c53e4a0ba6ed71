#include "model/cycle_search.h"

#include <stdlib.h>

int64_t cycle_search_begin(struct cycle_search *search, int64_t node)
{
    if (id_set_contains(&search->cleared, node))
        return 0;
    if (id_set_contains(&search->seen, node)) {
        search->path.count = 0;
        return node;
    }
    id_set_add(&search->seen, node);
    *ARRAY_ADD(search->path) = (struct search_place){.node = node};
    return 0;
}

int64_t cycle_search_step(struct cycle_search *search, search_edges *next_edge, void *graph)
{
    struct search_place *place = &search->path.items[search->path.count - 1];
    int64_t next = next_edge(graph, place);

    if (next)
        return cycle_search_begin(search, next);
    id_set_add(&search->cleared, place->node);
    search->path.count--;
    return 0;
}

void cycle_search_free(struct cycle_search *search)
{
    free(search->path.items);
    id_set_free(&search->seen);
    id_set_free(&search->cleared);
    *search = (struct cycle_search){0};
}
