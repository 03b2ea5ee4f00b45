#include "backend/cpu/faults.h"

#include <stdlib.h>
#include <string.h>

/* Stands in for a fault that there is no memory to describe.
 * Its own reference is never given up. */
static fy_cpu_fault spares[FY_MAX_DEVICES];

fy_cpu_fault *fy_cpu_fault_add(fy_cpu_context *native, const void *origin, ferry_status status)
{
    size_t size = strlen(fy_cause()) + 1;
    fy_cpu_fault *self = malloc(sizeof *self + size);
    if (self) {
        *self = (fy_cpu_fault){.text = memcpy(self + 1, fy_cause(), size)};
    } else {
        self = &spares[native->device];
        if (self->native)
            return self;
        self->references += self->references == 0;
        self->text = "a kernel has faulted, and there was no memory for the details";
    }
    self->native = native;
    self->references++;
    self->origin = origin;
    self->status = status;
    fy_list_append(&native->faults, &self->in_context);
    return self;
}

void fy_cpu_fault_hold(fy_cpu_fault **variable, fy_cpu_fault *fault)
{
    if (fault)
        fault->references++;
    if (*variable && --(*variable)->references == 0)
        free(*variable);
    *variable = fault;
}

fy_cpu_fault *fy_cpu_first_fault(const fy_cpu_context *native, bool only_legacy)
{
    for (fy_node *node = native->faults.first; node; node = node->next) {
        fy_cpu_fault *fault = FY_ITEM(node, fy_cpu_fault, in_context);
        if (fault->precedes_legacy || !only_legacy)
            return fault;
    }
    return NULL;
}

static void forget(fy_cpu_fault *self)
{
    self->native = NULL;
    fy_cpu_fault_hold(&self, NULL);
}

ferry_status fy_cpu_fault_report(fy_cpu_fault *fault)
{
    if (!fy_cpu_unreported(fault))
        return FERRY_OK;
    ferry_status status = FY_FAIL(fault->status, "%s", fault->text);
    fy_list_remove(&fault->native->faults, &fault->in_context);
    forget(fault);
    return status;
}

void fy_cpu_faults_forget(fy_cpu_context *native)
{
    for (fy_node *node; (node = fy_list_take(&native->faults));)
        forget(FY_ITEM(node, fy_cpu_fault, in_context));
}
