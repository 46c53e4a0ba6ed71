#include "common/time_zone.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/files.h"
#include "common/memory.h"

#define DATABASE "/usr/share/zoneinfo"
#define MACHINE_FILE "/etc/localtime"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-/"
#define NAME_LENGTH_MAX 64
#define FILE_SIZE_MAX (1 << 20)
#define TYPE_SIZE 6

/* From `start`, each offset holds until the next; the last one follows `rule`. */
struct time_zone {
    struct zone_rule rule;
    size_t count;
    struct {
        int64_t start;
        int offset;
    } periods[];
};

struct file_header {
    char magic[4], version, unused[15];
    uint32_t universal_flags, standard_flags, leaps, changes, types, name_bytes;
};

/* A header and its data. A file has one with times of 4 bytes, then one with times of 8. */
struct block {
    size_t changes, types, leaps;
    const uint8_t *data, *end;
};

static bool find_block(const uint8_t *at, const uint8_t *end, uint64_t time_size,
                       struct block *block)
{
    struct file_header header;

    if ((size_t)(end - at) < sizeof(header) || memcmp(at, "TZif", sizeof(header.magic)) != 0)
        return false;
    memcpy(&header, at, sizeof(header));
    *block = (struct block){be32toh(header.changes), be32toh(header.types), be32toh(header.leaps),
                            .data = at + sizeof(header)};
    uint64_t size = block->changes * (time_size + 1) + (uint64_t)block->types * TYPE_SIZE +
                    block->leaps * (time_size + 4) + be32toh(header.name_bytes) +
                    be32toh(header.standard_flags) + be32toh(header.universal_flags);

    if (size > (size_t)(end - block->data))
        return false;
    block->end = block->data + size;
    return true;
}

static bool add_period(struct time_zone *zone, const struct block *block, int64_t start,
                       size_t type)
{
    uint32_t stored;

    if (type >= block->types || (zone->count && start <= zone->periods[zone->count - 1].start))
        return false;
    memcpy(&stored, block->data + block->changes * 9 + type * TYPE_SIZE, sizeof(stored));
    int offset = (int32_t)be32toh(stored);

    zone->periods[zone->count].start = start;
    zone->periods[zone->count++].offset = zone->rule.offset = offset;
    return offset >= -ZONE_OFFSET_MAX && offset <= ZONE_OFFSET_MAX;
}

static bool read_periods(struct time_zone *zone, const struct block *block)
{
    bool is_valid = add_period(zone, block, INT64_MIN, 0);

    for (size_t i = 0; is_valid && i < block->changes; i++) {
        uint64_t start;

        memcpy(&start, block->data + i * 8, sizeof(start));
        is_valid =
            add_period(zone, block, (int64_t)be64toh(start), block->data[block->changes * 8 + i]);
    }
    return is_valid;
}

/* The rule is the last line. Where that is empty, the last offset stays. */
static bool read_rule(struct time_zone *zone, const uint8_t *at, const uint8_t *end)
{
    if (end - at < 2 || at[0] != '\n' || end[-1] != '\n')
        return false;
    AUTO_FREE char *text = xformat("%.*s", (int)(end - at - 2), (const char *)at + 1);

    return !*text || zone_rule_parse(text, &zone->rule);
}

struct time_zone *time_zone_parse(const void *data, size_t size)
{
    const uint8_t *end = (const uint8_t *)data + size;
    struct block old, block;

    /* The files that count leap seconds are for machines whose clock does. */
    if (!find_block(data, end, 4, &old) || !find_block(old.end, end, 8, &block) || block.leaps)
        return NULL;
    struct time_zone *zone = xalloc(sizeof(*zone) + (block.changes + 1) * sizeof(*zone->periods));

    if (!read_periods(zone, &block) || !read_rule(zone, block.end, end))
        time_zone_close(&zone);
    return zone;
}

static struct time_zone *from_rule(const char *text)
{
    struct time_zone *zone = xalloc(sizeof(*zone) + sizeof(*zone->periods));

    zone->periods[zone->count++].start = INT64_MIN;
    if (!zone_rule_parse(text, &zone->rule))
        time_zone_close(&zone);
    return zone;
}

/* On failure errno is ENOENT, unless something is there that could not be read. */
static struct time_zone *from_file(const char *path)
{
    AUTO_BYTES struct bytes contents = {0};
    struct stat about;

    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= FILE_SIZE_MAX &&
        !file_read_all(AT_FDCWD, path, &contents))
        return NULL;
    errno = ENOENT;
    return time_zone_parse(bytes_text(&contents), contents.size);
}

/* A name has no dot, so it stays inside the database. UTC needs no database. */
static struct time_zone *from_name(const char *name)
{
    const char *database = getenv("TZDIR");
    size_t length = strspn(name, NAME_CHARACTERS);

    errno = ENOENT;
    if (name[length] || name[0] == '/' || length > NAME_LENGTH_MAX)
        return NULL;
    if (strcmp(name, "UTC") == 0)
        return from_rule("UTC0");
    AUTO_FREE char *path = xformat("%s/%s", database && *database ? database : DATABASE, name);

    return from_file(path);
}

/* As the C library reads TZ: a path, a name or a rule. Empty is UTC, as is a missing default. */
static struct time_zone *from_setting(const char *setting)
{
    struct stat about;

    setting += *setting == ':';
    if (!*setting || (strcmp(setting, MACHINE_FILE) == 0 && stat(setting, &about) != 0))
        return from_rule("UTC0");
    struct time_zone *zone = *setting == '/' ? from_file(setting) : from_name(setting);

    return zone ?: from_rule(setting);
}

struct time_zone *time_zone_open(const char *name, struct problem *problem)
{
    const bool is_named = name && *name;
    const char *source = is_named ? name : getenv("TZ") ?: MACHINE_FILE;
    struct time_zone *zone = is_named ? from_name(source) : from_setting(source);

    if (!zone && errno != ENOENT)
        problem_set(problem, PROBLEM_UNAVAILABLE, "cannot read the time zone %s: %m", source);
    else if (!zone && is_named)
        problem_set(problem, PROBLEM_INVALID,
                    "unknown time zone '%s': give a name in " DATABASE ", such as Europe/Paris",
                    source);
    else if (!zone)
        problem_set(problem, PROBLEM_INVALID,
                    "the machine's time zone, '%s', is unknown: name one, such as Europe/Paris",
                    source);
    return zone;
}

void time_zone_close(struct time_zone **zone)
{
    free(*zone);
    *zone = NULL;
}

struct zone_period time_zone_period(const struct time_zone *zone, int64_t seconds)
{
    size_t found = 0, later = zone->count;

    while (later - found > 1) {
        size_t middle = (found + later) / 2;

        *(zone->periods[middle].start <= seconds ? &found : &later) = middle;
    }
    if (later < zone->count)
        return (struct zone_period){zone->periods[found].start, zone->periods[later].start,
                                    zone->periods[found].offset};
    struct zone_period period = zone_rule_period(&zone->rule, seconds);

    period.start = MAX(period.start, zone->periods[found].start);
    return period;
}

int time_zone_offset(const struct time_zone *zone, int64_t ms)
{
    return time_zone_period(zone, ms / 1000).offset;
}
