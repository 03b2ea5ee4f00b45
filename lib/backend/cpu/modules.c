/* Modules and launches on the CPU back end, through the PTX machine. */
#include "backend/modules.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/cpu/operations.h"
#include "base/alloc.h"
#include "base/arithmetic.h"
#include "observer/observer.h"
#include "ptx/ptx.h"

/* Registers are no scarce resource here. This many never lower a GPU's occupancy. */
enum {
    REPORTED_REGISTERS = 32
};

/* The `detail` of a fy_kernel. */
typedef struct kernel_detail {
    const fy_ptx_kernel *code;
    fy_ptx_way way;
    _Atomic(const char **) parameter_names; /* one block */
    struct kernel_detail *next;
} kernel_detail;

typedef struct module {
    fy_native_context *native;
    fy_ptx_program *program;
    fy_ptx_way way;
    kernel_detail *kernels;
    int registers;
    fy_range *globals;
    size_t global_count;
    size_t global_capacity;
} module;

typedef struct launch_task {
    fy_cpu_task task;
    const fy_ptx_kernel *kernel;
    fy_ptx_launch launch;
    unsigned char parameters[];
} launch_task;

static fy_ptx_region region_at(fy_address start, size_t size, bool writable)
{
    return (fy_ptx_region){start, size, (unsigned char *)fy_cpu_pointer(start), writable};
}

static bool find_region(void *self, uint64_t address, fy_ptx_region *out)
{
    (void)self;
    fy_cpu_region found;
    if (!fy_cpu_find_region(address, &found))
        return false;
    *out = region_at(found.start, found.size, found.writable);
    return true;
}

static unsigned char *find_marks(void *self, uint64_t base)
{
    (void)self;
    fy_cpu_region found;
    return fy_cpu_find_region(base, &found) ? found.marks : NULL;
}

/* Whole pages are dropped instead of written, so a huge variable costs nothing until it is used. */
static void clear(unsigned char *bytes, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t dropped = (uintptr_t)bytes % page ? 0 : size / page * page;
    if (dropped && madvise(bytes, dropped, MADV_DONTNEED) != 0)
        dropped = 0;
    memset(bytes + dropped, 0, size - dropped);
}

static ferry_status allocate_global(void *owner, size_t size, fy_ptx_region *out)
{
    module *self = owner;
    FERRY_TRY(fy_reserve(&self->globals, &self->global_capacity, self->global_count + 1,
                         sizeof *self->globals));
    fy_range range = {.origin = FY_ORIGIN_DEVICE, .size = size};
    FERRY_TRY(fy_cpu_backend.acquire(self->native, &range));
    self->globals[self->global_count++] = range;
    *out = region_at(range.address, size, true);
    clear(out->bytes, size);
    fy_cpu_drop_marks(&range);
    return FERRY_OK;
}

static void unload(fy_program *program)
{
    module *self = (module *)program;
    fy_ptx_free(self->program);
    for (kernel_detail *kernel = self->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        free((void *)kernel->parameter_names);
        free(kernel);
    }
    /* Newest first, which is cheapest for the sorted table of allocations. */
    for (size_t i = self->global_count; i-- > 0;)
        fy_cpu_backend.relinquish(self->native, &self->globals[i]);
    free(self->globals);
    free(self);
}

static ferry_status as_source(const fy_code *code, fy_ptx_source *out)
{
    static const char *const kinds[] = {[FERRY_CODE_CUBIN] = "a cubin",
                                        [FERRY_CODE_FATBIN] = "a fatbin",
                                        [FERRY_CODE_OBJECT] = "an object file",
                                        [FERRY_CODE_LIBRARY] = "a library"};
    if (code->kind != FERRY_CODE_PTX)
        return FY_FAIL(FERRY_NOT_IMPLEMENTED_ERROR, "%s is %s; the CPU back end runs only PTX",
                       code->name, kinds[code->kind]);
    *out = (fy_ptx_source){code->name, code->data, code->size};
    return FERRY_OK;
}

static ferry_status load(fy_native_context *native, const fy_link *link, fy_program **out)
{
    FY_AUTO_FREE fy_ptx_source *sources = fy_calloc(link->count, sizeof *sources);
    if (!sources)
        return FERRY_MEMORY_ERROR;
    for (size_t i = 0; i < link->count; i++)
        FERRY_TRY(as_source(&link->inputs[i], &sources[i]));
    fy_ptx_way way;
    FERRY_TRY(fy_ptx_read_way(&way));
    module *self = fy_calloc(1, sizeof *self);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->native = native;
    self->way = way;
    self->registers =
        link->max_registers ? FY_MIN(link->max_registers, REPORTED_REGISTERS) : REPORTED_REGISTERS;
    fy_ptx_memory memory = {
        .self = self, .find = find_region, .allocate = allocate_global, .find_marks = find_marks};
    ferry_status status = fy_ptx_load(sources, link->count, &memory, &self->program);
    if (status == FERRY_OK) {
        *out = (fy_program *)self;
        return FERRY_OK;
    }
    (void)snprintf(link->error_log, FY_LOG_SIZE, "%s", fy_cause());
    unload((fy_program *)self);
    return status;
}

static const char *kernel_name(const fy_program *program, size_t index)
{
    return fy_ptx_kernel_name(((const module *)program)->program, index);
}

/* All devices have the same limits. */
static ferry_status read_limit(const char *name, int *out)
{
    return fy_cpu_backend.attribute(0, name, out);
}

static ferry_status find_kernel(fy_program *program, const char *name, fy_kernel *out)
{
    module *self = (module *)program;
    const fy_ptx_kernel *kernel;
    int shared_limit;
    FERRY_TRY(fy_ptx_find_kernel(self->program, name, &kernel));
    FERRY_TRY(read_limit("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", &shared_limit));
    kernel_detail *detail = fy_malloc(sizeof *detail);
    if (!detail)
        return FERRY_MEMORY_ERROR;
    *detail = (kernel_detail){.code = kernel, .way = self->way, .next = self->kernels};
    self->kernels = detail;
    out->parameter_sizes = fy_calloc(kernel->parameter_count + 1, sizeof *out->parameter_sizes);
    if (!out->parameter_sizes)
        return FERRY_MEMORY_ERROR;
    for (size_t i = 0; i < kernel->parameter_count; i++)
        out->parameter_sizes[i] = kernel->parameters[i].size;
    out->parameter_count = (int)kernel->parameter_count;
    out->detail = detail;
    out->attributes[FERRY_FUNCTION_REGS] = self->registers;
    out->attributes[FERRY_FUNCTION_SHARED] = (int)kernel->shared_bytes;
    out->attributes[FERRY_FUNCTION_LOCAL] = (int)kernel->local_bytes;
    out->attributes[FERRY_FUNCTION_CONST] = (int)kernel->const_bytes;
    out->attributes[FERRY_FUNCTION_MAX_THREADS] = (int)kernel->max_threads;
    out->attributes[FERRY_FUNCTION_MAX_DYNAMIC_SHARED] = shared_limit - (int)kernel->shared_bytes;
    return FERRY_OK;
}

static ferry_status find_global(fy_program *program, const char *name, fy_address *address,
                                size_t *size)
{
    fy_ptx_region region;
    FERRY_TRY(fy_ptx_find_global(((module *)program)->program, name, &region));
    *address = region.base;
    *size = region.size;
    return FERRY_OK;
}

static ferry_status occupancy(const fy_kernel *kernel, int threads, size_t shared, int *out)
{
    int max_blocks;
    int max_threads;
    int max_shared;
    int reserved;
    FERRY_TRY(read_limit("MAX_BLOCKS_PER_MULTIPROCESSOR", &max_blocks));
    FERRY_TRY(read_limit("MAX_THREADS_PER_MULTIPROCESSOR", &max_threads));
    FERRY_TRY(read_limit("MAX_SHARED_MEMORY_PER_MULTIPROCESSOR", &max_shared));
    FERRY_TRY(read_limit("RESERVED_SHARED_MEMORY_PER_BLOCK", &reserved));
    int by_threads = max_threads / (int)fy_round_up((size_t)threads, 32);
    int by_shared =
        max_shared / (kernel->attributes[FERRY_FUNCTION_SHARED] + (int)shared + reserved);
    *out = FY_MIN(max_blocks, FY_MIN(by_threads, by_shared));
    return FERRY_OK;
}

static ferry_status run_launch(fy_cpu_task *task)
{
    launch_task *self = (launch_task *)task;
    fy_witness witness = {.moment = &task->moment};
    self->launch.note_touch = fy_history_note;
    self->launch.owner = &witness;
    const ferry_status status =
        fy_observer_run(self->kernel, &self->launch, &(fy_ptx_memory){.find = find_region});
    const ferry_status race = fy_witness_end(&witness);
    self->launch.owner = NULL;
    return status == FERRY_OK ? race : status;
}

static ferry_status launch(fy_queue *queue, const fy_kernel *kernel, const fy_launch *how)
{
    const kernel_detail *detail = kernel->detail;
    const fy_ptx_kernel *code = detail->code;
    fy_ptx_launch shape = {.dynamic_shared = how->shared,
                           .cooperative = how->cooperative,
                           .shared_fill = fy_cpu.checking ? UINT8_MAX : 0,
                           .way = detail->way,
                           .checks = fy_cpu.checks,
                           .parameter_names = detail->parameter_names};
    memcpy(shape.grid, how->grid, sizeof shape.grid);
    memcpy(shape.block, how->block, sizeof shape.block);
    FERRY_TRY(fy_ptx_check_launch(code, &shape));

    launch_task *self = fy_calloc(1, sizeof *self + code->parameter_bytes);
    if (!self)
        return FERRY_MEMORY_ERROR;
    for (size_t i = 0; i < code->parameter_count; i++)
        memcpy(self->parameters + code->parameters[i].offset, how->values[i],
               code->parameters[i].size);
    self->task.run = run_launch;
    self->kernel = code;
    self->launch = shape;
    self->launch.parameters = self->parameters;
    FERRY_TRY(fy_cpu_submit(queue, &self->task));
    return fy_is_observed() ? fy_cpu_queue_synchronize(queue, FY_FOR_CLEANUP) : FERRY_OK;
}

static bool is_compiled(const fy_kernel *kernel, const char **reason)
{
    return fy_ptx_was_compiled(((const kernel_detail *)kernel->detail)->code, reason);
}

static ferry_status name_parameters(const fy_kernel *kernel, fy_parameter_namer *name,
                                    const void *namer)
{
    enum {
        NAME_SIZE = 128
    };
    kernel_detail *detail = kernel->detail;
    const size_t count = detail->code->parameter_count;
    if (fy_cpu.checks < FY_CHECK_ALL)
        return FERRY_OK;
    const char **names = fy_calloc(count + 1, sizeof *names + NAME_SIZE);
    if (!names)
        return FERRY_MEMORY_ERROR;
    for (size_t i = 0; i < count; i++) {
        char *text = (char *)(names + count) + i * NAME_SIZE;
        name(namer, (int)i, text, NAME_SIZE);
        names[i] = text;
    }
    if (!atomic_compare_exchange_strong(&detail->parameter_names, &(const char **){NULL}, names))
        free((void *)names);
    return FERRY_OK;
}

bool ferry_cpu_has_compiler(const char **details)
{
    const char *ignored;
    return fy_ptx_can_compile(details ? details : &ignored);
}

const struct fy_module_operations fy_cpu_modules = {
    .load = load,
    .unload = unload,
    .kernel_name = kernel_name,
    .find_kernel = find_kernel,
    .find_global = find_global,
    .occupancy = occupancy,
    .launch = launch,
    .is_compiled = is_compiled,
    .name_parameters = name_parameters,
};
