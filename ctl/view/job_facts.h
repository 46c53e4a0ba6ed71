/* The details of a job, as rows of a title and a text. */
#pragma once

#include <jansson.h>

#include "ctl/view/table.h"

void job_facts_add(struct table *table, const json_t *job);
/* Only its key, priority, resources and limits, which a schedule has too. */
void job_facts_add_options(struct table *table, const json_t *object);
