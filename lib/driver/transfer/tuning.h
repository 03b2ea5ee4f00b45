/* The sizes and counts that a staged transfer runs with. Any values give the right result. */
#ifndef FY_TUNING_H
#define FY_TUNING_H

#include "layout/loops/loops.h"
#include "layout/plan/packing.h"

enum {
    FY_MAX_SLOTS = 512,
    FY_WAKING_BYTES = 1 << 20, /* one thread moves this much while workers wake */
    FY_ENOUGH_LANES = 5        /* with this many at work, the caller only conducts */
};

typedef struct fy_tuning {
    int64_t piece; /* bytes that a thread packs or unpacks at a time, and a slot holds */
    int slots;     /* pieces in the part of the ring that is used */
    int batch;     /* the most pieces that cross the bus in one copy */
    int queues;    /* that the batches alternate between */
    int lanes;     /* threads, the caller among them */
    int lead;      /* pieces ahead of the bus, from which FY_INTO_SHARED_CACHE is worth its time */
    fy_caching caching;
    bool zero_copy;  /* kernels use the pinned slots, and not a copy of them on the device */
    bool suits_tray; /* it is a download of one piece, which a tray can hold */
} fy_tuning;

fy_tuning fy_choose_tuning(const fy_packing *packing);

/* Whether the driver's own copy of this dense range of pageable memory is as quick as staging. */
bool fy_driver_is_as_quick(bool upload, char *host, size_t size);

#endif
