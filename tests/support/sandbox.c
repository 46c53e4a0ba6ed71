#include "tests/support/sandbox.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/bytes.h"
#include "common/memory.h"
#include "tests/support/daemon.h"
#include "tests/support/process.h"
#include "tests/support/shell.h"

struct possession {
    void *resource;
    void (*release)(void *);
};

static char source[PATH_MAX], programs[PATH_MAX], folder[64];
static ARRAY(struct possession) possessions;
static ARRAY(const char *) deferred;
static bool shared;

void *sandbox_own(void *resource, void (*release)(void *))
{
    *ARRAY_ADD(possessions) = (struct possession){resource, release};
    return resource;
}

void sandbox_defer(const char *command)
{
    *ARRAY_ADD(deferred) = textf("%s", command);
}

const char *textf(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    return sandbox_own(text, free);
}

const char *sandbox_path(const char *name)
{
    return textf("%s/%s", folder, name);
}

const char *file_read(const char *path)
{
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    struct bytes content = {0};
    char block[16384];

    for (ssize_t size; (size = read(file, block, sizeof(block))) > 0;)
        bytes_add(&content, block, (size_t)size);
    return content.data ? sandbox_own(content.data, free) : "";
}

void file_write(const char *path, const char *text)
{
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

    assert_int_equal(write(file, text, strlen(text)), strlen(text));
}

int count_lines(const char *text)
{
    int count = 0;

    for (; *text; text++)
        count += *text == '\n';
    return count;
}

/* A test program is BUILD/tests/e2e/NAME. */
static void locate_trees(void)
{
    assert_non_null(getcwd(source, sizeof(source)));
    assert_non_null(realpath("/proc/self/exe", programs));
    for (int level = 0; level < 3; level++)
        *strrchr(programs, '/') = '\0';
}

static void replace_environment(void)
{
    const char *reports = textf("log_path=%s/reports/report", folder);
    const char *const variables[][2] = {
        {"SANDBOX", folder},
        {"SOURCE", source},
        {"PROGRAMS", programs},
        {"HOME", sandbox_path("work")},
        {"EXECGROUP_SOCKET", sandbox_path("control")},
        {"PATH", textf("%s/bin:%s:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", folder, programs)},
        {"LANG", "C.UTF-8"},
        {"TZ", "UTC"},
        {"ASAN_OPTIONS", reports},
        {"UBSAN_OPTIONS", reports},
        {"TSAN_OPTIONS", textf("%s:atexit_sleep_ms=0", reports)},
    };

    clearenv();
    for (size_t i = 0; i < LENGTH(variables); i++)
        setenv(variables[i][0], variables[i][1], 1);
}

int sandbox_setup(void **state)
{
    (void)state;
    if (!source[0])
        locate_trees();
    process_take_charge();
    umask(022);
    /* Not TMPDIR: a socket's path is short, and other users must be able to reach it. */
    strcpy(folder, "/tmp/execgroup-test-XXXXXX");
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    replace_environment();
    shared = false;
    sh("mkdir -m 777 gates reports work; cp -r \"$SOURCE/tests/support/bin\" .; "
       ": >execgroupd.conf");
    return chdir("work");
}

void sandbox_share(void)
{
    if (shared)
        return;
    sh("cd $SANDBOX; mkdir programs; cp \"$PROGRAMS\"/execctl* \"$PROGRAMS\"/execgroup* programs; "
       "ln -s ../programs/execctl bin; chmod -R a+rX bin programs; chmod 755 .");
    setenv("PROGRAMS", sandbox_path("programs"), 1);
    shared = true;
}

static size_t print_sanitizer_reports(void)
{
    glob_t reports = {0};
    size_t count = 0;

    glob(sandbox_path("reports/*"), 0, NULL, &reports);
    for (size_t i = 0; i < reports.gl_pathc; i++) {
        const char *report = file_read(reports.gl_pathv[i]);

        /* A leak check that SIGKILL cuts short complains too, but without a finding. */
        if (strstr(report, "SUMMARY: ") || strstr(report, "runtime error: ")) {
            fputs(report, stderr);
            count++;
        }
    }
    globfree(&reports);
    return count;
}

static void release_possessions(void)
{
    while (possessions.count > 0) {
        struct possession last = possessions.items[--possessions.count];

        last.release(last.resource);
    }
}

int sandbox_teardown(void **state)
{
    (void)state;
    size_t faults = !daemon_dismiss();

    process_end_all();
    faults += print_sanitizer_reports();
    faults += chdir(source) != 0;
    while (deferred.count > 0)
        faults += system(deferred.items[--deferred.count]) != 0;
    faults += system(textf("chmod -R u+rwx %s; rm -rf --one-file-system %s", folder, folder)) != 0;
    release_possessions();
    process_exit_if_interrupted();
    return faults ? -1 : 0;
}

void sandbox_renew(void)
{
    int teardown = sandbox_teardown(NULL);

    assert_int_equal(sandbox_setup(NULL), 0);
    assert_int_equal(teardown, 0);
}
