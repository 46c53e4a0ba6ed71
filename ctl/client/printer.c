#include "ctl/client/printer.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>
#include <time.h>

#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/view/message.h"
#include "ctl/view/results.h"

enum {
    BLOCK_BYTES = 64 << 10,
    /* A longer line is taken in parts. */
    MOST_HELD_BYTES = 16 << 20,
};

/* After a write that gave `size`. Gives how many bytes it took. */
static int64_t after_write(const struct printer *printer, ssize_t size, int target)
{
    const struct print_options *options = printer->options;
    int error = size < 0 ? errno : 0;

    if (error == EPIPE && options->on_broken_pipe)
        options->on_broken_pipe(options->waiting.context);
    if (error == EAGAIN)
        poll(&(struct pollfd){target, POLLOUT, 0}, 1, -1);
    else if (error && error != EINTR)
        results_fail(error);
    if (options->waiting.meanwhile)
        options->waiting.meanwhile(options->waiting.context);
    return error ? 0 : size;
}

void printer_flush(struct printer *printer)
{
    const struct bytes *buffer = &printer->buffer;
    int target = printer->buffer_target;

    if (buffer->size > 0)
        message_progress_end();
    for (size_t done = 0; done < buffer->size;)
        done += (size_t)after_write(
            printer, write(target, buffer->data + done, buffer->size - done), target);
    bytes_clear(&printer->buffer);
}

static void put(struct printer *printer, int target, const char *data, size_t size)
{
    if (size == 0)
        return;
    if (target != printer->buffer_target || printer->buffer.size >= BLOCK_BYTES)
        printer_flush(printer);
    printer->buffer_target = target;
    bytes_add(&printer->buffer, data, size);
    printer->is_mid_line[target] = data[size - 1] != '\n';
}

static void put_json(struct printer *printer, enum stream_kind kind, const char *data, size_t size,
                     int64_t at_ms)
{
    AUTO_BYTES struct bytes text = {0};
    json_auto_t *line = json_pack("{s:I,s:I,s:s,s:o}", "id", (json_int_t)printer->id, "attempt",
                                  (json_int_t)printer->attempt, "stream", stream_name(kind), "data",
                                  wire_from_bytes(data, size));

    if (printer->options->tags)
        json_object_set_new(line, "tag",
                            wire_from_bytes(bytes_text(&printer->tag), printer->tag.size));
    if (printer->options->timestamps)
        field_set_number(line, "time_at_ms", at_ms);
    wire_add_json(line, 0, &text);
    bytes_add_text(&text, "\n");
    put(printer, STDOUT_FILENO, text.data, text.size);
}

/* As in 2027-01-02T15:04:05.678+01:00, and a blank. */
static const char *timestamp(int64_t at_ms)
{
    static int64_t known_ms = -1;
    static char text[96];
    char second[32], zone[8];
    struct tm local;

    if (at_ms == known_ms || !localtime_r(&(time_t){at_ms / 1000}, &local))
        return text;
    known_ms = at_ms;
    strftime(second, sizeof(second), "%FT%T", &local);
    strftime(zone, sizeof(zone), "%z", &local);
    snprintf(text, sizeof(text), "%s.%03d%.3s:%.2s ", second, (int)(at_ms % 1000), zone, zone + 3);
    return text;
}

/* The length up to and with the first newline or carriage return, or else `size`. */
static size_t part_length(const char *data, size_t size)
{
    size_t length = 0;

    while (length < size && data[length] != '\n' && data[length] != '\r')
        length++;
    return MIN(length + 1, size);
}

/* As with GNU parallel, a tag also follows a carriage return, so that a redrawn line keeps it. */
static void put_prefix(struct printer *printer, enum stream_kind kind, int64_t at_ms)
{
    const struct print_options *options = printer->options;
    const struct line_state *line = &printer->lines[kind];
    int target = options->targets[kind];
    bool starts_line = !line->has_begun || line->latest == '\n';

    if (options->ends_lines && !line->has_begun && printer->is_mid_line[target])
        put(printer, target, "\n", 1);
    if (options->tags && (starts_line || line->latest == '\r')) {
        put(printer, target, printer->tag.data, printer->tag.size);
        put(printer, target, "\t", 1);
    }
    if (options->timestamps && starts_line)
        put(printer, target, timestamp(at_ms), strlen(timestamp(at_ms)));
}

static void print_text(struct printer *printer, enum stream_kind kind, const char *data,
                       size_t size, int64_t at_ms)
{
    const struct print_options *options = printer->options;

    if (options->json) {
        put_json(printer, kind, data, size, at_ms);
        return;
    }
    for (size_t length; size > 0; data += length, size -= length) {
        length = options->tags || options->timestamps ? part_length(data, size) : size;
        put_prefix(printer, kind, at_ms);
        put(printer, options->targets[kind], data, length);
        printer->lines[kind].has_begun = true;
        printer->lines[kind].latest = data[length - 1];
    }
}

static bool matches(const regex_t *pattern, const struct bytes *line)
{
    regmatch_t bounds = {0, (regoff_t)line->size - (line->data[line->size - 1] == '\n')};

    return regexec(pattern, line->data, 1, &bounds, REG_STARTEND) == 0;
}

void printer_release(struct printer *printer, enum stream_kind kind)
{
    struct line_state *line = &printer->lines[kind];
    const regex_t *pattern = printer->options->pattern;

    if (line->held.size == 0)
        return;
    if (pattern && line->held.data[line->held.size - 1] != '\n')
        bytes_add_text(&line->held, "\n");
    if (!pattern || (matches(pattern, &line->held) && ++line->matches > 0 && !printer->only_counts))
        print_text(printer, kind, line->held.data, line->held.size, line->held_at_ms);
    bytes_clear(&line->held);
}

/* Only the parts that match are printed, and a match across two is not found. */
static void report_divided_line(struct printer *printer)
{
    if (!printer->options->pattern || printer->only_counts)
        return;
    message("job %" PRId64 ": a line of over %d MiB is searched and printed in parts", printer->id,
            MOST_HELD_BYTES >> 20);
    printer->has_missed = true;
}

static void hold_lines(struct printer *printer, enum stream_kind kind, const char *data,
                       size_t size, int64_t at_ms)
{
    struct line_state *line = &printer->lines[kind];
    struct bytes *held = &line->held;

    for (size_t length; size > 0; data += length, size -= length) {
        length = part_length(data, size);
        if (printer->drops_redrawn && held->size > 0 && held->data[held->size - 1] == '\r' &&
            *data != '\r' && *data != '\n')
            bytes_clear(held);
        if (held->size == 0)
            line->held_at_ms = at_ms;
        bytes_add(held, data, length);
        if (data[length - 1] != '\n' && held->size >= MOST_HELD_BYTES)
            report_divided_line(printer);
        if (data[length - 1] == '\n' || held->size >= MOST_HELD_BYTES)
            printer_release(printer, kind);
    }
}

static bool holds_lines(const struct printer *printer)
{
    return printer->options->pattern || printer->drops_redrawn;
}

static ssize_t print_block(struct printer *printer, enum stream_kind kind,
                           const struct piece *piece, struct span span)
{
    AUTO_BYTES struct bytes data = {0};
    ssize_t size =
        piece_read(piece, span.start, (size_t)MIN(span.end - span.start, BLOCK_BYTES), &data);

    if (size < 0)
        fail(EX_IOERR, "cannot read the output of job %" PRId64 ": %s", printer->id,
             strerror(errno));
    if (size > 0)
        (holds_lines(printer) ? hold_lines : print_text)(printer, kind, data.data, data.size,
                                                         span.at_ms);
    return size;
}

/* Whether the kernel may copy it, unseen. A terminal's progress line must know how it ends. */
static bool may_copy(const struct printer *printer, enum stream_kind kind,
                     const struct piece *piece, struct span span)
{
    const struct print_options *options = printer->options;

    return span.end - span.start >= BLOCK_BYTES && !piece->data && !holds_lines(printer) &&
           !options->json && !options->tags && !options->timestamps &&
           !isatty(options->targets[kind]);
}

int64_t printer_add(struct printer *printer, enum stream_kind kind, const struct piece *piece,
                    struct span span)
{
    int target = printer->options->targets[kind];
    bool copies = may_copy(printer, kind, piece, span);

    if (copies)
        printer_flush(printer);
    for (ssize_t size = -1; size != 0 && span.start < span.end;) {
        size = copies ? piece_copy(piece, span, target) : print_block(printer, kind, piece, span);
        span.start += copies ? after_write(printer, size, target) : size;
    }
    return span.start;
}

void printer_begin_job(struct printer *printer, int64_t id, const json_t *tag)
{
    printer->id = id;
    bytes_clear(&printer->tag);
    if (printer->options->tags && !(tag && wire_to_bytes(tag, &printer->tag)))
        bytes_format(&printer->tag, "%" PRId64, id);
}

void printer_end_attempt(struct printer *printer)
{
    for (enum stream_kind kind = 0; kind < STREAM_COUNT; kind++) {
        printer_release(printer, kind);
        printer->lines[kind].has_begun = false;
    }
}

void printer_free(struct printer *printer)
{
    for (enum stream_kind kind = 0; kind < STREAM_COUNT; kind++)
        bytes_free(&printer->lines[kind].held);
    bytes_free(&printer->tag);
    bytes_free(&printer->buffer);
}
