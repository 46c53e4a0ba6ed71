/* Looks among selected jobs for one that can never end, or for one that can. */
#include "store/handlers.h"
#include "store/job_scan.h"
#include "store/wait_graph.h"

void probe_step(struct store *store, struct request *request)
{
    struct probe *probe = CONTAINER_OF(request, struct probe, request);
    struct wait_graph graph = {store, .probe = probe};
    AUTO_SCAN struct job_scan scan = {store, &probe->selector, PHASES_UNFINISHED,
                                      .at = probe->cursor};

    while (!probe->found &&
           (probe->search.path.count > 0 ? !slice_is_over(store) : job_scan_next(&scan))) {
        bool is_stuck = probe->search.path.count > 0
                            ? cycle_search_step(&probe->search, wait_graph_next_edge, &graph)
                            : cycle_search_begin(&probe->search, scan.job.id);

        if (probe->search.path.count == 0 && is_stuck == probe->seeks_stuck)
            probe->found = scan.at;
    }
    probe->cursor = scan.at;
    request->finished = probe->found || scan.is_complete;
}
