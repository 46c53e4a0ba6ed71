/* Answers a request for the output of many jobs, one page in each round. */
#include "model/output_listing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/short_output.h"
#include "output/files.h"
#include "store/attempts.h"
#include "store/handlers.h"
#include "store/job_ids.h"
#include "store/job_rows.h"
#include "store/job_scan.h"
#include "store/job_views.h"
#include "store/outputs.h"

#define PAGE_JOBS 512
#define PAGE_BYTES (128 << 10)
/* Past this, a descriptor is quicker than JSON. */
#define INLINE_BYTES (8 << 10)
/* Of the slice, for a file or a job's command, either of which may be slow to read. */
#define UNITS_PER_READ 8

static int open_file(struct store *store, struct output_path path)
{
    slice_count(store, UNITS_PER_READ);
    return openat(store->folder, path.text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
}

static bool read_whole(int file, int64_t size, struct bytes *data)
{
    return size <= INLINE_BYTES &&
           read(file, bytes_extend(data, (size_t)size), (size_t)size) == size;
}

/* `written_at_ms` may be NULL. */
static bool read_stream(struct store *store, struct output_path path, int64_t size,
                        struct bytes *data, int64_t *written_at_ms)
{
    AUTO_CLOSE int file = open_file(store, path);
    struct stat status;

    if (written_at_ms && fstat(file, &status) == 0)
        *written_at_ms = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
    return file >= 0 && read_whole(file, size, data);
}

static bool read_index(struct store *store, struct output_key key, struct bytes *data)
{
    AUTO_CLOSE int file = open_file(store, output_index(key));
    struct stat status;

    return file < 0 || (fstat(file, &status) == 0 && read_whole(file, status.st_size, data));
}

/* False if the output is not in the attempt's row. One stream needs an index only for its times. */
static bool read_short_output(struct store *store, const struct job *job, bool wants_times,
                              struct listed_output *entry)
{
    AUTO_BYTES struct bytes output = {0};

    if (!outputs_load_short(store, job->id, job->attempts, &output))
        return false;
    short_output_unpack(&output, entry->data, &entry->index);
    if (!wants_times && (!entry->data[STREAM_STDOUT].size || !entry->data[STREAM_STDERR].size))
        bytes_clear(&entry->index);
    return true;
}

/* False if the output is anything but small and whole. */
static bool read_small_files(struct store *store, const struct job *job, bool wants_times,
                             struct listed_output *entry)
{
    const struct output_key key = {job->id, outputs_stamp(job), job->attempts};
    struct attempt_record attempt;
    int streams = 0;

    if (!attempts_load(store, job->id, job->attempts, &attempt, NULL))
        return true;
    const int64_t *sizes = attempt.result.output_bytes;
    if (attempt.state == JOB_RUNNING || attempt.result.output_error ||
        attempt.result.stop >= STOP_RUNNER_LOST ||
        sizes[STREAM_STDOUT] + sizes[STREAM_STDERR] > INLINE_BYTES)
        return false;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        streams += sizes[stream] > 0;
        if (sizes[stream] > 0 &&
            !read_stream(store, output_head(key, stream), sizes[stream], &entry->data[stream],
                         wants_times ? &entry->written_at_ms : NULL))
            return false;
    }
    return streams < (wants_times ? 1 : STREAM_COUNT) || read_index(store, key, &entry->index);
}

/* False if it has neither item nor name. */
static bool load_tag(struct store *store, const struct job *job, struct bytes *tag)
{
    bool has_item = job->flags & JOB_HAS_ITEM;

    slice_count(store, UNITS_PER_READ);
    job_rows_load_details(store, job,
                          has_item ? (struct job_details){.item = tag}
                                   : (struct job_details){.name = tag});
    return has_item || tag->size > 0;
}

static void describe_end(struct store *store, const struct job *job, struct bytes *reason)
{
    struct job_view view = {.job = *job};

    job_views_fill(store, &view, NULL);
    job_describe(&view, reason);
    view.job = (struct job){0};
    job_view_free(&view);
}

/* Gives the bytes that it has added. */
static size_t add_job(struct store *store, struct output_listing *listing, const struct job *job)
{
    struct listed_output *entry = ARRAY_ADD(listing->page);
    bool has_ended = phase_in(job->phase, PHASES_FINAL);
    bool reports_failure =
        has_ended && job->phase != PHASE_SUCCEEDED && listing->on_unfinished != UNFINISHED_INCLUDE;

    *entry = (struct listed_output){job->id, job->attempts, .state = phase_state(job->phase)};
    if (listing->wants_tags || reports_failure)
        entry->has_tag = load_tag(store, job, &entry->tag);
    if (reports_failure)
        describe_end(store, job, &entry->reason);
    listing->has_stopped = !has_ended && listing->on_unfinished == UNFINISHED_STOP;
    entry->is_separate =
        listing->has_stopped || !(read_short_output(store, job, listing->wants_times, entry) ||
                                  read_small_files(store, job, listing->wants_times, entry));
    return entry->tag.size + entry->reason.size + entry->index.size +
           entry->data[STREAM_STDOUT].size + entry->data[STREAM_STDERR].size;
}

/* The first id that it may select and that is accepted but has no job yet, or 0. */
static int64_t first_unmade(struct store *store, const struct output_listing *listing)
{
    if (listing->on_unfinished == UNFINISHED_INCLUDE || !store->has_expanding_batches)
        return 0;
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT uid, next_id, last_id FROM batches INDEXED BY batches_expanding "
                  "WHERE next_id IS NOT NULL AND next_id > ? ORDER BY next_id",
                  INT(listing->cursor));
    struct range ids;

    for (uint32_t uid; rows_read(&rows, TO(uid), TO(ids.first), TO(ids.last));)
        if (selector_covers_user(&listing->selector, uid) &&
            selector_reaches(&listing->selector, ids.first, ids.last))
            return ids.first;
    return 0;
}

static void fill_page(struct store *store, struct output_listing *listing)
{
    int64_t unmade = first_unmade(store, listing);
    AUTO_SCAN struct job_scan scan = {store, &listing->selector, PHASES_ALL, .at = listing->cursor,
                                      .until = unmade};

    for (size_t bytes = 0; listing->page.count < PAGE_JOBS && bytes < PAGE_BYTES &&
                           !listing->has_stopped && job_scan_next(&scan);) {
        if (listing->on_unfinished == UNFINISHED_WAIT && !phase_in(scan.job.phase, PHASES_FINAL)) {
            listing->awaited_job = scan.job.id;
            listing->awaited_group = scan.job.group;
            listing->cursor = scan.job.id - 1;
            return;
        }
        bytes += add_job(store, listing, &scan.job);
    }
    listing->cursor = unmade && scan.at >= unmade ? unmade - 1 : scan.at;
    listing->awaited_job = scan.is_complete ? unmade : 0;
    listing->request.finished = scan.is_complete && !unmade;
}

void output_listing_read(struct store *store, struct request *request)
{
    struct output_listing *listing = CONTAINER_OF(request, struct output_listing, request);

    listing->awaited_job = listing->awaited_group = 0;
    if (job_ids_check_selector(store, &listing->selector, &request->problem))
        fill_page(store, listing);
}
