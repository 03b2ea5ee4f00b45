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
                                           void *strip, int lanes, fy_run rows, lookahead ahead)
{
    BITS keys[LANES];
    FY_EACH_LANE (lane, lanes)
        keys[lane] = NARROW(bits_at)(strip, lane);
    for (int64_t row = 0; row < rows.count; row++) {
        const char *items = rows.start + row * rows.stride;
        fetch_ahead(&ahead, lanes * SIZE);
        FY_EACH_LANE (lane, lanes) {
            const BITS key = NARROW(fy_key)(form, recipe, NARROW(bits_at)(items, lane));
            keys[lane] = key > keys[lane] ? key : keys[lane];
        }
    }
    FY_EACH_LANE (lane, lanes)
        memcpy((char *)strip + lane * SIZE, &keys[lane], SIZE);
}

/* Takes rows into a wide strip of FY_FIRST_BEST. Each column's best is first found among as many
 * rows as a narrow lane can number. */
FY_REDUCE_FUNCTION void NARROW(raise_firsts)(fy_reduce_form form, const fy_recipe *recipe,
                                             wide_strip *strip, fy_run rows, lookahead ahead)
{
    const fy_reduce_form widened = {FY_FIRST_BEST, FY_AS_WHOLE, sizeof(uint64_t), false};
    if (rows.step < 0) /* the first of equals is then the last in memory */
        rows = (fy_run){rows.start + (rows.count - 1) * rows.stride, rows.count, -rows.stride,
                        rows.index + (rows.count - 1) * rows.step, -rows.step};
    for (int64_t first = 0; first < rows.count; first += UINT8_MAX) {
        BITS keys[WIDE_LANES], places[WIDE_LANES];
        FY_EACH_LANE (lane, WIDE_LANES)
            keys[lane] = places[lane] = 0;
        const BITS count = (BITS)FY_MIN(rows.count - first, UINT8_MAX);
        for (BITS row = 0; row < count; row++) {
            const char *items = rows.start + (first + (int64_t)row) * rows.stride;
            fetch_ahead(&ahead, WIDE_LANES * SIZE);
            FY_EACH_LANE (lane, WIDE_LANES) {
                const BITS key = NARROW(fy_key)(form, recipe, NARROW(bits_at)(items, lane));
                places[lane] = key > keys[lane] ? row : places[lane];
                keys[lane] = key > keys[lane] ? key : keys[lane];
            }
        }
        uint64_t best[WIDE_LANES], indices[WIDE_LANES];
        FY_EACH_LANE (lane, WIDE_LANES) {
            best[lane] = keys[lane];
            indices[lane] = places[lane];
        }
        FY_EACH_LANE (lane, WIDE_LANES) {
            const int64_t index = rows.index + (first + (int64_t)indices[lane]) * rows.step;
            set_lane(2, strip, lane,
                     fy_partial_merge(widened, get_lane(2, strip, lane),
                                      FY_PARTIAL(best[lane], (uint64_t)index)));
        }
    }
}

#if WIDTH >= 32
/* memcpy() would load an integer, which GCC then compares and blends in two slow steps. */
typedef REAL NARROW(loose_real) __attribute__((may_alias, aligned(1)));

/* Finds a best element in each column of some dense strips of floats. Comparing them as floats
 * takes half the instructions of making their keys. */
FY_REDUCE_FUNCTION void NARROW(best_floats)(const fy_recipe *recipe, BITS *out, const char *items,
                                            int64_t strips)
{
    BITS nans[LANES];
    REAL least[LANES], greatest[LANES];
    FY_EACH_LANE (lane, LANES) {
        least[lane] = INFINITY;
        greatest[lane] = -INFINITY;
        nans[lane] = 0;
    }
    lookahead ahead = look_along(items, FY_STRIP_BYTES);
    for (; strips > 0; strips--, items += FY_STRIP_BYTES) {
        fetch_ahead(&ahead, FY_STRIP_BYTES);
        FY_EACH_LANE (lane, LANES) {
            const REAL value = ((const NARROW(loose_real) *)items)[lane];
            least[lane] = value < least[lane] ? value : least[lane];
            greatest[lane] = value > greatest[lane] ? value : greatest[lane];
            nans[lane] |= 0 - (BITS)(value != value);
        }
    }
    FY_EACH_LANE (lane, LANES)
        out[lane] =
            (recipe->flip ? NARROW(bits_at)(least, lane) : NARROW(bits_at)(greatest, lane)) |
            nans[lane];
}
#endif

/* The greatest key among `count` dense elements. It uses `lanes`, and `count` is no less. */
FY_REDUCE_FUNCTION BITS NARROW(best_key)(fy_reduce_form form, const fy_recipe *recipe,
                                         const char *items, int64_t count, int lanes)
{
    const char *last = items + (count - lanes) * SIZE; /* to see an element twice does no harm */
    int64_t strips = (count - 1) / lanes;
#if WIDTH >= 32
    BITS floats[LANES];
    if (form.reading == FY_AS_FLOAT && lanes == LANES && strips > 1) {
        NARROW(best_floats)(recipe, floats, items, strips);
        items = (const char *)floats;
        strips = 1;
    }
#endif
    BITS keys[LANES], best = 0;
    FY_EACH_LANE (lane, lanes)
        keys[lane] = NARROW(fy_key)(form, recipe, NARROW(bits_at)(last, lane));
    const fy_run rows = {items, strips, lanes * SIZE, 0, 0};
    NARROW(raise_keys)(form, recipe, keys, lanes, rows, look_along(items, rows.stride));
    FY_EACH_LANE (lane, lanes)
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
                                            const char *items, int64_t count, int lanes, BITS key,
                                            bool backwards)
{
    const NARROW(match) match = NARROW(match_for)(form, recipe, key);
    const int64_t last = count - lanes;
    int64_t first = backwards ? 0 : last; /* the one strip that the loop does not test */
    for (int64_t done = 0; done < last; done += lanes) {
        const int64_t start = backwards ? last - done : done;
        BITS any = 0;
        FY_EACH_LANE (lane, lanes)
            any |= NARROW(matches)(match, items, start + lane);
        if (any) {
            first = start;
            break;
        }
    }
    /* `lanes` is a power of 2, so this reverses their numbers, and the first match has the
     * greatest. */
    const BITS turn = (BITS)(backwards ? 0 : lanes - 1);
    BITS found = 0;
    FY_EACH_LANE (lane, lanes) {
        const BITS mark = ((BITS)lane ^ turn) & NARROW(matches)(match, items, first + lane);
        found = mark > found ? mark : found;
    }
    return first + (int64_t)(found ^ turn);
}

/* Finds the best key first, and the block that has it. Only if that key could win is the block
 * searched for its place. `items` are the run's, or a padded copy that has `count`. */
FY_REDUCE_FUNCTION fy_partial NARROW(best_of)(fy_reduce_form form, const fy_recipe *recipe,
                                              fy_partial so_far, const fy_run *run,
                                              const char *items, int64_t count, int lanes)
{
    const bool backwards = run->step < 0;
    const int64_t block =
        form.method == FY_BEST || count < 2 * SEARCH_BLOCK / SIZE ? count : SEARCH_BLOCK / SIZE;
    BITS key = 0;
    int64_t winner = 0;
    for (int64_t done = 0; done < count; done += block) {
        const int64_t start = FY_MIN(done, count - block);
        const BITS own = NARROW(best_key)(form, recipe, items + start * SIZE, block, lanes);
        winner = own > key || (backwards && own == key) ? start : winner;
        key = own > key ? own : key;
    }
    const fy_partial at_best = FY_PARTIAL(key, (uint64_t)fy_run_earliest(run));
    if (!fy_key_beats(form, at_best, so_far))
        return so_far;
    if (form.method == FY_BEST)
        return at_best;
    /* Padding can be found only if all of the run is as bad as it. */
    const int64_t place = winner + NARROW(find_key)(form, recipe, items + winner * SIZE, block,
                                                    lanes, key, backwards);
    const int64_t index = run->index + FY_MIN(place, run->count - 1) * run->step;
    return fy_partial_merge(form, so_far, FY_PARTIAL(key, (uint64_t)index));
}

/* A run that is shorter than a strip uses a quarter of the lanes, since padding is slow. */
FY_REDUCE_FUNCTION fy_partial NARROW(best_run)(fy_reduce_form form, const fy_recipe *recipe,
                                               fy_partial so_far, const fy_run *run)
{
    if (run->count >= LANES)
        return NARROW(best_of)(form, recipe, so_far, run, run->start, run->count, LANES);
    char padded[FY_STRIP_BYTES / 4];
    const char *items =
        run->count < LANES / 4 ? pad(padded, SIZE, LANES / 4, recipe, run) : run->start;
    return NARROW(best_of)(form, recipe, so_far, run, items, FY_MAX(run->count, LANES / 4),
                           LANES / 4);
}

/* Takes a run of FY_BEST whose stride divides a strip. Elements then always fall in the same
 * lanes, so the gaps are read with them, and the other lanes are ignored. */
FY_REDUCE_FUNCTION fy_partial NARROW(best_stepped_run)(fy_reduce_form form, const fy_recipe *recipe,
                                                       fy_partial so_far, const fy_run *run)
{
    const int64_t span = (run->count - 1) * run->stride + SIZE;
    const BITS gap = (BITS)(run->stride / SIZE - 1); /* the lanes between two elements: 2^n - 1 */
    BITS keys[LANES], best = 0;
    /* The last strip ends with an element, and the others start with one. */
    FY_EACH_LANE (lane, LANES) {
        const BITS key =
            NARROW(fy_key)(form, recipe, NARROW(bits_at)(run->start + span - FY_STRIP_BYTES, lane));
        const BITS kept = ((BITS)lane & gap) == gap ? key : 0;
        best = kept > best ? kept : best;
        keys[lane] = 0;
    }
    const fy_run rows = {run->start, span / FY_STRIP_BYTES, FY_STRIP_BYTES, 0, 0};
    NARROW(raise_keys)(form, recipe, keys, LANES, rows, look_along(rows.start, rows.stride));
    FY_EACH_LANE (lane, LANES) {
        const BITS kept = (BITS)lane & gap ? 0 : keys[lane];
        best = kept > best ? kept : best;
    }
    return fy_partial_merge(form, so_far, FY_PARTIAL(best));
}

/* A run that is counted has at most FY_RUN_BYTES, or 128 strips, so even a byte can count a lane's
 * zeros. */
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
    lookahead ahead = look_along(run->start, FY_STRIP_BYTES);
    for (int64_t strip = 0; strip < strips; strip++) {
        const char *items = strip < whole ? run->start + strip * FY_STRIP_BYTES : last;
        fetch_ahead(&ahead, FY_STRIP_BYTES);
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
