/* The types of the interface, as JSON. */
#pragma once

#include "api/call.h"
#include "scheduler/status.h"

/* Takes the value. The name must be UTF-8. */
void render_set(json_t *object, const char *name, json_t *value);
/* null unless `is_set`. */
json_t *render_optional(int64_t number, bool is_set);

json_t *render_job(struct server *server, const struct job_view *view);
json_t *render_command(const struct job_view *view);
json_t *render_brief_job(const struct call *call, const struct job_view *view);
json_t *render_job_in_detail(struct server *server, const struct job_view *view, bool with_env);
json_t *render_holders(const struct lingering_processes *holders);
/* null if no output was lost. */
json_t *render_output_loss(const struct result *result);
json_t *render_counts(const int64_t counts[JOB_STATE_COUNT]);
json_t *render_outcome(struct outcome outcome);
/* Adds the fields for what a job asks for, and for its GPUs unless `devices` is NULL. */
void render_resources(json_t *object, const struct bytes *text, const struct bytes *devices);
