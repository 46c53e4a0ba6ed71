#include "scheduler/resources.h"

#include <strings.h>

#include "common/resources.h"
#include "scheduler/gpus.h"

static int64_t first_given(int64_t setting, int64_t machine)
{
    return setting ? setting : machine ? machine : NEVER;
}

static void apply_gpus(struct ledger *ledger, const struct bytes *words)
{
    ledger_clear_limits(ledger, CAPACITY_GPU);
    STRINGS_FOREACH(word, words)
        if (strcasecmp(word, "auto") != 0 && strcasecmp(word, "none") != 0)
            ledger_set_named_limit(ledger, CAPACITY_GPU, word, GPU_PARTS);
}

static void apply_named(struct ledger *ledger, const struct bytes *words)
{
    struct named_amount named;
    struct problem unused;

    ledger_clear_limits(ledger, CAPACITY_NAMED);
    STRINGS_FOREACH(word, words)
        if (resources_read_named(word, &named, &unused))
            ledger_set_named_limit(ledger, CAPACITY_NAMED, named.name, named.amount);
}

void resources_apply(struct scheduler *scheduler)
{
    const struct daemon_settings *settings = &scheduler->settings;
    struct ledger *ledger = &scheduler->ledger;

    ledger_set_limit(ledger, CAPACITY_RUNNING, 0, first_given(settings->max_running, 0));
    ledger_set_limit(ledger, CAPACITY_CORES, 0,
                     first_given(settings->cores, scheduler->ports.machine.cores()));
    ledger_set_limit(ledger, CAPACITY_MEMORY, 0,
                     first_given(settings->memory, scheduler->ports.machine.memory()));
    apply_gpus(ledger, &settings->gpus);
    gpus_configure(scheduler, strcasecmp(bytes_text(&settings->gpus), "auto") == 0);
    apply_named(ledger, &settings->resources);
}
