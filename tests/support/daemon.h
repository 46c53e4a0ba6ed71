/* The sandbox's daemon, which logs to $SANDBOX/daemon.log. */
#pragma once

#include <jansson.h>

#include "tests/support/shell.h"

#define ONE_CHILD "[group default]\nchildren = 1\n"
#define TWO_CHILDREN "[group default]\nchildren = 2\n"

void daemon_configure(const char *configuration);
/* Returns once it answers. NULL keeps the configuration file as it is. */
struct process *daemon_start(const char *configuration);
/* The same with another command line or user: daemon_start_as("exec strace ... execgroupd"). */
#define daemon_start_as(...) daemon_launch((struct shell_options){.command = __VA_ARGS__})
struct process *daemon_launch(struct shell_options options);

/* These are about the daemon that was started last. */
pid_t daemon_pid(void);
int64_t daemon_peak_memory_kb(void);
void daemon_signal(int signal_number);
/* Waits for it to exit with status 0. */
void daemon_await_exit(void);
/* SIGTERM, which waits for running jobs. */
void daemon_stop(void);
/* SIGKILL to the daemon alone. */
void daemon_kill(void);
void daemon_restart(void);
/* For teardown: asks it to stop now, so that its way out and its leak check run after every test.
 * False if it crashed. */
bool daemon_dismiss(void);

/* What `execctl show --json` prints, checked against a pattern now or waited for. */
#define expect_job(id, pattern) sh(textf("execctl show --json %d", (int)(id)), .json = (pattern))
#define await_job(id, pattern)                                                                     \
    sh_until(textf("execctl show --json %d", (int)(id)), .json = (pattern))
json_t *job_show(int64_t id);

/* The same for one group of `execctl status --json`. */
#define GROUP_QUERY(name, pattern)                                                                 \
    textf("execctl status --json %s", name), .json = textf("{'groups':[%s]}", pattern)
#define expect_group(name, pattern) sh(GROUP_QUERY(name, pattern))
#define await_group(name, pattern) sh_until(GROUP_QUERY(name, pattern))

/* The states of the selected jobs in id order: expect_states("1-2", "failed skipped"). */
#define STATES_QUERY(jobs, states)                                                                 \
    textf("execctl list --json --all %s", jobs), .rows = states_pattern(states)
#define expect_states(jobs, states) sh(STATES_QUERY(jobs, states))
#define await_states(jobs, states) sh_until(STATES_QUERY(jobs, states))
const char *states_pattern(const char *states);
