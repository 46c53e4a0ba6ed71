/* Words for resources and their bookings. Users' text in them is not yet escaped. */
#pragma once

#include "ctl/view/describe.h"

/* A figure of a Resource, or of one of its users, in the resource's unit. */
struct phrase describe_amount(const json_t *resource, const json_t *object, const char *field);

/* These append. */
/* A Booking, or nothing for NULL: "4 cores, 8.0 GiB, 2 GPUs, licence=1", and then "for alice". */
void describe_booking(const json_t *booking, bool with_user, struct bytes *output);
/* That of a Child, with its user if that is someone else. */
void describe_child_booking(const json_t *child, struct bytes *output);
/* The users of a Resource: "alice 4, bob 2", and `with_jobs` the ids that the caller may see. */
void describe_resource_users(const json_t *resource, bool with_jobs, struct bytes *output);
/* The Resources of which some is booked: "cores 6/8, gpus 1/2". */
void describe_booked_totals(const json_t *resources, struct bytes *output);
