/* Whether output goes to a terminal, how wide that is, and its colours. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/bytes.h"

/* In the order of ANSI's colours, which is also that of curses. */
enum color {
    PLAIN,
    RED,
    GREEN,
    YELLOW,
    BLUE,
    MAGENTA,
    CYAN,
    COLOR_COUNT,
};

struct extent {
    size_t size;
    int columns;
};

bool terminal_can_redraw(int descriptor);
bool terminal_has_color(int descriptor);
/* INT_MAX for anything but a terminal. */
int terminal_columns(int descriptor);
/* The longest start of UTF-8 `text` that takes at most `columns`. */
struct extent terminal_fit(const char *text, int columns);
/* Appends UTF-8 `text` in at most `columns`, and gives the number that it takes. What does not fit
 * is cut from the middle, as a command's last word is often all that tells two jobs apart. */
int terminal_shorten(const char *text, int columns, struct bytes *output);
/* Divides UTF-8 `text`, at blanks if it can, into a string list of lines that fit `columns`. */
void terminal_wrap(const char *text, int columns, struct bytes *lines);
