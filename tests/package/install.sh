#!/bin/sh
# An outside program builds against an installed and then moved tree, through pkg-config and CMake,
# as C and as C++, shared and static. Uninstalling leaves no file.
# needs: pkg-config cmake c++
# shellcheck disable=SC2046,SC2086 # flags are lists of words
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
outside=$FERRY_SOURCE_DIR/tests/package/outside
unset MAKEFLAGS MFLAGS

runs() {
    exits 0 "$@"
    printed '^3 2 1$'
}

$MAKE -s -C "$FERRY_BUILD_DIR" install DESTDIR="$PWD/staged"
cp -a staged moved
$MAKE -s -C "$FERRY_BUILD_DIR" uninstall DESTDIR="$PWD/staged"
! find staged ! -type d | grep . || fail "those files are still installed"

pc=$(find "$PWD/moved" -name ferry.pc)
prefix=$PWD/moved$(sed -n 's/^prefix=//p' "$pc")
libdir=${pc%/pkgconfig/*}
flags() {
    PKG_CONFIG_LIBDIR=${pc%/*} pkg-config --define-variable=prefix="$prefix" "$@" ferry
}

diff -r "$FERRY_SOURCE_DIR/include" "$(flags --variable=includedir)"
for page in man1/ferry.1 man1/ferry-export.1 man3/ferry.3 man3/ferry_to_device.3; do
    find moved -path "*/$page" | grep -q . || fail "$page is not installed"
done
exits 0 env LD_LIBRARY_PATH="$libdir:${LD_LIBRARY_PATH:-}" "$(find moved -name ferry -type f)" version
printed "^ferry $(flags --modversion)\$"

strict="-Wall -Wextra -pedantic -Werror $CFLAGS $LDFLAGS $(flags --cflags)"
shared="$(flags --libs) -Wl,-rpath,$libdir"
[ -f "$libdir/libferry.so" ] || shared=$(flags --static --libs)
$CC -std=c11 $strict "$outside/round_trip.c" $shared -o as_c
runs ./as_c
c++ -std=c++11 $strict -x c++ "$outside/round_trip.c" $shared -o as_cxx
runs ./as_cxx
if [ -f "$libdir/libferry.a" ]; then
    $CC -std=c11 $strict "$outside/round_trip.c" -o as_static \
        $(flags --static --libs | sed 's/-lferry/-l:libferry.a/')
    runs ./as_static
fi

CXXFLAGS=$CFLAGS cmake -S "$outside" -B cmake -DCMAKE_PREFIX_PATH="$prefix"
cmake --build cmake
for program in cmake/as_*; do
    runs "$program"
done
