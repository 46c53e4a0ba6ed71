#include "model/id_set.h"

#include "common/memory.h"
#include "model/hash_table.h"

#define PAGE_IDS 2048

struct id_page {
    UT_hash_handle hh;
    uint64_t number;
    uint8_t bits[PAGE_IDS / 8];
};

static struct id_page *find_page(const struct id_set *set, int64_t id)
{
    uint64_t number = (uint64_t)id / PAGE_IDS;
    struct id_page *page;

    HASH_FIND(hh, set->pages, &number, sizeof(number), page);
    return page;
}

void id_set_add(struct id_set *set, int64_t id)
{
    struct id_page *page = find_page(set, id);

    if (!page) {
        page = xalloc(sizeof(*page));
        page->number = (uint64_t)id / PAGE_IDS;
        HASH_ADD(hh, set->pages, number, sizeof(page->number), page);
    }
    page->bits[(uint64_t)id % PAGE_IDS / 8] |= 1 << (uint64_t)id % 8;
}

bool id_set_contains(const struct id_set *set, int64_t id)
{
    const struct id_page *page = find_page(set, id);

    return page && page->bits[(uint64_t)id % PAGE_IDS / 8] & 1 << (uint64_t)id % 8;
}

void id_set_free(struct id_set *set)
{
    HASH_FREE_ALL(set->pages, free);
}
