#include "compat/cuda/faults.h"

/* Says that a stream's work follows a fault, from one task on. The stream may be gone. */
typedef struct mark {
    CUresult result;
    uint64_t origin; /* the id of the stream that faulted, which all marks of the fault share */
    CUcontext context;
    uint64_t stream_id, serial;
    bool blocking;
    struct mark *next;
} mark;

static mark *marks; /* oldest first */
static bool discarded;

/* Does nothing if the task's stream has a mark of that fault. False for want of memory. */
static bool add_mark(const task *at, uint64_t origin, CUresult result)
{
    mark **link = &marks;
    for (; *link; link = &(*link)->next)
        if ((*link)->origin == origin && (*link)->stream_id == at->stream_id)
            return true;
    *link = malloc(sizeof **link);
    if (*link)
        **link = (mark){.result = result,
                        .origin = origin,
                        .context = at->stream->context,
                        .stream_id = at->stream_id,
                        .serial = at->serial,
                        .blocking = at->stream->blocking};
    return *link;
}

static void remove_marks(uint64_t origin)
{
    for (mark **link = &marks; *link;) {
        mark *each = *link;
        if (each->origin == origin) {
            *link = each->next;
            free(each);
        } else {
            link = &each->next;
        }
    }
}

/* Whether an event or the legacy stream orders a task after the marked one. */
static bool follows(const task *self, const mark *earlier)
{
    for (size_t i = 0; i < self->after_count; i++)
        if (self->after[i]->stream_id == earlier->stream_id &&
            self->after[i]->serial >= earlier->serial)
            return true;
    CUcontext context = self->stream->context;
    return earlier->context == context && earlier->serial < self->serial && earlier->blocking &&
           self->stream->blocking &&
           (self->stream == context->legacy || earlier->stream_id == context->legacy->id);
}

void faults_note(const task *ended, CUresult result)
{
    for (const mark *each = marks; each; each = each->next)
        if (follows(ended, each))
            (void)add_mark(ended, each->origin, each->result);
    CUcontext context = ended->stream->context;
    if (result == CUDA_SUCCESS || context->fault != CUDA_SUCCESS)
        return;
    if (flavour.strict || !add_mark(ended, ended->stream_id, result))
        context->fault = result;
}

bool faults_are_kept(void)
{
    return marks;
}

/* Takes every fault that the wait covers, and gives the first. A `stream_id` of 0 is any stream. */
static CUresult take(CUcontext context, uint64_t stream_id, uint64_t serial, bool only_blocking)
{
    CUresult first = context->fault;
    if (!flavour.strict)
        context->fault = CUDA_SUCCESS;
    for (const mark *each = marks; each;) {
        if (each->context == context && (stream_id == 0 || each->stream_id == stream_id) &&
            each->serial <= serial && (each->blocking || !only_blocking)) {
            if (first == CUDA_SUCCESS)
                first = each->result;
            remove_marks(each->origin);
            each = marks;
        } else {
            each = each->next;
        }
    }
    return first;
}

CUresult faults_take_of_stream(CUcontext context, uint64_t stream_id, uint64_t serial)
{
    return take(context, stream_id, serial, false);
}

CUresult faults_take_of_context(CUcontext context, bool only_blocking)
{
    return take(context, 0, UINT64_MAX, only_blocking);
}

void faults_discard(CUcontext context)
{
    if (faults_take_of_context(context, false) != CUDA_SUCCESS)
        discarded = true;
    context->fault = CUDA_SUCCESS;
}

bool faults_were_missed(void)
{
    return marks || discarded;
}
