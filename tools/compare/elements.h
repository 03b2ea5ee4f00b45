/* Whether two elements agree, and if not, where and how they differ. */
#ifndef TOOLS_COMPARE_ELEMENTS_H
#define TOOLS_COMPARE_ELEMENTS_H

#include "tools/compare/program.h"

enum {
    PHRASE_SIZE = 512
};

/* What holds for a whole comparison. */
typedef struct session {
    program programs[SIDES];
    double rtol; /* negative: that of each real type */
    double atol;
    bool has_noted_overwriting, has_noted_helper; /* each note is printed once */
} session;

/* An element in each program. */
typedef struct element_pair {
    const ferry_dtype *dtype;
    const char *bytes[SIDES];
    uint64_t addresses[SIDES]; /* on the devices; 0 for a scalar */
} element_pair;

/* Start it as {0}. */
typedef struct difference {
    char place[PHRASE_SIZE];         /* after the argument's name: "[3].position[2]" */
    char values[SIDES][PHRASE_SIZE]; /* empty until a difference is found */
    double distance;                 /* between two reals that are close, or else 0 */
    bool excused;                    /* something agreed only as the original never wrote it */
} difference;

/* Adds to a string of PHRASE_SIZE bytes as much as fits. */
void phrase_add(char *phrase, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* With DIFFER it sets the values in `out`, and as its place the field of a record. */
verdict elements_compare(session *self, const element_pair *pair, difference *out);

#endif
