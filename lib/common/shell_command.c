#include "common/shell_command.h"

#include <ctype.h>

#include "common/text.h"

/* Without --norc, bash reads ~/.bashrc if its input is a socket or it sees SSH_CLIENT. */
#define BASH_WORDS "/bin/bash\0--norc\0-c"
#define SH_WORDS "/bin/sh\0-c"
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

static const char *skip_prologue(const char *script)
{
    if (strncmp(script, PROLOGUE_START, strlen(PROLOGUE_START)) != 0)
        return script;
    const char *shift = strstr(script, "; shift "), *end = shift ? strstr(shift + 1, "; ") : NULL;

    return end ? end + strlen("; ") : script;
}

static bool has_own_parameters(const char *script)
{
    for (const char *at = script; (at = strchr(at, '$')); at++)
        if (isdigit((unsigned char)at[1 + (at[1] == '{')]))
            return true;
    return false;
}

/* The variables read $1, $2 and so on, unless the script has those of its own. */
static void add_shortened(const char *script, struct bytes *output)
{
    static const char reference[] = "${" SHELL_ITEM_VARIABLE;
    bool may_shorten = !has_own_parameters(script);

    for (const char *found; may_shorten && (found = strstr(script, reference));) {
        const char *number = found + strlen(reference);
        size_t digits = strspn(number, "0123456789");

        bytes_format(output, "%.*s$%.*s", (int)(found - script), script, (int)digits, number);
        script = number + digits + (number[digits] == '}');
    }
    bytes_add_text(output, script);
}

/* Of an argv that is only a shell, its script, and perhaps the shell's name as $0 and values. */
static const char *find_script(const struct bytes *argv)
{
    bool is_bash =
        argv->size > sizeof(BASH_WORDS) && memcmp(argv->data, BASH_WORDS, sizeof(BASH_WORDS)) == 0;
    bool is_sh =
        argv->size > sizeof(SH_WORDS) && memcmp(argv->data, SH_WORDS, sizeof(SH_WORDS)) == 0;

    if (!is_bash && !is_sh)
        return NULL;
    const char *script = argv->data + (is_bash ? sizeof(BASH_WORDS) : sizeof(SH_WORDS));
    const char *name = strings_next(argv, script);

    return !name || strcmp(name, argv->data) == 0 || strcmp(name, "sh") == 0 ? script : NULL;
}

/* Adds the words before a template's script, and returns that. NULL if there is none. */
static const char *add_up_to_script(const struct bytes *argv, struct bytes *output)
{
    const char *script = argv->size > 0 ? argv->data : NULL;

    while (script && skip_prologue(script) == script)
        script = strings_next(argv, script);
    for (const char *word = argv->data; script && word != script; word = strings_next(argv, word)) {
        text_shell_quote(output, word);
        bytes_add_text(output, " ");
    }
    return script;
}

bool shell_command_describe(const struct bytes *argv, struct bytes *output)
{
    const char *script = find_script(argv), *separator = " # ";

    if (!script)
        script = add_up_to_script(argv, output);
    if (!script)
        return false;
    add_shortened(skip_prologue(script), output);
    for (const char *value = strings_next(argv, script); (value = strings_next(argv, value));) {
        bytes_add_text(output, separator);
        text_shell_quote(output, value);
        separator = " ";
    }
    return true;
}
