#include "api/disk_meter.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "model/hash_table.h"
#include "model/output.h"
#include "model/space.h"

/* File times are coarse, and a job may have started since the running ones were listed. */
#define SETTLING_SECONDS 2
#define BLOCK_BYTES 512

/* A folder of output that was settled, in a hash table by number. */
struct disk_meter {
    UT_hash_handle hh;
    int64_t number, bytes;
    struct timespec changed_at;
};

struct walk {
    struct disk_meter *known, *settled; /* before this walk, and after it */
    const struct ranges *running;
    time_t began_at;
    int64_t output_bytes;
    bool has_failed;
};

/* Gives the bytes inside a subfolder. */
typedef int64_t folder_reader(struct walk *walk, int parent, const char *name,
                              const struct stat *status);

static int64_t sum_entries(struct walk *walk, int parent, const char *name, folder_reader *descend)
{
    AUTO_CLOSE int file = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = file < 0 ? NULL : fdopendir(file);
    int64_t bytes = 0;
    struct stat status;

    if (!folder) {
        walk->has_failed |= errno != ENOENT && errno != EACCES; /* pruned, or lost+found */
        return 0;
    }
    int inside = descriptor_take(&file);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' &&
            fstatat(inside, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            bytes += status.st_blocks * BLOCK_BYTES +
                     (S_ISDIR(status.st_mode) ? descend(walk, inside, entry->d_name, &status) : 0);
    closedir(folder);
    return bytes;
}

static int64_t read_whole(struct walk *walk, int parent, const char *name,
                          const struct stat *status)
{
    (void)status;
    return sum_entries(walk, parent, name, read_whole);
}

static bool is_settled(const struct walk *walk, int64_t number, const struct stat *status)
{
    const struct range *next = ranges_seek(walk->running, number * OUTPUT_JOBS_PER_FOLDER);

    return status->st_mtim.tv_sec < walk->began_at - SETTLING_SECONDS &&
           !(next && next->first / OUTPUT_JOBS_PER_FOLDER <= number);
}

static int64_t read_numbered(struct walk *walk, int parent, const char *name,
                             const struct stat *status)
{
    int64_t number = (uint32_t)strtoul(name, NULL, 10);
    struct disk_meter *entry;

    HASH_FIND(hh, walk->known, &number, sizeof(number), entry);
    bool is_same = entry && entry->changed_at.tv_sec == status->st_mtim.tv_sec &&
                   entry->changed_at.tv_nsec == status->st_mtim.tv_nsec;
    int64_t bytes = is_same ? entry->bytes : read_whole(walk, parent, name, status);

    if (!walk->has_failed && is_settled(walk, number, status)) {
        entry = xalloc(sizeof(*entry));
        *entry = (struct disk_meter){.number = number, bytes, status->st_mtim};
        HASH_ADD(hh, walk->settled, number, sizeof(number), entry);
    }
    return bytes;
}

static int64_t read_top(struct walk *walk, int parent, const char *name, const struct stat *status)
{
    if (strcmp(name, OUTPUT_FOLDER) != 0)
        return read_whole(walk, parent, name, status);
    return walk->output_bytes = sum_entries(walk, parent, name, read_numbered);
}

bool disk_meter_measure(struct disk_meter **meter, int state, const struct ranges *running,
                        struct disk_usage *usage)
{
    struct walk walk = {.known = *meter, .running = running, .began_at = time(NULL)};
    struct space space = space_measure(state);

    usage->bytes = sum_entries(&walk, state, ".", read_top);
    usage->output_bytes = walk.output_bytes;
    usage->free_bytes = space.total ? space.free : -1;
    disk_meter_free(meter);
    *meter = walk.settled;
    return !walk.has_failed;
}

void disk_meter_free(struct disk_meter **meter)
{
    HASH_FREE_ALL(*meter, free);
}
