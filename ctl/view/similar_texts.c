#include "ctl/view/similar_texts.h"

#include <limits.h>

#include "common/memory.h"
#include "ctl/view/terminal.h"

#define ELLIPSIS "..."

enum {
    MOST_PIECES = 200
};

/* A text, cut after each blank, slash and equals sign. The last piece takes what is left. */
struct pieces {
    size_t count;
    const char *starts[MOST_PIECES + 1];
};

static void split(const char *text, struct pieces *pieces)
{
    for (pieces->count = 0; *text; text += *text != '\0') {
        pieces->starts[pieces->count++] = text;
        text += strcspn(text, pieces->count < MOST_PIECES ? " /=" : "");
    }
    pieces->starts[pieces->count] = text;
}

static size_t size_of(const struct pieces *pieces, size_t index)
{
    return (size_t)(pieces->starts[index + 1] - pieces->starts[index]);
}

static bool are_equal(const struct pieces *own, size_t index, const struct pieces *other,
                      size_t other_index)
{
    return other_index < other->count && size_of(own, index) == size_of(other, other_index) &&
           memcmp(own->starts[index], other->starts[other_index], size_of(own, index)) == 0;
}

/* In the same place, counted from either end. */
static bool is_shared(const struct pieces *own, size_t index, const struct pieces *other)
{
    return are_equal(own, index, other, index) ||
           are_equal(own, index, other, index + other->count - own->count);
}

/* Marks the pieces that differ, unless the other is an unrelated text. */
static void compare(const struct pieces *own, const char *text, bool *kept)
{
    struct pieces other;
    size_t shared = 0;

    split(text, &other);
    for (size_t i = 0; i < own->count; i++)
        shared += is_shared(own, i, &other);
    for (size_t i = 0; i < own->count && shared * 2 >= own->count; i++)
        kept[i] |= !is_shared(own, i, &other);
}

/* The distances have no common period, so that slow parameters of a sweep are seen to vary too. */
static void mark_differences(const char *const *texts, size_t count, size_t index,
                             const struct pieces *own, bool *kept)
{
    static const size_t distances[] = {1, 2, 3, 5, 8, 13, 21, 34, 55, 89};

    for (size_t i = 0; i < LENGTH(distances); i++) {
        if (index >= distances[i])
            compare(own, texts[index - distances[i]], kept);
        if (index + distances[i] < count)
            compare(own, texts[index + distances[i]], kept);
    }
    compare(own, texts[0], kept);
    compare(own, texts[count - 1], kept);
}

/* Replaces `text`, and returns its width. */
static int join(const struct pieces *own, const bool *kept, struct bytes *text)
{
    bytes_clear(text);
    for (size_t i = 0; i < own->count; i++) {
        if (kept[i])
            bytes_add(text, own->starts[i], size_of(own, i));
        else if (i == 0 || kept[i - 1])
            bytes_add_text(text, ELLIPSIS);
    }
    return terminal_fit(bytes_text(text), INT_MAX).columns;
}

/* Keeps one more piece at the start and on each side of what is kept, as far as they fit. */
static bool widen(const struct pieces *own, bool *kept, int columns)
{
    AUTO_BYTES struct bytes text = {0};
    bool before[MOST_PIECES + 1], has_grown = false;

    memcpy(before, kept, sizeof(before));
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < own->count; i++) {
            if (kept[i] || !(i == 0 || before[side == 0 ? i + 1 : i - 1]))
                continue;
            kept[i] = true;
            kept[i] = join(own, kept, &text) <= columns;
            has_grown |= kept[i];
        }
    }
    return has_grown;
}

int similar_texts_shorten(const char *const *texts, size_t count, size_t index, int columns,
                          struct bytes *output)
{
    AUTO_BYTES struct bytes text = {0};
    bool kept[MOST_PIECES + 1] = {0};
    struct pieces own;

    split(texts[index], &own);
    if (terminal_fit(texts[index], columns).size < strlen(texts[index]))
        mark_differences(texts, count, index, &own, kept);
    if (!memchr(kept, true, own.count))
        return terminal_shorten(texts[index], columns, output);
    while (widen(&own, kept, columns))
        ;
    join(&own, kept, &text);
    return terminal_shorten(bytes_text(&text), columns, output);
}
