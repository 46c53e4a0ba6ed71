#include "common/shell_script.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/shell_command.h"
#include "common/text.h"

#define NESTING_MAX 64
#define VALUES_MAX 1000 /* more would not fit in the one argument that a script is */
#define USES_MAX 6000
#define WORD_ENDS " \t\n;&|<>()"

/* The rules of quoting at some place. */
enum place {
    IN_WORD,
    IN_DOUBLE_QUOTES,
    IN_DOCUMENT,
    IN_QUOTED_DEFAULT, /* "${x:-here}" */
    IN_ARITHMETIC,
};

struct scan {
    const char *at;
    struct bytes *output;
    struct script *script;
    struct evaluation evaluation;
    struct problem *problem;
    bool is_bash, has_failed;
    const char *argument; /* the start of the latest word that may become several */
    int nesting, substitutions;
};

/* A here-document whose body starts on the next line. */
struct document {
    struct bytes delimiter;
    size_t offset, length; /* of the delimiter as written, in the output */
    bool is_quoted, strips_tabs;
};

enum position {
    BEFORE_NAME,
    IN_ARGUMENTS,
    AFTER_COMPOUND,
    BEFORE_IDENTIFIER, /* of a function or a loop */
    AFTER_CASE,
    BEFORE_IN,
    IN_PATTERNS,
};

/* The commands of the script, or of one substitution. */
struct commands {
    enum position position;
    struct call_site site;
    int parentheses;
    ARRAY(struct document) documents;
    const char *last_argument_end; /* NULL unless the last command is a simple one */
};

static void scan_piece(struct scan *scan, enum place place);
static const char *scan_commands(struct scan *scan, bool is_enclosed);

static void refuse(struct scan *scan, const char *cause)
{
    if (!scan->has_failed)
        problem_set(scan->problem, PROBLEM_INVALID, "the script cannot take an item: %s", cause);
    scan->has_failed = true;
    scan->at += strlen(scan->at);
}

static bool sees(const struct scan *scan, const char *text)
{
    return strncmp(scan->at, text, strlen(text)) == 0;
}

static bool sees_one_of(const struct scan *scan, const char *letters)
{
    return *scan->at && strchr(letters, *scan->at);
}

static void copy(struct scan *scan, size_t length)
{
    length = strnlen(scan->at, length);
    bytes_add(scan->output, scan->at, length);
    scan->at += length;
}

static bool take(struct scan *scan, const char *text)
{
    bool is_there = sees(scan, text);

    if (is_there)
        copy(scan, strlen(text));
    return is_there;
}

static void take_closer(struct scan *scan, const char *closer)
{
    if (take(scan, closer))
        return;
    AUTO_FREE char *cause = xformat("a closing %s is missing", closer);
    refuse(scan, cause);
}

static struct span span_begin(const struct scan *scan)
{
    return (struct span){.text = scan->at,
                         .first_use = scan->evaluation.uses.count,
                         .substitutions = scan->substitutions};
}

static const struct span *span_end(const struct scan *scan, struct span *span)
{
    span->length = (size_t)(scan->at - span->text);
    span->end_use = scan->evaluation.uses.count;
    return span;
}

/* Whether it is one of `words`, without quotes. */
static bool span_is(const struct span *span, const char *words)
{
    return text_is_among(span->text, span->length, words);
}

static size_t parameter_index(struct script *script, struct placeholder which)
{
    ARRAY_FOREACH(parameter, script->parameters)
        if (parameter->which.part == which.part && parameter->which.position == which.position)
            return (size_t)(parameter - script->parameters.items);
    *ARRAY_ADD(script->parameters) = (struct script_parameter){.which = which};
    return script->parameters.count - 1;
}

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

/* ${#}, ${1} and ${name} are variables. */
static bool is_variable_after_dollar(struct placeholder which)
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
                 parameter_index(scan->script, which) + 1, after);
    if (scan->script->parameters.count > VALUES_MAX || scan->evaluation.uses.count > USES_MAX)
        refuse(scan, "it would hold too many values; lower --max-items, or hand them over as in "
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
            refuse(scan, "a placeholder that stands for several values must be an argument by "
                         "itself, or in quotes; {1} is the first value");
        bytes_add(scan->output, " ", which.position > 0);
    }
}

static bool take_placeholder(struct scan *scan, const char *before, const char *after)
{
    struct placeholder which;
    size_t length = placeholder_at(scan->script->form, scan->at, &which);
    bool starts_argument = scan->at == scan->argument;

    /* Quoted text may be meant for another shell. */
    if (length == 0 || (is_variable_after_dollar(which) && ends_in_dollar(scan->output)))
        return false;
    scan->at += length;
    if (is_variable_after_dollar(which))
        add_reference(scan, which, before, after);
    else
        add_bare_references(scan, which, before, after,
                            *before != '"' || (starts_argument && strchr(WORD_ENDS, *scan->at)));
    return true;
}

static void scan_until(struct scan *scan, enum place place, const char *ends)
{
    while (*scan->at && !sees_one_of(scan, ends))
        scan_piece(scan, place);
}

/* Up to the bracket of `pair` that has no opener, and then past `closer`. Gives what is inside. */
static struct span scan_balanced(struct scan *scan, enum place place, const char *pair,
                                 const char *closer)
{
    struct span inside = span_begin(scan);

    for (int open = 0; *scan->at && (open > 0 || *scan->at != pair[1]); scan_piece(scan, place))
        open += (*scan->at == pair[0]) - (*scan->at == pair[1]);
    span_end(scan, &inside);
    take_closer(scan, closer);
    return inside;
}

static void scan_single_quotes(struct scan *scan)
{
    while (*scan->at && *scan->at != '\'')
        if (!take_placeholder(scan, "'\"", "\"'"))
            copy(scan, 1);
    take_closer(scan, "'");
}

static void scan_dollar_quotes(struct scan *scan)
{
    while (*scan->at && *scan->at != '\'') {
        if (!scan->is_bash &&
            (sees(scan, "\\'") || placeholder_at(scan->script->form, scan->at, NULL)))
            refuse(scan, "shells differ on $'...'; use bash");
        if (!take_placeholder(scan, "'\"", "\"$'"))
            copy(scan, *scan->at == '\\' ? 2 : 1);
    }
    take_closer(scan, "'");
}

static void scan_arithmetic(struct scan *scan, const char *pair, const char *closer)
{
    struct span inside = scan_balanced(scan, IN_ARITHMETIC, pair, closer);

    evaluation_note_arithmetic(&scan->evaluation, &inside);
}

static void scan_subscript(struct scan *scan, const char *array)
{
    struct span inside = scan_balanced(scan, IN_WORD, "[]", "]");

    evaluation_note_subscript(&scan->evaluation, array, &inside);
}

static void scan_substitution(struct scan *scan, bool is_enclosed)
{
    scan->substitutions++;
    scan_commands(scan, is_enclosed);
    scan->substitutions--;
}

/* What follows the name in ${name...}. */
static void scan_modifier(struct scan *scan, bool is_quoted)
{
    bool is_offset = take(scan, ":") && !sees_one_of(scan, "-=?+");
    bool is_default = sees_one_of(scan, "-=?+"), is_split = !is_quoted && sees_one_of(scan, "=/");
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
    if (sees_one_of(scan, "#!") && variable_name_length(scan->at + 1))
        copy(scan, 1);
    const char *name = scan->at;

    copy(scan, sees_one_of(scan, "#!@*?$-") ? 1 : strspn(name, "0123456789"));
    copy(scan, variable_name_length(scan->at));
    if (placeholder_at(scan->script->form, scan->at, NULL))
        refuse(scan, "a placeholder is part of a variable's name");
    if (take(scan, "["))
        scan_subscript(scan, name);
    struct span span = span_begin(scan);
    scan_modifier(scan, place != IN_WORD);
    /* In a here-document, dash takes even a quoted pattern as a pattern. */
    if (place == IN_DOCUMENT && !scan->is_bash && *span.text && strchr("#%", *span.text))
        evaluation_require(&scan->evaluation, span_end(scan, &span), NEED_PLAIN_WORD);
    take_closer(scan, "}");
}

static void scan_dollar(struct scan *scan, enum place place)
{
    struct placeholder which;

    if (placeholder_at(scan->script->form, scan->at + 1, &which) &&
        !is_variable_after_dollar(which)) {
        bytes_add_text(scan->output, "\\");
        copy(scan, 1);
    } else if (take(scan, "$((")) {
        scan_arithmetic(scan, "()", "))");
    } else if (take(scan, "$(")) {
        scan_substitution(scan, true);
    } else if (take(scan, "$[")) {
        scan_arithmetic(scan, "[]", "]");
    } else if (take(scan, "${")) {
        scan_variable(scan, place);
    } else if (place == IN_WORD && take(scan, "$'")) {
        scan_dollar_quotes(scan);
    } else {
        copy(scan, sees(scan, "$$") ? 2 : 1);
    }
}

/* Takes the script between backticks, less one level of backslashes. */
static void read_backticks(struct scan *scan, enum place place, struct bytes *inner)
{
    for (scan->at++; *scan->at && *scan->at != '`'; scan->at++) {
        if (sees(scan, "\\\"") && place != IN_WORD && place != IN_DOUBLE_QUOTES) {
            refuse(scan, "shells differ on \\\" between these backticks; use $(...)");
            return;
        }
        bool joins_lines = sees(scan, "\\\n");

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
        refuse(scan, "a closing ` is missing");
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
        refuse(scan, "it ends in a backslash");
    if (is_text)
        bytes_add_text(scan->output, "\\");
    copy(scan, is_text ? 1 : 2);
}

static void scan_quotes(struct scan *scan, enum place place)
{
    if (take(scan, "\"")) {
        scan_until(scan, IN_DOUBLE_QUOTES, "\"");
        take_closer(scan, "\"");
    } else if (place != IN_QUOTED_DEFAULT && take(scan, "'")) {
        scan_single_quotes(scan);
    } else {
        refuse(scan, "shells differ on a single quote inside \"${...}\"");
    }
}

/* One character, or all of what it opens. */
static void scan_piece(struct scan *scan, enum place place)
{
    const char *quote = place == IN_WORD || place == IN_QUOTED_DEFAULT ? "\"" : "";

    if (++scan->nesting > NESTING_MAX || scan->has_failed)
        refuse(scan, "it is nested too deeply");
    else if (sees(scan, "\\"))
        scan_backslash(scan, place);
    else if (sees(scan, "$"))
        scan_dollar(scan, place);
    else if (sees(scan, "`"))
        scan_backticks(scan, place);
    else if (sees_one_of(scan, "'\"") && place != IN_DOUBLE_QUOTES && place != IN_DOCUMENT)
        scan_quotes(scan, place);
    else if (!take_placeholder(scan, quote, quote))
        copy(scan, 1);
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
        refuse(scan, "a placeholder is part of a sequence such as {1..9}; use $(seq 1 {})");
}

static bool sees_word(const struct scan *scan)
{
    return *scan->at && (!sees_one_of(scan, WORD_ENDS) || sees(scan, "<(") || sees(scan, ">("));
}

static void scan_process_substitution(struct scan *scan)
{
    if (++scan->nesting > NESTING_MAX)
        refuse(scan, "it is nested too deeply");
    else
        scan_substitution(scan, true);
    scan->nesting--;
}

static struct span scan_word(struct scan *scan)
{
    struct span word = span_begin(scan);

    while (sees_word(scan)) {
        check_sequence(scan, &word);
        if (take(scan, "<(") || take(scan, ">(")) {
            scan_process_substitution(scan);
        } else if (sees_one_of(scan, "?*+@") && scan->at[1] == '(') {
            copy(scan, 2);
            scan_balanced(scan, IN_WORD, "()", ")");
        } else {
            scan_piece(scan, IN_WORD);
        }
    }
    return *span_end(scan, &word);
}

/* Blanks and a comment, but not the end of the line. */
static void skip_blanks(struct scan *scan)
{
    while (take(scan, " ") || take(scan, "\t") || take(scan, "\\\n"))
        continue;
    if (sees(scan, "#"))
        copy(scan, strcspn(scan->at, "\n"));
}

static void scan_array(struct scan *scan, const char *name)
{
    for (skip_blanks(scan); sees_word(scan) || sees(scan, "\n"); skip_blanks(scan)) {
        if (take(scan, "\n"))
            continue;
        if (take(scan, "["))
            scan_subscript(scan, name);
        else
            scan->argument = scan->at;
        scan_word(scan);
    }
    take_closer(scan, ")");
}

/* A word that may be name=, name+=, name[subscript]= or name=(...). Returns whether it is. */
static bool scan_assignment(struct scan *scan, const struct commands *commands, struct span *word)
{
    size_t name = variable_name_length(scan->at);

    *word = span_begin(scan);
    copy(scan, name);
    if (name > 0 && commands->position == BEFORE_NAME && take(scan, "["))
        scan_subscript(scan, word->text);
    bool assigns = name > 0 && (take(scan, "=") || take(scan, "+="));
    if (assigns && take(scan, "("))
        scan_array(scan, commands->site.declares_associative ? NULL : word->text);
    scan_word(scan);
    span_end(scan, word);
    return assigns;
}

static void scan_regular_expression(struct scan *scan)
{
    for (skip_blanks(scan); *scan->at && !sees_one_of(scan, " \t\n;&<>)");) {
        if (take(scan, "("))
            scan_balanced(scan, IN_WORD, "()", ")");
        else
            scan_piece(scan, IN_WORD);
    }
}

/* The rest of [[ ]]. */
static void scan_condition(struct scan *scan, const struct span *opener)
{
    struct call_site site = {.name = *opener, .previous = *opener};

    for (skip_blanks(scan); *scan->at && !span_is(&site.previous, "]]"); skip_blanks(scan)) {
        if (!sees_word(scan)) {
            copy(scan, 1);
            continue;
        }
        struct span word = scan_word(scan);
        evaluation_note_argument(&scan->evaluation, &site, &word);
        if (span_is(&word, "=~"))
            scan_regular_expression(scan);
    }
}

static void scan_delimiter(struct scan *scan, struct commands *commands)
{
    struct document document = {.strips_tabs = take(scan, "-")};

    skip_blanks(scan);
    document.offset = scan->output->size;
    struct span word = scan_word(scan);
    AUTO_FREE char *written = xformat("%.*s", (int)word.length, word.text);
    document.length = word.length;
    document.is_quoted = strpbrk(written, "'\"\\");
    text_split_words(written, &document.delimiter);
    if (word.length == 0 || word.end_use > word.first_use || strpbrk(written, "$`\n"))
        refuse(scan, "a here-document needs a plain word to end it");
    *ARRAY_ADD(commands->documents) = document;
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
        refuse(scan, "a here-document needs a plain word to end it");
        return;
    }
    memset(scan->output->data + document->offset, ' ', document->length);
    memcpy(scan->output->data + document->offset, delimiter, document->delimiter.size - 1);
    while (*scan->at) {
        if (sees_one_of(scan, "\\`$"))
            bytes_add_text(scan->output, "\\");
        if (!take_placeholder(scan, "", ""))
            copy(scan, 1);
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
    copy(scan, body.size);
    scan->at = end;
    copy(scan, strcspn(end, "\n") + 1);
}

static void scan_documents(struct scan *scan, struct commands *commands)
{
    ARRAY_FOREACH(document, commands->documents) {
        scan_document(scan, document);
        bytes_free(&document->delimiter);
    }
    commands->documents.count = 0;
}

static void scan_redirection(struct scan *scan, struct commands *commands)
{
    if (!sees(scan, "<<<") && take(scan, "<<")) {
        scan_delimiter(scan, commands);
        return;
    }
    struct span sign = span_begin(scan);
    if (!take(scan, ">&") && !take(scan, "<&") && !take(scan, ">|") && !take(scan, "<<<"))
        copy(scan, 1);
    span_end(scan, &sign);
    skip_blanks(scan);
    struct span target = scan_word(scan);
    if (span_is(&sign, ">&"))
        evaluation_require(&scan->evaluation, &target, NEED_PLAIN_WORD);
    for (size_t i = target.first_use; i < target.end_use && span_is(&sign, "<"); i++)
        if (scan->evaluation.uses.items[i].substitutions == scan->substitutions)
            scan->evaluation.uses.items[i].is_input_file = true;
}

/* Where the first word of a command leads. */
static enum position position_after(const struct span *word)
{
    if (span_is(word, "if then else elif while until do { ! time coproc command builtin -p --"))
        return BEFORE_NAME;
    if (span_is(word, "fi done esac } [["))
        return AFTER_COMPOUND;
    if (span_is(word, "for function select"))
        return BEFORE_IDENTIFIER;
    return span_is(word, "case") ? AFTER_CASE : IN_ARGUMENTS;
}

static void move_to(struct commands *commands, enum position position)
{
    commands->position = position;
    commands->site = (struct call_site){0};
}

static void note_first_word(struct scan *scan, struct commands *commands, const struct span *word)
{
    move_to(commands, position_after(word));
    commands->site.name = commands->site.previous = *word;
    if (span_is(word, "[["))
        scan_condition(scan, word);
}

static void scan_command_word(struct scan *scan, struct commands *commands)
{
    enum position position = commands->position;
    struct span word;

    scan->argument = position == IN_ARGUMENTS ? scan->at : NULL;
    bool assigns = scan_assignment(scan, commands, &word);

    if (sees_one_of(scan, "<>") && strspn(word.text, "0123456789") == word.length)
        return;
    if (position == IN_ARGUMENTS)
        evaluation_note_argument(&scan->evaluation, &commands->site, &word);
    else if (position == IN_PATTERNS)
        move_to(commands, span_is(&word, "esac") ? AFTER_COMPOUND : IN_PATTERNS);
    else if (position == AFTER_CASE || position == BEFORE_IN)
        move_to(commands, position == AFTER_CASE ? BEFORE_IN : IN_PATTERNS);
    else if (position == BEFORE_IDENTIFIER)
        move_to(commands, BEFORE_NAME);
    else if (assigns)
        evaluation_note_assignment(&scan->evaluation, &word);
    else
        note_first_word(scan, commands, &word);
}

static void scan_parenthesis(struct scan *scan, struct commands *commands)
{
    bool opens = sees(scan, "(");

    if (commands->position == IN_PATTERNS) {
        copy(scan, 1);
        move_to(commands, opens ? IN_PATTERNS : BEFORE_NAME);
    } else if (take(scan, "((")) {
        scan_arithmetic(scan, "()", "))");
        move_to(commands, AFTER_COMPOUND);
    } else {
        copy(scan, 1);
        commands->parentheses += opens ? 1 : -1;
        move_to(commands, opens ? BEFORE_NAME : AFTER_COMPOUND);
    }
}

static void scan_separator(struct scan *scan, struct commands *commands)
{
    bool is_case_syntax = commands->position == BEFORE_IN || commands->position == IN_PATTERNS;

    if (take(scan, ";;") || take(scan, ";&"))
        move_to(commands, IN_PATTERNS);
    else if (take(scan, "\n"))
        scan_documents(scan, commands);
    else if (take(scan, "&&") || take(scan, "|"))
        commands->last_argument_end = NULL;
    else
        copy(scan, 1);
    if (!is_case_syntax && commands->position != IN_PATTERNS)
        move_to(commands, BEFORE_NAME);
}

static void scan_token(struct scan *scan, struct commands *commands)
{
    if (scan->is_bash && sees(scan, "&>"))
        copy(scan, 1);
    if (sees_one_of(scan, "\n;&|")) {
        scan_separator(scan, commands);
        return;
    }
    if (sees_word(scan))
        scan_command_word(scan, commands);
    else if (sees_one_of(scan, "<>"))
        scan_redirection(scan, commands);
    else
        scan_parenthesis(scan, commands);
    commands->last_argument_end = commands->position == IN_ARGUMENTS ? scan->at : NULL;
}

/* Returns where another argument of the last command would go, or NULL. */
static const char *scan_commands(struct scan *scan, bool is_enclosed)
{
    struct commands commands = {0};

    for (skip_blanks(scan); *scan->at && !scan->has_failed; skip_blanks(scan)) {
        if (is_enclosed && sees(scan, ")") && !commands.parentheses &&
            commands.position != IN_PATTERNS)
            break;
        scan_token(scan, &commands);
    }
    if (commands.documents.count > 0)
        refuse(scan, "a here-document has no body");
    if (is_enclosed)
        take_closer(scan, ")");
    ARRAY_FOREACH(document, commands.documents)
        bytes_free(&document->delimiter);
    free(commands.documents.items);
    return commands.last_argument_end;
}

static void collect_needs(struct script *script, const struct evaluation *evaluation)
{
    ARRAY_FOREACH(use, evaluation->uses) {
        size_t index = parameter_index(script, use->which);
        enum need need = evaluation_need(evaluation, use);

        if (need > script->parameters.items[index].need)
            script->parameters.items[index].need = need;
    }
}

/* A marker that is left, as in a comment, reads as it was typed. */
static void restore_marker(struct script *script)
{
    struct bytes text = {0};

    placeholder_decode_marker(script->form, bytes_text(&script->text), &text);
    bytes_free(&script->text);
    script->text = text;
}

static bool rewrite(struct script *script, const char *source, bool is_bash, const char **end,
                    struct problem *problem)
{
    struct scan scan = {.at = source,
                        .output = &script->text,
                        .script = script,
                        .problem = problem,
                        .is_bash = is_bash};

    bytes_clear(&script->text);
    *end = scan_commands(&scan, false);
    collect_needs(script, &scan.evaluation);
    evaluation_free(&scan.evaluation);
    if (script->form->marker)
        restore_marker(script);
    return !scan.has_failed;
}

/* A placeholder in a comment counts, as a way to leave the item out; \{} and ${#} do not. */
static bool mentions_placeholder(const struct item_form *form, const char *source)
{
    struct placeholder which;

    for (const char *at = source; (at = strchr(at, '{')); at++)
        if (placeholder_at(form, at, &which) &&
            (at == source ||
             (at[-1] != '\\' && !(at[-1] == '$' && is_variable_after_dollar(which)))))
            return true;
    return false;
}

/* With a placeholder for each value put in at `end`. */
static char *complete(const struct script *script, const char *source, const char *end)
{
    const struct item_form *form = script->form;
    struct bytes text = {0};

    bytes_format(&text, "%.*s", (int)(end - source), source);
    for (size_t position = 1; position <= strings_count(&form->names) && !form->marker;
         position++) {
        bytes_add_text(&text, " ");
        placeholder_spell(form, (struct placeholder){.position = position}, &text);
    }
    if (form->names.size == 0 || form->marker) {
        bytes_add_text(&text, " ");
        placeholder_encode_marker(form, form->marker ? form->marker : "{}", &text);
    }
    bytes_add_text(&text, end);
    return text.data;
}

bool script_read(struct script *script, const char *source, bool is_bash, bool takes_item,
                 struct problem *problem)
{
    const char *end;

    if (!rewrite(script, source, is_bash, &end, problem))
        return false;
    script->has_placeholder =
        script->parameters.count > 0 || mentions_placeholder(script->form, source);
    if (script->has_placeholder || !takes_item)
        return true;
    script->has_placeholder = true;
    if (!end)
        return problem_set(problem, PROBLEM_INVALID,
                           "the script does not end in a command that could take the item; "
                           "write {} where it belongs");
    AUTO_FREE char *completed = complete(script, source, end);
    return rewrite(script, completed, is_bash, &end, problem);
}

void script_free(struct script *script)
{
    bytes_free(&script->text);
    free(script->parameters.items);
}
