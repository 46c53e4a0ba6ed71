#include "common/ranges.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/limits.h"
#include "common/text.h"

#define SEPARATORS ", \t\r\n"

static bool parse_id(const char *text, int64_t *id)
{
    return isdigit((unsigned char)*text) && text_to_integer(text, 1, JOB_ID_MAX, id);
}

static bool parse_part(struct ranges *ranges, const char *start, size_t length)
{
    char part[48];
    struct range range;

    if (length >= sizeof(part))
        return false;
    *(char *)mempcpy(part, start, length) = '\0';
    if (strcmp(part, "last") == 0) {
        ranges->wants_last = true;
        return true;
    }
    char *end = part;
    const char *first = strsep(&end, "-");
    if (!parse_id(first, &range.first) || !parse_id(end ? end : first, &range.last) ||
        range.last < range.first)
        return false;
    ranges_add(ranges, range.first, range.last);
    return true;
}

bool ranges_parse(struct ranges *ranges, const char *text, struct problem *problem)
{
    for (int parts = 1; *(text += strspn(text, SEPARATORS)); parts++) {
        size_t length = strcspn(text, SEPARATORS);

        if (parts > LIMIT_MESSAGE_VALUES)
            return problem_set(problem, PROBLEM_INVALID, "a list takes at most %d ids and ranges",
                               LIMIT_MESSAGE_VALUES);
        if (!parse_part(ranges, text, length))
            return problem_set(problem, PROBLEM_INVALID,
                               "'%.*s' is not a job id; write 7, a range such as 5-8, or last",
                               length > 60 ? 60 : (int)length, text);
        text += length;
    }
    return true;
}

void ranges_add_text(struct ranges *ranges, const char *text)
{
    struct problem unused;

    ranges_parse(ranges, text ? text : "", &unused);
}

void ranges_add(struct ranges *ranges, int64_t first, int64_t last)
{
    *ARRAY_ADD(ranges->list) = (struct range){first, last};
}

static int compare_starts(const void *left, const void *right)
{
    const struct range *first = left, *second = right;

    return (first->first > second->first) - (first->first < second->first);
}

void ranges_merge(struct ranges *ranges)
{
    struct range *kept = ranges->list.items;

    if (ranges->list.count < 2)
        return;
    qsort(kept, ranges->list.count, sizeof(*kept), compare_starts);
    ARRAY_FOREACH(range, ranges->list) {
        if (range->first - 1 > kept->last)
            *++kept = *range;
        else if (range->last > kept->last)
            kept->last = range->last;
    }
    ranges->list.count = (size_t)(kept - ranges->list.items) + 1;
}

const struct range *ranges_seek(const struct ranges *ranges, int64_t id)
{
    size_t low = 0, high = ranges->list.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (ranges->list.items[middle].last < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges->list.count ? &ranges->list.items[low] : NULL;
}

bool ranges_contain(const struct ranges *ranges, int64_t id)
{
    const struct range *range = ranges_seek(ranges, id);

    return range && range->first <= id;
}

void ranges_format(const struct ranges *ranges, struct bytes *output)
{
    ARRAY_FOREACH(range, ranges->list) {
        bytes_format(output, "%s%" PRId64, range == ranges->list.items ? "" : ",", range->first);
        if (range->last > range->first)
            bytes_format(output, "-%" PRId64, range->last);
    }
    if (ranges->wants_last)
        bytes_add_text(output, ranges->list.count ? ",last" : "last");
}

struct ranges ranges_copy(const struct ranges *ranges)
{
    struct ranges copy = {.wants_last = ranges->wants_last};

    ARRAY_FOREACH(range, ranges->list)
        ranges_add(&copy, range->first, range->last);
    return copy;
}

void ranges_free(struct ranges *ranges)
{
    free(ranges->list.items);
    *ranges = (struct ranges){0};
}
