/* What execctl prints on stdout. */
#pragma once

#include <jansson.h>

/* A line of compact JSON. */
void results_print_json(const json_t *value);
/* Writes what is buffered, or exits. */
void results_flush(void);
/* Exits after a failed write, quietly if the reader has merely left. */
_Noreturn void results_fail(int error);
