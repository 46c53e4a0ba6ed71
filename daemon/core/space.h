/* How the last free space of the state folder's file system is shared out. Big outputs stop first,
 * then submissions, then starts and small outputs; what is left keeps results, cancel and prune
 * working. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/statvfs.h>

#define SMALL_OUTPUT_BYTES (64 << 10)

struct space {
    int64_t free;
    int64_t reserve; /* the size of the store's reserve file, and the unit of the floors */
};

/* A file system that gives no figures counts as roomy. */
static inline struct space space_measure(int descriptor)
{
    const int64_t least = 256 << 10, most = 8 << 20;
    struct statvfs status;

    if (fstatvfs(descriptor, &status) < 0 || status.f_blocks == 0)
        return (struct space){.free = INT64_MAX / 2, .reserve = most};
    int64_t share = (int64_t)(status.f_blocks * status.f_frsize / 16);
    share = share < least ? least : share;
    return (struct space){.free = (int64_t)(status.f_bavail * status.f_frsize),
                          .reserve = share > most ? most : share};
}

/* How many more bytes an attempt's output may take, past its first SMALL_OUTPUT_BYTES. */
static inline int64_t space_for_big_output(struct space space)
{
    return space.free - 3 * space.reserve;
}

static inline int64_t space_for_submissions(struct space space)
{
    return space.free - 2 * space.reserve;
}

/* Whether jobs may start and keep their first SMALL_OUTPUT_BYTES. */
static inline bool space_allows_starts(struct space space)
{
    return space.free > space.reserve + space.reserve / 2;
}
