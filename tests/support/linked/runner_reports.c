/* Linked into an instrumented runner: sends its sanitizer reports to where `make test` looks. */
#ifndef RUNNER_REPORTS
#define RUNNER_REPORTS "."
#endif

#define DEFAULT_OPTIONS(sanitizer)                                                                 \
    const char *__##sanitizer##_default_options(void);                                             \
    __attribute__((no_sanitize("address", "thread")))                                              \
    const char *__##sanitizer##_default_options(void)                                              \
    {                                                                                              \
        return "log_path='" RUNNER_REPORTS "/report'";                                             \
    }

DEFAULT_OPTIONS(asan)
DEFAULT_OPTIONS(ubsan)
DEFAULT_OPTIONS(tsan)
