#include "compat/cuda/history.h"

#include <stdio.h>

#include "base/alloc.h"
#include "compat/cuda/regions.h"
#include "compat/numba/mangled.h"
#include "observer/observer.h"

_Thread_local const task *running_task;

static fy_ptx_clock *seen;

void history_note_seen(fy_ptx_clock *clock)
{
    fy_history_join(&seen, clock);
}

void history_add_task(task *self, const task *after)
{
    if (driver.checks < FY_CHECK_ALL)
        return;
    CUstream stream = self->stream;
    CUcontext context = stream->context;
    fy_moment *moment = &self->moment;
    *moment = (fy_moment){stream->id, ++stream->count, NULL};
    fy_history_join(&moment->clock, seen);
    fy_history_join(&moment->clock, stream->clock);
    if (after)
        fy_history_join(&moment->clock, after->moment.clock);
    if (stream->blocking)
        fy_history_join(&moment->clock, stream == context->legacy ? context->blocking_clock
                                                                  : context->legacy->clock);
    fy_moment_begin(moment);
    fy_ptx_clock_set(&stream->clock, moment->clock);
    fy_history_join(&context->clock, moment->clock);
    if (stream->blocking)
        fy_history_join(&context->blocking_clock, moment->clock);
}

/* Returns the range's marks, if it has any. */
static unsigned char *note_side(fy_witness *witness, fy_ptx_touch touch)
{
    region found;
    const unsigned char *bytes = region_bytes(touch.address, touch.size, &found);
    if (!bytes)
        return NULL;
    touch.address = found.address + (size_t)(bytes - found.bytes);
    fy_history_note(witness, &touch);
    return found.marks ? found.marks + (bytes - found.bytes) : NULL;
}

CUresult history_note_transfer(CUdeviceptr dst, CUdeviceptr src, size_t size)
{
    if (driver.checks < FY_CHECK_ALL)
        return CUDA_SUCCESS;
    const char *what = src ? "a copy" : "a fill";
    fy_witness witness = {.moment = &running_task->moment};
    const unsigned char *from = note_side(&witness, (fy_ptx_touch){src, size, .source = what});
    unsigned char *to = note_side(&witness, (fy_ptx_touch){dst, size, true, .source = what});
    if (to && from)
        memmove(to, from, size);
    else if (to)
        memset(to, FY_PTX_WRITTEN, size);
    if (fy_witness_end(&witness) == FERRY_OK)
        return CUDA_SUCCESS;
    say("%s", ferry_last_error());
    return CUDA_ERROR_LAUNCH_FAILED;
}

/* Numba makes seven or more parameters of each array. NULL if the kernel is not Numba's. */
static const char **name_parameters(const fy_ptx_kernel *kernel)
{
    enum {
        NAME_SIZE = 24
    };
    const size_t count = kernel->parameter_count;
    const fy_mangled name = fy_mangled_split(fy_span_of(kernel->name));
    __attribute__((cleanup(fy_signature_free))) fy_signature signature = {0};
    const char **names = fy_mangled_fits(&name, count, &signature)
                             ? calloc(count + 1, sizeof *names + NAME_SIZE)
                             : NULL;
    const fy_type *type = signature.types;
    for (int i = 0, named = 0; names && i < signature.narguments; i++, type += type->extent) {
        for (int left = fy_count_parameters(type, (size_t)type->extent); left > 0; left--) {
            char *text = (char *)(names + count) + (size_t)named * NAME_SIZE;
            (void)snprintf(text, NAME_SIZE, "argument %d", i);
            names[named++] = text;
        }
    }
    return names;
}

ferry_status history_run(const fy_ptx_kernel *kernel, fy_ptx_launch launch,
                         const fy_ptx_memory *memory)
{
    fy_witness witness = {.moment = &running_task->moment};
    FY_AUTO_FREE const char **names =
        driver.checks >= FY_CHECK_ALL ? name_parameters(kernel) : NULL;
    launch.parameter_names = names;
    launch.note_touch = fy_history_note;
    launch.owner = &witness;
    const ferry_status status = fy_observer_run(kernel, &launch, memory);
    const ferry_status race = fy_witness_end(&witness);
    return status == FERRY_OK ? race : status;
}
