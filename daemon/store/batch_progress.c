#include "store/batch_progress.h"

#include "model/options.h"

#define ARGV_KEPT_BYTES 512

static void keep_command(struct batch_progress *progress, const struct bytes *argv)
{
    bytes_add(&progress->argv, argv->data, MIN(argv->size, ARGV_KEPT_BYTES));
    if (argv->size > ARGV_KEPT_BYTES)
        strings_add(&progress->argv, "...");
}

static void describe(struct store *store, struct batch_progress *progress)
{
    AUTO_BYTES struct bytes list = {0};
    AUTO_OPTIONS struct options shared;

    rows_first(sql_query(&store->sql,
                         "SELECT first_id, last_id, uid, options FROM batches WHERE id = ?",
                         INT(progress->batch)),
               TO(progress->ids.first), TO(progress->ids.last), TO(progress->uid), TO(list));
    options_read(&shared, list.data);
    bytes_add_text(&progress->label, shared.label ? shared.label : "");
    bytes_add_text(&progress->name, shared.name ? shared.name : "");
    keep_command(progress, &shared.argv);
}

/* The next row of `progress`, added to the round; or NULL. */
static struct batch_progress *add_row(struct rows *rows, struct round *round)
{
    struct batch_progress row = {0};
    struct batch_counts *counts = &row.counts;

    if (!rows_read(rows, TO(row.batch), TO(row.group), TO(counts->unfinished),
                   TO(counts->succeeded), TO(counts->failed), TO(counts->runs), TO(counts->ran_ms)))
        return NULL;
    struct batch_progress *added = ARRAY_ADD(round->batches);
    *added = row;
    return added;
}

void batch_progress_load(struct store *store, struct round *round)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT * FROM progress INDEXED BY progress_unfinished "
                               "WHERE unfinished > 0 ORDER BY batch");

    for (struct batch_progress *progress; (progress = add_row(&rows, round));)
        describe(store, progress);
}

static void report(struct store *store, int64_t batch, int64_t newly_unfinished)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT * FROM progress WHERE batch = ?", INT(batch));
    struct batch_progress *progress = add_row(&rows, store->round);

    if (progress && newly_unfinished > 0 && progress->counts.unfinished == newly_unfinished)
        describe(store, progress);
}

void batch_progress_begin(struct store *store, const struct submission *submission)
{
    const struct outline *outline = &submission->outline;

    sql_run(
        &store->sql, "INSERT INTO progress VALUES (?, ?, ?, 0, 0, 0, 0)", INT(submission->batch),
        INT(outline->shares.count == 1 ? outline->shares.items[0].group : 0), INT(outline->jobs));
    report(store, submission->batch, outline->jobs);
}

void batch_progress_save(struct store *store)
{
    const struct batch_counts *change = &store->unsaved_progress.counts;
    int64_t batch = store->unsaved_progress.batch;

    if (!batch)
        return;
    sql_run(&store->sql,
            "UPDATE progress SET grp = iif(?, 0, grp), unfinished = unfinished + ?, "
            "succeeded = succeeded + ?, failed = failed + ?, runs = runs + ?, ran = ran + ? "
            "WHERE batch = ?",
            INT(store->unsaved_progress.has_moved), INT(change->unfinished), INT(change->succeeded),
            INT(change->failed), INT(change->runs), INT(change->ran_ms), INT(batch));
    report(store, batch, change->unfinished);
    store->unsaved_progress = (struct unsaved_progress){0};
}

static void count_phase(struct batch_counts *counts, enum phase phase, int64_t change)
{
    counts->unfinished += phase_in(phase, PHASES_UNFINISHED) ? change : 0;
    counts->succeeded += phase == PHASE_SUCCEEDED ? change : 0;
    counts->failed += phase == PHASE_FAILED || phase == PHASE_TIMED_OUT ? change : 0;
}

void batch_progress_count(struct store *store, const struct job *before, const struct job *job,
                          const struct attempt_record *attempt)
{
    struct unsaved_progress *unsaved = &store->unsaved_progress;
    enum phase earlier = before ? before->phase : PHASE_READY;
    bool has_moved = before && before->group != job->group;
    bool has_ended = phase_in(job->phase, PHASES_FINAL);
    bool has_run = attempt && attempt->state != JOB_RUNNING && attempt->state != JOB_CANCELLED &&
                   attempt->result.started_at_ms;

    if (!job->batch || !(has_moved || has_ended || has_run || phase_in(earlier, PHASES_FINAL)))
        return;
    if (unsaved->batch != job->batch)
        batch_progress_save(store);
    unsaved->batch = job->batch;
    unsaved->has_moved |= has_moved;
    count_phase(&unsaved->counts, earlier, -1);
    count_phase(&unsaved->counts, job->phase, 1);
    unsaved->counts.runs += has_run && has_ended;
    if (has_run)
        unsaved->counts.ran_ms +=
            MAX(attempt->result.finished_at_ms - attempt->result.started_at_ms, 0);
}

/* Its last job may have ended in this round, which the scheduler must still hear of. */
void batch_progress_delete(struct store *store, int64_t batch)
{
    batch_progress_save(store);
    sql_run(&store->sql, "DELETE FROM progress WHERE batch = ?", INT(batch));
}
