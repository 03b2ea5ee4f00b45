#include "observer/observer.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "observer/wire.h"

typedef struct known_entry {
    const char *name; /* in `data`, after the description */
    size_t size;
    char data[];
} known_entry;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct sockaddr_un observer = {.sun_family = AF_UNIX};
static socklen_t observer_size;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *known_entries; /* a tree of tsearch(), by name */

static void find_observer(void)
{
    const char *name = secure_getenv(FY_OBSERVER_VARIABLE);
    size_t length = name ? strlen(name) : 0;
    if (length == 0 || length >= sizeof observer.sun_path)
        return;
    memcpy(observer.sun_path + 1, name, length);
    observer_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

bool fy_is_observed(void)
{
    pthread_once(&once, find_observer);
    return observer_size > 0;
}

void fy_observer_mark_unwritten(void *bytes, uint64_t address, size_t size)
{
    unsigned char pattern[256];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = fy_wire_unwritten(address + i);
    for (size_t done = 0; done < size; done += sizeof pattern)
        memcpy((char *)bytes + done, pattern, FY_MIN(size - done, sizeof pattern));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const known_entry *)a)->name, ((const known_entry *)b)->name);
}

ferry_status fy_observer_describe(const char *entry, const fy_text *description)
{
    FERRY_TRY(description->status);
    size_t name_size = strlen(entry) + 1;
    known_entry *self = fy_malloc(sizeof *self + description->length + name_size);
    if (!self)
        return FERRY_MEMORY_ERROR;
    self->size = description->length;
    memcpy(self->data, description->data, self->size);
    self->name = memcpy(self->data + self->size, entry, name_size);

    pthread_mutex_lock(&lock);
    known_entry **slot = tsearch(self, &known_entries, compare_names);
    known_entry *unused = slot ? *slot : self;
    if (slot)
        *slot = self;
    pthread_mutex_unlock(&lock);
    if (!slot || unused != self)
        free(unused);
    return slot ? FERRY_OK : FY_FAIL(FERRY_MEMORY_ERROR, "out of memory for a description");
}

static void write_announcement(fy_text *out, const fy_ptx_kernel *kernel,
                               const fy_ptx_launch *launch)
{
    pthread_mutex_lock(&lock);
    known_entry **known =
        tfind(&(known_entry){.name = kernel->name}, &known_entries, compare_names);
    fy_wire_launch header = {.version = FY_WIRE_VERSION,
                             .shared = (uint32_t)launch->dynamic_shared,
                             .cooperative = launch->cooperative,
                             .parameter_count = (uint32_t)kernel->parameter_count,
                             .parameter_bytes = (uint32_t)kernel->parameter_bytes,
                             .entry_size = (uint32_t)strlen(kernel->name) + 1,
                             .description_size = known ? (uint32_t)(*known)->size : 0};
    memcpy(header.grid, launch->grid, sizeof header.grid);
    memcpy(header.block, launch->block, sizeof header.block);
    fy_text_append(out, (const char *)&header, sizeof header);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        fy_wire_place place = {kernel->parameters[i].offset, kernel->parameters[i].size};
        fy_text_append(out, (const char *)&place, sizeof place);
    }
    fy_text_append(out, launch->parameters, kernel->parameter_bytes);
    fy_text_append(out, kernel->name, header.entry_size);
    if (known)
        fy_text_append(out, (*known)->data, (*known)->size);
    pthread_mutex_unlock(&lock);
}

static ferry_status gone(void)
{
    return FY_FAIL(FERRY_OS_ERROR, "%s is set, but ferry compare does not answer",
                   FY_OBSERVER_VARIABLE);
}

static ferry_status answer(int socket, const void *data, size_t size)
{
    return fy_wire_send(socket, data, size) ? FERRY_OK : gone();
}

static ferry_status gather(const fy_wire_request *request, const fy_ptx_region *region, char *out)
{
    const fy_wire_array *array = &request->array;
    const int64_t last = array->ndim - 1;
    for (int64_t done = 0, run; done < request->count; done += run) {
        int64_t rest = request->first + done;
        run = FY_MIN(array->shape[last] - rest % array->shape[last], request->count - done);
        uint64_t offset = array->address - region->base;
        for (int64_t axis = last; axis >= 0; rest /= array->shape[axis--])
            offset += (uint64_t)(rest % array->shape[axis]) * (uint64_t)array->strides[axis];

        int64_t together = array->strides[last] == array->itemsize ? run : 1;
        size_t size = (size_t)(together * array->itemsize);
        for (int64_t i = 0; i < run; i += together, out += size) {
            if (!region->bytes || !fy_range_fits(offset, size, region->size))
                return FY_FAIL(FERRY_VALUE_ERROR, "ferry compare read outside an allocation");
            memcpy(out, region->bytes + offset, size);
            offset += (uint64_t)array->strides[last];
        }
    }
    return FERRY_OK;
}

static ferry_status answer_about_memory(int socket, fy_wire_request *request,
                                        const fy_ptx_memory *memory)
{
    fy_ptx_region region;
    if (!memory->find(memory->self, request->array.address, &region))
        region = (fy_ptx_region){0};
    if (request->verb == FY_WIRE_LOCATE)
        return answer(socket, &(fy_wire_extent){region.base, region.size}, sizeof(fy_wire_extent));

    if (request->array.ndim == 0)
        request->array.shape[request->array.ndim++] = 1;
    FY_AUTO_FREE char *elements =
        fy_calloc((size_t)request->count, (size_t)request->array.itemsize);
    if (!elements)
        return FERRY_MEMORY_ERROR;
    FERRY_TRY(gather(request, &region, elements));
    return answer(socket, elements, (size_t)(request->count * request->array.itemsize));
}

static ferry_status converse(int socket, const fy_ptx_kernel *kernel, const fy_ptx_launch *launch,
                             const fy_ptx_memory *memory)
{
    int refused;
    while ((refused = connect(socket, (struct sockaddr *)&observer, observer_size)) &&
           errno == EINTR)
        continue;
    if (refused || !fy_wire_is_own(socket))
        return gone();
    FY_AUTO_TEXT fy_text announcement = {0};
    write_announcement(&announcement, kernel, launch);
    FERRY_TRY(announcement.status);
    FERRY_TRY(answer(socket, announcement.data, announcement.length));

    bool has_run = false;
    fy_wire_outcome outcome = {0};
    for (fy_wire_request request; fy_wire_receive(socket, &request, sizeof request);) {
        if (request.verb == FY_WIRE_LEAVE)
            return has_run ? (ferry_status)outcome.status : fy_ptx_run(kernel, launch);
        if (request.verb != FY_WIRE_RUN) {
            FERRY_TRY(answer_about_memory(socket, &request, memory));
            continue;
        }
        has_run = true;
        outcome.status = (int32_t)fy_ptx_run(kernel, launch);
        if (outcome.status != FERRY_OK)
            snprintf(outcome.message, sizeof outcome.message, "%s", fy_cause());
        FERRY_TRY(answer(socket, &outcome, sizeof outcome));
    }
    return gone();
}

ferry_status fy_observer_run(const fy_ptx_kernel *kernel, const fy_ptx_launch *launch,
                             const fy_ptx_memory *memory)
{
    if (!fy_is_observed())
        return fy_ptx_run(kernel, launch);
    int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (channel < 0)
        return FY_FAIL(FERRY_OS_ERROR, "no socket for ferry compare: %s", strerror(errno));
    ferry_status status = converse(channel, kernel, launch, memory);
    close(channel);
    return status;
}
