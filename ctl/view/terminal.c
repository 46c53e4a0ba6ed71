#include "ctl/view/terminal.h"

#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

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
