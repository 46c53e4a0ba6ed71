/* The placeholders of a template, and what each stands for. */
#pragma once

#include "common/item.h"

enum placeholder_part {
    PLACEHOLDER_ITEM,      /* {} */
    PLACEHOLDER_STEM,      /* {.} */
    PLACEHOLDER_BASE,      /* {/} */
    PLACEHOLDER_FOLDER,    /* {//} */
    PLACEHOLDER_BASE_STEM, /* {/.} */
    PLACEHOLDER_ORDINAL,   /* {#} */
    PLACEHOLDER_COUNT,
};

/* A bare one, such as {} or {.}, stands for the values without a name or, if all have one, for all.
 * {1} and {2.} count those without a name first. */
struct placeholder {
    enum placeholder_part part;
    size_t position; /* of its value in the item, from 1; 0 if it is bare */
};

/* The functions below find a form's marker only in text that has been through the first of these.
 * Both append. */
void placeholder_encode_marker(const struct item_form *form, const char *text,
                               struct bytes *output);
void placeholder_decode_marker(const struct item_form *form, const char *text,
                               struct bytes *output);

/* The length of the placeholder that `text` starts with, or 0. `found` may be NULL. */
size_t placeholder_at(const struct item_form *form, const char *text, struct placeholder *found);
/* These leave out ${1} and ${name}, which are a shell's. */
size_t placeholder_count(const struct item_form *form, const char *text);
size_t placeholder_count_bare(const struct item_form *form, const char *text);
/* The length of the first {2} or the like that names no value, and where it is; else 0. */
size_t placeholder_find_stray(const struct item_form *form, const char *text, const char **start);
/* Appends it as it can be written. */
void placeholder_spell(const struct item_form *form, struct placeholder which, struct bytes *text);

/* The next position after `position` for which a bare one stands, among `values`; else 0. */
size_t placeholder_next_bare(const struct item_form *form, size_t position, size_t values);

/* A bare one gives the first value. */
void placeholder_add_value(struct bytes *output, struct placeholder which, const struct item *item);
/* Appends `text` with each placeholder replaced. Blanks join the values of a bare one. */
void placeholder_replace_all(struct bytes *output, const struct item_form *form, const char *text,
                             const struct item *item);
/* The same to a string list, once for each value if the word has a bare one. */
void placeholder_add_words(struct bytes *list, const struct item_form *form, const char *word,
                           const struct item *item);
