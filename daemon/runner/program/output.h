/* Moves an attempt's output from its pipes to its result while it is short, and to its files unless
 * the attempt is quick too. The files are for those who read it meanwhile, and outlast the runner.
 */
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
    struct result *result;  /* takes all that it says of output */
    int64_t quick_until_ms; /* by the steady clock */
    int64_t write_at_ms;    /* the same once output waits to be written, else NEVER */
    bool writes_files, is_short;
    bool discards;
    /* Unless NULL, asked after each read whether that is to be dropped. */
    bool (*is_stray)(const void *argument);
    const void *stray_argument;
};

/* Fails with errno. Needs output_close either way. */
bool output_open(struct output *output, const struct launch *launch, struct result *result);
/* Until this, the pipes cannot close, which spares a wake-up just before the main process exits. */
void output_release_writers(struct output *output);
/* Acts on what poll said of a stream's pipe. */
void output_pump(struct output *output, enum stream stream, short events);
/* Whether any process can still write. Closes the pipes that are done with. */
bool output_is_held(struct output *output);
/* Acts once `write_at_ms` has come. */
void output_advance(struct output *output, int64_t now_ms);
/* Keeps what is in the pipes now. */
void output_drain(struct output *output);
/* For pipes that serve one job after another. What they bring between two is dropped. At its end,
 * the result must say how the job has ended. */
void output_begin(struct output *output, const struct launch *launch, struct result *result);
void output_end(struct output *output);
/* Keeps what is in the pipes now, and closes everything. The result must say how it has ended. */
void output_close(struct output *output);

/* The sum of the offsets at which the kept streams end. */
int64_t output_kept_ends(const struct output *output);
