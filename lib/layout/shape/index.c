#include "layout/shape/index.h"

#include <inttypes.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/scanner.h"

static ferry_status add_position(fy_axes axes, int axis, int64_t index, int64_t *offset)
{
    int64_t length = axes.shape[axis];
    if (index < -length || index >= length)
        return FY_FAIL(FERRY_INDEX_ERROR,
                       "index %" PRId64 " is out of range for axis %d of length %" PRId64, index,
                       axis, length);
    *offset += (index < 0 ? index + length : index) * axes.strides[axis];
    return FERRY_OK;
}

/* One end of a slice. Going backwards, -1 stands for the place before the first element. */
static int64_t clamp_bound(int64_t bound, int64_t length, bool backwards, int64_t omitted)
{
    if (bound == FERRY_NONE)
        return omitted;
    if (bound < 0)
        return FY_MAX(bound + length, -(int64_t)backwards);
    return FY_MIN(bound, length - backwards);
}

static ferry_status push_slice(fy_axes axes, int axis, const ferry_key *key, fy_layout *out)
{
    int64_t length = axes.shape[axis], stride = axes.strides[axis];
    int64_t step = key->step == FERRY_NONE ? 1 : key->step;
    if (step == 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "the slice of axis %d has a step of 0", axis);
    bool backwards = step < 0;
    int64_t start = clamp_bound(key->start, length, backwards, backwards ? length - 1 : 0);
    int64_t stop = clamp_bound(key->stop, length, backwards, backwards ? -1 : length);
    int64_t distance = backwards ? start - stop : stop - start, pace = backwards ? -step : step;
    if (distance <= 0) {
        fy_layout_push(out, 0, stride);
        return FERRY_OK;
    }
    out->offset += start * stride;
    /* A step so long that this overflows leaves one element, whose stride does not matter. */
    int64_t new_stride;
    if (!FY_MUL_FITS(stride, pace, &new_stride) || new_stride == INT64_MIN)
        new_stride = stride;
    fy_layout_push(out, pace == 1 ? distance : (distance - 1) / pace + 1,
                   backwards ? -new_stride : new_stride);
    return FERRY_OK;
}

/* Finds how many axes the keys leave whole. */
static ferry_status check_keys(fy_axes axes, int nkeys, const ferry_key *keys, int *whole)
{
    if (nkeys < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "an index cannot have %d keys", nkeys);
    if (nkeys > 0)
        FY_REQUIRE(keys);
    int counts[FERRY_ELLIPSIS_KEY + 1] = {0};
    for (int i = 0; i < nkeys; i++) {
        if (keys[i].tag < FERRY_INDEX_KEY || keys[i].tag > FERRY_ELLIPSIS_KEY)
            return FY_FAIL(FERRY_TYPE_ERROR, "key %d has the unknown tag %d", i, (int)keys[i].tag);
        counts[keys[i].tag]++;
    }
    *whole = axes.ndim - counts[FERRY_INDEX_KEY] - counts[FERRY_SLICE_KEY];
    if (*whole < 0)
        return FY_FAIL(FERRY_INDEX_ERROR, "too many indices: %d for shape %s", axes.ndim - *whole,
                       FY_SHAPE_OF(axes));
    if (counts[FERRY_ELLIPSIS_KEY] > 1)
        return FY_FAIL(FERRY_INDEX_ERROR, "an index can have only one ellipsis");
    if (counts[FERRY_NEWAXIS_KEY] > FERRY_MAX_NDIM - *whole - counts[FERRY_SLICE_KEY])
        return FY_FAIL(FERRY_INDEX_ERROR, "the result would have more than %d axes",
                       FERRY_MAX_NDIM);
    return FERRY_OK;
}

ferry_status fy_layout_index(fy_axes axes, int nkeys, const ferry_key *keys, fy_layout *out)
{
    int whole, axis = 0;
    FERRY_TRY(check_keys(axes, nkeys, keys, &whole));
    fy_layout_start(out);
    for (int i = 0; i < nkeys; i++) {
        switch (keys[i].tag) {
        case FERRY_INDEX_KEY:
            FERRY_TRY(add_position(axes, axis++, keys[i].start, &out->offset));
            break;
        case FERRY_SLICE_KEY:
            FERRY_TRY(push_slice(axes, axis++, &keys[i], out));
            break;
        case FERRY_NEWAXIS_KEY:
            fy_layout_push(out, 1, 0);
            break;
        case FERRY_ELLIPSIS_KEY:
            for (int end = axis + whole; axis < end; axis++)
                fy_layout_push(out, axes.shape[axis], axes.strides[axis]);
            break;
        }
    }
    for (; axis < axes.ndim; axis++)
        fy_layout_push(out, axes.shape[axis], axes.strides[axis]);
    return FERRY_OK;
}

ferry_status fy_element_offset(fy_axes axes, int nindices, const int64_t *indices, int64_t *out)
{
    if (nindices != axes.ndim)
        return FY_FAIL(FERRY_INDEX_ERROR, "an element of shape %s takes %d indices, not %d",
                       FY_SHAPE_OF(axes), axes.ndim, nindices);
    FERRY_TRY(fy_check_ndim(nindices, indices, "indices"));
    *out = 0;
    for (int axis = 0; axis < nindices; axis++)
        FERRY_TRY(add_position(axes, axis, indices[axis], out));
    return FERRY_OK;
}

/* An integer, None or nothing. False for nothing. */
static bool scan_part(fy_scanner *scanner, int64_t *out)
{
    *out = FERRY_NONE;
    return fy_scan_accept_integer(scanner, out) || fy_scan_accept(scanner, "None");
}

static ferry_status scan_key(fy_scanner *scanner, ferry_key *key)
{
    *key = (ferry_key){FERRY_ELLIPSIS_KEY, FERRY_NONE, FERRY_NONE, FERRY_NONE};
    if (fy_scan_accept(scanner, "..."))
        return FERRY_OK;
    bool has_start = scan_part(scanner, &key->start);
    if (!fy_scan_accept(scanner, ":")) {
        key->tag = key->start == FERRY_NONE ? FERRY_NEWAXIS_KEY : FERRY_INDEX_KEY;
        return has_start ? FERRY_OK : fy_scan_fail(scanner, "an integer, a slice, None or ...");
    }
    key->tag = FERRY_SLICE_KEY;
    scan_part(scanner, &key->stop);
    if (fy_scan_accept(scanner, ":"))
        scan_part(scanner, &key->step);
    return FERRY_OK;
}

ferry_status fy_parse_keys(const char *expression, int *nkeys, ferry_key *keys)
{
    fy_scanner scanner =
        fy_scanner_over(expression, strlen(expression), "the index", FERRY_VALUE_ERROR);
    *nkeys = 0;
    if (fy_scan_accept(&scanner, "()"))
        return fy_scan_expect_end(&scanner);
    while (fy_scan_peek(&scanner) >= 0) {
        if (*nkeys == FY_MAX_KEYS)
            return FY_FAIL(FERRY_INDEX_ERROR, "too many indices: more than %d, for at most %d axes",
                           FY_MAX_KEYS, FERRY_MAX_NDIM);
        FERRY_TRY(scan_key(&scanner, &keys[(*nkeys)++]));
        if (fy_scan_peek(&scanner) >= 0)
            FERRY_TRY(fy_scan_expect(&scanner, ","));
    }
    return FERRY_OK;
}
