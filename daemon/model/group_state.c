#include "model/group_state.h"

#include <stdlib.h>

#include "common/memory.h"

const char *life_name(enum life life)
{
    static const char *const names[] = {
        [LIFE_RUNNING] = "running",
        [LIFE_SHUTTING_DOWN] = "shutting-down",
        [LIFE_SHUTDOWN] = "shutdown",
        [LIFE_TERMINATED] = "terminated",
    };

    return names[life];
}

bool group_state_configure(struct group_state *state, const struct bytes *given,
                           struct problem *problem)
{
    settings_free(group_setting_table, &state->settings);
    settings_init(group_setting_table, &state->settings);
    return settings_load(group_setting_table, &state->settings, given, problem);
}

bool group_state_shares_queue(const struct group_state *state)
{
    return state->settings.chooser == CHOOSER_NEXT_IDLE;
}

struct job_limits group_state_limits(const struct group_state *state)
{
    const struct group_settings *settings = &state->settings;

    return (struct job_limits){settings->timeout_ms, settings->retries, settings->retry_delay_ms};
}

struct group_state group_state_copy(const struct group_state *state)
{
    struct group_state copy = *state;

    copy.name = xstrdup(state->name);
    copy.settings = (struct group_settings){0};
    group_state_configure(&copy, &state->settings.given, &(struct problem){0});
    return copy;
}

void group_state_free(struct group_state *state)
{
    free(state->name);
    settings_free(group_setting_table, &state->settings);
    *state = (struct group_state){0};
}
