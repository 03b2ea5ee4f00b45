#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

_Thread_local fy_call_state fy_call;
_Thread_local bool fy_message_is_fresh;

static _Thread_local struct {
    char text[FY_MESSAGE_SIZE];
    size_t cause; /* where the text goes on after the call's name */
} message;

void fy_set_error(const char *format, ...)
{
    if (fy_call.quiet)
        return;

    char text[FY_MESSAGE_SIZE];
    size_t cause = fy_call.name ? (size_t)snprintf(text, sizeof text, "%s: ", fy_call.name) : 0;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text + cause, sizeof text - cause, format, arguments);
    va_end(arguments);
    if (length < 0)
        text[cause] = '\0';
    else if (cause + (size_t)length >= sizeof text)
        memcpy(text + sizeof text - sizeof "...", "...", sizeof "...");

    memcpy(message.text, text, strlen(text) + 1);
    message.cause = cause;
    fy_message_is_fresh = true;
}

ferry_status ferry_set_error(ferry_status status, const char *format, ...)
{
    char text[FY_MESSAGE_SIZE + 1] = ""; /* one more, so that text which is cut is seen to be */
    va_list arguments;
    va_start(arguments, format);
    if (format && vsnprintf(text, sizeof text, format, arguments) < 0)
        text[0] = '\0';
    va_end(arguments);
    return FY_FAIL(status, "%s", text);
}

int ferry_report(ferry_status status)
{
    if (status == FERRY_OK)
        return 0;
    fprintf(stderr, "%s%s%s\n", ferry_status_name(status), *message.text ? ": " : "", message.text);
    return 1;
}

const char *fy_cause(void)
{
    return message.text + message.cause;
}

const char *ferry_last_error(void)
{
    return message.text;
}

const char *ferry_status_name(ferry_status status)
{
    static const char *const names[] = {
        [FERRY_OK] = "OK",
        [FERRY_TYPE_ERROR] = "TypeError",
        [FERRY_VALUE_ERROR] = "ValueError",
        [FERRY_INDEX_ERROR] = "IndexError",
        [FERRY_KEY_ERROR] = "KeyError",
        [FERRY_MEMORY_ERROR] = "MemoryError",
        [FERRY_RUNTIME_ERROR] = "RuntimeError",
        [FERRY_NOT_IMPLEMENTED_ERROR] = "NotImplementedError",
        [FERRY_ATTRIBUTE_ERROR] = "AttributeError",
        [FERRY_OVERFLOW_ERROR] = "OverflowError",
        [FERRY_OS_ERROR] = "OSError",
        [FERRY_CUDA_SUPPORT_ERROR] = "CudaSupportError",
        [FERRY_CUDA_DRIVER_ERROR] = "CudaDriverError",
        [FERRY_CUDA_API_ERROR] = "CudaAPIError",
        [FERRY_LINKER_ERROR] = "LinkerError",
        [FERRY_NVRTC_ERROR] = "NvrtcError",
        [FERRY_KERNEL_RUNTIME_ERROR] = "KernelRuntimeError",
        [FERRY_DEAD_MEMORY_ERROR] = "DeadMemoryError",
        [FERRY_HSA_CONTEXT_MISMATCH_ERROR] = "HsaContextMismatchError",
        [FERRY_HSA_KERNEL_LAUNCH_ERROR] = "HsaKernelLaunchError",
        [FERRY_HSA_DRIVER_ERROR] = "HsaDriverError",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "UnknownError";
}
