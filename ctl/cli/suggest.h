/* Finding the word that a mistyped one was meant to be. */
#pragma once

#include <stddef.h>

/* Set `typed` and zero the rest. `best` stays NULL unless a candidate comes close. */
struct suggestion {
    const char *typed;
    const char *best;
    const char *rival; /* as good as `best`, where other tools use the word for both */
    size_t distance;
    char text[96];
};

void suggest_consider(struct suggestion *suggestion, const char *candidate);
/* "; did you mean 'PREFIXBEST'?", with the rival if there is one, or `otherwise`. */
const char *suggest_text(struct suggestion *suggestion, const char *prefix, const char *otherwise);
