#include "chooser_private.h"
#include "wait.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps the writers apart. */
struct counting_chooser {
    struct eg_chooser base;
    bool asks_for_shared_queue;
    alignas(EG_CACHE_LINE) _Atomic uint64_t turn;
};

static _Atomic uint64_t *turn_of(struct eg_chooser *chooser)
{
    return &((struct counting_chooser *)chooser)->turn;
}

static size_t wrap(uint64_t number, size_t count)
{
    bool is_power_of_two = (count & (count - 1)) == 0;
    return is_power_of_two ? number & (count - 1) : number % count;
}

static ssize_t choose_in_turn(struct eg_chooser *chooser, struct eg_executor *const *children,
                              size_t count, const struct eg_hint *hint)
{
    (void)children;
    (void)hint;
    uint64_t turn = atomic_fetch_add_explicit(turn_of(chooser), 1, memory_order_relaxed);
    return (ssize_t)wrap(turn, count);
}

static ssize_t choose_idle(struct eg_chooser *chooser, struct eg_executor *const *children,
                           size_t count, const struct eg_hint *hint)
{
    (void)hint;
    uint64_t first = atomic_load_explicit(turn_of(chooser), memory_order_relaxed);
    for (size_t step = 0; step < count; step++) {
        size_t index = wrap(first + step, count);
        if (eg_executor_is_idle(children[index])) {
            atomic_store_explicit(turn_of(chooser), index + 1, memory_order_relaxed);
            return (ssize_t)index;
        }
    }
    return -1;
}

/* FNV-1a, then SplitMix64's finaliser to mix the low bits. Users rely on it never changing. */
static uint64_t hash_key(const unsigned char *key, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ key[i]) * UINT64_C(0x100000001b3);
    hash = (hash ^ (hash >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ (hash >> 27)) * UINT64_C(0x94d049bb133111eb);
    return hash ^ (hash >> 31);
}

static ssize_t choose_by_key(struct eg_chooser *chooser, struct eg_executor *const *children,
                             size_t count, const struct eg_hint *hint)
{
    if (!hint || !hint->key || hint->key_size == 0)
        return choose_in_turn(chooser, children, count, hint);
    return (ssize_t)wrap(hash_key(hint->key, hint->key_size), count);
}

static void destroy(struct eg_chooser *chooser)
{
    free(chooser);
}

static struct eg_chooser *counting_chooser_new(typeof(choose_in_turn) *choose, uint64_t turn)
{
    struct counting_chooser *self = aligned_alloc(alignof(struct counting_chooser), sizeof *self);
    if (!self)
        return NULL;
    *self = (struct counting_chooser){.base = {.choose = choose, .destroy = destroy}, .turn = turn};
    return &self->base;
}

struct eg_chooser *eg_chooser_round_robin_from(uint64_t turn)
{
    return counting_chooser_new(choose_in_turn, turn);
}

struct eg_chooser *eg_chooser_round_robin(void *argument)
{
    (void)argument;
    return eg_chooser_round_robin_from(0);
}

struct eg_chooser *eg_chooser_next_idle(void *argument)
{
    (void)argument;
    return counting_chooser_new(choose_idle, 0);
}

struct eg_chooser *eg_chooser_shared_queue(void *argument)
{
    struct eg_chooser *chooser = eg_chooser_round_robin(argument);
    if (chooser)
        ((struct counting_chooser *)chooser)->asks_for_shared_queue = true;
    return chooser;
}

bool eg_chooser_is_shared_queue(const struct eg_chooser *chooser)
{
    return chooser->choose == choose_in_turn && chooser->destroy == destroy &&
           ((const struct counting_chooser *)chooser)->asks_for_shared_queue;
}

bool eg_chooser_may_read_children(const struct eg_chooser *chooser)
{
    return chooser->choose != choose_in_turn && chooser->choose != choose_by_key;
}

struct eg_chooser *eg_chooser_key_hash(void *argument)
{
    (void)argument;
    return counting_chooser_new(choose_by_key, 0);
}

ssize_t eg_chooser_choose(struct eg_chooser *chooser, struct eg_executor *const *children,
                          size_t count, const struct eg_hint *hint)
{
    return count > 0 ? chooser->choose(chooser, children, count, hint) : -1;
}

void eg_chooser_free(struct eg_chooser *chooser)
{
    if (chooser && chooser->destroy)
        chooser->destroy(chooser);
}
