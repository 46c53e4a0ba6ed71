/* Looks among selected jobs for one that can never end, or for one that can. */
#include "store/handlers.h"
#include "store/wait_graph.h"
#include "store/walk.h"

void probe_step(struct store *store, struct request *request)
{
    struct probe *probe = CONTAINER_OF(request, struct probe, request);
    struct wait_graph graph = {store, .probe = probe};
    AUTO_WALK struct walk walk = {store, &probe->selector, PHASES_UNFINISHED, .at = probe->cursor};

    while (!probe->found &&
           (probe->search.path.count > 0 ? !slice_is_over(store) : walk_next(&walk))) {
        bool is_stuck = probe->search.path.count > 0
                            ? cycle_search_step(&probe->search, wait_graph_next_edge, &graph)
                            : cycle_search_begin(&probe->search, walk.job.id);

        if (probe->search.path.count == 0 && is_stuck == probe->seeks_stuck)
            probe->found = walk.at;
    }
    probe->cursor = walk.at;
    request->finished = probe->found || walk.is_complete;
}
