#include "common/shell_document.h"

#include <stdlib.h>

#include "common/shell_word.h"
#include "common/text.h"

void scan_delimiter(struct scan *scan, struct documents *documents)
{
    struct document document = {.strips_tabs = scan_take(scan, "-")};

    scan_skip_blanks(scan);
    document.offset = scan->output->size;
    struct span word = scan_word(scan);
    AUTO_FREE char *written = xformat("%.*s", (int)word.length, word.text);
    document.length = word.length;
    document.is_quoted = strpbrk(written, "'\"\\");
    text_split_words(written, &document.delimiter);
    if (word.length == 0 || word.end_use > word.first_use || strpbrk(written, "$`\n"))
        scan_refuse(scan, "a here-document needs a plain word to end it");
    *ARRAY_ADD(documents->list) = document;
}

static size_t line_length(const char *line, bool may_continue)
{
    size_t length = 0;

    while (line[length] && line[length] != '\n')
        length += may_continue && line[length] == '\\' && line[length + 1] ? 2 : 1;
    return length;
}

/* The start of the line with the delimiter, or else the end of the script. */
static const char *find_document_end(const char *line, const struct document *document)
{
    const char *delimiter = bytes_text(&document->delimiter);

    while (*line) {
        const char *text = line + (document->strips_tabs ? strspn(line, "\t") : 0);
        size_t length = line_length(text, !document->is_quoted);

        if (strncmp(text, delimiter, length) == 0 && delimiter[length] == '\0')
            break;
        line = text + length + (text[length] == '\n');
    }
    return line;
}

/* Nothing expands in it, so it becomes an unquoted one with the rest of its text escaped. */
static void scan_quoted_document(struct scan *scan, const struct document *document)
{
    const char *delimiter = bytes_text(&document->delimiter);

    if (!text_is_shell_word(delimiter) || *delimiter == '-') {
        scan_refuse(scan, "a here-document needs a plain word to end it");
        return;
    }
    memset(scan->output->data + document->offset, ' ', document->length);
    memcpy(scan->output->data + document->offset, delimiter, document->delimiter.size - 1);
    while (*scan->at) {
        if (scan_sees_one_of(scan, "\\`$"))
            bytes_add_text(scan->output, "\\");
        if (!scan_take_placeholder(scan, "", ""))
            scan_copy(scan, 1);
    }
}

static void scan_document(struct scan *scan, const struct document *document)
{
    const char *end = find_document_end(scan->at, document);
    AUTO_BYTES struct bytes body = {0};

    bytes_add(&body, scan->at, (size_t)(end - scan->at));
    scan->at = bytes_text(&body);
    if (!document->is_quoted)
        scan_until(scan, IN_DOCUMENT, "");
    else if (placeholder_count(scan->script->form, scan->at) > 0)
        scan_quoted_document(scan, document);
    scan_copy(scan, body.size);
    scan->at = end;
    scan_copy(scan, strcspn(end, "\n") + 1);
}

void scan_documents(struct scan *scan, struct documents *documents)
{
    ARRAY_FOREACH(document, documents->list) {
        scan_document(scan, document);
        bytes_free(&document->delimiter);
    }
    documents->list.count = 0;
}

void documents_free(struct documents *documents)
{
    ARRAY_FOREACH(document, documents->list)
        bytes_free(&document->delimiter);
    free(documents->list.items);
}
