#include "common/template.h"

#include "common/shell_command.h"
#include "common/text.h"

#define SCRIPT_MAX_BYTES (128 << 10) /* what Linux takes as one argument */

static bool is_program(const char *word, const char *names)
{
    return text_is_among(basename(word), strlen(basename(word)), names);
}

static size_t count_option_values(const char *option)
{
    size_t count = 0;

    if (option[1] == '-')
        return strcmp(option, "--rcfile") == 0 || strcmp(option, "--init-file") == 0;
    while ((option = strpbrk(option + 1, "oO")))
        count++;
    return count;
}

/* Moves past a shell's options to its first operand. Returns whether -c makes that a script. */
static bool skip_shell_options(const struct bytes *words, const char **word)
{
    bool has_script = false, is_last = false;

    while ((*word = strings_next(words, *word)) && !is_last && (**word == '-' || **word == '+')) {
        is_last = strcmp(*word, "-") == 0 || strcmp(*word, "--") == 0;
        has_script |= (*word)[1] != '-' && strchr(*word, 'c');
        for (size_t values = count_option_values(*word); values > 0 && *word; values--)
            *word = strings_next(words, *word);
    }
    return has_script && *word;
}

/* Any program may be a wrapper such as env or timeout, except those known to take mere text.
 * ssh joins its words into a new script. */
static void find_script(struct template *template)
{
    const struct bytes *words = &template->words;
    const char *word = words->data;

    while (word && !is_program(word, "ssh") && !is_program(words->data, "echo printf grep")) {
        const char *shell = word;

        if (!is_program(shell, "sh bash dash ash ksh zsh")) {
            word = strings_next(words, word);
        } else if (skip_shell_options(words, &word) && placeholder_count(word) > 0) {
            template->shell_at = (size_t)(shell - words->data);
            template->script_at = (size_t)(word - words->data);
            return;
        }
    }
}

static bool is_lone_placeholder(const char *script)
{
    const char *start = script + strspn(script, " \t\n");
    const char *end = start + placeholder_at(start, NULL);

    return end > start && !end[strspn(end, " \t\n")];
}

static bool read_script(struct template *template, bool shell, struct problem *problem)
{
    const char *source = template->words.data + template->script_at;

    if (is_lone_placeholder(source)) {
        template->script_at = 0;
        return true;
    }
    if (strlen(source) >= SCRIPT_MAX_BYTES)
        return problem_set(problem, PROBLEM_INVALID, "the script is longer than %d KiB",
                           SCRIPT_MAX_BYTES >> 10);
    bool is_bash = is_program(template->words.data + template->shell_at, "bash");

    if (!script_read(&template->script, source, is_bash, shell, problem))
        return false;
    template->appends_item =
        !template->script.has_placeholder && template->placeholders == placeholder_count(source);
    return true;
}

bool template_read(struct template *template, const struct bytes *words, bool shell,
                   struct problem *problem)
{
    if (shell) {
        shell_command_build(words, &template->words);
        STRINGS_FOREACH(word, &template->words)
            template->script_at = (size_t)(word - template->words.data);
    } else {
        template->words = bytes_copy(words);
    }
    STRINGS_FOREACH(word, &template->words)
        template->placeholders += placeholder_count(word);
    template->appends_item = template->placeholders == 0;
    if (!shell && template->placeholders > 0)
        find_script(template);
    return !template->script_at || read_script(template, shell, problem);
}

void template_free(struct template *template)
{
    bytes_free(&template->words);
    script_free(&template->script);
}

bool template_check(const struct template *template, const struct item *item,
                    struct problem *problem)
{
    ARRAY_FOREACH(parameter, template->script.parameters) {
        AUTO_BYTES struct bytes value = {0};

        if (parameter->need == NEED_NOTHING)
            continue;
        placeholder_add_value(&value, parameter->which, item);
        if (!need_is_met(parameter->need, bytes_text(&value)))
            return problem_set(problem, PROBLEM_INVALID,
                               "%s is '%.100s', but the script uses it %s",
                               placeholder_spelling(parameter->which), bytes_text(&value),
                               need_explain(parameter->need));
    }
    return true;
}

/* From `word` up to `end`, which may be NULL. */
static void add_words(const struct template *template, const char *word, const char *end,
                      const struct item *item, struct bytes *argv)
{
    for (; word != end; word = strings_next(&template->words, word)) {
        placeholder_replace_all(argv, word, item);
        bytes_add(argv, "", 1);
    }
}

/* The values go between the script's name, which is $0, and its own operands. */
static void build_with_script(const struct template *template, const struct item *item,
                              struct bytes *argv)
{
    const struct bytes *words = &template->words;
    const char *script = words->data + template->script_at, *name = strings_next(words, script);
    const char *operands = strings_next(words, name);

    add_words(template, words->data, script, item, argv);
    shell_command_add_prologue(argv, template->script.parameters.count);
    strings_add(argv, bytes_text(&template->script.text));
    placeholder_replace_all(argv, name ? name : words->data + template->shell_at, item);
    bytes_add(argv, "", 1);
    ARRAY_FOREACH(parameter, template->script.parameters) {
        placeholder_add_value(argv, parameter->which, item);
        bytes_add(argv, "", 1);
    }
    add_words(template, operands, NULL, item, argv);
}

void template_build(const struct template *template, const struct item *item, struct bytes *argv)
{
    if (template->script_at)
        build_with_script(template, item, argv);
    else
        add_words(template, template->words.data, NULL, item, argv);
    if (template->appends_item)
        strings_add(argv, item->text);
}

size_t template_size_bound(const struct template *template, size_t item_length)
{
    /* A value's share of the prologue, or an ordinal. */
    size_t overhead = template->script_at ? 64 : 20;

    return template->words.size + template->script_at + template->script.text.size +
           (template->placeholders + 1) * (item_length + overhead);
}
