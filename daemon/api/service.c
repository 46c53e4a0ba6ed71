/* The methods of org.varlink.service, which describe the daemon's interfaces. */
#include "api/methods.h"
#include "api/parameters.h"
#include "common/embed.h"
#include "common/wire.h"

EMBED_TEXT(own_description, "daemon/api/io.execgroup.varlink");
EMBED_TEXT(service_description, "daemon/api/org.varlink.service.varlink");

void service_get_info(struct call *call, json_t *parameters)
{
    if (parameters_read(call, parameters))
        call_reply(call,
                   json_pack("{s:s,s:s,s:s,s:s,s:[s,s]}", "vendor", "execgroupd", "product",
                             "execgroupd", "version", EXECGROUP_VERSION, "url", "man:execgroupd(8)",
                             "interfaces", "org.varlink.service", WIRE_INTERFACE));
}

void service_describe(struct call *call, json_t *parameters)
{
    const char *name = NULL;

    if (!parameters_read(call, parameters, TEXT("interface", &name)))
        return;
    if (!name)
        parameters_refuse(call, "interface");
    else if (strcmp(name, WIRE_INTERFACE) == 0)
        call_reply(call, json_pack("{s:s}", "description", own_description));
    else if (strcmp(name, "org.varlink.service") == 0)
        call_reply(call, json_pack("{s:s}", "description", service_description));
    else
        call_error(call, "org.varlink.service.InterfaceNotFound",
                   json_pack("{s:s}", "interface", name));
}
