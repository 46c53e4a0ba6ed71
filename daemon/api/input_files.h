/* Writes the stored input of a submission to its file, on a thread of its own. */
#pragma once

#include "api/call.h"

/* What the file is to hold: a sealed file that came with the submission, then what came as text.
 * Zeroed is nothing. */
struct input_contents {
    struct input *sealed; /* may be NULL */
    int64_t sealed_bytes;
    struct bytes text;
    bool is_used; /* by any job */
};

struct input_file;

/* Takes the descriptor of the call's message, if it is a sealed file. */
void input_contents_take_sealed(struct input_contents *contents, struct call *call);
/* Gives a job's `stdin`, if it has one, the form in which it is stored: its part of the file. */
bool input_contents_place(struct input_contents *contents, json_t *job, struct problem *problem);
void input_contents_free(struct input_contents *contents);

/* Takes the text. Calls `then` once the file is durable; a failure ends the call instead. */
struct input_file *input_file_write(struct input_contents *contents, struct call *call,
                                    void (*then)(struct call *call));
int64_t input_file_number(const struct input_file *file);
/* At any time, and for NULL too. Deletes it, unless jobs have it now. */
void input_file_close(struct input_file *file, bool is_kept);
