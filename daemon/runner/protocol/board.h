/* A board: memory that the daemon shares with a group's runners, on which it offers the jobs that
 * are next in line. A runner whose job has succeeded takes the first offer by itself, and so does
 * not wait for the daemon between two jobs.
 *
 * Offers are numbered, and no number comes twice. Each has one atomic word, in which the runner
 * that takes it or the daemon that takes it back leaves its mark. Only the first mark counts.
 *
 * A runner lets go of the board with the connection, so no board outlives its daemon. */
#pragma once

#include "runner/protocol/messages.h"

#define BOARD_OFFERS 64
#define BOARD_OFFER_BYTES (32 << 10)
/* A runner tells the daemon of an offer that it took only when fewer than this many are left, or
 * than the daemon has asked for, and no runner has done so since it asked. */
#define BOARD_LOW_WATER 10

/* The daemon's side. Opening fails if there is no memory or descriptor to spare. */
extern const struct board_port board_port;
int board_descriptor(const struct board *board);

/* A runner's side. Takes the descriptor; NULL if it cannot be mapped. */
struct board *board_join(int descriptor);
/* Copies the first offer, if there is one, into a frame that is valid until the next call. The
 * frame is a start, unless the offer is gone by now. */
bool board_peek(struct board *board, struct frame *frame);
/* Takes that offer. False if it is gone, or if the result does not fit. */
bool board_take(struct board *board, const struct taken_offer *taken);
/* Whether that offer is gone, so that another may be first. */
bool board_is_outrun(const struct board *board);
/* After a take. */
bool board_must_tell(struct board *board);
void board_free(struct board *board);
