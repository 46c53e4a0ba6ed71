/* JOBS on a command line: ids, ranges and filters. */
#pragma once

#include "ctl/cli/invocation.h"

#define JOBS_HELP "JOBS is ids and ranges (3 5-8, 3,5-8, last) and filters, which combine."

/* For a command's descriptor. */
#define TAKES_JOBS .most_operands = ANY_NUMBER, .operands = CANDIDATES_JOBS
#define TAKES_ONE_JOB .fewest_operands = 1, .most_operands = 1, .operands = CANDIDATES_JOBS

/* -g and --label, then the other filters. */
extern const struct option_row selector_name_options[], selector_options[];

/* The Selector that the operands and filters make. The invocation keeps it. */
json_t *selector_build(struct invocation *invocation);
/* Exits if it selects every job. */
void selector_require(const struct invocation *invocation);
/* Whether it has `last`, whose meaning changes with time. */
bool selector_has_last(const json_t *selector);
/* Replaces `last` by the ids that it means now. */
void selector_pin_last(struct invocation *invocation);
/* The one job that the operand names. */
int64_t selector_single_id(struct invocation *invocation);
