/* Following undefined bytes and homes through memory, and through calls. */
#include "ptx/check/watch.h"
#include "ptx/meanings/atomic.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

_Static_assert(FY_PTX_WRITTEN &FY_PTX_POINTER & 1 && !((FY_PTX_BLANK | FY_PTX_UNDEFINED) & 1),
               "the lowest bit of a mark says whether the byte is defined");

/* Launches that run at the same time share the marks of global memory, hence the atomic accesses.
 * `size` is 1, 2, 4 or 8, and the offset is a multiple of it. */
fy_ptx_value fy_ptx_read_marks(fy_ptx_marks marks, size_t offset, unsigned size,
                               const fy_ptx_origin *blank)
{
    const uint64_t word = fy_ptx_load_bytes(marks.bytes + offset, size, false);
    const uint64_t undefined = ~word & EACH_BYTE >> (64 - 8 * size);
    if (!undefined) {
        const bool points =
            size >= FY_PTX_NOTE_BYTES && word == FY_PTX_POINTER * (EACH_BYTE >> (64 - 8 * size));
        return (fy_ptx_value){
            .home = points ? (uint32_t)marks.notes[offset / FY_PTX_NOTE_BYTES].address : 0};
    }
    fy_ptx_value value = {.undefined = undefined * UINT8_MAX, .origin = *blank};
    const uint64_t noted = undefined & word >> 1;
    if (noted)
        value.origin = marks.notes[(offset + __builtin_ctzll(noted) / 8) / FY_PTX_NOTE_BYTES];
    return value;
}

void fy_ptx_write_marks(fy_ptx_marks marks, size_t offset, unsigned size, const fy_ptx_value *value)
{
    uint64_t word = EACH_BYTE * FY_PTX_WRITTEN;
    if (value->home && marks.notes && size >= FY_PTX_NOTE_BYTES) {
        word = EACH_BYTE * FY_PTX_POINTER;
        for (unsigned i = 0; i < size; i += FY_PTX_NOTE_BYTES)
            marks.notes[(offset + i) / FY_PTX_NOTE_BYTES].address = value->home;
    }
    for (unsigned i = 0; value->undefined && i < size; i++) {
        const uint64_t bits = value->undefined >> 8 * i & UINT8_MAX;
        /* A byte with some defined bits holds bit fields, and those must stay usable. */
        if (bits != UINT8_MAX && (!bits || !value->origin.computed))
            continue;
        word &= ~((uint64_t)UINT8_MAX << 8 * i);
        if (marks.notes) {
            word |= (uint64_t)FY_PTX_UNDEFINED << 8 * i;
            marks.notes[(offset + i) / FY_PTX_NOTE_BYTES] = value->origin;
        }
    }
    fy_ptx_store_bytes(marks.bytes + offset, size, word, false);
}

/* Padding is shorter than its record's alignment, so it is copied along with a field, or in narrow
 * pieces just after one. */
bool fy_ptx_may_be_padding(fy_ptx_marks marks, size_t offset, unsigned size, bool is_whole_element)
{
    size_t before = size < 4 ? FY_MIN(offset, 15) : offset % 8;
    if (is_whole_element)
        before = 0;
    for (size_t i = offset - before; i < offset + size; i++)
        if (fy_ptx_load_bytes(marks.bytes + i, 1, false) & 1)
            return true;
    return false;
}

static size_t offset_in_frame(const fy_ptx_warp *warp, const fy_ptx_frame *frame,
                              const fy_ptx_operand *variable, unsigned lane)
{
    return lane * warp->local_stride + frame->local_base + variable->value;
}

/* The widest piece at which both ends are aligned, and that fits what is left. */
static unsigned piece_size(size_t offsets, size_t left)
{
    unsigned size = sizeof(uint64_t);
    while (size > left || offsets % size)
        size /= 2;
    return size;
}

void fy_ptx_watch_pass(fy_ptx_warp *warp, fy_ptx_frame *frame, const fy_ptx_operand *to,
                       const fy_ptx_operand *from, uint32_t mask)
{
    const fy_ptx_marks local = fy_ptx_watch_of(warp)->local;
    const bool from_memory = from->kind == FY_PTX_IN_FRAME;
    const bool to_memory = to->kind == FY_PTX_IN_FRAME;
    const size_t total = from_memory ? from->index : to_memory ? to->index : sizeof(uint64_t);
    const fy_ptx_origin blank = {.site = fy_ptx_site_of(warp->frame, warp->instruction),
                                 .space = FY_PTX_LOCAL,
                                 .may_be_padding = true};
    FY_PTX_EACH_LANE (lane, mask) {
        const size_t source = from_memory ? offset_in_frame(warp, warp->frame, from, lane) : 0;
        const size_t target = to_memory ? offset_in_frame(warp, frame, to, lane) : 0;
        for (size_t done = 0, size; done < total; done += size) {
            size = piece_size((source + done) | (target + done), total - done);
            const fy_ptx_value value =
                from_memory ? fy_ptx_read_marks(local, source + done, (unsigned)size, &blank)
                            : fy_ptx_value_of(warp->frame, from, lane);
            if (to_memory)
                fy_ptx_write_marks(local, target + done, (unsigned)size, &value);
            else if (done == 0)
                fy_ptx_set_value(frame, to->index, lane, &value);
        }
    }
}

/* What printf is given lies in local memory. */
void fy_ptx_watch_peek(fy_ptx_warp *warp, unsigned lane, uint64_t address, unsigned size)
{
    const uint64_t offset = address - FY_PTX_LOCAL_WINDOW;
    if (offset >= warp->frame->local_end)
        return;
    const fy_ptx_origin blank = {offset, fy_ptx_site_of(warp->frame, warp->instruction),
                                 .space = FY_PTX_LOCAL};
    const fy_ptx_value value = fy_ptx_read_marks(fy_ptx_watch_of(warp)->local,
                                                 lane * warp->local_stride + offset, size, &blank);
    if (value.undefined)
        fy_ptx_report_undefined(warp, lane, &value.origin, "is printed");
}
