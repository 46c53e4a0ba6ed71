/* Reads a shell script and turns each placeholder into a reference to a variable, quoted to suit
 * its place. Items are never part of the script, so a misreading cannot make syntax of one. */
#pragma once

#include "common/evaluation.h"
#include "common/problem.h"

struct script_parameter {
    enum placeholder which;
    enum need need;
};

struct script {
    struct bytes text;
    ARRAY(struct script_parameter) parameters;
    bool has_placeholder;
};

struct script_options {
    bool is_bash; /* else any POSIX shell may run it */
    bool
        takes_item; /* if it has no placeholder, {} becomes the last argument of its last command */
};

/* Fills a zeroed script, which is to be freed either way. */
bool script_read(struct script *script, const char *source, struct script_options options,
                 struct problem *problem);
void script_free(struct script *script);
