/* Holds the manual to the product: its links, what the man pages list, and the examples of
 * README.md and the pages under docs/. Each example is one test, named FILE:LINE.
 *
 *   ```sh run    runs under `sh -e` in an empty folder, with a daemon unless it starts its own
 *   ```ini run   must pass `execgroupd --check-config`
 *
 * Comments that readers do not see can surround a script: `<!-- before` prepares and `<!-- after`
 * checks, each closed by a line `-->`. In them, `stub NAME 'SCRIPT'` stands in for a program. */
#include <glob.h>
#include <stdio.h>

#include "common/paths.h"
#include "tests/support/e2e.h"

#define STUB                                                                                       \
    "stub() { printf '#!/bin/sh\\n%s\\n' \"$2\" >$SANDBOX/bin/$1; chmod +x $SANDBOX/bin/$1; }\n"

struct example {
    char *name;
    struct bytes before, script, after, configuration;
};

static ARRAY(struct example *) examples;

/* Prints each relative link of the pages that leads to no file, or to no heading in it. */
#define DANGLING_LINKS                                                                             \
    "anchors() { sed -n 's/^##* //p' $1 | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\\n-'; }\n"              \
    "dangling() { for page; do\n"                                                                  \
    "  for link in $(grep -oP '\\]\\(\\K(?!https:)[^)]+' $page); do\n"                             \
    "    file=${link%%#*}; file=$(dirname $page)/${file:-${page##*/}}\n"                           \
    "    case $link in\n"                                                                          \
    "    *#*) anchors $file | grep -qxe ${link#*#} ;;\n"                                           \
    "    *) test -e $file ;;\n"                                                                    \
    "    esac || echo $page $link\n"                                                               \
    "  done\n"                                                                                     \
    "done; }\n"

/* Prints the bold terms of one section of a man page. */
#define TERMS                                                                                      \
    "terms() { sed -n \"/^# $2/,/^# /p\" $SOURCE/docs/man/$1.scd |\n"                              \
    "  grep -xE '\\*\\w+\\*(, \\*\\w+\\*)*' | grep -oE '\\w+'; }\n"

E2E(a_link_to_no_file_or_heading_is_found)
{
    file_write("a.md", "# A, b\n[1](#a-b) [2](a.md#c) [3](b.md) [4](a.md) [5](https://c)\n");
    sh(DANGLING_LINKS "dangling a.md", .out = "a.md a.md#c\na.md b.md\n");
}

E2E(links_resolve_in_the_checkout)
{
    sh(DANGLING_LINKS "cd $SOURCE; dangling *.md docs/*.md", .out = "", .err = "");
}

E2E(links_resolve_once_installed)
{
    sh("cd $SOURCE; BUILD=$PROGRAMS VERSION=" EXECGROUP_VERSION " SONAME=so DESTDIR=$HOME "
       "PREFIX=/usr LIBDIR=/lib SYSTEM_UNITS=/units ZSH_COMPLETIONS=/zsh etc/installer install");
    sh(DANGLING_LINKS "cd usr/share/doc/execgroupd; dangling README.md *.md", .out = "", .err = "");
}

/* The page must list 0, 1 and exactly the codes of <sysexits.h> that the sources name. */
static void expect_exit_codes(const char *page, const char *sources)
{
    sh(textf(TERMS "terms %s 'EXIT STATUS' >listed\n"
                   "{ echo 0; echo 1; cd $SOURCE; grep -rohwE 'EX_[A-Z]+' %s; } |\n"
                   "  cpp -P -imacros sysexits.h | grep '[^ ]' | sort -nu | diff - listed",
             page, sources));
}

E2E(the_man_pages_list_every_exit_code)
{
    expect_exit_codes("execctl.1", "ctl");
    expect_exit_codes("execgroupd.8", "daemon/*.c");
}

/* The daemon blocks the signals that it reads from a signalfd. */
E2E(the_man_page_lists_the_signals_that_the_daemon_takes)
{
    daemon_start(ONE_CHILD);
    sh(textf(TERMS "terms execgroupd.8 SIGNALS | sort >listed\n"
                   "mask=$(ps -o blocked= -p %d)\n"
                   "for n in $(seq 31); do\n"
                   "  [ $((0x$mask >> (n - 1) & 1)) = 0 ] || echo SIG$(kill -l $n)\n"
                   "done | grep -vx SIGCHLD | sort | diff - listed",
             daemon_pid()));
}

static void expect_in_files(const char *path)
{
    sh(textf("sed -n '/^# FILES/,/^# /p' $SOURCE/docs/man/execgroupd.8.scd | grep -F '_%s_'",
             path));
}

/* Only the paths are worked out; nothing is opened there. */
static void expect_default_paths(uid_t user)
{
    uid_t before = geteuid();

    assert_int_equal(seteuid(user), 0);
    char *paths[] = {path_default_configuration(), path_default_state(), path_default_socket()};
    assert_int_equal(seteuid(before), 0);
    for (size_t i = 0; i < LENGTH(paths); i++) {
        const char *path = sandbox_own(paths[i], free);

        expect_in_files(path[1] == '$' ? path + 1 : path);
    }
}

E2E(the_man_page_has_the_files_of_root)
{
    test_require_root("see root's defaults");
    expect_default_paths(0);
}

E2E(the_man_page_has_the_files_of_other_users)
{
    /* Each stands for itself, after the slash without which it would be ignored. */
    setenv("XDG_CONFIG_HOME", "/$XDG_CONFIG_HOME", true);
    setenv("XDG_STATE_HOME", "/$XDG_STATE_HOME", true);
    setenv("XDG_RUNTIME_DIR", "/$XDG_RUNTIME_DIR", true);
    expect_default_paths(geteuid() ? geteuid() : 1);
    expect_in_files(sandbox_own(path_outcome("control"), free));
}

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
