/* Instruction forms: read from the tables in forms/, and run over their cases. */
#ifndef CONFORMANCE_FORMS_H
#define CONFORMANCE_FORMS_H

#include "tests/conformance/operands.h"

#include <stddef.h>

enum {
    MAX_RESULTS = 2,
    MAX_INPUTS = 4,
    MAX_CASES = 768
};

typedef struct {
    char *text;       /* "types : body" */
    const char *body; /* within `text` */
    int result_count;
    int input_count;
    const operand_type *results[MAX_RESULTS];
    const operand_type *inputs[MAX_INPUTS];
    tolerance bounds;
    uint64_t *outcome; /* after a run: the first result of every case, then the second */
} form;

typedef struct {
    form *forms;
    size_t count;
} form_table;

form_table form_table_read(const char *folder, const char *name);
void form_table_free(form_table *table);

size_t form_case_count(const form *self);
void form_inputs(const form *self, size_t case_index, uint64_t inputs[MAX_INPUTS]);

/* Identifies the form and its inputs in a recording. */
uint32_t form_key(const form *self);

/* How many forms from `first` on should share a kernel. */
size_t form_batch_size(const form_table *table, size_t first);

/* Runs forms as one kernel and sets their outcomes. Gives NULL, or why it failed. */
const char *forms_run(form *forms, size_t count);

#endif
