/*
 * The loops whose lanes are as narrow as the elements, so that a vector holds many. strips.c
 * includes this once for each WIDTH, in bits, which NARROW() puts at the end of a name.
 */
#define BITS FERRY_JOIN_(FERRY_JOIN_(uint, WIDTH), _t)
#define SIZE (WIDTH / 8)
#define LANES (FY_STRIP_BYTES / SIZE)

FY_REDUCE_FUNCTION BITS NARROW(bits_at)(const void *items, int64_t index)
{
    BITS bits;
    memcpy(&bits, (const char *)items + index * SIZE, SIZE);
    return bits;
}

/* Raises the key in each lane to the best in its column of some rows. */
FY_REDUCE_FUNCTION void NARROW(raise_keys)(fy_reduce_form form, const fy_recipe *recipe,
                                           void *strip, fy_run rows)
{
    BITS keys[LANES];
    FY_EACH_LANE (lane, LANES)
        keys[lane] = NARROW(bits_at)(strip, lane);
    for (int64_t row = 0; row < rows.count; row++) {
        const char *items = rows.start + row * rows.stride;
        fetch_ahead(items, FY_STRIP_BYTES);
        FY_EACH_LANE (lane, LANES) {
            const BITS key = NARROW(fy_key)(form, recipe, NARROW(bits_at)(items, lane));
            keys[lane] = key > keys[lane] ? key : keys[lane];
        }
    }
    FY_EACH_LANE (lane, LANES)
        memcpy((char *)strip + lane * SIZE, &keys[lane], SIZE);
}

#if WIDTH >= 32
/* Finds a best element in each column of some dense strips of floats. Comparing them as floats
 * takes half the instructions of making their keys. */
FY_REDUCE_FUNCTION void NARROW(best_floats)(const fy_recipe *recipe, BITS *out, const char *items,
                                            int64_t strips)
{
    const BITS negation = (BITS)(recipe->flip << (WIDTH - 1));
    BITS nans[LANES];
    REAL best[LANES];
    FY_EACH_LANE (lane, LANES) {
        best[lane] = -INFINITY;
        nans[lane] = 0;
    }
    for (; strips > 0; strips--, items += FY_STRIP_BYTES) {
        fetch_ahead(items, FY_STRIP_BYTES);
        FY_EACH_LANE (lane, LANES) {
            const BITS bits = NARROW(bits_at)(items, lane) ^ negation;
            REAL value;
            memcpy(&value, &bits, SIZE);
            best[lane] = value > best[lane] ? value : best[lane];
            nans[lane] |= 0 - (BITS)(value != value);
        }
    }
    FY_EACH_LANE (lane, LANES)
        out[lane] = (NARROW(bits_at)(best, lane) ^ negation) | nans[lane];
}
#endif

/* The greatest key among `count` dense elements, which are at least a strip. */
FY_REDUCE_FUNCTION BITS NARROW(best_key)(fy_reduce_form form, const fy_recipe *recipe,
                                         const char *items, int64_t count)
{
    const char *last = items + (count - LANES) * SIZE; /* to see an element twice does no harm */
    int64_t strips = (count - 1) / LANES;
#if WIDTH >= 32
    BITS floats[LANES];
    if (form.reading == FY_AS_FLOAT && strips > 1) {
        NARROW(best_floats)(recipe, floats, items, strips);
        items = (const char *)floats;
        strips = 1;
    }
#endif
    BITS keys[LANES], best = 0;
    FY_EACH_LANE (lane, LANES)
        keys[lane] = NARROW(fy_key)(form, recipe, NARROW(bits_at)(last, lane));
    NARROW(raise_keys)(form, recipe, keys, (fy_run){items, strips, FY_STRIP_BYTES, 0, 0});
    FY_EACH_LANE (lane, LANES)
        best = keys[lane] > best ? keys[lane] : best;
    return best;
}

/* The elements that have one key in FY_FIRST_BEST are those whose bits under `mask` lie between
 * `low` and `low + span`. That is quicker to test than their keys are to make. */
typedef struct NARROW(match) {
    BITS mask, low, span;
} NARROW(match);

FY_REDUCE_FUNCTION NARROW(match)
    NARROW(match_for)(fy_reduce_form form, const fy_recipe *recipe, BITS key)
{
    const BITS all = (BITS) ~(BITS)0, top = all ^ all >> 1, flipped = key ^ (BITS)recipe->flip;
    if (form.reading == FY_AS_WHOLE)
        return (NARROW(match)){all, flipped ^ (BITS)recipe->sign,
                               recipe->source_type == FY_BOOL && flipped ? all - 1 : 0};
    if (key == all) /* any NaN */
        return (NARROW(match)){top - 1, (BITS)recipe->infinity + 1, top - 1};
    if (flipped == top) /* either zero */
        return (NARROW(match)){top - 1, 0, 0};
    return (NARROW(match)){all, flipped > top ? flipped ^ top : top | (top - flipped), 0};
}

FY_REDUCE_FUNCTION BITS NARROW(matches)(NARROW(match) match, const char *items, int64_t index)
{
    return 0 -
           (BITS)((BITS)((NARROW(bits_at)(items, index) & match.mask) - match.low) <= match.span);
}

/* The first of those elements that has the key, or going backwards the last. */
FY_REDUCE_FUNCTION int64_t NARROW(find_key)(fy_reduce_form form, const fy_recipe *recipe,
                                            const char *items, int64_t count, BITS key,
                                            bool backwards)
{
    const NARROW(match) match = NARROW(match_for)(form, recipe, key);
    const int64_t last = count - LANES;
    int64_t first = backwards ? 0 : last; /* the strip that has it, if no other does */
    for (int64_t done = 0; done < last; done += LANES) {
        const int64_t start = backwards ? last - done : done;
        BITS any = 0;
        FY_EACH_LANE (lane, LANES)
            any |= NARROW(matches)(match, items, start + lane);
        if (any) {
            first = start;
            break;
        }
    }
    const BITS turn = backwards ? 0 : LANES - 1;
    BITS found = 0;
    FY_EACH_LANE (lane, LANES) {
        const BITS mark = ((BITS)lane ^ turn) & NARROW(matches)(match, items, first + lane);
        found = mark > found ? mark : found;
    }
    return first + (int64_t)(found ^ turn);
}

/* Finds the best key first. Only if that could win is the run searched for its place. */
FY_REDUCE_FUNCTION fy_partial NARROW(best_run)(fy_reduce_form form, const fy_recipe *recipe,
                                               fy_partial so_far, const fy_run *run)
{
    char padded[FY_STRIP_BYTES];
    const char *items = run->count < LANES ? pad(padded, SIZE, LANES, recipe, run) : run->start;
    const int64_t count = FY_MAX(run->count, LANES);
    const BITS key = NARROW(best_key)(form, recipe, items, count);
    const int64_t earliest = run->index + FY_MIN(0, (run->count - 1) * run->step);
    const fy_partial at_best = FY_PARTIAL(key, (uint64_t)earliest);
    if (!fy_key_beats(form, at_best, so_far))
        return so_far;
    if (form.method == FY_BEST)
        return at_best;
    /* Padding can be found only if all of the run is as bad as it. */
    const int64_t place = NARROW(find_key)(form, recipe, items, count, key, run->step < 0);
    const int64_t index = run->index + FY_MIN(place, run->count - 1) * run->step;
    return fy_partial_merge(form, so_far, FY_PARTIAL(key, (uint64_t)index));
}

/* A run has at most 129 strips, so even a byte can count a lane's zeros. */
FY_REDUCE_FUNCTION fy_partial NARROW(count_run)(const fy_recipe *recipe, fy_partial so_far,
                                                const fy_run *run)
{
    const BITS magnitude = (BITS)recipe->magnitude;
    const int64_t whole = run->count / LANES, strips = whole + (run->count % LANES != 0);
    char padded[FY_STRIP_BYTES];
    const char *last = whole < strips ? pad(padded, SIZE, LANES, recipe, run) : NULL;
    BITS zeros[LANES];
    FY_EACH_LANE (lane, LANES)
        zeros[lane] = 0;
    for (int64_t strip = 0; strip < strips; strip++) {
        const char *items = strip < whole ? run->start + strip * FY_STRIP_BYTES : last;
        fetch_ahead(items, FY_STRIP_BYTES);
        FY_EACH_LANE (lane, LANES)
            zeros[lane] += (BITS)(NARROW(bits_at)(items, lane) & magnitude) == 0;
    }
    uint32_t total = 0;
    FY_EACH_LANE (lane, LANES)
        total += (uint32_t)zeros[lane];
    return FY_PARTIAL(so_far.words[0] + (uint64_t)(strips * LANES) - total);
}

/* Writes the values that a strip of keys stands for. */
FY_REDUCE_FUNCTION void NARROW(decode_keys)(fy_reduce_form form, const fy_recipe *recipe,
                                            char *restrict out, const char *restrict strip)
{
    if (recipe->outcome == FY_GIVE_NONZERO)
        FY_EACH_LANE (lane, LANES)
            out[lane] = NARROW(bits_at)(strip, lane) != (BITS)recipe->flip;
    else
        FY_EACH_LANE (lane, LANES)
            memcpy(out + lane * SIZE,
                   &(BITS){NARROW(fy_key_element)(form, recipe, NARROW(bits_at)(strip, lane))},
                   SIZE);
}

#undef BITS
#undef SIZE
#undef LANES
#undef WIDTH
#undef REAL
