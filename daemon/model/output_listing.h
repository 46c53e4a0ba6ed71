/* The request for the output of many jobs, a page in each round. */
#pragma once

#include "model/request.h"

/* What a listing does when it comes to a job that has not ended. */
enum on_unfinished {
    UNFINISHED_INCLUDE,
    UNFINISHED_STOP, /* with that job */
    UNFINISHED_WAIT, /* before that job */
};

/* A job and its latest attempt's output. */
struct listed_output {
    int64_t id;
    int32_t attempt;
    enum job_state state;
    bool has_tag;
    struct bytes tag, reason;
    bool is_separate; /* the output is big, incomplete or growing, and not given here */
    struct bytes data[STREAM_COUNT], index;
    int64_t written_at_ms; /* if there is no index */
};

struct output_listing {
    struct request request;
    struct selector selector;
    enum on_unfinished on_unfinished;
    bool wants_tags, wants_times;
    int64_t cursor; /* the last id that it has passed */

    ARRAY(struct listed_output) page;
    /* The job, which may not be made yet, that must change before it can go on; or 0. */
    int64_t awaited_job, awaited_group;
    bool has_stopped; /* at an unfinished job */
};
