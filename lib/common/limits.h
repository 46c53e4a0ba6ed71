/* The limits that both ends of the socket know. docs/limits.md lists them for users. */
#pragma once

enum {
    LIMIT_MESSAGE_BYTES = 4 << 20,
    LIMIT_MESSAGE_DEPTH = 16,
    LIMIT_MESSAGE_VALUES = 250000,
    LIMIT_TEXT_BYTES = 1024, /* a name, label, key, request id or unique name */
    LIMIT_GROUP_NAME_BYTES = 64,
    LIMIT_CHILDREN = 1024,
    LIMIT_GROUPS = 1024,
    LIMIT_RETRIES = 1000000,
    LIMIT_PRIORITY = 1000000000,
    LIMIT_SUBMISSION_ITEMS = 10000000,
    LIMIT_SUBMISSION_JOBS = 1000000,
    LIMIT_ITEM_INPUTS = 256, /* lists, parameters and columns */
    LIMIT_MAX_ITEMS = 10000,
    LIMIT_INPUT_BYTES = 64 << 20, /* stored with one job */
    LIMIT_SUBMISSION_INPUT_BYTES = 1 << 30,
    LIMIT_JOB_DEPENDENCIES = 250000, /* on stored jobs */
    LIMIT_SUBMISSION_DEPENDENCIES = 5000000,
};
