#include "api/bookings.h"

#include <stdlib.h>
#include <sys/param.h>

#include "api/message.h"
#include "api/render.h"
#include "api/user_names.h"

#define ALL_GPUS (-1) /* the key of a row that sums them up */

/* What one user holds of one resource. */
struct holding {
    uint32_t uid;
    int64_t amount;
    struct ranges jobs;
    int64_t idle_workers;
};

struct holdings {
    ARRAY(struct holding) users;
};

json_t *bookings_render_user(struct server *server, uint32_t uid)
{
    return json_pack("{s:I,s:o}", "uid", (json_int_t)uid, "user",
                     json_string_nocheck(user_names_of_user(&server->names, uid)));
}

bool bookings_exist(const struct scheduler *scheduler)
{
    ARRAY_FOREACH(row, status_ledger(scheduler)->rows)
        if (CAPACITY_BIT(row->kind) & CAPACITY_RESOURCES && row->used > 0)
            return true;
    return false;
}

static json_t *render_amount(enum capacity_kind kind, int64_t amount)
{
    if (kind != CAPACITY_GPU)
        return json_integer(amount);
    return amount % GPU_PARTS ? json_real((double)amount / GPU_PARTS)
                              : json_integer(amount / GPU_PARTS);
}

static struct holding *holding_of(struct holdings *holdings, uint32_t uid)
{
    ARRAY_FOREACH(holding, holdings->users)
        if (holding->uid == uid)
            return holding;
    struct holding *holding = ARRAY_ADD(holdings->users);

    *holding = (struct holding){.uid = uid};
    return holding;
}

/* NULL if the claim holds none of it. */
static struct holding *add_holding(struct holdings *holdings, const struct ledger_row *row,
                                   const struct claim *claim)
{
    int64_t amount =
        row->key == ALL_GPUS
            ? claim->needs.gpu_parts
            : needs_amount(&claim->needs, (struct capacity_need){row->kind, row->key, 0});

    if (amount == 0)
        return NULL;
    struct holding *holding = holding_of(holdings, claim->context.uid);

    holding->amount += amount;
    return holding;
}

static void find_holdings(const struct scheduler *scheduler, const struct ledger_row *row,
                          struct holdings *holdings)
{
    const struct claim *claim;
    struct holding *holding;

    for (const struct child *child = NULL; (claim = status_next_job(scheduler, &child));)
        if ((holding = add_holding(holdings, row, claim)))
            ranges_add(&holding->jobs, claim->job, claim->job);
    for (const struct child *child = NULL; (claim = status_next_idle_worker(scheduler, &child));)
        if ((holding = add_holding(holdings, row, claim)))
            holding->idle_workers++;
}

static int compare_holdings(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;

    if (a->amount != b->amount)
        return a->amount > b->amount ? -1 : 1;
    return (a->uid > b->uid) - (a->uid < b->uid);
}

static json_t *render_holding(const struct call *call, enum capacity_kind kind,
                              struct holding *holding)
{
    AUTO_BYTES struct bytes jobs = {0};
    json_t *object = bookings_render_user(call->server, holding->uid);

    render_set(object, "booked", render_amount(kind, holding->amount));
    if (holding->idle_workers > 0)
        render_set(object, "idle_workers", json_integer(holding->idle_workers));
    if (call->caller->uid != 0 && call->caller->uid != holding->uid)
        return object;
    ranges_merge(&holding->jobs);
    ranges_format(&holding->jobs, &jobs);
    render_set(object, "jobs", json_string(bytes_text(&jobs)));
    return object;
}

static json_t *render_holdings(const struct call *call, const struct ledger_row *row)
{
    struct holdings holdings = {0};
    json_t *list = json_array();

    if (row->used > 0)
        find_holdings(call->server->scheduler, row, &holdings);
    if (holdings.users.count > 1)
        qsort(holdings.users.items, holdings.users.count, sizeof(struct holding), compare_holdings);
    ARRAY_FOREACH(holding, holdings.users) {
        json_array_append_new(list, render_holding(call, row->kind, holding));
        ranges_free(&holding->jobs);
    }
    free(holdings.users.items);
    return list;
}

static int64_t free_of(const struct ledger_row *row)
{
    return MAX(row->limit - row->used, 0);
}

static json_t *render_row(const struct call *call, const char *kind, const struct ledger_row *row)
{
    int64_t capacity = row->kind == CAPACITY_GPU && row->cause ? GPU_PARTS : row->limit;
    json_t *object = json_pack("{s:s}", "kind", kind);

    render_set(object, "name", message_text(*row->name ? row->name : kind));
    render_set(object, "capacity", render_amount(row->kind, capacity));
    render_set(object, "booked", render_amount(row->kind, row->used));
    render_set(object, "free", render_amount(row->kind, free_of(row)));
    render_set(object, "users", render_holdings(call, row));
    if (row->cause)
        render_set(object, "passed_over", json_string(row->cause));
    return object;
}

/* Devices that are passed over count towards the capacity, but are not free. */
static json_t *render_all_gpus(const struct call *call, const struct ledger *ledger)
{
    struct ledger_row sum = {
        .kind = CAPACITY_GPU, .key = ALL_GPUS, .limit = ledger_gpu_count(ledger) * GPU_PARTS};
    int64_t free_parts = 0;

    ARRAY_FOREACH(row, ledger->rows) {
        sum.used += row->kind == CAPACITY_GPU ? row->used : 0;
        free_parts += row->kind == CAPACITY_GPU ? free_of(row) : 0;
    }
    json_t *object = render_row(call, "gpus", &sum);

    render_set(object, "free", render_amount(CAPACITY_GPU, free_parts));
    return object;
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(((const struct ledger_row *)left)->name,
                      ((const struct ledger_row *)right)->name);
}

/* In the order of their names. One that a reload has taken away stays while it is booked. */
static void add_rows(json_t *list, const struct call *call, enum capacity_kind kind,
                     const char *kind_name)
{
    struct ledger found = {0};

    ARRAY_FOREACH(row, status_ledger(call->server->scheduler)->rows)
        if (row->kind == kind && (row->limit > 0 || row->used > 0 || row->cause))
            *ARRAY_ADD(found.rows) = *row;
    if (found.rows.count > 1)
        qsort(found.rows.items, found.rows.count, sizeof(struct ledger_row), compare_names);
    ARRAY_FOREACH(row, found.rows)
        json_array_append_new(list, render_row(call, kind_name, row));
    ledger_free(&found);
}

json_t *bookings_render_totals(const struct call *call)
{
    const struct ledger *ledger = status_ledger(call->server->scheduler);
    const struct ledger_row cores =
        ledger_row(ledger, 0, (struct capacity_need){.kind = CAPACITY_CORES});
    const struct ledger_row memory =
        ledger_row(ledger, 0, (struct capacity_need){.kind = CAPACITY_MEMORY});
    json_t *list = json_pack("[o,o,o]", render_row(call, "cores", &cores),
                             render_row(call, "memory", &memory), render_all_gpus(call, ledger));

    add_rows(list, call, CAPACITY_NAMED, "named");
    return list;
}

json_t *bookings_render_devices(const struct call *call)
{
    json_t *list = json_array();

    add_rows(list, call, CAPACITY_GPU, "gpu");
    return list;
}

static void add_booking(json_t *object, json_t *user, const struct bytes *resources,
                        const struct bytes *devices)
{
    render_resources(user, resources, devices);
    render_set(object, "booked", user);
}

void bookings_add_claim(json_t *object, struct server *server, const struct claim *claim)
{
    if (claim->resources.size > 0 && needs_book_resources(&claim->needs))
        add_booking(object, bookings_render_user(server, claim->context.uid), &claim->resources,
                    &claim->devices);
}

void bookings_add_change(json_t *object, struct server *server, const struct change *change)
{
    if (change->resources.size > 0 &&
        !ledger_is_remote(status_ledger(server->scheduler), change->after.group))
        add_booking(object, bookings_render_user(server, change->after.uid), &change->resources,
                    &change->devices);
}
