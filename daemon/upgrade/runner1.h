/* Reads and speaks runner protocol 1, which was raw structs.
 *
 * Such a runner is only seen through the job that it has: it is sent no start. It needs no board
 * either, since it has let go of the old daemon's by the time of its hello, and its journal lists
 * what it took from there. */
#pragma once

#include "runner/protocol/journal.h"
#include "runner/protocol/messages.h"

#define RUNNER_PROTOCOL_1 1

/* As frame_encode, for a stop, a watch or a close. */
void runner1_encode(struct bytes *output, enum message message, const void *body);
/* As frame_decode, for what a runner sends. */
bool runner1_decode(const struct frame *frame, union message_body *body);
/* Into a zeroed journal. False if it is damaged. */
bool runner1_decode_journal(const void *data, size_t size, struct journal *journal);
