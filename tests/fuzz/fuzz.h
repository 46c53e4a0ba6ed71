/* What every libFuzzer target has. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "common/bytes.h"
#include "common/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

/* The input up to its first NUL, in a block of just that size. The caller frees it. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return xformat("%.*s", (int)size, size ? (const char *)data : "");
}
