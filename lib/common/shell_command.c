#include "common/shell_command.h"

#include <stdlib.h>

#include "common/text.h"

/* Without --norc, bash reads ~/.bashrc if its input is a socket or it sees SSH_CLIENT. */
#define BASH_WORDS "/bin/bash\0--norc\0-c"
#define PROLOGUE_START "export " SHELL_ITEM_VARIABLE

void shell_command_begin(struct bytes *argv)
{
    bytes_add(argv, BASH_WORDS, sizeof(BASH_WORDS));
}

void shell_command_build(const struct bytes *words, struct bytes *argv)
{
    shell_command_begin(argv);
    STRINGS_FOREACH(word, words)
        bytes_format(argv, "%s%s", word == words->data ? "" : " ", word);
    bytes_add(argv, "", 1);
}

/* Exported, so that exported functions have them too. It adds no line, to keep their numbers. */
void shell_command_add_prologue(struct bytes *script, size_t count)
{
    if (count == 0)
        return;
    bytes_add_text(script, "export");
    for (size_t number = 1; number <= count; number++)
        bytes_format(script, " " SHELL_ITEM_VARIABLE "%zu=\"${%zu}\"", number, number);
    bytes_format(script, "; shift %zu; ", count);
}

/* Where a list has been cut short, a variable stays as it is. */
static void add_with_values(const struct bytes *argv, const char *text, const char *name,
                            struct bytes *output)
{
    static const char reference[] = "${" SHELL_ITEM_VARIABLE;

    for (const char *found; (found = strstr(text, reference));) {
        char *end;
        long number = strtol(found + strlen(reference), &end, 10);
        const char *value = number > 0 && *end == '}' ? name : NULL;

        while (value && number-- > 0)
            value = strings_next(argv, value);
        bytes_add(output, text, (size_t)((value ? found : end) - text));
        bytes_add_text(output, value ? value : "");
        text = value ? end + 1 : end;
    }
    bytes_add_text(output, text);
}

static const char *skip_prologue(const char *script)
{
    const char *shift = strstr(script, "; shift "), *end = shift ? strstr(shift + 1, "; ") : NULL;

    return end && strncmp(script, PROLOGUE_START, strlen(PROLOGUE_START)) == 0 ? end + 2 : script;
}

bool shell_command_describe(const struct bytes *argv, struct bytes *output)
{
    bool is_ours =
        argv->size > sizeof(BASH_WORDS) && memcmp(argv->data, BASH_WORDS, sizeof(BASH_WORDS)) == 0;
    const char *script = is_ours ? argv->data + sizeof(BASH_WORDS) : argv->data;

    while (!is_ours && script && skip_prologue(script) == script)
        script = strings_next(argv, script);
    if (!script || (skip_prologue(script) == script && strings_count(argv) > 5))
        return false;
    for (const char *word = argv->data; !is_ours && word != script;
         word = strings_next(argv, word)) {
        text_shell_quote(output, word);
        bytes_add_text(output, " ");
    }
    add_with_values(argv, skip_prologue(script), strings_next(argv, script), output);
    return true;
}
