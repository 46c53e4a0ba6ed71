/* The ids and ranges that select jobs, which execctl and the daemon both parse. */
#include "model/selector.h"
#include "tests/fuzz/fuzz.h"

static bool any_contains(const struct ranges *ranges, int64_t id)
{
    ARRAY_FOREACH(range, ranges->list)
        if (range->first <= id && id <= range->last)
            return true;
    return false;
}

/* A selector can only go wrong at the edges of a range. */
static void check_edges(const struct ranges *written, const struct selector *selector)
{
    ARRAY_FOREACH(range, written->list) {
        const int64_t edges[] = {range->first - 1, range->first, range->last, range->last + 1};

        require(range->first >= 1 && range->first <= range->last);
        for (size_t i = 0; i < LENGTH(edges); i++)
            require(selector_matches(selector, &(struct job_facts){.id = edges[i]}) ==
                    any_contains(written, edges[i]));
    }
}

static void check_round_trip(const struct ranges *merged)
{
    AUTO_BYTES struct bytes text = {0};
    AUTO_RANGES struct ranges again = {0};

    ranges_format(merged, &text);
    require(ranges_parse(&again, bytes_text(&text), &(struct problem){0}));
    require(again.wants_last == merged->wants_last && again.list.count == merged->list.count);
    for (size_t i = 0; i < again.list.count; i++) {
        require(memcmp(&again.list.items[i], &merged->list.items[i], sizeof(struct range)) == 0);
        require(i == 0 || again.list.items[i].first > again.list.items[i - 1].last + 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    AUTO_RANGES struct ranges written = {0};
    struct selector selector = selector_of_user(EVERY_USER);
    struct problem problem = {0};

    if (!ranges_parse(&written, text, &problem)) {
        require(problem.kind == PROBLEM_INVALID);
        return 0;
    }
    selector.ids = ranges_copy(&written);
    ranges_merge(&selector.ids);
    check_edges(&written, &selector);
    check_round_trip(&selector.ids);
    selector_free(&selector);
    return 0;
}
