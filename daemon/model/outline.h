/* What must be known about a submission as a whole before any of its jobs is stored. */
#pragma once

#include "common/problem.h"
#include "common/ranges.h"
#include "model/cycle_search.h"
#include "model/options.h"

/* The part of a submission that goes to one group. */
struct share {
    int64_t group;
    int64_t jobs;
    int64_t ordinal; /* of its first job */
    int64_t slots;   /* the most that any of them takes */
    int64_t slots_ordinal;
};

/* Stored jobs that the job at `ordinal` depends on; 0 stands for every job of the submission. */
struct outside_dependency {
    struct range ids;
    int64_t ordinal;
};

struct outline_edge {
    uint32_t from, to; /* the job at ordinal `from` runs after the one at `to` */
};

struct outline_key;

/* Zeroed is empty. */
struct outline {
    int64_t jobs;
    int64_t text_bytes; /* that their rows will hold */
    ARRAY(struct share) shares;
    ARRAY(struct outside_dependency) outside;
    bool wants_last;
    int64_t terminal; /* whose latest submission `last` prefers; 0 for none */
    bool has_keys;
    bool looks_forward;               /* only then can there be a cycle */
    ARRAY(struct outline_edge) edges; /* ordered by `from` */
    struct outline_key *keys;
    size_t key_bytes;

    /* How far its checks have got. */
    struct {
        size_t next;                /* of `outside` */
        int64_t at;                 /* within that; 0 before it is begun */
        int64_t in_all, of_one_job; /* dependencies */
        struct cycle_search search;
        int64_t searched; /* ordinal */
    } check;
    struct range last;   /* what `last` stands for */
    struct range needed; /* bounds the stored jobs that it depends on, so that none is pruned */
};

/* Adds `count` jobs with these options. */
bool outline_add(struct outline *outline, const struct options *options, int64_t group,
                 int64_t count, struct problem *problem);
/* Notes the ids that the job at `ordinal` depends on. */
void outline_add_outside(struct outline *outline, const struct options *options, int64_t ordinal);
/* Takes one step of the search for a dependency on a position past the end, and for a cycle through
 * dependencies or keys. False once there is a problem or nothing more to check. */
bool outline_check_step(struct outline *outline, struct problem *problem);
size_t outline_bytes(const struct outline *outline);
void outline_free(struct outline *outline);
