#include "ctl/top/pane.h"

#include <curses.h>
#include <locale.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/text.h"

enum {
    ESCAPE_DELAY_MS = 100 /* for the rest of a key's sequence */
};

static SCREEN *terminal;
static bool colored;

bool panes_open(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    if (!isatty(STDIN_FILENO) || !terminal_can_redraw(STDOUT_FILENO) ||
        !(terminal = newterm(NULL, stdout, stdin)))
        return false;
    cbreak();
    noecho();
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    colored = terminal_has_color(STDOUT_FILENO) && has_colors() && start_color() == OK &&
              use_default_colors() == OK;
    for (short color = RED; colored && color < COLOR_COUNT; color++)
        init_pair(color, color, -1);
    return true;
}

void panes_close(void)
{
    endwin();
    delscreen(terminal);
}

struct pane panes_begin(void)
{
    erase();
    return (struct pane){.height = LINES, .width = COLS};
}

void panes_show(void)
{
    refresh();
}

struct pane pane_take_top(struct pane *pane, int height)
{
    struct pane part = *pane;

    part.height = MIN(height, pane->height);
    pane->top += part.height;
    pane->height -= part.height;
    return part;
}

struct pane pane_take_bottom(struct pane *pane, int height)
{
    struct pane part = *pane;

    part.height = MIN(height, pane->height);
    pane->height -= part.height;
    part.top += pane->height;
    return part;
}

struct pane pane_take_right(struct pane *pane, int width)
{
    struct pane part = *pane;

    part.width = width;
    part.left += pane->width - width;
    pane->width -= width + 2;
    return part;
}

static void use_style(const struct pane *pane, enum color color)
{
    static const attr_t styles[] = {
        [NORMAL] = A_NORMAL, [TITLE] = A_BOLD | A_UNDERLINE, [SELECTED] = A_REVERSE};

    attr_set(styles[pane->emphasis], (short)(colored && pane->emphasis != SELECTED ? color : PLAIN),
             NULL);
}

bool pane_line(struct pane *pane, enum emphasis emphasis)
{
    if (pane->lines >= pane->height) {
        pane->column = pane->width;
        return false;
    }
    pane->emphasis = emphasis;
    pane->column = 0;
    use_style(pane, PLAIN);
    mvprintw(pane->top + pane->lines++, pane->left, "%*s", pane->width, "");
    return true;
}

/* `safe` has been escaped. */
static int put(const struct pane *pane, enum color color, const char *safe)
{
    struct extent shown = terminal_fit(safe, pane->width - pane->column);

    use_style(pane, color);
    if (shown.size > 0)
        mvaddnstr(pane->top + pane->lines - 1, pane->left + pane->column, safe, (int)shown.size);
    return shown.columns;
}

void pane_print(struct pane *pane, enum color color, const char *format, ...)
{
    AUTO_BYTES struct bytes safe = {0};
    va_list arguments;
    char text[2048];

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    text_escape(&safe, text, strlen(text));
    pane->column += put(pane, color, bytes_text(&safe));
}

void pane_cell(struct pane *pane, enum color color, int width, const char *text)
{
    AUTO_BYTES struct bytes safe = {0};
    AUTO_BYTES struct bytes shortened = {0};

    text_escape(&safe, text, strlen(text));
    terminal_shorten(bytes_text(&safe), width, &shortened);
    put(pane, color, bytes_text(&shortened));
    pane->column += width + 1;
}

size_t pane_first_row(const struct pane *pane, size_t count, size_t selected)
{
    size_t room = (size_t)(pane->height - pane->lines);

    if (count <= room || selected >= count || selected <= room / 2)
        return 0;
    return MIN(selected - room / 2, count - room);
}
