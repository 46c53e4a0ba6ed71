#include "model/needs.h"

#include <string.h>
#include <sys/param.h>

#include "common/hash.h"
#include "common/memory.h"
#include "model/job.h"

bool needs_next(const struct needs *needs, int32_t *cursor, struct capacity_need *need)
{
    while (*cursor < CAPACITY_GPU && needs->amounts[*cursor] == 0)
        ++*cursor;
    int32_t at = (*cursor)++;

    if (at >= CAPACITY_GPU + needs->named_count)
        return false;
    *need = at >= CAPACITY_GPU ? needs->named[at - CAPACITY_GPU]
                               : (struct capacity_need){at, at == CAPACITY_CHILD ? needs->child : 0,
                                                        needs->amounts[at]};
    return true;
}

static int32_t key_of(const char *name, size_t length)
{
    return (int32_t)(hash_bytes(name, length) >> 33);
}

int32_t needs_key(const char *name)
{
    return key_of(name, strlen(name));
}

uint32_t needs_kinds(const struct needs *needs)
{
    uint32_t kinds = needs->gpu_parts ? CAPACITY_BIT(CAPACITY_GPU) : 0;

    NEEDS_FOREACH(need, needs)
        kinds |= CAPACITY_BIT(need.kind);
    return kinds;
}

/* Its place in `named`, or the next free one. */
static int place_of(const struct needs *needs, struct capacity_need like)
{
    int place = 0;

    while (place < needs->named_count &&
           (needs->named[place].kind != like.kind || needs->named[place].key != like.key))
        place++;
    return place;
}

int64_t needs_amount(const struct needs *needs, struct capacity_need like)
{
    if (like.kind < CAPACITY_GPU)
        return needs->amounts[like.kind];
    int place = place_of(needs, like);

    return place < needs->named_count ? needs->named[place].amount : 0;
}

void needs_set(struct needs *needs, struct capacity_need need)
{
    int place = place_of(needs, need);

    if (need.kind < CAPACITY_GPU) {
        needs->amounts[need.kind] = need.amount;
    } else if (place < (int)LENGTH(needs->named)) {
        needs->named[place] = need;
        needs->named_count = MAX(needs->named_count, place + 1);
    }
}

void needs_add_resources(struct needs *needs, const struct resources *resources)
{
    needs->amounts[CAPACITY_CORES] = resources->cores;
    needs->amounts[CAPACITY_MEMORY] = resources->memory;
    needs->gpu_parts = resources->gpu_parts;
    for (int i = 0; i < resources->count; i++)
        needs_set(needs, (struct capacity_need){CAPACITY_NAMED, needs_key(resources->named[i].name),
                                                resources->named[i].amount});
}

void needs_add_devices(struct needs *needs, const char *names)
{
    for (size_t length; (length = strcspn(names, ",")); names += length + (names[length] != '\0')) {
        needs_set(needs, (struct capacity_need){CAPACITY_GPU, key_of(names, length),
                                                MIN(needs->gpu_parts, GPU_PARTS)});
        needs->has_devices = true;
    }
}

struct needs needs_of_hook(int64_t group)
{
    return needs_of_child(group, QUEUE_HOOKS);
}

struct needs needs_of_child(int64_t group, int32_t child)
{
    return (struct needs){group, child,
                          .amounts = {[CAPACITY_CHILD] = 1, [CAPACITY_CHILDREN] = child >= 0}};
}

struct needs needs_besides_children(struct needs needs)
{
    needs.amounts[CAPACITY_CHILD] = needs.amounts[CAPACITY_CHILDREN] = 0;
    return needs;
}

struct needs needs_held_by_worker(struct needs needs)
{
    needs.amounts[CAPACITY_RUNNING] = needs.amounts[CAPACITY_STARTS] = 0;
    return needs_besides_children(needs);
}

struct needs needs_besides_worker(const struct needs *needs)
{
    return (struct needs){needs->group, needs->child,
                          .amounts = {[CAPACITY_CHILDREN] = needs->amounts[CAPACITY_CHILDREN] - 1,
                                      [CAPACITY_RUNNING] = 1,
                                      [CAPACITY_STARTS] = 1}};
}

bool needs_book_resources(const struct needs *needs)
{
    return needs->amounts[CAPACITY_CORES] || needs->amounts[CAPACITY_MEMORY] || needs->gpu_parts ||
           needs->named_count;
}

bool needs_overlap(const struct needs *one, const struct needs *other)
{
    if (one->gpu_parts && other->gpu_parts)
        return true;
    NEEDS_FOREACH(need, one)
        if (needs_amount(other, need) &&
            (CAPACITY_BIT(need.kind) & CAPACITY_SHARED ||
             (one->group == other->group &&
              (need.kind != CAPACITY_CHILD || one->child == other->child))))
            return true;
    return false;
}
