/* Shell completion. It never complains, and without a daemon it offers what it knows itself. */
#pragma once

#include <stddef.h>

/* Prints what the last of the words, which follow "execctl", can be completed to. */
void complete_print(char *const *words, size_t count);
