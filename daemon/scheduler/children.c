#include "scheduler/children.h"

#include <stdlib.h>
#include <sys/param.h>

#include "scheduler/next_round.h"

/* The library fails only for lack of memory here. */
static void must(bool succeeded)
{
    if (!succeeded)
        abort();
}

static struct child *child_of(struct eg_executor *executor)
{
    return executor ? CONTAINER_OF(executor, struct child, executor) : NULL;
}

static bool is_idle(const struct child *child)
{
    return !child->is_booked && !child->shut_down && child->index < child->group->state.size;
}

void children_book(struct child *child)
{
    const struct needs needs = needs_of_child(child->group->state.id, child->index);
    bool is_busy =
        child->claim || ((child->runner_leaves || child->worker.last_claim) && !child->shut_down);

    ledger_book(&child->group->scheduler->ledger, &needs, is_busy - child->is_booked);
    child->is_booked = is_busy;
}

static bool executor_is_idle(struct eg_executor *executor)
{
    return is_idle(child_of(executor));
}

static void executor_shutdown(struct eg_executor *executor)
{
    struct child *child = child_of(executor);

    child->shut_down = true;
    children_book(child);
    if (!child->runner)
        eg_promise_succeed(executor->termination, NULL);
    else if (!child->runner_leaves)
        child->group->scheduler->ports.runners.close(child->runner);
}

static void executor_destroy(struct eg_executor *executor)
{
    struct child *child = child_of(executor);

    LIST_REMOVE(child, link);
    eg_promise_unref(executor->termination);
    free(child);
}

static int make_child(const struct eg_child_request *request, struct eg_executor **executor)
{
    static const struct eg_executor_ops ops = {
        .is_idle = executor_is_idle,
        .shutdown = executor_shutdown,
        .destroy = executor_destroy,
    };
    struct child *child = xalloc(sizeof(*child));

    child->executor = (struct eg_executor){.ops = &ops, .termination = eg_promise_new(NULL)};
    must(child->executor.termination);
    child->group = request->argument;
    child->index = (int32_t)request->index;
    LIST_INSERT_HEAD(&child->group->scheduler->children, child, link);
    *executor = &child->executor;
    return 0;
}

static ssize_t forward_choice(struct eg_chooser *forwarder, struct eg_executor *const *executors,
                              size_t count, const struct eg_hint *hint)
{
    const struct children *children = CONTAINER_OF(forwarder, struct children, forwarder);

    return eg_chooser_choose(children->chooser, executors, count, hint);
}

/* The library's group keeps its chooser for life, while a setting can replace ours. */
static struct eg_chooser *make_forwarder(void *argument)
{
    struct children *children = argument;

    children->forwarder.choose = forward_choice;
    return &children->forwarder;
}

void children_update_chooser(struct group *group)
{
    static eg_chooser_factory *const factories[] = {
        [CHOOSER_NEXT_IDLE] = eg_chooser_next_idle,
        [CHOOSER_ROUND_ROBIN] = eg_chooser_round_robin,
        [CHOOSER_KEY_HASH] = eg_chooser_key_hash,
    };
    struct children *children = &group->children;

    if (children->chooser && children->chooser_kind == group->state.settings.chooser)
        return;
    eg_chooser_free(children->chooser);
    children->chooser_kind = group->state.settings.chooser;
    children->chooser = factories[children->chooser_kind](NULL);
    must(children->chooser);
}

static void on_terminated(struct eg_promise *promise, void *argument)
{
    struct group *group = argument;
    struct children *children = &group->children;

    (void)promise;
    children->terminated = eg_promise_is_done(eg_group_termination(children->for_jobs)) &&
                           eg_promise_is_done(eg_group_termination(children->for_hooks));
    next_round_want(group->scheduler);
}

static struct eg_group *make_executors(struct group *group, int64_t size)
{
    const struct eg_group_options options = {
        .name = group->state.name,
        .size = (size_t)size,
        .child_factory = make_child,
        .child_argument = group,
        .chooser_factory = make_forwarder,
        .chooser_argument = &group->children,
    };
    struct eg_group *executors;

    must(eg_group_new(&options, &executors) == 0);
    must(eg_promise_listen(eg_group_termination(executors), on_terminated, group) == 0);
    return executors;
}

void children_close(struct group *group)
{
    group->drain.closing = true;
    eg_group_shutdown(group->children.for_jobs);
    eg_group_shutdown(group->children.for_hooks);
}

static void free_executors(struct group *group)
{
    if (!group->children.for_jobs)
        return;
    children_close(group);
    eg_group_free(group->children.for_jobs);
    eg_group_free(group->children.for_hooks);
}

void children_renew(struct group *group)
{
    free_executors(group);
    group->children.for_jobs = make_executors(group, group->state.size);
    group->children.for_hooks = make_executors(group, 1);
    children_for_hooks(group)->index = QUEUE_HOOKS;
    group->children.terminated = false;
}

void children_free(struct group *group)
{
    free_executors(group);
    eg_chooser_free(group->children.chooser);
}

void children_fit(struct group *group, size_t count)
{
    size_t needed = children_count(group);

    eg_group_reap(group->children.for_jobs);
    while (needed > count && !children_at(group, needed - 1)->claim)
        needed--;
    needed = MAX(needed, count);
    if (needed != children_count(group) && !group->drain.closing)
        must(eg_group_resize(group->children.for_jobs, needed) == 0);
}

size_t children_count(const struct group *group)
{
    return eg_group_size(group->children.for_jobs);
}

struct child *children_at(const struct group *group, size_t index)
{
    return child_of(eg_group_child(group->children.for_jobs, index));
}

struct child *children_for_hooks(const struct group *group)
{
    return child_of(eg_group_child(group->children.for_hooks, 0));
}

struct child *children_find_job(const struct group *group, int64_t job)
{
    for (size_t i = 0; group->children.running && i < children_count(group); i++) {
        const struct claim *claim = children_at(group, i)->claim;

        if (claim && claim->job == job)
            return children_at(group, (size_t)claim->ticket.child);
    }
    return NULL;
}

size_t children_queue_count(const struct group *group)
{
    return group_state_shares_queue(&group->state)
               ? 1
               : MIN(children_count(group), (size_t)group->state.size);
}

int32_t children_queue_number(const struct group *group, size_t index)
{
    return group_state_shares_queue(&group->state) ? QUEUE_SHARED : (int32_t)index;
}

/* The child that a run queue belongs to, unless it is the shared one. */
static struct child *owner_of(const struct group *group, int32_t queue)
{
    return queue == QUEUE_HOOKS ? children_for_hooks(group) : children_at(group, (size_t)queue);
}

struct turns *children_turns(struct group *group, int32_t queue)
{
    return queue == QUEUE_SHARED ? &group->children.turns : &owner_of(group, queue)->turns;
}

bool children_find_partners(const struct child *leader, struct claim *claim)
{
    int64_t missing = claim->needs.amounts[CAPACITY_CHILDREN] - 1;

    for (size_t i = 0; missing > 0 && i < children_count(leader->group); i++) {
        const struct child *child = children_at(leader->group, i);

        if (child != leader && is_idle(child)) {
            ranges_add(&claim->partners, child->index + 1, child->index + 1);
            missing--;
        }
    }
    return missing <= 0;
}

static bool has_worker_for(const struct child *child, const struct claim *claim)
{
    const struct claim *last = child->worker.last_claim;

    return last && claims_share_worker(last, claim) && !child_worker_leaves(child);
}

static struct child *choose_by_worker(const struct group *group, const struct claim *claim)
{
    const struct ledger *ledger = &group->scheduler->ledger;
    const struct needs rest = needs_besides_worker(&claim->needs);
    size_t count = MIN(children_count(group), (size_t)group->state.size);
    size_t end = claim->queue == QUEUE_SHARED ? count : MIN((size_t)claim->queue + 1, count);

    for (size_t i = (size_t)MAX(claim->queue, 0); i < end; i++)
        if (has_worker_for(children_at(group, i), claim))
            return ledger_lacks(ledger, &rest) || ledger_is_exceeded(ledger, &claim->needs)
                       ? NULL
                       : children_at(group, i);
    return NULL;
}

static struct child *choose_idle(const struct group *group, const struct claim *claim)
{
    if (ledger_lacks(&group->scheduler->ledger, &claim->needs))
        return NULL;
    return claim->queue == QUEUE_SHARED ? child_of(eg_group_next(group->children.for_jobs, NULL))
                                        : owner_of(group, claim->queue);
}

struct child *children_choose(struct group *group, struct claim *claim)
{
    struct child *leader = claim->worker ? choose_by_worker(group, claim) : NULL;

    leader = leader ? leader : choose_idle(group, claim);
    if (leader && children_find_partners(leader, claim))
        return leader;
    ranges_free(&claim->partners);
    return NULL;
}
