#include "store/schedule_rows.h"

#include <sys/param.h>

static uint64_t seed_of(const struct schedule *schedule)
{
    return (uint64_t)schedule->timetable.created_at_ms + ((uint64_t)schedule->id << 32);
}

bool schedule_rows_read(struct rows *rows, struct schedule *schedule)
{
    struct timetable *table = &schedule->timetable;
    int64_t *firings = schedule->firings;

    if (!rows_read(
            rows, TO(schedule->id), TO(schedule->uid), TO(schedule->name), TO(schedule->request_id),
            TO(schedule->user.name), TO(schedule->user.groups), TO(schedule->group),
            TO(schedule->context), TO(schedule->queues), TO(schedule->skips_missed),
            TO(schedule->keep), TO(table->cron), TO(table->zone), TO(table->every_ms),
            TO(table->jitter_ms), TO(table->created_at_ms), TO(schedule->options),
            TO(schedule->is_paused), TO(table->handled), TO(table->next_at_ms),
            TO(table->due_at_ms), TO(table->planned_at_ms), TO(firings[FIRING_FIRED]),
            TO(firings[FIRING_SKIPPED]), TO(firings[FIRING_REFUSED]), TO(firings[FIRING_MISSED]),
            TO(schedule->last_firing.outcome), TO(schedule->last_firing.at_ms),
            TO(schedule->last_problem.outcome), TO(schedule->last_problem.at_ms),
            TO(schedule->cause), TO(schedule->last_job), TO(schedule->unfinished),
            TO(schedule->finished), TO(schedule->last_result.job), TO(schedule->last_result.at_ms),
            TO(schedule->last_result.phase), TO(schedule->last_success_at_ms)))
        return false;
    table->seed = seed_of(schedule);
    return true;
}

bool schedule_rows_first(struct rows rows, struct schedule *schedule)
{
    bool is_found = schedule_rows_read(&rows, schedule);

    rows_close(&rows);
    return is_found;
}

void schedule_rows_insert(struct store *store, struct schedule *schedule)
{
    struct timetable *table = &schedule->timetable;

    sql_run(&store->sql,
            "INSERT INTO schedules (" SCHEDULE_DEFINITION
            ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            INT(schedule->uid), BLOB(&schedule->name), BLOB(&schedule->request_id),
            BLOB(&schedule->user.name), BLOB(&schedule->user.groups), BLOB(&schedule->group),
            INT(schedule->context), INT(schedule->queues), INT(schedule->skips_missed),
            INT(schedule->keep), BLOB(&table->cron), BLOB(&table->zone), INT(table->every_ms),
            INT(table->jitter_ms), INT(table->created_at_ms), BLOB(&schedule->options));
    schedule->id = sqlite3_last_insert_rowid(store->sql.connection);
    table->seed = seed_of(schedule);
}

void schedule_rows_update(struct store *store, const struct schedule *schedule)
{
    const struct timetable *table = &schedule->timetable;
    const int64_t *firings = schedule->firings;
    AUTO_BYTES struct bytes handled = {0};

    ranges_format(&table->handled, &handled);
    sql_run(&store->sql,
            "UPDATE schedules SET (" SCHEDULE_PROGRESS
            ") = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            INT(schedule->is_paused), BLOB(&handled), INT(table->next_at_ms), INT(table->due_at_ms),
            INT(table->planned_at_ms), INT(firings[FIRING_FIRED]), INT(firings[FIRING_SKIPPED]),
            INT(firings[FIRING_REFUSED]), INT(firings[FIRING_MISSED]),
            INT(schedule->last_firing.outcome), INT(schedule->last_firing.at_ms),
            INT(schedule->last_problem.outcome), INT(schedule->last_problem.at_ms),
            BLOB(&schedule->cause), INT(schedule->last_job), INT(schedule->id));
    store->schedules.first_due_ms = 0;
    store->schedules.last_planned_ms = MAX(store->schedules.last_planned_ms, table->planned_at_ms);
}
