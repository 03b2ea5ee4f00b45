#!/bin/sh
# The exporter takes each option of release 1.0.0, and its header serves a program of that release.
# needs: numba shared
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
release=$FERRY_SOURCE_DIR/tests/released/1.0.0
cp "$release/kernels.py" "$release/tour.c" .

exits 0 "$PYTHON" "$FERRY_BUILD_DIR/tools/ferry-export" -k 'saxpy(float32, float32[::1], float32[::1])' \
    --kernel divide -o all.ferry --header kernels.h --prefix kernels --cc 7.5 --ptx-version 8.0 \
    --keep-going --main kernels.py -- --size 3
printed '^divide\(int32\[:, :\], int32\)$'
test -s all.ferry

# shellcheck disable=SC2086 # lists of words
$CC -std=c11 -Wall -Wextra -Werror $CFLAGS $LDFLAGS -I"$FERRY_SOURCE_DIR/include" tour.c -o tour \
    -L"$FERRY_BUILD_DIR/.libs" -Wl,-rpath,"$FERRY_BUILD_DIR/.libs" -lferry
exits 0 ./tour "$release"
