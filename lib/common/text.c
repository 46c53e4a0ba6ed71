#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"

static const char *read_integer(const char *text, int64_t *value)
{
    char *end;

    if (!isdigit((unsigned char)text[*text == '-' || *text == '+']))
        return NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno ? NULL : end;
}

bool text_to_integer(const char *text, int64_t minimum, int64_t maximum, int64_t *value)
{
    int64_t number;
    const char *end = read_integer(text, &number);

    if (!end || *end || number < minimum || number > maximum)
        return false;
    *value = number;
    return true;
}

bool text_to_size(const char *text, int64_t *size)
{
    static const char prefixes[] = "KMGT";
    int64_t number;
    const char *unit = read_integer(text, &number);

    if (!unit || number < 0)
        return false;
    bool has_fraction = *unit == '.' && isdigit((unsigned char)unit[1]);
    double fraction = 0, place = 1;

    for (unit += has_fraction; has_fraction && isdigit((unsigned char)*unit); unit++)
        fraction += (*unit - '0') * (place /= 10);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    int shift = prefix ? 10 * (int)(prefix - prefixes + 1) : 0;
    unit += prefix != NULL;
    if (*unit && strcasecmp(unit, "B") != 0 && (!prefix || strcasecmp(unit, "iB") != 0))
        return false;
    if (number > (INT64_MAX >> shift) - has_fraction || (has_fraction && !prefix))
        return false;
    *size = (number << shift) + (int64_t)(fraction * (double)(INT64_C(1) << shift));
    return true;
}

/* Returns where the word ends, or NULL inside a quote. */
static const char *read_word(const char *at, struct bytes *words)
{
    char quote = '\0';

    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
        bool escapes = *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\", at[1])));

        if (escapes)
            bytes_add(words, ++at, 1);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else
            bytes_add(words, at, 1);
    }
    bytes_add(words, "", 1);
    return quote ? NULL : at;
}

bool text_split_words(const char *text, struct bytes *words)
{
    while (text && *text)
        text = isspace((unsigned char)*text) ? text + 1 : read_word(text, words);
    return text != NULL;
}

static int fold(char letter)
{
    return letter == '-' ? '_' : tolower((unsigned char)letter);
}

bool text_spells(const char *written, const char *name)
{
    for (; *name; written++, name++)
        if (fold(*written) != fold(*name))
            return false;
    return *written == '\0';
}

bool text_is_among(const char *text, size_t length, const char *words)
{
    for (size_t size; (size = strcspn(words, " ")) > 0; words += size + (words[size] == ' '))
        if (size == length && memcmp(words, text, length) == 0)
            return true;
    return false;
}

/* The length of the well-formed UTF-8 character at `data`, or 0. */
static size_t decode(const char *data, size_t size, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)data[0];

    *point = lead;
    if (lead < 0x80)
        return 1;
    size_t length = lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf8 ? 4 : 0;
    if (length == 0 || length > size)
        return 0;
    *point &= 0xffU >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if ((data[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (uint32_t)(data[i] & 0x3f);
    }
    bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < least[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

/* The length of a start that is all ASCII. It goes by words, as every environment passes here. */
static size_t count_ascii(const char *data, size_t size)
{
    size_t at = 0;

    for (uint64_t word; at + sizeof(word) <= size; at += sizeof(word)) {
        memcpy(&word, data + at, sizeof(word));
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    return at;
}

bool text_is_utf8(const char *data, size_t size)
{
    uint32_t point;

    for (size_t at = count_ascii(data, size), length; at < size; at += length)
        if ((length = decode(data + at, size - at, &point)) == 0)
            return false;
    return true;
}

static bool is_harmless(uint32_t point)
{
    bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);

    return !control && !reorders;
}

void text_escape(struct bytes *output, const char *data, size_t size)
{
    size_t start = 0;

    for (size_t at = 0; at < size;) {
        uint32_t point;
        size_t length = decode(data + at, size - at, &point);

        if (length > 0 && is_harmless(point)) {
            at += length;
            continue;
        }
        bytes_add(output, data + start, at - start);
        if (data[at] == '\n' || data[at] == '\t')
            bytes_add_text(output, data[at] == '\n' ? "\\n" : "\\t");
        else
            bytes_format(output, "\\x%02x", (uint8_t)data[at]);
        start = ++at;
    }
    if (size > start)
        bytes_add(output, data + start, size - start);
}

bool text_is_shell_word(const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+./:,@%";

    return *word && word[strspn(word, plain)] == '\0';
}

void text_shell_quote(struct bytes *output, const char *word)
{
    if (text_is_shell_word(word)) {
        bytes_add_text(output, word);
        return;
    }
    bytes_add_text(output, "'");
    for (; *word; word++) {
        if (*word == '\'')
            bytes_add_text(output, "'\\''");
        else
            bytes_add(output, word, 1);
    }
    bytes_add_text(output, "'");
}

void text_add_size(struct bytes *output, int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;

    for (; size >= 1024 && unit + 1 < LENGTH(units); unit++)
        size /= 1024;
    bytes_format(output, "%.*f %s", unit > 0, size, units[unit]);
}
