/* The request that asks which of some unique names its user's unfinished jobs have. */
#pragma once

#include "model/request.h"

struct unique_query {
    struct request request;
    struct bytes names;     /* a list */
    ARRAY(int64_t) holders; /* the job with each name, or 0 */
    size_t offset;          /* of the first name that has not been looked up */
};
