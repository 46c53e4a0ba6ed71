/* Whatever a worker may write to descriptor 3, in whatever parts. */
#include "runner/protocol/answers.h"
#include "tests/fuzz/fuzz.h"

/* The lines that were counted are exit codes to strtol too. */
static void check_lines(const char *text, const struct answers *answers)
{
    long code = 0;

    for (int32_t line = 0; line < answers->count; line++) {
        char *end;

        require(*text >= '0' && *text <= '9');
        code = strtol(text, &end, 10);
        require(*end == '\n' && code <= 255);
        text = end + 1;
    }
    require(code == answers->code);
    require(answers->is_nonsense || !strchr(text, '\n'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    struct answers whole = {0}, parts = {0};

    answers_add(&whole, (const char *)data, size);
    for (size_t i = 0; i < size; i++)
        answers_add(&parts, (const char *)data + i, 1);
    require(whole.count == parts.count && whole.code == parts.code &&
            whole.is_nonsense == parts.is_nonsense && strcmp(whole.text, parts.text) == 0);
    require(strlen(whole.text) == whole.length);
    check_lines(text, &whole);
    return 0;
}
