/* A kernel for each form of reduction, and one that merges the slices of any. */
#include "backend/cuda/reduce/load.cuh"

/* One thread of the kernel for one form. */
template <fy_method Method, fy_reading Reading, int Size> class reducer
{
    static constexpr int lanes = FY_LANES(Size);

    const fy_reduce_parameters &p;
    fy_partial partials[lanes];

    FY_FORM_FUNCTION fy_reduce_form form()
    {
        return {Method, Reading, Size, true};
    }

    __device__ __forceinline__ void add_batch(const group<Size> *groups, const place *places)
    {
#pragma unroll
        for (int lane = 0; lane < lanes; lane++) {
#pragma unroll
            for (int i = 0; i < FY_REDUCE_BATCH; i++)
                partials[lane] = fy_partial_add(form(), &p.recipe, partials[lane],
                                                groups[i].get(lane), places[i].number);
            partials[lane] = fy_partial_settle(form(), partials[lane]);
        }
    }

    /* The same for the keys of short elements, where instructions are scarcer than bandwidth. */
    __device__ __forceinline__ void add_keys(group<Size> *groups, const place *places)
    {
#pragma unroll
        for (int i = 0; i < FY_REDUCE_BATCH; i++)
#pragma unroll
            for (int word = 0; word < lanes * Size / 4; word++)
                groups[i].words[word] = packed_keys(form(), p.recipe, groups[i].words[word]);
#pragma unroll
        for (int lane = 0; lane < lanes; lane++) {
            uint32_t top = 0; /* what lies below a key here cannot change which is greatest */
#pragma unroll
            for (int i = 0; i < FY_REDUCE_BATCH; i++) {
                if (Method == FY_BEST)
                    top = max(top, groups[i].raised(lane));
                else
                    partials[lane] =
                        fy_partial_merge(form(), partials[lane],
                                         FY_PARTIAL(groups[i].get(lane).low, places[i].number));
            }
            if (Method == FY_BEST)
                partials[lane] =
                    fy_partial_merge(form(), partials[lane], FY_PARTIAL(top >> (32 - 8 * Size)));
        }
    }

    /* Takes in this member's groups from `turn` up to `end`, a batch at a time. What a batch lacks
     * is padded with neutral elements, so that the arithmetic needs no tests. */
    __device__ __forceinline__ void add_groups(const place &origin, int width, uint32_t turn,
                                               uint32_t end)
    {
        const uint32_t members = p.block.members;
#pragma unroll 1
        for (; turn < end; turn += FY_REDUCE_BATCH * members) {
            place places[FY_REDUCE_BATCH];
            group<Size> groups[FY_REDUCE_BATCH];
            locate(p, p.reduced, origin, turn, members, places);
#pragma unroll
            for (group<Size> &each : groups)
                each.fill(p.recipe.neutral);
            if (p.loading == FY_LOAD_ITEMS) {
#pragma unroll
                for (int i = 0; i < FY_REDUCE_BATCH; i++) {
                    const int present = p.lanes_are_kept ? width : width_of(p, places[i]);
                    groups[i].load_items(places[i].address, p.lane_stride,
                                         turn + i * members < end ? present : 0);
                }
            } else {
#pragma unroll
                for (int i = 0; i < FY_REDUCE_BATCH; i++)
                    if (turn + i * members < end)
                        groups[i].load_vector(places[i].address);
            }
            if constexpr (Size < 4 && (Method == FY_BEST || Method == FY_FIRST_BEST))
                add_keys(groups, places);
            else
                add_batch(groups, places);
        }
    }

    /* The same for single elements of any alignment. It steps over `gap` of them after `head`. */
    __device__ __forceinline__ void add_singly(const place &origin, uint32_t turn, uint32_t end,
                                               uint32_t head, uint32_t gap)
    {
#pragma unroll 1
        for (; turn < end; turn += p.block.members) {
            const uint32_t element = turn < head ? turn : turn + gap;
            place at[1] = {{origin.address + uint64_t(element) * Size,
                            origin.number + element * p.lane_step, 0}};
            if (Size > 1 && p.loading == FY_LOAD_BYTES)
                locate(p, p.reduced, origin, turn, 0, at);
            const fy_item item = load_unaligned<Size>(at[0].address);
            partials[0] = fy_partial_merge(form(), partials[0],
                                           fy_partial_of(form(), &p.recipe, item, at[0].number));
        }
    }

    /* Takes in this member's share of the block's slice, in the column that starts at `src`. */
    __device__ __forceinline__ void read_slice(uint64_t src, int width)
    {
        const uint32_t start = blockIdx.y * p.slice_turns, turn = start + member_of(p.block);
        uint32_t end = min(start + p.slice_turns, p.reduced.turns);
        uint32_t singles_end = 0, head = 0, gap = 0;
        if (Size > 1 && p.loading == FY_LOAD_BYTES) {
            singles_end = end;
            end = 0;
        } else if (p.loading == FY_LOAD_RAGGED) { /* the first slice has both ends of the row */
            head = -uint32_t(src) / Size % lanes;
            gap = (p.elements - head) / lanes * lanes;
            singles_end = start == 0 ? p.elements - gap : 0;
            end = min(end, gap / lanes);
        }
        add_groups({src + head * Size, p.reduced.first + head * p.lane_step, 0}, width, turn, end);
        add_singly({src, p.reduced.first, 0}, turn, singles_end, head, gap);
    }

    /* Takes the first lane's partial result, and moves the others down. Registers cannot be
     * indexed, and this lets a loop over the lanes stay rolled up. */
    __device__ __forceinline__ fy_partial pop()
    {
        const fy_partial first = partials[0];
#pragma unroll
        for (int lane = 1; lane < lanes; lane++)
            partials[lane - 1] = partials[lane];
        return first;
    }

    /* Merges with the other members, and stores the `width` results from `result` on. */
    __device__ __forceinline__ void deliver(uint32_t result, int width)
    {
        constexpr int words = fy_form_words(form());
        const int rounds = p.lanes_are_kept ? p.lanes + (p.long_groups > 0) : 1;
        const int stores = member_of(p.block) == 0 ? width : 0;
#pragma unroll 1
        for (int lane = 0; lane < rounds; lane++, result += p.lane_step) {
            fy_partial whole = pop();
            if (p.block.members > 1)
                whole = merge_members<words>(form(), p.block, whole);
            whole = fy_partial_move(form(), whole, p.least_index);
            if (lane < stores && p.output.slices == 1) {
                store_result(form(), p.recipe, p.output, result, whole);
            } else if (lane < stores) {
#pragma unroll
                for (int w = 0; w < words; w++)
                    *partial_word(p.output, w, p.first_slice + blockIdx.y, result) = whole.words[w];
            }
        }
    }

  public:
    __device__ __forceinline__ explicit reducer(const fy_reduce_parameters &parameters)
        : p(parameters)
    {
#pragma unroll
        for (fy_partial &each : partials)
            each = fy_partial_start(form());
    }

    __device__ __forceinline__ void run()
    {
        const int column = column_of(p.block, p.kept.turns);
        place at[1] = {};
        int width = 0;
        if (column >= 0) {
            locate(p, p.kept, {p.src, p.kept.first, 0}, column, 0, at);
            width = p.lanes_are_kept ? width_of(p, at[0]) : 1;
            read_slice(at[0].address, width);
        }
        if (!p.lanes_are_kept) {
#pragma unroll
            for (int lane = 1; lane < lanes; lane++)
                partials[0] =
                    fy_partial_merge(form(), partials[0],
                                     fy_partial_move(form(), partials[lane], lane * p.lane_step));
        }
        deliver(at[0].number, width);
    }
};

#define KERNEL(method, reading, size)                                                              \
    extern "C" __global__ void __launch_bounds__(FY_REDUCE_THREADS, 4)                             \
        ferry_reduce_##method##_##reading##_##size(const __grid_constant__ fy_reduce_parameters p) \
    {                                                                                              \
        reducer<FY_##method, FY_AS_##reading, size>(p).run();                                      \
    }

FY_EACH_FORM(KERNEL)

/* Merges the slices of each result. The rest of the form matters so little that it is left open. */
template <fy_method Method, int Words> FY_REDUCE_FUNCTION void merge(const fy_merge_parameters &p)
{
    const fy_reduce_form form = {Method, p.recipe.form.reading, p.recipe.form.size, false};
    const int words = fy_form_words(form), result = column_of(p.block, p.output.count);
    const uint32_t members = p.block.members, slices = result >= 0 ? p.output.slices : 0;
    const fy_partial start = fy_partial_start(form);
    fy_partial whole = start;
#pragma unroll 1
    for (uint32_t slice = member_of(p.block); slice < slices; slice += FY_MERGE_BATCH * members) {
        fy_partial batch[FY_MERGE_BATCH];
#pragma unroll
        for (int i = 0; i < FY_MERGE_BATCH; i++) {
            batch[i] = start;
#pragma unroll
            for (int w = 0; w < Words; w++)
                if (w < words && slice + i * members < slices)
                    batch[i].words[w] = *partial_word(p.output, w, slice + i * members, result);
        }
#pragma unroll
        for (const fy_partial &each : batch)
            whole = fy_partial_merge(form, whole, each);
    }
    whole = merge_members<Words>(form, p.block, whole);
    if (result >= 0 && member_of(p.block) == 0)
        store_result(form, p.recipe, p.output, result, whole);
}

/* The first kernel has swept the caches, so this one's time goes into fetching its own code. Each
 * method therefore has a short stretch to itself. */
extern "C" __global__ void __launch_bounds__(FY_REDUCE_THREADS)
    ferry_reduce_slices(const __grid_constant__ fy_merge_parameters p)
{
    switch (p.recipe.form.method) {
#define MERGE(method) \
    case method:      \
        return merge<method, fy_form_words({method, FY_AS_WHOLE, 8, false})>(p);
        MERGE(FY_WHOLE_SUM)
        MERGE(FY_WHOLE_PRODUCT)
        MERGE(FY_REAL_SUM)
        MERGE(FY_REAL_PRODUCT)
        MERGE(FY_COMPLEX_SUM)
        MERGE(FY_COMPLEX_PRODUCT)
        MERGE(FY_BEST)
        MERGE(FY_FIRST_BEST)
        MERGE(FY_FIRST_BEST_COMPLEX)
    }
}
