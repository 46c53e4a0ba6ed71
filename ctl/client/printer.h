/* Writes jobs' output to its descriptors: as it is, or line by line with tags, times and filters.
 */
#pragma once

#include <regex.h>
#include <unistd.h>

#include "ctl/client/client.h"
#include "ctl/client/stream.h"

struct print_options {
    int targets[STREAM_COUNT]; /* a descriptor, or -1 to leave the stream out */
    bool json;
    bool tags, timestamps;
    const regex_t *pattern; /* only lines that match; may be NULL */
    bool tail;
    int64_t tail_lines;
    bool ends_lines;               /* what follows an attempt's output starts a new line */
    struct wait_callbacks waiting; /* its `meanwhile` also runs between writes */
    /* Runs before the program exits because the reader has left. May be NULL. */
    void (*on_broken_pipe)(void *waiting_context);
};

struct line_state {
    struct bytes held; /* the line so far, while it must be seen whole */
    int64_t held_at_ms;
    int64_t matches; /* so far, less those that are to be left out */
    char latest;     /* byte that was printed, once it has begun */
    bool has_begun;
};

/* Set `options` and zero the rest. */
struct printer {
    const struct print_options *options;
    int64_t id, attempt;
    struct bytes tag;
    struct line_state lines[STREAM_COUNT];
    bool drops_redrawn; /* of a line, only what follows its last carriage return */
    bool only_counts;   /* the matches */

    struct bytes buffer;
    int buffer_target;
    bool is_mid_line[STDERR_FILENO + 1]; /* by descriptor */
    bool has_missed;                     /* some output that was asked for */
};

#define AUTO_PRINTER __attribute__((cleanup(printer_free)))

/* `tag` is bytes as the wire has them. With NULL, the id stands for it. */
void printer_begin_job(struct printer *printer, int64_t id, const json_t *tag);
/* Prints a span of a piece. Gives where it stopped, which is short if the file is. */
int64_t printer_add(struct printer *printer, enum stream_kind kind, const struct piece *piece,
                    struct span span);
/* Prints the unfinished line of a stream, if it holds one back. */
void printer_release(struct printer *printer, enum stream_kind kind);
void printer_end_attempt(struct printer *printer);
void printer_flush(struct printer *printer);
void printer_free(struct printer *printer);
