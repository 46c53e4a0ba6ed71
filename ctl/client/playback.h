/* Takes an attempt's two streams to a printer in the order in which they arrived, and reports what
 * is missing. */
#pragma once

#include "ctl/client/printer.h"

/* What one reply has of an attempt. */
struct playback {
    struct stream streams[STREAM_COUNT];
    struct piece index;     /* empty if there is none */
    int64_t written_at_ms;  /* for streams in memory that have no index */
    const char *loss_cause; /* may be "" */
    bool is_last;           /* nothing more of the attempt will come */
    bool tail;              /* start where the options' tail does */
};

/* Prints from the offsets on, and moves them to the end. */
void playback_print(const struct playback *playback, struct printer *printer,
                    int64_t offsets[STREAM_COUNT]);
