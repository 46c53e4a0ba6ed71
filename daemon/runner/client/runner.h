/* The daemon's state for each runner, and the calls that client/ and recovery/ share. */
#pragma once

#include <sys/queue.h>

#include "common/processes.h"
#include "runner/client/host.h"
#include "runner/protocol/board.h"
#include "runner/protocol/journal.h"
#include "runner/protocol/messages.h"

enum runner_state {
    RUNNER_UNSTARTED, /* its process is made for the first attempt */
    RUNNER_LIVE,
    RUNNER_DEAD, /* its child is yet to be told */
    RUNNER_GONE,
    RUNNER_INHERITED, /* of an earlier daemon, and not to be adopted */
};

struct runner {
    struct runner_host *host;
    LIST_ENTRY(runner) siblings;
    char name[RUNNER_NAME_LENGTH + 1];
    enum runner_state state;
    uint16_t version; /* of its protocol */
    bool is_adopted;
    bool is_leaving;              /* it was asked to exit */
    struct process_entry process; /* pid 0 if it has or had none that we know of */
    int pidfd, socket;
    struct event *readable, *writable, *exited, *cleanup;
    struct event *idle_timer, *stop_check;
    int64_t idle_since_ms;
    struct inbox inbox;
    struct bytes outbox;
    size_t sent;
    struct descriptors along; /* copies, to go with the next bytes that are sent */
    bool knows_board;

    const struct runner_events *events;
    void *child;

    bool has_worker; /* as it last said */
    bool is_busy;    /* the child awaits `ended` or `refused` */
    struct ticket ticket;
    int refusal;                  /* why the attempt is known not to have started, or 0 */
    enum stop_cause stop;         /* the first that it was ordered to end the attempt for */
    int64_t asked_at_ms;          /* when that was, or when it was asked to exit */
    enum stop_cause overdue_stop; /* what it was killed for not doing */
    int kill_passes;

    bool is_accounted_for, was_killed; /* during recovery */
};

struct runner_host {
    struct event_base *base;
    int state_folder; /* opened anew, so that runners share no lock with the daemon */
    int program;
    int cgroup; /* -1 unless delegated */
    struct enforcement memory_limits, core_limits;
    struct rlimit job_files;
    uint64_t next_name;               /* counts on from a random number */
    int64_t process_limit, processes; /* how many runners may have a process, and how many do */
    int limit_error;                  /* the errno that stands for what sets that limit */
    struct event *start_waiting;      /* while runners wait for a process */
    struct timespec checked_change;   /* of the runners' folder, when it was last found intact */
    struct event *child_exited;
    LIST_HEAD(, runner) runners;
};

/* runner.c */
/* Reaps every process that has exited, and notes the runners that are stopped. */
void runner_host_reap(struct runner_host *host);
struct runner *runner_new(struct runner_host *host, const char *name);
void runner_free(struct runner *runner);
/* Makes the process of one that has a start, or has it refused. */
void runner_start_process(struct runner *runner);
void runner_adopt(struct runner *runner, const struct runner_events *events, void *child);
void runner_ask_to_exit(struct runner *runner);
void runner_clean_up_after(struct runner *runner, int delay_ms);
/* Asks up to `most` idle runners to exit. False if none is idle. */
bool runners_retire_idle(struct runner_host *host, int64_t most);
void runner_forget(struct runner *runner);
void runner_send(struct runner *runner, enum message message, const void *body);
/* Sends what its outbox holds. */
void runner_flush(struct runner *runner);
bool runner_decode(const struct runner *runner, const struct frame *frame,
                   union message_body *body);
ssize_t runner_receive(struct runner *runner);

/* runner_files.c */
char *runner_socket_path(const struct runner *runner);
/* These give -1 on failure. The second opens the one that holds the job. */
int runner_make_cgroup(const struct runner *runner);
int runner_open_job_cgroup(const struct runner *runner);
void runner_remove_file(const struct runner *runner, enum runner_file file);
void runner_remove_files(const struct runner *runner);
bool runner_files_are_intact(void *argument, struct problem *problem);

/* unit_check.c: why the unit's controllers must stay off, or NULL. */
const char *unit_find_obstacle(void);

/* spawn.c: sets `process`, `pidfd` and `socket`, or gives an errno. */
int runner_spawn(struct runner *runner);

/* process_limit.c: sets the host's limit, and is the callback of its `start_waiting`. */
void runners_measure_limit(struct runner_host *host);
void runners_start_waiting(evutil_socket_t none, short what, void *argument);

/* stopped_runner.c: continues a live runner, or kills it if overdue. Whether it was stopped. */
bool runner_continue(struct runner *runner);

/* lost_job.c: kills what is left of a dead runner's job. Gives the milliseconds after which to call
 * again, or 0 once nothing is left that may be signalled. */
int runner_kill_lost_job(struct runner *runner);
