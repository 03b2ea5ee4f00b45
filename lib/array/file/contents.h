/* The bytes of an array's .npy file, a piece at a time, with the array in any memory and layout. */
#ifndef FY_CONTENTS_H
#define FY_CONTENTS_H

#include "base/text.h"

/* Starts zeroed. */
typedef struct fy_contents {
    size_t size;      /* of all the pieces */
    const char *next; /* what is left of the current piece; its reader moves both on */
    size_t left;

    fy_text header;
    ferry_array *elements; /* a view that has the file's order as its C order */
    int64_t position;      /* the first element that has not been in a piece */
    ferry_memory *buffer;  /* made when first needed, and given up after the last piece */
} fy_contents;

/* The first piece is the header. fy_contents_close() must follow, even after a failure. */
FERRY_CHECKED ferry_status fy_contents_open(fy_contents *self, const ferry_array *array);

/* Fetches the next piece, if nothing is left of the current one. At the end, `left` stays 0. */
FERRY_CHECKED ferry_status fy_contents_refill(fy_contents *self);

void fy_contents_close(fy_contents *self);

#endif
