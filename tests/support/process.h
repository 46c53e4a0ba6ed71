/* The processes of a test. The test program is a subreaper, so all that it starts, however
 * detached, stay its descendants; it signals no others. */
#pragma once

#include <sys/types.h>

#include "tests/support/test.h"

/* How long anything is waited for before the test fails. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define PATIENCE_MS 180000
#else
#define PATIENCE_MS 60000
#endif

/* Lasts until teardown. */
struct process {
    const char *command;
    pid_t pid; /* of the shell: begin the command with `exec` to signal the program itself */
    bool ended;
    int status; /* the exit code, or 128 + signal */
    const char *out_path, *err_path;
    const char *out, *err; /* set by sh and sh_finish */
};

/* Runs `sh -ec command` in its own session, as `uid` (also its only group) unless that is 0. */
struct process *process_start(const char *command, uid_t uid);
/* False if it has not ended in time. */
bool process_wait(struct process *process, int64_t limit_ms);
bool process_is_running(struct process *process);
void process_signal(struct process *process, int signal_number);
/* SIGSTOP to every descendant, parents first. */
void process_stop_all(void);
/* Whether any process has this id. A zombie does not count. */
bool pid_is_alive(pid_t pid);

/* Fails unless `condition` comes true in time. */
#define wait_until(condition)                                                                      \
    for (int64_t wait_began = process_now(); !(condition);)                                        \
    process_pause(HERE, wait_began, #condition)

int64_t process_now(void);
/* One short pause of a wait. Fails the test, naming `what`, if the wait has lasted too long. */
void process_pause(struct place place, int64_t began, const char *what);

/* For the sandbox. SIGINT and SIGTERM fail the current wait, and end the program after teardown. */
void process_take_charge(void);
void process_end_all(void);
void process_exit_if_interrupted(void);
