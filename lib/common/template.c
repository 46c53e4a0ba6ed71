#include "common/template.h"

#include "common/limits.h"
#include "common/shell_command.h"
#include "common/text.h"

#define SCRIPT_MAX_BYTES (128 << 10) /* what Linux takes as one argument */
#define SEARCH_MAX_BYTES (8 << 20)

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
        } else if (skip_shell_options(words, &word) &&
                   placeholder_count(&template->form, word) > 0) {
            template->shell_at = (size_t)(shell - words->data);
            template->script_at = (size_t)(word - words->data);
            return;
        }
    }
}

static bool is_lone_placeholder(const struct item_form *form, const char *script)
{
    const char *start = script + strspn(script, " \t\n");
    const char *end = start + placeholder_at(form, start, NULL);

    return end > start && !end[strspn(end, " \t\n")];
}

static bool read_script(struct template *template, bool shell, struct problem *problem)
{
    const char *source = template->words.data + template->script_at;

    const struct item_form *form = &template->form;
    size_t first = placeholder_next_bare(form, 0, template->values);

    if (is_lone_placeholder(form, source)) {
        template->script_at = 0;
        return !placeholder_count_bare(form, source) ||
               !placeholder_next_bare(form, first, template->values) ||
               problem_set(problem, PROBLEM_INVALID,
                           "a command line is one value, but each job has several");
    }
    if (strlen(source) >= SCRIPT_MAX_BYTES)
        return problem_set(problem, PROBLEM_INVALID, "the script is longer than %d KiB",
                           SCRIPT_MAX_BYTES >> 10);
    bool is_bash = is_program(template->words.data + template->shell_at, "bash");

    template->script = (struct script){.form = form, .values = template->values};
    if (!script_read(&template->script, source, is_bash, shell && form->omit_item != 1, problem))
        return false;
    template->appends_item = !template->script.has_placeholder &&
                             template->placeholders == placeholder_count(form, source);
    return true;
}

static void add_word(struct template *template, const char *typed)
{
    size_t start = template->words.size;

    placeholder_encode_marker(&template->form, typed, &template->words);
    size_t all = placeholder_count(&template->form, template->words.data + start);
    size_t bare = all ? placeholder_count_bare(&template->form, template->words.data + start) : 0;

    bytes_add(&template->words, "", 1);
    template->placeholders += all;
    template->repeated_bytes += bare ? template->words.size - start : 0;
    template->repeated_singles += bare ? all - bare : 0;
}

/* The words that start the shell are not the user's, so no marker is sought in them. */
static void add_script(struct template *template, const struct bytes *words)
{
    AUTO_BYTES struct bytes command = {0};

    shell_command_build(words, &command);
    shell_command_begin(&template->words);
    template->script_at = template->words.size;
    add_word(template, command.data + template->script_at);
}

/* With the item appended, {2} would stay in the command unnoticed. */
static bool check_strays(const struct template *template, struct problem *problem)
{
    size_t values = item_form_values(&template->form);

    STRINGS_FOREACH(word, &template->words) {
        const char *stray;
        size_t length = placeholder_find_stray(&template->form, word, &stray);

        if (length > 0)
            return problem_set(problem, PROBLEM_INVALID,
                               "the command has %.*s, but a job has only %zu value%s; add an input "
                               "or, if that is plain text, write {} where the item belongs",
                               (int)length, stray, values, values == 1 ? "" : "s");
    }
    return true;
}

/* The names are searched for each word and each brace, which must not hold the daemon up. */
static bool check_form(const struct item_form *form, const struct bytes *words,
                       struct problem *problem)
{
    size_t searches = 0;

    for (size_t i = 0; form->names.size > 0 && i < words->size; i++)
        searches += words->data[i] == '{' || words->data[i] == '\0';
    if (searches * form->names.size > SEARCH_MAX_BYTES)
        return problem_set(problem, PROBLEM_INVALID, "the command is too long for so many inputs");
    if (strings_count(&form->names) > (form->max_items > 0 ? 0 : LIMIT_ITEM_INPUTS))
        return problem_set(problem, PROBLEM_INVALID,
                           "there can be at most %d inputs, and none with max_items",
                           LIMIT_ITEM_INPUTS);
    return !form->marker || *form->marker ||
           problem_set(problem, PROBLEM_INVALID, "the string to replace is empty");
}

static bool read_worker_command(struct template *template, const struct bytes *words, bool shell,
                                struct problem *problem)
{
    STRINGS_FOREACH(word, words)
        add_word(template, word);
    if (template->placeholders > 0)
        return problem_set(problem, PROBLEM_INVALID,
                           "a worker reads its items from standard input, so its command takes no "
                           "placeholder; if the braces are plain text, give -I with a text that "
                           "the command lacks");
    bytes_clear(&template->words);
    if (shell)
        shell_command_build(words, &template->words);
    else
        bytes_add(&template->words, words->data, words->size);
    return template->form.max_items <= 0 ||
           problem_set(problem, PROBLEM_INVALID,
                       "a worker takes one item at a time, so leave out --max-items");
}

bool template_read(struct template *template, const struct bytes *words, bool shell,
                   struct problem *problem)
{
    bool omits_item = template->form.omit_item == 1;

    if (!check_form(&template->form, words, problem))
        return false;

    template->values = template->values ? template->values : item_form_values(&template->form);
    if (template->form.is_for_worker)
        return read_worker_command(template, words, shell, problem);
    if (shell)
        add_script(template, words);
    else
        STRINGS_FOREACH(word, words)
            add_word(template, word);
    template->appends_item = template->placeholders == 0;
    if (template->placeholders == 0 && !omits_item && !check_strays(template, problem))
        return false;
    if (!shell && template->placeholders > 0)
        find_script(template);
    if (template->script_at && !read_script(template, shell, problem))
        return false;
    template->appends_item &= !omits_item;
    return true;
}

bool template_fit(struct template *template, const struct bytes *words, bool shell,
                  const struct item *item, struct problem *problem)
{
    if (template->words.size > 0 && template->values == item->more + 1)
        return true;
    template_free(template);
    *template = (struct template){.form = template->form, .values = item->more + 1};
    return template_read(template, words, shell, problem);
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
        AUTO_BYTES struct bytes value = {0}, spelling = {0};

        if (parameter->need == NEED_NOTHING)
            continue;
        placeholder_add_value(&value, parameter->which, item);
        if (need_is_met(parameter->need, bytes_text(&value)))
            continue;
        placeholder_spell(&template->form, parameter->which, &spelling);
        return problem_set(problem, PROBLEM_INVALID, "%.80s is '%.100s', but the script uses it %s",
                           spelling.data, bytes_text(&value), need_explain(parameter->need));
    }
    return true;
}

/* From `word` up to `end`, which may be NULL. */
static void add_words(const struct template *template, const char *word, const char *end,
                      const struct item *item, struct bytes *argv)
{
    for (; word != end; word = strings_next(&template->words, word))
        placeholder_add_words(argv, &template->form, word, item);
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
    placeholder_replace_all(argv, &template->form, name ? name : words->data + template->shell_at,
                            item);
    bytes_add(argv, "", 1);
    ARRAY_FOREACH(parameter, template->script.parameters) {
        placeholder_add_value(argv, parameter->which, item);
        bytes_add(argv, "", 1);
    }
    add_words(template, operands, NULL, item, argv);
}

void template_build(const struct template *template, const struct item *item, struct bytes *argv)
{
    if (template->form.is_for_worker)
        bytes_add(argv, template->words.data, template->words.size);
    else if (template->script_at)
        build_with_script(template, item, argv);
    else
        add_words(template, template->words.data, NULL, item, argv);
    const char *value = item->text;

    for (size_t i = 0; template->appends_item && i <= item->more; i++, value += strlen(value) + 1)
        strings_add(argv, value);
}

size_t template_size_bound(const struct template *template, size_t item_length)
{
    /* A value's share of the prologue, or an ordinal. */
    size_t overhead = template->script_at ? 64 : 20;

    return template->words.size + template->script_at + template->script.text.size +
           (template->placeholders + 1) * (item_length + template->values * overhead) +
           (template->values - 1) *
               (template->repeated_bytes + template->repeated_singles * item_length);
}
