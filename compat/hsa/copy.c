#include "compat/hsa/agent.h"

/* Mapped memory is the CPU's, but a dGPU's context is right for it too, as it reaches it. What is
 * not device memory at all is left for the copy to refuse. */
static bool belongs(const ferry_hsa_context *context, const ferry_memory *memory)
{
    const ferry_device *holder = fy_hsa_holder(memory);
    return !holder || holder == ferry_hsa_agent_device(ferry_hsa_context_agent(context));
}

static ferry_status check_operand(const ferry_hsa_context *context, const ferry_memory *memory,
                                  const char *what)
{
    FY_OPTIONAL_OBJECT(context, &fy_hsa_context_class);
    if (belongs(context, memory))
        return FERRY_OK;
    return fy_hsa_check_context(context, fy_hsa_holder(memory), what);
}

ferry_status ferry_hsa_host_to_dGPU(const ferry_hsa_context *context, ferry_memory *dst,
                                    const void *src, size_t size)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_operand(context, dst, "dst"));
    return ferry_host_to_device(dst, src, size, NULL);
}

ferry_status ferry_hsa_dGPU_to_host(const ferry_hsa_context *context, void *dst,
                                    const ferry_memory *src, size_t size)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_operand(context, src, "src"));
    return ferry_device_to_host(dst, src, size, NULL);
}

ferry_status ferry_hsa_dGPU_to_dGPU(const ferry_hsa_context *context, ferry_memory *dst,
                                    const ferry_memory *src, size_t size)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_operand(context, belongs(context, src) ? src : dst, "dst"));
    return ferry_device_to_device(dst, src, size, NULL);
}

ferry_status ferry_hsa_async_host_to_dGPU(const ferry_hsa_context *dst_context,
                                          const ferry_hsa_context *src_context, ferry_memory *dst,
                                          const void *src, size_t size, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(stream);
    FERRY_TRY(check_operand(dst_context, dst, "dst"));
    FERRY_TRY(fy_hsa_check_context(src_context, NULL, "src"));
    FERRY_TRY(fy_hsa_check_stream(stream, dst, NULL));
    return ferry_host_to_device(dst, src, size, stream);
}

ferry_status ferry_hsa_async_dGPU_to_host(const ferry_hsa_context *dst_context,
                                          const ferry_hsa_context *src_context, void *dst,
                                          const ferry_memory *src, size_t size,
                                          ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(stream);
    FERRY_TRY(fy_hsa_check_context(dst_context, NULL, "dst"));
    FERRY_TRY(check_operand(src_context, src, "src"));
    FERRY_TRY(fy_hsa_check_stream(stream, src, NULL));
    return ferry_device_to_host(dst, src, size, stream);
}

ferry_status ferry_hsa_async_dGPU_to_dGPU(const ferry_hsa_context *dst_context,
                                          const ferry_hsa_context *src_context, ferry_memory *dst,
                                          const ferry_memory *src, size_t size,
                                          ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(stream);
    FERRY_TRY(check_operand(dst_context, dst, "dst"));
    FERRY_TRY(check_operand(src_context, src, "src"));
    FERRY_TRY(fy_hsa_check_stream(stream, dst, src));
    return ferry_device_to_device(dst, src, size, stream);
}
