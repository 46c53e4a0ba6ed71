#include "ctl/view/message.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "common/text.h"
#include "ctl/view/terminal.h"

#define ERASE_TO_END "\033[K"

static bool progress_shown;
static struct bytes last_words;
static void (*preparation)(void);

void message_precede(void (*prepare)(void))
{
    preparation = prepare;
}

void message(const char *format, ...)
{
    AUTO_BYTES struct bytes line = {0};
    va_list arguments;
    char text[2048];

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    text_escape(&line, text, strlen(text));
    if (preparation)
        preparation();
    message_progress_end();
    fflush(stdout);
    fprintf(stderr, "execctl: %s\n", bytes_text(&line));
}

void message_progress(const char *text)
{
    size_t size = terminal_fit(text, terminal_columns(STDERR_FILENO) - 1).size;

    fprintf(stderr, "\r%.*s" ERASE_TO_END, (int)size, text);
    progress_shown = true;
}

void message_progress_end(void)
{
    if (progress_shown)
        fputs("\r" ERASE_TO_END, stderr);
    progress_shown = false;
}

static void on_interrupt(int number)
{
    (void)!write(STDERR_FILENO, last_words.data, last_words.size);
    raise(number);
}

void message_on_interrupt(const char *text)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND}, before;

    bytes_add_text(&last_words, "\r" ERASE_TO_END "execctl: ");
    text_escape(&last_words, text, strlen(text));
    bytes_add_text(&last_words, "\n");
    if (sigaction(SIGINT, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGINT, &action, NULL);
}
