#include "tests/support/gate.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/support/process.h"
#include "tests/support/sandbox.h"

static void close_fifo(void *fifo)
{
    fclose(fifo);
}

/* Each waiter takes one line. The FIFO stays open so that lines keep for those yet to come. */
void gate_admit(const char *name, size_t count)
{
    const char *path = sandbox_path(textf("gates/%s", name));
    mode_t usual_mask = umask(0);

    mkfifo(path, 0666);
    umask(usual_mask);
    FILE *fifo = fopen(path, "r+e");
    assert_non_null(fifo);
    sandbox_own(fifo, close_fifo);
    while (count-- > 0)
        fputc('\n', fifo);
    assert_int_equal(fflush(fifo), 0);
}

void gate_open(const char *name)
{
    gate_admit(name, 4096);
}

static const char *arrivals(const char *name)
{
    return file_read(sandbox_path(textf("gates/%s.arrivals", name)));
}

int gate_arrivals(const char *name)
{
    return count_lines(arrivals(name));
}

pid_t gate_await_at(struct place place, const char *name, int count)
{
    const char *what = textf("arrival %d at gate %s", count, name);
    long pid = 0;

    for (int64_t began = process_now(); gate_arrivals(name) < count;)
        process_pause(place, began, what);
    for (char *rest = (char *)arrivals(name); count > 0; count--)
        pid = strtol(rest, &rest, 10);
    return (pid_t)pid;
}
