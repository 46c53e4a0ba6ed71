#include "ctl/client/watch.h"

bool watch_open(struct watch *watch, const char *socket_path, const char *group)
{
    json_auto_t *parameters = json_pack("{s:s*}", "group", group);

    watch_close(watch);
    if (connection_open(&watch->events, socket_path) != 0 ||
        connection_open(&watch->queries, socket_path) != 0) {
        watch_close(watch);
        return false;
    }
    connection_send(&watch->events, "Events", parameters, true);
    return true;
}

bool watch_is_open(const struct watch *watch)
{
    return watch->events.open && watch->queries.open;
}

int watch_descriptor(const struct watch *watch)
{
    return watch->events.open ? watch->events.socket : -1;
}

void watch_close(struct watch *watch)
{
    connection_close(&watch->events);
    connection_close(&watch->queries);
}
