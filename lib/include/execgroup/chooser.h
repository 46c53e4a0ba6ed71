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
    /* As eg_chooser_choose(), with `count` above 0. It differs between calls after a resize. */
    ssize_t (*choose)(struct eg_chooser *chooser, struct eg_executor *const *children, size_t count,
                      const struct eg_hint *hint);
    /* NULL if there is nothing to release. */
    void (*destroy)(struct eg_chooser *chooser);
};

/* Returns NULL if there is no memory. */
typedef struct eg_chooser *eg_chooser_factory(void *argument);

/* Factories; they ignore their argument. */

/* 0, 1, ... count - 1, 0, ... from a 64-bit counter. */
struct eg_chooser *eg_chooser_round_robin(void *argument);
/* The first idle child after the one it chose last, or none. It does not reserve the child. */
struct eg_chooser *eg_chooser_next_idle(void *argument);
/* The same child for the same key and count, on every machine and in every version. Tasks without
 * a key rotate. */
struct eg_chooser *eg_chooser_key_hash(void *argument);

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
