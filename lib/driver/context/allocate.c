/* The public calls that allocate memory. */
#include "driver/memory/allocate.h"
#include "driver/context/resolve.h"

ferry_status ferry_memalloc(ferry_context *context, size_t size, ferry_memory **out)
{
    FY_PUBLIC_CALL();
    return ferry_memalloc_async(context, size, 0, NULL, out);
}

ferry_status ferry_memalloc_async(ferry_context *context, size_t size, unsigned flags,
                                  ferry_stream *stream, ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_SHAREABLE);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve_with(context, stream, &resolved));
    if (!stream && !fy_timeline_recorder(resolved->default_timeline))
        return fy_memory_allocate(resolved, FERRY_MEMORY_DEVICE, flags, size, NULL, out);
    fy_work work;
    FERRY_TRY(fy_work_begin_replayable(&work, resolved, stream));
    FERRY_TRY(fy_work_refuse_capture(&work, "an allocation"));
    return fy_memory_allocate(resolved, FERRY_MEMORY_DEVICE, flags, size, &work, out);
}

ferry_status ferry_memhostalloc(ferry_context *context, size_t size, unsigned flags,
                                ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_HOST_MAPPED | FERRY_HOST_PORTABLE | FERRY_HOST_WRITE_COMBINED);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve(context, &resolved));
    ferry_memory_kind kind = flags & FERRY_HOST_MAPPED ? FERRY_MEMORY_MAPPED : FERRY_MEMORY_PINNED;
    return fy_memory_allocate(resolved, kind, flags & FERRY_HOST_WRITE_COMBINED, size, NULL, out);
}

ferry_status ferry_memallocmanaged(ferry_context *context, size_t size, unsigned flags,
                                   ferry_memory **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_FLAGS(flags, FERRY_ATTACH_HOST);
    FY_REQUIRE(out);
    FERRY_AUTO ferry_context *resolved = NULL;
    FERRY_TRY(fy_context_resolve(context, &resolved));
    return fy_memory_allocate(resolved, FERRY_MEMORY_MANAGED, flags, size, NULL, out);
}
