#include "ctl/client/playback.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/output_mark.h"
#include "ctl/view/message.h"

#define MARK_BYTES ((int64_t)sizeof(struct output_mark))

enum {
    MARKS_PER_READ = 1024
};

struct player {
    const struct playback *playback;
    struct printer *printer;
    int64_t *offsets;
    /* What is due next. Marks of one stream are joined here unless their times matter. */
    enum stream_kind due_kind;
    int64_t due_end, due_at_ms;
};

/* Moves on to `target`, and reports the bytes before it that were not printed. */
static void pass_gap(struct player *player, enum stream_kind kind, int64_t target)
{
    struct printer *printer = player->printer;
    const char *cause = player->playback->loss_cause;
    int64_t missing = target - player->offsets[kind];

    if (missing <= 0)
        return;
    player->offsets[kind] = target;
    printer_release(printer, kind);
    if (printer->only_counts)
        return;
    printer_flush(printer);
    message("job %" PRId64 ": %" PRId64 " bytes of its %s are missing here: %s", printer->id,
            missing, stream_name(kind),
            *cause ? cause : "they were dropped before they could be read");
    printer->has_missed = true;
}

static void print_due(struct player *player)
{
    enum stream_kind kind = player->due_kind;
    const struct stream *stream = &player->playback->streams[kind];
    int64_t *offset = &player->offsets[kind];

    for (size_t i = 0; i < stream->count && *offset < player->due_end; i++) {
        const struct piece *piece = &stream->pieces[i];

        pass_gap(player, kind, piece->start);
        *offset = printer_add(
            player->printer, kind, piece,
            (struct span){*offset, MIN(piece->end, player->due_end), player->due_at_ms});
    }
    player->due_end = 0;
}

static void advance(struct player *player, enum stream_kind kind, int64_t end, int64_t at_ms)
{
    bool is_same = kind == player->due_kind;

    end = MIN(end, player->playback->streams[kind].end);
    if (end <= player->offsets[kind] || (is_same && end <= player->due_end))
        return;
    if (!is_same || player->printer->options->timestamps)
        print_due(player);
    player->due_kind = kind;
    player->due_end = end;
    player->due_at_ms = at_ms;
}

static void play_mark(struct player *player, const struct output_mark *mark, const int64_t *ends)
{
    enum stream_kind first = mark->stream != STREAM_STDOUT;

    advance(player, first, ends[first], mark->at_ms);
    advance(player, !first, ends[!first], mark->at_ms);
}

/* Replaces `marks`, and gives how many it has read. */
static size_t read_marks(const struct piece *index, int64_t first, size_t most, struct bytes *marks)
{
    bytes_clear(marks);
    if (first < index->end / MARK_BYTES)
        piece_read(index, first * MARK_BYTES, most * MARK_BYTES, marks);
    return marks->size / MARK_BYTES;
}

/* The number of the last mark before which all is printed, or 0. */
static int64_t find_mark(const struct player *player)
{
    const struct piece *index = &player->playback->index;
    AUTO_BYTES struct bytes data = {0};
    int64_t low = 0;

    for (int64_t high = index->end / MARK_BYTES - 1; low < high;) {
        int64_t middle = (low + high + 1) / 2;
        const struct output_mark *mark =
            read_marks(index, middle, 1, &data) ? (void *)data.data : NULL;

        if (mark && mark->offsets[STREAM_STDOUT] <= player->offsets[STREAM_STDOUT] &&
            mark->offsets[STREAM_STDERR] <= player->offsets[STREAM_STDERR])
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* False if there are no marks. Every byte is printed whatever they hold, as after a power cut. */
static bool play_index(struct player *player)
{
    AUTO_BYTES struct bytes data = {0};
    struct output_mark latest = {0};
    int64_t first = find_mark(player), next = first;

    for (size_t count; (count = read_marks(&player->playback->index, next, MARKS_PER_READ, &data));)
        for (const struct output_mark *mark = (void *)data.data; count > 0; count--, mark++) {
            if (next++ > first)
                play_mark(player, &latest, mark->offsets);
            latest = *mark;
        }
    if (next > first)
        play_mark(player, &latest, (const int64_t[]){INT64_MAX, INT64_MAX});
    return next > first;
}

static int64_t written_at_ms(const struct player *player, enum stream_kind kind)
{
    const struct stream *stream = &player->playback->streams[kind];
    struct stat status;

    if (!player->printer->options->timestamps || stream->count == 0 ||
        fstat(stream->pieces[stream->count - 1].file, &status) < 0)
        return player->playback->written_at_ms;
    return status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
}

static void play(struct player *player)
{
    const struct playback *playback = player->playback;

    if (!play_index(player))
        for (enum stream_kind kind = 0; kind < STREAM_COUNT; kind++)
            advance(player, kind, INT64_MAX, written_at_ms(player, kind));
    print_due(player);
    for (enum stream_kind kind = 0; playback->is_last && kind < STREAM_COUNT; kind++)
        pass_gap(player, kind, playback->streams[kind].size);
    if (playback->is_last)
        printer_end_attempt(player->printer);
}

/* The last lines that match are found by counting all of them first. */
static void skip_early_matches(struct player player)
{
    struct printer *printer = player.printer;

    player.offsets = (int64_t[]){player.offsets[STREAM_STDOUT], player.offsets[STREAM_STDERR]};
    for (enum stream_kind kind = 0; kind < STREAM_COUNT; kind++)
        printer->lines[kind].matches = 0;
    printer->only_counts = true;
    play(&player);
    printer->only_counts = false;
    for (struct line_state *line = printer->lines; line < printer->lines + STREAM_COUNT; line++) {
        line->matches = printer->options->tail_lines - line->matches;
        bytes_clear(&line->held);
    }
}

void playback_print(const struct playback *playback, struct printer *printer,
                    int64_t offsets[STREAM_COUNT])
{
    const struct print_options *options = printer->options;
    struct player player = {playback, printer, .offsets = offsets};

    for (enum stream_kind kind = 0; kind < STREAM_COUNT; kind++)
        if (options->targets[kind] < 0)
            offsets[kind] = MAX(offsets[kind], playback->streams[kind].size);
        else if (playback->tail && (!options->pattern || options->tail_lines == 0))
            offsets[kind] = stream_tail(&playback->streams[kind], options->tail_lines, 0);
    printer->drops_redrawn = playback->tail;
    if (playback->tail && options->pattern)
        skip_early_matches(player);
    play(&player);
    for (enum stream_kind kind = 0; !options->pattern && kind < STREAM_COUNT; kind++)
        printer_release(printer, kind);
    printer->drops_redrawn = false;
}
