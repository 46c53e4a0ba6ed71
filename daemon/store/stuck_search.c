/* Looks among selected jobs for one that can never end, or for one that can. */
#include "store/handlers.h"
#include "store/job_scan.h"
#include "store/wait_graph.h"

void stuck_search_step(struct store *store, struct request *request)
{
    struct stuck_search *search = CONTAINER_OF(request, struct stuck_search, request);
    struct wait_graph graph = {store, .search = search};
    AUTO_SCAN struct job_scan scan = {store, &search->selector, PHASES_UNFINISHED,
                                      .at = search->cursor};

    while (!search->found &&
           (search->cycles.path.count > 0 ? !slice_is_over(store) : job_scan_next(&scan))) {
        bool is_stuck = search->cycles.path.count > 0
                            ? cycle_search_step(&search->cycles, wait_graph_next_edge, &graph)
                            : cycle_search_begin(&search->cycles, scan.job.id);

        if (search->cycles.path.count == 0 && is_stuck == search->seeks_stuck)
            search->found = scan.at;
    }
    search->cursor = scan.at;
    request->finished = search->found || scan.is_complete;
}
