#include "takeover.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "api/names.h"
#include "common/memory.h"
#include "runner/compatibility.h"
#include "upgrade/readiness.h"

static bool check_socket_group(const struct daemon_settings *settings, struct problem *problem)
{
    struct names *names = NULL;
    uint32_t gid;
    bool is_known = geteuid() != 0 || settings->socket_group.size == 0 ||
                    names_resolve_group(&names, settings->socket_group.data, &gid, problem);

    names_forget(&names);
    return is_known;
}

bool takeover_check(const struct arguments *arguments, const struct daemon_settings *settings,
                    struct problem *problem)
{
    AUTO_CLOSE int folder = open(arguments->state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0 && (errno != ENOENT || arguments->takeover_format))
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot open the state folder %s: %m",
                           arguments->state);
    return check_socket_group(settings, problem) && compatibility_check_program(problem) &&
           (folder < 0 ||
            (readiness_check(folder, arguments->state, arguments->takeover_format, problem) &&
             compatibility_check_runners(folder, problem)));
}
