/* The argv that runs a script: how it is made, and how it is shown to people. */
#pragma once

#include "common/bytes.h"

/* A template's values are in these variables, which end in a number from 1. */
#define SHELL_ITEM_VARIABLE "EXECGROUP_ITEM_"

/* Appends to a string list the words that run bash on the script that is appended next. */
void shell_command_begin(struct bytes *argv);
/* The same, with the words joined by blanks as the script. */
void shell_command_build(const struct bytes *words, struct bytes *argv);
/* Appends the start of a script that moves its first `count` parameters into the variables. */
void shell_command_add_prologue(struct bytes *script, size_t count);
/* Appends the script much as it was typed, then its values as a comment. False for an argv that is
 * not a script of --shell or of a template. */
bool shell_command_describe(const struct bytes *argv, struct bytes *output);
