/* What the driver layer is told of how a call's arguments became parameters. */
#include "compat/numba/binding.h"

static ferry_status pass_number(const fy_convention *self, size_t argument, ferry_value value,
                                fy_passed_number *out)
{
    const ferry_kernel *kernel = self->owner;
    const fy_overload *overload = self->detail;
    const fy_signature *signature = &overload->signature;
    if (argument >= (size_t)signature->narguments)
        return FY_FAIL(FERRY_INDEX_ERROR, "%s has no argument %zu; it takes %d", kernel->name,
                       argument, signature->narguments);
    fy_type *type = signature->types;
    for (size_t i = 0; i < argument; i++)
        type += type->extent;
    fy_text place = FY_FIXED_TEXT();
    fy_text_format(&place, "argument %zu of %s", argument, kernel->name);
    if (type->form != FY_SCALAR_FORM)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s is not a number, and only numbers can be changed",
                       place.data);

    const fy_overload alone = {.signature = {.types = type, .ntypes = 1, .narguments = 1},
                               .nparameters = fy_count_parameters(type, 1)};
    const ferry_kernel_arg arg = ferry_kernel_arg_value(value, 0);
    ferry_arg parameters[3]; /* two, or one and the slot for its bytes */
    fy_binding binding;
    if (!fy_bind(&binding, &alone, 1, &arg, parameters, NULL))
        return fy_explain_objection(place.data, &binding);

    out->first = (size_t)fy_count_parameters(signature->types, (size_t)(type - signature->types));
    out->count = (size_t)alone.nparameters;
    for (size_t i = 0; i < out->count; i++) {
        const ferry_arg *part = &parameters[i];
        out->values[i] =
            memcpy(out->bytes + i * part->size,
                   part->tag == FERRY_BYTES_ARG ? part->as.pointer : part->as.scalar, part->size);
    }
    return FERRY_OK;
}

fy_convention fy_convention_of(const ferry_kernel *kernel, const fy_overload *overload)
{
    return (fy_convention){.owner = kernel, .detail = overload, .pass_number = pass_number};
}
