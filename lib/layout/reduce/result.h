/* From the partial result of all elements to the bits of the result.
 * Both C and CUDA include this. */
#ifndef FY_REDUCE_RESULT_H
#define FY_REDUCE_RESULT_H

#include "layout/reduce/partial.h"

FY_REDUCE_FUNCTION double fy_mean(const fy_recipe *recipe, double sum)
{
#ifdef __CUDA_ARCH__
    /* A division would be a fifth of each kernel. One correction rounds a product the same way. */
    double mean = __dmul_rn(sum, recipe->reciprocal), rest = fma(-mean, (double)recipe->count, sum);
    return rest == rest ? fma(rest, recipe->reciprocal, mean) : mean;
#else
    return sum / (double)recipe->count;
#endif
}

/* One part of a sum or its mean. Once a sum is infinite its error is NaN, and is left out. */
FY_REDUCE_FUNCTION double fy_sum_value(fy_reduce_form form, const fy_recipe *recipe, fy_partial a,
                                       int part, int parts)
{
    double sum = fy_as_double(a.words[part]);
    const uint64_t error = a.words[parts + part];
    if (fy_form_keeps_error(form))
        sum += fy_as_double(error & (0 - (uint64_t)(fy_as_double(error) == fy_as_double(error))));
    return recipe->outcome == FY_GIVE_MEAN ? fy_mean(recipe, sum) : sum;
}

/* One part of a product. The power is applied in two halves, each of which is a normal double. */
FY_REDUCE_FUNCTION double fy_product_value(fy_partial a, int word)
{
    const int64_t wide = (int64_t)a.words[1];
    const int32_t power = (int32_t)(wide > 2044 ? 2044 : wide < -2044 ? -2044 : wide);
    return fy_as_double(a.words[word]) * fy_as_double((uint64_t)(1023 + power / 2) << 52) *
           fy_as_double((uint64_t)(1023 + power - power / 2) << 52);
}

FY_REDUCE_FUNCTION fy_item fy_real_result(fy_reduce_form form, const fy_recipe *recipe,
                                          double value)
{
    fy_item item = {fy_double_bits(value), 0};
    if (form.reading == FY_AS_FLOAT && form.size == 4)
        item.low = fy_float_bits((float)value);
    else if (form.reading == FY_AS_FLOAT && form.size == 2)
        item.low = fy_narrow_float(value, recipe->source_type == FY_FLOAT16 ? 10 : 7);
    return item;
}

FY_REDUCE_FUNCTION fy_item fy_complex_result(fy_reduce_form form, double real, double imaginary)
{
    fy_item wide = {fy_double_bits(real), fy_double_bits(imaginary)};
    fy_item narrow = {fy_float_bits((float)real) | (uint64_t)fy_float_bits((float)imaginary) << 32,
                      0};
    return form.size == 16 ? wide : narrow;
}

FY_REDUCE_FUNCTION fy_item fy_whole_result(fy_reduce_form form, const fy_recipe *recipe,
                                           uint64_t value)
{
    fy_item item = {value, 0};
    if (form.method == FY_WHOLE_SUM && recipe->outcome == FY_GIVE_MEAN)
        item.low = fy_double_bits(fy_mean(recipe, (double)(int64_t)value));
    else if (form.method != FY_WHOLE_PRODUCT && recipe->outcome == FY_GIVE_NONZERO)
        item.low = value != 0;
    else if (form.reading == FY_AS_TRUTH && recipe->outcome == FY_GIVE_COMPLETE)
        item.low = value == (uint64_t)recipe->count;
    return item;
}

FY_REDUCE_FUNCTION fy_item fy_partial_finish(fy_reduce_form form, const fy_recipe *recipe,
                                             fy_partial a)
{
    const fy_item index = {a.words[1], 0};
    switch (form.method) {
    case FY_REAL_SUM:
        return fy_real_result(form, recipe, fy_sum_value(form, recipe, a, 0, 1));
    case FY_REAL_PRODUCT:
        return fy_real_result(form, recipe, fy_product_value(a, 0));
    case FY_COMPLEX_SUM:
        return fy_complex_result(form, fy_sum_value(form, recipe, a, 0, 2),
                                 fy_sum_value(form, recipe, a, 1, 2));
    case FY_COMPLEX_PRODUCT:
        return fy_complex_result(form, fy_product_value(a, 0), fy_product_value(a, 2));
    case FY_BEST:
        return fy_whole_result(form, recipe, fy_key_element(form, recipe, a.words[0]));
    case FY_FIRST_BEST:
        return index;
    case FY_FIRST_BEST_COMPLEX:
        if (recipe->outcome == FY_GIVE_INDEX)
            return index;
        return fy_complex_result(form, fy_as_double(a.words[0] ^ recipe->flip << 63),
                                 fy_as_double(a.words[2] ^ recipe->flip << 63));
    default:
        return fy_whole_result(form, recipe, a.words[0]);
    }
}

#endif
