/* Indices that are written as Python's text, with `{}` where a variable goes. */
#include <string.h>

#include "array/array.h"
#include "layout/shape/index.h"

static const char placeholder[] = "{}";

/* The values are written into the text, so that a message about it shows them. */
static ferry_status parse(const char *expression, int nvalues, const int64_t *values, int *nkeys,
                          ferry_key *keys)
{
    FY_REQUIRE(expression);
    if (nvalues > 0)
        FY_REQUIRE(values);
    FY_AUTO_TEXT fy_text text = {0};
    const char *rest = expression;
    int64_t places = 0;
    for (const char *place; (place = strstr(rest, placeholder)); places++) {
        if (places < nvalues) {
            fy_text_append(&text, rest, (size_t)(place - rest));
            if (values[places] == FERRY_NONE)
                fy_text_add(&text, "None");
            else
                fy_text_add_integer(&text, values[places]);
        }
        rest = place + strlen(placeholder);
    }
    if (places != nvalues)
        return FY_FAIL(FERRY_VALUE_ERROR, "the index \"%.200s\" takes %lld values, not %d",
                       expression, (long long)places, nvalues);
    fy_text_add(&text, rest);
    FERRY_TRY(text.status);
    return fy_parse_keys(text.data, nkeys, keys);
}

ferry_status ferry_array_getslice(const ferry_array *self, const char *expression, int nvalues,
                                  const int64_t *values, ferry_array **out)
{
    FY_PUBLIC_CALL();
    ferry_key keys[FY_MAX_KEYS];
    int nkeys;
    FERRY_TRY(parse(expression, nvalues, values, &nkeys, keys));
    return ferry_array_getitem(self, nkeys, keys, out);
}

ferry_status ferry_array_setslice(ferry_array *self, const char *expression, int nvalues,
                                  const int64_t *values, ferry_value value, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    ferry_key keys[FY_MAX_KEYS];
    int nkeys;
    FERRY_TRY(parse(expression, nvalues, values, &nkeys, keys));
    return ferry_array_setitem(self, nkeys, keys, value, stream);
}
