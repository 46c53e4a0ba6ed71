/* Reusing an environment never changes what a message says. */
#include "api/known_env.h"
#include "common/memory.h"
#include "tests/support/test.h"

#define CALL(job) "{\"method\":\"m\",\"parameters\":{\"job\":{" job "}}}"

static json_t *parse(struct known_env *known, uint32_t uid, const char *text)
{
    json_error_t expected_error, error;
    json_auto_t *expected = json_loads(text, JSON_REJECT_DUPLICATES, &expected_error);
    json_t *message = known_env_parse(known, uid, text, strlen(text), &error);

    if (expected ? !json_equal(message, expected)
                 : message || strcmp(error.text, expected_error.text) != 0)
        fail_msg("misread: %s", text);
    return message;
}

static const json_t *env_of(const json_t *message)
{
    return json_object_get(json_object_get(json_object_get(message, "parameters"), "job"), "env");
}

TEST(an_environment_is_parsed_once_for_its_user)
{
    struct known_env known = {0};
    json_auto_t *first = parse(&known, 1, CALL("\"argv\":[\"a\"],\"env\":[\"A=1\"]"));
    json_auto_t *second = parse(&known, 1, CALL("\"env\":[\"A=1\"],\"argv\":[\"b\"]"));
    json_auto_t *others = parse(&known, 2, CALL("\"env\":[\"A=1\"]"));

    assert_ptr_equal(env_of(first), env_of(second));
    assert_ptr_not_equal(env_of(first), env_of(others));
    known_env_free(&known);
}

TEST(every_message_reads_the_same_after_every_other)
{
    static const char *const messages[] = {
        CALL("\"env\":[\"A=1\"]"),
        CALL("\"env\":[\"A=1\",\"B=]\"]"),
        CALL("\"env\":[\"A=2\"],\"set_env\":[\"A=1\"]"),
        CALL("\"env\":[\"A=\xc3\xa9\\n\",{\"base64\":\"/w==\"}],\"nice\":1"),
        CALL("\"env\":[]"),
        CALL("\"env\":[\"A=1\"]0"),
        CALL("\"env\":[\"A=1\"],\"env\":[\"A=1\"]"),
        CALL("\"env\":[{\"a\":1,\"a\":2}]"),
        CALL("\"x\\\"env\":[\"A=1\"],\"env\":[\"B=1\"]"),
        CALL("\"x\\\"env\":[\"A=1\"],\"env\":987654321"),
        CALL("\"label\":\"\\\"env\":[\"A=1\"]\""),
        "{\"parameters\":{\"jobs\":[{\"env\":[\"A=1\"]}],\"job\":{\"env\":[\"B=1\"]}}}",
        "{\"parameters\":{\"job\":{\"env\":[\"A=1\"",
        "{\"parameters\":{\"job\":{\"env\":[\"A=1\"]",
    };
    struct known_env known = {0};

    for (size_t i = 0; i < LENGTH(messages) * LENGTH(messages); i++) {
        json_decref(parse(&known, 1, messages[i / LENGTH(messages)]));
        json_decref(parse(&known, 1, messages[i % LENGTH(messages)]));
    }
    known_env_free(&known);
}
