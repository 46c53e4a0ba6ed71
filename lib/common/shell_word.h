/* Reads the words of a shell script, with their quotes, expansions and placeholders. */
#pragma once

#include "common/shell_scan.h"

/* The rules of quoting at some place. */
enum place {
    IN_WORD,
    IN_DOUBLE_QUOTES,
    IN_DOCUMENT,
    IN_QUOTED_DEFAULT, /* "${x:-here}" */
    IN_ARITHMETIC,
};

/* ${#}, ${1} and ${name} are variables. */
bool placeholder_is_also_variable(struct placeholder which);
/* If one comes next, writes its references, each between `before` and `after`. */
bool scan_take_placeholder(struct scan *scan, const char *before, const char *after);

/* One character, or all of what it opens. */
void scan_piece(struct scan *scan, enum place place);
void scan_until(struct scan *scan, enum place place, const char *ends);
/* Up to the bracket of `pair` that has no opener, and then past `closer`. Gives what is inside. */
struct span scan_balanced(struct scan *scan, enum place place, const char *pair,
                          const char *closer);
void scan_arithmetic(struct scan *scan, const char *pair, const char *closer);
void scan_subscript(struct scan *scan, const char *array);

bool scan_sees_word(const struct scan *scan);
struct span scan_word(struct scan *scan);
