/* Reading a call's parameters. Every function here that fails has ended the call. */
#pragma once

#include "api/call.h"

struct parameter {
    const char *name;
    json_type type; /* JSON_TRUE for a bool */
    void *target;   /* left alone if the parameter is absent or null */
    int64_t minimum, maximum;
};

/* Targets are bool, int64_t, const char * and json_t *; the last two borrow from the message. */
#define BOOL(name, target) ((struct parameter){name, JSON_TRUE, (bool *){target}, 0, 0})
#define INTEGER(name, target, least, most)                                                         \
    ((struct parameter){name, JSON_INTEGER, (int64_t *){target}, least, most})
#define TEXT(name, target) ((struct parameter){name, JSON_STRING, (const char **){target}, 0, 0})
#define OBJECT(name, target) ((struct parameter){name, JSON_OBJECT, (json_t **){target}, 0, 0})
#define LIST(name, target) ((struct parameter){name, JSON_ARRAY, (json_t **){target}, 0, 0})

/* Refuses members that are unknown, mistyped or out of range. `object` may be NULL. */
#define parameters_read(call, object, ...)                                                         \
    parameters_read_table(call, object, (const struct parameter[]){{0}, __VA_ARGS__} + 1,          \
                          LENGTH(((const struct parameter[]){{0}, __VA_ARGS__})) - 1)

bool parameters_read_table(struct call *call, json_t *object, const struct parameter *table,
                           size_t count);
/* Returns false. */
bool parameters_refuse(struct call *call, const char *name);

/* With a NULL name, succeeds with no group. */
bool parameters_group(struct call *call, const char *name, const struct group_state **group);

/* A user's name or number, or "all" for EVERY_USER; NULL leaves `uid` as it is. Only root may name
 * another. This one fails with a problem, and leaves the call to the caller. */
bool parameters_user(struct call *call, const char *user, uint32_t *uid, struct problem *problem);

enum selection {
    SELECT_TO_READ,   /* root's filters reach every user's jobs */
    SELECT_TO_CHANGE, /* they reach its own, unless it names a user or ids */
};

/* The selector must belong to the call's state, which frees it. */
bool parameters_selector(struct call *call, json_t *object, enum selection purpose,
                         struct selector *selector);
/* One job; with 0, the caller's latest. */
struct selector parameters_one_job(const struct call *call, int64_t id);
