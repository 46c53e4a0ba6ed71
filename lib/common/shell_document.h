/* Reads the here-documents of a shell script. */
#pragma once

#include "common/shell_scan.h"

/* A here-document whose body starts on the next line. */
struct document {
    struct bytes delimiter;
    size_t offset, length; /* of the delimiter as written, in the output */
    bool is_quoted, strips_tabs;
};

/* Zeroed is empty. */
struct documents {
    ARRAY(struct document) list;
};

/* After <<. */
void scan_delimiter(struct scan *scan, struct documents *documents);
/* After the end of their line: reads the bodies, and empties the list. */
void scan_documents(struct scan *scan, struct documents *documents);
void documents_free(struct documents *documents);
