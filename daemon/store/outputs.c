#include "store/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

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

    return result->output_bytes[stream] > 0 || result->output_error ||
           attempt->state == JOB_RUNNING || result->stop >= STOP_RUNNER_LOST;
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

bool outputs_open(struct store *store, const struct job *job, struct attempt_record *attempt,
                  struct kept_stream kept[STREAM_COUNT])
{
    struct result *result = &attempt->result;

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        if (may_have_files(attempt, stream) &&
            !output_files_open(store->folder, key_of(job, attempt->number), stream, &kept[stream]))
            return false;
        kept[stream].size = MAX(kept[stream].size, result->output_bytes[stream]);
        result->output_bytes[stream] = output_files_bytes(&kept[stream]);
        if (result->output_bytes[stream] < kept[stream].size && !result->output_error)
            result->output_error = explain_loss(store, job, attempt, &kept[stream]);
    }
    return true;
}

int outputs_open_index(struct store *store, const struct job *job,
                       const struct attempt_record *attempt, struct kept_stream kept[STREAM_COUNT])
{
    if (kept[STREAM_STDOUT].count + kept[STREAM_STDERR].count == 0)
        return -1;
    int index = openat(store->folder, output_index(key_of(job, attempt->number)).text,
                       O_RDONLY | O_CLOEXEC | O_NOFOLLOW);

    if (index >= 0 && attempt->state == JOB_RUNNING)
        index_align_streams(index, kept);
    return index;
}

void outputs_measure(struct store *store, const struct job *job, struct attempt_record *attempt)
{
    struct kept_stream kept[STREAM_COUNT] = {0};

    outputs_open(store, job, attempt, kept);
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
