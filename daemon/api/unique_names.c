/* The method FindUnique. */
#include <stdlib.h>

#include "api/methods.h"
#include "api/parameters.h"
#include "common/wire.h"
#include "model/unique_query.h"

static void release(struct call *call)
{
    struct unique_query *query = call->state;

    bytes_free(&query->names);
    free(query->holders.items);
}

static void on_answered(struct call *call)
{
    const struct unique_query *query = call->state;
    json_t *ids = json_array();

    ARRAY_FOREACH(id, query->holders)
        json_array_append_new(ids, json_integer(*id));
    call_reply(call, json_pack("{s:o}", "ids", ids));
}

void unique_names_find(struct call *call, json_t *parameters)
{
    struct unique_query *query = call_add_state(call, sizeof(*query), release);
    json_t *names = NULL;

    query->request.kind = REQUEST_FIND_UNIQUE;
    if (!parameters_read(call, parameters, LIST("names", &names)))
        return;
    if (wire_to_strings(names, &query->names))
        call_send(call, &query->request, on_answered);
    else
        parameters_refuse(call, "names");
}
