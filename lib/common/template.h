/* From the words that were submitted, and an item, to the argv that is run. */
#pragma once

#include "common/shell_script.h"

/* Placeholders are replaced in each word, and with none the item is appended. In a shell's script,
 * whether that of --shell or of `sh -c` among the words, they become variables that are set from
 * the shell's first parameters. A script that is only a placeholder is replaced like a word. A
 * worker's command takes no part of an item. */
struct template
{
    struct item_form form; /* whose names and marker are borrowed */
    size_t values;         /* of the items that it is for; 0 for a full item's */
    struct bytes words;    /* string list */
    size_t placeholders;   /* in all the words */
    size_t shell_at;       /* offsets into `words` */
    size_t script_at;      /* 0 if there is no script to rewrite */
    struct script script;
    bool appends_item;
    size_t repeated_bytes;   /* of the words that are made once for each value */
    size_t repeated_singles; /* their placeholders that are not bare */
};

#define AUTO_TEMPLATE __attribute__((cleanup(template_free)))

/* Fills a template that is zeroed but for its form and values, and is to be freed either way.
 * Refuses a script in which an item could not arrive exactly. */
bool template_read(struct template *template, const struct bytes *words, bool shell,
                   struct problem *problem);
/* The same for one that may have been read before. It is read again if `item` has another number
 * of values. */
bool template_fit(struct template *template, const struct bytes *words, bool shell,
                  const struct item *item, struct problem *problem);
void template_free(struct template *template);

/* Refuses an item that the shell would evaluate. */
bool template_check(const struct template *template, const struct item *item,
                    struct problem *problem);
/* Appends to a string list. */
void template_build(const struct template *template, const struct item *item, struct bytes *argv);
/* No less than the size of the argv that any item of this length makes. */
size_t template_size_bound(const struct template *template, size_t item_length);
