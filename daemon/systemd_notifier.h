/* Keeps systemd informed. Without NOTIFY_SOCKET it does nothing and sets no timer. */
#pragma once

#include <event2/event.h>

#include "scheduler/scheduler.h"

struct notifier;

struct notifier *notifier_new(struct event_base *base, const struct scheduler *scheduler);
/* Shows the line as the status, and puts off the start's time limit and the watchdog. */
void notifier_still_starting(const char *line);
void notifier_ready(struct notifier *notifier);
void notifier_reloading(void);
/* Brings the status line up to date within a second. */
void notifier_note_change(struct notifier *notifier);
/* From now on systemd's stop timer runs; it is put off for as long as the loop lives. */
void notifier_stopping(struct notifier *notifier);
void notifier_free(struct notifier *notifier);
