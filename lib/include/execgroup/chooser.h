/* Picks the child that gets the next task. The built-in choosers are lock-free and thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <execgroup/executor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A NULL or empty key is no key. */
struct eg_hint {
    const void *key;
    size_t key_size;
};

/* Embedded in each kind of chooser. */
struct eg_chooser {
    /* As eg_chooser_choose(), with `count` above 0. Around a resize, calls differ in it. */
    ssize_t (*choose)(struct eg_chooser *chooser, struct eg_executor *const *children, size_t count,
                      const struct eg_hint *hint);
    /* NULL if there is nothing to release. */
    void (*destroy)(struct eg_chooser *chooser);
};

/* Returns NULL if there is no memory. */
typedef struct eg_chooser *eg_chooser_factory(void *argument);

/* These factories ignore their argument. */

/* 0, 1, ... count - 1, 0, ... from a 64-bit counter. */
struct eg_chooser *eg_chooser_round_robin(void *argument);
/* The first idle child after the one it chose last, or none. It does not reserve the child. */
struct eg_chooser *eg_chooser_next_idle(void *argument);
/* Makes a sharing group: see group.h. As a chooser, it is round-robin. eg_group_new() returns
 * -ENOTSUP with a `child_factory`. */
struct eg_chooser *eg_chooser_shared_queue(void *argument);
/* The same child for the same key and count, on every machine and in every version. Tasks without
 * a key rotate. */
struct eg_chooser *eg_chooser_key_hash(void *argument);

/* The group's size is the maximum. A field that is 0 has its default. */
struct eg_scaling_options {
    /* How many children stay in use. With 0, an idle group has no thread. */
    size_t minimum;
    /* How often the utilisation of the children in use is measured. Default 100 ms. */
    int64_t window;
    /* Utilisations, with 0 < shrink_below < grow_above < 1. Default 0.75, and a third of that. */
    double grow_above;
    double shrink_below;
    /* How many windows in a row must be past a threshold for each step. Default 2. */
    unsigned patience;
    /* Children a step. By default it grows by doubling, and shrinks by 1. */
    size_t grow_step;
    size_t shrink_step;
};

/* Makes a sharing group that starts with its minimum of children in use, and uses more or fewer as
 * their utilisation asks. The others give up their threads once they are idle. A task that finds
 * none in use gets one at once, and tasks that wait at shutdown get all of them. As a chooser, it
 * takes those in use in turn.
 *
 * The argument is a struct eg_scaling_options, which is copied, or NULL. eg_group_new() returns
 * -EINVAL for bad options and -ENOTSUP with a `child_factory`. */
struct eg_chooser *eg_chooser_auto_scaling(void *argument);

/* A round-robin chooser that carries on as if it had already chosen `turn` times. */
struct eg_chooser *eg_chooser_round_robin_from(uint64_t turn);

/* An index below `count`, or -1 for "none free". Only next-idle looks at `children`; for the others
 * it may be NULL. `hint` may be NULL. */
ssize_t eg_chooser_choose(struct eg_chooser *chooser, struct eg_executor *const *children,
                          size_t count, const struct eg_hint *hint);
/* Accepts NULL. */
void eg_chooser_free(struct eg_chooser *chooser);

#ifdef __cplusplus
}
#endif
