/* What a job takes over from execctl's own process. */
#pragma once

#include <jansson.h>

/* Adds the directory, environment, umask, resource limits and niceness to a job's options. */
void inherit_from_process(json_t *job);
