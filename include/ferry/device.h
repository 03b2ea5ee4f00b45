/**
 * Back ends, devices and contexts.
 *
 * Nothing starts before the first call that needs a device. That call chooses the back end: CUDA
 * where there is a GPU, and the CPU where there is no driver or no device. A driver that is present
 * but broken is a CudaSupportError, so that nobody runs on the CPU by accident.
 *
 * Any call that needs a device fails with a CudaDriverError inside a host function, and in a child
 * forked after the first call. A NULL context always means this thread's current one.
 */
#ifndef FERRY_DEVICE_H
#define FERRY_DEVICE_H

#include <ferry/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Chooses the back end, "cuda" or "cpu", ahead of the FERRY_BACKEND environment variable, and
 * starts it. ValueError for another name; RuntimeError if the other one has started;
 * CudaSupportError if it cannot start, after which another may still be chosen.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_select_backend(const char *name);

/** Whether a back end works, be it the CPU's. If not, ferry_backend_reason() says why. */
FERRY_API bool ferry_is_available(void);

/** "cuda" or "cpu"; "none" if neither could start. */
FERRY_API const char *ferry_backend_name(void);

/** Why that back end was chosen, or why there is none. */
FERRY_API const char *ferry_backend_reason(void);

/** Why CUDA is not in use, or NULL if it is. */
FERRY_API const char *ferry_cuda_error(void);

/** The CUDA version that the driver supports; on the CPU, the one whose PTX is understood. */
FERRY_API FERRY_CHECKED ferry_status ferry_driver_get_version(int *major, int *minor);

/** The number of devices. Their ids count from 0. */
FERRY_API FERRY_CHECKED ferry_status ferry_get_device_count(int *out);

/** A device by its id, or an IndexError. Devices last for ever; releasing one is optional. */
FERRY_API FERRY_CHECKED ferry_status ferry_get_device(int id, ferry_device **out);

/** The device of this thread's current context. */
FERRY_API FERRY_CHECKED ferry_status ferry_get_current_device(ferry_device **out);

/** The device's id, or -1 if `self` is not a device. */
FERRY_API int ferry_device_id(const ferry_device *self);

/** The product's name. */
FERRY_API const char *ferry_device_name(const ferry_device *self);

/** "GPU-" and the UUID, as nvidia-smi prints it. */
FERRY_API const char *ferry_device_uuid(const ferry_device *self);

/** Such as 9 and 0. Arithmetic on float16 needs 5.3, bfloat16 8.0, and 8-bit floats 8.9. */
FERRY_API FERRY_CHECKED ferry_status ferry_device_compute_capability(const ferry_device *self,
                                                                     int *major, int *minor);

/**
 * An attribute, named by what follows CU_DEVICE_ATTRIBUTE_, such as "MULTIPROCESSOR_COUNT" or
 * "PCI_BUS_ID". AttributeError if the back end has none of that name.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_device_attribute(const ferry_device *self,
                                                            const char *name, int *out);

/** Whether ferry has the device's context open. Asking does not open it. */
FERRY_API bool ferry_device_is_open(const ferry_device *self);

/** The device with this UUID, which is its identity in every process, or a RuntimeError. */
FERRY_API FERRY_CHECKED ferry_status ferry_device_from_identity(const char *uuid,
                                                                ferry_device **out);

/** The device's one context, shared with the CUDA runtime and other libraries. Not made current. */
FERRY_API FERRY_CHECKED ferry_status ferry_device_get_primary_context(const ferry_device *self,
                                                                      ferry_context **out);

/**
 * This thread's current context: the top of its stack, or else the primary context that other code
 * has made current, or else device 0's. RuntimeError if other code's context is not a primary one.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_current_context(ferry_context **out);

/** Makes a device's context current, in place of the top of this thread's stack. Or IndexError. */
FERRY_API FERRY_CHECKED ferry_status ferry_select_device(int id);

/** Makes a context current until ferry_context_pop(), and keeps it. RuntimeError past 32 deep. */
FERRY_API FERRY_CHECKED ferry_status ferry_context_push(ferry_context *self);

/** Undoes ferry_context_push(). RuntimeError unless `self` is on top of this thread's stack. */
FERRY_API FERRY_CHECKED ferry_status ferry_context_pop(ferry_context *self);

/**
 * The context's device, or NULL if there is none. Here too a NULL context is the current one, so
 * check what ferry_memory_context() gives before passing it on: pageable memory has no context.
 */
FERRY_API ferry_device *ferry_context_device(const ferry_context *self);

/** Waits for all of a context's work, other libraries' too, and reports a kernel's fault. */
FERRY_API FERRY_CHECKED ferry_status ferry_context_synchronize(ferry_context *self);

/** ferry_context_synchronize() of the current context. */
FERRY_API FERRY_CHECKED ferry_status ferry_synchronize(void);

/** Whether kernels of this context could use the memory of another device. */
FERRY_API FERRY_CHECKED ferry_status ferry_context_can_access_peer(ferry_context *self,
                                                                   const ferry_device *peer,
                                                                   bool *out);

/**
 * Lets kernels of this context use the memory of `peer`; copies between devices work without it.
 * Asking twice is fine. `flags` must be 0. CudaAPIError if the devices cannot do it.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_context_enable_peer_access(ferry_context *self,
                                                                      ferry_context *peer,
                                                                      unsigned flags);

/**
 * Empties this thread's stack, waits for each device, returns pooled memory, and gives up ferry's
 * own hold on the contexts. Objects that are still held stay valid, and keep their context until
 * they go, or, if work is queued then, until the next close. The device is never reset, so other
 * libraries are not disturbed. A later call opens it again.
 */
FERRY_API FERRY_CHECKED ferry_status ferry_close(void);

/** Starts an attached profiler's collection in the current context. Without one, does nothing. */
FERRY_API FERRY_CHECKED ferry_status ferry_profile_start(void);

/** Stops the collection. */
FERRY_API FERRY_CHECKED ferry_status ferry_profile_stop(void);

#ifdef __cplusplus
}
#endif

#endif
