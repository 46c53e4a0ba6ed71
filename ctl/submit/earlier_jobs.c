#include "ctl/submit/earlier_jobs.h"

#include <unistd.h>

#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/submit/stored_input.h"

/* Root is shown everyone's jobs unless it names a user. */
static void list_own(struct client *client, json_t *selector, struct call call)
{
    json_auto_t *parameters = json_pack("{s:o,s:b}", "select", selector, "all", true);

    json_object_set_new(selector, "user", json_sprintf("%u", geteuid()));
    call.method = "List";
    call.parameters = parameters;
    json_decref(client_demand(client, &call));
}

static json_t *identity_of(const struct earlier_jobs *earlier, const json_t *job)
{
    return json_pack("[O?,O?,O?,O?]", json_object_get(job, "label"), json_object_get(job, "cwd"),
                     json_object_get(job, "argv"),
                     earlier->items_count ? json_object_get(job, "item") : NULL);
}

static void note_done(struct earlier_jobs *earlier, const json_t *identity)
{
    AUTO_BYTES struct bytes text = {0};

    wire_add_json(identity, 0, &text);
    json_object_set_new_nocheck(earlier->done, text.data, json_true());
}

struct loading {
    struct earlier_jobs *earlier;
    json_t *incomplete; /* pairs of an id and an identity that needs more than a listing has */
};

static void note_page(const json_t *page, void *context)
{
    struct loading *loading = context;
    struct earlier_jobs *earlier = loading->earlier;

    ELEMENTS_FOREACH(job, json_object_get(page, "jobs")) {
        json_auto_t *identity = identity_of(earlier, job);

        if (!field_given(job, "label"))
            continue;
        if (earlier->variables_count || earlier->input_counts)
            json_array_append_new(loading->incomplete,
                                  json_pack("[O,O]", json_object_get(job, "id"), identity));
        else
            note_done(earlier, identity);
    }
}

/* A job that was pruned since it was listed gets an error, and so matches no new one. */
static void complete_identity(const struct earlier_jobs *earlier, struct client *client, json_t *id,
                              json_t *identity)
{
    json_auto_t *parameters = json_pack("{s:O}", "id", id);
    AUTO_REPLY struct reply reply = {0};

    do {
        client_demand_connection(client);
        connection_send(&client->connection, "GetOptions", parameters, false);
    } while (client_receive(client, &reply, 0, -1) != RECEIPT_REPLY);
    const json_t *options = json_object_get(reply.parameters, "options");
    const json_t *part = json_object_get(options, "stdin");

    if (earlier->variables_count && options)
        json_array_append(identity, json_object_get(options, "set_env"));
    if (earlier->input_counts && reply.descriptors.count > 0)
        json_array_append_new(identity, stored_input_digest_part(reply.descriptors.items[0],
                                                                 field_number(part, "offset"),
                                                                 field_number(part, "size")));
}

void earlier_jobs_load_done(struct earlier_jobs *earlier, struct client *client, const char *label)
{
    json_auto_t *incomplete = json_array();

    earlier->done = json_object();
    list_own(
        client,
        json_pack("{s:s*,s:[s,s,s]}", "label", label, "states", "queued", "running", "succeeded"),
        (struct call){.on_page = note_page, .context = &(struct loading){earlier, incomplete}});
    ELEMENTS_FOREACH(pair, incomplete) {
        complete_identity(earlier, client, json_array_get(pair, 0), json_array_get(pair, 1));
        note_done(earlier, json_array_get(pair, 1));
    }
}

bool earlier_jobs_have_done(const struct earlier_jobs *earlier, json_t *job)
{
    json_auto_t *identity = identity_of(earlier, job);
    AUTO_BYTES struct bytes text = {0};

    if (earlier->variables_count)
        json_array_append(identity, json_object_get(job, "env"));
    if (earlier->input_counts)
        json_array_append_new(identity, stored_input_digest(job));
    wire_add_json(identity, 0, &text);
    return field_given(earlier->done, text.data);
}

void earlier_jobs_load_unique(struct earlier_jobs *earlier, struct client *client, json_t *names)
{
    json_auto_t *parameters = json_pack("{s:O}", "names", names);
    json_auto_t *answer =
        client_demand(client, &(struct call){.method = "FindUnique", .parameters = parameters});

    ELEMENTS_FOREACH(name, json_object_get(answer, "taken"))
        field_set_number(earlier->unique_names, json_string_value(name), 0);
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
