#include "tests/support/injection.h"

#include "tests/support/e2e.h"

static const char *strace(const char *calls, const char *fault)
{
    return textf("strace -o $SANDBOX/trace -e trace=%s -e inject=%s:%s", calls, calls, fault);
}

/* The leak checker traces its own process, which cannot have two tracers. */
const char *injection_command(const char *calls, const char *fault, const char *options)
{
    return textf("ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 exec %s -Dqq %s "
                 "\"$PROGRAMS/execgroupd\" --config $SANDBOX/execgroupd.conf "
                 "--state-dir $SANDBOX/state",
                 strace(calls, fault), options);
}

struct process *injection_begin(const char *calls, const char *fault, const char *options)
{
    struct process *tracer =
        sh_start(textf("exec %s -f %s -p %d", strace(calls, fault), options, daemon_pid()));

    wait_until(!process_is_running(tracer) || strstr(file_read(tracer->err_path), " attached"));
    if (!strstr(file_read(tracer->err_path), " attached"))
        test_skip(textf("strace may not attach: %s", file_read(tracer->err_path)));
    return tracer;
}

void injection_end(struct process *tracer)
{
    process_signal(tracer, SIGTERM);
    sh_finish(tracer, .status = ANY_STATUS);
}

bool injection_has_struck(void)
{
    return strstr(file_read(sandbox_path("trace")), "(INJECTED)");
}
