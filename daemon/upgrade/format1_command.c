#include "upgrade/format1_command.h"

/* PLACEHOLDER_COUNT unless `text` starts with one of the six that version 0.1 had. */
static enum placeholder_part old_placeholder_at(const char *text)
{
    struct placeholder which;

    return placeholder_at(&(struct item_form){0}, text, &which) && which.position == 0
               ? which.part
               : PLACEHOLDER_COUNT;
}

static void expand_words(const struct bytes *words, const struct item *item, struct bytes *argv)
{
    bool used = false;

    STRINGS_FOREACH(word, words) {
        for (const char *at = word; *at;) {
            enum placeholder_part which = old_placeholder_at(at);

            if (which == PLACEHOLDER_COUNT) {
                bytes_add(argv, at++, 1);
                continue;
            }
            placeholder_add_value(argv, (struct placeholder){.part = which}, item);
            at += strcspn(at, "}") + 1;
            used = true;
        }
        bytes_add(argv, "", 1);
    }
    if (!used)
        strings_add(argv, item->text);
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
    enum placeholder_part list[PLACEHOLDER_COUNT];
    int count;
};

static void add_reference(struct bytes *script, struct parameters *parameters,
                          enum placeholder_part which, char open_quote)
{
    const char *around = open_quote == '"' ? "" : "\"", *outside = open_quote == '\'' ? "'" : "";
    int index = 0;

    while (index < parameters->count && parameters->list[index] != which)
        index++;
    parameters->list[index] = which;
    parameters->count += index == parameters->count;
    bytes_format(script, "%s%s$%d%s%s", outside, around, index + 1, around, outside);
}

static void expand_script(const char *script, const struct item *item, struct bytes *argv)
{
    struct parameters parameters = {0};
    struct nesting nesting = {0};

    for (const char *at = script; *at;) {
        enum placeholder_part which = old_placeholder_at(at);
        bool is_variable = at > script && at[-1] == '$' && which == PLACEHOLDER_ORDINAL; /* ${#} */

        if (which == PLACEHOLDER_COUNT || is_variable) {
            size_t length = follow_quoting(&nesting, at);
            bytes_add(argv, at, length);
            at += length;
        } else {
            add_reference(argv, &parameters, which, innermost(&nesting));
            at += strcspn(at, "}") + 1;
        }
    }
    if (parameters.count == 0) {
        bytes_add_text(argv, " ");
        add_reference(argv, &parameters, PLACEHOLDER_ITEM, '\0');
    }
    bytes_add(argv, "", 1);
    strings_add(argv, "sh");
    for (int i = 0; i < parameters.count; i++) {
        placeholder_add_value(argv, (struct placeholder){.part = parameters.list[i]}, item);
        bytes_add(argv, "", 1);
    }
}

static void build_for_shell(const struct bytes *words, const struct item *item, struct bytes *argv)
{
    AUTO_BYTES struct bytes script = {0};

    STRINGS_FOREACH(word, words)
        bytes_format(&script, "%s%s", word == words->data ? "" : " ", word);
    strings_add(argv, "/bin/sh");
    strings_add(argv, "-c");
    if (item)
        expand_script(bytes_text(&script), item, argv);
    else
        strings_add(argv, bytes_text(&script));
}

void format1_command_build(const struct bytes *words, bool shell, const struct item *item,
                           struct bytes *argv)
{
    if (shell)
        build_for_shell(words, item, argv);
    else if (item)
        expand_words(words, item, argv);
    else
        bytes_add(argv, words->data, words->size);
}
