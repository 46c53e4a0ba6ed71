/* Descriptors that come with a client's messages, as the standard input of its jobs. */
#pragma once

#include "api/call.h"
#include "scheduler/inputs.h"

/* Takes the descriptors that came with these bytes. They belong to the message that holds the last
 * byte. All earlier messages must have been run. */
void input_receive(struct connection *connection, struct descriptors *along, const char *bytes,
                   size_t size);
/* After each message: drops its descriptor, unless its handler has taken it. */
void input_pass_message(struct connection *connection);
void input_drop_received(struct connection *connection);

/* The descriptor of the call's message, described by an Input. If it fails, the call has ended. */
bool input_take(struct call *call, json_t *description, struct input **taken);
/* Takes NULL too. */
void input_free(struct input *input);
