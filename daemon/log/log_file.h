/* The log of a daemon that has left its terminal: a file in the state folder, of bounded size. */
#pragma once

void log_file_open(const char *state_path);
void log_file_close(void);
/* NULL unless it was opened. */
const char *log_file_path(void);
/* Adds the time. Does nothing unless it was opened. */
void log_file_add(const char *line);
