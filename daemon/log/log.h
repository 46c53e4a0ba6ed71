/* The daemon's log: journal entries under systemd, else plain lines. For the loop's thread. */
#pragma once

#include <stdint.h>
#include <syslog.h>

/* What a message is about; both parts are optional. */
struct log_subject {
    const char *group;
    int64_t job;
};

void log_open(void);
/* For a daemon that has left its terminal: from now on, messages go to syslog and not stderr. */
void log_detach(void);

/* `priority` is syslog's. The message is escaped, so it may hold users' text. Messages about
 * jobs are limited in rate. */
void log_about(int priority, struct log_subject subject, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define log_message(priority, ...) log_about(priority, (struct log_subject){0}, __VA_ARGS__)
