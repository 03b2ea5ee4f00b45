#!/bin/sh
# Each example whose Python is a whole program makes the launches that its port does.
# needs: exec numba numpy
. "$FERRY_SOURCE_DIR/tests/examples/common.sh"

grep -l __main__ examples/*.py | while read -r original; do
    example=$(basename "$original" .py)
    build "$example"
    exits 0 "$FERRY_BUILD_DIR/tools/ferry" compare "\"\$PYTHON\" -B $original" "./$example"
    printed '^[0-9]+ launch(es)? agrees?$'
done
[ -x particles ] || fail "particles.py was not among them"
