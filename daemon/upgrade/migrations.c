#include "upgrade/migrations.h"

#include <inttypes.h>
#include <libgen.h>
#include <string.h>

#include "common/clock.h"
#include "common/embed.h"
#include "log/log.h"
#include "store/database.h"

#define REPORT_INTERVAL_MS 1000
#define INSTRUCTIONS_PER_LOOK 100000

EMBED_TEXT(to_format_2, "daemon/upgrade/format2.sql");

/* By the format that each script makes. A step is a statement, which ends its line. */
static const char *const scripts[DATABASE_FORMAT + 1] = {[2] = to_format_2};

struct migration {
    int64_t format;
    int step, steps;
    int64_t began_at_ms, report_at_ms;
    migration_progress *progress;
};

static int report(void *argument)
{
    struct migration *migration = argument;
    int64_t now_ms = clock_steady_ms();

    if (now_ms < migration->report_at_ms)
        return 0;
    AUTO_FREE char *line =
        xformat("upgrading the database to format %" PRId64 ": step %d of %d, after %" PRId64 " s",
                migration->format, migration->step, migration->steps,
                (now_ms - migration->began_at_ms) / 1000);

    migration->report_at_ms = now_ms + REPORT_INTERVAL_MS;
    log_message(LOG_NOTICE, "%s", line);
    if (migration->progress)
        migration->progress(line);
    return 0;
}

/* What follows the first step of a script, or NULL if it has none. */
static const char *after_step(const char *script)
{
    const char *end = strstr(script, ";\n");

    return end ? end + strlen(";\n") : NULL;
}

static void migrate(struct sql *sql, struct migration *migration)
{
    const char *script = scripts[migration->format];
    AUTO_FREE char *ending =
        xformat("PRAGMA user_version = %" PRId64 "; COMMIT", migration->format);

    for (const char *rest = script; (rest = after_step(rest));)
        migration->steps++;
    sqlite3_progress_handler(sql->connection, INSTRUCTIONS_PER_LOOK, report, migration);
    sql_script(sql, "BEGIN");
    for (const char *rest; !sql->error && (rest = after_step(script)); script = rest) {
        AUTO_FREE char *step = xformat("%.*s", (int)(rest - script), script);

        migration->step++;
        report(migration);
        sql_script(sql, step);
    }
    sql_script(sql, ending);
    sqlite3_progress_handler(sql->connection, 0, NULL, NULL);
}

static void log_result(const struct sql *sql, int64_t format)
{
    if (!sql->error)
        log_message(LOG_NOTICE, "the database now has format %" PRId64, format);
    else
        log_message(LOG_ERR, "cannot upgrade the database to format %" PRId64 "%s", format,
                    sql->error == SQLITE_FULL ? "; free some space and start again" : "");
}

/* A new index is sorted in temporary files beside the database, since in memory that would grow
 * with the store. */
void migrations_run(struct sql *sql, migration_progress *progress)
{
    int64_t format = sql_integer(sql, "PRAGMA user_version");
    AUTO_FREE char *usual =
        xformat("PRAGMA temp_store = %" PRId64, sql_integer(sql, "PRAGMA temp_store"));
    AUTO_FREE char *path = xstrdup(sqlite3_db_filename(sql->connection, "main"));

    sqlite3_temp_directory = dirname(path);
    sql_script(sql, "PRAGMA temp_store = FILE");
    while (!sql->error && ++format <= DATABASE_FORMAT) {
        migrate(sql, &(struct migration){format, .began_at_ms = clock_steady_ms(),
                                         .progress = progress});
        log_result(sql, format);
    }
    sql_script(sql, usual);
    sqlite3_temp_directory = NULL;
}
