/* The placeholders of a template, and what each stands for. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"

enum placeholder {
    PLACEHOLDER_ITEM,      /* {} */
    PLACEHOLDER_STEM,      /* {.} */
    PLACEHOLDER_BASE,      /* {/} */
    PLACEHOLDER_FOLDER,    /* {//} */
    PLACEHOLDER_BASE_STEM, /* {/.} */
    PLACEHOLDER_ORDINAL,   /* {#} */
    PLACEHOLDER_COUNT,
};

/* What one job fills its template with. */
struct item {
    const char *text;
    int64_t ordinal; /* from 1 */
};

/* The length of the placeholder that `text` starts with, or 0. `which` may be NULL. */
size_t placeholder_at(const char *text, enum placeholder *which);
size_t placeholder_count(const char *text);
const char *placeholder_spelling(enum placeholder which);
void placeholder_add_value(struct bytes *output, enum placeholder which, const struct item *item);
/* Appends `text` with each placeholder replaced by its value. */
void placeholder_replace_all(struct bytes *output, const char *text, const struct item *item);
