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

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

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
