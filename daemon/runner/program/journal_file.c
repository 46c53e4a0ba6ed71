#include "runner/program/journal_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/files.h"
#include "common/processes.h"
#include "runner/protocol/messages.h"

bool journal_begin(struct journal *journal)
{
    struct process_entry self;

    if (!process_read(getpid(), &self))
        return false;
    journal->pid = self.pid;
    journal->start_ticks = self.start_ticks;
    clock_boot_id(journal->boot_id);
    return true;
}

/* Padded, so that the first write sets aside all the space that the results need. */
static bool write_synced(int file, struct journal *journal, enum journal_state state)
{
    AUTO_BYTES struct bytes encoded = {0};

    journal->state = state;
    journal_encode(journal, &encoded);
    size_t padding = MAX(journal_max_size(), encoded.size) - encoded.size;
    memset(bytes_extend(&encoded, padding), 0, padding);
    ssize_t count = pwrite(file, encoded.data, encoded.size, 0);
    if (count >= 0 && count != (ssize_t)encoded.size)
        errno = ENOSPC;
    return count == (ssize_t)encoded.size && fdatasync(file) == 0;
}

/* Some file systems have no hard links. */
static bool add_link(const char *path, const char *link)
{
    return linkat(RUNNER_FD_STATE, path, RUNNER_FD_STATE, link, 0) == 0 || errno == EPERM ||
           errno == EOPNOTSUPP;
}

/* A daemon that gave up waiting for this runner has removed the socket. */
static bool is_still_wanted(const char *name)
{
    return faccessat(RUNNER_FD_STATE, runner_path(name, RUNNER_FILE_SOCKET).text, F_OK, 0) == 0;
}

int journal_file_create(const char *name, struct journal *journal)
{
    struct runner_path draft = runner_path(name, RUNNER_FILE_DRAFT);
    struct runner_path path = runner_path(name, RUNNER_FILE_JOURNAL);
    struct runner_path link = runner_path(name, RUNNER_FILE_HARD_LINK);
    int file = openat(RUNNER_FD_STATE, draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (file >= 0 && write_synced(file, journal, JOURNAL_OPEN) &&
        renameat(RUNNER_FD_STATE, draft.text, RUNNER_FD_STATE, path.text) == 0 &&
        add_link(path.text, link.text) && folder_sync(RUNNER_FD_STATE, RUNNERS_FOLDER) &&
        is_still_wanted(name))
        return file;
    int error = errno;
    cleanup_close(&file);
    unlinkat(RUNNER_FD_STATE, link.text, 0);
    unlinkat(RUNNER_FD_STATE, draft.text, 0);
    unlinkat(RUNNER_FD_STATE, path.text, 0);
    errno = error;
    return -1;
}

/* For a full disk. What has been written to files is still there. */
static bool seal_without_output(int file, const struct journal *journal)
{
    AUTO_FREE struct journal *copy = xalloc(sizeof(*copy));

    *copy = *journal;
    for (int32_t i = 0; i < copy->count; i++) {
        struct result *result = &copy->entries[i].result;

        if (result->short_output.size > 0 && result->has_no_files)
            result->output_error = ENOSPC;
        result->short_output = (struct bytes){0};
    }
    return write_synced(file, copy, JOURNAL_SEALED);
}

bool journal_file_seal(int file, struct journal *journal)
{
    return write_synced(file, journal, JOURNAL_SEALED) ||
           ((errno == ENOSPC || errno == EDQUOT) && seal_without_output(file, journal));
}
