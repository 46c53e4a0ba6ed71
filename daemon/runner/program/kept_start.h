/* A start that the runner needs for longer than its frame lasts. */
#pragma once

#include "runner/protocol/messages.h"

/* Zeroed is empty. It must not be moved. */
struct kept_start {
    struct bytes body;
    int input; /* its own descriptor; 0 or less for none */
    struct decoded_start decoded;
};

/* `frame` is one that decodes, and `input` its launch's descriptor. */
void kept_start_copy(struct kept_start *kept, const struct frame *frame, int input);
/* Valid until the next copy. */
struct frame kept_start_frame(const struct kept_start *kept);
struct launch *kept_start_decode(struct kept_start *kept);
void kept_start_close_input(struct kept_start *kept);
