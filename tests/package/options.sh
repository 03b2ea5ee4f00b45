#!/bin/sh
# The manual page of each command names every option that its --help does.
# needs: python3
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

documents() {
    sed 's/\\-/-/g' "$FERRY_SOURCE_DIR/docs/man/$1.1" >page
    program=$FERRY_BUILD_DIR/tools/$1
    shift
    exits 0 "$program" "$@" --help
    printed ' \[?--[a-z]'
    grep -oE -- '--[a-z-]+' output | grep -vx -- --help | while read -r option; do
        grep -qF -- "$option" page || fail "the page of $program lacks $option"
    done
}

documents ferry run
documents ferry exec
documents ferry-export
