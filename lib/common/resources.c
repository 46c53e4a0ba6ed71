#include "common/resources.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
#define AMOUNT_MAX 1000000000
#define MEMORY_MIN (1 << 20)

bool resources_read_named(const char *word, struct named_amount *named, struct problem *problem)
{
    size_t length = strspn(word, NAME_CHARACTERS);

    *named = (struct named_amount){.amount = 1};
    if (length == 0 || length > RESOURCE_NAME_BYTES ||
        (word[length] && (word[length] != '=' ||
                          !text_to_integer(word + length + 1, 0, AMOUNT_MAX, &named->amount))))
        return problem_set(problem, PROBLEM_INVALID,
                           "'%.100s' is not a resource; write NAME or NAME=N, such as licence=2",
                           word);
    memcpy(named->name, word, length);
    return true;
}

static bool add_named(struct resources *resources, const char *word, struct problem *problem)
{
    struct named_amount named;

    if (!resources_read_named(word, &named, problem))
        return false;
    for (int i = 0; i < resources->count; i++)
        if (strcmp(resources->named[i].name, named.name) == 0)
            return problem_set(problem, PROBLEM_INVALID, "the resource '%s' is named twice",
                               named.name);
    if (resources->count == RESOURCE_NAMES_MAX)
        return problem_set(problem, PROBLEM_INVALID, "a job can use at most %d named resources",
                           RESOURCE_NAMES_MAX);
    if (named.amount > 0)
        resources->named[resources->count++] = named;
    return true;
}

static bool set_named(struct resources *resources, const char *words, struct problem *problem)
{
    AUTO_FREE char *copy = xstrdup(words);

    resources->count = 0;
    for (char *rest = copy, *word; (word = strsep(&rest, " ,"));)
        if (*word && !add_named(resources, word, problem))
            return false;
    return true;
}

/* A share is rounded down, so that three of 0.333 or of 0.3334 fit. */
static bool read_gpus(const char *text, int64_t *parts)
{
    char *end;
    double count = strtod(text, &end);

    if (strspn(text, "0123456789.") != strlen(text) || end == text || *end ||
        count > RESOURCE_GPUS_MAX)
        return false;
    *parts = (int64_t)(count * GPU_PARTS + 1e-6);
    return count == 0 || (*parts > 0 && (*parts < GPU_PARTS || *parts % GPU_PARTS == 0));
}

bool resources_set(struct resources *resources, const char *what, const char *value,
                   struct problem *problem)
{
    if (strcmp(what, "cores") == 0)
        return text_to_integer(value, 0, AMOUNT_MAX, &resources->cores) ||
               problem_set(problem, PROBLEM_INVALID, "cores must be a whole number, not '%.100s'",
                           value);
    if (strcmp(what, "memory") == 0)
        return (text_to_size(value, &resources->memory) &&
                (resources->memory == 0 || resources->memory >= MEMORY_MIN)) ||
               problem_set(problem, PROBLEM_INVALID,
                           "memory must be a size of 1M or more, such as 500M or 40G, not '%.100s'",
                           value);
    if (strcmp(what, "gpus") == 0)
        return read_gpus(value, &resources->gpu_parts) ||
               problem_set(problem, PROBLEM_INVALID,
                           "gpus must be a whole number up to %d, or a share of one such as 0.5, "
                           "not '%.100s'",
                           RESOURCE_GPUS_MAX, value);
    return set_named(resources, value, problem);
}

static void add_word(struct bytes *text, const char *prefix, const char *name, int64_t amount)
{
    if (amount > 0)
        bytes_format(text, "%s%s%s=%" PRId64, text->size ? " " : "", prefix, name, amount);
}

void resources_encode(const struct resources *resources, struct bytes *text)
{
    bytes_clear(text);
    add_word(text, "", "cores", resources->cores);
    add_word(text, "", "memory", resources->memory);
    add_word(text, "", "gpu_parts", resources->gpu_parts);
    for (int i = 0; i < resources->count; i++)
        add_word(text, "use:", resources->named[i].name, resources->named[i].amount);
}

struct resources resources_decode(const char *text)
{
    struct resources resources = {0};

    for (char *end; strchr(text, '='); text = end + (*end == ' ')) {
        int length = (int)strcspn(text, "=");
        int64_t amount = strtoll(text + length + 1, &end, 10);
        struct named_amount *named = &resources.named[resources.count];

        if (strncmp(text, "cores=", length + 1) == 0) {
            resources.cores = amount;
        } else if (strncmp(text, "memory=", length + 1) == 0) {
            resources.memory = amount;
        } else if (strncmp(text, "gpu_parts=", length + 1) == 0) {
            resources.gpu_parts = amount;
        } else if (strncmp(text, "use:", 4) == 0 && resources.count++ < RESOURCE_NAMES_MAX) {
            snprintf(named->name, sizeof(named->name), "%.*s", length - 4, text + 4);
            named->amount = amount;
        }
    }
    resources.count = resources.count < RESOURCE_NAMES_MAX ? resources.count : RESOURCE_NAMES_MAX;
    return resources;
}
