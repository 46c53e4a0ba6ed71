/* One job, and its output. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/output_path.h"
#include "store/attempts.h"
#include "store/handlers.h"
#include "store/job_rows.h"
#include "store/views.h"
#include "store/walk.h"

#define INLINE_BYTES (64 << 10)

static bool load_view(struct store *store, struct inspection *inspection)
{
    struct selector *selector = &inspection->selector;
    struct problem *problem = &inspection->request.problem;
    if (selector->unchecked.wants_last) {
        int64_t latest = walk_latest(store, selector->owner_of_last, INT64_MAX);

        selector->unchecked.wants_last = false;
        ranges_add(&selector->ids, latest, latest);
    }
    int64_t id = selector_single_id(selector);

    /* A job that was there at the last step may have been pruned since. */
    if (selector_is_checked(selector))
        ranges_add(&selector->unchecked, id, id);
    inspection->request.finished = true;
    if (!walk_check_selector(store, selector, problem) ||
        !job_rows_load(store, selector_single_id(selector), &inspection->view.job))
        return false;
    views_fill(store, &inspection->view, NULL);
    return true;
}

void inspection_show(struct store *store, struct request *request)
{
    struct inspection *inspection = CONTAINER_OF(request, struct inspection, request);

    if (load_view(store, inspection))
        views_add_details(store, &inspection->view);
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

static bool read_stream(const struct store *store, struct inspection *inspection,
                        enum stream stream)
{
    struct attempt_record *attempt = &inspection->attempt;
    struct output_path path = output_path(inspection->view.job.id, attempt->number, stream);
    AUTO_CLOSE int file = openat(store->folder, path.text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    struct stat status = {.st_size = -1};

    if (file < 0 ? errno != ENOENT : fstat(file, &status) < 0)
        return false;
    views_note_output_size(attempt, stream, status.st_size);
    if (!inspection->wants_descriptors)
        return read_inline(file, inspection->offsets[stream], status.st_size,
                           &inspection->data[stream]);
    if (status.st_size > 0)
        inspection->descriptors[stream] = descriptor_take(&file);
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
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        if (!read_stream(store, inspection, stream))
            problem_set(&request->problem, PROBLEM_UNAVAILABLE,
                        "cannot read the output of job %" PRId64 ": %s", job->id, strerror(errno));
}
