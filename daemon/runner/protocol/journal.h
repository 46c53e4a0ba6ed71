/* A runner's record of its latest attempts, which it sends to a new daemon or leaves on disk.
 *
 * The file is synced before the first job starts and written once more, sealed, when the runner
 * exits in order. So no file means that nothing started, a sealed one lists what did, and any
 * other leaves the question open. It has a second name in another folder, so that deleting one
 * does not make it look as if nothing had started. */
#pragma once

#include "common/clock.h"
#include "common/problem.h"
#include "model/launch.h"

#define RUNNERS_FOLDER "runners"
#define JOURNALS_FOLDER "journals"
#define RUNNER_NAME_LENGTH 16

enum runner_file {
    RUNNER_FILE_HARD_LINK, /* a hard link to the journal */
    RUNNER_FILE_JOURNAL,
    RUNNER_FILE_DRAFT, /* the journal until it is whole */
    RUNNER_FILE_SOCKET,
    RUNNER_FILE_COUNT,
};

struct runner_path {
    char text[48];
};

/* Relative to the state folder. */
struct runner_path runner_path(const char *name, enum runner_file file);
/* Adds the name of each runner that has a file to a string list. */
bool runner_names(int state_folder, struct bytes *names, struct problem *problem);

enum journal_state {
    JOURNAL_OPEN,
    JOURNAL_BUSY, /* the latest entry still runs */
    JOURNAL_SEALED,
};

struct journal_entry {
    struct ticket ticket;
    int64_t submitted_at_ms;
    struct result result;
};

struct journal {
    uint32_t version; /* of the protocol; set by journal_decode */
    uint32_t state;   /* enum journal_state */
    uint64_t start_ticks;
    int32_t pid;
    char boot_id[BOOT_ID_SIZE];
    bool has_worker;
    int32_t count, latest; /* the entries are a ring */
    struct journal_entry entries[RUNNER_MEMORY];
};

enum journal_status {
    JOURNAL_VALID,
    JOURNAL_MISSING,
    JOURNAL_DAMAGED,
    JOURNAL_OTHER_VERSION,
};

struct journal_entry *journal_add(struct journal *journal, struct ticket ticket);
/* `age` 0 is the latest, and is below `count`. */
const struct journal_entry *journal_entry(const struct journal *journal, int32_t age);

/* Replaces what `output` holds. */
void journal_encode(const struct journal *journal, struct bytes *output);
/* No encoded journal is larger, unless short output makes it so. */
size_t journal_max_size(void);
/* Padding may follow the journal. Its short output is borrowed from `data`. */
enum journal_status journal_decode(const void *data, size_t size, struct journal *journal);
/* Its short output is borrowed from `contents`. */
enum journal_status journal_read_whole(int state_folder, const char *name, struct journal *journal,
                                       struct bytes *contents);
/* Leaves out the short output. */
enum journal_status journal_read(int state_folder, const char *name, struct journal *journal);
