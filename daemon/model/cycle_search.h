/* Searches a graph for cycles, depth first and one edge at a time, so that it can stop and go on.
 * Whatever the nodes that it starts from, it follows each edge once. */
#pragma once

#include "common/memory.h"
#include "model/id_set.h"

/* A node on the path. The rest starts at 0, and is the graph's note of which edges it has given. */
struct search_place {
    int64_t node; /* never 0 */
    int64_t cursor;
    int stage;
};

/* Zeroed is new. */
struct cycle_search {
    ARRAY(struct search_place) path;
    struct id_set seen, cleared;
};

/* Gives the node at the end of the place's next edge, or 0 if it has no more. */
typedef int64_t search_edges(void *graph, struct search_place *place);

/* Both return 0, or a node that leads to a cycle. The path is then empty, and its nodes are known
 * to lead to one. An empty path also ends the search from a node. */
int64_t cycle_search_begin(struct cycle_search *search, int64_t node);
int64_t cycle_search_step(struct cycle_search *search, search_edges *next_edge, void *graph);

void cycle_search_free(struct cycle_search *search);
