/* Reading dtypes from text. */
#ifndef FY_DTYPE_PARSE_H
#define FY_DTYPE_PARSE_H

#include "base/scanner.h"
#include "layout/dtype/dtype.h"

typedef struct fy_dtype_parser {
    fy_scanner *scanner;
    /* Gives a map of what must be swapped: the parts in this machine's order become padding. */
    bool foreign_only;
    bool saw_foreign; /* some part has the other byte order, which the result does not show */
    bool aligned;     /* records are padded as C pads them */
    int depth;
} fy_dtype_parser;

/* A name or a type string, without quotes. `foreign` tells whether it has the other byte order. */
FERRY_CHECKED ferry_status fy_dtype_from_word(const char *word, bool *foreign, ferry_dtype **out);

/* A quoted word, a record's list or a record's dictionary. */
FERRY_CHECKED ferry_status fy_scan_dtype(fy_dtype_parser *parser, ferry_dtype **out);

#endif
