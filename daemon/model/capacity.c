#include "model/capacity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"

static int64_t default_limit(enum capacity_kind kind)
{
    return kind == CAPACITY_CHILD ? 1 : kind >= CAPACITY_GPU ? 0 : NEVER;
}

static int64_t owner_of(enum capacity_kind kind, int64_t group)
{
    return CAPACITY_BIT(kind) & CAPACITY_SHARED ? 0 : group;
}

static struct ledger_row unused_row(int64_t group, struct capacity_need need)
{
    return (struct ledger_row){owner_of(need.kind, group), need.kind, need.key,
                               .limit = default_limit(need.kind)};
}

static int64_t compare(const struct ledger_row *row, int64_t group, struct capacity_need need)
{
    return row->group != group      ? row->group - group
           : row->kind != need.kind ? (int64_t)row->kind - need.kind
                                    : (int64_t)row->key - need.key;
}

/* NULL if there is no such row; `place` is then where it belongs. */
static struct ledger_row *find(const struct ledger *ledger, int64_t group,
                               struct capacity_need need, size_t *place)
{
    size_t high = ledger->rows.count;

    group = owner_of(need.kind, group);
    for (*place = 0; *place < high;) {
        size_t middle = (*place + high) / 2;
        int64_t order = compare(&ledger->rows.items[middle], group, need);

        if (order == 0)
            return &ledger->rows.items[middle];
        if (order < 0)
            *place = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static struct ledger_row *find_or_add(struct ledger *ledger, int64_t group,
                                      struct capacity_need need)
{
    size_t place;
    struct ledger_row *row = find(ledger, group, need, &place);

    if (row)
        return row;
    for (row = ARRAY_ADD(ledger->rows); row > ledger->rows.items + place; row--)
        *row = row[-1];
    *row = unused_row(group, need);
    return row;
}

struct ledger_row *ledger_set_limit(struct ledger *ledger, enum capacity_kind kind, int64_t group,
                                    int64_t limit)
{
    struct ledger_row *row = find_or_add(ledger, group, (struct capacity_need){.kind = kind});

    row->limit = limit;
    return row;
}

struct ledger_row *ledger_set_named_limit(struct ledger *ledger, enum capacity_kind kind,
                                          const char *name, int64_t limit)
{
    struct ledger_row *row =
        find_or_add(ledger, 0, (struct capacity_need){kind, needs_key(name), 0});

    snprintf(row->name, sizeof(row->name), "%s", name);
    row->limit = limit;
    return row;
}

void ledger_clear_limits(struct ledger *ledger, enum capacity_kind kind)
{
    ARRAY_FOREACH(row, ledger->rows) {
        row->limit = row->kind == kind ? 0 : row->limit;
        row->cause = row->kind == kind ? NULL : row->cause;
    }
}

void ledger_book(struct ledger *ledger, const struct needs *needs, int64_t times)
{
    NEEDS_FOREACH(need, needs)
        if (times)
            find_or_add(ledger, needs->group, need)->used += times * need.amount;
}

void ledger_forget_group(struct ledger *ledger, int64_t group)
{
    size_t kept = 0;

    ARRAY_FOREACH(row, ledger->rows)
        if (row->group != group)
            ledger->rows.items[kept++] = *row;
    ledger->rows.count = kept;
}

void ledger_copy(struct ledger *copy, const struct ledger *ledger)
{
    copy->rows.count = 0;
    copy->gpus_are_unknown = ledger->gpus_are_unknown;
    ARRAY_FOREACH(row, ledger->rows)
        *ARRAY_ADD(copy->rows) = *row;
}

void ledger_copy_idle(struct ledger *copy, const struct ledger *ledger)
{
    ledger_copy(copy, ledger);
    ARRAY_FOREACH(row, copy->rows) {
        row->used = 0;
        row->limit = !row->cause ? row->limit : row->kind == CAPACITY_GPU ? GPU_PARTS : NEVER;
    }
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->rows.items);
    *ledger = (struct ledger){0};
}

struct ledger_row ledger_row(const struct ledger *ledger, int64_t group, struct capacity_need need)
{
    const struct ledger_row *row = find(ledger, group, need, &(size_t){0});

    return row ? *row : unused_row(group, need);
}

int64_t ledger_used(const struct ledger *ledger, enum capacity_kind kind)
{
    return ledger_row(ledger, 0, (struct capacity_need){.kind = kind}).used;
}

/* The shared rows come first. */
#define GPUS_FOREACH(row, ledger)                                                                  \
    for (struct ledger_row * (row) = (ledger)->rows.items;                                         \
         (row) && (row) < (ledger)->rows.items + (ledger)->rows.count && (row)->group == 0;        \
         (row)++)                                                                                  \
        if ((row)->kind == CAPACITY_GPU)

int64_t ledger_gpu_count(const struct ledger *ledger)
{
    int64_t count = 0;

    GPUS_FOREACH(row, ledger)
        count += row->limit > 0 || row->cause;
    return count;
}

/* What is left of it; below 0 if its limit has been lowered past what is booked. */
static int64_t free_of(const struct ledger *ledger, int64_t group, struct capacity_need need)
{
    const struct ledger_row *row = find(ledger, group, need, &(size_t){0});

    return row ? row->limit - MAX(row->used, 0) : default_limit(need.kind);
}

static const struct ledger_row *best_device(const struct ledger *ledger, const struct needs *needs,
                                            int64_t parts)
{
    const struct ledger_row *best = NULL;

    GPUS_FOREACH(row, ledger)
        if (row->limit - row->used >= parts &&
            !needs_amount(needs, (struct capacity_need){CAPACITY_GPU, row->key, 0}) &&
            (!best || row->used > best->used ||
             (row->used == best->used && strverscmp(row->name, best->name) < 0)))
            best = row;
    return best;
}

bool ledger_place(const struct ledger *ledger, struct needs *needs)
{
    int64_t parts = MIN(needs->gpu_parts, GPU_PARTS);

    for (int64_t left = needs->has_devices ? 0 : needs->gpu_parts; left > 0; left -= parts) {
        const struct ledger_row *device = best_device(ledger, needs, parts);

        if (!device)
            return false;
        needs_set(needs, (struct capacity_need){CAPACITY_GPU, device->key, parts});
    }
    needs->has_devices = true;
    return true;
}

uint32_t ledger_lacks(const struct ledger *ledger, const struct needs *needs)
{
    uint32_t lacks = 0;

    NEEDS_FOREACH(need, needs)
        lacks |= free_of(ledger, needs->group, need) < need.amount ? CAPACITY_BIT(need.kind) : 0;
    if (needs->gpu_parts && !needs->has_devices) {
        struct needs placed = *needs;

        lacks |= ledger_place(ledger, &placed) ? 0 : CAPACITY_BIT(CAPACITY_GPU);
    }
    return lacks;
}

bool ledger_is_exceeded(const struct ledger *ledger, const struct needs *needs)
{
    NEEDS_FOREACH(need, needs)
        if (free_of(ledger, needs->group, need) < 0)
            return true;
    return false;
}

struct needs ledger_lacking(const struct ledger *ledger, const struct needs *needs)
{
    struct needs lacking = {needs->group, .child = needs->child};

    NEEDS_FOREACH(need, needs)
        if (free_of(ledger, needs->group, need) < need.amount)
            needs_set(&lacking, need);
    if (ledger_lacks(ledger, needs) & CAPACITY_BIT(CAPACITY_GPU))
        lacking.gpu_parts = needs->gpu_parts;
    return lacking;
}

bool ledger_could_fit(const struct ledger *ledger, const struct needs *needs, bool ever)
{
    int64_t gpu_parts = 0;

    NEEDS_FOREACH(need, needs)
        if (need.kind >= CAPACITY_CORES && ledger_row(ledger, 0, need).limit < need.amount)
            return false;
    GPUS_FOREACH(row, ledger)
        gpu_parts += ever && row->cause ? GPU_PARTS : row->limit;
    return needs->gpu_parts <= gpu_parts || (ever && ledger->gpus_are_unknown);
}

static double part_of(const struct ledger *ledger, enum capacity_kind kind, int64_t amount)
{
    return (double)amount /
           (double)MAX(ledger_row(ledger, 0, (struct capacity_need){.kind = kind}).limit, 1);
}

double ledger_share(const struct ledger *ledger, const struct needs *needs)
{
    const int64_t *amounts = needs->amounts;
    double cores =
        part_of(ledger, CAPACITY_CORES, MAX(amounts[CAPACITY_CORES], amounts[CAPACITY_CHILDREN]));
    double memory = part_of(ledger, CAPACITY_MEMORY, amounts[CAPACITY_MEMORY]);
    double gpus = needs->gpu_parts ? (double)needs->gpu_parts / GPU_PARTS /
                                         (double)MAX(ledger_gpu_count(ledger), 1)
                                   : 0;

    return MIN(MAX(cores, MAX(memory, gpus)), 1);
}

bool ledger_is_remote(const struct ledger *ledger, int64_t group)
{
    return ledger_row(ledger, group, (struct capacity_need){.kind = CAPACITY_CHILDREN}).is_remote;
}

/* A job that a resize or a new chooser has left too big takes the children that there are. */
struct needs needs_of_job(const struct ledger *ledger, const struct job *job)
{
    struct needs needs = {
        job->group, job->queue,
        .amounts = {[CAPACITY_RUNNING] = 1, [CAPACITY_PROCESSES] = 1, [CAPACITY_STARTS] = 1}};
    int64_t most =
        job->queue >= 0 || job->slots == 1
            ? 1
            : ledger_row(ledger, job->group, (struct capacity_need){.kind = CAPACITY_CHILDREN})
                  .limit;

    needs.amounts[CAPACITY_CHILD] = job->queue >= 0;
    needs.amounts[CAPACITY_CHILDREN] = MAX(MIN(job->slots, most), 1);
    if (job->resources.size > 0 && !ledger_is_remote(ledger, job->group)) {
        const struct resources resources = resources_decode(job->resources.data);

        needs_add_resources(&needs, &resources);
    }
    return needs;
}
