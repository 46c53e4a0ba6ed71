#include "runner/protocol/journal.h"

#include <errno.h>
#include <stdio.h>

#include "common/files.h"
#include "common/hash.h"
#include "common/memory.h"
#include "runner/protocol/messages.h"
#include "upgrade/runner1.h"

#define JOURNAL_MAGIC 0x6b6f6f62

/* The fields follow. */
struct journal_header {
    uint32_t magic, version; /* the same in every version */
    uint64_t checksum, size; /* of the fields */
};

static const struct field entry_fields[] = {
    {1, FIELD_RECORD, MEMBER(struct journal_entry, ticket), .table = ticket_fields},
    {2, FIELD_RECORD, MEMBER(struct journal_entry, result), .table = result_fields},
    {3, FIELD_SIGNED, MEMBER(struct journal_entry, submitted_at_ms)},
    {0},
};

static const struct field journal_fields[] = {
    {1, FIELD_UNSIGNED, MEMBER(struct journal, state)},
    {2, FIELD_UNSIGNED, MEMBER(struct journal, start_ticks)},
    {3, FIELD_SIGNED, MEMBER(struct journal, pid)},
    {4, FIELD_TEXT, MEMBER(struct journal, boot_id)},
    {5, FIELD_SIGNED, MEMBER(struct journal, latest)},
    {6, FIELD_LIST, MEMBER_LIST(struct journal, entries, count), .table = entry_fields},
    {7, FIELD_FLAG, MEMBER(struct journal, has_worker)},
    {0},
};

struct runner_path runner_path(const char *name, enum runner_file file)
{
    static const char *const endings[] = {
        [RUNNER_FILE_HARD_LINK] = "journal",
        [RUNNER_FILE_JOURNAL] = "book", /* as version 0.1 names it */
        [RUNNER_FILE_DRAFT] = "draft",
        [RUNNER_FILE_SOCKET] = "socket",
    };
    struct runner_path path;

    snprintf(path.text, sizeof(path.text), "%s/%.*s.%s",
             file == RUNNER_FILE_HARD_LINK ? JOURNALS_FOLDER : RUNNERS_FOLDER, RUNNER_NAME_LENGTH,
             name, endings[file]);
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

bool runner_names(int state_folder, struct bytes *names, struct problem *problem)
{
    static const char *const folders[] = {RUNNERS_FOLDER, JOURNALS_FOLDER};
    AUTO_BYTES struct bytes files = {0};

    for (size_t i = 0; i < LENGTH(folders); i++)
        if (!folder_list(state_folder, folders[i], &files) && errno != ENOENT)
            return problem_set(problem, PROBLEM_UNAVAILABLE,
                               "cannot read %s/ in the state folder: %m", folders[i]);
    STRINGS_FOREACH(file, &files)
        add_name(names, file);
    return true;
}

struct journal_entry *journal_add(struct journal *journal, struct ticket ticket)
{
    journal->latest =
        journal->count < RUNNER_MEMORY ? journal->count++ : (journal->latest + 1) % RUNNER_MEMORY;
    bytes_free(&journal->entries[journal->latest].result.short_output);
    journal->entries[journal->latest] = (struct journal_entry){.ticket = ticket};
    return &journal->entries[journal->latest];
}

const struct journal_entry *journal_entry(const struct journal *journal, int32_t age)
{
    return &journal->entries[(journal->latest + journal->count - age) % journal->count];
}

void journal_encode(const struct journal *journal, struct bytes *output)
{
    struct journal_header header = {.magic = JOURNAL_MAGIC, .version = RUNNER_PROTOCOL};

    bytes_clear(output);
    bytes_extend(output, sizeof(header));
    fields_write(journal_fields, journal, output, NULL);
    header.size = output->size - sizeof(header);
    header.checksum = hash_bytes(output->data + sizeof(header), header.size);
    memcpy(output->data, &header, sizeof(header));
}

size_t journal_max_size(void)
{
    return sizeof(struct journal_header) + fields_max_size(journal_fields);
}

static bool is_sound(const struct journal *journal)
{
    if (journal->latest < 0 || (journal->count > 0 && journal->latest >= journal->count))
        return false;
    for (int32_t age = 0; age < journal->count; age++)
        if (!result_is_valid(&journal_entry(journal, age)->result))
            return false;
    return journal->pid > 0 && journal->state <= JOURNAL_SEALED &&
           (journal->state != JOURNAL_BUSY || journal->count > 0);
}

enum journal_status journal_decode(const void *data, size_t size, struct journal *journal)
{
    struct journal_header header;

    if (size < sizeof(header))
        return JOURNAL_DAMAGED;
    memcpy(&header, data, sizeof(header));
    memset(journal, 0, sizeof(*journal));
    journal->version = header.version;
    if (header.magic != JOURNAL_MAGIC)
        return JOURNAL_DAMAGED;
    if (header.version == RUNNER_PROTOCOL_1)
        return runner1_decode_journal(data, size, journal) && is_sound(journal) ? JOURNAL_VALID
                                                                                : JOURNAL_DAMAGED;
    if (header.version != RUNNER_PROTOCOL)
        return JOURNAL_OTHER_VERSION;
    const char *fields = (const char *)data + sizeof(header);
    if (header.size > size - sizeof(header) || header.checksum != hash_bytes(fields, header.size) ||
        !fields_read(journal_fields, journal, fields, header.size, NULL) || !is_sound(journal))
        return JOURNAL_DAMAGED;
    return JOURNAL_VALID;
}

enum journal_status journal_read_whole(int state_folder, const char *name, struct journal *journal,
                                       struct bytes *contents)
{
    if (!file_read_all(state_folder, runner_path(name, RUNNER_FILE_JOURNAL).text, contents) &&
        (errno != ENOENT ||
         !file_read_all(state_folder, runner_path(name, RUNNER_FILE_HARD_LINK).text, contents)))
        return errno == ENOENT ? JOURNAL_MISSING : JOURNAL_DAMAGED;
    return journal_decode(contents->data, contents->size, journal);
}

enum journal_status journal_read(int state_folder, const char *name, struct journal *journal)
{
    AUTO_BYTES struct bytes contents = {0};
    enum journal_status status = journal_read_whole(state_folder, name, journal, &contents);

    for (int32_t i = 0; status == JOURNAL_VALID && i < journal->count; i++)
        journal->entries[i].result.short_output = (struct bytes){0};
    return status;
}
