/* What a job asks of the machine: cores, memory, GPUs and named resources. */
#pragma once

#include "common/bytes.h"
#include "common/problem.h"

#define GPU_PARTS 1000 /* the shares in which a GPU is counted */

enum {
    RESOURCE_NAME_BYTES = 47,
    RESOURCE_NAMES_MAX = 8, /* in one request */
    RESOURCE_GPUS_MAX = 16, /* the same */
};

/* Zeroed is nothing. */
struct resources {
    int64_t cores, memory; /* bytes */
    int64_t gpu_parts;     /* a share of one GPU, or whole ones */
    int count;
    struct named_amount {
        char name[RESOURCE_NAME_BYTES + 1];
        int64_t amount;
    } named[RESOURCE_NAMES_MAX];
};

/* Reads NAME or NAME=N. */
bool resources_read_named(const char *word, struct named_amount *named, struct problem *problem);
/* Each replaces what was there. `what` is cores, memory, gpus or use, and the value is as a user
 * writes it: 4, 40G, 0.5, or words such as licence=2. */
bool resources_set(struct resources *resources, const char *what, const char *value,
                   struct problem *problem);

/* As they are stored: words such as cores=4 and use:licence=2, and "" for nothing. */
void resources_encode(const struct resources *resources, struct bytes *text);
struct resources resources_decode(const char *text);
