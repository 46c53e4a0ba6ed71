#include "model/worker_context.h"

#include "common/hash.h"
#include "common/memory.h"

/* They only tell which call of a shell, or which job, has submitted the item. */
static bool describes_submitter(const char *entry)
{
    static const char *const starts[] = {
        "_=",
        "SHLVL=",
        "OLDPWD=",
        "EXECGROUP_JOB_ID=",
        "EXECGROUP_ATTEMPT=",
        "EXECGROUP_CHILD=",
        "EXECGROUP_GROUP=",
        "EXECGROUP_SOCKET=",
    };

    for (size_t i = 0; i < LENGTH(starts); i++)
        if (strncmp(entry, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static uint64_t hash_of(const struct bytes *bytes)
{
    return hash_bytes(bytes->data, bytes->size);
}

struct worker_context worker_context_of(const struct context *context)
{
    struct bytes env = {0};

    STRINGS_FOREACH(entry, &context->env)
        if (!describes_submitter(entry))
            strings_add(&env, entry);
    const uint64_t parts[] = {hash_of(&env),
                              hash_of(&context->set_env),
                              hash_of(&context->cwd),
                              hash_of(&context->groups),
                              hash_of(&context->limits),
                              context->gid,
                              context->umask,
                              (uint64_t)context->nice};

    return (struct worker_context){env, hash_numbers(parts, LENGTH(parts)) | 1};
}

void worker_context_free(struct worker_context *context)
{
    bytes_free(&context->env);
    *context = (struct worker_context){0};
}
