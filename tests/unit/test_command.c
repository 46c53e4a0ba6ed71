#include <stdio.h>

#include "common/memory.h"
#include "common/text.h"
#include "core/command.h"
#include "tests/support/test.h"

/* The argv as one line for a shell. */
static char *build(const char *template, bool shell, const char *item)
{
    AUTO_BYTES struct bytes words = {0}, argv = {0};
    struct bytes line = {0};

    if (shell)
        strings_add(&words, template);
    else
        assert_true(text_split_words(template, &words));
    command_build(&(struct command){&words, shell, item, .ordinal = 7}, &argv);
    STRINGS_FOREACH(word, &argv) {
        bytes_add_text(&line, word == argv.data ? "" : " ");
        text_shell_quote(&line, word);
    }
    return line.data;
}

TEST(placeholders_take_parts_of_the_item)
{
    static const char *const cases[][3] = {
        {"x {} {.} {/} {//} {/.} {#}", "a/b.c/d.tar.gz",
         "x a/b.c/d.tar.gz a/b.c/d.tar d.tar.gz a/b.c d.tar 7"},
        {"x {.} {//}", "b.c/d", "x b.c/d b.c"},
        {"x {//} {/}", "d", "x . d"},
        {"x -v", "a b", "x -v 'a b'"},
        {"x {}{}", "{#}", "x '{#}{#}'"},
        {"x {a} {", "i", "x '{a}' '{' i"},
        {"x", "", "x ''"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_FREE char *line = build(cases[i][0], false, cases[i][1]);

        assert_string_equal(line, cases[i][2]);
    }
}

TEST(an_item_stays_text_however_its_placeholder_is_quoted)
{
    static const char *const scripts[] = {
        "printf %s",
        "printf %s {}",
        "printf %s '{}'",
        "printf %s \"{}\"",
        "printf %s \"$(printf %s {})\"",
        "printf %s \"`printf %s {}`\"",
        ": \\' \"'\"; printf %s {}",
    };
    static const char alphabet[] = "a '\"`$()\\;*&|<>#{}\t\xff";

    for (int round = 0; round < 140; round++) {
        char item[12] = "", output[64] = "";

        for (size_t i = 0; i + 1 < sizeof(item); i++)
            item[i] = alphabet[test_random(sizeof(alphabet) - 1)];
        AUTO_FREE char *line = build(scripts[(size_t)round % LENGTH(scripts)], true, item);
        FILE *shell = popen(line, "r");
        assert_non_null(shell);
        assert_true(fread(output, 1, sizeof(output) - 1, shell) > 0);
        assert_int_equal(pclose(shell), 0);
        assert_string_equal(output, item);
    }
}
