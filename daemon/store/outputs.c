#include "store/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/short_output.h"

#include "output/files.h"
#include "output/index.h"
#include "store/groups.h"
#include "store/trash.h"

#define BYTES_PER_UNIT (64 << 10)

int64_t outputs_stamp(const struct job *job)
{
    return output_stamp(job->flags & JOB_FORMAT_1, job->submitted_at_ms);
}

static struct output_key key_of(const struct job *job, int32_t attempt)
{
    return (struct output_key){job->id, outputs_stamp(job), attempt};
}

static bool may_have_files(const struct attempt_record *attempt, enum stream stream)
{
    const struct result *result = &attempt->result;

    return !result->has_no_files &&
           (result->output_bytes[stream] > 0 || result->output_error ||
            attempt->state == JOB_RUNNING || result->stop >= STOP_RUNNER_LOST);
}

/* Why bytes are missing, where the runner has not said. */
static int explain_loss(struct store *store, const struct job *job,
                        const struct attempt_record *attempt, const struct kept_stream *kept)
{
    const struct stored_group *group = groups_find(store, job->group);
    bool has_cap = group && group->state.settings.max_log_size;

    if (attempt->state == JOB_RUNNING || attempt->result.stop >= STOP_RUNNER_LOST)
        return has_cap ? OUTPUT_LOST_TO_EITHER : ENOSPC;
    return has_cap && kept->count == 0 && attempt->number < job->attempts ? EFBIG : ENODATA;
}

bool outputs_load_short(struct store *store, int64_t job, int32_t attempt, struct bytes *output)
{
    return rows_first(
        sql_query(&store->sql,
                  "SELECT output FROM attempts WHERE job = ? AND number = ? AND "
                  "(output NOTNULL OR has_no_files AND stdout_bytes + stderr_bytes = 0)",
                  INT(job), INT(attempt)),
        TO(*output));
}

/* -1, with errno, if it cannot be made. */
static int open_in_memory(const struct bytes *data)
{
    AUTO_CLOSE int file = memfd_create("execgroup-output", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (file < 0 || pwrite(file, data->data, data->size, 0) != (ssize_t)data->size ||
        fcntl(file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
        return -1;
    return descriptor_take(&file);
}

static bool open_short_stream(const struct bytes *data, struct kept_stream *kept)
{
    if (data->size > 0)
        kept->pieces[kept->count++] =
            (struct output_piece){0, (int64_t)data->size, open_in_memory(data)};
    return data->size == 0 || kept->pieces[0].file >= 0;
}

static bool open_short(const struct bytes *output, struct kept_stream kept[STREAM_COUNT],
                       int *index)
{
    struct bytes streams[STREAM_COUNT] = {0};
    AUTO_BYTES struct bytes marks = {0};
    bool is_open = true;

    short_output_unpack(output, streams, &marks);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        is_open = is_open && open_short_stream(&streams[stream], &kept[stream]);
        bytes_free(&streams[stream]);
    }
    return is_open && (!index || marks.size == 0 || (*index = open_in_memory(&marks)) >= 0);
}

static bool open_files(struct store *store, struct output_key key,
                       const struct attempt_record *attempt, struct kept_stream kept[STREAM_COUNT])
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        if (may_have_files(attempt, stream) &&
            !output_files_open(store->folder, key, stream, &kept[stream]))
            return false;
    return true;
}

static int open_index(struct store *store, struct output_key key,
                      const struct attempt_record *attempt, struct kept_stream kept[STREAM_COUNT])
{
    if (kept[STREAM_STDOUT].count + kept[STREAM_STDERR].count == 0)
        return -1;
    int index = openat(store->folder, output_index(key).text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);

    if (index >= 0 && attempt->state == JOB_RUNNING)
        index_align_streams(index, kept);
    return index;
}

static void correct_result(struct store *store, const struct job *job,
                           struct attempt_record *attempt, struct kept_stream kept[STREAM_COUNT])
{
    struct result *result = &attempt->result;

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        kept[stream].size = MAX(kept[stream].size, result->output_bytes[stream]);
        result->output_bytes[stream] = output_files_bytes(&kept[stream]);
        if (result->output_bytes[stream] < kept[stream].size && !result->output_error)
            result->output_error = explain_loss(store, job, attempt, &kept[stream]);
    }
}

bool outputs_open(struct store *store, const struct job *job, struct attempt_record *attempt,
                  struct kept_stream kept[STREAM_COUNT], int *index)
{
    const struct output_key key = key_of(job, attempt->number);
    AUTO_BYTES struct bytes output = {0};
    bool is_short = outputs_load_short(store, job->id, attempt->number, &output);

    if (!(is_short ? open_short(&output, kept, index) : open_files(store, key, attempt, kept)))
        return false;
    correct_result(store, job, attempt, kept);
    if (index && !is_short)
        *index = open_index(store, key, attempt, kept);
    return true;
}

void outputs_measure(struct store *store, const struct job *job, struct attempt_record *attempt)
{
    struct kept_stream kept[STREAM_COUNT] = {0};

    outputs_open(store, job, attempt, kept, NULL);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        kept_stream_close(&kept[stream]);
}

static void delete_stream(struct store *store, struct output_key key, enum stream stream)
{
    trash_put(store->trash, output_index(key).text);
    trash_put(store->trash, output_tail(key, stream).text);
    slice_count(store, trash_put(store->trash, output_head(key, stream).text) / BYTES_PER_UNIT);
}

void outputs_delete(struct store *store, struct output_key key,
                    const struct attempt_record *attempt)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        if (may_have_files(attempt, stream))
            delete_stream(store, key, stream);
}

/* Those that a crash leaves go when their job is pruned. */
void outputs_delete_copies(struct store *store)
{
    ARRAY_FOREACH(report, store->round->reports) {
        const struct output_key key = {report->job, report->output_stamp, report->ticket.attempt};
        const struct result *result = &report->result;

        if (result->short_output.size == 0 || result->has_no_files)
            continue;
        unlinkat(store->folder, output_index(key).text, 0);
        for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
            if (result->output_bytes[stream] > 0)
                unlinkat(store->folder, output_head(key, stream).text, 0);
    }
}

void outputs_clear_next(struct store *store, const struct job *job)
{
    const struct output_key key = key_of(job, job->attempts + 1);

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        if (job->id <= store->last_id_at_start &&
            faccessat(store->folder, output_head(key, stream).text, F_OK, 0) == 0)
            delete_stream(store, key, stream);
}

/* Only when no job can come to need it, as a runner may be about to create a file there. What is
 * still in it then is of jobs that a restored database does not know. */
void outputs_delete_folder(struct store *store, int64_t job)
{
    int64_t first = job - job % OUTPUT_JOBS_PER_FOLDER, last = first + OUTPUT_JOBS_PER_FOLDER - 1;
    const struct output_path folder = output_folder(job);

    if (!sql_integer(&store->sql, "SELECT 1 FROM jobs WHERE id BETWEEN ? AND ?", INT(first),
                     INT(last)) &&
        !store->sql.error && unlinkat(store->folder, folder.text, AT_REMOVEDIR) < 0)
        trash_put(store->trash, folder.text);
}
