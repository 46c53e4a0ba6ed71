#include "common/shell_word.h"

#include <ctype.h>

#include "common/shell_command.h"

#define NESTING_MAX 64
#define VALUES_MAX 1000 /* more would not fit in the one argument that a script is */
#define USES_MAX 6000
#define WORD_ENDS " \t\n;&|<>()"

static bool ends_in_dollar(const struct bytes *text)
{
    return text->size > 0 && text->data[text->size - 1] == '$';
}

static bool ends_in_base(const struct bytes *text)
{
    const char *end = bytes_text(text) + text->size;

    return text->size > 2 && ((end[-1] == '#' && isdigit((unsigned char)end[-2])) ||
                              (end[-1] == 'x' && end[-2] == '0' && !variable_name_length(end - 3) &&
                               !isdigit((unsigned char)end[-3])));
}

bool placeholder_is_also_variable(struct placeholder which)
{
    return which.part == PLACEHOLDER_ORDINAL || which.position > 0;
}

static void add_reference(struct scan *scan, struct placeholder which, const char *before,
                          const char *after)
{
    *ARRAY_ADD(scan->evaluation.uses) = (struct use){.which = which,
                                                     .substitutions = scan->substitutions,
                                                     .follows_base = ends_in_base(scan->output)};
    bytes_format(scan->output, "%s${" SHELL_ITEM_VARIABLE "%zu}%s", before,
                 script_parameter_index(scan->script, which) + 1, after);
    if (scan->script->parameters.count > VALUES_MAX || scan->evaluation.uses.count > USES_MAX)
        scan_refuse(scan,
                    "it would hold too many values; lower --max-items, or hand them over as in "
                    "sh -c '... \"$@\"' sh {}");
}

/* Outside quotes the values are a word each. Unless those are arguments, the second could become
 * a command, as after v={} or >{}. */
static void add_bare_references(struct scan *scan, struct placeholder which, const char *before,
                                const char *after, bool may_split)
{
    const struct script *script = scan->script;

    for (which.position = placeholder_next_bare(script->form, 0, script->values);
         which.position > 0 && !scan->has_failed;) {
        add_reference(scan, which, before, after);
        which.position = placeholder_next_bare(script->form, which.position, script->values);
        if (which.position > 0 && !may_split)
            scan_refuse(scan, "a placeholder that stands for several values must be an argument by "
                              "itself, or in quotes; {1} is the first value");
        bytes_add(scan->output, " ", which.position > 0);
    }
}

bool scan_take_placeholder(struct scan *scan, const char *before, const char *after)
{
    struct placeholder which;
    size_t length = placeholder_at(scan->script->form, scan->at, &which);
    bool starts_argument = scan->at == scan->argument;

    /* Quoted text may be meant for another shell. */
    if (length == 0 || (placeholder_is_also_variable(which) && ends_in_dollar(scan->output)))
        return false;
    scan->at += length;
    if (placeholder_is_also_variable(which))
        add_reference(scan, which, before, after);
    else
        add_bare_references(scan, which, before, after,
                            *before != '"' || (starts_argument && strchr(WORD_ENDS, *scan->at)));
    return true;
}

void scan_until(struct scan *scan, enum place place, const char *ends)
{
    while (*scan->at && !scan_sees_one_of(scan, ends))
        scan_piece(scan, place);
}

struct span scan_balanced(struct scan *scan, enum place place, const char *pair, const char *closer)
{
    struct span inside = span_begin(scan);

    for (int open = 0; *scan->at && (open > 0 || *scan->at != pair[1]); scan_piece(scan, place))
        open += (*scan->at == pair[0]) - (*scan->at == pair[1]);
    span_end(scan, &inside);
    scan_take_closer(scan, closer);
    return inside;
}

static void scan_single_quotes(struct scan *scan)
{
    while (*scan->at && *scan->at != '\'')
        if (!scan_take_placeholder(scan, "'\"", "\"'"))
            scan_copy(scan, 1);
    scan_take_closer(scan, "'");
}

static void scan_dollar_quotes(struct scan *scan)
{
    while (*scan->at && *scan->at != '\'') {
        if (!scan->is_bash &&
            (scan_sees(scan, "\\'") || placeholder_at(scan->script->form, scan->at, NULL)))
            scan_refuse(scan, "shells differ on $'...'; use bash");
        if (!scan_take_placeholder(scan, "'\"", "\"$'"))
            scan_copy(scan, *scan->at == '\\' ? 2 : 1);
    }
    scan_take_closer(scan, "'");
}

void scan_arithmetic(struct scan *scan, const char *pair, const char *closer)
{
    struct span inside = scan_balanced(scan, IN_ARITHMETIC, pair, closer);

    evaluation_note_arithmetic(&scan->evaluation, &inside);
}

void scan_subscript(struct scan *scan, const char *array)
{
    struct span inside = scan_balanced(scan, IN_WORD, "[]", "]");

    evaluation_note_subscript(&scan->evaluation, array, &inside);
}

static void scan_substitution(struct scan *scan, bool is_enclosed)
{
    scan->substitutions++;
    scan->read_commands(scan, is_enclosed);
    scan->substitutions--;
}

/* What follows the name in ${name...}. */
static void scan_modifier(struct scan *scan, bool is_quoted)
{
    bool is_offset = scan_take(scan, ":") && !scan_sees_one_of(scan, "-=?+");
    bool is_default = scan_sees_one_of(scan, "-=?+"),
         is_split = !is_quoted && scan_sees_one_of(scan, "=/");
    struct span span = span_begin(scan);

    if (is_offset) {
        scan_until(scan, IN_ARITHMETIC, "}");
        evaluation_note_arithmetic(&scan->evaluation, span_end(scan, &span));
        return;
    }
    scan_until(scan, is_quoted && is_default ? IN_QUOTED_DEFAULT : IN_WORD, "}");
    if (is_split)
        evaluation_require(&scan->evaluation, span_end(scan, &span), NEED_PLAIN_WORD);
}

static void scan_variable(struct scan *scan, enum place place)
{
    if (scan_sees_one_of(scan, "#!") && variable_name_length(scan->at + 1))
        scan_copy(scan, 1);
    const char *name = scan->at;

    scan_copy(scan, scan_sees_one_of(scan, "#!@*?$-") ? 1 : strspn(name, "0123456789"));
    scan_copy(scan, variable_name_length(scan->at));
    if (placeholder_at(scan->script->form, scan->at, NULL))
        scan_refuse(scan, "a placeholder is part of a variable's name");
    if (scan_take(scan, "["))
        scan_subscript(scan, name);
    struct span span = span_begin(scan);
    scan_modifier(scan, place != IN_WORD);
    /* In a here-document, dash takes even a quoted pattern as a pattern. */
    if (place == IN_DOCUMENT && !scan->is_bash && *span.text && strchr("#%", *span.text))
        evaluation_require(&scan->evaluation, span_end(scan, &span), NEED_PLAIN_WORD);
    scan_take_closer(scan, "}");
}

static void scan_dollar(struct scan *scan, enum place place)
{
    struct placeholder which;

    if (placeholder_at(scan->script->form, scan->at + 1, &which) &&
        !placeholder_is_also_variable(which)) {
        bytes_add_text(scan->output, "\\");
        scan_copy(scan, 1);
    } else if (scan_take(scan, "$((")) {
        scan_arithmetic(scan, "()", "))");
    } else if (scan_take(scan, "$(")) {
        scan_substitution(scan, true);
    } else if (scan_take(scan, "$[")) {
        scan_arithmetic(scan, "[]", "]");
    } else if (scan_take(scan, "${")) {
        scan_variable(scan, place);
    } else if (place == IN_WORD && scan_take(scan, "$'")) {
        scan_dollar_quotes(scan);
    } else {
        scan_copy(scan, scan_sees(scan, "$$") ? 2 : 1);
    }
}

/* Takes the script between backticks, less one level of backslashes. */
static void read_backticks(struct scan *scan, enum place place, struct bytes *inner)
{
    for (scan->at++; *scan->at && *scan->at != '`'; scan->at++) {
        if (scan_sees(scan, "\\\"") && place != IN_WORD && place != IN_DOUBLE_QUOTES) {
            scan_refuse(scan, "shells differ on \\\" between these backticks; use $(...)");
            return;
        }
        bool joins_lines = scan_sees(scan, "\\\n");

        scan->at += *scan->at == '\\' && scan->at[1] &&
                    strchr(place == IN_WORD ? "\\`$\n" : "\\`$\n\"", scan->at[1]);
        bytes_add(inner, scan->at, !joins_lines);
    }
}

/* Around a placeholder they become $(...), inside which shells agree on what quotes mean. */
static void scan_backticks(struct scan *scan, enum place place)
{
    AUTO_BYTES struct bytes inner = {0}, rewritten = {0};
    struct bytes *output = scan->output;
    struct span span = span_begin(scan);

    read_backticks(scan, place, &inner);
    const char *end = scan->at, *script = bytes_text(&inner);
    scan->at = script;
    scan->output = &rewritten;
    scan_substitution(scan, false);
    scan->at = end;
    scan->output = output;
    if (*end == '`')
        scan->at++;
    else
        scan_refuse(scan, "a closing ` is missing");
    if (span_end(scan, &span)->end_use > span.first_use)
        bytes_format(output, "$( %s%s)", bytes_text(&rewritten),
                     strpbrk(script, "#\n") ? "\n" : "");
    else
        bytes_add(output, span.text, span.length);
}

/* Outside quotes it makes a placeholder plain text. Inside them it is itself text before a brace.
 */
static void scan_backslash(struct scan *scan, enum place place)
{
    bool is_text = place != IN_WORD && placeholder_at(scan->script->form, scan->at + 1, NULL);

    if (place == IN_WORD && !scan->at[1])
        scan_refuse(scan, "it ends in a backslash");
    if (is_text)
        bytes_add_text(scan->output, "\\");
    scan_copy(scan, is_text ? 1 : 2);
}

static void scan_quotes(struct scan *scan, enum place place)
{
    if (scan_take(scan, "\"")) {
        scan_until(scan, IN_DOUBLE_QUOTES, "\"");
        scan_take_closer(scan, "\"");
    } else if (place != IN_QUOTED_DEFAULT && scan_take(scan, "'")) {
        scan_single_quotes(scan);
    } else {
        scan_refuse(scan, "shells differ on a single quote inside \"${...}\"");
    }
}

void scan_piece(struct scan *scan, enum place place)
{
    const char *quote = place == IN_WORD || place == IN_QUOTED_DEFAULT ? "\"" : "";

    if (++scan->nesting > NESTING_MAX || scan->has_failed)
        scan_refuse(scan, "it is nested too deeply");
    else if (scan_sees(scan, "\\"))
        scan_backslash(scan, place);
    else if (scan_sees(scan, "$"))
        scan_dollar(scan, place);
    else if (scan_sees(scan, "`"))
        scan_backticks(scan, place);
    else if (scan_sees_one_of(scan, "'\"") && place != IN_DOUBLE_QUOTES && place != IN_DOCUMENT)
        scan_quotes(scan, place);
    else if (!scan_take_placeholder(scan, quote, quote))
        scan_copy(scan, 1);
    scan->nesting--;
}

/* Bash expands {1..9} before any variable. */
static void check_sequence(struct scan *scan, const struct span *word)
{
    size_t length = placeholder_at(scan->script->form, scan->at, NULL);
    const char *start = scan->at;

    if (length == 0)
        return;
    while (start > word->text && (isalnum((unsigned char)start[-1]) || strchr(".-", start[-1])))
        start--;
    if (start > word->text && start[-1] == '{' &&
        memmem(start, (size_t)(scan->at - start) + strnlen(scan->at, length + 2), "..", 2))
        scan_refuse(scan, "a placeholder is part of a sequence such as {1..9}; use $(seq 1 {})");
}

bool scan_sees_word(const struct scan *scan)
{
    return *scan->at &&
           (!scan_sees_one_of(scan, WORD_ENDS) || scan_sees(scan, "<(") || scan_sees(scan, ">("));
}

static void scan_process_substitution(struct scan *scan)
{
    if (++scan->nesting > NESTING_MAX)
        scan_refuse(scan, "it is nested too deeply");
    else
        scan_substitution(scan, true);
    scan->nesting--;
}

struct span scan_word(struct scan *scan)
{
    struct span word = span_begin(scan);

    while (scan_sees_word(scan)) {
        check_sequence(scan, &word);
        if (scan_take(scan, "<(") || scan_take(scan, ">(")) {
            scan_process_substitution(scan);
        } else if (scan_sees_one_of(scan, "?*+@") && scan->at[1] == '(') {
            scan_copy(scan, 2);
            scan_balanced(scan, IN_WORD, "()", ")");
        } else {
            scan_piece(scan, IN_WORD);
        }
    }
    return *span_end(scan, &word);
}
