#include "common/shell_script.h"

#include <stdlib.h>

#include "common/shell_grammar.h"
#include "common/shell_word.h"

static void collect_needs(struct script *script, const struct evaluation *evaluation)
{
    ARRAY_FOREACH(use, evaluation->uses) {
        size_t index = script_parameter_index(script, use->which);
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
                        .is_bash = is_bash,
                        .read_commands = scan_commands};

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
             (at[-1] != '\\' && !(at[-1] == '$' && placeholder_is_also_variable(which)))))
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
