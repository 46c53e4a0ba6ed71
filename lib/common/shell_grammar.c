#include "common/shell_grammar.h"

#include "common/shell_document.h"
#include "common/shell_word.h"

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
    struct documents documents;
    const char *last_argument_end; /* NULL unless the last command is a simple one */
};

static void scan_array(struct scan *scan, const char *name)
{
    for (scan_skip_blanks(scan); scan_sees_word(scan) || scan_sees(scan, "\n");
         scan_skip_blanks(scan)) {
        if (scan_take(scan, "\n"))
            continue;
        if (scan_take(scan, "["))
            scan_subscript(scan, name);
        else
            scan->argument = scan->at;
        scan_word(scan);
    }
    scan_take_closer(scan, ")");
}

/* A word that may be name=, name+=, name[subscript]= or name=(...). Returns whether it is. */
static bool scan_assignment(struct scan *scan, const struct commands *commands, struct span *word)
{
    size_t name = variable_name_length(scan->at);

    *word = span_begin(scan);
    scan_copy(scan, name);
    if (name > 0 && commands->position == BEFORE_NAME && scan_take(scan, "["))
        scan_subscript(scan, word->text);
    bool assigns = name > 0 && (scan_take(scan, "=") || scan_take(scan, "+="));
    if (assigns && scan_take(scan, "("))
        scan_array(scan, commands->site.declares_associative ? NULL : word->text);
    scan_word(scan);
    span_end(scan, word);
    return assigns;
}

static void scan_regular_expression(struct scan *scan)
{
    for (scan_skip_blanks(scan); *scan->at && !scan_sees_one_of(scan, " \t\n;&<>)");) {
        if (scan_take(scan, "("))
            scan_balanced(scan, IN_WORD, "()", ")");
        else
            scan_piece(scan, IN_WORD);
    }
}

/* The rest of [[ ]]. */
static void scan_condition(struct scan *scan, const struct span *opener)
{
    struct call_site site = {.name = *opener, .previous = *opener};

    for (scan_skip_blanks(scan); *scan->at && !span_is(&site.previous, "]]");
         scan_skip_blanks(scan)) {
        if (!scan_sees_word(scan)) {
            scan_copy(scan, 1);
            continue;
        }
        struct span word = scan_word(scan);
        evaluation_note_argument(&scan->evaluation, &site, &word);
        if (span_is(&word, "=~"))
            scan_regular_expression(scan);
    }
}

static void scan_redirection(struct scan *scan, struct commands *commands)
{
    if (!scan_sees(scan, "<<<") && scan_take(scan, "<<")) {
        scan_delimiter(scan, &commands->documents);
        return;
    }
    struct span sign = span_begin(scan);
    if (!scan_take(scan, ">&") && !scan_take(scan, "<&") && !scan_take(scan, ">|") &&
        !scan_take(scan, "<<<"))
        scan_copy(scan, 1);
    span_end(scan, &sign);
    scan_skip_blanks(scan);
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

    if (scan_sees_one_of(scan, "<>") && strspn(word.text, "0123456789") == word.length)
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
    bool opens = scan_sees(scan, "(");

    if (commands->position == IN_PATTERNS) {
        scan_copy(scan, 1);
        move_to(commands, opens ? IN_PATTERNS : BEFORE_NAME);
    } else if (scan_take(scan, "((")) {
        scan_arithmetic(scan, "()", "))");
        move_to(commands, AFTER_COMPOUND);
    } else {
        scan_copy(scan, 1);
        commands->parentheses += opens ? 1 : -1;
        move_to(commands, opens ? BEFORE_NAME : AFTER_COMPOUND);
    }
}

static void scan_separator(struct scan *scan, struct commands *commands)
{
    bool is_case_syntax = commands->position == BEFORE_IN || commands->position == IN_PATTERNS;

    if (scan_take(scan, ";;") || scan_take(scan, ";&"))
        move_to(commands, IN_PATTERNS);
    else if (scan_take(scan, "\n"))
        scan_documents(scan, &commands->documents);
    else if (scan_take(scan, "&&") || scan_take(scan, "|"))
        commands->last_argument_end = NULL;
    else
        scan_copy(scan, 1);
    if (!is_case_syntax && commands->position != IN_PATTERNS)
        move_to(commands, BEFORE_NAME);
}

static void scan_token(struct scan *scan, struct commands *commands)
{
    if (scan->is_bash && scan_sees(scan, "&>"))
        scan_copy(scan, 1);
    if (scan_sees_one_of(scan, "\n;&|")) {
        scan_separator(scan, commands);
        return;
    }
    if (scan_sees_word(scan))
        scan_command_word(scan, commands);
    else if (scan_sees_one_of(scan, "<>"))
        scan_redirection(scan, commands);
    else
        scan_parenthesis(scan, commands);
    commands->last_argument_end = commands->position == IN_ARGUMENTS ? scan->at : NULL;
}

const char *scan_commands(struct scan *scan, bool is_enclosed)
{
    struct commands commands = {0};

    for (scan_skip_blanks(scan); *scan->at && !scan->has_failed; scan_skip_blanks(scan)) {
        if (is_enclosed && scan_sees(scan, ")") && !commands.parentheses &&
            commands.position != IN_PATTERNS)
            break;
        scan_token(scan, &commands);
    }
    if (commands.documents.list.count > 0)
        scan_refuse(scan, "a here-document has no body");
    if (is_enclosed)
        scan_take_closer(scan, ")");
    documents_free(&commands.documents);
    return commands.last_argument_end;
}
