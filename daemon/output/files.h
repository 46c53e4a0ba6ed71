/* An attempt's output on disk. Paths are relative to the state folder.
 *
 * A stream is one file, its head. One that has outgrown its limit also has a folder, its tail, with
 * its latest bytes in files that are named by their offsets. No byte of a file ever changes, so a
 * reader needs no lock: files only grow, lose their end, or go. */
#pragma once

#include "model/output.h"

struct output_path {
    char text[128];
};

struct output_path output_folder(int64_t job);
struct output_path output_head(struct output_key key, enum stream stream);
struct output_path output_tail(struct output_key key, enum stream stream);
/* output/index.h says what it holds. */
struct output_path output_index(struct output_key key);

/* Opens the pieces that are there now. Fails with errno; `kept` needs closing either way. */
bool output_files_open(int state, struct output_key key, enum stream stream,
                       struct kept_stream *kept);
/* How many bytes the pieces hold, counting none twice. */
int64_t output_files_bytes(const struct kept_stream *kept);

/* Removes a file, or a folder with all that it holds. */
void output_files_remove(int folder, const char *name);
