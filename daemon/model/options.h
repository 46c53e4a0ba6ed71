/* What a job's options do. They travel and are stored as a string list of field=value, in which an
 * empty string ends one job's. */
#pragma once

#include "common/job_options.h"
#include "common/settings.h"
#include "model/job.h"

#define AUTO_OPTIONS __attribute__((cleanup(options_free)))

/* Reads one job's options from `list`, which may be NULL, and returns what follows them.
 * Their text points into the list. */
const char *options_read(struct options *options, const char *list);
/* Fills what `options` leaves unset from `shared`, except dependencies, cwd and env, of which both
 * sets count. */
void options_inherit(struct options *options, const struct options *shared);
/* A new job asks for its group's defaults, and then for its own options over those. */
void options_default_resources(const struct group_settings *group, struct bytes *resources);
void options_apply_resources(const struct options *options, struct bytes *resources);
/* Sets the fields of a job that are given, other than group and dependencies. */
void options_apply(const struct options *options, struct job *job, int64_t now_ms);
bool options_have_dependencies(const struct options *options);
void options_free(struct options *options);
