/* Which jobs a request is about. */
#pragma once

#include "common/ranges.h"
#include "model/job.h"

#define EVERY_USER UINT32_MAX

struct selector {
    struct ranges ids; /* merged; empty means any id */
    int64_t group;     /* 0: any */
    struct bytes label, name;
    uint32_t phases;
    int64_t since_at_ms; /* 0: any time */
    uint32_t uid;
    /* Those of `phases` that match only if the job ended at `late_from_ms` or after. */
    uint32_t late_phases;
    int64_t late_from_ms;

    /* The ids as they were written. The store takes each off once it has seen that it names a job,
     * and turns `last` into the latest submission of `owner_of_last`. */
    struct ranges unchecked;
    uint32_t owner_of_last;
};

/* As much of a job as a selector asks about. */
struct job_facts {
    int64_t id, group;
    int64_t active_at_ms; /* when it ended or, until then, was submitted */
    const char *label, *name;
    uint32_t uid;
    enum phase phase;
};

struct job_facts job_facts(const struct job *job);

/* Every job of a user, or of EVERY_USER. */
struct selector selector_of_user(uint32_t uid);
bool selector_covers_user(const struct selector *selector, uint32_t uid);
bool selector_matches(const struct selector *selector, const struct job_facts *job);
/* Whether any id from `first` to `last` could match. */
bool selector_reaches(const struct selector *selector, int64_t first, int64_t last);
/* The id, if it names just one; else 0. */
int64_t selector_single_id(const struct selector *selector);
bool selector_is_checked(const struct selector *selector);
struct selector selector_copy(const struct selector *selector);
void selector_free(struct selector *selector);
