/* Memory that another process can map: an anonymous file, opened again through /proc. */
#ifndef FY_CPU_SHARED_H
#define FY_CPU_SHARED_H

#include "backend/cpu/cpu.h"

FERRY_CHECKED ferry_status fy_cpu_shared_create(size_t size, int *file, void **data);
void fy_cpu_shared_write_key(int file, unsigned char *key);
FERRY_CHECKED ferry_status fy_cpu_shared_open(const unsigned char *key, void **data, size_t *size);

/* `file` is -1 for memory that was opened by its key. */
void fy_cpu_shared_close(int file, void *data, size_t size);

#endif
