/* What passes between the scheduler and whatever runs its jobs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/bytes.h"
#include "common/job_state.h"
#include "common/problem.h"
#include "model/steering.h"
#include "model/stored_input.h"

/* Names one attempt for ever. A member of the structs down to `struct launch` reaches or leaves a
 * runner through its row in runner/protocol/messages.c. */
struct ticket {
    int64_t id;      /* a job, or an on_finish command when `attempt` is 0 */
    int32_t attempt; /* from 1 */
    int32_t child;   /* ANY_CHILD until it starts */
};

#define ANY_CHILD (-1)

/* The child is where an attempt runs, and no part of its name. */
static inline bool ticket_equals(struct ticket one, struct ticket other)
{
    return one.id == other.id && one.attempt == other.attempt;
}

/* Why an attempt was ended from outside. */
enum stop_cause {
    STOP_NONE,
    STOP_CANCEL,
    STOP_TIME_LIMIT,
    STOP_DEADLINE,    /* of a shutdown */
    STOP_RUNNER_LOST, /* its runner died, or was told to terminate */
    STOP_UNKNOWN,     /* the machine, or both daemon and runner, died: it may have started */
    STOP_REQUEUE,
};

/* The step at which a command could not be started. */
enum launch_step {
    LAUNCH_OK,
    LAUNCH_SETUP, /* pipes and fork */
    LAUNCH_NICE,
    LAUNCH_CPUS,
    LAUNCH_IDENTITY,
    LAUNCH_DIRECTORY,
    LAUNCH_EXEC,
    LAUNCH_TERMINAL,
};

enum stream {
    STREAM_STDOUT,
    STREAM_STDERR,
    STREAM_COUNT,
};

/* What a worker did wrong. These are stored, so new ones go at the end. */
enum worker_fault {
    WORKER_SOUND,
    WORKER_EXITED,     /* after it had read the item, without an answer */
    WORKER_NEVER_READ, /* it exited or was ended before it had read the item */
    WORKER_NONSENSE,
    WORKER_HALF_LINE,
    WORKER_ANSWERED_TWICE,
    WORKER_ANSWERED_UNREAD,
    WORKER_CLOSED_ANSWERS,
    WORKER_WAS_REPLACED, /* no fault of this attempt's: one answered an earlier item again */
    WORKER_FAULTS,
};

/* The machine or the daemon's unit ran out of memory, and not the job's own limit. */
#define MEMORY_SHORTAGE (-1)

struct result {
    int64_t started_at_ms, finished_at_ms;
    int64_t cpu_ms, peak_memory_kb;
    int64_t memory_kill; /* 0, the limit in bytes that it was killed at, or MEMORY_SHORTAGE */
    int64_t output_bytes[STREAM_COUNT]; /* as written; from version 0.1, as kept */
    int32_t exit_code;                  /* -1 if it has none; 126 or 127 if it never started */
    int32_t signal;                     /* 0 if none */
    int32_t stop;                       /* enum stop_cause */
    int32_t failed_step;                /* enum launch_step */
    int32_t launch_error;               /* errno of that step */
    int32_t output_error;   /* errno of why output was dropped; EFBIG for max_log_size */
    int32_t worker_fault;   /* enum worker_fault */
    char worker_answer[24]; /* the start of one that was no exit code */
    bool worker_lives;      /* its runner still has a worker; not stored */
    bool lacked_input;      /* it could not have its input whole, so reads failed */
    bool has_no_files;      /* none of its output was written to a file */
    char leftovers[128];    /* names the processes that it left behind, which were ended */
    /* All of its output (model/short_output.h), or empty. A report, a recovered attempt and a
     * runner's own journal each own theirs. Elsewhere it is borrowed, for the length of a call. */
    struct bytes short_output;
};

#define LINGERING_MAX 8

/* The processes for which an attempt lasts after the main one has exited. */
struct lingering_processes {
    int32_t count;
    struct {
        int32_t pid;
        char name[16];
    } list[LINGERING_MAX];
};

/* Whom a job runs as, and where. */
struct context {
    uint32_t uid, gid;
    uint32_t umask;
    struct bytes groups; /* gid_t array */
    struct bytes cwd;
    struct bytes env;          /* string list; what was inherited, which a group's env overrides */
    struct bytes set_env;      /* string list; what was asked for, which overrides a group's env */
    struct bytes limits;       /* as in common/resource_limits.h */
    int32_t nice;              /* the submitter's; PRIO_MIN asks for nothing */
    struct stored_input input; /* a submission has only the file */
};

/* A submitter's standard input, and how an attempt after the first can have it whole. */
struct input_source {
    int descriptor;              /* 0 or less if there is none */
    int64_t offset;              /* where a file's part starts, or -1 */
    int64_t pipe_bytes;          /* all that a pipe without writers held, or -1 */
    bool is_terminal;            /* the job's controlling one, and where its output goes */
    bool is_piped[STREAM_COUNT]; /* to the output files all the same */
};

struct launch {
    struct ticket ticket;
    const struct context *context;
    const struct bytes *argv;      /* string list */
    const struct bytes *extra_env; /* string list; each entry replaces the context's of its name */
    const struct bytes *cpus;      /* a cpu_set_t, or empty */
    int64_t timeout_ms;            /* 0: none */
    int64_t kill_grace_ms;
    int64_t submitted_at_ms;     /* tells the job from one that another database gave the same id */
    int64_t max_output_bytes;    /* all attempts and both streams together; 0: no limit */
    int64_t output_stamp;        /* for the names of its files */
    int64_t cores, memory_bytes; /* what it booked here, and is held to where that is possible */
    int32_t nice;
    bool sets_nice;
    bool discards_output;
    bool takes_input; /* else it reads /dev/null */
    struct input_source input;
    bool awaits_session; /* it lasts while any process is in its session */
    /* Unless this is 0, the command is a worker, which is given the item and kept for later
     * launches that have the same number and would start the same process. */
    int64_t worker;
    struct bytes item; /* borrowed; without its terminator, which it must not hold */
    bool ends_item_with_nul;
};

/* A runner remembers this many of its latest attempts, so no more than that may await storing. */
#define RUNNER_MEMORY 128

/* A runner has ended one attempt with success, and begun the first that was on offer. */
struct taken_offer {
    struct result result;
    int64_t steady_ms;
    int32_t child;
};

struct board;

/* Calls on a group's board, from which runners take the jobs that are next in line. */
struct board_port {
    /* May be NULL. */
    struct board *(*open)(void);
    /* Adds a job at the back, for whichever child takes it. False if it does not fit. */
    bool (*offer)(struct board *board, const struct launch *launch);
    /* Takes back the first offer that is not collected. False if a runner has it. */
    bool (*reclaim)(struct board *board);
    /* Takes back every offer that no runner has. */
    void (*retract)(struct board *board);
    /* Gives the taken offers in order, each once. */
    bool (*collect)(struct board *board, struct taken_offer *taken);
    /* The next runner that leaves fewer offers than this, or only a few, is to say so. */
    void (*listen)(struct board *board, int64_t offers);
    void (*close)(struct board *board);
};

struct order_message {
    struct ticket ticket; /* the runner may have gone on to another */
    struct steering steering;
    int64_t serial;
};

/* Answers the order with this serial or, with 0, none. */
struct status_message {
    struct ticket ticket; /* of the runner's latest attempt */
    struct attempt_status status;
    int64_t serial;
    int32_t outcome; /* enum steering_outcome */
};

struct time_limits {
    bool has_run_out;
    int64_t kill_grace_ms;
};

/* Calls from a runner to the child that it serves. None is made from inside a port call. */
struct runner_events {
    /* There may be taken offers to collect. The events that follow are about the runner's latest
     * attempt, which the child must have named through `follow`. */
    void (*catch_up)(void *child);
    /* No process of the attempt is left but a worker's, and the runner has taken no offer. If the
     * runner died, the result says STOP_RUNNER_LOST, and may lack the time of the start. */
    void (*ended)(void *child, const struct result *result);
    /* No process could be made for the runner or the attempt, which never started. `gone` follows.
     */
    void (*refused)(void *child, int error);
    void (*lingers)(void *child, const struct lingering_processes *holders);
    /* Comes for every order, and unasked for an attempt that is adopted or outlasts a moment. */
    void (*status)(void *child, const struct status_message *message);
    void (*output_grew)(void *child);
    /* The attempt has begun to lose output, or now does for another reason: an errno. */
    void (*output_lost)(void *child, int error);
    /* Of the attempt, for when its runner is kept from enforcing them. */
    struct time_limits (*time_limits)(void *child);
    /* No process is left of the worker that outlived the last attempt. It comes only between
     * attempts, asked for or not, and `gone` may stand for it. */
    void (*worker_gone)(void *child);
    /* The runner is about to exit, and takes no further start. `gone` follows. */
    void (*leaves)(void *child);
    /* The runner has exited, asked to or not. It takes only `forget` from now on. */
    void (*gone)(void *child);
};

struct runner;

/* Whether jobs are held to what they book of one kind. */
struct enforcement {
    bool is_on;
    const char *obstacle; /* why not; a text that lasts for ever */
};

/* Calls from a child to its runner. None blocks on the runner. */
struct runner_port {
    void *host;
    int64_t capacity; /* how many runners the daemon's limits have room for; 0 if unknown */
    struct enforcement memory_limits, core_limits;
    /* Fails for good once files are gone that a later daemon would need. May be NULL. */
    bool (*is_intact)(void *host, struct problem *problem);
    /* Never NULL: a failure shows as `refused` after the first start. */
    struct runner *(*open)(void *host, const struct runner_events *events, void *child);
    /* Directs the events of a runner that was found alive at start-up. */
    void (*adopt)(struct runner *runner, const struct runner_events *events, void *child);
    /* One attempt at a time. After it the runner goes on with the board's offers, if it is given
     * a board, which must always be the same. */
    void (*start)(struct runner *runner, const struct launch *launch, struct board *board);
    /* Names the attempt that the runner began from an offer. */
    void (*follow)(struct runner *runner, struct ticket ticket);
    /* Ends the attempt that was last started or followed, if it runs. The first cause counts. */
    void (*stop)(struct runner *runner, enum stop_cause cause);
    /* False for a runner of version 0.1. */
    bool (*takes_orders)(const struct runner *runner);
    /* If true, `status` or `gone` follows. */
    bool (*steer)(struct runner *runner, const struct order_message *order);
    /* Asks for one `output_grew` once the ends of the current attempt's kept streams add up to
     * more than `bytes`, or more than an earlier call asked for. */
    void (*watch_output)(struct runner *runner, int64_t bytes);
    /* Its process id, or 0. */
    int32_t (*pid)(const struct runner *runner);
    /* Gives an idle worker the end of its input, and ends it after the grace. A runner does the
     * same before it starts what its worker cannot serve, and before it exits. */
    void (*end_worker)(struct runner *runner);
    /* Asks an idle runner to exit; `gone` follows. */
    void (*close)(struct runner *runner);
    /* After `gone`, once all of its results are stored: removes its files and frees it. */
    void (*forget)(struct runner *runner);
    struct board_port boards;
};

/* What a runner of an earlier daemon knows about one attempt that it started. */
struct recovered_attempt {
    struct ticket ticket;
    struct result result;    /* only started_at_ms while it runs */
    struct runner *runner;   /* set while it still runs */
    int64_t submitted_at_ms; /* of its launch; 0 if the runner did not note it */
};
