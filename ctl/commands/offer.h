/* Printing the words of a kind that begin with what was typed, a line each. */
#pragma once

#include "ctl/cli/option.h"

struct offer {
    const char *typed;
    const char *prefix; /* goes before each word, as in --group= */
    const char *socket; /* from --socket, or NULL */
    const char *family; /* the first word of a command's two, or NULL */
};

void offer_word(const struct offer *offer, const char *word);
void offer_candidates(const struct offer *offer, enum candidates kind);
