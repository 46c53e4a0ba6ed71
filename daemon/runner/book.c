#include "runner/book.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/memory.h"
#include "common/processes.h"
#include "runner/protocol.h"
#include "upgrade/runner1.h"

#define BOOK_MAGIC 0x6b6f6f62

/* The fields follow. */
struct book_header {
    uint32_t magic, version; /* the same in every version */
    uint64_t checksum, size; /* of the fields */
};

static const struct field entry_fields[] = {
    {1, FIELD_RECORD, MEMBER(struct book_entry, ticket), .table = ticket_fields},
    {2, FIELD_RECORD, MEMBER(struct book_entry, result), .table = result_fields},
    {3, FIELD_SIGNED, MEMBER(struct book_entry, submitted_at_ms)},
    {0},
};

static const struct field book_fields[] = {
    {1, FIELD_UNSIGNED, MEMBER(struct book, state)},
    {2, FIELD_UNSIGNED, MEMBER(struct book, start_ticks)},
    {3, FIELD_SIGNED, MEMBER(struct book, pid)},
    {4, FIELD_TEXT, MEMBER(struct book, boot_id)},
    {5, FIELD_SIGNED, MEMBER(struct book, latest)},
    {6, FIELD_LIST, MEMBER_LIST(struct book, entries, count), .table = entry_fields},
    {0},
};

struct runner_path runner_path(const char *name, enum runner_file file)
{
    static const char *const endings[] = {
        [RUNNER_FILE_LINK] = "book",
        [RUNNER_FILE_BOOK] = "book",
        [RUNNER_FILE_DRAFT] = "draft",
        [RUNNER_FILE_SOCKET] = "socket",
    };
    struct runner_path path;

    snprintf(path.text, sizeof(path.text), "%s/%.*s.%s",
             file == RUNNER_FILE_LINK ? BOOKS_FOLDER : RUNNERS_FOLDER, RUNNER_NAME_LENGTH, name,
             endings[file]);
    return path;
}

static void add_name(struct bytes *names, const char *file)
{
    if (strspn(file, "0123456789abcdef") != RUNNER_NAME_LENGTH || file[RUNNER_NAME_LENGTH] != '.')
        return;
    STRINGS_FOREACH(name, names)
        if (strncmp(name, file, RUNNER_NAME_LENGTH) == 0)
            return;
    bytes_format(names, "%.*s%c", RUNNER_NAME_LENGTH, file, '\0');
}

static bool add_names(int state_folder, const char *folder, struct bytes *names,
                      struct problem *problem)
{
    struct dirent **files = NULL;
    int count = scandirat(state_folder, folder, &files, NULL, NULL);

    if (count < 0 && errno != ENOENT)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot read %s/ in the state folder: %m",
                           folder);
    for (int i = 0; i < count; i++) {
        add_name(names, files[i]->d_name);
        free(files[i]);
    }
    free(files);
    return true;
}

bool runner_names(int state_folder, struct bytes *names, struct problem *problem)
{
    return add_names(state_folder, RUNNERS_FOLDER, names, problem) &&
           add_names(state_folder, BOOKS_FOLDER, names, problem);
}

struct book_entry *book_add(struct book *book, struct ticket ticket)
{
    book->latest = book->count < RUNNER_MEMORY ? book->count++ : (book->latest + 1) % RUNNER_MEMORY;
    book->entries[book->latest] = (struct book_entry){.ticket = ticket};
    return &book->entries[book->latest];
}

size_t book_count(const struct book *book)
{
    return (size_t)book->count;
}

const struct book_entry *book_entry(const struct book *book, size_t age)
{
    return &book->entries[((size_t)book->latest + book_count(book) - age) % book_count(book)];
}

void book_encode(const struct book *book, struct bytes *output)
{
    struct book_header header = {.magic = BOOK_MAGIC, .version = RUNNER_PROTOCOL};

    bytes_clear(output);
    bytes_extend(output, sizeof(header));
    fields_write(book_fields, book, output, NULL);
    header.size = output->size - sizeof(header);
    header.checksum = hash_bytes(output->data + sizeof(header), header.size);
    memcpy(output->data, &header, sizeof(header));
}

size_t book_max_size(void)
{
    return sizeof(struct book_header) + fields_max_size(book_fields);
}

static bool is_sound(const struct book *book)
{
    if (book->latest < 0 || (book->count > 0 && book->latest >= book->count))
        return false;
    for (size_t age = 0; age < book_count(book); age++)
        if (!result_is_valid(&book_entry(book, age)->result))
            return false;
    return book->pid > 0 && book->state <= BOOK_SEALED &&
           (book->state != BOOK_BUSY || book->count > 0);
}

enum book_status book_decode(const void *data, size_t size, struct book *book)
{
    struct book_header header;

    if (size < sizeof(header))
        return BOOK_DAMAGED;
    memcpy(&header, data, sizeof(header));
    memset(book, 0, sizeof(*book));
    book->version = header.version;
    if (header.magic != BOOK_MAGIC)
        return BOOK_DAMAGED;
    if (header.version == RUNNER_PROTOCOL_1)
        return runner1_decode_book(data, size, book) && is_sound(book) ? BOOK_VALID : BOOK_DAMAGED;
    if (header.version != RUNNER_PROTOCOL)
        return BOOK_OTHER_VERSION;
    const char *fields = (const char *)data + sizeof(header);
    if (header.size > size - sizeof(header) || header.checksum != hash_bytes(fields, header.size) ||
        !fields_read(book_fields, book, fields, header.size, NULL) || !is_sound(book))
        return BOOK_DAMAGED;
    return BOOK_VALID;
}

enum book_status book_read(int state_folder, const char *name, struct book *book)
{
    AUTO_BYTES struct bytes contents = {0};

    if (!kernel_file_read(state_folder, runner_path(name, RUNNER_FILE_BOOK).text, &contents) &&
        (errno != ENOENT ||
         !kernel_file_read(state_folder, runner_path(name, RUNNER_FILE_LINK).text, &contents)))
        return errno == ENOENT ? BOOK_MISSING : BOOK_DAMAGED;
    return book_decode(contents.data, contents.size, book);
}
