/* Standard input that is stored with a job. All of a submission's is one file in the state folder,
 * which is on disk before the jobs are, and goes with their context. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#define STORED_INPUT_FOLDER "inputs"
/* How a job's part of the file is written among its options: the offset, then the size. */
#define STORED_INPUT_PART "%" PRId64 "+%" PRId64

struct stored_input {
    int64_t file; /* a random number; 0 for none */
    int64_t offset, size;
};

struct stored_input_path {
    char text[sizeof(STORED_INPUT_FOLDER "/-9223372036854775808")];
};

/* Relative to the state folder. */
static inline struct stored_input_path stored_input_path(int64_t file)
{
    struct stored_input_path path;

    snprintf(path.text, sizeof(path.text), STORED_INPUT_FOLDER "/%" PRId64, file);
    return path;
}
