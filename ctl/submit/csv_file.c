#include "ctl/submit/csv_file.h"

#include <csv.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/limits.h"
#include "ctl/submit/list_file.h"
#include "ctl/view/message.h"

#define HEADER_LINES_MAX 50 /* within which it is sought */

static const struct delimiter {
    unsigned char sign;
    const char *name;
} delimiters[] = {{',', "commas"}, {';', "semicolons"}, {'\t', "tabs"}};

struct row {
    struct bytes cells; /* string list */
    size_t count, filled;
    size_t used; /* up to its last filled cell */
    uint32_t line;
};

/* One pass over the text, which hands over each row that is not empty. */
struct pass {
    void (*take)(struct pass *pass, const struct row *row);
    struct row row;
    uint32_t line;
};

static _Noreturn __attribute__((format(printf, 3, 4))) void
refuse(const struct csv_file *table, uint32_t line, const char *format, ...)
{
    va_list arguments;
    char cause[1024];

    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    fail(EX_DATAERR, "%s, line %u: %s; nothing was submitted", table->name, line, cause);
}

static void on_cell(void *text, size_t size, void *context)
{
    struct row *row = &((struct pass *)context)->row;

    strings_add(&row->cells, size > 0 ? text : "");
    row->count++;
    row->filled += size > 0;
    row->used = size > 0 ? row->count : row->used;
}

static void on_row_end(int sign, void *context)
{
    struct pass *pass = context;

    (void)sign;
    if (pass->row.filled > 0)
        pass->take(pass, &pass->row);
    bytes_clear(&pass->row.cells);
    pass->row = (struct row){.cells = pass->row.cells, .line = pass->line + 1};
}

/* Strictly, except that a quote within a cell that did not begin with one is text, as in 5" disk.
 */
static bool parse_line(struct csv_parser *parser, struct pass *pass, const char *text, size_t size)
{
    unsigned char options = (unsigned char)csv_get_opts(parser);

    for (size_t done; (done = csv_parse(parser, text, size, on_cell, on_row_end, pass)) < size;) {
        if (parser->quoted || text[done] != CSV_QUOTE)
            return false;
        csv_set_opts(parser, options & ~CSV_STRICT);
        csv_parse(parser, text + done, 1, on_cell, on_row_end, pass);
        csv_set_opts(parser, options);
        text += done + 1;
        size -= done + 1;
    }
    return true;
}

static size_t line_length(const char *text)
{
    size_t length = strcspn(text, "\r\n");

    return length + (strncmp(text + length, "\r\n", 2) == 0 ? 2 : text[length] != '\0');
}

/* Returns the line of a row whose quotes are wrong, or 0. */
static uint32_t parse(struct pass *pass, const char *text, const struct delimiter *delimiter,
                      uint32_t last_line)
{
    struct csv_parser parser;
    bool is_good = true;

    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&parser, delimiter->sign);
    csv_set_blk_size(&parser, 64 << 10);
    pass->row.line = 1;
    for (size_t size; is_good && *text && pass->line++ < last_line; text += size)
        is_good = parse_line(&parser, pass, text, size = line_length(text));
    is_good = is_good && csv_fini(&parser, on_cell, on_row_end, pass) == 0;
    csv_free(&parser);
    bytes_free(&pass->row.cells);
    return is_good ? 0 : pass->row.line;
}

/* Where `command` has {name} or the like, as found by `find`; else NULL. */
static const char *find_mention(const char *command, const char *name,
                                char *(*find)(const char *, const char *))
{
    AUTO_FREE char *opening = xformat("{%s", name);

    for (const char *at = command; *name && (at = find(at, opening)); at++) {
        const char *end = at + strlen(opening);

        if (end[strspn(end, "./")] == '}' && (at == command || at[-1] != '$'))
            return at + 1;
    }
    return NULL;
}

/* The row that would be the header, were this the delimiter. */
struct header {
    struct pass pass;
    const char *command;
    const struct delimiter *delimiter;
    uint32_t line, first_line;
    size_t mentioned;
    bool is_split;
    bool follows_bare_row; /* that could itself be the header of one column */
    uint32_t bare_line;
};

static void consider_header(struct pass *pass, const struct row *row)
{
    struct header *header = CONTAINER_OF(pass, struct header, pass);
    size_t mentioned = 0;

    /* A cell such as 1 is data, whatever {1} the command has. */
    STRINGS_FOREACH(cell, &row->cells)
        mentioned += (strlen(cell) > 3 || cell[strspn(cell, "0123456789")]) &&
                     find_mention(header->command, cell, strcasestr);
    if (!header->line || mentioned > header->mentioned ||
        (!header->mentioned && !header->is_split && row->filled > 1)) {
        header->line = row->line;
        header->mentioned = mentioned;
        header->is_split = row->filled > 1;
        header->follows_bare_row = header->bare_line && header->bare_line == row->line - 1;
    }
    header->first_line = header->first_line ? header->first_line : row->line;
    header->bare_line = row->count == 1 ? row->line : 0;
}

static int compare_headers(const struct header *first, const struct header *second)
{
    if (first->mentioned != second->mentioned)
        return first->mentioned > second->mentioned ? 1 : -1;
    if (first->is_split != second->is_split)
        return first->is_split ? 1 : -1;
    return !first->line != !second->line ? (int)first->line - (int)second->line
                                         : (int)second->line - (int)first->line;
}

static struct header find_header(const struct csv_file *table, const char *text,
                                 const char *command)
{
    struct header headers[LENGTH(delimiters)], *best = headers;

    for (size_t i = 0; i < LENGTH(headers); i++) {
        headers[i] =
            (struct header){{.take = consider_header}, command, .delimiter = &delimiters[i]};
        parse(&headers[i].pass, text, &delimiters[i], HEADER_LINES_MAX);
        best = compare_headers(&headers[i], best) > 0 ? &headers[i] : best;
    }
    for (const struct header *other = best + 1; other < headers + LENGTH(headers); other++)
        if (best->is_split && compare_headers(other, best) == 0)
            refuse(table, best->line,
                   "%s or %s could divide the columns; name more of them in the command, or put "
                   "the names in quotes",
                   best->delimiter->name, other->delimiter->name);
    if (!best->mentioned && best->follows_bare_row)
        refuse(table, best->line,
               "this or the line above could be the header; write a column's name as {NAME} in "
               "the command");
    return *best;
}

struct reading {
    struct pass pass;
    struct csv_file *table;
    const struct header *header;
    struct bytes header_cells;
    size_t width;
};

static bool has_string(const struct bytes *list, const char *wanted)
{
    STRINGS_FOREACH(string, list)
        if (strcmp(string, wanted) == 0)
            return true;
    return false;
}

static char *name_column(const struct reading *reading, const char *cell, size_t number)
{
    const char *command = reading->header->command;
    const char *mention =
        find_mention(command, cell, strstr) ? NULL : find_mention(command, cell, strcasestr);
    AUTO_FREE char *written = mention ? xformat("%.*s", (int)strlen(cell), mention) : NULL;

    if (!*cell)
        return xformat("column %zu", number);
    return xstrdup(written && !has_string(&reading->header_cells, written) ? written : cell);
}

static void take_header(struct reading *reading, const struct row *row)
{
    struct csv_file *table = reading->table;
    const char *cell = row->cells.data;

    if (row->used > LIMIT_ITEM_INPUTS)
        refuse(table, row->line, "a table has at most %d columns", LIMIT_ITEM_INPUTS);
    reading->header_cells = bytes_copy(&row->cells);
    for (; reading->width < row->used; cell += strlen(cell) + 1) {
        AUTO_FREE char *name = name_column(reading, cell, ++reading->width);

        if (has_string(&table->columns, name))
            refuse(table, row->line, "two columns are named '%.80s'", name);
        strings_add(&table->columns, name);
    }
}

static void take_cells(struct reading *reading, const struct row *row)
{
    struct csv_file *table = reading->table;
    const char *cell = row->cells.data;

    if (row->used > reading->width || row->count < reading->width)
        refuse(table, row->line,
               "it has %zu cell%s, but the header on line %u has %zu; %s divide them, and a cell "
               "that holds one needs quotes",
               row->count, row->count == 1 ? "" : "s", reading->header->line, reading->width,
               reading->header->delimiter->name);
    if (reading->width > 1 && bytes_equal(&row->cells, &reading->header_cells))
        refuse(table, row->line, "it repeats the header");
    if (table->lines.count == LIMIT_SUBMISSION_ITEMS)
        refuse(table, row->line, "a table holds at most %d rows", LIMIT_SUBMISSION_ITEMS);
    for (size_t i = 0; i < reading->width; i++)
        cell += strlen(cell) + 1;
    bytes_add(&table->cells, row->cells.data, (size_t)(cell - row->cells.data));
    *ARRAY_ADD(table->lines) = row->line;
}

static void take_row(struct pass *pass, const struct row *row)
{
    struct reading *reading = CONTAINER_OF(pass, struct reading, pass);

    if (reading->width > 0)
        take_cells(reading, row);
    else if (row->line >= reading->header->line)
        take_header(reading, row);
}

void csv_file_read(struct csv_file *table, const char *path, const char *command)
{
    AUTO_LIST_FILE struct list_file file = list_file_open(path, '\n');
    const char *text = list_file_whole_text(&file);

    table->name = file.name;
    struct header header = find_header(table, text, command);
    struct reading reading = {{.take = take_row}, .table = table, .header = &header};
    uint32_t bad_line = parse(&reading.pass, text, header.delimiter, UINT32_MAX);

    if (bad_line)
        refuse(table, bad_line,
               "a quoted cell is not closed, or text follows it; write a quote within one as \"\"");
    if (header.line > header.first_line)
        message("%s: the header is on line %u; what is above it is taken as a title", table->name,
                header.line);
    bytes_free(&reading.header_cells);
}

void csv_file_free(struct csv_file *table)
{
    bytes_free(&table->columns);
    bytes_free(&table->cells);
    free(table->lines.items);
}
