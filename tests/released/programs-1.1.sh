#!/bin/sh
# A program of release 1.1.0, with its export of format 2, runs on today's library.
# needs: shared
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
release=$FERRY_SOURCE_DIR/tests/released/1.1.0
tar -xzf "$release/sources.tar.gz"

for headers in include "$FERRY_SOURCE_DIR/include"; do
    # shellcheck disable=SC2086 # lists of words
    $CC -std=c11 -Wall -Wextra -Werror $CFLAGS $LDFLAGS -I"$headers" "$release/tour.c" -o program \
        -L"$FERRY_BUILD_DIR/.libs" -Wl,-rpath,"$FERRY_BUILD_DIR/.libs" -lferry
    exits 0 ./program "$release/kernels.ferry"
    printed '^sum 19, least -1$'

    nm -D --undefined-only program | grep ' ferry_' >imports
    ! grep -v '@FERRY_1\.[01]$' imports || fail "these have left their symbol version"
done
