#include "api/known_env.h"

#define KEY "\"env\":"
/* JSON has one way to write an integer, so a message without this text has no such value. */
#define STAND_IN 987654321
#define STAND_IN_TEXT "987654321"
/* Longer messages are mostly something else. */
#define MESSAGE_BYTES_MAX (64 << 10)

void known_env_free(struct known_env *known)
{
    bytes_free(&known->text);
    json_decref(known->list);
    known->list = NULL;
}

static json_t *job_of(const json_t *message)
{
    return json_object_get(json_object_get(message, "parameters"), "job");
}

/* Makes the list with which `text` begins the known one. False if that is not valid. */
static bool learn(struct known_env *known, uint32_t uid, const char *text, size_t size)
{
    json_error_t end;

    if (known->list && known->uid == uid && size >= known->text.size &&
        memcmp(text, known->text.data, known->text.size) == 0)
        return true;
    known_env_free(known);
    known->uid = uid;
    known->list = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, &end);
    if (known->list)
        bytes_add(&known->text, text, (size_t)end.position);
    return known->list != NULL;
}

/* Parses the message with a stand-in for the list. NULL unless that turns up as the job's `env`. */
static json_t *parse_around(const struct known_env *known, const char *text, size_t size,
                            const char *list)
{
    AUTO_BYTES struct bytes rest = {0};
    const char *after = list + known->text.size;

    bytes_add(&rest, text, (size_t)(list - text));
    bytes_add_text(&rest, STAND_IN_TEXT " ");
    bytes_add(&rest, after, (size_t)(text + size - after));
    json_auto_t *message = json_loadb(rest.data, rest.size, JSON_REJECT_DUPLICATES, NULL);
    json_t *job = job_of(message);

    if (json_integer_value(json_object_get(job, "env")) != STAND_IN)
        return NULL;
    json_object_set(job, "env", known->list);
    return json_incref(message);
}

json_t *known_env_parse(struct known_env *known, uint32_t uid, const char *text, size_t size,
                        json_error_t *error)
{
    bool is_suited =
        size <= MESSAGE_BYTES_MAX && !memmem(text, size, STAND_IN_TEXT, strlen(STAND_IN_TEXT));
    const char *key = is_suited ? memmem(text, size, KEY "[", strlen(KEY "[")) : NULL;
    const char *list = key ? key + strlen(KEY) : NULL;
    json_t *message = list && learn(known, uid, list, (size_t)(text + size - list))
                          ? parse_around(known, text, size, list)
                          : NULL;

    return message ? message : json_loadb(text, size, JSON_REJECT_DUPLICATES, error);
}
