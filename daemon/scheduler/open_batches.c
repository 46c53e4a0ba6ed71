#include "scheduler/open_batches.h"

#include <sys/param.h>

#include "common/duration.h"

/* Shorter jobs are timed by the rate at which they end, which includes the gaps between them. */
#define QUICK_JOB_MS 500
#define STREAK_GAP_MS 2000

static void batch_free(struct open_batch *batch)
{
    batch_progress_free(&batch->progress);
    free(batch);
}

static struct open_batch *add(struct open_batch **table, const struct batch_progress *progress)
{
    struct open_batch *batch = xalloc(sizeof(*batch));

    batch->progress = *progress;
    batch->progress.label = bytes_copy(&progress->label);
    batch->progress.name = bytes_copy(&progress->name);
    batch->progress.argv = bytes_copy(&progress->argv);
    HASH_ADD(hh, *table, progress.batch, sizeof(progress->batch), batch);
    return batch;
}

static bool has_streak(const struct open_batch *batch, int64_t now_ms)
{
    return batch->streak.runs_before && now_ms - batch->streak.latest_ms <= STREAK_GAP_MS;
}

static void follow(struct open_batch *batch, const struct batch_progress *progress, int64_t now_ms)
{
    if (progress->counts.runs > batch->progress.counts.runs) {
        if (!has_streak(batch, now_ms)) {
            batch->streak.since_ms = now_ms;
            batch->streak.runs_before = progress->counts.runs;
        }
        batch->streak.latest_ms = now_ms;
    }
    batch->progress.group = progress->group;
    batch->progress.counts = progress->counts;
}

void open_batches_update(struct open_batch **table, const struct round *round, int64_t now_ms)
{
    ARRAY_FOREACH(progress, round->batches) {
        struct open_batch *batch;

        HASH_FIND(hh, *table, &progress->batch, sizeof(progress->batch), batch);
        if (!batch && progress->ids.first) {
            add(table, progress);
        } else if (batch && progress->counts.unfinished > 0) {
            follow(batch, progress, now_ms);
        } else if (batch) {
            HASH_DEL(*table, batch);
            batch_free(batch);
        }
    }
}

void open_batches_free(struct open_batch **table)
{
    HASH_FREE_ALL(*table, batch_free);
}

static double mean_ms(const struct open_batch *batch)
{
    const struct batch_counts *counts = &batch->progress.counts;

    return counts->runs ? (double)counts->ran_ms / (double)counts->runs : 0;
}

void open_batch_add_running(const struct open_batch *batch, int64_t elapsed_ms,
                            struct running_jobs *running)
{
    int64_t left_ms = MAX((int64_t)mean_ms(batch) - elapsed_ms, 0);

    running->count++;
    running->left_ms += left_ms;
    running->most_left_ms = MAX(running->most_left_ms, left_ms);
}

static double time_by_rate(const struct open_batch *batch, int64_t now_ms)
{
    const struct batch_counts *counts = &batch->progress.counts;

    return (double)counts->unfinished * (double)(now_ms - batch->streak.since_ms) /
           (double)(counts->runs - batch->streak.runs_before);
}

/* The work that is left, shared among as many children as it has now. */
static double time_by_work(const struct open_batch *batch, const struct running_jobs *running)
{
    int64_t queued = MAX(batch->progress.counts.unfinished - running->count, 0);
    double work_ms = mean_ms(batch) * (double)queued + (double)running->left_ms;

    return MAX(work_ms / (double)running->count,
               queued ? mean_ms(batch) : (double)running->most_left_ms);
}

int64_t open_batch_time_left(const struct open_batch *batch, const struct running_jobs *running,
                             int64_t now_ms)
{
    int64_t runs = batch->progress.counts.runs;
    bool has_rate = mean_ms(batch) < QUICK_JOB_MS && has_streak(batch, now_ms) &&
                    runs > batch->streak.runs_before;

    if (!has_rate && (runs == 0 || running->count == 0))
        return -1;
    double left_ms = has_rate ? time_by_rate(batch, now_ms) : time_by_work(batch, running);
    return (int64_t)MIN(left_ms, (double)DURATION_MAX_MS);
}
