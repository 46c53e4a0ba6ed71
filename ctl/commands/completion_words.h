/* Printing the words of a kind that begin with what was typed, a line each. */
#pragma once

#include "ctl/cli/option.h"

struct completion {
    const char *typed;
    const char *prefix; /* goes before each word, as in --group= */
    const char *socket; /* from --socket, or NULL */
    const char *family; /* the first word of a command's two, or NULL */
};

void completion_print_word(const struct completion *completion, const char *word);
void completion_print_candidates(const struct completion *completion, enum candidates kind);
