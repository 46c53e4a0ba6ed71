/* Answers the requests for one job and for its output. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "store/attempts.h"
#include "store/handlers.h"
#include "store/job_ids.h"
#include "store/job_rows.h"
#include "store/job_views.h"
#include "store/outputs.h"
#include "store/scheduled_jobs.h"

#define INLINE_BYTES (64 << 10)

static bool load_view(struct store *store, struct inspection *inspection)
{
    struct selector *selector = &inspection->selector;
    struct problem *problem = &inspection->request.problem;
    if (selector->unchecked.wants_last) {
        int64_t latest = scheduled_jobs_last_submitted(store, selector->owner_of_last);

        selector->unchecked.wants_last = false;
        ranges_add(&selector->ids, latest, latest);
    }
    int64_t id = selector_single_id(selector);

    /* A job that was there at the last step may have been pruned since. */
    if (selector_is_checked(selector))
        ranges_add(&selector->unchecked, id, id);
    inspection->request.finished = true;
    if (!job_ids_check_selector(store, selector, problem) ||
        !job_rows_load(store, selector_single_id(selector), &inspection->view.job))
        return false;
    job_views_fill(store, &inspection->view, NULL);
    return true;
}

void inspection_show(struct store *store, struct request *request)
{
    struct inspection *inspection = CONTAINER_OF(request, struct inspection, request);

    if (load_view(store, inspection))
        job_views_add_details(store, &inspection->view);
}

static bool read_inline(int file, int64_t offset, int64_t size, struct bytes *data)
{
    if (offset >= size)
        return true;
    size_t wanted = size - offset < INLINE_BYTES ? (size_t)(size - offset) : INLINE_BYTES;
    ssize_t got = pread(file, bytes_extend(data, wanted), wanted, offset);
    data->size = got < 0 ? 0 : (size_t)got;
    return got >= 0;
}

static bool read_streams(struct store *store, struct inspection *inspection)
{
    if (!outputs_open(store, &inspection->view.job, &inspection->attempt, inspection->kept,
                      inspection->wants_index ? &inspection->index : NULL))
        return false;
    for (enum stream stream = 0; inspection->wants_data && stream < STREAM_COUNT; stream++) {
        const struct output_piece head = kept_stream_head(&inspection->kept[stream]);

        if (!read_inline(head.file, inspection->offsets[stream], head.size,
                         &inspection->data[stream]))
            return false;
    }
    return true;
}

void inspection_read_output(struct store *store, struct request *request)
{
    struct inspection *inspection = CONTAINER_OF(request, struct inspection, request);
    const struct job *job = &inspection->view.job;
    int32_t wanted = inspection->wanted_attempt;

    if (!load_view(store, inspection) ||
        !attempts_load(store, job->id, wanted ? wanted : job->attempts, &inspection->attempt, NULL))
        return;
    if (!read_streams(store, inspection))
        problem_set(&request->problem, PROBLEM_UNAVAILABLE,
                    "cannot read the output of job %" PRId64 ": %s", job->id, strerror(errno));
}
