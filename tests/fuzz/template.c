/* Command templates. The input's first line is the item. The rest is a script, and each of its
 * lines is a word. */
#include "common/template.h"
#include "common/shell_command.h"
#include "tests/fuzz/fuzz.h"
#include "upgrade/format1_command.h"

static struct bytes build(const struct template *template, const char *item)
{
    AUTO_BYTES struct bytes description = {0};
    struct bytes argv = {0};
    struct problem problem;

    template_check(template, &(struct item){item, 7, 0}, &problem);
    template_build(template, &(struct item){item, 7, 0}, &argv);
    require(argv.size > 0 && argv.data[argv.size - 1] == '\0');
    require(argv.size <= template_size_bound(template, strlen(item)));
    shell_command_describe(&argv, &description);
    return argv;
}

/* No item splits a word, or becomes code: the script is the same for each. */
static void check(const struct bytes *words, bool shell, const char *item)
{
    AUTO_TEMPLATE struct template template = {0};
    AUTO_BYTES struct bytes old = {0};
    struct problem problem;

    format1_command_build(words, shell, &(struct item){item, 7, 0}, &old);
    if (!template_read(&template, words, shell, &problem))
        return;
    AUTO_BYTES struct bytes argv = build(&template, item), other = build(&template, "x");
    size_t script = template.script_at;

    require(strings_count(&argv) == strings_count(&other));
    require(!shell || !script || strcmp(argv.data + script, other.data + script) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    AUTO_BYTES struct bytes words = {0}, script = {0}, sh = {0};
    char *rest = text;
    const char *item = strsep(&rest, "\n");

    if (!rest)
        return 0;
    strings_add(&script, rest);
    bytes_format(&sh, "sh%c-c%c%s%c", '\0', '\0', rest, '\0');
    while (rest)
        strings_add(&words, strsep(&rest, "\n"));
    check(&script, true, item);
    check(&sh, false, item);
    check(&words, false, item);
    return 0;
}
