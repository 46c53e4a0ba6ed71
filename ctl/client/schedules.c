#include "ctl/client/schedules.h"

#include <inttypes.h>

#include "common/memory.h"
#include "ctl/client/field.h"

/* By owner and name, because a call that is repeated starts over. */
static void take_page(const json_t *page, void *by_key)
{
    ELEMENTS_FOREACH(schedule, json_object_get(page, "schedules")) {
        AUTO_FREE char *key =
            xformat("%" PRId64 " %s", field_number(schedule, "uid"), field_text(schedule, "name"));

        json_object_set(by_key, key, schedule);
    }
}

json_t *schedules_fetch(struct client *client, json_t *parameters)
{
    json_auto_t *by_key = json_object();
    json_t *schedules = json_array();

    json_decref(client_demand(client, &(struct call){.method = "ListSchedules",
                                                     .parameters = parameters,
                                                     .on_page = take_page,
                                                     .context = by_key}));
    for (void *at = json_object_iter(by_key); at; at = json_object_iter_next(by_key, at))
        json_array_append(schedules, json_object_iter_value(at));
    return schedules;
}
