#include "scheduler/admission.h"

#include <inttypes.h>

#include "model/lack.h"

static bool check_slots(int64_t slots, const struct queue_state *queue, struct problem *problem)
{
    if (slots > 1 && queue->settings->chooser != CHOOSER_NEXT_IDLE)
        return problem_set(problem, PROBLEM_INVALID,
                           "slots need the next-idle chooser, and group '%s' uses %s", queue->name,
                           chooser_name(queue->settings->chooser));
    return slots <= queue->size ||
           problem_set(problem, PROBLEM_INVALID,
                       "a job of %" PRId64 " slots can never fit group '%s', which has %" PRId64
                       " %s",
                       slots, queue->name, queue->size, queue->size == 1 ? "child" : "children");
}

static bool check_open(const struct arrival *arrival, const struct queue_state *queue,
                       struct problem *problem)
{
    if (queue->removed)
        return problem_set(problem, PROBLEM_NO_GROUP,
                           "group '%s' has been removed; add it again first", queue->name);
    if (ranges_contain(arrival->closed_groups, arrival->group))
        return problem_set(problem, PROBLEM_FORBIDDEN,
                           "group '%s' does not allow you to submit to it", queue->name);
    if (queue->runner_trouble)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "%s", queue->runner_trouble->message);
    if (queue->daemon_life >= LIFE_SHUTDOWN)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "the daemon is shutting down and takes no more jobs");
    return queue->life < (arrival->is_firing ? LIFE_SHUTTING_DOWN : LIFE_SHUTDOWN) ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "group '%s' %s; 'execctl start %s' opens it again", queue->name,
                       queue->life == LIFE_TERMINATED ? "has terminated"
                                                      : "is shutting down and takes no more jobs",
                       queue->name);
}

static bool check_room(const struct arrival *arrival, const struct queue_state *queue,
                       struct problem *problem)
{
    if (queue->queued + arrival->jobs > queue->settings->max_queued)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "the queue of group '%s' is full: its max_queued is %" PRId64,
                           queue->name, queue->settings->max_queued);
    return arrival->jobs_of_user == 0 ||
           queue->queued_by_user + arrival->jobs_of_user <= queue->max_queued_per_user ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "your queue is full: max_queued_per_user is %" PRId64,
                       queue->max_queued_per_user);
}

bool admission_check(const struct arrival *arrival, const struct queue_state *queue,
                     struct problem *problem)
{
    return (arrival->jobs == 0 ||
            (check_open(arrival, queue, problem) && check_room(arrival, queue, problem))) &&
           check_slots(arrival->slots, queue, problem) &&
           (!arrival->resources ||
            lack_check_possible(queue->ledger, arrival->group, arrival->resources, problem));
}
