/* SQLite writes each page of its log with two system calls. This gathers those of a commit into
 * one, which is made when the log is synced, or before anything else could notice. */
#pragma once

/* The name of a VFS that is the default one but for that. */
const char *log_writes_vfs(void);
