/* Measures the disk space of the state folder. It remembers each folder of output in which nothing
 * can be growing, and reads it again only once files have come or gone there. */
#pragma once

#include "common/ranges.h"

struct disk_meter;

struct disk_usage {
    int64_t bytes, output_bytes; /* the first includes the second */
    int64_t free_bytes;          /* -1 if the file system does not say */
};

/* `*meter` starts as NULL. `running` is the jobs that run now. It takes as long as the disk does,
 * and is false if a folder could not be read. */
bool disk_meter_measure(struct disk_meter **meter, int state, const struct ranges *running,
                        struct disk_usage *usage);
void disk_meter_free(struct disk_meter **meter);
