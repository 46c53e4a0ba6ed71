/* The options that differ from job to job: those with placeholders, and --after-each. */
#pragma once

#include "common/ranges.h"
#include "ctl/cli/invocation.h"
#include "ctl/submit/items.h"

struct item_options {
    json_t *templates;   /* by field, an array of texts as they were typed */
    struct ranges after; /* of --after-each, in the order written */
    size_t after_index;  /* the range that was used last, and how many ids come before it */
    int64_t after_passed;
};

/* Appends the text of the options that may have placeholders. */
void item_options_add_text(const struct invocation *invocation, struct bytes *text);
/* Moves the options that have placeholders out of the built request, into zeroed `options`. */
void item_options_take(struct item_options *options, struct invocation *invocation,
                       const struct item_form *form);
/* Reads --after-each, which must name `jobs` jobs. */
void item_options_take_after(struct item_options *options, struct invocation *invocation,
                             int64_t jobs);
void item_options_free(struct item_options *options);

bool item_options_exist(const struct item_options *options);
/* Whether the item reaches the job through them, rather than only describing it. */
bool item_options_deliver_item(const struct item_options *options);
/* Those of the current item, for the caller to own. */
json_t *item_options_fill(struct item_options *options, const struct items *items);
