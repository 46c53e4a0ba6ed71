/* Sets of job ids, written 3,5-8,last. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/bytes.h"
#include "common/memory.h"
#include "common/problem.h"

#define JOB_ID_MAX (INT64_C(1) << 62)

struct range {
    int64_t first, last;
};

/* Zeroed is empty. */
struct ranges {
    ARRAY(struct range) list;
    bool wants_last; /* `last` was named and is not in the list */
};

#define AUTO_RANGES __attribute__((cleanup(ranges_free)))

/* Adds the parts of `text`, which commas or white space divide, in the order written.
 * Ids run from 1 to JOB_ID_MAX. */
bool ranges_parse(struct ranges *ranges, const char *text, struct problem *problem);
/* The same for text that was checked before. NULL is empty. */
void ranges_add_text(struct ranges *ranges, const char *text);
void ranges_add(struct ranges *ranges, int64_t first, int64_t last);
/* Sorts the list and joins ranges that overlap or touch. */
void ranges_merge(struct ranges *ranges);
/* The first range of a merged list that ends at `id` or later, or NULL. */
const struct range *ranges_seek(const struct ranges *ranges, int64_t id);
/* For a merged list. */
bool ranges_contain(const struct ranges *ranges, int64_t id);
void ranges_format(const struct ranges *ranges, struct bytes *output);
struct ranges ranges_copy(const struct ranges *ranges);
void ranges_free(struct ranges *ranges);
