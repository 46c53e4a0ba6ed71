/* A position in a shell script, and the rewritten script up to there. */
#pragma once

#include "common/problem.h"
#include "common/shell_evaluation.h"

struct script_parameter {
    struct placeholder which;
    enum need need;
};

struct script {
    const struct item_form *form;
    size_t values; /* of the items that it is for */
    struct bytes text;
    ARRAY(struct script_parameter) parameters;
    bool has_placeholder;
};

struct scan {
    const char *at;
    struct bytes *output;
    struct script *script;
    struct evaluation evaluation;
    struct problem *problem;
    bool is_bash, has_failed;
    const char *argument; /* the start of the latest word that may become several */
    int nesting, substitutions;
    /* Reads the commands of a substitution, and gives what scan_commands does. */
    const char *(*read_commands)(struct scan *scan, bool is_enclosed);
};

/* Keeps the first cause, and moves to the end of the text. */
void scan_refuse(struct scan *scan, const char *cause);
bool scan_sees(const struct scan *scan, const char *text);
bool scan_sees_one_of(const struct scan *scan, const char *letters);
/* Moves on, and copies to the output what it passes. */
void scan_copy(struct scan *scan, size_t length);
/* The same for `text` if that comes next. The second refuses the script if it does not. */
bool scan_take(struct scan *scan, const char *text);
void scan_take_closer(struct scan *scan, const char *closer);
/* Blanks and a comment, but not the end of the line. */
void scan_skip_blanks(struct scan *scan);

struct span span_begin(const struct scan *scan);
const struct span *span_end(const struct scan *scan, struct span *span);
/* Whether it is one of `words`, without quotes. */
bool span_is(const struct span *span, const char *words);

/* Adds the parameter if it is new. */
size_t script_parameter_index(struct script *script, struct placeholder which);
