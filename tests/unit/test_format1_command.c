/* Jobs that version 0.1 stored get the argv that it gave them. */
#include "common/memory.h"
#include "common/text.h"
#include "tests/support/test.h"
#include "upgrade/format1_command.h"

TEST(the_shell_and_the_expansion_are_those_of_the_release)
{
    static const struct {
        const char *words;
        bool shell;
        const char *item, *argv;
    } cases[] = {
        {"echo {}", true, NULL, "/bin/sh -c 'echo {}'"},
        {"echo {} {#} $1", true, "a b", "/bin/sh -c 'echo \"$1\" \"$2\" $1' sh 'a b' 7"},
        {"echo;", true, "a", "/bin/sh -c 'echo; \"$1\"' sh a"},
        {"sh -c 'ls {.} {1}'", false, "*.c", "sh -c 'ls * {1}'"},
        {"ls", false, "a", "ls a"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_BYTES struct bytes words = {0}, argv = {0}, expected = {0};
        struct item item = {cases[i].item, 7, 0};

        assert_true(text_split_words(cases[i].words, &words));
        assert_true(text_split_words(cases[i].argv, &expected));
        format1_command_build(&words, cases[i].shell, item.text ? &item : NULL, &argv);
        assert_true(bytes_equal(&argv, &expected));
    }
}
