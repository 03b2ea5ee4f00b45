#!/bin/sh
# The shared library exports exactly what the headers declare, each with a manual page, and needs
# nothing but libc.
# needs: shared nm readelf
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
library=$FERRY_BUILD_DIR/.libs/libferry.so

for header in "$FERRY_SOURCE_DIR"/include/ferry/*.h; do
    echo "#include <ferry/${header##*/}>"
done >all.c
$CC -E -P -I"$FERRY_SOURCE_DIR/include" all.c | tr '\n;' ' \n' |
    sed -n 's/.*__attribute__((visibility("default")))//p' |
    sed 's/__attribute__(([a-z_]*))//; s/ *[[(].*//; s/.*[ *]//' | sort >declared
grep -qx ferry_to_device declared || fail "the headers were not understood"

nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' >versioned
! grep -v '@@FERRY_' versioned || fail "those exports have no version"
sed 's/@.*//' versioned | sort | diff declared - || fail "< is only declared, > only exported"

while read -r name; do
    [ -f "$FERRY_BUILD_DIR/man3/$name.3" ] || fail "$name has no /** */ comment"
done <declared

readelf -d "$library" | grep NEEDED >needed
! grep -vE '\[(lib(c|m|dl|rt|pthread|[a-z]*san)\.so|ld-|libc\.musl)' needed ||
    fail "the library needs more than libc"
