#include "ctl/top/tail.h"

#include <sys/param.h>

enum {
    MOST_BYTES = 32 << 10,
    MOST_LINES = 200,
    TAB_COLUMNS = 8,
};

/* The length of the colour or cursor sequence at `text`, or 0. */
static size_t sequence_length(const char *text)
{
    if (text[0] != '\033' || text[1] != '[')
        return 0;
    size_t length = 2 + strspn(text + 2, "0123456789;?");
    return text[length] >= '@' && text[length] <= '~' ? length + 1 : 0;
}

/* Much as a terminal would show it: a progress bar that redraws itself is one line. */
static void split_lines(const struct bytes *data, struct bytes *lines)
{
    AUTO_BYTES struct bytes line = {0};

    for (size_t at = 0; at < data->size; at++) {
        const char *text = data->data + at;
        size_t sequence = sequence_length(text);

        if (sequence) {
            at += sequence - 1;
        } else if (*text == '\n') {
            strings_add(lines, bytes_text(&line));
            bytes_clear(&line);
        } else if (*text == '\r') {
            if (text[1] != '\n' && at + 1 < data->size)
                bytes_clear(&line);
        } else if (*text == '\t') {
            bytes_format(&line, "%*s", (int)(TAB_COLUMNS - line.size % TAB_COLUMNS), "");
        } else {
            bytes_add(&line, *text ? text : "?", 1);
        }
    }
    if (line.size > 0)
        strings_add(lines, line.data);
}

static void read_end(const struct stream *stream, struct bytes *data)
{
    int64_t offset = stream_tail(stream, MOST_LINES, MAX(stream->end - MOST_BYTES, 0));

    for (size_t i = 0; i < stream->count; i++) {
        const struct piece *piece = &stream->pieces[i];

        if (piece->start > offset)
            bytes_add_text(data, "\n[output is missing here]\n");
        if (piece->end > offset)
            piece_read(piece, MAX(offset, piece->start), MOST_BYTES, data);
        offset = MAX(offset, piece->end);
    }
}

void tail_read(struct bytes *lines, const struct reply *reply, enum stream_kind kind)
{
    AUTO_BYTES struct bytes data = {0};
    struct stream stream = stream_of(reply, kind);

    read_end(&stream, &data);
    bytes_clear(lines);
    split_lines(&data, lines);
}
