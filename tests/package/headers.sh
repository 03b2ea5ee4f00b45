#!/bin/sh
# Each public header stands alone, as strict C11 and, where there is a compiler for it, as C++11.
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
include=$FERRY_SOURCE_DIR/include
flags="-fsyntax-only -Wall -Wextra -Wshadow -pedantic -Werror"

for header in "$include/ferry.h" "$include"/ferry/*.h; do
    name=${header#"$include"/}
    printf '#include <%s>\n#include <%s>\n' "$name" "$name" >"${name##*/}.c"
    case $name in
    ferry.h | ferry/hsa*.h | ferry/variadic.h) ;;
    *) grep -qF "<$name>" "$include/ferry.h" || fail "ferry.h does not include $name" ;;
    esac
done

# shellcheck disable=SC2086 # lists of words
$CC -std=c11 $flags -I"$include" ./*.c
if command -v c++ >/dev/null; then
    # shellcheck disable=SC2086
    c++ -x c++ -std=c++11 $flags -I"$include" ./*.c
fi
