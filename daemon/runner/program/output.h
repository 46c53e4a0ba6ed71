/* Moves an attempt's output from its pipes to its files. */
#pragma once

#include "output/writer.h"

struct output_stream {
    int pipe;   /* the reading end; -1 once closed */
    int writer; /* the runner's copy of the job's end; -1 once released */
    int64_t moved;
};

struct output {
    struct output_stream streams[STREAM_COUNT];
    struct output_writer files;
    struct result *result; /* takes `output_bytes` and `output_error` */
    bool discards;
};

/* Fails with errno. Needs output_close either way. */
bool output_open(struct output *output, const struct launch *launch, struct result *result);
/* Until this, the pipes cannot close, which spares a wake-up just before the main process exits. */
void output_release_writers(struct output *output);
/* Acts on what poll said of a stream's pipe. */
void output_pump(struct output *output, enum stream stream, short events);
/* Whether any process can still write. Closes the pipes that are done with. */
bool output_is_held(struct output *output);
/* Keeps what is in the pipes now, and closes everything. */
void output_close(struct output *output);

/* The sum of the offsets at which the kept streams end. */
int64_t output_kept_ends(const struct output *output);
