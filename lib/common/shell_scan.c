#include "common/shell_scan.h"

#include "common/text.h"

void scan_refuse(struct scan *scan, const char *cause)
{
    if (!scan->has_failed)
        problem_set(scan->problem, PROBLEM_INVALID, "the script cannot take an item: %s", cause);
    scan->has_failed = true;
    scan->at += strlen(scan->at);
}

bool scan_sees(const struct scan *scan, const char *text)
{
    return strncmp(scan->at, text, strlen(text)) == 0;
}

bool scan_sees_one_of(const struct scan *scan, const char *letters)
{
    return *scan->at && strchr(letters, *scan->at);
}

void scan_copy(struct scan *scan, size_t length)
{
    length = strnlen(scan->at, length);
    bytes_add(scan->output, scan->at, length);
    scan->at += length;
}

bool scan_take(struct scan *scan, const char *text)
{
    bool is_there = scan_sees(scan, text);

    if (is_there)
        scan_copy(scan, strlen(text));
    return is_there;
}

void scan_take_closer(struct scan *scan, const char *closer)
{
    if (scan_take(scan, closer))
        return;
    AUTO_FREE char *cause = xformat("a closing %s is missing", closer);
    scan_refuse(scan, cause);
}

struct span span_begin(const struct scan *scan)
{
    return (struct span){.text = scan->at,
                         .first_use = scan->evaluation.uses.count,
                         .substitutions = scan->substitutions};
}

const struct span *span_end(const struct scan *scan, struct span *span)
{
    span->length = (size_t)(scan->at - span->text);
    span->end_use = scan->evaluation.uses.count;
    return span;
}

bool span_is(const struct span *span, const char *words)
{
    return text_is_among(span->text, span->length, words);
}

size_t script_parameter_index(struct script *script, struct placeholder which)
{
    ARRAY_FOREACH(parameter, script->parameters)
        if (parameter->which.part == which.part && parameter->which.position == which.position)
            return (size_t)(parameter - script->parameters.items);
    *ARRAY_ADD(script->parameters) = (struct script_parameter){.which = which};
    return script->parameters.count - 1;
}

void scan_skip_blanks(struct scan *scan)
{
    while (scan_take(scan, " ") || scan_take(scan, "\t") || scan_take(scan, "\\\n"))
        continue;
    if (scan_sees(scan, "#"))
        scan_copy(scan, strcspn(scan->at, "\n"));
}
