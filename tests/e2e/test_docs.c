/* Runs the examples of README.md and the pages under docs/. Each is one test, named FILE:LINE.
 *
 *   ```sh run    runs under `sh -e` in an empty folder, with a daemon unless it starts its own
 *   ```ini run   must pass `execgroupd --check-config`
 *
 * Comments that readers do not see can surround a script: `<!-- before` prepares and `<!-- after`
 * checks, each closed by a line `-->`. In them, `stub NAME 'SCRIPT'` stands in for a program. */
#include <glob.h>
#include <stdio.h>

#include "tests/support/e2e.h"

#define STUB                                                                                       \
    "stub() { printf '#!/bin/sh\\n%s\\n' \"$2\" >$SANDBOX/bin/$1; chmod +x $SANDBOX/bin/$1; }\n"

struct example {
    char *name;
    struct bytes before, script, after, configuration;
};

static ARRAY(struct example *) examples;

static void run_example(void **state)
{
    const struct example *example = *state;
    const char *script = bytes_text(&example->script);

    if (example->configuration.size > 0) {
        daemon_configure(example->configuration.data);
        sh("execgroupd --check-config");
        return;
    }
    if (!strstr(script, "execgroupd --"))
        daemon_start(TWO_CHILDREN);
    sh(textf("%s%s%s%s", STUB, bytes_text(&example->before), script, bytes_text(&example->after)));
}

static struct example *add_example(const char *path, int line)
{
    struct example *example = xalloc(sizeof(*example));

    example->name = xformat("%s:%d", path, line);
    test_register(
        (struct CMUnitTest){example->name, run_example, sandbox_setup, sandbox_teardown, example});
    return *ARRAY_ADD(examples) = example;
}

/* Where the lines after `line` belong, if it opens a part of an example. */
static struct bytes *open_part(const char *line, const char *path, int number)
{
    struct example *last = examples.count ? examples.items[examples.count - 1] : NULL;
    bool prepared = last && last->before.size > 0 && last->script.size == 0;

    if (strcmp(line, "<!-- before\n") == 0)
        return &add_example(path, number)->before;
    if (strcmp(line, "```sh run\n") == 0)
        return prepared ? &last->script : &add_example(path, number)->script;
    if (strcmp(line, "```ini run\n") == 0)
        return &add_example(path, number)->configuration;
    return last && strcmp(line, "<!-- after\n") == 0 ? &last->after : NULL;
}

static void read_page(const char *path)
{
    FILE *page = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    struct bytes *part = NULL;

    assert_non_null(page);
    for (int number = 1; getline(&line, &capacity, page) > 0; number++) {
        if (!part)
            part = open_part(line, path, number);
        else if (strncmp(line, "```", 3) == 0 || strncmp(line, "-->", 3) == 0)
            part = NULL;
        else
            bytes_add_text(part, line);
    }
    fclose(page);
}

int main(void)
{
    glob_t pages = {0};

    glob("{README.md,docs/*.md}", GLOB_BRACE, NULL, &pages);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        read_page(pages.gl_pathv[i]);
    globfree(&pages);
    return examples.count == 0 || test_run_registered() != 0;
}
