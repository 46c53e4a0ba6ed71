/* Answers a request to list jobs, one page in each round. */
#include "store/accounts.h"
#include "store/handlers.h"
#include "store/job_ids.h"
#include "store/job_rows.h"
#include "store/job_scan.h"
#include "store/job_views.h"

#define USUAL_FINISHED 20
#define USUAL_UNFINISHED_MAX 1000
/* Past that, a screenful: this many queued jobs, and as many finished. */
#define CROWDED_SHOWN 10
#define PAGE_JOBS 128
#define PAGE_BYTES (512 << 10)

/* Moves `*at` over matches until `listing->counted` reaches `wanted`; to 0 if there are fewer.
 * False if the slice ran out first. */
static bool count_off(struct job_scan *scan, struct listing *listing, int64_t wanted, int64_t *at)
{
    scan->at = *at;
    while (listing->counted < wanted && job_scan_next(scan))
        listing->counted++;
    *at = scan->is_complete ? 0 : scan->at;
    job_scan_free(scan);
    return scan->is_complete || listing->counted >= wanted;
}

static bool bound_latest(struct store *store, struct listing *listing)
{
    struct job_scan scan = {store, &listing->selector, PHASES_ALL, .backwards = true};

    if (!count_off(&scan, listing, listing->limit, &listing->cursor))
        return false;
    listing->cursor -= listing->cursor > 0;
    return true;
}

/* The usual listing has no filter but group and user, so the counts apply to it. */
static bool bound_usual(struct store *store, struct listing *listing)
{
    const struct selector *selector = &listing->selector;
    struct job_scan finished = {store, selector, PHASES_FINAL, .backwards = true};
    struct job_scan queued = {store, selector, .phases = PHASES_QUEUED};
    bool is_crowded = accounts_sum(store, selector, PHASES_UNFINISHED) > USUAL_UNFINISHED_MAX;

    listing->counted = listing->finished_from = listing->queued_until = 0;
    if (!count_off(&finished, listing, is_crowded ? CROWDED_SHOWN : USUAL_FINISHED,
                   &listing->finished_from))
        return false;
    if (!is_crowded)
        return true;
    listing->counted = 0;
    slice_begin(store, SLICE_MS);
    if (!count_off(&queued, listing, CROWDED_SHOWN, &listing->queued_until))
        return false;
    listing->omitted = accounts_sum(store, selector, PHASES_QUEUED) - listing->counted;
    return true;
}

static void fill_view(struct store *store, struct listing *listing, struct job_view *view)
{
    if (listing->wants_commands) {
        job_rows_load_details(
            store, &view->job,
            (struct job_details){&view->argv, .context = &view->context, .item = &view->item});
        bytes_free(&view->context.env);
        return;
    }
    if (view->job.phase == PHASE_READY && !listing->places)
        listing->places = job_views_new_places();
    job_views_fill(store, view, listing->places);
}

static void fill_page(struct store *store, struct listing *listing)
{
    AUTO_SCAN struct job_scan scan = {store,
                                      &listing->selector,
                                      PHASES_ALL,
                                      .at = listing->cursor,
                                      .finished_from = listing->finished_from,
                                      .queued_until = listing->queued_until};
    bool is_limited = listing->scope == LIST_LATEST;

    for (size_t bytes = 0; listing->page.count < PAGE_JOBS && bytes < PAGE_BYTES &&
                           (!is_limited || listing->limit > 0) && job_scan_next(&scan);) {
        struct job_view view = {.job = scan.job};

        scan.job = (struct job){0};
        fill_view(store, listing, &view);
        bytes += view.argv.size + view.context.set_env.size;
        listing->limit--;
        *ARRAY_ADD(listing->page) = view;
    }
    listing->cursor = scan.at;
    listing->request.finished = scan.is_complete || (is_limited && listing->limit <= 0);
}

void listing_read(struct store *store, struct request *request)
{
    struct listing *listing = CONTAINER_OF(request, struct listing, request);

    if (!job_ids_check_selector(store, &listing->selector, &request->problem))
        return;
    if (!listing->bounded)
        listing->bounded = listing->scope == LIST_ALL ||
                           (listing->scope == LIST_LATEST ? bound_latest(store, listing)
                                                          : bound_usual(store, listing));
    if (listing->bounded)
        fill_page(store, listing);
}
