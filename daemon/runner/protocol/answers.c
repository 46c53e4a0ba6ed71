#include "runner/protocol/answers.h"

#define EXIT_CODE_MAX 255

static void end_line(struct answers *answers)
{
    int32_t code = 0;
    size_t digits = 0;

    while (answers->text[digits] >= '0' && answers->text[digits] <= '9' && code <= EXIT_CODE_MAX)
        code = 10 * code + (answers->text[digits++] - '0');
    if (digits == 0 || digits < answers->length || code > EXIT_CODE_MAX)
        answers->is_nonsense = true;
    else
        *answers = (struct answers){.count = answers->count + 1, .code = code};
}

void answers_add(struct answers *answers, const char *data, size_t size)
{
    for (size_t i = 0; i < size && !answers->is_nonsense; i++) {
        if (data[i] == '\n')
            end_line(answers);
        else if (answers->length == sizeof(answers->text) - 1)
            answers->is_nonsense = true;
        else
            answers->text[answers->length++] = (char)(data[i] ? data[i] : '?');
    }
}
