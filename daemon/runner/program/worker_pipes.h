/* The pipes that take items to a worker and bring its answers, and the order in which it used them.
 *
 * An answer counts only if it was written after the item was read, and the runner usually wakes
 * after both. So the item's pipe holds a single page, which makes the read an event, and an epoll
 * instance that nobody sleeps on lists the events in the order in which they happened. */
#pragma once

#include <poll.h>

#include "runner/program/output.h"
#include "runner/protocol/answers.h"

enum {
    WORKER_POLL_ANSWERS,
    WORKER_POLL_ITEM,
    WORKER_POLL_COUNT,
};

struct worker_pipes {
    int item_writer, item_reader, answer_reader, order;
    bool ends_input; /* once no part of an item is left to write */

    /* Since the latest item was given. */
    struct bytes item; /* with its terminator */
    size_t written;
    bool was_read, awaits_read;
    struct answers answers;
    bool has_early_answer; /* some of them came before the item was read */
};

/* Gives the worker's ends, for the caller to close. Fails with errno, and then needs closing too.
 */
bool worker_pipes_open(struct worker_pipes *pipes, int *input, int *answers);
/* Lets worker_pipes_look tell of output. */
bool worker_pipes_watch(struct worker_pipes *pipes, const struct output *output);
void worker_pipes_close(struct worker_pipes *pipes);

void worker_pipes_give(struct worker_pipes *pipes, const struct launch *launch);
/* Forgets an item that was answered. */
void worker_pipes_clear(struct worker_pipes *pipes);
/* The worker never finds the end of its input within an item. */
void worker_pipes_end_input(struct worker_pipes *pipes);

void worker_pipes_poll(const struct worker_pipes *pipes, struct pollfd watched[WORKER_POLL_COUNT]);
/* Writes more of the item, and reads the answers. Gives whether output is waiting. */
bool worker_pipes_look(struct worker_pipes *pipes);

/* Whether the worker has yet to read any of the item, and all of it. */
bool worker_pipes_is_untouched(const struct worker_pipes *pipes);
bool worker_pipes_is_unread(const struct worker_pipes *pipes);
/* The latter, and from then on a poll also ends when the item has been read. */
bool worker_pipes_await_read(struct worker_pipes *pipes);
/* False, with nothing changed, unless the worker has had none of the item. */
bool worker_pipes_take_back(struct worker_pipes *pipes);
