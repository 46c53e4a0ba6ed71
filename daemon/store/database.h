/* The database file: making it, and refusing one that is damaged or newer. */
#pragma once

#include "common/problem.h"
#include "store/sql.h"

#define DATABASE_NAME "jobs.db"
#define DATABASE_LOG_NAME DATABASE_NAME "-wal"
#define DATABASE_FORMAT 2
#define DATABASE_PAGE_BYTES 4096

/* Changes nothing in a database that exists, and sets NO_CKPT_ON_CLOSE if it has a log. */
bool database_open(struct sql *sql, int folder, const char *folder_path, struct problem *problem);
/* Sets the problem from the connection's error. Returns false. */
bool database_refuse(const struct sql *sql, const char *folder_path, struct problem *problem);
