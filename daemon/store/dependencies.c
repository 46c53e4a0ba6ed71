#include "store/dependencies.h"

static void judge(sqlite3_context *context, int count, sqlite3_value **values)
{
    int phase = sqlite3_value_int(values[0]);

    (void)count;
    sqlite3_result_int(
        context, (int)dependency_verdict(phase >= 0 && phase < PHASE_COUNT ? phase : PHASE_HELD,
                                         sqlite3_value_int(values[1])));
}

void dependencies_register(struct sql *sql)
{
    if (sqlite3_create_function(sql->connection, "judge", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                NULL, judge, NULL, NULL) != SQLITE_OK)
        sql_fail(sql);
}

int64_t dependencies_next(struct store *store, int64_t job, enum verdict verdict, int64_t after)
{
    return sql_integer(
        &store->sql,
        "SELECT min(parent) FROM dependencies WHERE child = ? AND verdict = ? AND parent > ?",
        INT(job), INT(verdict), INT(after));
}

void dependencies_list(struct store *store, const struct job *job,
                       struct ranges after[DEPENDENCY_KINDS])
{
    AUTO_ROWS struct rows rows = sql_query(
        &store->sql, "SELECT parent, must_succeed FROM dependencies WHERE child = ?", INT(job->id));

    for (int64_t parent, must_succeed; rows_read(&rows, TO(parent), TO(must_succeed));)
        ranges_add(&after[must_succeed != 0], parent, parent);
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        ranges_merge(&after[kind]);
}

/* Root may have given dependencies to any user's jobs. */
bool dependencies_are_settled(struct store *store, uint32_t uid)
{
    return !(store->has_pending_dependents || store->has_dependency_changes ||
             store->has_expanding_batches) ||
           !sql_integer(&store->sql,
                        "SELECT 1 FROM pending_dependents WHERE uid BETWEEN ?1 AND ?2 UNION ALL "
                        "SELECT 1 FROM dependency_changes WHERE uid BETWEEN ?1 AND ?2 UNION ALL "
                        "SELECT 1 FROM dependency_changes WHERE uid = 0 UNION ALL "
                        "SELECT 1 FROM batches WHERE uid BETWEEN ?1 AND ?2 AND next_id IS NOT NULL",
                        INT(uid == EVERY_USER ? 0 : uid), INT(uid));
}
