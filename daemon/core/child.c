#include "core/child.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "core/dispatch.h"
#include "core/log.h"
#include "core/report.h"

#define HOOK_TIMEOUT_MS (INT64_C(10) * 60 * 1000)
#define REFUSAL_PAUSE_MS 1000

static const struct runner_port *port_of(const struct child *child)
{
    return &child->group->scheduler->ports.runners;
}

static bool leads(const struct child *child)
{
    return child->claim && child->claim->ticket.child == child->index;
}

bool child_is_idle(const struct child *child)
{
    return !child->claim && !child->runner_leaves && !child->shut_down &&
           child->index < child->group->size;
}

/* Gives the child and its partners to a claim, or with NULL takes them back. */
static void occupy(struct child *child, const struct ranges *partners, struct claim *claim)
{
    struct group *group = child->group;
    int64_t step = claim ? 1 : -1;

    child->claim = claim;
    if (child->index == LANE_HOOKS)
        return;
    group->occupied += step;
    group->running += step;
    group->scheduler->running += step;
    ARRAY_FOREACH(range, partners->list) {
        for (int64_t partner = range->first; partner <= range->last; partner++) {
            group_child(group, (size_t)partner - 1)->claim = claim;
            group->occupied += step;
        }
    }
}

static void release(struct child *child)
{
    struct claim *claim = child->claim;

    occupy(child, &claim->partners, NULL);
    claim_free(claim);
}

static void on_output_grew(void *argument)
{
    const struct child *child = argument;
    const struct observer *observer = child->group->scheduler->observer;

    if (observer && child->claim)
        observer->output_grew(observer->self, child->claim->job);
}

static void on_ended(void *argument, const struct result *reported)
{
    struct child *child = argument;
    struct result result = *reported;
    bool may_stop_batch =
        child->claim->flags & JOB_COUNTS_FAILS && result_state(&result) != JOB_SUCCEEDED;

    if (!result.started_at_ms)
        result.started_at_ms = child->claim->started_at_ms;
    child->runner_leaves |= result.stop == STOP_RUNNER_LOST;
    report_ended(child->group, child->claim, &result);
    /* Followers then look in the round that stores the result, and not in the one after. */
    on_output_grew(child);
    release(child);
    if (may_stop_batch)
        dispatch_recall(child->group);
    dispatch_after_end(child, result.finished_at_ms - result.started_at_ms);
}

static void on_refused(void *argument, int error)
{
    struct child *child = argument;
    struct scheduler *scheduler = child->group->scheduler;

    log_about(LOG_WARNING, (struct log_subject){child->group->name, child->claim->job},
              "stays queued, as its child has no runner: %s", strerror(error));
    child->runner_leaves = true;
    if (error != ESRCH) /* which says that this runner died, not that the next will */
        scheduler->starts_resume_at_ms = scheduler_now(scheduler) + REFUSAL_PAUSE_MS;
    report_withdrawn(child->group, child->claim);
    release(child);
    dispatch_recall(child->group);
}

static void on_lingers(void *argument, const struct holders *holders)
{
    struct child *child = argument;

    if (child->claim)
        child->claim->holders = *holders;
}

static void on_gone(void *argument)
{
    struct child *child = argument;
    struct scheduler *scheduler = child->group->scheduler;

    *ARRAY_ADD(scheduler->next->spent_runners) = child->runner;
    scheduler_want_round(scheduler);
    child->runner = NULL;
    child->runner_leaves = false;
    if (child->shut_down)
        eg_promise_succeed(child->executor.termination, NULL);
}

static const struct runner_events events = {
    .ended = on_ended,
    .refused = on_refused,
    .lingers = on_lingers,
    .output_grew = on_output_grew,
    .gone = on_gone,
};

/* Appends a string list with {child} replaced by the indexes of the claim's children. */
static void add_expanded(struct bytes *output, const struct bytes *list, const struct claim *claim)
{
    static const char placeholder[] = "{child}";

    STRINGS_FOREACH(word, list) {
        const char *rest = word;

        for (const char *found; (found = strstr(rest, placeholder));) {
            bytes_format(output, "%.*s%" PRId32, (int)(found - rest), rest, claim->ticket.child);
            ARRAY_FOREACH(range, claim->partners.list)
                for (int64_t partner = range->first; partner <= range->last; partner++)
                    bytes_format(output, ",%" PRId64, partner - 1);
            rest = found + strlen(placeholder);
        }
        strings_add(output, rest);
    }
}

static void describe_job(const struct group *group, const struct claim *claim, struct bytes *argv,
                         struct bytes *env)
{
    add_expanded(argv, &group->settings.launcher, claim);
    bytes_add(argv, claim->argv.data, claim->argv.size);
    add_expanded(env, &group->settings.env, claim);
    bytes_format(env, "EXECGROUP_CHILD=%" PRId32 "%cEXECGROUP_ATTEMPT=%" PRId32 "%c",
                 claim->ticket.child, '\0', claim->ticket.attempt, '\0');
}

static void launch(struct child *child, const struct claim *claim)
{
    const struct group *group = child->group;
    const struct group_settings *settings = &group->settings;
    bool is_hook = child->index == LANE_HOOKS;
    AUTO_BYTES struct bytes argv = {0}, env = bytes_copy(&claim->env);

    if (is_hook)
        bytes_format(&argv, "/bin/sh%c-c%c%s%c", '\0', '\0', bytes_text(&settings->on_finish),
                     '\0');
    else
        describe_job(group, claim, &argv, &env);
    bytes_format(&env, "EXECGROUP_JOB_ID=%" PRId64 "%cEXECGROUP_GROUP=%s%cEXECGROUP_SOCKET=%s%c",
                 claim->job, '\0', group->name, '\0', group->scheduler->ports.socket_path, '\0');
    const struct launch launch = {
        .ticket = claim->ticket,
        .context = &claim->context,
        .argv = &argv,
        .extra_env = &env,
        .cpus = &settings->cpus,
        .timeout_ms = is_hook ? HOOK_TIMEOUT_MS
                              : job_limits_resolve(claim->limits, group_limits(group)).timeout_ms,
        .kill_grace_ms = settings->kill_grace_ms >= 0 ? settings->kill_grace_ms
                                                      : group->scheduler->settings.kill_grace_ms,
        .max_output_bytes = settings->max_log_size,
        .sets_nice = settings->nice != NICE_INHERITED,
        .nice = settings->nice == NICE_INHERITED ? 0 : (int32_t)settings->nice,
        .discards_output = is_hook,
    };
    port_of(child)->start(child->runner, &launch);
}

void child_start(struct child *child, struct claim *claim)
{
    const struct runner_port *port = port_of(child);

    claim->ticket.child = child->index;
    claim->started_at_ms = child->group->scheduler->ports.wall_ms();
    occupy(child, &claim->partners, claim);
    child->started++;
    if (!child->runner)
        child->runner = port->open(port->host, &events, child);
    launch(child, claim);
    report_started(child->group, claim);
}

void child_adopt(struct child *child, struct claim *claim, struct runner *runner)
{
    occupy(child, &claim->partners, claim);
    child->runner = runner;
    port_of(child)->adopt(runner, &events, child);
    if (claim->flags & JOB_CANCEL_ASKED)
        child_stop(child, STOP_CANCEL);
}

void child_stop(struct child *child, enum stop_cause cause)
{
    if (leads(child))
        port_of(child)->stop(child->runner, cause);
}

void child_watch_output(struct child *child, int64_t bytes)
{
    port_of(child)->watch_output(child->runner, bytes);
}

static bool executor_is_idle(struct eg_executor *executor)
{
    return child_is_idle(CONTAINER_OF(executor, struct child, executor));
}

static void executor_shutdown(struct eg_executor *executor)
{
    struct child *child = CONTAINER_OF(executor, struct child, executor);

    child->shut_down = true;
    if (!child->runner)
        eg_promise_succeed(executor->termination, NULL);
    else if (!child->runner_leaves)
        port_of(child)->close(child->runner);
}

static void executor_destroy(struct eg_executor *executor)
{
    struct child *child = CONTAINER_OF(executor, struct child, executor);

    LIST_REMOVE(child, link);
    eg_promise_unref(executor->termination);
    free(child);
}

static struct eg_executor *make(struct group *group, int32_t index)
{
    static const struct eg_executor_ops ops = {
        .is_idle = executor_is_idle,
        .shutdown = executor_shutdown,
        .destroy = executor_destroy,
    };
    struct child *child = xalloc(sizeof(*child));

    child->executor = (struct eg_executor){.ops = &ops, .termination = eg_promise_new(NULL)};
    if (!child->executor.termination)
        abort();
    child->group = group;
    child->index = index;
    TAILQ_INIT(&child->lane.window);
    LIST_INSERT_HEAD(&group->scheduler->children, child, link);
    return &child->executor;
}

int child_new(const struct eg_child_request *request, struct eg_executor **executor)
{
    *executor = make(request->argument, (int32_t)request->index);
    return 0;
}

int child_new_herald(const struct eg_child_request *request, struct eg_executor **executor)
{
    *executor = make(request->argument, LANE_HOOKS);
    return 0;
}

void children_abandon(struct scheduler *scheduler)
{
    for (struct child *child = LIST_FIRST(&scheduler->children), *next; child; child = next) {
        next = LIST_NEXT(child, link);
        if (leads(child))
            release(child);
        child->runner = NULL;
        if (child->shut_down)
            eg_promise_succeed(child->executor.termination, NULL);
    }
}
