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
};

/* Fills a zeroed script, which is to be freed either way. If `source` has no placeholder, {}
 * becomes the last argument of its last command. Without `is_bash` it may be run by any POSIX
 * shell. */
bool script_read(struct script *script, const char *source, bool is_bash, struct problem *problem);
void script_free(struct script *script);
