#include "api/message.h"

#include <inttypes.h>

#include "common/limits.h"
#include "common/text.h"
#include "common/wire.h"

/* Looks before the parser spends memory and time on every value. */
static bool check_shape(const char *text, size_t size, struct problem *problem)
{
    int64_t depth = 0, values = 0;

    if (size > LIMIT_MESSAGE_BYTES)
        return problem_set(problem, PROBLEM_INVALID, "the message is larger than %d MiB",
                           LIMIT_MESSAGE_BYTES >> 20);
    for (const char *at = text, *end = text + size; at < end; at++) {
        if (*at == '"')
            for (at++; at < end && *at != '"'; at++)
                at += *at == '\\' && at + 1 < end;
        if (at == end)
            break;
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        values += *at == ',' || *at == '{' || *at == '[';
        if (depth > LIMIT_MESSAGE_DEPTH)
            return problem_set(problem, PROBLEM_INVALID, "the message is nested over %d deep",
                               LIMIT_MESSAGE_DEPTH);
    }
    return values <= LIMIT_MESSAGE_VALUES ||
           problem_set(problem, PROBLEM_INVALID, "the message has over %d values",
                       LIMIT_MESSAGE_VALUES);
}

json_t *message_parse(const char *text, size_t size, uint32_t uid, struct known_env *known,
                      struct problem *problem)
{
    json_error_t error;

    if (!check_shape(text, size, problem))
        return NULL;
    json_t *message = known_env_parse(known, uid, text, size, &error);
    if (json_is_string(json_object_get(message, "method")))
        return message;
    problem_set(problem, PROBLEM_INVALID, "the message is not a Varlink call: %s",
                message ? "it names no method" : error.text);
    json_decref(message);
    return NULL;
}

void message_add_reply(struct bytes *output, json_t *parameters, bool continues)
{
    json_auto_t *message =
        json_pack("{s:o}", "parameters", parameters ? parameters : json_object());

    if (continues)
        json_object_set_new(message, "continues", json_true());
    wire_encode(message, output);
}

void message_add_submitted(struct bytes *output, struct range ids, bool existing)
{
    bytes_format(output,
                 "{\"parameters\":{\"first\":%" PRId64 ",\"last\":%" PRId64 ",\"existing\":%s}}%c",
                 ids.first, ids.last, existing ? "true" : "false", '\0');
}

void message_add_error(struct bytes *output, const char *error, json_t *parameters)
{
    json_auto_t *message = json_pack("{s:s,s:o}", "error", error, "parameters", parameters);

    wire_encode(message, output);
}

void message_add_problem(struct bytes *output, const struct problem *problem)
{
    message_add_error(output, problem_error_name(problem->kind),
                      json_pack("{s:o,s:o*}", "message", message_text(problem->message), "position",
                                problem->ordinal ? json_integer(problem->ordinal - 1) : NULL));
}

json_t *message_text(const char *text)
{
    AUTO_BYTES struct bytes escaped = {0};

    text_escape(&escaped, text, strlen(text));
    return json_string_nocheck(bytes_text(&escaped));
}
