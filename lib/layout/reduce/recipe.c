/* NumPy's ten reductions, as recipes. */
#include "base/arithmetic.h"
#include "layout/reduce/reduction.h"
#include "layout/reduce/result.h"

static bool is_float(fy_scalar type)
{
    return type >= FY_FLOAT16;
}

static bool is_complex(fy_scalar type)
{
    return type >= FY_COMPLEX64;
}

fy_scalar fy_result_type(ferry_reduction operation, fy_scalar type)
{
    switch (operation) {
    case FERRY_REDUCE_SUM:
    case FERRY_REDUCE_PROD:
        return is_float(type) ? type : type >= FY_UINT8 ? FY_UINT64 : FY_INT64;
    case FERRY_REDUCE_MEAN:
        return is_float(type) ? type : FY_FLOAT64;
    case FERRY_REDUCE_MIN:
    case FERRY_REDUCE_MAX:
        return type;
    case FERRY_REDUCE_ANY:
    case FERRY_REDUCE_ALL:
        return FY_BOOL;
    default:
        return FY_INT64;
    }
}

/* The greatest of truth values is whether any is true, and the least whether all are. */
static ferry_reduction simplest(ferry_reduction operation, fy_scalar type)
{
    if (type == FY_BOOL && operation == FERRY_REDUCE_MAX)
        return FERRY_REDUCE_ANY;
    return type == FY_BOOL && operation == FERRY_REDUCE_MIN ? FERRY_REDUCE_ALL : operation;
}

static fy_method by_kind(fy_scalar type, fy_method whole, fy_method real, fy_method pair)
{
    return is_complex(type) ? pair : is_float(type) ? real : whole;
}

static fy_reduce_form form_for(ferry_reduction operation, fy_scalar type, int64_t count)
{
    const int size = fy_scalar_size(type);
    const fy_reading reading = is_float(type) ? FY_AS_FLOAT : FY_AS_WHOLE;
    const fy_reduce_form truths = {FY_WHOLE_SUM, FY_AS_TRUTH, size, false};
    switch (operation) {
    case FERRY_REDUCE_SUM:
    case FERRY_REDUCE_MEAN: {
        bool may_wrap = size == 8 || (size == 4 && count > INT32_MAX);
        fy_method whole = operation == FERRY_REDUCE_MEAN && may_wrap ? FY_REAL_SUM : FY_WHOLE_SUM;
        if (type == FY_BOOL)
            return truths;
        return (fy_reduce_form){by_kind(type, whole, FY_REAL_SUM, FY_COMPLEX_SUM), reading, size,
                                false};
    }
    case FERRY_REDUCE_PROD:
        if (type == FY_BOOL)
            return truths;
        return (fy_reduce_form){
            by_kind(type, FY_WHOLE_PRODUCT, FY_REAL_PRODUCT, FY_COMPLEX_PRODUCT), reading, size,
            false};
    case FERRY_REDUCE_MIN:
    case FERRY_REDUCE_MAX:
        return (fy_reduce_form){is_complex(type) ? FY_FIRST_BEST_COMPLEX : FY_BEST, reading, size,
                                false};
    case FERRY_REDUCE_ARGMIN:
    case FERRY_REDUCE_ARGMAX:
        return (fy_reduce_form){is_complex(type) ? FY_FIRST_BEST_COMPLEX : FY_FIRST_BEST, reading,
                                size, false};
    case FERRY_REDUCE_ANY: /* whether the greatest magnitude is not 0 */
    case FERRY_REDUCE_ALL: /* or the least */
        return size <= 8 ? (fy_reduce_form){FY_BEST, FY_AS_WHOLE, size, false} : truths;
    default:
        return truths;
    }
}

static int number_of(fy_reduce_form form)
{
#define FORM(method, reading, size) {FY_##method, FY_AS_##reading, size, false},
    static const fy_reduce_form forms[] = {FY_EACH_FORM(FORM)};
    int number = 0;
    while (forms[number].method != form.method || forms[number].reading != form.reading ||
           forms[number].size != form.size)
        number++;
    return number;
}

static fy_outcome outcome_for(ferry_reduction operation, fy_scalar type)
{
    switch (operation) {
    case FERRY_REDUCE_MEAN:
        return FY_GIVE_MEAN;
    case FERRY_REDUCE_PROD:
        return type == FY_BOOL ? FY_GIVE_COMPLETE : FY_GIVE_VALUE;
    case FERRY_REDUCE_ANY:
        return FY_GIVE_NONZERO;
    case FERRY_REDUCE_ALL:
        return type == FY_COMPLEX128 ? FY_GIVE_COMPLETE : FY_GIVE_NONZERO;
    case FERRY_REDUCE_ARGMIN:
    case FERRY_REDUCE_ARGMAX:
        return FY_GIVE_INDEX;
    default:
        return FY_GIVE_VALUE;
    }
}

static fy_item neutral_for(ferry_reduction operation, const fy_recipe *recipe)
{
    const fy_reduce_form form = recipe->form;
    fy_item item = {0, 0};
    if (operation == FERRY_REDUCE_PROD && form.reading != FY_AS_TRUTH) {
        fy_convert(&item, recipe->source_type, &(uint8_t){1}, FY_UINT8);
    } else if (form.method == FY_BEST || fy_form_has_index(form)) {
        const double worst = recipe->flip ? INFINITY : -INFINITY;
        if (form.reading == FY_AS_FLOAT)
            fy_convert(&item, recipe->source_type, (double[]){worst, worst}, FY_COMPLEX128);
        else
            item.low = recipe->sign ^ recipe->flip;
    }
    for (size_t done = (size_t)form.size; done < sizeof item; done *= 2)
        memcpy((char *)&item + done, &item, done);
    return item;
}

fy_recipe fy_recipe_for(ferry_reduction operation, fy_scalar type, int64_t count)
{
    static const uint64_t infinities[FY_SCALAR_COUNT] = {[FY_FLOAT16] = 0x7c00,
                                                         [FY_BFLOAT16] = 0x7f80,
                                                         [FY_FLOAT32] = 0x7f800000,
                                                         [FY_FLOAT64] = 0x7ff0000000000000};
    const int result_size = fy_scalar_size(fy_result_type(operation, type));
    operation = simplest(operation, type);
    const fy_reduce_form form = form_for(operation, type, count);
    const uint64_t all = UINT64_MAX >> (64 - 8 * FY_MIN(form.size, 8)), top = all ^ all >> 1;
    const uint64_t float_signs = type == FY_COMPLEX64 ? top | top >> 32 : top;
    const bool tests = operation == FERRY_REDUCE_ANY || operation == FERRY_REDUCE_ALL;
    const bool seeks_least = operation == FERRY_REDUCE_MIN || operation == FERRY_REDUCE_ARGMIN ||
                             operation == FERRY_REDUCE_ALL;
    fy_recipe recipe = {.form = form,
                        .form_number = number_of(form),
                        .outcome = outcome_for(operation, type),
                        .source_type = type,
                        .result_size = result_size,
                        .count = count,
                        .reciprocal = 1 / (double)count,
                        .sign = type >= FY_INT8 && type <= FY_INT64 && !tests ? top : 0,
                        .magnitude = is_float(type) ? all ^ float_signs : all,
                        .infinity = infinities[type],
                        .flip = seeks_least ? all : 0};
    recipe.neutral = neutral_for(operation, &recipe);
    return recipe;
}

fy_item fy_recipe_identity(const fy_recipe *recipe)
{
    return fy_partial_finish(recipe->form, recipe, fy_partial_start(recipe->form));
}
