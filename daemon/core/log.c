#include "core/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "common/text.h"

static bool to_journal;

/* systemd.exec(5): JOURNAL_STREAM holds the device and inode of a stream to the journal. */
void log_open(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char own[48];

    if (!stream || fstat(STDERR_FILENO, &status) < 0)
        return;
    snprintf(own, sizeof(own), "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    to_journal = strcmp(stream, own) == 0;
}

static void send_to_journal(int priority, struct log_subject subject, const char *message)
{
    /* A NULL in place of a field's format ends the list. */
    sd_journal_send("MESSAGE=%s", message, "PRIORITY=%d", priority, "SYSLOG_IDENTIFIER=execgroupd",
                    subject.group ? "EXECGROUP_GROUP=%s" : NULL, subject.group,
                    subject.job ? "EXECGROUP_JOB_ID=%" PRId64 : NULL, subject.job, NULL);
}

void log_about(int priority, struct log_subject subject, const char *format, ...)
{
    AUTO_BYTES struct bytes line = {0};
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    if (subject.job)
        bytes_format(&line, "job %" PRId64 ": ", subject.job);
    else if (subject.group)
        bytes_format(&line, "group %s: ", subject.group);
    text_escape(&line, message, strlen(message));
    if (to_journal)
        send_to_journal(priority, subject, bytes_text(&line));
    else
        fprintf(stderr, "execgroupd: %s\n", bytes_text(&line));
}
