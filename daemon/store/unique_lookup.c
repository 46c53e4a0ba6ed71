/* Answers which unique names are taken. */
#include "model/unique_query.h"
#include "store/handlers.h"
#include "store/job_rows.h"

void unique_lookup_step(struct store *store, struct request *request)
{
    struct unique_query *query = CONTAINER_OF(request, struct unique_query, request);

    while (query->offset < query->names.size && !slice_is_over(store)) {
        const char *name = query->names.data + query->offset;

        *ARRAY_ADD(query->holders) = job_rows_with_unique_name(store, request->uid, name);
        query->offset += strlen(name) + 1;
    }
    request->finished = query->offset == query->names.size;
}
