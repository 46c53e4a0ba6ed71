#include "runner/book.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/memory.h"
#include "runner/protocol.h"

#define BOOK_MAGIC 0x6b6f6f62

struct runner_path runner_path(const char *name, enum runner_file file)
{
    static const char *const endings[] = {
        [RUNNER_FILE_BOOK] = "book",
        [RUNNER_FILE_DRAFT] = "draft",
        [RUNNER_FILE_SOCKET] = "socket",
    };
    struct runner_path path;

    snprintf(path.text, sizeof(path.text), RUNNERS_FOLDER "/%.*s.%s", RUNNER_NAME_LENGTH, name,
             endings[file]);
    return path;
}

struct book_entry *book_add(struct book *book, struct ticket ticket)
{
    struct book_entry *entry = &book->entries[book->attempts++ % RUNNER_MEMORY];

    *entry = (struct book_entry){.ticket = ticket};
    return entry;
}

size_t book_count(const struct book *book)
{
    return book->attempts < RUNNER_MEMORY ? (size_t)book->attempts : RUNNER_MEMORY;
}

const struct book_entry *book_entry(const struct book *book, size_t age)
{
    return &book->entries[(book->attempts - 1 - age) % RUNNER_MEMORY];
}

static uint64_t checksum(const struct book *book)
{
    size_t skipped = offsetof(struct book, start_ticks);

    return hash_bytes((const char *)book + skipped, sizeof(*book) - skipped);
}

void book_stamp(struct book *book, enum book_state state)
{
    book->magic = BOOK_MAGIC;
    book->version = RUNNER_PROTOCOL;
    book->state = state;
    book->checksum = checksum(book);
}

static bool is_sound(const struct book *book)
{
    for (size_t age = 0; age < book_count(book); age++)
        if (!result_is_valid(&book_entry(book, age)->result))
            return false;
    return book->pid > 0 && book->state <= BOOK_SEALED && book->boot_id[BOOT_ID_SIZE - 1] == '\0' &&
           (book->state != BOOK_BUSY || book->attempts > 0);
}

enum book_status book_decode(const void *data, size_t size, struct book *book)
{
    if (size < offsetof(struct book, checksum))
        return BOOK_DAMAGED;
    memcpy(book, data, size < sizeof(*book) ? size : sizeof(*book));
    if (book->magic != BOOK_MAGIC)
        return BOOK_DAMAGED;
    if (book->version != RUNNER_PROTOCOL)
        return BOOK_OTHER_VERSION;
    if (size != sizeof(*book) || book->checksum != checksum(book) || !is_sound(book))
        return BOOK_DAMAGED;
    return BOOK_VALID;
}

enum book_status book_read(int state_folder, const char *name, struct book *book)
{
    struct runner_path path = runner_path(name, RUNNER_FILE_BOOK);
    AUTO_CLOSE int file = openat(state_folder, path.text, O_RDONLY | O_CLOEXEC);
    char data[sizeof(*book) + 1];

    if (file < 0)
        return errno == ENOENT ? BOOK_MISSING : BOOK_DAMAGED;
    ssize_t size = read(file, data, sizeof(data));
    return size < 0 ? BOOK_DAMAGED : book_decode(data, (size_t)size, book);
}
