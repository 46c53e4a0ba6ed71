#include "tests/model/orders.h"

#include <stdio.h>
#include <sys/param.h>

#define FIRST_LABELS 2 /* those of new jobs */

static const char *const after_names[DEPENDENCY_KINDS] = {
    [AFTER_SUCCESS] = "after",
    [AFTER_ANY] = "after_any",
};

static int64_t between(int64_t least, int64_t most)
{
    return least + (int64_t)test_random((uint64_t)(most - least + 1));
}

static struct order *new_order(enum request_kind kind)
{
    for (struct order *order = model.orders; order < model.orders + ORDERS; order++) {
        if (order->call)
            continue;
        *order = (struct order){.kind = kind, .group = ANY_GROUP, .new_group = ANY_GROUP};
        order->uid = FIRST_UID + (uint32_t)test_random(USERS);
        return order;
    }
    return NULL;
}

static const char *closed_group_of(const struct order *order)
{
    return order->uid == model.barred_uid ? group_names[GUARDED_GROUP] : NULL;
}

/* Up to `span` ids, mostly among the latest. */
static struct range some_ids(int64_t span)
{
    int64_t reach = one_in(4) ? JOBS : 12 + span;
    int64_t first = between(MAX(1, model.count - reach), model.count);
    int64_t last = first + between(0, span - 1);

    return (struct range){first, MIN(last, model.count)};
}

static void add_after(struct bytes *options, enum dependency_kind kind, bool is_ordinal,
                      struct range ids)
{
    if (ids.first)
        bytes_format(options, " %s%s=%" PRId64 "-%" PRId64, after_names[kind],
                     is_ordinal ? "_positions" : "", ids.first, ids.last);
}

static void describe(const struct model_job *job, struct bytes *options)
{
    bytes_format(options, "group=%s label=l%d slots=%d hold=%d", group_names[job->group],
                 job->label, job->slots, job->is_held);
    if (job->cores)
        bytes_format(options, " cores=%d timeout_ms=%d", job->cores, one_in(2) ? 0 : 100000000);
    if (job->worker)
        bytes_format(options, " worker=1 nul_ended=%d", job->worker - 1);
    if (job->key)
        bytes_format(options, " key=k%d", job->key);
    if (job->not_before_ms)
        bytes_format(options, " start_at_ms=%" PRId64, job->not_before_ms);
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        add_after(options, kind, job->after_ordinals[kind], job->after[kind]);
}

static struct model_job plain_job(const struct order *order)
{
    return (struct model_job){
        .uid = order->uid, .slots = 1, .label = (int)between(1, FIRST_LABELS)};
}

static void choose_after(const struct order *order, struct model_job *job,
                         enum dependency_kind kind)
{
    if (order->count > 1 && !one_in(4)) {
        int64_t ordinal = job - order->jobs;
        int64_t parent = between(1, one_in(4) || ordinal == 1 ? order->count : ordinal - 1);

        job->after_ordinals[kind] = true;
        job->after[kind] = (struct range){parent, parent};
    } else if (model.count > 0) {
        struct range ids = some_ids(one_in(4) ? 6 : 1);

        if (model.jobs[ids.first].uid == job->uid && !model.jobs[ids.first].is_pruned)
            job->after[kind] = ids;
    }
}

static void make_up_job(struct order *order, int64_t ordinal, struct bytes *options)
{
    struct model_job *job = &order->jobs[ordinal];

    *job = plain_job(order);
    job->group = ordinal > 1 && !one_in(6) ? job[-1].group : (int)test_random(GROUPS);
    job->key = one_in(3) ? (int)between(1, 2) : 0;
    job->slots += one_in(6 * (uint64_t)order->count);
    job->cores = one_in(5) ? (int)between(1, CORES) : 0;
    job->is_held = one_in(8);
    job->not_before_ms = one_in(8) ? simulation.wall_ms + 40 : 0;
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        if (one_in(3))
            choose_after(order, job, kind);
    job->worker = one_in(3) ? 1 + one_in(4) : 0;
    describe(job, options);
    bytes_add_text(options, job->worker ? " argv=worker item=a" : "");
    bytes_format(options, " priority=%d", (int)test_random(3));
    bytes_format(options, " retries=%d", (int)test_random(2));
}

/* NULL if the model has no room for a job. */
static struct order *new_submission(int64_t count)
{
    int64_t room = JOBS - model.count;

    ORDERS_FOREACH(order)
        room -= order->has_begun ? 0 : order->count;
    struct order *order = room > 0 ? new_order(REQUEST_SUBMIT) : NULL;

    if (order)
        order->count = MIN(count, room);
    return order;
}

static void submit(struct order *order, struct submit_call call)
{
    call.uid = order->uid;
    call.closed_group = closed_group_of(order);
    order->jobs[1].max_fails = call.max_fails;
    order->call = client_submit(&call);
}

void orders_submit_job(void)
{
    struct order *order = new_submission(1);
    AUTO_BYTES struct bytes options = {0};

    if (!order)
        return;
    make_up_job(order, 1, &options);
    submit(order, (struct submit_call){.options = options.data});
}

void orders_submit_items(void)
{
    struct order *order = new_submission(between(12, BATCH_JOBS));
    AUTO_BYTES struct bytes options = {0};

    if (!order)
        return;
    order->jobs[1] = plain_job(order);
    order->jobs[1].worker = one_in(2);
    for (int64_t ordinal = 2; ordinal <= order->count; ordinal++)
        order->jobs[ordinal] = order->jobs[1];
    describe(&order->jobs[1], &options);
    submit(order, (struct submit_call){
                      .options = options.data, .items = order->count, .max_fails = one_in(4)});
}

void orders_submit_batch(void)
{
    struct order *order = new_submission(between(2, 14));
    AUTO_BYTES struct bytes jobs = {0};

    if (!order)
        return;
    for (int64_t ordinal = 1; ordinal <= order->count; ordinal++) {
        AUTO_BYTES struct bytes options = {0};

        make_up_job(order, ordinal, &options);
        strings_add(&jobs, options.data);
    }
    submit(order, (struct submit_call){.jobs = &jobs, .max_fails = between(0, 2)});
}

/* A random job that the function accepts, or 0. */
static int64_t find_job(bool (*accepts)(const struct model_job *job, int group), int group)
{
    for (int64_t i = 0, start = between(0, model.count); i < model.count; i++)
        if (accepts(&model.jobs[1 + (start + i) % model.count], group))
            return 1 + (start + i) % model.count;
    return 0;
}

static bool is_unfinished_elsewhere(const struct model_job *job, int group)
{
    return !is_final(job) && job->group != group;
}

void orders_submit_dependent(int group)
{
    int64_t parent = find_job(is_unfinished_elsewhere, group);
    struct order *order = parent ? new_submission(1) : NULL;
    AUTO_BYTES struct bytes options = {0};

    if (!order)
        return;
    order->uid = model.jobs[parent].uid;
    order->jobs[1] = plain_job(order);
    order->jobs[1].group = group;
    order->jobs[1].after[one_in(2) ? AFTER_ANY : AFTER_SUCCESS] = (struct range){parent, parent};
    describe(&order->jobs[1], &options);
    submit(order, (struct submit_call){.options = options.data});
}

static void choose_selection(struct order *order)
{
    bool may_admit = order->kind == REQUEST_RETRY || order->kind == REQUEST_EDIT;

    if (!one_in(3)) {
        order->ids = some_ids(one_in(2) ? 1 : 30);
        order->uid = model.jobs[order->ids.first].uid;
    } else {
        order->group = one_in(2) ? (int)test_random(GROUPS) : ANY_GROUP;
        order->label = one_in(2) ? (int)between(1, FIRST_LABELS) : 0;
        order->only_queued = order->kind == REQUEST_CANCEL && one_in(3);
    }
    if (!may_admit && one_in(4))
        order->uid = 0;
}

static void relabel(struct order *order, struct bytes *options)
{
    order->new_label = FIRST_LABELS + ++model.labels;
    bytes_format(options, "label=l%d", order->new_label);
}

static void choose_edit(struct order *order, struct bytes *options)
{
    relabel(order, options);
    if (one_in(2))
        bytes_format(options, " group=%s",
                     group_names[order->new_group = (int)test_random(GROUPS)]);
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++) {
        if (one_in(2))
            order->new_after[kind] = some_ids(one_in(4) ? 4 : 1);
        add_after(options, kind, false, order->new_after[kind]);
    }
}

static void amend(struct order *order, const char *options)
{
    char label[16];

    snprintf(label, sizeof(label), "l%d", order->label);
    model.was_disturbed = true;
    order->call = client_amend(&(struct amend_call){
        .kind = order->kind,
        .uid = order->uid,
        .ids = order->ids,
        .group = order->group == ANY_GROUP ? NULL : group_names[order->group],
        .label = order->label ? label : NULL,
        .only_queued = order->only_queued,
        .options = options,
        .closed_group = closed_group_of(order),
        .awaits_ends = order->kind == REQUEST_CANCEL && one_in(4),
    });
}

void orders_amend(enum request_kind kind)
{
    struct order *order = model.count > 0 ? new_order(kind) : NULL;
    AUTO_BYTES struct bytes options = {0};

    if (!order)
        return;
    choose_selection(order);
    if (kind == REQUEST_EDIT)
        choose_edit(order, &options);
    amend(order, options.data);
}

static bool is_running(const struct model_job *job, int group)
{
    (void)group;
    return job->state == JOB_RUNNING;
}

void orders_steer(enum request_kind kind)
{
    int64_t id = find_job(is_running, ANY_GROUP);
    struct order *order = id ? new_order(kind) : NULL;

    if (!order)
        return;
    order->uid = model.jobs[id].uid;
    if (!one_in(3))
        order->ids = (struct range){id, id};
    amend(order, NULL);
}

static bool has_ended_before_its_parent(const struct model_job *job, int group)
{
    int64_t parent = job->after[AFTER_ANY].first;

    (void)group;
    return is_final(job) && !job->is_pruned && parent && model.jobs[parent].state == JOB_QUEUED;
}

void orders_prepare_cycle(void)
{
    int64_t id = find_job(has_ended_before_its_parent, ANY_GROUP);
    struct order *order = id ? new_order(REQUEST_EDIT) : NULL;
    AUTO_BYTES struct bytes options = {0};

    if (!order)
        return;
    order->uid = model.jobs[id].uid;
    order->ids.first = order->ids.last = model.jobs[id].after[AFTER_ANY].first;
    relabel(order, &options);
    add_after(&options, AFTER_ANY, false, order->new_after[AFTER_ANY] = (struct range){id, id});
    amend(order, options.data);
}

void orders_amend_all(enum request_kind kind)
{
    struct order *order = new_order(kind);

    order->uid = 0;
    amend(order, NULL);
}
