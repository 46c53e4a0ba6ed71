/* The methods of the interface. Each handler must see to it that its call ends. */
#pragma once

#include "api/call.h"

struct method {
    const char *name;
    void (*handle)(struct call *call, json_t *parameters);
    enum request_kind request; /* for the amend_ and schedule_ handlers */
    bool (*action)(struct scheduler *scheduler, int64_t group,
                   struct problem *problem); /* manage_act's */
    bool is_brief, lists_commands;           /* for list_jobs */
    bool needs_admin;
    bool needs_store;    /* its change could not be refused once it is in force */
    bool shows_user;     /* the caller, by name */
    bool shows_others;   /* to root */
    bool shows_everyone; /* to any caller */
    bool overlaps;
    bool sends_descriptors;
};

/* NULL if the message names none. */
const struct method *methods_find(const json_t *message);
/* Whether the names that the connection's held message needs are at hand. If not, it is woken. */
bool methods_have_names(const struct method *method, struct connection *connection);
void methods_run(const struct method *method, struct call *call, json_t *message);

void service_get_info(struct call *call, json_t *parameters);
void service_describe(struct call *call, json_t *parameters);

void submit_submit(struct call *call, json_t *parameters);
void submit_stage(struct call *call, json_t *parameters);
void submit_discard_staging(struct connection *connection);
void submit_lock_take(struct call *call, json_t *parameters);
/* If the connection has it. */
void submit_lock_release(struct connection *connection);
void input_give(struct call *call, json_t *parameters);

void status_get(struct call *call, json_t *parameters);
void resources_get(struct call *call, json_t *parameters);
void resources_get_usage(struct call *call, json_t *parameters);
void disk_usage_get(struct call *call, json_t *parameters);
void list_jobs(struct call *call, json_t *parameters);
void list_output(struct call *call, json_t *parameters);
void unique_names_find(struct call *call, json_t *parameters);
void job_copy_get_options(struct call *call, json_t *parameters);
void inspect_show(struct call *call, json_t *parameters);
void inspect_output(struct call *call, json_t *parameters);
void inspect_logs(struct call *call, json_t *parameters);
void wait_for_jobs(struct call *call, json_t *parameters);

void amend_cancel(struct call *call, json_t *parameters);
void amend_state(struct call *call, json_t *parameters);
void amend_signal(struct call *call, json_t *parameters);
void amend_edit(struct call *call, json_t *parameters);
void amend_prune(struct call *call, json_t *parameters);

void manage_add(struct call *call, json_t *parameters);
void manage_set(struct call *call, json_t *parameters);
void manage_act(struct call *call, json_t *parameters);

void schedule_methods_add(struct call *call, json_t *parameters);
void schedule_methods_act(struct call *call, json_t *parameters);
void schedule_methods_run(struct call *call, json_t *parameters);
void schedule_methods_list(struct call *call, json_t *parameters);

void lifecycle_shutdown(struct call *call, json_t *parameters);
void lifecycle_await(struct call *call, json_t *parameters);
void lifecycle_reload(struct call *call, json_t *parameters);
void lifecycle_restart(struct call *call, json_t *parameters);

void events_subscribe(struct call *call, json_t *parameters);
