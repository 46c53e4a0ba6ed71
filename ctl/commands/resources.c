/* `resources`: what the machine has, and who has booked it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/text.h"
#include "ctl/commands/commands.h"
#include "ctl/view/bookings.h"
#include "ctl/view/results.h"
#include "ctl/view/table.h"

static void add_users(struct table *table, const json_t *resource)
{
    AUTO_BYTES struct bytes users = {0};

    describe_resource_users(resource, true, &users);
    table_add(table, bytes_text(&users));
}

static void print_totals(const json_t *resources)
{
    static const struct column columns[] = {
        {.title = "RESOURCE"},
        {"CAPACITY", .to_right = true},
        {"BOOKED", .to_right = true},
        {"FREE", .to_right = true},
        {.title = "LIMIT"},
        {"BOOKED BY", .elastic = true},
        {0},
    };
    AUTO_TABLE struct table table = {.columns = columns};

    ELEMENTS_FOREACH(resource, resources) {
        table_add(&table, field_text(resource, "name"));
        table_add(&table, describe_amount(resource, resource, "capacity").text);
        table_add(&table, describe_amount(resource, resource, "booked").text);
        table_add(&table, describe_amount(resource, resource, "free").text);
        table_add(&table, field_flag(resource, "enforced") ? "enforced" : "booked only");
        add_users(&table, resource);
    }
    table_print(&table);
}

/* Its number in nvidia-smi, or its word in the configuration. */
static struct phrase short_name(const json_t *gpu)
{
    struct phrase phrase;

    if (field_given(gpu, "index"))
        snprintf(phrase.text, sizeof(phrase.text), "%" PRId64, field_number(gpu, "index"));
    else
        snprintf(phrase.text, sizeof(phrase.text), "%s", field_text(gpu, "name"));
    return phrase;
}

static void add_device_memory(struct table *table, const json_t *gpu)
{
    if (field_given(gpu, "memory") && field_given(gpu, "used_memory"))
        table_format(table, "%s/%s", describe_size(field_number(gpu, "used_memory")).text,
                     describe_size(field_number(gpu, "memory")).text);
    else
        table_add(table, "");
}

static void print_devices(const json_t *gpus)
{
    static const struct column columns[] = {
        {.title = "GPU"},
        {"UUID", .elastic = true},
        {"MODEL", .elastic = true},
        {"MEMORY", .to_right = true},
        {"FREE", .to_right = true},
        {"BOOKED BY", .elastic = true},
        {0},
    };
    AUTO_TABLE struct table table = {.columns = columns};

    if (json_array_size(gpus) > 0)
        putchar('\n');
    ELEMENTS_FOREACH(gpu, gpus) {
        table_add(&table, short_name(gpu).text);
        table_add(&table, field_given(gpu, "index") ? field_text(gpu, "name") : "");
        table_add(&table, field_text(gpu, "model"));
        add_device_memory(&table, gpu);
        table_add(&table, describe_amount(gpu, gpu, "free").text);
        add_users(&table, gpu);
    }
    table_print(&table);
}

/* Adds nothing without a cause. */
static void add_note(struct bytes *notes, const char *claim, const char *cause)
{
    AUTO_FREE char *note = xformat("%s: %s.", claim, cause);

    if (!*cause)
        return;
    text_escape(notes, note, strlen(note));
    bytes_add_text(notes, "\n");
}

static void print_notes(const json_t *answer)
{
    AUTO_BYTES struct bytes notes = {0};

    ELEMENTS_FOREACH(resource, json_object_get(answer, "resources"))
        add_note(&notes,
                 field_is(resource, "kind", "cores") ? "Cores are not enforced"
                                                     : "Memory is not enforced",
                 field_text(resource, "not_enforced"));
    ELEMENTS_FOREACH(gpu, json_object_get(answer, "gpus")) {
        AUTO_FREE char *claim = xformat("GPU %s is passed over", short_name(gpu).text);

        add_note(&notes, claim, field_text(gpu, "passed_over"));
    }
    add_note(&notes, "GPUs cannot be checked", field_text(answer, "gpu_trouble"));
    if (notes.size > 0)
        printf("\n%s", notes.data);
}

static int run(struct invocation *invocation)
{
    json_auto_t *answer = client_query(&invocation->client, "Resources", json_object());

    if (invocation_flag(invocation, "json")) {
        results_print_json(answer);
        return EXIT_SUCCESS;
    }
    print_totals(json_object_get(answer, "resources"));
    print_devices(json_object_get(answer, "gpus"));
    print_notes(answer);
    return EXIT_SUCCESS;
}

const struct command resources_command = {
    .name = "resources",
    .usage = "[--json]",
    .summary = "Show the machine's cores, memory and GPUs, and who has booked them",
    .details = "LIMIT says whether the kernel holds a job to what it has booked. Notes at the end\n"
               "say why not, why a GPU is passed over, and what is wrong with its driver.",
    .example = "execctl resources",
    .options = {json_options},
    .run = run,
};
