#include "ctl/submit/existing_jobs.h"

#include <unistd.h>

#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/submit/stored_input.h"

static json_t *identity_of(const struct existing_jobs *existing, const json_t *job)
{
    return json_pack("[O?,O?,O?,O?]", json_object_get(job, "label"), json_object_get(job, "cwd"),
                     json_object_get(job, "argv"),
                     existing->items_count ? json_object_get(job, "item") : NULL);
}

/* Of equal jobs, one that has succeeded counts. */
static void note_done(struct existing_jobs *existing, const json_t *job, const json_t *identity)
{
    AUTO_BYTES struct bytes text = {0};
    int64_t id = field_flag(job, "unfinished") ? field_number(job, "id") : 0;

    wire_add_json(identity, 0, &text);
    if (!id || !field_given(existing->done, text.data))
        json_object_set_new_nocheck(existing->done, text.data, json_integer(id));
}

struct loading {
    struct existing_jobs *existing;
    json_t *incomplete; /* of each job with stored input: the JobCommand and its identity */
};

static void note_page(const json_t *page, void *context)
{
    struct loading *loading = context;
    struct existing_jobs *existing = loading->existing;

    ELEMENTS_FOREACH(job, json_object_get(page, "jobs")) {
        json_auto_t *identity = identity_of(existing, job);

        if (!field_given(job, "label"))
            continue;
        if (existing->variables_count)
            json_array_append(identity, json_object_get(job, "set_env"));
        if (existing->input_counts && field_given(job, "stdin"))
            json_array_append_new(loading->incomplete, json_pack("[O,O]", job, identity));
        else
            note_done(existing, job, identity);
    }
}

/* A job that was pruned since it was listed gets an error, and no descriptor. */
static void fetch_input(struct client *client, json_t *id, struct reply *reply)
{
    json_auto_t *parameters = json_pack("{s:O}", "id", id);

    do {
        client_demand_connection(client);
        connection_send(&client->connection, "GetOptions", parameters, false);
    } while (client_receive(client, reply, 0, -1) != RECEIPT_REPLY);
}

/* The jobs of one submission come together, and have one file. */
static void note_done_with_input(struct existing_jobs *existing, struct client *client,
                                 const json_t *incomplete)
{
    AUTO_REPLY struct reply reply = {0};
    const char *file = "";

    ELEMENTS_FOREACH(pair, incomplete) {
        const json_t *job = json_array_get(pair, 0), *part = json_object_get(job, "stdin");
        json_t *identity = json_array_get(pair, 1);

        if (reply.descriptors.count == 0 || !field_is(part, "file", file))
            fetch_input(client, json_object_get(job, "id"), &reply);
        file = field_text(part, "file");
        if (reply.descriptors.count == 0)
            continue;
        json_array_append_new(identity, stored_input_digest_part(reply.descriptors.items[0],
                                                                 field_number(part, "offset"),
                                                                 field_number(part, "size")));
        note_done(existing, job, identity);
    }
}

/* Root is shown everyone's jobs unless it names a user. */
void existing_jobs_load_done(struct existing_jobs *existing, struct client *client,
                             const char *label)
{
    json_auto_t *incomplete = json_array();
    json_auto_t *parameters =
        json_pack("{s:{s:s*,s:[s,s,s],s:o},s:b}", "select", "label", label, "states", "queued",
                  "running", "succeeded", "user", json_sprintf("%u", geteuid()), "all", true);

    existing->done = existing->done ? existing->done : json_object();
    json_decref(
        client_demand(client, &(struct call){"ListCommands", parameters, .on_page = note_page,
                                             .context = &(struct loading){existing, incomplete}}));
    note_done_with_input(existing, client, incomplete);
}

void existing_jobs_lock(struct client *client, json_t *job)
{
    stored_input_demand(job);
    json_decref(client_query(client, "LockSubmissions", NULL));
}

bool existing_jobs_have_done(const struct existing_jobs *existing, json_t *job,
                             struct ranges *unfinished)
{
    json_auto_t *identity = identity_of(existing, job);
    AUTO_BYTES struct bytes text = {0};

    if (existing->variables_count)
        json_array_append(identity, json_object_get(job, "env"));
    if (existing->input_counts)
        json_array_append_new(identity, stored_input_digest(job));
    wire_add_json(identity, 0, &text);
    int64_t id = field_number(existing->done, text.data);

    if (id && unfinished)
        ranges_add(unfinished, id, id);
    return field_given(existing->done, text.data);
}

void existing_jobs_load_unique(struct existing_jobs *existing, struct client *client, json_t *names)
{
    json_auto_t *parameters = json_pack("{s:O}", "names", names);
    json_auto_t *answer =
        client_demand(client, &(struct call){.method = "FindUnique", .parameters = parameters});

    for (size_t i = 0; i < json_array_size(names); i++) {
        int64_t id = json_integer_value(json_array_get(json_object_get(answer, "ids"), i));

        if (id)
            field_set_number(existing->unique_names, json_string_value(json_array_get(names, i)),
                             -id);
    }
}

bool existing_jobs_claim_unique(struct existing_jobs *existing, const char *name, int64_t ordinal,
                                struct ranges *unfinished)
{
    if (!field_given(existing->unique_names, name))
        field_set_number(existing->unique_names, name, ordinal);
    int64_t holder = field_number(existing->unique_names, name);

    if (holder < 0 && unfinished)
        ranges_add(unfinished, -holder, -holder);
    return holder == ordinal;
}

void existing_jobs_free(struct existing_jobs *existing)
{
    json_decref(existing->done);
    json_decref(existing->unique_names);
}
