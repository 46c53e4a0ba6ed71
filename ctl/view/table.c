#include "ctl/view/table.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/text.h"
#include "ctl/view/similar_texts.h"

enum {
    GAP = 2,
    WIDEST_PADDING = 64, /* one huge cell must not widen every row */
};

struct layout {
    size_t count, shown;
    int widths[TABLE_MAX_COLUMNS];
    bool colors, cuts, folds, is_narrowed;
    const char **texts; /* of the part, column by column, if it cuts */
    size_t rows;
};

void table_add_colored(struct table *table, enum color color, const char *text)
{
    struct cell *cell = ARRAY_ADD(table->cells);
    size_t column = table->next_column;

    *cell = (struct cell){.offset = table->texts.size, .color = color};
    text_escape(&table->texts, text, strlen(text));
    bytes_add(&table->texts, "", 1);
    cell->width = terminal_fit(table->texts.data + cell->offset, INT_MAX).columns;
    table->widths[column] = MAX(table->widths[column], cell->width);
    table->rows += column == 0;
    if (table->rows == 1)
        bytes_add_text(&table->first_row[column], table->texts.data + cell->offset);
    else if (table->columns[column].may_fold && !table->varies[column])
        table->varies[column] =
            strcmp(bytes_text(&table->first_row[column]), table->texts.data + cell->offset) != 0;
    table->next_column = table->columns[column + 1].title ? column + 1 : 0;
}

void table_add(struct table *table, const char *text)
{
    table_add_colored(table, PLAIN, text);
}

void table_add_number(struct table *table, int64_t number)
{
    table_format(table, "%" PRId64, number);
}

void table_format(struct table *table, const char *format, ...)
{
    va_list arguments;
    char text[256];

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    table_add(table, text);
}

/* Takes from the widest elastic column, down to the width of its title. False if none can give. */
static bool narrow_by_one(const struct table *table, struct layout *layout)
{
    int *widest = NULL;

    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &table->columns[i];
        int *width = &layout->widths[i];

        if (column->elastic && *width > (int)strlen(column->title) &&
            (!widest || *width >= *widest))
            widest = width;
    }
    if (widest)
        --*widest;
    return widest != NULL;
}

static bool is_folded(const struct table *table, const struct layout *layout, size_t column)
{
    return layout->cuts && layout->folds && table->columns[column].may_fold &&
           table->widths[column] > 0 && !table->varies[column];
}

static void list_texts(const struct table *table, struct layout *layout)
{
    size_t next = 0;

    layout->texts = xalloc(table->cells.count * sizeof(*layout->texts));
    for (size_t column = 0; column < layout->count; column++) {
        layout->rows = 0;
        for (size_t i = column; i < table->cells.count; i += layout->count, layout->rows++)
            layout->texts[next++] = table->texts.data + table->cells.items[i].offset;
    }
}

static struct layout lay_out(const struct table *table, bool folds)
{
    int available = terminal_columns(STDOUT_FILENO), used = -GAP;
    struct layout layout = {
        .colors = terminal_has_color(STDOUT_FILENO), .cuts = available < INT_MAX, .folds = folds};

    for (const struct column *column = table->columns; column->title; column++, layout.count++) {
        int width = is_folded(table, &layout, layout.count) ? 0 : table->widths[layout.count];
        int widest =
            column->elastic && layout.cuts ? MAX(available, WIDEST_PADDING) : WIDEST_PADDING;

        layout.widths[layout.count] =
            width ? MAX(MIN(width, widest), (int)strlen(column->title)) : 0;
        layout.shown += width > 0;
        used += width ? layout.widths[layout.count] + GAP : 0;
    }
    layout.is_narrowed = used > available;
    while (used > available && narrow_by_one(table, &layout))
        used--;
    return layout;
}

/* Blanks are owed until text follows them, so that no line ends in any. */
struct line {
    struct bytes text;
    int owed;
    size_t row; /* within the part */
};

static void put_cell(const struct table *table, const struct layout *layout, size_t index,
                     const char *text, struct cell cell, struct line *line)
{
    const struct column *column = &table->columns[index];
    int width = layout->widths[index];
    bool colored = layout->colors && cell.color != PLAIN;
    AUTO_BYTES struct bytes shortened = {0};

    if (width == 0)
        return;
    if (column->elastic && layout->cuts && cell.width > width) {
        cell.width = column->is_prose
                         ? terminal_shorten(text, width, &shortened)
                         : similar_texts_shorten(layout->texts + index * layout->rows, layout->rows,
                                                 line->row, width, &shortened);
        text = bytes_text(&shortened);
    }
    int padding = MAX(width - cell.width, 0);
    line->owed += column->to_right ? padding : 0;
    if (*text) {
        memset(bytes_extend(&line->text, (size_t)line->owed), ' ', (size_t)line->owed);
        line->owed = 0;
        if (colored)
            bytes_format(&line->text, "\033[3%dm", (int)cell.color);
        bytes_add_text(&line->text, text);
        bytes_add_text(&line->text, colored ? "\033[m" : "");
    }
    line->owed += GAP + (column->to_right ? 0 : padding);
}

static void end_line(struct line *line)
{
    puts(bytes_text(&line->text));
    bytes_clear(&line->text);
    line->owed = 0;
}

static void put_folded(const struct table *table, const struct layout *layout, struct line *line)
{
    for (size_t i = 0; i < layout->count; i++)
        if (is_folded(table, layout, i))
            bytes_format(&line->text, "%s%s %s",
                         line->text.size   ? ", "
                         : table->rows > 1 ? "All with "
                                           : "With ",
                         table->columns[i].title, table->first_row[i].data);
    if (line->text.size > 0)
        end_line(line);
}

static void put_titles(const struct table *table, const struct layout *layout, struct line *line)
{
    put_folded(table, layout, line);
    for (size_t i = 0; i < layout->count; i++) {
        const char *title = table->columns[i].title;

        put_cell(table, layout, i, title, (struct cell){.width = (int)strlen(title)}, line);
    }
    if (line->text.size > 0)
        end_line(line);
    line->owed = 0;
}

void table_print(struct table *table)
{
    struct layout layout = lay_out(table, table->rows > 1 || lay_out(table, false).is_narrowed);
    struct line line = {0};
    size_t index = 0;

    if (table->cells.count == 0)
        return;
    if (layout.cuts)
        list_texts(table, &layout);
    if (layout.shown > table->titled_columns)
        put_titles(table, &layout, &line);
    table->titled_columns = layout.shown;
    ARRAY_FOREACH(cell, table->cells) {
        put_cell(table, &layout, index, table->texts.data + cell->offset, *cell, &line);
        if (++index == layout.count) {
            end_line(&line);
            line.row++;
            index = 0;
        }
    }
    free(layout.texts);
    bytes_free(&line.text);
    bytes_clear(&table->texts);
    table->cells.count = 0;
}

void table_free(struct table *table)
{
    bytes_free(&table->texts);
    free(table->cells.items);
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
        bytes_free(&table->first_row[i]);
}
