/* Where an attempt's output lives, relative to the state folder. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "core/launch.h"

#define OUTPUT_FOLDER "output"
#define OUTPUT_JOBS_PER_FOLDER 4096

struct output_path {
    char text[80];
};

static inline struct output_path output_folder(int64_t job)
{
    struct output_path path;

    snprintf(path.text, sizeof(path.text), OUTPUT_FOLDER "/%" PRId64, job / OUTPUT_JOBS_PER_FOLDER);
    return path;
}

static inline struct output_path output_path(int64_t job, int32_t attempt, enum stream stream)
{
    struct output_path path;

    snprintf(path.text, sizeof(path.text), OUTPUT_FOLDER "/%" PRId64 "/%" PRId64 ".%" PRId32 ".%s",
             job / OUTPUT_JOBS_PER_FOLDER, job, attempt, stream == STREAM_STDOUT ? "out" : "err");
    return path;
}
