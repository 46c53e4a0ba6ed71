#include "runner/program/kept_start.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/memory.h"

void kept_start_copy(struct kept_start *kept, const struct frame *frame, int input)
{
    bytes_clear(&kept->body);
    bytes_add(&kept->body, frame->body, frame->header.size);
    kept->input = input > 0 ? fcntl(input, F_DUPFD_CLOEXEC, 0) : input;
}

struct frame kept_start_frame(const struct kept_start *kept)
{
    return (struct frame){{(uint32_t)kept->body.size, RUNNER_PROTOCOL, MESSAGE_START},
                          kept->body.data};
}

struct launch *kept_start_decode(struct kept_start *kept)
{
    const struct frame frame = kept_start_frame(kept);

    if (!start_decode(&frame, NULL, &kept->decoded))
        abort();
    kept->decoded.launch.input.descriptor = kept->input;
    return &kept->decoded.launch;
}

void kept_start_close_input(struct kept_start *kept)
{
    if (kept->input > 0)
        cleanup_close(&kept->input);
}
