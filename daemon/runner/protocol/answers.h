/* Reads what a worker writes to descriptor 3: lines that each hold an exit code. */
#pragma once

#include "model/launch.h"

#define WORKER_FD_ANSWERS 3

/* Zeroed is empty. */
struct answers {
    int32_t count;    /* of sound lines */
    int32_t code;     /* of the last of those */
    bool is_nonsense; /* the line in `text` is; nothing after it is read */
    size_t length;
    char text[sizeof(((struct result *)0)->worker_answer)]; /* the line that is not yet counted */
};

/* How the bytes are cut into calls makes no difference. */
void answers_add(struct answers *answers, const char *data, size_t size);
