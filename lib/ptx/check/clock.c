/* A clock is a binary trie over the groups' numbers, with no node that has only one child. */
#include "ptx/check/clock.h"

#include <stdatomic.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

struct fy_ptx_clock {
    atomic_size_t references;
    uint64_t prefix; /* a leaf's group; or the bits above `bit`, which all below it share */
    uint64_t bit;    /* that chooses the child; 0 in a leaf */
    fy_ptx_clock *children[2];
    uint32_t times[]; /* of a leaf */
};

static fy_ptx_clock *retain(fy_ptx_clock *self)
{
    if (self)
        atomic_fetch_add_explicit(&self->references, 1, memory_order_relaxed);
    return self;
}

/* The recursion below is as deep as a trie, at most 64. */
// NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not follow the counts of references

static void release(fy_ptx_clock *self)
{
    if (!self || atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel) != 1)
        return;
    release(self->children[0]);
    release(self->children[1]);
    free(self);
}

static uint64_t bits_above(uint64_t key, uint64_t bit)
{
    return key & -bit & ~bit;
}

static fy_ptx_clock *new_leaf(uint64_t group, const uint32_t *times)
{
    fy_ptx_clock *self = fy_malloc(sizeof *self + FY_PTX_CLOCK_GROUP * sizeof *times);
    if (!self)
        return NULL;
    *self = (fy_ptx_clock){.references = 1, .prefix = group};
    memcpy(self->times, times, FY_PTX_CLOCK_GROUP * sizeof *times);
    return self;
}

/* Takes over the children, either of which is NULL if making it has failed. */
static fy_ptx_clock *new_branch(uint64_t key, uint64_t bit, fy_ptx_clock *left, fy_ptx_clock *right)
{
    fy_ptx_clock *self = left && right ? fy_malloc(sizeof *self) : NULL;
    if (!self) {
        release(left);
        release(right);
        return NULL;
    }
    *self = (fy_ptx_clock){1, bits_above(key, bit), bit, {left, right}};
    return self;
}

static fy_ptx_clock *join_leaves(fy_ptx_clock *a, fy_ptx_clock *b)
{
    uint32_t times[FY_PTX_CLOCK_GROUP];
    for (unsigned i = 0; i < FY_PTX_CLOCK_GROUP; i++)
        times[i] = FY_MAX(a->times[i], b->times[i]);
    if (memcmp(times, b->times, sizeof times) == 0)
        return retain(b);
    return memcmp(times, a->times, sizeof times) == 0 ? retain(a) : new_leaf(a->prefix, times);
}

static bool spans(const fy_ptx_clock *self, const fy_ptx_clock *other)
{
    return self->bit > other->bit && bits_above(other->prefix, self->bit) == self->prefix;
}

/* The part of `self` that belongs under one side of `top`, or NULL. */
static fy_ptx_clock *part_of(fy_ptx_clock *self, const fy_ptx_clock *top, bool side)
{
    if (self->bit == top->bit)
        return self->children[side];
    return ((self->prefix & top->bit) != 0) == side ? self : NULL;
}

static bool has_children(const fy_ptx_clock *self, const fy_ptx_clock *left,
                         const fy_ptx_clock *right)
{
    return left && self->children[0] == left && self->children[1] == right;
}

/* A new reference. Of two equal parts it keeps that of `b`, so that clocks come to share them. */
static fy_ptx_clock *join(fy_ptx_clock *a, fy_ptx_clock *b)
{
    if (!a || !b || a == b)
        return retain(a ? a : b);
    const bool are_level = a->bit == b->bit && a->prefix == b->prefix;
    if (are_level && !a->bit)
        return join_leaves(a, b);
    if (!are_level && !spans(a, b) && !spans(b, a)) {
        const uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(a->prefix ^ b->prefix));
        const bool swapped = a->prefix & bit;
        return new_branch(a->prefix, bit, retain(swapped ? b : a), retain(swapped ? a : b));
    }
    const fy_ptx_clock *top = a->bit > b->bit ? a : b;
    fy_ptx_clock *left = join(part_of(a, top, false), part_of(b, top, false));
    fy_ptx_clock *right = join(part_of(a, top, true), part_of(b, top, true));
    if (!has_children(a, left, right) && !has_children(b, left, right))
        return new_branch(top->prefix, top->bit, left, right);
    fy_ptx_clock *same = retain(has_children(b, left, right) ? b : a);
    release(left);
    release(right);
    return same;
}

void fy_ptx_clock_set(fy_ptx_clock **self, fy_ptx_clock *clock)
{
    fy_ptx_clock *old = *self;
    if (old == clock)
        return;
    *self = retain(clock);
    release(old);
}

bool fy_ptx_clock_join(fy_ptx_clock **self, fy_ptx_clock *other)
{
    if (!other || other == *self)
        return true;
    fy_ptx_clock *joined = join(*self, other);
    if (!joined)
        return false;
    release(*self);
    *self = joined;
    return true;
}

bool fy_ptx_clock_raise(fy_ptx_clock **self, uint64_t group, const uint32_t *times)
{
    fy_ptx_clock *leaf = new_leaf(group, times);
    const bool joined = leaf && fy_ptx_clock_join(self, leaf);
    release(leaf);
    return joined;
}

// NOLINTEND(clang-analyzer-unix.Malloc)

uint32_t fy_ptx_clock_read(const fy_ptx_clock *self, uint64_t group, unsigned member)
{
    while (self && self->bit)
        self = self->children[(group & self->bit) != 0];
    return self && self->prefix == group ? self->times[member] : 0;
}
