#include "ctl/cli/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"

enum {
    LONGEST_WORD = 32
};

/* What other tools call our commands and options. */
static const struct synonym {
    const char *typed, *meant;
} synonyms[] = {
    {"add", "submit"},
    {"enqueue", "submit"},
    {"ls", "list"},
    {"ps", "list"},
    {"queue", "list"},
    {"follow", "logs"},
    {"tail", "logs"},
    {"kill", "cancel"},
    {"rm", "cancel"},
    {"rm", "prune"},
    {"clean", "prune"},
    {"drain", "shutdown"},
    {"stop", "shutdown"},
    {"groups", "group list"},
    {"group create", "group add"},
    {"group delete", "group remove"},
    {"group rm", "group remove"},
    {"j", "children"},
    {"jobs", "children"},
    {"parallel", "children"},
    {"retry", "retries"},
    {"all", "unfinished"},
};

static bool is_synonym(const char *typed, const char *candidate)
{
    for (size_t i = 0; i < LENGTH(synonyms); i++)
        if (strcmp(synonyms[i].typed, typed) == 0 && strcmp(synonyms[i].meant, candidate) == 0)
            return true;
    return false;
}

/* Insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
static size_t count_edits(const char *from, size_t rows, const char *to, size_t columns)
{
    size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1];

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            size_t best = edits[i - 1][j - 1] + (tolower((unsigned char)from[i - 1]) != to[j - 1]);
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = MIN(best, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
        }
    }
    return edits[rows][columns];
}

void suggest_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t typed = strlen(suggestion->typed), length = strlen(candidate);

    if (typed > LONGEST_WORD || length > LONGEST_WORD)
        return;
    bool abbreviates = typed >= 3 && strncmp(suggestion->typed, candidate, typed) == 0;
    size_t distance = abbreviates ? 1 : count_edits(suggestion->typed, typed, candidate, length);
    if (is_synonym(suggestion->typed, candidate))
        distance = 0;
    if (distance == 0 && suggestion->best && suggestion->distance == 0)
        suggestion->rival = candidate;
    if (distance > (typed < 5 ? 1 : 2) || (suggestion->best && distance >= suggestion->distance))
        return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

const char *suggest_text(struct suggestion *suggestion, const char *prefix, const char *otherwise)
{
    if (!suggestion->best)
        return otherwise;
    AUTO_FREE char *rival =
        suggestion->rival ? xformat(" or '%s%s'", prefix, suggestion->rival) : NULL;
    snprintf(suggestion->text, sizeof(suggestion->text), "; did you mean '%s%s'%s?", prefix,
             suggestion->best, rival ? rival : "");
    return suggestion->text;
}
