/* A schedule makes a job at each of its times. A firing is what becomes of one such time. */
#pragma once

#include "model/permit.h"
#include "model/request.h"
#include "model/timetable.h"

enum {
    SCHEDULES_PER_USER = 10000,
    SCHEDULE_NAME_BYTES = 255,
    SCHEDULE_OPTIONS_BYTES = 128 << 10,
    SCHEDULE_INTERVAL_MIN_MS = 100,
    SCHEDULE_UNFINISHED_MAX = 100, /* of one that queues */
    SCHEDULE_KEEP_DEFAULT = 100,
    SCHEDULE_KEEP_MAX = 1000000,
};

/* The numbers are stored. */
enum firing_outcome {
    FIRING_FIRED,
    FIRING_SKIPPED, /* for an unfinished job */
    FIRING_REFUSED,
    FIRING_MISSED,
    FIRING_OUTCOMES,
};

struct firing {
    enum firing_outcome outcome;
    int64_t at_ms; /* 0 if there has been none */
};

struct schedule {
    int64_t id;
    uint32_t uid;
    struct bytes name, request_id;
    struct system_user user; /* when it was added */
    struct bytes group;      /* by name, so that it outlasts the group's removal */
    struct bytes options;
    int64_t context;
    bool queues, skips_missed, is_paused;
    int64_t keep;
    struct timetable timetable;

    int64_t firings[FIRING_OUTCOMES];
    struct firing last_firing, last_problem;
    struct bytes cause; /* of that problem */
    int64_t last_job;

    /* These follow its jobs. */
    int64_t unfinished, finished;
    struct {
        int64_t job, at_ms;
        enum phase phase;
    } last_result;
    int64_t last_success_at_ms;
};

struct schedule_view {
    struct schedule schedule;
    struct bytes cwd;
    bool is_detailed;
    struct upcoming_time times[TIMETABLE_PREVIEW];
    size_t time_count;
};

/* For each REQUEST_SCHEDULE_ kind. */
struct schedule_request {
    struct request request;
    uint32_t uid;      /* the schedule's; to list, it may be EVERY_USER */
    struct bytes name; /* with `after_uid`, where a listing goes on */
    uint32_t after_uid;
    struct bytes request_id;
    struct system_user user;     /* as they are now */
    struct ranges closed_groups; /* whose `allow` leaves the caller out */

    /* Add */
    struct schedule schedule;
    struct context context;

    /* Run */
    int64_t terminal, job;

    ARRAY(struct schedule_view) views;
};

/* For subscribers. It owns its text. */
struct schedule_event {
    uint32_t uid;
    char *name, *group, *cause;
    const char *what;
    int64_t job, count; /* 0 where they do not apply */
};

#define AUTO_SCHEDULE __attribute__((cleanup(schedule_free)))

static inline struct schedule_request *schedule_request_of(struct request *request)
{
    return CONTAINER_OF(request, struct schedule_request, request);
}

const char *firing_outcome_name(enum firing_outcome outcome);
/* Fails, with the cause, if its unfinished jobs leave no room for another. */
bool schedule_check_overlap(const struct schedule *schedule, struct problem *problem);
/* Appends the options of its job for one time. */
void schedule_add_options(const struct schedule *schedule, int64_t at_ms, struct bytes *options);
struct schedule_event schedule_event_new(const struct schedule *schedule, const char *what);

void schedule_free(struct schedule *schedule);
void schedule_event_free(struct schedule_event *event);
void schedule_request_clear_views(struct schedule_request *request);
void schedule_request_free(struct schedule_request *request);
