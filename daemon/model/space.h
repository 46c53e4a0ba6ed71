/* How the last free space of the state folder's file system is shared out. Big outputs stop first,
 * then small ones, submissions and starts; what is left keeps results, cancel and prune
 * working. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#define SMALL_OUTPUT_BYTES (64 << 10)
/* No more than the rows of its job take anyway. */
#define ALWAYS_KEPT_OUTPUT_BYTES 128

struct space {
    int64_t free, total;
    int64_t free_inodes, total_inodes; /* 0 in all where inodes have no limit */
    int64_t reserve; /* the size of the store's reserve file, and the unit of the floors */
};

/* A file system that gives no figures counts as roomy. */
static inline struct space space_measure(int descriptor)
{
    const int64_t least = 256 << 10, most = 8 << 20;
    struct statvfs status;

    if (fstatvfs(descriptor, &status) < 0 || status.f_blocks == 0)
        return (struct space){.free = INT64_MAX / 2, .reserve = most};
    int64_t total = (int64_t)(status.f_blocks * status.f_frsize);
    return (struct space){.free = (int64_t)(status.f_bavail * status.f_frsize),
                          .total = total,
                          .free_inodes = (int64_t)MIN(status.f_favail, INT64_MAX),
                          .total_inodes = (int64_t)MIN(status.f_files, INT64_MAX),
                          .reserve = MIN(MAX(total / 16, least), most)};
}

/* How many more bytes an attempt's output may take, past its first SMALL_OUTPUT_BYTES. */
static inline int64_t space_for_big_output(struct space space)
{
    return space.free - MAX(3 * space.reserve, MIN(space.total / 10, INT64_C(2) << 30));
}

/* The same for those first bytes. The margin is for files that round up to a block. */
static inline int64_t space_for_small_output(struct space space)
{
    const int64_t margin = 32 << 10;

    return space.free - MAX(space.reserve * 3 / 2, MIN(space.total / 10, 256 << 20) + margin);
}

/* Whether another attempt may keep output. The margin is for the files that it then makes. */
static inline bool space_has_inodes_for_output(struct space space)
{
    const int64_t margin = 16;

    return !space.total_inodes || space.free_inodes > MIN(space.total_inodes / 10, 100000) + margin;
}

static inline int64_t space_for_submissions(struct space space)
{
    return space.free - 2 * space.reserve;
}

static inline bool space_allows_starts(struct space space)
{
    return space.free > space.reserve + space.reserve / 2;
}
