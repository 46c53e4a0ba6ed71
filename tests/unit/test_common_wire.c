#include "common/memory.h"
#include "common/wire.h"
#include "tests/support/test.h"

static void expect_form(const char *data, size_t size, const char *expected)
{
    AUTO_BYTES struct bytes text = {0};
    json_t *message = json_pack("[o]", wire_from_bytes(data, size));

    wire_encode(message, &text);
    json_decref(message);
    assert_string_equal(text.data, expected);
    assert_int_equal(text.size, strlen(expected) + 1);
}

TEST(text_travels_as_a_string_and_other_bytes_as_base64)
{
    expect_form("", 0, "[\"\"]");
    expect_form("é\n", 3, "[\"é\\n\"]");
    expect_form("\xff", 1, "[{\"base64\":\"/w==\"}]");
    expect_form("a\0", 2, "[{\"base64\":\"YQA=\"}]");
    expect_form("\xfb\xef\xbe", 3, "[{\"base64\":\"++++\"}]");
}

TEST(a_list_of_strings_refuses_other_values_and_nul)
{
    static const char *const cases[] = {
        "{}",
        "[1]",
        "[null]",
        "[{}]",
        "[{\"base64\":1}]",
        "[{\"base64\":\"!!!!\"}]",
        "[{\"base64\":\"Y\"}]",
        "[{\"base64\":\"YQ==YQ==\"}]",
        "[{\"base64\":\"YQ==\",\"more\":1}]",
        "[\"fine\",{\"base64\":\"YQA=\"}]",
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_BYTES struct bytes list = {0};
        json_t *value = json_loads(cases[i], 0, NULL);

        assert_non_null(value);
        if (wire_to_strings(value, &list))
            test_fail(HERE, "%s was accepted", cases[i]);
        json_decref(value);
    }
}

static json_t *through_text(json_t *message)
{
    AUTO_BYTES struct bytes text = {0};

    wire_encode(message, &text);
    json_decref(message);
    return json_loads(text.data, 0, NULL);
}

TEST(any_bytes_and_any_list_come_back_exactly)
{
    for (int round = 0; round < 10000; round++) {
        AUTO_BYTES struct bytes sent = {0};
        AUTO_BYTES struct bytes received = {0};
        uint64_t highest = test_random(2) ? 128 : 256;

        for (uint64_t left = test_random(40); left > 0; left--)
            *bytes_extend(&sent, 1) = (char)(test_random(16) ? test_random(highest) : 0);
        json_t *message = through_text(json_pack("[o]", wire_from_bytes(sent.data, sent.size)));
        assert_true(wire_to_bytes(json_array_get(message, 0), &received));
        assert_true(bytes_equal(&sent, &received));
        json_decref(message);

        bytes_add(&sent, "", 1);
        bytes_clear(&received);
        message = through_text(wire_from_strings(&sent));
        assert_true(wire_to_strings(message, &received));
        assert_true(bytes_equal(&sent, &received));
        json_decref(message);
    }
}
