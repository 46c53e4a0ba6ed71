#include "log/log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "common/clock.h"
#include "common/text.h"
#include "log/log_file.h"

#define JOB_MESSAGES_PER_PERIOD 200
#define PERIOD_MS 10000

static bool to_journal, to_syslog;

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

void log_detach(void)
{
    openlog("execgroupd", LOG_PID, LOG_DAEMON);
    to_syslog = true;
}

static bool is_within_rate(void)
{
    static int64_t period_ends_at_ms, count;

    if (clock_steady_ms() >= period_ends_at_ms) {
        period_ends_at_ms = clock_steady_ms() + PERIOD_MS;
        count = 0;
    }
    if (++count == JOB_MESSAGES_PER_PERIOD + 1)
        log_message(LOG_NOTICE, "leaving out messages about jobs for up to %d s", PERIOD_MS / 1000);
    return count <= JOB_MESSAGES_PER_PERIOD;
}

static void send_to_journal(int priority, struct log_subject subject, const char *message)
{
    /* A NULL in place of a field's format ends the list. */
    sd_journal_send("MESSAGE=%s", message, "PRIORITY=%d", priority, "SYSLOG_IDENTIFIER=execgroupd",
                    "EXECGROUP_GROUP=%s", subject.group,
                    subject.job ? "EXECGROUP_JOB_ID=%" PRId64 : NULL, subject.job, NULL);
}

void log_about(int priority, struct log_subject subject, const char *format, ...)
{
    AUTO_BYTES struct bytes line = {0};
    char message[1024];
    va_list arguments;

    if (subject.job && !is_within_rate())
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    if (subject.job)
        bytes_format(&line, "job %" PRId64 ": ", subject.job);
    else if (subject.group)
        bytes_format(&line, "group %s: ", subject.group);
    text_escape(&line, message, strlen(message));
    log_file_add(bytes_text(&line));
    if (to_syslog)
        syslog(priority, "%s", bytes_text(&line));
    else if (to_journal && subject.group)
        send_to_journal(priority, subject, bytes_text(&line));
    else if (to_journal) /* The stream knows its unit, even once the process has exited. */
        fprintf(stderr, "<%d>%s\n", priority, bytes_text(&line));
    else
        fprintf(stderr, "execgroupd: %s\n", bytes_text(&line));
}
