/* Runs and times commands in a scratch folder. Any failure ends the benchmark with its cause. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define FORMATTED __attribute__((format(printf, 1, 2)))

/* Enters a new folder in `parent`, which is removed at exit, and puts `built` first in PATH. */
void harness_open(const char *built, const char *parent, double scale);
/* The absolute path of the scratch folder. */
const char *harness_folder(void);
/* A full-size count as this run shrinks it; at least 1. */
long scaled(long count);

/* The milliseconds that this run adds to each sync of every server, ours or a peer's. */
double sync_delay(void);
/* Programs that start between these two have that much added to each sync. */
void slow_syncs_begin(double delay_ms);
void slow_syncs_end(void);

double seconds_now(void);
/* Flushes the disk, so that nobody pays for the writes of the side before. */
void settle(void);

/* These discard standard output, expect exit code 0 and give the seconds taken. */
double run_script(const char *format, ...) FORMATTED;
/* Words split at blanks, with no shell, for commands that take about as long as a shell's start. */
double run_program(const char *format, ...) FORMATTED;

pid_t script_start(const char *script);
/* Whether it has ended, which it must have done with exit code 0. */
bool script_has_ended(pid_t process, const char *script);
/* Runs it and ignores its failure, for use at exit. */
void script_try(const char *script);
