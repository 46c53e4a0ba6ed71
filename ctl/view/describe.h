/* Words and figures for the parts of a reply. Users' text in them is not yet escaped. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "common/bytes.h"
#include "common/duration.h"
#include "ctl/view/terminal.h"

enum {
    FEW_CHILDREN = 16 /* up to here, idle children are shown too */
};

struct phrase {
    char text[48];
};

/* A map of states to counts, summed up. */
struct tally {
    int64_t queued, running, succeeded, unsuccessful, finished, total;
};

/* Zeroed before the first counts. Jobs that had ended by then do not count towards the rate. */
struct progress {
    bool started;
    int64_t started_ms, finished_before;
};

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

struct tally tally_of(const json_t *counts);
/* The children of a Group that have a job. */
int64_t tally_busy(const json_t *group);
int64_t tally_idle_workers(const json_t *group);
/* Appends nothing for a child that has none. */
void describe_idle_worker(const json_t *child, struct bytes *output);

/* Local time. */
struct phrase describe_time(int64_t at_ms);
struct phrase describe_size(int64_t bytes);
struct phrase describe_rate(double per_second);
/* How long a Job, Attempt or Child ran or has run; "" if it never started. */
struct duration_text describe_elapsed(const json_t *object);
/* For the state of a job or a group. */
enum color describe_color(const char *state);
/* A Group's state, or "paused". */
const char *describe_group_state(const json_t *group);

/* These append. */
void describe_command(const json_t *argv, struct bytes *output);
/* The same, but for a job of --shell only its script and, after a #, its item. */
void describe_command_briefly(const json_t *argv, struct bytes *output);
/* The same for a Job or a BriefJob, with its item after a # if the command does not show it. */
void describe_job_briefly(const json_t *job, struct bytes *output);
/* The operands and options that make a Selector, each after a blank, without its states. */
void describe_selector(const json_t *selector, int64_t now_ms, struct bytes *output);
/* Of a Job or a BriefJob, with the time that it waits for in our own zone. */
void describe_reason(const json_t *job, struct bytes *output);
void describe_holders(const json_t *holders, struct bytes *output);
/* "3 succeeded, 1 failed" */
void describe_counts(const json_t *counts, struct bytes *output);
/* "[####----]", with `width` marks. */
void describe_bar(int64_t done, int64_t total, int width, struct bytes *output);
/* What the Shutdown of these Groups still waits for, and until when. */
void describe_drain(const json_t *shutdown, const json_t *groups, struct bytes *output);
/* The bar of a wait, its counts and, once jobs have been seen to end, the rate and time left. */
void describe_progress(struct progress *progress, const json_t *counts, int64_t now_ms,
                       struct bytes *output);
