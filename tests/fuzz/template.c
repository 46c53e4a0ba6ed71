/* Command templates. The input's first line is the item, and each further line a word. */
#include "core/command.h"
#include "tests/fuzz/fuzz.h"

static struct bytes build(const struct bytes *words, const char *item, bool shell)
{
    struct bytes argv = {0};

    command_build(&(struct command){.words = words, .shell = shell, .item = item, .ordinal = 7},
                  &argv);
    require(argv.size > 0 && argv.data[argv.size - 1] == '\0');
    return argv;
}

/* No item splits a word. */
static void check_words(const struct bytes *words, const char *item)
{
    AUTO_BYTES struct bytes argv = build(words, item, false);

    require(strings_count(&argv) - strings_count(words) <= 1);
}

/* No item becomes code: the script is the same for each. */
static void check_script(const struct bytes *words, const char *item)
{
    const size_t script = sizeof("/bin/sh") + sizeof("-c");
    AUTO_BYTES struct bytes argv = build(words, item, true);
    AUTO_BYTES struct bytes other = build(words, "x", true);

    require(strcmp(argv.data + script, other.data + script) == 0);
    require(strings_count(&argv) == strings_count(&other));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    AUTO_BYTES struct bytes words = {0};
    char *rest = text;
    const char *item = strsep(&rest, "\n");

    while (rest)
        strings_add(&words, strsep(&rest, "\n"));
    if (words.size > 0) {
        check_words(&words, item);
        check_script(&words, item);
    }
    return 0;
}
