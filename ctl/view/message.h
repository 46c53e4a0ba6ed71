/* What execctl says on stderr. Messages are escaped, so they may quote anything. */
#pragma once

#include <stdlib.h>
#include <sysexits.h>

void message(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Has `prepare` run before each message. NULL ends that. */
void message_precede(void (*prepare)(void));
/* Says why, then exits. */
#define fail(exit_code, ...) (message(__VA_ARGS__), exit(exit_code))

/* A line of progress, which the next such line or message replaces. Only for a terminal. */
void message_progress(const char *text);
void message_progress_end(void);
/* Says this if SIGINT ends the program. Only once, and for a terminal. */
void message_on_interrupt(const char *text);
