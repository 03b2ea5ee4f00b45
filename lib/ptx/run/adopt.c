/* A worker's dealings with the kernel's builds: what it reports, and taking up the newest. */
#include <string.h>

#include "ptx/run/compiled.h"

static void take_up(fy_ptx_worker *worker, const fy_ptx_build *build)
{
    fy_ptx_grid *grid = worker->grid;
    const size_t sites = build->translation.sites.count;
    fy_ptx_context *context = fy_calloc(1, sizeof *context + sites * sizeof *context->views);
    if (!context) {
        fy_ptx_fail_for_memory(worker);
        return;
    }
    memcpy(context->block_size, grid->launch->block, sizeof context->block_size);
    memcpy(context->grid_size, grid->launch->grid, sizeof context->grid_size);
    context->parameters = grid->parameters;
    context->globals = build->translation.globals.items;
    context->sites = build->translation.sites.items;
    context->row_width = build->translation.plans->row_width;
    context->services = fy_ptx_library_services;
    context->shared.size = grid->shared_bytes;
    free(worker->context);
    worker->context = context;
    worker->build = build;
    atomic_store(&grid->used_build, build);
}

void fy_ptx_report_debt(fy_ptx_worker *worker)
{
    const fy_ptx_grid *grid = worker->grid;
    if (!grid->variant || !worker->interpreted)
        return;
    fy_ptx_context *context = worker->context;
    fy_ptx_add_debt(grid->entry, grid->launch, worker->interpreted,
                    context ? context->executed : 0);
    if (context)
        context->executed = 0;
}

void fy_ptx_catch_up(fy_ptx_worker *worker)
{
    const fy_ptx_variant *variant = worker->grid->variant;
    fy_ptx_report_debt(worker);
    worker->interpreted = 0;
    const fy_ptx_build *build = variant ? variant->build : NULL;
    if (build && build != worker->build)
        take_up(worker, build);
}
