# shellcheck shell=sh
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

ferry=$FERRY_BUILD_DIR/tools/ferry
cp "$FERRY_SOURCE_DIR/tests/compare/original.ferry" "$FERRY_SOURCE_DIR/tests/ufunc/functions.ferry" .
# The commands' own shell expands this, whatever the path holds.
# shellcheck disable=SC2016
port_with='"$FERRY_BUILD_DIR/tests/compare/port"'
port="$port_with original.ferry"

# agrees ARGUMENT...: all five launches of port.c do.
agrees() {
    exits 0 "$ferry" compare "$@"
    printed '^5 launches agree$'
}

# reported LAUNCH KERNEL WHAT ORIGINAL PORT: the last comparison found just that.
reported() {
    printf 'launch %s differs: %s\n  %s\n    original: %s\n    port:     %s\n' "$@" >expected
    grep -A3 '^launch' output | diff expected - || fail "that is another difference"
}

# planted ORIGINAL: a wrong column, a swapped argument, a missing upload and a wrong grid.
planted() {
    exits 1 "$ferry" compare "$1" "$port wrong-column"
    reported 1 scale 'column[0], before the launch' 1.0 2.0
    printed '^The inputs already differed'
    exits 1 "$ferry" compare "$1" "$port swapped"
    reported 2 subtract 'a[0], before the launch' 0.1 1.0
    exits 1 "$ferry" compare "$1" "$port no-second-upload"
    reported 4 subtract 'b[0], before the launch' 2.0 1.0
    exits 1 "$ferry" compare "$1" "$port wrong-grid"
    reported 4 subtract 'the grid' '(2, 1, 1)' '(1, 1, 1)'
}
