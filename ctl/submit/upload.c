#include "ctl/submit/upload.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/limits.h"
#include "common/problem.h"
#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/submit/environment.h"
#include "ctl/submit/standard_input.h"
#include "ctl/submit/stored_input.h"
#include "ctl/view/message.h"

enum {
    PART_BYTES = 256 << 10,
    PARTS_IN_FLIGHT = 8,
};

static void start_entry(struct bytes *part)
{
    if (part->size > 0)
        bytes_add(part, ",", 1);
}

void upload_add_value(struct bytes *part, const char *value)
{
    start_entry(part);
    wire_add_string(value, part);
}

void upload_add_json(struct bytes *part, const char *json)
{
    start_entry(part);
    bytes_add_text(part, json);
}

/* Only the last part is shorter than PART_BYTES, and it may be empty. */
static void fill_part(const struct upload_entries *entries, struct bytes *part)
{
    bytes_clear(part);
    while (part->size < PART_BYTES && entries->add_next(entries->context, part))
        continue;
}

static int descriptor_for(const json_t *parameters)
{
    if (field_given(parameters, "input"))
        return standard_input_descriptor();
    return field_given(parameters, "job") ? stored_input_seal() : -1;
}

/* `part` may be NULL, and so may `parameters` if it is not. */
static void send_call(const struct upload *upload, struct client *client, const char *method,
                      const json_t *parameters, const struct bytes *part)
{
    AUTO_BYTES struct bytes call = {0};

    bytes_format(&call, "{\"method\":\"" WIRE_INTERFACE ".%s\",\"parameters\":{", method);
    if (parameters)
        environment_encode_call(parameters, &call);
    if (part) {
        bytes_format(&call, "%s\"%s\":[", parameters ? "," : "", upload->entries.field);
        bytes_add(&call, part->data, part->size);
        bytes_add_text(&call, "]");
    }
    bytes_add(&call, "}}", sizeof("}}"));
    if (call.size > LIMIT_MESSAGE_BYTES)
        fail(part ? EX_DATAERR : EX_USAGE, "a job's command and environment exceed %d MiB",
             LIMIT_MESSAGE_BYTES >> 20);
    connection_write(&client->connection, &call, descriptor_for(parameters));
}

/* False if the connection was cut. */
static bool take_reply(const struct upload *upload, struct client *client, struct reply *reply)
{
    if (client_receive(client, reply, 0, -1) != RECEIPT_REPLY)
        return false;
    if (!reply->error)
        return true;
    const char *cause = field_text(reply->parameters, "message");

    if (strstr(cause, "a job has no option") == cause)
        fail(EX_PROTOCOL, "the daemon is older than execctl (%s); run 'execctl restart'", cause);
    if (upload->entries.field && field_given(reply->parameters, "position")) {
        AUTO_BYTES struct bytes text = {0};

        upload->entries.locate(upload->entries.context, field_number(reply->parameters, "position"),
                               &text);
        bytes_format(&text, ": %s", cause);
        if (problem_kind_of(reply->error) == PROBLEM_INVALID)
            fail(EX_DATAERR, "%s; nothing was submitted", text.data);
        json_object_set_new(reply->parameters, "message", json_string_nocheck(text.data));
    }
    client_fail_refused(reply);
}

/* Every part is acknowledged before the Submit, which must never publish only some of them. */
static bool stage(const struct upload *upload, struct client *client, struct bytes *part,
                  struct reply *reply)
{
    json_auto_t *shared = json_pack("{s:O}", "job", json_object_get(upload->request, "job"));

    for (size_t sent = 0, answered = 0; part->size > 0 || answered < sent; answered++) {
        for (; part->size > 0 && sent < answered + PARTS_IN_FLIGHT; sent++) {
            send_call(upload, client, "Stage", sent == 0 ? shared : NULL, part);
            fill_part(&upload->entries, part);
        }
        if (!take_reply(upload, client, reply))
            return false;
    }
    return true;
}

static bool send_whole(const struct upload *upload, struct client *client, struct reply *reply)
{
    AUTO_BYTES struct bytes part = {0};

    if (upload->entries.field) {
        upload->entries.rewind(upload->entries.context);
        fill_part(&upload->entries, &part);
    }
    if (part.size < PART_BYTES) {
        send_call(upload, client, "Submit", upload->request, upload->entries.field ? &part : NULL);
        return take_reply(upload, client, reply);
    }
    if (!stage(upload, client, &part, reply))
        return false;
    json_auto_t *closing = json_copy(upload->request);
    json_object_del(closing, "job");
    json_object_set_new(closing, "staged", json_true());
    send_call(upload, client, "Submit", closing, NULL);
    return take_reply(upload, client, reply);
}

/* The time comes first, so that new ids sit together in the daemon's index. */
json_t *upload_make_request_id(void)
{
    uint64_t random;

    if (getrandom(&random, sizeof(random), 0) != sizeof(random))
        fail(EX_OSERR, "cannot get random bytes for a request id: %s", strerror(errno));
    return json_sprintf("%011" PRIx64 "%016" PRIx64, (uint64_t)clock_wall_ms(), random);
}

static void reach_daemon(struct client *client)
{
    if (client_connect(client, 0) == CALL_DONE)
        return;
    if (!client->reached)
        client_fail_absent(client);
    fail(EX_TEMPFAIL, "the daemon at %s shut down before it answered", client->socket_path);
}

json_t *upload_send(struct upload *upload, struct client *client)
{
    AUTO_REPLY struct reply reply = {0};

    stored_input_demand(json_object_get(upload->request, "job"));
    if (upload->before_sending)
        upload->before_sending();
    if (!field_given(upload->request, "request_id"))
        json_object_set_new(upload->request, "request_id", upload_make_request_id());
    do
        reach_daemon(client);
    while (!send_whole(upload, client, &reply));
    return json_incref(reply.parameters);
}
