/* Where bash evaluates a value although it is quoted, and which values are safe there. */
#pragma once

#include <jansson.h>

#include "common/memory.h"
#include "common/placeholder.h"

/* What a value must be to stay text. Each is stricter than the one before. */
enum need {
    NEED_NOTHING,
    NEED_PLAIN_WORD, /* it names a variable, or is expanded again */
    NEED_DIGITS,     /* it follows 16# or 0x in arithmetic */
    NEED_NUMBER,
};

/* One placeholder in a script. */
struct use {
    struct placeholder which;
    enum need need;
    bool follows_base;
    bool is_input_file; /* the command reads the file and never sees its name */
    int substitutions;  /* how many $(...) are around it */
    char *variable;     /* that it is assigned to, or NULL */
};

/* What is known of a script so far. Zeroed is empty. */
struct evaluation {
    ARRAY(struct use) uses;
    json_t *needs;        /* of the variables in arithmetic, by name */
    json_t *associatives; /* the names of arrays whose subscripts are text */
};

/* A piece of a script as it was written, and the uses inside it. */
struct span {
    const char *text;
    size_t length;
    size_t first_use, end_use;
    int substitutions;
};

/* A simple command or a [[ ]], as far as it has been read. Zeroed is before its name. */
struct call_site {
    struct span name, previous;
    bool declares_integer, declares_associative, declares_indirect;
};

void evaluation_free(struct evaluation *evaluation);

/* The length of the variable's name that `text` starts with. */
size_t variable_name_length(const char *text);

void evaluation_require(struct evaluation *evaluation, const struct span *span, enum need need);
void evaluation_note_arithmetic(struct evaluation *evaluation, const struct span *span);
/* `array` starts with its name, or is NULL if it is known to be associative. */
void evaluation_note_subscript(struct evaluation *evaluation, const char *array,
                               const struct span *subscript);
void evaluation_note_assignment(struct evaluation *evaluation, const struct span *word);
/* A word after the command's name. */
void evaluation_note_argument(struct evaluation *evaluation, struct call_site *site,
                              const struct span *word);
/* Once the whole script has been read. */
enum need evaluation_need(const struct evaluation *evaluation, const struct use *use);

bool need_is_met(enum need need, const char *value);
/* Completes "the script uses {} ...". */
const char *need_explain(enum need need);
