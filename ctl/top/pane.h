/* Drawing into a rectangle of the screen. Text is escaped and cut at the edges. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "ctl/view/terminal.h"

enum emphasis {
    NORMAL,
    TITLE,
    SELECTED,
};

/* Set the first four. */
struct pane {
    int top, left, height, width;
    int lines, column; /* used so far */
    enum emphasis emphasis;
};

/* False if the terminal cannot show a dashboard. */
bool panes_open(void);
void panes_close(void);
/* Blanks the screen and gives all of it. */
struct pane panes_begin(void);
void panes_show(void);

/* These cut a part off `pane` and return it. */
struct pane pane_take_top(struct pane *pane, int height);
struct pane pane_take_bottom(struct pane *pane, int height);
struct pane pane_take_right(struct pane *pane, int width);

/* Starts the next line. False if there is no room for it. */
bool pane_line(struct pane *pane, enum emphasis emphasis);
void pane_print(struct pane *pane, enum color color, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Prints in a column of exactly `width`, cut from the middle if need be, and a gap. */
void pane_cell(struct pane *pane, enum color color, int width, const char *text);
/* The first of `count` rows to draw in the rest of the pane, so that `selected` is among them. */
size_t pane_first_row(const struct pane *pane, size_t count, size_t selected);
