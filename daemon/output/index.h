/* An attempt's index: a file of marks (common/output_mark.h), each written before its bytes. Output
 * that needs only one mark has no such file, and the time of its own file stands for the mark. */
#pragma once

#include "common/output_mark.h"
#include "model/output.h"

/* Zeroed is empty. */
struct index_writer {
    struct output_mark latest;
    int64_t count;
    int file; /* 0 or less until there is one */
    bool has_failed;
};

/* What an index is for. */
struct indexed_output {
    int state; /* the folder */
    struct output_key key;
    const struct kept_stream *kept[STREAM_COUNT];
    int64_t limit; /* of the output, from which that of the index follows */
};

/* Notes that bytes of a stream arrive now. Gives how many bytes that has added to the disk. */
int64_t index_note_arrival(struct index_writer *writer, const struct indexed_output *output,
                           enum stream stream);
void index_writer_close(struct index_writer *writer);

/* A running attempt's stderr is measured after its stdout. Takes from it what arrived after bytes
 * that the measure of stdout lacks, so that nothing is read out of order. */
void index_align_streams(int index, struct kept_stream kept[STREAM_COUNT]);
