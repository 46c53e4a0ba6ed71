#include "ctl/submit/earlier_jobs.h"

#include <unistd.h>

#include "common/wire.h"
#include "ctl/client/field.h"

/* Root is shown everyone's jobs unless it names a user. */
static void list_own(struct client *client, json_t *selector, struct call call)
{
    json_auto_t *parameters = json_pack("{s:o,s:b}", "select", selector, "all", true);

    json_object_set_new(selector, "user", json_sprintf("%u", geteuid()));
    call.method = "List";
    call.parameters = parameters;
    json_decref(client_demand(client, &call));
}

static void add_identity(const struct earlier_jobs *earlier, const json_t *job, struct bytes *text)
{
    json_auto_t *parts = json_pack("[O?,O?,O?,O?]", json_object_get(job, "label"),
                                   json_object_get(job, "cwd"), json_object_get(job, "argv"),
                                   earlier->items_count ? json_object_get(job, "item") : NULL);

    wire_add_json(parts, 0, text);
}

static void note_done(const json_t *page, void *context)
{
    struct earlier_jobs *earlier = context;

    ELEMENTS_FOREACH(job, json_object_get(page, "jobs")) {
        AUTO_BYTES struct bytes identity = {0};

        add_identity(earlier, job, &identity);
        if (field_given(job, "label"))
            json_object_set_new_nocheck(earlier->done, identity.data, json_true());
    }
}

void earlier_jobs_load_done(struct earlier_jobs *earlier, struct client *client, const char *label)
{
    earlier->done = json_object();
    list_own(
        client,
        json_pack("{s:s*,s:[s,s,s]}", "label", label, "states", "queued", "running", "succeeded"),
        (struct call){.on_page = note_done, .context = earlier});
}

bool earlier_jobs_have_done(const struct earlier_jobs *earlier, const json_t *job)
{
    AUTO_BYTES struct bytes identity = {0};

    add_identity(earlier, job, &identity);
    return field_given(earlier->done, identity.data);
}

static void note_unique(const json_t *page, void *names)
{
    ELEMENTS_FOREACH(job, json_object_get(page, "jobs"))
        if (field_given(job, "unique"))
            field_set_number(names, field_text(job, "unique"), 0);
}

void earlier_jobs_load_unique(struct earlier_jobs *earlier, struct client *client)
{
    earlier->unique_names = json_object();
    if (client)
        list_own(client, json_pack("{s:[s,s]}", "states", "queued", "running"),
                 (struct call){.on_page = note_unique, .context = earlier->unique_names});
}

bool earlier_jobs_claim_unique(struct earlier_jobs *earlier, const char *name, int64_t ordinal)
{
    if (!field_given(earlier->unique_names, name))
        field_set_number(earlier->unique_names, name, ordinal);
    return field_number(earlier->unique_names, name) == ordinal;
}

void earlier_jobs_free(struct earlier_jobs *earlier)
{
    json_decref(earlier->done);
    json_decref(earlier->unique_names);
}
