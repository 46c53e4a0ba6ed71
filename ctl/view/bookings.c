#include "ctl/view/bookings.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "ctl/client/field.h"

struct phrase describe_amount(const json_t *resource, const json_t *object, const char *field)
{
    struct phrase phrase;

    if (field_is(resource, "kind", "memory"))
        return describe_size(field_number(object, field));
    snprintf(phrase.text, sizeof(phrase.text), "%.15g", field_real(object, field));
    return phrase;
}

void describe_booking(const json_t *booking, bool with_user, struct bytes *output)
{
    AUTO_BYTES struct bytes text = {0};
    int64_t cores = field_number(booking, "cores"), memory = field_number(booking, "memory");
    double gpus = field_real(booking, "gpus");

    if (cores)
        bytes_format(&text, ", %" PRId64 " core%s", cores, plural(cores));
    if (memory)
        bytes_format(&text, ", %s", describe_size(memory).text);
    if (gpus > 0)
        bytes_format(&text, ", %g GPU%s", gpus, gpus > 1 ? "s" : "");
    ELEMENTS_FOREACH(named, json_object_get(booking, "use"))
        bytes_format(&text, ", %s", json_string_value(named));
    if (text.size == 0)
        return;
    bytes_add_text(output, text.data + strlen(", "));
    if (with_user)
        bytes_format(output, " for %s", field_text(booking, "user"));
}

void describe_child_booking(const json_t *child, struct bytes *output)
{
    const json_t *booking = json_object_get(child, "booked");

    describe_booking(booking, field_number(booking, "uid") != geteuid(), output);
}

void describe_resource_users(const json_t *resource, bool with_jobs, struct bytes *output)
{
    ELEMENTS_FOREACH(user, json_object_get(resource, "users")) {
        const char *jobs = with_jobs ? field_text(user, "jobs") : "";
        int64_t idle = field_number(user, "idle_workers");

        bytes_format(output, "%s%s %s", user_index ? ", " : "", field_text(user, "user"),
                     describe_amount(resource, user, "booked").text);
        if (*jobs)
            bytes_format(output, " (job%s %s)", strpbrk(jobs, ",-") ? "s" : "", jobs);
        if (with_jobs && idle > 0)
            bytes_format(output, " (%" PRId64 " idle worker%s)", idle, plural(idle));
    }
}

void describe_booked_totals(const json_t *resources, struct bytes *output)
{
    size_t start = output->size;

    ELEMENTS_FOREACH(resource, resources)
        if (field_real(resource, "booked") > 0)
            bytes_format(output, "%s%s %s/%s", output->size > start ? ", " : "",
                         field_text(resource, "name"),
                         describe_amount(resource, resource, "booked").text,
                         describe_amount(resource, resource, "capacity").text);
}
