/*
 * What the host tells the library's own kernels. Both C and CUDA include this.
 *
 * Every kernel cuts its layout into equal boxes, one for each block. Where an extent is no multiple
 * of the box's, the last box is moved back to overlap its neighbour. Some bytes are then written
 * twice with the same value, and in return no kernel has to clip a box.
 */
#ifndef FY_KERNEL_PARAMETERS_H
#define FY_KERNEL_PARAMETERS_H

#include <stdint.h>

enum {
    FY_BLOCK_THREADS = 256,
    FY_VECTOR = 16, /* bytes in the widest access */
    FY_SECTOR = 32, /* bytes that the device's caches move at once */

    FY_WALK_BATCH = 4,  /* units for each thread of a walk */
    FY_WALK_LOOPS = 41, /* for fewer than 2^31 boxes of 2^10 units */

    FY_TILE_ROW_VECTORS = 64, /* in the longest destination row that needs a table */
    FY_TILE_TABLE_PITCH = FY_TILE_ROW_VECTORS + 8,
    FY_TILE_LOOPS = 64 /* for fewer than 2^31 tiles, and both sides of 2^15 units */
};

/* For n below 2^31, n / value is (n + (n * multiplier >> 32)) >> shift. */
typedef struct fy_divisor {
    uint32_t value, multiplier, shift;
} fy_divisor;

/* Turn i of a loop is at min(i * step, last) along its axis. */
typedef struct fy_loop {
    fy_divisor turns;
    uint32_t step;
    int64_t last;
    int64_t to_stride, from_stride;
} fy_loop;

/* The loops from `begin` up to `end` of a kernel's list, innermost first. */
typedef struct fy_nest {
    uint32_t turns; /* of all of them together */
    uint16_t begin, end;
} fy_nest;

/* A walk moves each unit straight from the source to the destination. */
typedef struct fy_walk {
    uint64_t dst, src;
    fy_nest boxes, units;
    fy_loop loops[FY_WALK_LOOPS];
} fy_walk;

/* The source offsets of a fill count the bytes of a run. */
typedef struct fy_fill {
    unsigned char phases[FY_VECTOR]
                        [FY_VECTOR]; /* the repeated pattern, from each of its bytes on */
    fy_divisor period;               /* its size */
    int64_t run;
    fy_walk walk;
} __attribute__((aligned(FY_VECTOR))) fy_fill;

typedef struct fy_cast_types {
    uint8_t to, from; /* each a fy_scalar */
    uint8_t to_size, from_size;
} fy_cast_types;

typedef struct fy_walked_cast {
    fy_cast_types types;
    uint8_t dst_aligned, src_aligned; /* to the item's size, in every element */
    fy_walk walk;
} fy_walked_cast;

/* A group is as many items as fill a vector on the wider side. Both sides start on a whole one. */
typedef struct fy_dense_cast {
    fy_cast_types types;
    uint32_t rest; /* items after the last whole group */
    uint64_t dst, src;
    uint64_t groups;
} fy_dense_cast;

/* The groups that a thread casts. If one side is narrower, a single group keeps too few bytes in
 * flight to fill the memory's bandwidth. If neither is, a second one measured slower. */
#define FY_DENSE_CAST_TURNS(to_size, from_size) ((to_size) == (from_size) ? 1 : 2)

/* Where a row of a tile starts. A block keeps one for each, in shared memory. */
typedef struct fy_tile_row {
    uint64_t address;
    uint32_t staged;
} __attribute__((aligned(FY_VECTOR))) fy_tile_row;

/* One side of a tile: the stretches that are contiguous, or nearly so, in global memory. */
typedef struct fy_tile_side {
    fy_nest rows;
    fy_divisor vectors; /* the most that a row has */
    uint32_t row_bytes;
    uint32_t table; /* where its fy_tile_rows are in shared memory */
} fy_tile_side;

/*
 * A tile is a box that is staged in shared memory, so that both sides move whole vectors. In a cast
 * the destination's "vector" is a group of items, which is shorter if the cast narrows them.
 *
 * A sector that two blocks each write a part of costs far more than a whole one. So where the
 * destination rows of successive tiles would meet inside a sector, the tiles overlap by a seam that
 * is wide enough for one of them to write it all.
 */
typedef struct fy_tiling {
    uint64_t dst, src;           /* the first row of each */
    uint64_t src_begin, src_end; /* nothing outside is read */
    fy_nest tiles;
    fy_tile_side in, out;
    fy_nest units;      /* of a destination row */
    uint32_t table;     /* where their staged offsets are in shared memory; 0 if evenly spaced */
    uint32_t origin;    /* from the start of the first source row to the first unit */
    uint32_t alignment; /* of both ends of every destination row, up to a sector */
    fy_divisor seamed_tiles;   /* in a run of tiles that seams join; 1 if there are none */
    fy_divisor seamed_vectors; /* the most in a row that has a seam at both ends */
    uint32_t swizzle_shift, swizzle_mask;
    fy_loop loops[FY_TILE_LOOPS];
} fy_tiling;

typedef struct fy_tiled_cast {
    fy_cast_types types;
    fy_tiling tiling;
} fy_tiled_cast;

#endif
