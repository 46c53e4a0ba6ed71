/* Plays the daemon to real runners: a host on the sandbox's state folder, and a loop. */
#pragma once

#include "runner/protocol/board.h"
#include "runner/recovery/earlier_runners.h"
#include "tests/support/gate.h"
#include "tests/support/sandbox.h"
#include "tests/support/shell.h"

#define RIG_TEST(name) TEST_WITH(name, rig_setup, rig_teardown)
#define RIG_JOB_FILES 200
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A child, with all that its runner has told it. */
struct probe {
    struct runner *runner;
    int64_t job; /* the latest started */
    int ended, refused, lingers, grew, leaves, workers_gone, gone, taken_count;
    struct taken_offer first_taken;
    int error;
    struct result result;
    struct lingering_processes lingering;
    int output_error;
    bool restarts; /* once, from inside `ended` */
};

struct rig_job {
    const char *script; /* for sh -c, unless `argv` is given */
    const char *const *argv;
    const char *const *env; /* after the sandbox's PATH and SANDBOX */
    const char *const *extra_env;
    const char *item; /* makes the command a worker */
    bool has_no_path;
    const char *cwd;
    const struct context *identity; /* uid, gid and groups */
    uint32_t umask;
    struct launch launch; /* for its limits and child; the grace is long by default */
};

struct rig {
    struct event_base *base;
    struct runner_host *host;
    struct runner_port port;
    struct board *board; /* for one probe; NULL unless the test opens it */
    struct recovery_report recovered;
    const char *state;
    int64_t last_job;
};

extern struct rig rig;

int rig_setup(void **state);
int rig_teardown(void **state);

/* The two halves of a daemon's crash and restart. The second examines the runners. */
void rig_crash(void);
void rig_restart(void);
/* A host that is yet to examine the earlier runners. */
void rig_make_host(void);

/* Probes last until teardown. */
struct probe *rig_open(void);
/* Fails unless the job was found running. */
struct probe *rig_adopt(int64_t job);
/* NULL if there is none. */
const struct recovered_attempt *rig_recovered(int64_t job);

#define rig_start(probe, ...) rig_start_job(probe, (struct rig_job){__VA_ARGS__})
#define rig_run(probe, ...) rig_finish(rig_start(probe, __VA_ARGS__))
#define rig_offer(...) rig_offer_job((struct rig_job){__VA_ARGS__})
/* Runs the loop until the condition holds. */
#define rig_until(condition)                                                                       \
    for (int64_t wait_began = process_now(); !(condition);)                                        \
    rig_turn(HERE, wait_began, #condition)

struct probe *rig_start_job(struct probe *probe, struct rig_job job);
bool rig_offer_job(struct rig_job job);
/* Waits for the next `ended`. */
const struct result *rig_finish(struct probe *probe);
void rig_turn(struct place place, int64_t began, const char *what);

const char *rig_output_path(int64_t job, enum stream stream);
const char *rig_output(int64_t job, enum stream stream);
/* Runs a job to learn it. */
pid_t rig_runner_pid(struct probe *probe);
