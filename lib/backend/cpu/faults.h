/*
 * The faults of kernels. Unlike a GPU's they harm nothing else, and each is reported once: by the
 * first wait that covers its queue, or a queue that went on after it. All of these need the
 * scheduler's lock.
 */
#ifndef FY_CPU_FAULTS_H
#define FY_CPU_FAULTS_H

#include "backend/cpu/cpu.h"

typedef struct fy_cpu_fault {
    fy_cpu_context *native; /* whose list holds it; NULL once it has been reported */
    fy_node in_context;
    int references;
    const void *origin;   /* its queue, which is only compared */
    bool precedes_legacy; /* it has reached a queue that the legacy stream waits for */
    ferry_status status;
    const char *text;
} fy_cpu_fault;

/* Lists the failure that this thread has just had. The result is not held. */
fy_cpu_fault *fy_cpu_fault_add(fy_cpu_context *native, const void *origin, ferry_status status);

/* Makes a variable hold `fault` in place of what it held. Either may be NULL. */
void fy_cpu_fault_hold(fy_cpu_fault **variable, fy_cpu_fault *fault);

/* The fault, or NULL if it is NULL or has been reported. */
static inline fy_cpu_fault *fy_cpu_unreported(fy_cpu_fault *fault)
{
    return fault && fault->native ? fault : NULL;
}

/* The oldest unreported one of the context: of all, or of those that precede the legacy stream. */
fy_cpu_fault *fy_cpu_first_fault(const fy_cpu_context *native, bool only_legacy);

/* Sets the message and returns the status, unless the fault is NULL or has been reported. */
ferry_status fy_cpu_fault_report(fy_cpu_fault *fault);

/* Counts all of the context's as reported. */
void fy_cpu_faults_forget(fy_cpu_context *native);

#endif
