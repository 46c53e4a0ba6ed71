#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include <execgroup/executor.h>

struct eg_hint {
    const void *key;
    size_t key_size;
};

struct eg_chooser;

typedef struct eg_chooser *eg_chooser_factory(void *argument);

/* Factories; they ignore their argument. */
struct eg_chooser *eg_chooser_round_robin(void *argument);
struct eg_chooser *eg_chooser_next_idle(void *argument);
struct eg_chooser *eg_chooser_key_hash(void *argument);

/* An index below `count`, or -1 for "none free". Only next-idle looks at `children`; for the others
 * it may be NULL. `hint` may be NULL. */
ssize_t eg_chooser_choose(struct eg_chooser *chooser, struct eg_executor *const *children,
                          size_t count, const struct eg_hint *hint);
void eg_chooser_free(struct eg_chooser *chooser);
