/* Notices that another program has deleted, replaced or overwritten the database or its log.
 * SQLite would go on writing to a file that no later daemon reads. */
#pragma once

#include <sys/stat.h>

#include "common/problem.h"
#include "store/sql.h"

struct checked_file {
    const char *name;
    char *path;
    bool uses_times;
    int writes, mark;    /* inotify's queue of them, or -1; and its watch */
    struct statx status; /* as the store left it */
};

struct file_check {
    int folder;
    struct checked_file database, log;
    int64_t rounds;
};

/* Once the database has been read. */
void file_check_begin(struct file_check *check, int folder, const char *folder_path);
/* Before each round. With only the log gone, it saves what that holds in the database. */
bool file_check_passes(struct file_check *check, struct sql *sql, struct problem *problem);
/* After each round that it let pass. */
void file_check_note_writes(struct file_check *check, bool is_last);
/* Before the connection is closed. Writes a deleted database out again, and a replaced one beside
 * the new. Does nothing if the check is zeroed. */
void file_check_end(struct file_check *check, struct sql *sql);
