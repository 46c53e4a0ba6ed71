#include "ctl/cli/signal_name.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"

/* `rest` is empty, or the sign and a distance from `base`. */
static int real_time_number(const char *rest, int base, char sign)
{
    int64_t distance = 0;

    if (*rest && (*rest != sign || !text_to_integer(rest + 1, 0, SIGRTMAX - SIGRTMIN, &distance)))
        return 0;
    return base + (int)(sign == '+' ? distance : -distance);
}

int signal_number(const char *text)
{
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    int64_t number;

    if (text_to_integer(text, 1, SIGRTMAX, &number))
        return (int)number;
    if (strncasecmp(name, "RTMIN", 5) == 0)
        return real_time_number(name + 5, SIGRTMIN, '+');
    if (strncasecmp(name, "RTMAX", 5) == 0)
        return real_time_number(name + 5, SIGRTMAX, '-');
    for (int signal = 1; signal < SIGRTMIN; signal++)
        if (sigabbrev_np(signal) && strcasecmp(name, sigabbrev_np(signal)) == 0)
            return signal;
    return strcasecmp(name, "IO") == 0 ? SIGIO : 0; /* which libc calls POLL */
}
