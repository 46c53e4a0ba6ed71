#include "model/lack.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/text.h"

#define DAEMON_CAPS (CAPACITY_BIT(CAPACITY_RUNNING) | CAPACITY_BIT(CAPACITY_PROCESSES))

static void add_amount(enum capacity_kind kind, int64_t amount, struct bytes *text)
{
    if (kind == CAPACITY_MEMORY)
        text_add_size(text, amount);
    else
        bytes_format(text, "%" PRId64, amount);
}

static void describe_resource(struct capacity_need need, const struct ledger_row *row,
                              struct bytes *text)
{
    add_amount(need.kind, need.amount, text);
    if (need.kind == CAPACITY_NAMED)
        bytes_format(text, " of %s (", *row->name ? row->name : "a resource");
    else
        bytes_add_text(text, need.kind == CAPACITY_MEMORY ? " of memory ("
                             : need.amount == 1           ? " core ("
                                                          : " cores (");
    bytes_add_text(text, need.amount > row->limit ? "the machine now has only " : "");
    add_amount(need.kind, need.amount > row->limit ? row->limit : MAX(row->limit - row->used, 0),
               text);
    bytes_add_text(text, need.amount > row->limit ? ")" : " free)");
}

static void describe_need(struct capacity_need need, const struct ledger_row *row,
                          struct bytes *text)
{
    if (need.kind == CAPACITY_CHILD)
        bytes_format(text, "child %" PRId32, need.key);
    else if (need.kind == CAPACITY_CHILDREN && need.amount == 1)
        bytes_add_text(text, "a free child");
    else if (need.kind == CAPACITY_CHILDREN)
        bytes_format(text, "%" PRId64 " free children (%" PRId64 " now)", need.amount,
                     MAX(row->limit - row->used, 0));
    else if (need.kind == CAPACITY_RUNNING)
        bytes_format(text, "room under max_running (%" PRId64 ")", row->limit);
    else if (need.kind == CAPACITY_PROCESSES)
        bytes_add_text(text, "room for a process");
    else if (row->cause)
        bytes_add_text(text, row->cause);
    else
        describe_resource(need, row, text);
}

static void describe_gpus(const struct ledger *ledger, int64_t parts, struct bytes *text)
{
    int64_t free = 0, unusable = 0, count = ledger_gpu_count(ledger);
    const char *cause = NULL;

    ARRAY_FOREACH(row, ledger->rows) {
        free += row->kind == CAPACITY_GPU && row->limit - row->used >= MIN(parts, GPU_PARTS);
        unusable += row->kind == CAPACITY_GPU && row->cause;
        cause = row->kind == CAPACITY_GPU && row->cause ? row->cause : cause;
    }
    bytes_format(text, "%g %s (", (double)parts / GPU_PARTS,
                 parts < GPU_PARTS    ? "of a GPU"
                 : parts == GPU_PARTS ? "GPU"
                                      : "GPUs");
    if (parts > count * GPU_PARTS && !ledger->gpus_are_unknown)
        bytes_format(text, "the machine now has only %" PRId64, count);
    else
        bytes_format(text, "%" PRId64 " of %" PRId64 " free", free, count);
    if (cause)
        bytes_format(text, "; %" PRId64 " passed over, as %s", unusable, cause);
    bytes_add_text(text, ")");
}

void lack_describe(const struct ledger *ledger, const struct needs *needs, struct bytes *text)
{
    uint32_t lacks = ledger_lacks(ledger, needs);
    size_t start = text->size;

    if (lacks & CAPACITY_BIT(CAPACITY_CHILD))
        lacks &= ~CAPACITY_BIT(CAPACITY_CHILDREN);
    if (lacks & ~DAEMON_CAPS)
        lacks &= ~DAEMON_CAPS;
    NEEDS_FOREACH(need, needs) {
        const struct ledger_row row = ledger_row(ledger, needs->group, need);

        if (!(lacks & CAPACITY_BIT(need.kind)) || row.limit - row.used >= need.amount)
            continue;
        bytes_add_text(text, text->size > start ? " and " : "");
        describe_need(need, &row, text);
    }
    if (!(lacks & CAPACITY_BIT(CAPACITY_GPU)))
        return;
    bytes_add_text(text, text->size > start ? " and " : "");
    describe_gpus(ledger, needs->gpu_parts, text);
}

void lack_describe_wait(const struct ledger *ledger, const struct needs *needs, struct bytes *text)
{
    uint32_t lacks = ledger_lacks(ledger, needs);

    if (lacks & ~DAEMON_CAPS) {
        bytes_add_text(text, "waiting for ");
        lack_describe(ledger, needs, text);
    } else if (lacks & CAPACITY_BIT(CAPACITY_RUNNING)) {
        bytes_format(text, "waiting, as the daemon is at max_running (%" PRId64 ")",
                     ledger_row(ledger, 0, (struct capacity_need){.kind = CAPACITY_RUNNING}).limit);
    } else {
        bytes_format(
            text, "waiting, as %s",
            ledger_row(ledger, 0, (struct capacity_need){.kind = CAPACITY_PROCESSES}).cause);
    }
}

static bool check_amount(const struct ledger *ledger, struct capacity_need need, const char *name,
                         struct problem *problem)
{
    int64_t limit = ledger_row(ledger, 0, need).limit;
    AUTO_BYTES struct bytes asked = {0}, there = {0};

    if (need.amount <= limit)
        return true;
    if (need.kind == CAPACITY_NAMED && limit == 0)
        return problem_set(problem, PROBLEM_INVALID,
                           "this machine has no resource '%s'; see 'execctl resources'", name);
    add_amount(need.kind, need.amount, &asked);
    add_amount(need.kind, limit, &there);
    return problem_set(problem, PROBLEM_INVALID,
                       "the job can never fit: it asks for %s %s, and this machine has %s", name,
                       asked.data, there.data);
}

static bool check_resources(const struct ledger *ledger, const struct resources *resources,
                            struct problem *problem)
{
    int64_t gpus = resources->gpu_parts ? ledger_gpu_count(ledger) : 0;

    if (!ledger->gpus_are_unknown && resources->gpu_parts > gpus * GPU_PARTS)
        return problem_set(
            problem, PROBLEM_INVALID,
            "the job can never fit: it asks for gpus %g, and this machine has %" PRId64
            "; see 'execctl resources'",
            (double)resources->gpu_parts / GPU_PARTS, gpus);
    for (int i = 0; i < resources->count; i++) {
        const struct named_amount *named = &resources->named[i];

        if (!check_amount(
                ledger,
                (struct capacity_need){CAPACITY_NAMED, needs_key(named->name), named->amount},
                named->name, problem))
            return false;
    }
    return check_amount(ledger, (struct capacity_need){CAPACITY_CORES, 0, resources->cores},
                        "cores", problem) &&
           check_amount(ledger, (struct capacity_need){CAPACITY_MEMORY, 0, resources->memory},
                        "memory", problem);
}

bool lack_check_possible(const struct ledger *ledger, int64_t group, const char *resources,
                         struct problem *problem)
{
    if (!*resources || ledger_is_remote(ledger, group))
        return true;
    const struct resources asked = resources_decode(resources);

    return check_resources(ledger, &asked, problem);
}
