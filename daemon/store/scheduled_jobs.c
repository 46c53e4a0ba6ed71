#include "store/scheduled_jobs.h"

#include <sys/param.h>

#include "store/job_scan.h"

#define EXCESS_PER_PASS 1000

/* Each fired job points past those before it, so that this takes one step unless jobs are gone. */
static int64_t last_submitted_until(struct store *store, uint32_t uid, int64_t id)
{
    do
        id = job_scan_latest(store, uid, id);
    while (rows_first(sql_query(&store->sql,
                                "SELECT last_submitted FROM scheduled_jobs "
                                "WHERE job = ? AND last_submitted < job",
                                INT(id)),
                      TO(id)));
    return id;
}

int64_t scheduled_jobs_last_submitted(struct store *store, uint32_t uid)
{
    return last_submitted_until(store, uid, INT64_MAX);
}

static int64_t last_submitted_before(struct store *store, uint32_t uid, int64_t job)
{
    int64_t made = last_submitted_until(store, uid, job - 1);
    int64_t unmade = sql_integer(
        &store->sql, "SELECT max(last_id) FROM batches WHERE uid = ? AND next_id IS NOT NULL",
        INT(uid));

    return MAX(made, unmade);
}

void scheduled_jobs_add(struct store *store, const struct schedule *schedule, int64_t job,
                        bool was_asked_for)
{
    int64_t last = was_asked_for ? job : last_submitted_before(store, schedule->uid, job);

    sql_run(&store->sql, "INSERT INTO scheduled_jobs VALUES (?, ?, ?)", INT(job), INT(schedule->id),
            INT(last));
    sql_run(&store->sql, "UPDATE schedules SET unfinished = unfinished + 1 WHERE id = ?",
            INT(schedule->id));
}

void scheduled_jobs_note_move(struct store *store, const struct job *job)
{
    bool has_ended = phase_in(job->phase, PHASES_FINAL);
    int64_t schedule =
        sql_integer(&store->sql, "SELECT schedule FROM scheduled_jobs WHERE job = ?", INT(job->id));

    store->round->has_excess_jobs |=
        sql_integer(&store->sql,
                    "UPDATE schedules SET unfinished = unfinished - ?1, finished = finished + ?1 "
                    "WHERE id = ?2 RETURNING finished > keep",
                    INT(has_ended ? 1 : -1), INT(schedule));
    if (has_ended)
        sql_run(&store->sql,
                "UPDATE schedules SET result_job = ?1, result_phase = ?2, result_at = ?3, "
                "success_at = iif(?4, ?3, success_at) WHERE id = ?5",
                INT(job->id), INT(job->phase), INT(job->finished_at_ms),
                INT(job->phase == PHASE_SUCCEEDED), INT(schedule));
}

void scheduled_jobs_remove(struct store *store, const struct job *job)
{
    int64_t schedule = sql_integer(
        &store->sql, "DELETE FROM scheduled_jobs WHERE job = ? RETURNING schedule", INT(job->id));

    sql_run(&store->sql, "UPDATE schedules SET finished = finished - 1 WHERE id = ?",
            INT(schedule));
}

int64_t scheduled_jobs_select_excess(struct store *store, int64_t from, struct selector *selector)
{
    int64_t schedule = 0, excess = 0;

    rows_first(sql_query(&store->sql,
                         "SELECT id, uid, finished - keep FROM schedules "
                         "INDEXED BY schedules_in_excess WHERE finished > keep AND id >= ?",
                         INT(from)),
               TO(schedule), TO(selector->uid), TO(excess));
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT job FROM scheduled_jobs CROSS JOIN jobs ON id = job "
                  "WHERE schedule = ? AND NOT " SQL_UNFINISHED " ORDER BY job LIMIT ?",
                  INT(schedule), INT(MIN(excess, EXCESS_PER_PASS)));

    ranges_free(&selector->ids);
    for (int64_t job; rows_read(&rows, TO(job));)
        ranges_add(&selector->ids, job, job);
    ranges_merge(&selector->ids);
    return selector->ids.list.count > 0 ? schedule : 0;
}
