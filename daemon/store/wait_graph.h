/* Which job waits for which, through dependencies and keys, as a graph for a cycle search. It can
 * be seen as it would be after a change. */
#pragma once

#include "store/job_rows.h"

struct wait_graph {
    struct store *store;
    /* If set, a job that it calls stuck waits for itself, and one that runs for nothing. */
    const struct stuck_search *search;

    /* The jobs that are to change, and how. */
    struct id_set changed;
    bool revives;
    int64_t target_group;
    bool replaces[DEPENDENCY_KINDS];
    struct ranges new_parents;

    struct sql joiners; /* in memory: those of them that are to join the order of a key */
};

void wait_graph_add_change(struct wait_graph *graph, const struct job *job);
/* A search_edges. The nodes to begin from are the ids of jobs. */
int64_t wait_graph_next_edge(void *argument, struct search_place *place);
void wait_graph_free(struct wait_graph *graph);
