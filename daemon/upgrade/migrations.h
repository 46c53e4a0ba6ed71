/* Brings a database of an earlier format up to date. */
#pragma once

#include "store/sql.h"

/* Called about once a second while a migration runs, with a line that says how far it is. */
typedef void migration_progress(const char *line);

/* Runs the migration to each later format as one transaction, so an error or a crash leaves the
 * database whole in one format. An error sticks to `sql`. `progress` may be NULL. */
void migrations_run(struct sql *sql, migration_progress *progress);
