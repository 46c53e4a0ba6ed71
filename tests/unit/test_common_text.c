#include <iconv.h>
#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"
#include "tests/support/test.h"

TEST(integers_are_whole_and_in_range)
{
    static const char *const refused[] = {"",    " 1", "1 ", "1x",  "1.0",
                                          "0x1", "-",  "11", "-11", "99999999999999999999"};
    int64_t value;

    assert_true(text_to_integer("010", -10, 10, &value));
    assert_int_equal(value, 10);
    assert_true(text_to_integer("-10", -10, 10, &value));
    for (size_t i = 0; i < LENGTH(refused); i++)
        assert_false(text_to_integer(refused[i], -10, 10, &value));
    assert_int_equal(value, -10);
}

static int64_t size_of(const char *text)
{
    int64_t size;

    return text_to_size(text, &size) ? size : -1;
}

TEST(sizes_count_in_powers_of_1024)
{
    static const char *const refused[] = {"", "K", "-1", "1X", "1iB", "1KK", "9000000T"};

    assert_int_equal(size_of("12"), 12);
    assert_int_equal(size_of("12B"), 12);
    assert_int_equal(size_of("2k"), 2048);
    assert_int_equal(size_of("1.5k"), 1536);
    assert_int_equal(size_of("10 MiB"), 10 << 20);
    assert_int_equal(size_of("3TB"), INT64_C(3) << 40);
    for (size_t i = 0; i < LENGTH(refused); i++)
        assert_int_equal(size_of(refused[i]), -1);
}

TEST(words_split_as_in_a_shell)
{
    static const char expected[] = "a\0b c\0d\"e\0f g\0\0$x\\y";
    AUTO_BYTES struct bytes words = {0};

    assert_true(text_split_words("  a\t'b c' \"d\\\"e\" f\\ g '' '$x\\y' ", &words));
    assert_int_equal(words.size, sizeof(expected));
    assert_memory_equal(words.data, expected, sizeof(expected));
    assert_false(text_split_words("a 'b", &words));
    assert_false(text_split_words("a \"b\\\"", &words));
}

static void expect_escaped(const char *text, const char *expected)
{
    AUTO_BYTES struct bytes shown = {0};

    text_escape(&shown, text, strlen(text));
    assert_string_equal(bytes_text(&shown), expected);
}

TEST(escaping_disarms_a_terminal_and_keeps_other_text)
{
    expect_escaped("naïve 日本", "naïve 日本");
    expect_escaped("a\nb\tc\r", "a\\nb\\tc\\x0d");
    expect_escaped("\033[2J", "\\x1b[2J");
    expect_escaped("\xff\xc2\x9b", "\\xff\\xc2\\x9b");
    expect_escaped("\xe2\x80\xa8", "\\xe2\\x80\\xa8");
}

/* Mostly bytes that mean something to a shell or to UTF-8. */
static void add_random_word(struct bytes *word)
{
    static const char tricky[] =
        " '\"\\$`*~#=;\n\033a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4";

    for (uint64_t left = test_random(7); left > 0; left--) {
        uint8_t byte = test_random(8) ? (uint8_t)tricky[test_random(sizeof(tricky) - 1)]
                                      : (uint8_t)(1 + test_random(255));

        bytes_add(word, &byte, 1);
    }
}

TEST(utf8_is_judged_as_iconv_does_and_escaped_text_is_always_clean)
{
    iconv_t converter = iconv_open("UTF-16", "UTF-8");

    for (int round = 0; round < 50000; round++) {
        AUTO_BYTES struct bytes word = {0};
        AUTO_BYTES struct bytes shown = {0};

        add_random_word(&word);
        char wide[64], *output = wide, *input = word.data;
        size_t room = sizeof(wide), left = word.size;
        bool valid = iconv(converter, &input, &left, &output, &room) != (size_t)-1;

        assert_int_equal(text_is_utf8(word.data, word.size), valid);
        text_escape(&shown, word.data, word.size);
        assert_true(text_is_utf8(shown.data, shown.size));
        for (size_t i = 0; i < shown.size; i++)
            assert_true((uint8_t)shown.data[i] >= ' ' && shown.data[i] != 0x7f);
    }
    iconv_close(converter);
}

TEST(a_real_shell_reads_quoted_words_back)
{
    AUTO_BYTES struct bytes words = {0};
    AUTO_BYTES struct bytes command = {0};
    char printed[16384];

    bytes_add_text(&command, "printf '%s\\0'");
    for (int round = 0; round < 2000; round++) {
        AUTO_BYTES struct bytes word = {0};

        add_random_word(&word);
        strings_add(&words, bytes_text(&word));
        bytes_add_text(&command, " ");
        text_shell_quote(&command, bytes_text(&word));
    }
    FILE *shell = popen(command.data, "r");
    assert_int_equal(fread(printed, 1, sizeof(printed), shell), words.size);
    assert_int_equal(pclose(shell), 0);
    assert_memory_equal(printed, words.data, words.size);
}
