#include "tests/ptx/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/error.h"

static bool find(void *owner, uint64_t address, fy_ptx_region *out)
{
    const rig *self = owner;
    for (size_t i = 0; i < self->region_count; i++) {
        if (address - self->regions[i].base < self->regions[i].size) {
            *out = self->regions[i];
            return true;
        }
    }
    return false;
}

/* Aligned to no more than the interface promises. */
static ferry_status allocate(void *owner, size_t size, fy_ptx_region *out)
{
    rig *self = owner;
    if (self->region_count == RIG_REGIONS || size > 16 * FY_MIB)
        return FY_FAIL(FERRY_MEMORY_ERROR, "the rig is out of memory");
    *out = (fy_ptx_region){((self->region_count + 1) << 32) + 16, size, fy_calloc(size, 1), true};
    if (!out->bytes)
        return FERRY_MEMORY_ERROR;
    self->regions[self->region_count++] = *out;
    return FERRY_OK;
}

static void release(void *owner, const fy_ptx_region *region)
{
    rig *self = owner;
    self->regions[(region->base >> 32) - 1].size = 0;
    free(region->bytes);
}

void rig_close(rig *self)
{
    fy_ptx_free(self->program);
    self->program = NULL;
    for (size_t i = 1; i < self->region_count; i++)
        if (self->regions[i].size)
            abort();
}

ferry_status rig_link(rig *self, const fy_ptx_source *sources, size_t count)
{
    rig_close(self);
    self->regions[0] =
        (fy_ptx_region){UINT64_C(1) << 32, sizeof self->out, (unsigned char *)self->out, true};
    self->region_count = 1;
    const fy_ptx_memory memory = {self, find, allocate, release, NULL};
    return fy_ptx_load(sources, count, &memory, &self->program);
}

ferry_status rig_load(rig *self, const char *text)
{
    return rig_link(self, &(fy_ptx_source){"test.ptx", text, strlen(text)}, 1);
}

ferry_status rig_launch(rig *self, unsigned blocks, unsigned threads)
{
    const fy_ptx_kernel *kernel;
    FERRY_TRY(fy_ptx_find_kernel(self->program, "k", &kernel));
    uint64_t parameters[FY_PTX_MAX_PARAMETER_BYTES / 8 + 1] = {self->regions[0].base};
    fy_ptx_launch launch = self->launch;
    memcpy(launch.grid, (unsigned[]){blocks, 1, 1}, sizeof launch.grid);
    memcpy(launch.block, (unsigned[]){threads, 1, 1}, sizeof launch.block);
    launch.parameters = parameters;
    if (!launch.way)
        FERRY_TRY(fy_ptx_read_way(&launch.way));
    return fy_ptx_run(kernel, &launch);
}

ferry_status rig_run(rig *self, const char *text, unsigned blocks, unsigned threads)
{
    FERRY_TRY(rig_load(self, text));
    return rig_launch(self, blocks, threads);
}

const fy_ptx_kernel *rig_kernel(rig *self)
{
    const fy_ptx_kernel *kernel = NULL;
    CK_OK(fy_ptx_find_kernel(self->program, "k", &kernel));
    return kernel;
}

void rig_need_compiler(void)
{
    const char *details = NULL;
    if (!fy_ptx_can_compile(&details))
        test_skip(details);
}

const char *rig_write_script(const char *name, const char *commands)
{
    const char *path = test_temp_path(name);
    FILE *file = fopen(path, "we");
    ck_assert_ptr_nonnull(file);
    ck_assert(fprintf(file, "#!/bin/sh\n%s\n", commands) > 0 && fclose(file) == 0 &&
              chmod(path, 0700) == 0);
    return path;
}
