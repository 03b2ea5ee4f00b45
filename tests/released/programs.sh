#!/bin/sh
# Programs of release 1.0.0 run on today's library, built against its headers or against today's.
# needs: shared
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
release=$FERRY_SOURCE_DIR/tests/released/1.0.0
tar -xzf "$release/sources.tar.gz"

# build SOURCE HEADERS
build() {
    # shellcheck disable=SC2086 # lists of words
    $CC -std=c11 -Wall -Wextra -Werror $CFLAGS $LDFLAGS -O0 -UNDEBUG -I"$2" "$1" -o program \
        -L"$FERRY_BUILD_DIR/.libs" -Wl,-rpath,"$FERRY_BUILD_DIR/.libs" -lferry -lm -ldl -pthread
}

for headers in include "$FERRY_SOURCE_DIR/include"; do
    for example in first image_mean chunks hsa_pipeline particles; do
        build examples/$example.c "$headers"
        exits 0 ./program
    done
    diff examples/particles.out output

    build "$release/tour.c" "$headers"
    exits 0 ./program "$release"

    # A program that was linked with 1.0.0 asks for each function under that symbol version.
    nm -D --undefined-only program | grep ' ferry_' >imports
    ! grep -v '@FERRY_1\.0$' imports || fail "these have left the symbol version FERRY_1.0"
done

# Today's library saves the same bytes.
mkdir saved
exits 0 ./program save saved
for file in "$release"/*.npy; do
    cmp "$file" "saved/$(basename "$file")"
done
