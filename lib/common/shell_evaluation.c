#include "common/shell_evaluation.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/text.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
/* Longer names and words are not compared in full, so the work stays linear in the script. */
#define NAME_COMPARED_MAX 64
#define QUOTED_WORD_MAX 32

void evaluation_free(struct evaluation *evaluation)
{
    ARRAY_FOREACH(use, evaluation->uses)
        free(use->variable);
    free(evaluation->uses.items);
    json_decref(evaluation->needs);
    json_decref(evaluation->associatives);
}

/* Whether it is one of `words`, with or without quotes. */
static bool span_spells(const struct span *span, const char *words)
{
    char bare[QUOTED_WORD_MAX];
    size_t length = 0;

    if (span->length > sizeof(bare))
        return false;
    for (size_t at = 0; at < span->length; at++)
        if (!strchr("'\"\\", span->text[at]))
            bare[length++] = span->text[at];
    return text_is_among(bare, length, words);
}

static bool span_has(const struct span *span, char letter)
{
    return memchr(span->text, letter, span->length) != NULL;
}

size_t variable_name_length(const char *text)
{
    return isdigit((unsigned char)*text) ? 0 : strspn(text, LETTERS DIGITS "_");
}

static size_t key_length(const char *name)
{
    size_t length = 0;

    while (length < NAME_COMPARED_MAX &&
           (isalnum((unsigned char)name[length]) || name[length] == '_'))
        length++;
    return length;
}

static enum need need_of_name(const json_t *names, const char *name)
{
    return (enum need)json_integer_value(json_object_getn(names, name, key_length(name)));
}

static void require_of_name(json_t **names, const char *name, enum need need)
{
    if (!*names)
        *names = json_object();
    if (need > need_of_name(*names, name))
        json_object_setn_new(*names, name, key_length(name), json_integer(need));
}

void evaluation_require(struct evaluation *evaluation, const struct span *span, enum need need)
{
    for (size_t i = span->first_use; i < span->end_use; i++) {
        struct use *use = &evaluation->uses.items[i];
        enum need own = need == NEED_NUMBER && use->follows_base ? NEED_DIGITS : need;

        if (!use->is_input_file && own > use->need)
            use->need = own;
    }
}

static const char *skip_substitution(const char *at, const char *end)
{
    for (int open = 0; ++at < end && (open += (*at == '(') - (*at == ')')) > 0;)
        continue;
    return at;
}

/* The value of a variable is evaluated too, but not its length or what a command makes of it. */
static void note_variables(struct evaluation *evaluation, const struct span *span)
{
    enum need need = NEED_NUMBER;

    for (const char *at = span->text, *end = at + span->length; at < end;) {
        size_t length = variable_name_length(at);

        if (length > 0)
            require_of_name(&evaluation->needs, at, need);
        if (!strchr("${", *at))
            need = *at == '#' ? NEED_DIGITS : NEED_NUMBER;
        if (strncmp(at, "${#", 3) == 0)
            at += 3 + variable_name_length(at + 3);
        else if (strncmp(at, "$(", 2) == 0)
            at = skip_substitution(at, end);
        else
            at += length ? length : 1;
    }
}

void evaluation_note_arithmetic(struct evaluation *evaluation, const struct span *span)
{
    evaluation_require(evaluation, span, NEED_NUMBER);
    note_variables(evaluation, span);
}

void evaluation_note_subscript(struct evaluation *evaluation, const char *array,
                               const struct span *subscript)
{
    if (!array || need_of_name(evaluation->associatives, array))
        evaluation_require(evaluation, subscript, NEED_PLAIN_WORD);
    else
        evaluation_note_arithmetic(evaluation, subscript);
}

void evaluation_note_assignment(struct evaluation *evaluation, const struct span *word)
{
    const char *name = word->text + strspn(word->text, "'\"");

    for (size_t i = word->first_use; i < word->end_use; i++) {
        struct use *use = &evaluation->uses.items[i];

        if (use->substitutions == word->substitutions && !use->variable)
            use->variable = xformat("%.*s", (int)key_length(name), name);
    }
}

/* A word that a builtin takes as a variable's name, subscript and all. */
static void note_name(struct evaluation *evaluation, const struct span *word)
{
    evaluation_require(evaluation, word, span_has(word, '[') ? NEED_NUMBER : NEED_PLAIN_WORD);
}

static void note_declared(struct evaluation *evaluation, const struct call_site *site,
                          const struct span *word)
{
    const char *name = word->text + strspn(word->text, "'\"");
    const char *rest = name + variable_name_length(name);
    const char *value = rest + strspn(rest, "+") + (*rest != '\0');
    bool is_list = *value == '(' && name == word->text;

    if (site->declares_associative)
        require_of_name(&evaluation->associatives, name, NEED_PLAIN_WORD);
    if (site->declares_integer)
        evaluation_note_arithmetic(evaluation, word);
    else if ((value[-1] != '=' && !span_spells(&site->name, "export")) ||
             (site->declares_indirect && !is_list))
        note_name(evaluation, word);
    evaluation_note_assignment(evaluation, word);
}

static void note_declaration(struct evaluation *evaluation, struct call_site *site,
                             const struct span *word)
{
    if (*word->text != '-') {
        note_declared(evaluation, site, word);
        return;
    }
    site->declares_integer |= span_has(word, 'i');
    site->declares_associative |= span_has(word, 'A');
    site->declares_indirect |= span_has(word, 'a') || span_has(word, 'A') || span_has(word, 'n');
}

static bool compares_numbers(const struct span *word)
{
    return span_spells(word, "-eq -ne -lt -le -gt -ge");
}

static bool takes_name(const struct call_site *site)
{
    if (span_spells(&site->name, "printf test [ [["))
        return span_spells(&site->previous, "-v");
    if (span_spells(&site->name, "wait"))
        return span_spells(&site->previous, "-p");
    return span_spells(&site->name, "read unset mapfile readarray");
}

void evaluation_note_argument(struct evaluation *evaluation, struct call_site *site,
                              const struct span *word)
{
    bool is_condition = span_spells(&site->name, "[[");

    if (is_condition && compares_numbers(word))
        evaluation_note_arithmetic(evaluation, &site->previous);
    else if (span_spells(&site->name, "let") || (is_condition && compares_numbers(&site->previous)))
        evaluation_note_arithmetic(evaluation, word);
    else if (span_spells(&site->name, "declare typeset local readonly export"))
        note_declaration(evaluation, site, word);
    else if (span_spells(&site->name, "trap alias compgen"))
        evaluation_require(evaluation, word, NEED_PLAIN_WORD);
    else if (takes_name(site))
        note_name(evaluation, word);
    site->previous = *word;
}

enum need evaluation_need(const struct evaluation *evaluation, const struct use *use)
{
    if (!use->variable)
        return use->need;
    struct span name = {.text = use->variable, .length = strlen(use->variable)};
    enum need need = span_spells(&name, "RANDOM SRANDOM SECONDS OPTIND HISTCMD")
                         ? NEED_NUMBER
                         : need_of_name(evaluation->needs, use->variable);

    return need > use->need ? need : use->need;
}

/* A leading zero would make it octal. */
static bool is_decimal(const char *value)
{
    const char *digits = value + (*value == '-' || *value == '+');
    int64_t number;

    return text_to_integer(value, INT64_MIN, INT64_MAX, &number) && (*digits != '0' || !digits[1]);
}

bool need_is_met(enum need need, const char *value)
{
    if (need == NEED_NUMBER)
        return is_decimal(value);
    if (need == NEED_DIGITS)
        return *value && !value[strspn(value, DIGITS LETTERS)];
    return need == NEED_NOTHING || text_is_shell_word(value);
}

const char *need_explain(enum need need)
{
    if (need == NEED_NUMBER)
        return "in arithmetic, which takes only a whole number without leading zeros";
    if (need == NEED_DIGITS)
        return "in arithmetic, as the digits of a number";
    return "where the shell reads it a second time, which is safe only for a plain word";
}
