#include "core/command.h"

#include <inttypes.h>
#include <libgen.h>

#include "common/memory.h"

enum placeholder {
    WHOLE,
    STEM,
    BASE,
    FOLDER,
    BASE_STEM,
    ORDINAL,
    PLACEHOLDER_COUNT,
};

static const char *const spellings[PLACEHOLDER_COUNT] = {
    [WHOLE] = "{}",    [STEM] = "{.}",       [BASE] = "{/}",
    [FOLDER] = "{//}", [BASE_STEM] = "{/.}", [ORDINAL] = "{#}",
};

static enum placeholder placeholder_at(const char *text)
{
    enum placeholder found = *text == '{' ? 0 : PLACEHOLDER_COUNT;

    while (found < PLACEHOLDER_COUNT &&
           strncmp(text, spellings[found], strlen(spellings[found])) != 0)
        found++;
    return found;
}

static void add_value(struct bytes *output, const struct command *command, enum placeholder which)
{
    const char *item = command->item, *slash = strrchr(item, '/');
    const char *base = slash ? slash + 1 : item, *dot = strrchr(base, '.');
    const char *start = which == BASE || which == BASE_STEM ? base : item;

    if (which == ORDINAL) {
        bytes_format(output, "%" PRId64, command->ordinal);
    } else if (which == FOLDER) {
        AUTO_FREE char *copy = xstrdup(item);
        bytes_add_text(output, dirname(copy));
    } else if (dot && (which == STEM || which == BASE_STEM)) {
        bytes_add(output, start, (size_t)(dot - start));
    } else {
        bytes_add_text(output, start);
    }
}

static void expand_words(const struct command *command, struct bytes *argv)
{
    bool used = false;

    STRINGS_FOREACH(word, command->words) {
        for (const char *at = word; *at;) {
            enum placeholder which = placeholder_at(at);

            if (which == PLACEHOLDER_COUNT) {
                bytes_add(argv, at++, 1);
                continue;
            }
            add_value(argv, command, which);
            at += strlen(spellings[which]);
            used = true;
        }
        bytes_add(argv, "", 1);
    }
    if (!used)
        strings_add(argv, command->item);
}

#define NESTING_MAX 32

/* The quotes and substitutions that are open at some point of a script, as their closers. */
struct nesting {
    char closers[NESTING_MAX];
    int depth;
};

static char innermost(const struct nesting *nesting)
{
    if (nesting->depth == 0)
        return '\0';
    return nesting->closers[nesting->depth - 1];
}

/* Follows the shell's quoting over one piece of syntax and returns its length. A misreading can
 * split or garble an item, but never run it. */
static size_t follow_quoting(struct nesting *nesting, const char *at)
{
    char closer = innermost(nesting), opened = '\0';

    if (*at == closer) {
        nesting->depth--;
        return 1;
    }
    if (closer == '\'')
        return 1;
    if (*at == '\\' && at[1])
        return 2;
    bool substitutes = at[0] == '$' && at[1] == '(';
    if (substitutes || (*at == '(' && closer != '"'))
        opened = ')';
    else if (*at == '"' || *at == '`' || (*at == '\'' && closer != '"'))
        opened = *at;
    if (opened && nesting->depth < NESTING_MAX)
        nesting->closers[nesting->depth++] = opened;
    return substitutes ? 2 : 1;
}

/* The placeholders that a script uses, in the order of its parameters. */
struct parameters {
    enum placeholder list[PLACEHOLDER_COUNT];
    int count;
};

static void add_reference(struct bytes *script, struct parameters *parameters,
                          enum placeholder which, char open_quote)
{
    const char *around = open_quote == '"' ? "" : "\"", *outside = open_quote == '\'' ? "'" : "";
    int index = 0;

    while (index < parameters->count && parameters->list[index] != which)
        index++;
    parameters->list[index] = which;
    parameters->count += index == parameters->count;
    bytes_format(script, "%s%s$%d%s%s", outside, around, index + 1, around, outside);
}

static void expand_script(const struct command *command, const char *script, struct bytes *argv)
{
    struct parameters parameters = {0};
    struct nesting nesting = {0};

    for (const char *at = script; *at;) {
        enum placeholder which = placeholder_at(at);
        bool is_variable = at > script && at[-1] == '$' && which == ORDINAL; /* ${#} */

        if (which == PLACEHOLDER_COUNT || is_variable) {
            size_t length = follow_quoting(&nesting, at);
            bytes_add(argv, at, length);
            at += length;
        } else {
            add_reference(argv, &parameters, which, innermost(&nesting));
            at += strlen(spellings[which]);
        }
    }
    if (parameters.count == 0) {
        bytes_add_text(argv, " ");
        add_reference(argv, &parameters, WHOLE, '\0');
    }
    bytes_add(argv, "", 1);
    strings_add(argv, "sh");
    for (int i = 0; i < parameters.count; i++) {
        add_value(argv, command, parameters.list[i]);
        bytes_add(argv, "", 1);
    }
}

static void build_for_shell(const struct command *command, struct bytes *argv)
{
    AUTO_BYTES struct bytes script = {0};

    STRINGS_FOREACH(word, command->words)
        bytes_format(&script, "%s%s", word == command->words->data ? "" : " ", word);
    strings_add(argv, "/bin/sh");
    strings_add(argv, "-c");
    if (command->item)
        expand_script(command, bytes_text(&script), argv);
    else
        strings_add(argv, bytes_text(&script));
}

void command_build(const struct command *command, struct bytes *argv)
{
    if (command->shell)
        build_for_shell(command, argv);
    else if (command->item)
        expand_words(command, argv);
    else
        bytes_add(argv, command->words->data, command->words->size);
}

size_t command_size_bound(const struct bytes *words, size_t item_length)
{
    const size_t longest_reference = 20; /* an ordinal, or a quoted parameter */
    size_t placeholders = 1;

    for (size_t at = 0; at < words->size; at++)
        placeholders += placeholder_at(words->data + at) != PLACEHOLDER_COUNT;
    return words->size + placeholders * (item_length + longest_reference);
}
