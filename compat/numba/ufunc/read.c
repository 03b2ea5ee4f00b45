/* Reading a ufunc from its export. A call trusts whatever is checked here. */
#include "base/alloc.h"
#include "compat/numba/archive.h"
#include "compat/numba/ufunc/ufunc.h"

enum {
    ROLE,
    LAYOUT,
    INPUTS,
    RESULTS
};

static bool take_core_axis(fy_ufunc *self, fy_span *rest)
{
    size_t length = 0;
    while (length < rest->size && !strchr("(),", rest->data[length]))
        length++;
    int operand = self->noperands, axis = fy_core_ndim(self, operand);
    fy_core_axis *added = &self->core_axes[self->core_starts[operand + 1]++];
    *added = (fy_core_axis){fy_span_cut(rest, length), operand, axis};
    const fy_core_axis *first = self->core_axes;
    while (!fy_span_equal(first->name, added->name))
        first++;
    *added = *first;
    /* Nothing would say how long a result's own axis is. */
    bool is_known = self->ninputs == 0 || first->operand < self->ninputs;
    return length > 0 && axis < FERRY_MAX_NDIM - 1 && is_known;
}

static bool take_cores(fy_ufunc *self, fy_span *rest)
{
    do {
        if (self->noperands == FY_MOST_OPERANDS || !fy_span_take(rest, "("))
            return false;
        self->core_starts[self->noperands + 1] = self->core_starts[self->noperands];
        while (!fy_span_take(rest, ")"))
            if ((fy_core_ndim(self, self->noperands) && !fy_span_take(rest, ",")) ||
                !take_core_axis(self, rest))
                return false;
        self->noperands++;
    } while (fy_span_take(rest, ","));
    return true;
}

static bool parse_layout(fy_ufunc *self)
{
    fy_span rest = self->layout;
    if (!take_cores(self, &rest) || !fy_span_take(&rest, "->"))
        return false;
    self->ninputs = self->noperands;
    if (!take_cores(self, &rest) || rest.size)
        return false;
    if (self->sort == FY_REDUCER)
        return fy_span_is(self->layout, "(n)->()") || fy_span_is(self->layout, "(n),()->()");
    return self->sort == FY_GENERALIZED ||
           (self->noperands == self->ninputs + 1 && self->core_starts[self->noperands] == 0);
}

/* Removes the next of a kernel's types, or gives NULL if it is not of this form and width. */
static const fy_type *take_type(const fy_overload *overload, size_t *next, fy_form form,
                                size_t itemsize)
{
    if (*next >= overload->signature.ntypes)
        return NULL;
    const fy_type *type = &overload->signature.types[*next];
    if (type->form != form || !type->dtype || ferry_dtype_itemsize(type->dtype) != itemsize ||
        (form == FY_SCALAR_FORM && itemsize > 2 * sizeof(double)))
        return NULL;
    ++*next;
    return type;
}

static bool take_integers(const fy_overload *overload, size_t *next, int count)
{
    while (count > 0 && take_type(overload, next, FY_SCALAR_FORM, sizeof(int64_t)))
        count--;
    return count == 0;
}

static bool take_tuple(const fy_overload *overload, size_t *next, int count)
{
    const fy_signature *all = &overload->signature;
    return *next < all->ntypes && all->types[(*next)++].form == FY_TUPLE_FORM &&
           take_integers(overload, next, count);
}

static bool find_fold_slot(fy_ufunc_loop *loop)
{
    const fy_overload *overload = loop->general;
    fy_slot *slot = loop->slots;
    size_t next = 0, itemsize = ferry_dtype_itemsize(slot->dtype);
    return take_integers(overload, &next, 3) &&
           (slot->place = take_type(overload, &next, FY_POINTER_FORM, itemsize)) &&
           take_type(overload, &next, FY_POINTER_FORM, itemsize) &&
           (slot->number = take_type(overload, &next, FY_SCALAR_FORM, itemsize)) &&
           next == overload->signature.ntypes;
}

static bool find_slots(const fy_ufunc *self, fy_ufunc_loop *loop, const fy_overload *overload,
                       bool walks)
{
    size_t next = 0;
    bool fits = take_integers(overload, &next, 3);
    for (int i = 0; fits && i < self->noperands; i++) {
        fy_slot *slot = &loop->slots[i];
        size_t itemsize = ferry_dtype_itemsize(slot->dtype);
        if (self->sort == FY_GENERALIZED &&
            (slot->place = take_type(overload, &next, FY_ARRAY_FORM, itemsize))) {
            fits = slot->place->count == fy_core_ndim(self, i) + 1 &&
                   take_integers(overload, &next, 1);
            continue;
        }
        slot->place = take_type(overload, &next, FY_POINTER_FORM, itemsize);
        slot->number =
            i < self->ninputs ? take_type(overload, &next, FY_SCALAR_FORM, itemsize) : NULL;
        fits = slot->place && fy_core_ndim(self, i) == 0 && (slot->number || i >= self->ninputs);
    }
    if (fits && walks)
        fits = take_tuple(overload, &next,
                          1 + 3 * (FY_WALKED_AXES - 1) + FY_WALKED_AXES * self->noperands) &&
               (self->sort == FY_GENERALIZED || take_tuple(overload, &next, self->noperands));
    return fits && next == overload->signature.ntypes;
}

static bool loop_fits(const fy_ufunc *self, fy_ufunc_loop *loop)
{
    size_t count = self->sort == FY_REDUCER ? 2 : (size_t)self->noperands;
    if (loop->types.ntypes != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        loop->slots[i].dtype = loop->types.types[i].dtype;
        if (ferry_dtype_itemsize(loop->slots[i].dtype) == 0)
            return false;
    }
    if (self->sort == FY_REDUCER)
        return find_fold_slot(loop);
    if (loop->dense &&
        (loop->dense->abi != loop->general->abi || !find_slots(self, loop, loop->dense, false)))
        return false;
    return find_slots(self, loop, loop->general, true);
}

static bool has_role(const fy_ufunc *self, const fy_overload *overload, const char *role,
                     fy_line *line)
{
    fy_span lines = fy_overload_lines(overload);
    return fy_archive_take(&lines, FY_UFUNC_LINE, line) && fy_span_is(line->texts[ROLE], role) &&
           fy_span_equal(line->texts[LAYOUT], self->layout);
}

static ferry_status damaged(const ferry_kernel *kernel)
{
    return FY_FAIL(FERRY_VALUE_ERROR, "the export is damaged: the kernels of %s do not fit %.*s",
                   kernel->name, FY_SPAN_EXCERPT(kernel->ufunc->layout));
}

static const char *const roles[] = {
    [FY_ELEMENTWISE] = "strided", [FY_GENERALIZED] = "core", [FY_REDUCER] = "fold"};

static ferry_status read_loop(const ferry_kernel *kernel, size_t *next)
{
    fy_ufunc *self = kernel->ufunc;
    fy_ufunc_loop *loop = &self->loops[self->nloops++];
    fy_line line;
    loop->general = &kernel->overloads[(*next)++];
    if (self->sort == FY_ELEMENTWISE) {
        if (*next == kernel->noverloads || !has_role(self, loop->general + 1, "dense", &line))
            return damaged(kernel);
        loop->dense = &kernel->overloads[(*next)++];
    }
    if (!has_role(self, loop->general, roles[self->sort], &line))
        return damaged(kernel);
    FERRY_TRY(fy_signature_parse(&loop->types, line.texts[INPUTS]));
    fy_text description = FY_FIXED_TEXT();
    fy_signature_describe(&loop->types, &description);
    if (!(loop->description = fy_strdup(description.data)))
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(fy_signature_parse(&loop->types, line.texts[RESULTS]));
    return loop_fits(self, loop) ? FERRY_OK : damaged(kernel);
}

ferry_status fy_ufunc_read(ferry_kernel *kernel)
{
    fy_line line;
    fy_span lines = fy_overload_lines(kernel->overloads);
    if (!fy_archive_take(&lines, FY_UFUNC_LINE, &line))
        return FERRY_OK;
    fy_ufunc *self = kernel->ufunc = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->layout = line.texts[LAYOUT];
    while (self->sort < FY_REDUCER && !fy_span_is(line.texts[ROLE], roles[self->sort]))
        self->sort++;
    self->core_axes = fy_calloc(FY_MOST_OPERANDS * (size_t)FERRY_MAX_NDIM, sizeof *self->core_axes);
    self->loops = fy_calloc(kernel->noverloads, sizeof *self->loops);
    if (!self->core_axes || !self->loops)
        return FERRY_MEMORY_ERROR;
    if (!parse_layout(self))
        return damaged(kernel);
    for (size_t next = 0; next < kernel->noverloads;)
        FERRY_TRY(read_loop(kernel, &next));
    return FERRY_OK;
}

void fy_ufunc_free(fy_ufunc *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->nloops; i++) {
        fy_signature_free(&self->loops[i].types);
        free(self->loops[i].description);
    }
    free(self->loops);
    free(self->core_axes);
    free(self);
}
