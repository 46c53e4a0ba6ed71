#include "ctl/view/terminal.h"

#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#define ELLIPSIS "..."

bool terminal_can_redraw(int descriptor)
{
    const char *kind = getenv("TERM");

    return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

bool terminal_has_color(int descriptor)
{
    const char *refusal = getenv("NO_COLOR");

    return !(refusal && *refusal) && terminal_can_redraw(descriptor);
}

int terminal_columns(int descriptor)
{
    struct winsize size;

    if (ioctl(descriptor, TIOCGWINSZ, &size) < 0)
        return INT_MAX;
    return size.ws_col ? size.ws_col : 80;
}

/* The locale is loaded for the first character that needs it, so ASCII never pays for it. */
static struct extent measure_character(const char *text)
{
    static locale_t utf8;
    wchar_t character;

    if ((unsigned char)*text < 0x80)
        return (struct extent){1, 1};
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    int size = mbtowc(&character, text, strnlen(text, MB_LEN_MAX));
    int columns = size > 0 ? wcwidth(character) : 1;
    uselocale(previous);
    return (struct extent){size > 0 ? (size_t)size : 1, columns < 0 ? 1 : columns};
}

struct extent terminal_fit(const char *text, int columns)
{
    struct extent taken = {0};

    while (text[taken.size]) {
        struct extent next = measure_character(text + taken.size);

        if (next.columns > columns - taken.columns)
            break;
        taken.size += next.size;
        taken.columns += next.columns;
    }
    return taken;
}

int terminal_shorten(const char *text, int columns, struct bytes *output)
{
    struct extent whole = terminal_fit(text, INT_MAX);
    int room = columns - (int)strlen(ELLIPSIS);

    if (whole.columns <= columns || room <= 0) {
        struct extent start = terminal_fit(text, columns);

        bytes_add(output, text, start.size);
        return start.columns;
    }
    /* The end gets half of the room, and some more to begin with a whole word. */
    const char *blank = memrchr(text, ' ', terminal_fit(text, whole.columns - room / 2).size + 1);
    int wanted = blank ? MIN(terminal_fit(blank, INT_MAX).columns, room * 3 / 4) : room / 2;
    struct extent before_end = terminal_fit(text, whole.columns - wanted);
    int end_columns = whole.columns - before_end.columns;
    struct extent start = terminal_fit(text, room - end_columns);

    bytes_format(output, "%.*s" ELLIPSIS "%s", (int)start.size, text, text + before_end.size);
    return start.columns + (int)strlen(ELLIPSIS) + end_columns;
}

void terminal_wrap(const char *text, int columns, struct bytes *lines)
{
    for (size_t size; (size = terminal_fit(text, columns).size) > 0;) {
        const char *blank = text[size] ? memrchr(text + 1, ' ', size) : NULL;

        size = blank ? (size_t)(blank - text) : size;
        bytes_add(lines, text, size);
        bytes_add(lines, "", 1);
        text += size + strspn(text + size, " ");
    }
}
