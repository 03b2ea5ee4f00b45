/* Devices, which are constant objects. */
#include <string.h>

#include "driver/platform/platform.h"

ferry_status ferry_get_device_count(int *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_TRY(fy_driver_enter());
    *out = fy_platform.device_count;
    return FERRY_OK;
}

ferry_status ferry_get_device(int id, ferry_device **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_TRY(fy_driver_enter());
    if (id < 0 || id >= fy_platform.device_count)
        return FY_FAIL(FERRY_INDEX_ERROR, "there is no device %d; the %s back end has %d", id,
                       fy_platform.backend->name, fy_platform.device_count);
    *out = &fy_platform.devices[id];
    return FERRY_OK;
}

ferry_status ferry_device_from_identity(const char *uuid, ferry_device **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(uuid);
    FY_REQUIRE(out);
    FERRY_TRY(fy_driver_enter());
    for (int id = 0; id < fy_platform.device_count; id++) {
        if (strcmp(fy_platform.devices[id].uuid, uuid) == 0) {
            *out = &fy_platform.devices[id];
            return FERRY_OK;
        }
    }
    return FY_FAIL(FERRY_RUNTIME_ERROR, "no device visible to this process has the UUID %s", uuid);
}

int ferry_device_id(const ferry_device *self)
{
    return fy_object_is(self, &fy_device_class) ? self->id : -1;
}

const char *ferry_device_name(const ferry_device *self)
{
    return fy_object_is(self, &fy_device_class) ? self->info.name : NULL;
}

const char *ferry_device_uuid(const ferry_device *self)
{
    return fy_object_is(self, &fy_device_class) ? self->uuid : NULL;
}

ferry_status ferry_device_compute_capability(const ferry_device *self, int *major, int *minor)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_device_class);
    FY_REQUIRE(major);
    FY_REQUIRE(minor);
    *major = self->info.major;
    *minor = self->info.minor;
    return FERRY_OK;
}

ferry_status ferry_device_attribute(const ferry_device *self, const char *name, int *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_OBJECT(self, &fy_device_class);
    FY_REQUIRE(name);
    FY_REQUIRE(out);
    FERRY_TRY(fy_driver_enter());
    return fy_platform.backend->attribute(self->id, name, out);
}
