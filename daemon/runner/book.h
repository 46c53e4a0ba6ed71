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
#define BOOKS_FOLDER "books"
#define RUNNER_NAME_LENGTH 16

enum runner_file {
    RUNNER_FILE_LINK, /* the book's second name */
    RUNNER_FILE_BOOK,
    RUNNER_FILE_DRAFT, /* the book until it is whole */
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

enum book_state {
    BOOK_OPEN,
    BOOK_BUSY, /* the latest entry still runs */
    BOOK_SEALED,
};

struct book_entry {
    struct ticket ticket;
    int64_t submitted_at_ms;
    struct result result;
};

struct book {
    uint32_t version; /* of the protocol; set by book_decode */
    uint32_t state;   /* enum book_state */
    uint64_t start_ticks;
    int32_t pid;
    char boot_id[BOOT_ID_SIZE];
    int32_t count, latest; /* the entries are a ring */
    struct book_entry entries[RUNNER_MEMORY];
};

enum book_status {
    BOOK_VALID,
    BOOK_MISSING,
    BOOK_DAMAGED,
    BOOK_OTHER_VERSION,
};

struct book_entry *book_add(struct book *book, struct ticket ticket);
size_t book_count(const struct book *book);
/* `age` 0 is the latest, and is below book_count. */
const struct book_entry *book_entry(const struct book *book, size_t age);

/* Replaces what `output` holds. */
void book_encode(const struct book *book, struct bytes *output);
/* No encoded book is larger. */
size_t book_max_size(void);
/* Padding may follow the book. */
enum book_status book_decode(const void *data, size_t size, struct book *book);
enum book_status book_read(int state_folder, const char *name, struct book *book);
