# shellcheck shell=sh
# Installs ferry into the scratch folder, so that the examples are built as a user builds them.
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
unset MAKEFLAGS MFLAGS

$MAKE -s -C "$FERRY_BUILD_DIR" install-libLTLIBRARIES install-includeHEADERS \
    install-pkgincludeHEADERS DESTDIR="$PWD/installed" libdir=/lib includedir=/include
ln -s "$FERRY_SOURCE_DIR/examples" examples

# build NAME [COMPILER]
build() {
    # shellcheck disable=SC2086 # lists of words
    ${2:-$CC} -std=c11 -Wall -Wextra -Werror $CFLAGS $LDFLAGS -UNDEBUG -Iinstalled/include \
        "examples/$1.c" -o "$1" -Linstalled/lib -Wl,-rpath,"$PWD/installed/lib" \
        -lferry -lm -ldl -pthread
}
