/* The request that asks which of some unique names its user's unfinished jobs have. */
#pragma once

#include "model/request.h"

struct unique_query {
    struct request request;
    struct bytes names, taken; /* lists */
    size_t offset;             /* of the first name that has not been looked up */
};
