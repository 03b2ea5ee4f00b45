#!/bin/sh
# Every C block of the README and the manual compiles. One with main() links as well. A block with
# no #include of ferry's gets the usual ones.
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

awk '
    /^```c$/ {
        block = FILENAME
        sub(/.*\//, "", block)
        block = block "-" FNR ".c"
        printf "#line %d \"%s\"\n", FNR + 1, FILENAME > block
        next
    }
    /^```/ && block { close(block); block = "" }
    block { print > block }
' "$FERRY_SOURCE_DIR/README.md" "$FERRY_SOURCE_DIR"/docs/*.md
printf '#include <%s>\n' ferry/hsa.h math.h stdio.h stdlib.h string.h >usual.h

for block in *.c; do
    echo "$block"
    if grep -q '#include <ferry' "$block"; then set --; else set -- -include usual.h; fi
    $CC -std=c11 -Wall -Wextra -Werror -Wno-unused-function -I"$FERRY_SOURCE_DIR/include" "$@" \
        -c "$block" -o block.o
    if grep -q '^int main(' "$block"; then
        # shellcheck disable=SC2086 # lists of words
        "$FERRY_BUILD_DIR/libtool" --quiet --tag=CC --mode=link $CC $CFLAGS $LDFLAGS block.o \
            "$FERRY_BUILD_DIR/libferry.la" -o block
    fi
done
