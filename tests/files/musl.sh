# shellcheck shell=sh
# A file's error keeps its reason with a C library other than GNU's.
# needs: musl-gcc
# shellcheck source=tests/support/assert.sh
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
lib=$FERRY_SOURCE_DIR/lib

cat >reason.c <<'END'
#include <stdio.h>

#include "base/file.h"

int main(void)
{
    char *data;
    size_t size;
    ferry_status status = fy_read_file("absent.ptx", 1, &data, &size);
    puts(ferry_last_error());
    return status != FERRY_OS_ERROR;
}
END
musl-gcc -std=c11 -D_GNU_SOURCE -Wall -Werror -static -I"$FERRY_SOURCE_DIR/include" -I"$lib" \
    reason.c "$lib/base/alloc.c" "$lib/base/error.c" "$lib/base/file.c" -o reason
exits 0 ./reason
printed '^cannot read absent.ptx: No such file or directory$'
